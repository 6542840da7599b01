//! A job's outcome, from its message to the classes of `_solutions.py`.

use gridpath::proto;
use gridpath::proto::job_result::Outcome;
use numpy::PyArray1;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use pyo3::{IntoPyObjectExt, intern};

use crate::errors::job_error;

type Object<'py> = Bound<'py, PyAny>;

/// An instance of a dataclass. Its `__init__` is not run, since that only sets the fields, and
/// takes longer than solving a tiny grid.
macro_rules! instance {
    ($py:ident, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        static CLASS: Class = Class::new(stringify!($class));
        let instance = CLASS.allocate($py)?;
        $(instance.setattr(intern!($py, stringify!($field)), $value)?;)*
        Ok::<_, PyErr>(instance)
    }};
}

struct Class {
    name: &'static str,
    /// Its `__new__`, and the arguments for that.
    new: PyOnceLock<(Py<PyAny>, Py<PyTuple>)>,
}

impl Class {
    const fn new(name: &'static str) -> Self {
        Self { name, new: PyOnceLock::new() }
    }

    fn allocate<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let (new, arguments) = self.new.get_or_try_init(py, || {
            let class = py.import("pygridpath._solutions")?.getattr(self.name)?;
            Ok::<_, PyErr>((
                class.getattr("__new__")?.unbind(),
                PyTuple::new(py, [class])?.unbind(),
            ))
        })?;
        new.bind(py).call1(arguments.bind(py))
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
