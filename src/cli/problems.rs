//! Each problem's command and flags, and the message that they make. The doc comments are the text
//! of `--help`.

use std::path::Path;

use clap::{ArgGroup, Args, Subcommand, ValueEnum};

use super::align::{AlignArgs, Aligner};
use super::args::{ReadArgs, SolveArgs};
use super::list::{self, List};
use super::rules::{Rules, by_flags, fixed};
use crate::checkpoint::unwatched;
use crate::proto::job::Problem;
use crate::transcript::Transcript;
use crate::{Grid, StepTable, Trellis, check_log_probs, proto};

#[derive(Subcommand)]
pub(super) enum ProblemCommand {
    /// Find the fewest jumps, right or down, from the top left cell to the bottom right cell
    Booster(Solving<BoosterArgs>),
    /// Find the highest and lowest totals of a path from the top row to the bottom row
    Descent(Solving<DescentArgs>),
    /// Find the most that robots collect together from the top row to the bottom row
    Harvest(Solving<HarvestArgs>),
    /// Find the best path by steps of your own: Viterbi decoding, and monotonic or CTC alignment
    Trellis(Solving<TrellisArgs>),
    /// Find several paths from top to bottom that never cross, with the best sum of totals
    Ridges(Solving<RidgesArgs>),
    /// Find when each word of a transcript is spoken, from a speech model's scores
    #[command(mut_arg("judge", |arg| arg.hide(true)))]
    Align(Solving<AlignArgs>),
    /// Find the best path from corner to corner: minimum path sum and dynamic time warping
    Warp(Solving<WarpArgs>),
}

impl ProblemCommand {
    pub fn parts(&mut self) -> (&dyn Flags, &mut SolveArgs, &ReadArgs) {
        match self {
            Self::Booster(command) => command.parts(&["jumps"]),
            Self::Descent(command) => command.parts(&["max", "min"]),
            Self::Harvest(command) => command.parts(&["total"]),
            Self::Trellis(command) => command.parts(&["total"]),
            Self::Ridges(command) => command.parts(&["total"]),
            Self::Align(command) => {
                command.solving.align = Some(command.flags.clone());
                command.parts(&["total"])
            }
            Self::Warp(command) => command.parts(&["total"]),
        }
    }
}

#[derive(Args)]
pub(super) struct Solving<F: Args> {
    #[command(flatten)]
    flags: F,
    #[command(flatten)]
    solving: SolveArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl<F: Args + Flags> Solving<F> {
    fn parts(
        &mut self,
        scores: &'static [&'static str],
    ) -> (&dyn Flags, &mut SolveArgs, &ReadArgs) {
        self.solving.scores = scores;
        (&self.flags, &mut self.solving, &self.reading)
    }
}

pub(super) trait Flags {
    fn rules(&self) -> Result<Box<dyn Rules>, String>;
}

#[derive(Args)]
pub(super) struct BoosterArgs {}

impl Flags for BoosterArgs {
    fn rules(&self) -> Result<Box<dyn Rules>, String> {
        fixed(Problem::Booster(proto::Booster {}))
    }
}

#[derive(Args)]
pub(super) struct DescentArgs {
    /// Find only one of the two totals
    #[arg(long)]
    objective: Option<Objective>,
    #[command(flatten)]
    steps: StepArgs,
    /// Start in this column, counted from 0, or from -1 at the end [default: any]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    start_col: Option<i32>,
    /// End in this column [default: any]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    end_col: Option<i32>,
}

#[derive(Args)]
struct StepArgs {
    /// The most columns that one step may move sideways [default: 1]
    #[arg(long, value_name = "N")]
    max_step: Option<u32>,
    /// A step of d columns worsens the total by X * d * d
    #[arg(long, value_name = "X", default_value = "0", allow_negative_numbers = true)]
    step_penalty: f64,
}

