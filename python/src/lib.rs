//! The native part of `pygridpath`. It takes arrays and options that Python has checked, and gives
//! back plain tuples, from which Python builds what its users see.

mod batch;
mod errors;
mod fork;
mod grid;
mod outcome;
mod problem;
mod remote;
mod signals;

/// The native part of pygridpath, which is not public.
#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        batch::{Batch, cores},
        fork::count_fork,
        grid::{Grid, borrow},
        problem::{Problem, ctc},
        remote::Client,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
