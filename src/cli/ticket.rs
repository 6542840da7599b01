//! What is kept of a job until its result comes.

use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;

use super::answer::state_cols;
use super::args::SolveArgs;
use super::explain;
use super::format::Format;
use super::human::{MAX_DRAWN_BYTES, MAX_DRAWN_ROWS};
use crate::checkpoint::{Meter, unwatched};
use crate::proto::job::Problem;
use crate::{Grid, proto, wire};

/// More explanations than this would bury the results.
const MOST_EXPLAINED: u64 = 20;

pub(super) struct Ticket {
    /// The position in the input. Unlike the client's index, it counts unreadable jobs too.
    pub index: u64,
    pub id: String,
    /// Whether the user asked for the paths, and not only a plot or a note.
    pub wants_path: bool,
    pub plotted: bool,
    pub drawn: bool,
    /// The problem, if its answer gets a note.
    pub explained: Option<Box<Problem>>,
    /// The grid as it is solved, if any of those three needs it.
    pub grid: Option<Arc<Grid<'static>>>,
    /// Whether that is the transpose of the grid as the user gave it.
    pub is_transposed: bool,
    /// The columns of a trellis's states, if its path will be shown and they are not the states.
    pub state_cols: Vec<u32>,
    /// The memory of its grid, which is not free for reading further files until the job has ended.
    pub permit: Option<OwnedSemaphorePermit>,
}

impl Ticket {
    /// Also makes `job` ask for its paths, if they are needed. `grid` stands in for the job's own.
    pub fn new(
        index: u64,
        job: &mut proto::Job,
        grid: Option<&Arc<Grid<'static>>>,
        args: &SolveArgs,
    ) -> Self {
        let (wants_path, plotted) = (job.with_path || args.path, args.plot.is_some() && index == 0);
        let is_for_people = args.format() == Format::Human;
        let is_small =
            grid.map_or_else(|| message_bytes(job), |grid| grid.bytes()) <= MAX_DRAWN_BYTES;
        let drawn = wants_path && is_for_people && is_small;
        let problem = job.problem.as_ref();
        let explained = problem.filter(|problem| {
            is_for_people
                && is_small
                && index < MOST_EXPLAINED
                && problem.encoded_len() <= MAX_DRAWN_BYTES
        });
        let grid = (plotted || drawn || explained.is_some())
            .then(|| grid.cloned().or_else(|| decode(job.grid.as_ref()?)))
            .flatten();
        let explained =
            explained.filter(|_| grid.as_ref().is_some_and(|grid| grid.rows() <= MAX_DRAWN_ROWS));
        job.with_path = wants_path || plotted || explained.is_some_and(explain::has_penalties);
        let is_shown = plotted || (job.with_path && is_for_people);
        Self {
            index,
            id: job.id.clone(),
            wants_path,
            plotted,
            drawn,
            explained: explained.cloned().map(Box::new),
            grid,
            is_transposed: args.transpose || job.grid.as_ref().is_some_and(|grid| grid.transpose),
            state_cols: problem.filter(|_| is_shown).map_or(&[][..], state_cols).to_vec(),
            permit: None,
        }
    }
}

/// `None` if the grid is malformed, which its job's result will say.
fn decode(message: &proto::Grid) -> Option<Arc<Grid<'static>>> {
    let grid = wire::read_decoded(message, &mut Meter::new(&mut unwatched)).ok()?;
    Some(grid.into_owned().into())
}

/// What the grid in a job's message takes.
pub(super) fn message_bytes(job: &proto::Job) -> usize {
    job.grid.as_ref().map_or(0, |grid| {
        grid.packed.len()
            + grid.text.len()
            + size_of_val(&grid.cells[..])
            + size_of_val(&grid.real_cells[..])
    })
}
