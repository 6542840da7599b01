//! A job's outcome, as the tuple from which Python builds its solution.

use gridpath::proto::ScoredPath;
use gridpath::proto::job_result::Outcome;
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::job_error;

/// `None` is "no path", and a job's error is raised.
pub fn to_python(py: Python<'_>, outcome: Option<Outcome>) -> PyResult<Bound<'_, PyAny>> {
    let total = |exact: Option<i64>, rounded: Option<f64>| match exact {
        Some(exact) => exact.into_bound_py_any(py),
        None => rounded.into_bound_py_any(py),
    };
    let scored = |path: ScoredPath| -> PyResult<_> {
        Ok((total(path.exact_total, path.total)?, array(py, &path.cols)))
    };
    match outcome {
        Some(Outcome::Booster(found)) => {
            (found.jumps(), array(py, &found.rows), array(py, &found.cols)).into_bound_py_any(py)
        }
        Some(Outcome::Descent(found)) => {
            (found.max.map(scored).transpose()?, found.min.map(scored).transpose()?)
                .into_bound_py_any(py)
        }
        Some(Outcome::Harvest(found)) => {
            let paths: Vec<_> = found.paths.iter().map(|path| array(py, &path.cols)).collect();
            (total(found.exact_total, found.total)?, paths).into_bound_py_any(py)
        }
        Some(Outcome::Trellis(found)) => {
            (total(found.exact_total, found.total)?, array(py, &found.states)).into_bound_py_any(py)
        }
        Some(Outcome::Ridges(found)) => {
            let ridges = found.ridges.into_iter().map(scored).collect::<PyResult<Vec<_>>>()?;
            (total(found.exact_total, found.total)?, ridges).into_bound_py_any(py)
        }
        Some(Outcome::NoPath(_)) => Ok(py.None().into_bound(py)),
        Some(Outcome::Error(error)) => Err(job_error(error)),
        None => {
            Err(PyRuntimeError::new_err("the result is of a kind that this version does not know"))
        }
    }
}

fn array<'py>(py: Python<'py>, path: &[u32]) -> Bound<'py, PyArray1<i64>> {
    PyArray1::from_iter(py, path.iter().map(|&step| step.into()))
}
