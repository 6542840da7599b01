//! A job's outcome, from its message to the classes of `_solutions.py`.

use std::sync::OnceLock;

use gridpath::proto;
use gridpath::proto::job_result::Outcome;
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::errors::job_error;

type Object<'py> = Bound<'py, PyAny>;

/// An instance of a dataclass. Its `__init__` is not run, since that only sets the fields, and
/// takes longer than solving a tiny grid.
macro_rules! instance {
    ($py:ident, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        static CLASS: OnceLock<Class> = OnceLock::new();
        let class = Class::cached($py, &CLASS, stringify!($class), &[$(stringify!($field)),*])?;
        class.instance($py, [$($value.into_bound_py_any($py)?),*])
    }};
}

struct Class {
    new: Py<PyAny>,
    arguments: Py<PyTuple>,
    fields: Vec<Py<PyString>>,
}

impl Class {
    /// The cell is locked only with the GIL held, so a fork never copies it locked. PyO3's own
    /// cells release the GIL meanwhile.
    fn cached<'a>(
        py: Python<'_>,
        cell: &'a OnceLock<Self>,
        name: &str,
        fields: &[&str],
    ) -> PyResult<&'a Self> {
        if let Some(class) = cell.get() {
            return Ok(class);
        }
        let class = py.import("pygridpath._solutions")?.getattr(name)?;
        let class = Self {
            new: class.getattr("__new__")?.unbind(),
            arguments: PyTuple::new(py, [class])?.unbind(),
            fields: fields.iter().map(|field| PyString::intern(py, field).unbind()).collect(),
        };
        Ok(cell.get_or_init(|| class))
    }

    fn instance<'py>(
        &self,
        py: Python<'py>,
        values: impl IntoIterator<Item = Object<'py>>,
    ) -> PyResult<Object<'py>> {
        let instance = self.new.bind(py).call1(self.arguments.bind(py))?;
        for (field, value) in self.fields.iter().zip(values) {
            instance.setattr(field.bind(py), value)?;
        }
        Ok(instance)
    }
}

/// "No path" is its reason, and a job's error is raised.
pub fn to_python(py: Python<'_>, outcome: Option<Outcome>) -> PyResult<Object<'_>> {
    let total = |exact: Option<i64>, rounded: Option<f64>| match exact {
        Some(exact) => exact.into_bound_py_any(py),
        None => rounded.into_bound_py_any(py),
    };
    let scored = |path: &proto::ScoredPath| {
        instance!(
            py,
            ScoredPath { total: total(path.exact_total, path.total)?, cols: array(py, &path.cols) }
        )
    };
    let span = |span: &proto::Span| {
        instance!(py, Span { start: span.start, end: span.end, confidence: span.confidence })
    };
    match &outcome {
        Some(Outcome::Booster(found)) => instance!(
            py,
            BoosterSolution {
                jumps: found.jumps(),
                rows: array(py, &found.rows),
                cols: array(py, &found.cols),
            }
        ),
        Some(Outcome::Descent(found)) => instance!(
            py,
            DescentSolution {
                max: found.max.as_ref().map(scored).transpose()?,
                min: found.min.as_ref().map(scored).transpose()?,
            }
        ),
        Some(Outcome::Harvest(found)) => instance!(
            py,
            HarvestSolution {
                total: total(found.exact_total, found.total)?,
                paths: each(&found.paths, |path| instance!(
                    py,
                    RobotPath { cols: array(py, &path.cols) }
                ))?,
            }
        ),
        Some(Outcome::Trellis(found)) => instance!(
            py,
            TrellisSolution {
                total: total(found.exact_total, found.total)?,
                states: array(py, &found.states),
            }
        ),
        Some(Outcome::Ridges(found)) => instance!(
            py,
            RidgesSolution {
                total: total(found.exact_total, found.total)?,
                ridges: each(&found.ridges, scored)?,
            }
        ),
        Some(Outcome::Alignment(found)) => instance!(
            py,
            AlignmentSolution {
                total: found.total,
                words: each(&found.words, span)?,
                tokens: each(&found.tokens, span)?,
            }
        ),
        Some(Outcome::Warp(found)) => instance!(
            py,
            WarpSolution {
                total: total(found.exact_total, found.total)?,
                rows: array(py, &found.rows),
                cols: array(py, &found.cols),
            }
        ),
        Some(Outcome::NoPath(none)) => (&none.reason).into_bound_py_any(py),
        Some(Outcome::Error(error)) => Err(job_error(error.clone())),
        None => {
            Err(PyRuntimeError::new_err("the result is of a kind that this version does not know"))
        }
    }
}

fn each<'py, T>(
    items: &[T],
    convert: impl Fn(&T) -> PyResult<Object<'py>>,
) -> PyResult<Vec<Object<'py>>> {
    items.iter().map(convert).collect()
}

fn array<'py>(py: Python<'py>, path: &[u32]) -> Bound<'py, PyArray1<i64>> {
    // NumPy copies a short path sooner than it takes over a vector.
    let mut short = [0; 32];
    let Some(short) = short.get_mut(..path.len()) else {
        return PyArray1::from_iter(py, path.iter().map(|&step| step.into()));
    };
    for (wide, &step) in short.iter_mut().zip(path) {
        *wide = step.into();
    }
    PyArray1::from_slice(py, short)
}
