//! The forms in which results are written.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Human,
    Json,
    Csv,
    Judge,
    /// That of `align --format`.
    Timed,
}

impl Format {
    /// Whether results come in the order of the input, rather than as they finish.
    pub fn is_in_order(self) -> bool {
        matches!(self, Self::Csv | Self::Judge | Self::Timed)
    }
}
