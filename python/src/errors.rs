//! The package's exceptions, which Python defines.

use gridpath::client::{self, ErrorKind};
use gridpath::proto::{self, ErrorCode};
use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, import_exception};

import_exception!(pygridpath, JobError);
import_exception!(pygridpath, ServerError);
import_exception!(pygridpath, ServerTimeout);

pub fn job_error(error: proto::JobError) -> PyErr {
    JobError::new_err((error.message, error.code))
}

pub fn invalid_job(cause: impl ToString) -> PyErr {
    JobError::new_err((cause.to_string(), i32::from(ErrorCode::InvalidArgument)))
}

/// It names no jobs, since only Python knows their ids.
pub fn client_error(error: client::Error) -> PyErr {
    match error.kind() {
        ErrorKind::Config => PyValueError::new_err(error.reason()),
        ErrorKind::TimedOut => ServerTimeout::new_err(error.reason()),
        _ => ServerError::new_err(error.reason()),
    }
}
