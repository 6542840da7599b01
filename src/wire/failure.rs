//! Everything that can go wrong with a job or a call, and the one mapping to status codes.
//!
//! No message quotes more than a few dozen bytes of input: long ones break in transit.

use std::time::Duration;

use bytesize::ByteSize;
use tonic::{Code, Status};

use crate::engine::Ending;
use crate::problems::NAMES;
use crate::{Error, Stopped, proto};

/// A message that breaks the rules of the proto file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("the message is not valid protobuf: {0}")]
    Protobuf(&'static str),
    #[error("the message is not valid protobuf: {}", .0.to_string().trim_start_matches("failed to decode Protobuf message: "))]
    Decode(#[from] prost::DecodeError),
    #[error("the id has {0} bytes, but at most 1024 are allowed")]
    LongId(usize),
    #[error("the job has no problem that this version knows; set one of {}", NAMES.join(", "))]
    NoProblem,
    #[error(
        "the job has no grid; set one of grid.cells, grid.real_cells, grid.packed and grid.text"
    )]
    NoGrid,
    #[error("the grid has both {0} and {1}; set only one of them")]
    TwoForms(&'static str, &'static str),
    #[error("grid.{form} needs {needed} as well")]
    Missing { form: &'static str, needed: &'static str },
    #[error(
        "grid.packed_type is set, but the cells are in grid.{0}; it describes only grid.packed"
    )]
    StrayCellType(&'static str),
    #[error("grid.{dimension} is {given}, but the cells have {found}")]
    Shape { dimension: &'static str, given: u32, found: usize },
    #[error("grid.packed_type is {0}, which this version does not know; it knows 0 to {last}", last = proto::CellType::Float64 as i32)]
    UnknownCellType(i32),
    #[error(
        "timeout is {seconds} s and {nanos} ns, but neither may be negative, and the nanoseconds must be under a second"
    )]
    Timeout { seconds: i64, nanos: i32 },
}

/// Why one job has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum JobError {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error(transparent)]
    Solver(#[from] Error),
    #[error("the job computed for longer than its timeout of {0:?}")]
    Timeout(Duration),
    #[error("the job computed for longer than the --max-job-time of {0:?}")]
    MaxJobTime(Duration),
    #[error(
        "the job needs at least {} of memory, but the --memory-budget leaves one job at most {}; it takes a budget of {} or more, or {smaller_job}",
        size(*needs), size(*limit), size(needs.saturating_mul(8) / 3 + (1 << 20))
    )]
    NeverFits { needs: usize, limit: usize, smaller_job: &'static str },
    #[error(
        "the result takes at least {bytes} bytes, but max_result_bytes allows {limit}; raise it along with the client's receive limit, or drop with_path"
    )]
    ResultTooLarge { bytes: usize, limit: usize },
    #[error("the job takes {bytes} bytes, but --max-request-size is {limit} bytes")]
    TooLarge { bytes: usize, limit: usize },
    #[error("the solver panicked, which is a bug in gridpath; its log has the details")]
    Panic,
}

impl From<Stopped> for JobError {
    fn from(stopped: Stopped) -> Self {
        Self::Solver(stopped.into())
    }
}

impl JobError {
    pub fn code(&self) -> proto::ErrorCode {
        use proto::ErrorCode::*;
        match self {
            Self::Solver(Error::Overflow { .. }) => OutOfRange,
            Self::Solver(Error::OutOfMemory { .. })
            | Self::NeverFits { .. }
            | Self::TooLarge { .. }
            | Self::ResultTooLarge { .. } => ResourceExhausted,
            Self::Timeout(_) | Self::MaxJobTime(_) => DeadlineExceeded,
            Self::Solver(Error::Stopped) | Self::Panic => Internal,
            Self::Malformed(_) | Self::Solver(_) => InvalidArgument,
        }
    }

    pub fn to_proto(&self) -> proto::JobError {
        proto::JobError { code: self.code().into(), message: self.to_string() }
    }
}