impl Flags for DescentArgs {
    fn rules(&self) -> Result<Box<dyn Rules>, String> {
        fixed(Problem::Descent(proto::Descent {
            objective: self.objective.map_or(0, Objective::number),
            max_step: self.steps.max_step,
            step_penalty: self.steps.step_penalty,
            start_col: self.start_col.map(i32::cast_unsigned),
            end_col: self.end_col.map(i32::cast_unsigned),
        }))
    }
}

#[derive(Args)]
pub(super) struct HarvestArgs {
    /// One column for each robot, counted from 0, or from -1 at the end [default: two robots, in the corners]
    #[arg(long, value_name = "C,C,...", value_parser = list::whole_numbers::<i32>, allow_hyphen_values = true)]
    start_cols: Vec<List<i32>>,
}

impl Flags for HarvestArgs {
    fn rules(&self) -> Result<Box<dyn Rules>, String> {
        fixed(Problem::Harvest(proto::Harvest { start_cols: positions(&self.start_cols) }))
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("kind").required(true).args(["steps", "monotonic", "ctc"]))]
pub(super) struct TrellisArgs {
    /// The penalties of the steps of FIRST, FIRST + 1, ... columns; x forbids one. Any list may be @FILE
    #[arg(long, value_name = "FIRST:P,P,...", value_parser = list::step_table, allow_hyphen_values = true, requires = "objective")]
    steps: Option<StepTable>,
    /// Stay or advance by one, from the first column to the last
    #[arg(long)]
    monotonic: bool,
    /// Align these tokens by CTC; rows are frames, and columns the vocabulary
    #[arg(long, value_name = "TOKEN,...", value_parser = list::tokens)]
    ctc: Option<List<u32>>,
    /// The column of CTC's blank, counted from 0, or from -1 at the end [default: 0]
    #[arg(long, value_name = "N", conflicts_with_all = ["steps", "monotonic"], allow_negative_numbers = true)]
    blank: Option<i32>,
    /// Which total to find [default with --monotonic and --ctc: max]
    #[arg(long)]
    objective: Option<Objective>,
    /// With --steps: the columns allowed in the top row, counted from 0, or from -1 at the end [default: any]
    #[arg(long, value_name = "S,...", value_parser = list::whole_numbers::<i32>, allow_hyphen_values = true, conflicts_with_all = ["monotonic", "ctc"])]
    start_states: Vec<List<i32>>,
    /// With --steps: the same for the bottom row
    #[arg(long, value_name = "S,...", value_parser = list::whole_numbers::<i32>, allow_hyphen_values = true, conflicts_with_all = ["monotonic", "ctc"])]
    end_states: Vec<List<i32>>,
}

impl Flags for TrellisArgs {
    fn rules(&self) -> Result<Box<dyn Rules>, String> {
        let objective = self.objective.unwrap_or(Objective::Max).number();
        let trellis = match (&self.ctc, &self.steps) {
            (Some(List(tokens)), _) => {
                let ctc = Ctc { tokens: tokens.clone(), blank: self.blank.unwrap_or(0), objective };
                ctc.trellis(ctc.blank.cast_unsigned())?;
                return Ok(Box::new(ctc));
            }
            (None, Some(steps)) => Trellis::new()
                .steps([steps.clone()])
                .start_states(positions(&self.start_states))
                .end_states(positions(&self.end_states)),
            (None, None) => Trellis::monotonic().end_states([(-1_i32).cast_unsigned()]),
        };
        fixed(Problem::Trellis(proto::Trellis { objective, ..proto::Trellis::of_highest(trellis) }))
    }
}

struct Ctc {
    tokens: Vec<u32>,
    blank: i32,
    objective: i32,
}

impl Ctc {
    fn trellis(&self, blank: u32) -> Result<proto::Trellis, String> {
        let trellis = proto::Trellis::ctc(&self.tokens, blank);
        let trellis = trellis.map_err(|error| format!("in --ctc, {error}"))?;
        Ok(proto::Trellis { objective: self.objective, ..trellis })
    }
}

