//! A job's grid, to draw it.

use crate::checkpoint::{Meter, unwatched};
use crate::{Grid, proto, wire};

/// The grid as it was solved.
pub(super) fn unpack(message: &proto::Grid) -> Option<Grid<'_>> {
    wire::read_decoded(message, &mut Meter::new(&mut unwatched)).ok()
}
