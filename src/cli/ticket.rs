//! What is kept of a job until its result comes.

use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;

use super::args::SolveArgs;
use super::format::Format;
use super::human::{MAX_DRAWN_BYTES, MAX_DRAWN_ROWS};
use crate::checkpoint::{Meter, unwatched};
use crate::proto::job::Problem;
use crate::transcript::Transcript;
use crate::{Grid, proto, wire};

/// More explanations than this would bury the results.
const MOST_EXPLAINED: u64 = 20;

#[derive(Default)]
pub(super) struct Ticket {
    /// The position in the input. Unlike the stream's index, it counts the jobs that `--resume` skips.
    pub index: u64,
    pub id: String,
    /// `None` if the result is printed as it comes.
    pub problem: Option<Problem>,
    pub transcript: Option<Transcript>,
    /// There was no job to solve, so JSON has no result for it.
    pub is_unreadable: bool,
    /// Whether the user asked for the paths, and not only a plot or a note.
    pub wants_path: bool,
    pub plotted: bool,
    pub drawn: bool,
    pub explained: bool,
    /// The grid as it is solved, if any of those three needs it.
    pub grid: Option<Arc<Grid<'static>>>,
    /// Whether that is the transpose of the grid as the user gave it.
    pub is_transposed: bool,
    /// The memory of its grid, which is not free for reading further files until the job has ended.
    #[expect(dead_code, reason = "it is held, and never read")]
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
        let wants_path = job.with_path || args.path;
        let plotted = args.plot.is_some() && index == 0;
        let bytes = || grid.map_or_else(|| prost::Message::encoded_len(job), |grid| grid.bytes());
        let fits_screen = args.format() == Format::Human && bytes() <= MAX_DRAWN_BYTES;
        let drawn = fits_screen && wants_path;
        let may_explain = fits_screen
            && index < MOST_EXPLAINED
            && job
                .problem
                .as_ref()
                .is_some_and(|problem| problem.definition().penalties().is_some());
        let grid = (plotted || drawn || may_explain)
            .then(|| grid.cloned().or_else(|| decode(job.grid.as_ref()?)))
            .flatten();
        let explained =
            may_explain && grid.as_ref().is_some_and(|grid| grid.rows() <= MAX_DRAWN_ROWS);
        job.with_path = wants_path || plotted || explained;
        let needs_answer = plotted || args.format() != Format::Json || args.align.is_some();
        Self {
            index,
            id: job.id.clone(),
            problem: job.problem.as_ref().filter(|_| needs_answer).cloned(),
            wants_path,
            plotted,
            drawn,
            explained,
            grid,
            is_transposed: args.transpose || job.grid.as_ref().is_some_and(|grid| grid.transpose),
            ..Self::default()
        }
    }
}

/// `None` if the grid is malformed, which its job's result will say.
fn decode(message: &proto::Grid) -> Option<Arc<Grid<'static>>> {
    let grid = wire::read_decoded(message, &mut Meter::new(&mut unwatched)).ok()?;
    Some(grid.into_owned().into())
}