impl Rules for Ctc {
    fn problem(
        &self,
        grid: &Grid,
        _: Option<&Path>,
    ) -> Result<(Problem, Option<Transcript>), String> {
        check_log_probs(grid, &mut unwatched).map_err(|error| error.to_string())?;
        let cols = grid.cols() as i64;
        let tokens = self.tokens.iter().map(|&token| ("a token of --ctc", token.into()));
        let mut columns = tokens.chain([("--blank", self.blank.into())]);
        if let Some((what, col)) = columns.find(|(_, col)| !(-cols..cols).contains(col)) {
            return Err(format!("{what} is {col}, but the grid's columns are 0 to {}", cols - 1));
        }
        Ok((Problem::Trellis(self.trellis(i64::from(self.blank).rem_euclid(cols) as u32)?), None))
    }

    fn takes_log_probs(&self) -> bool {
        true
    }
}

#[derive(Args)]
pub(super) struct RidgesArgs {
    /// Which total to find
    #[arg(long)]
    objective: Objective,
    /// How many ridges
    #[arg(long, value_name = "K")]
    count: u32,
    /// The fewest columns from one ridge to the next [default: 1]
    #[arg(long, value_name = "N")]
    min_gap: Option<u32>,
    /// The most columns from one ridge to the next [default: any]
    #[arg(long, value_name = "N")]
    max_gap: Option<u32>,
    #[command(flatten)]
    steps: StepArgs,
}

impl Flags for RidgesArgs {
    fn rules(&self) -> Result<Box<dyn Rules>, String> {
        fixed(Problem::Ridges(proto::Ridges {
            objective: self.objective.number(),
            count: self.count,
            min_gap: self.min_gap,
            max_gap: self.max_gap,
            max_step: self.steps.max_step,
            step_penalty: self.steps.step_penalty,
        }))
    }
}

impl Flags for AlignArgs {
    fn rules(&self) -> Result<Box<dyn Rules>, String> {
        Transcript::check_frame_seconds(self.frame_seconds).map_err(by_flags)?;
        Ok(Box::new(Aligner::new(self)?))
    }
}

#[derive(Args)]
pub(super) struct WarpArgs {
    /// Which total to find
    #[arg(long)]
    objective: Objective,
    /// Step only right or down
    #[arg(long, conflicts_with = "double_diagonal")]
    no_diagonal: bool,
    /// A cell that is entered diagonally counts twice ("symmetric2")
    #[arg(long)]
    double_diagonal: bool,
    /// Stay within N columns of the diagonal, widened by as much as the grid's sides differ
    #[arg(long, value_name = "N", conflicts_with = "subsequence")]
    band: Option<u32>,
    /// Start anywhere in the top row, and end anywhere in the bottom row
    #[arg(long)]
    subsequence: bool,
}

impl Flags for WarpArgs {
    fn rules(&self) -> Result<Box<dyn Rules>, String> {
        let steps = match self {
            Self { no_diagonal: true, .. } => proto::WarpSteps::NoDiagonal,
            Self { double_diagonal: true, .. } => proto::WarpSteps::DoubleDiagonal,
            _ => proto::WarpSteps::Unspecified,
        };
        fixed(Problem::Warp(proto::Warp {
            objective: self.objective.number(),
            steps: steps.into(),
            band: self.band,
            subsequence: self.subsequence,
        }))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Objective {
    Max,
    Min,
}

impl Objective {
    fn number(self) -> i32 {
        match self {
            Self::Max => proto::Objective::Max.into(),
            Self::Min => proto::Objective::Min.into(),
        }
    }
}

/// In the form that [`Problem::resolve`] takes.
fn positions(lists: &[List<i32>]) -> Vec<u32> {
    lists.iter().flat_map(|list| &list.0).map(|index| index.cast_unsigned()).collect()
}
