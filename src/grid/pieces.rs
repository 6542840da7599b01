//! Cuts long loops into pieces, between which they can tick the meter.

use std::ops::Range;

/// Cuts `range` into consecutive ranges of at most `len`.
#[inline(always)]
pub(crate) fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    // Not `step_by`, whose division would show in the time of a 4 x 3 grid.
    let Range { mut start, end } = range;
    std::iter::from_fn(move || {
        let piece = start..end.min(start + len);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}
