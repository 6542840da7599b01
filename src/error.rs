//! Why a grid could not be built or solved.

/// Why a grid could not be built or solved. "No path" is an answer, not an error.
///
/// Rows and columns count from 0, in the grid as solved. Lines and columns of text count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant")]
pub enum Error {
    #[error("the grid has no cells; it needs at least one row and one column")]
    Empty,
    #[error("a grid of {rows} x {cols} is past the limit of {limit} cells")]
    #[non_exhaustive]
    TooManyCells { rows: usize, cols: usize, limit: usize },
    #[error("{cells} cells do not fill whole rows of {cols} columns")]
    #[non_exhaustive]
    Ragged { cells: usize, cols: usize },
    #[error("{rows} x {cols} cells of {cell_bytes} bytes take {} bytes, but {found} were given", rows * cols * cell_bytes)]
    #[non_exhaustive]
    PackedLength { rows: usize, cols: usize, cell_bytes: usize, found: usize },
    #[error("the stride is {stride}, but it must be at least the {cols} cells of a row")]
    #[non_exhaustive]
    Stride { stride: usize, cols: usize },
    #[error("{rows} rows of {cols} cells, {stride} apart, run past the {found} cells given")]
    #[non_exhaustive]
    StridedLength { rows: usize, cols: usize, stride: usize, found: usize },
    #[error("line {line}, column {column}: {cause}")]
    #[non_exhaustive]
    Text { line: usize, column: usize, cause: String },
    #[error("the cell at row {row}, column {col} is {value}, but {rule}")]
    #[non_exhaustive]
    Cell { row: usize, col: usize, value: String, rule: &'static str },
    #[error("{option} is {col}, but the grid's columns are 0 to {}", cols - 1)]
    #[non_exhaustive]
    Column { option: &'static str, col: u32, cols: usize },
    #[error("step_penalty is {penalty:?}, but it must be finite, and 0 or more")]
    #[non_exhaustive]
    StepPenalty { penalty: f64 },
    #[error("start_cols names {robots} robots, but at most {limit} are supported")]
    #[non_exhaustive]
    TooManyRobots { robots: usize, limit: usize },
    #[error("{field} {cause}")]
    #[non_exhaustive]
    InvalidOption { field: String, cause: String },
    #[error(
        "a total could overflow: the largest cell times the cells on the paths, plus penalties, must stay within {limit}, but {advice}"
    )]
    #[non_exhaustive]
    Overflow { limit: &'static str, advice: String },
    #[error(
        "the best path pays a penalty of {penalty:?} to reach row {row}, and a sum that holds it rounds the cells away; forbid that step, or make its penalty smaller"
    )]
    #[non_exhaustive]
    HugePenalty { row: usize, penalty: f64 },
    #[error(
        "frame {frame} has NaN in column {col}; pass scores without NaN, with -inf for what cannot occur"
    )]
    #[non_exhaustive]
    NanScore { frame: usize, col: usize },
    #[error(
        "the scores are probabilities, since every frame sums to 1; take the logarithm, or pass the model's logits"
    )]
    Probabilities,
    #[error("the system refused {bytes} bytes of memory")]
    #[non_exhaustive]
    OutOfMemory { bytes: usize },
    #[error("stopped at a checkpoint")]
    Stopped,
}

impl Error {
    #[cold]
    pub(crate) fn invalid_option(field: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::InvalidOption { field: field.into(), cause: cause.into() }
    }
}

/// A [`Checkpoint`](crate::Checkpoint)'s order to stop. The solver then returns [`Error::Stopped`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

impl From<Stopped> for Error {
    fn from(Stopped: Stopped) -> Self {
        Self::Stopped
    }
}
