//! Builds instances of the classes of `_solutions.py`, and the arrays in their fields.

use std::sync::OnceLock;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

pub type Object<'py> = Bound<'py, PyAny>;

/// An instance of a dataclass. Its `__init__` is not run, since that only sets the fields, and
/// takes longer than solving a tiny grid.
macro_rules! instance {
    ($py:ident, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        use $crate::instance::Class;
        static CLASS: std::sync::OnceLock<Class> = std::sync::OnceLock::new();
        let class = Class::cached($py, &CLASS, stringify!($class), &[$(stringify!($field)),*])?;
        class.instance($py, [$($value.into_bound_py_any($py)?),*])
    }};
}
pub(crate) use instance;

pub struct Class {
    new: Py<PyAny>,
    arguments: Py<PyTuple>,
    fields: Vec<Py<PyString>>,
}

impl Class {
    /// The cell is locked only with the GIL held, so a fork never copies it locked. PyO3's own
    /// cells release the GIL meanwhile.
    pub fn cached<'a>(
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

    pub fn instance<'py>(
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

pub fn each<'py, T>(
    items: &[T],
    convert: impl Fn(&T) -> PyResult<Object<'py>>,
) -> PyResult<Vec<Object<'py>>> {
    items.iter().map(convert).collect()
}

pub fn array<'py>(py: Python<'py>, path: &[u32]) -> Bound<'py, PyArray1<i64>> {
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
