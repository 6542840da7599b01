//! Where ridges may stand.

/// The shape of a job, and its limits in columns. None of them is wider than the grid.
///
/// A *line* is one ridge in one row, so an answer is one column for each line. Lines are numbered
/// `row * count + ridge`.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub rows: usize,
    pub cols: usize,
    pub count: usize,
    pub min_gap: usize,
    /// `None` if no two neighbours can lie too far apart.
    pub max_gap: Option<usize>,
    pub max_step: usize,
}

impl Limits {
    pub fn lines(self) -> usize {
        self.rows * self.count
    }

    /// The columns that are left over when the ridges stand as close as they may. Each ridge has
    /// that many to move in.
    pub fn slack(self) -> usize {
        self.cols - 1 - (self.count - 1) * self.min_gap
    }
}
