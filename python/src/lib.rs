//! The native part of `pygridpath`. It takes arrays, and options that Python has checked, and gives
//! back the solutions whose classes Python defines.

mod batch;
mod errors;
mod fork;
mod grid;
mod instance;
mod problem;
mod remote;
mod signals;
mod transcript;
mod wakeups;

/// The native part of pygridpath, which is not public.
#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        batch::{Batch, cores},
        fork::count_fork,
        grid::{Grid, borrow, check_scores},
        problem::{Problem, ctc, matrix_steps},
        remote::{Client, without_login},
        transcript::{Transcript, Vocabulary, Writer},
        wakeups::Wakeups,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