/// Why a call ends with a status other than OK.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum CallError {
    /// The error of a unary call's job.
    #[error("{}", .0.message)]
    Job(proto::JobError),
    #[error("stopped on the error of job {index}: {}", error.message)]
    StoppedOnError { index: u64, error: proto::JobError },
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("the request is not valid gRPC: {0}")]
    Framing(&'static str),
    #[error("gridpath-priority must be bulk, or left out")]
    UnknownPriority,
    #[error("the server has no such method")]
    UnknownMethod,
    #[error("the server accepts gzip and no other compression")]
    UnknownEncoding,
    #[error(
        "the call needs the header `authorization: Bearer TOKEN`, with a token that the server knows"
    )]
    Unauthenticated,
    #[error("the server no longer trusts the authority of this connection's certificate")]
    Revoked,
    #[error(transparent)]
    MessageTooLarge(Oversized),
    #[error(
        "the message does not fit the server's --memory-budget both compressed and expanded; send it without gzip"
    )]
    CannotExpand,
    #[error(
        "the batch has more jobs than the server's --max-batch-jobs of {limit}; send smaller batches through SolveStream"
    )]
    TooManyJobs { limit: usize },
    #[error("the server's memory budget is in use by other calls; try again")]
    OutOfBudget,
    #[error("the server is overloaded, and would not finish in the call's deadline; try again")]
    Shed,
    #[error("the server is shutting down; try again")]
    ShuttingDown,
    #[error("the request arrived too slowly")]
    SlowUpload,
    #[error("the caller took no results for {0:?}")]
    SlowReader(Duration),
    #[error("the caller took no results for {0:?}, and another call needs its memory")]
    Evicted(Duration),
    #[error("the call's deadline has passed")]
    Deadline,
    #[error("the call was stopped at a checkpoint")]
    Stopped,
    #[error("the caller hung up")]
    HungUp,
    #[error("the server panicked, which is a bug; its log has the details")]
    Panic,
}

/// A message past the server's limit.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "the message has {}{bytes} bytes, past the server's --max-request-size of {}; {}, raise that limit or pack the cells in a narrower type",
    if *expanded { "expanded to at least " } else { "" },
    size(*limit),
    if *is_one_job { "not even SolveStream can split a job, so to solve it" } else { "send fewer jobs in each batch of a SolveStream or, if one job is that large" }
)]
pub(crate) struct Oversized {
    pub bytes: usize,
    pub limit: usize,
    pub expanded: bool,
    pub is_one_job: bool,
}

impl From<Stopped> for CallError {
    fn from(Stopped: Stopped) -> Self {
        Self::Stopped
    }
}

impl From<Ending> for CallError {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Shed => Self::Shed,
            Ending::Panic => Self::Panic,
        }
    }
}

impl CallError {
    pub fn code(&self) -> Code {
        match self {
            Self::Job(error) | Self::StoppedOnError { error, .. } => Code::from_i32(error.code),
            Self::Malformed(_) | Self::Framing(_) | Self::UnknownPriority => Code::InvalidArgument,
            Self::UnknownMethod | Self::UnknownEncoding => Code::Unimplemented,
            Self::Unauthenticated | Self::Revoked => Code::Unauthenticated,
            Self::MessageTooLarge(_) | Self::CannotExpand | Self::TooManyJobs { .. } => {
                Code::ResourceExhausted
            }
            Self::OutOfBudget
            | Self::Shed
            | Self::ShuttingDown
            | Self::SlowUpload
            | Self::SlowReader(_)
            | Self::Evicted(_) => Code::Unavailable,
            Self::Deadline => Code::DeadlineExceeded,
            Self::HungUp => Code::Cancelled,
            Self::Stopped | Self::Panic => Code::Internal,
        }
    }

    pub fn to_status(&self) -> Status {
        let mut status = Status::new(self.code(), self.to_string());
        if self.code() == Code::Unavailable {
            // Callers that were refused together should not all come back together.
            status.metadata_mut().insert("grpc-retry-pushback-ms", fastrand::u32(100..500).into());
        }
        status
    }
}

fn size(bytes: usize) -> ByteSize {
    ByteSize(bytes as u64)
}
