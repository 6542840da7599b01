//! Each problem's command and flags, and the message that they make. The doc comments are the text
//! of `--help`.

use clap::{ArgGroup, Args, Subcommand, ValueEnum};

use super::align::{AlignArgs, Aligner};
use super::list::{self, List};
use super::recipe::Recipe;
use crate::problems::Kind;
use crate::proto::job::Problem;
use crate::{StepTable, Trellis, proto};

#[derive(Subcommand)]
pub(super) enum ProblemCommand {
    /// Find the fewest jumps, right or down, from the top left cell to the bottom right cell
    Booster,
    /// Find the highest and lowest totals of a path from the top row to the bottom row
    Descent {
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
    },
    /// Find the most that robots collect together from the top row to the bottom row
    Harvest {
        /// One column for each robot, counted from 0, or from -1 at the end [default: two robots, in the corners]
        #[arg(long, value_name = "C,C,...", value_parser = list::whole_numbers::<i32>, allow_hyphen_values = true)]
        start_cols: Vec<List<i32>>,
    },
    /// Find the best path by steps of your own: Viterbi decoding, and monotonic or CTC alignment
    Trellis(TrellisArgs),
    /// Find several paths from top to bottom that never cross, with the best sum of totals
    Ridges {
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
    },
    /// Find when each word of a transcript is spoken, from a speech model's scores
    Align(AlignArgs),
    /// Find the best path from corner to corner: minimum path sum and dynamic time warping
    Warp {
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
    },
}

impl ProblemCommand {
    /// The match is over the problems, so that one without a command does not compile.
    pub fn solves(&self, kind: Kind) -> bool {
        match kind {
            Kind::Booster => matches!(self, Self::Booster),
            Kind::Descent => matches!(self, Self::Descent { .. }),
            Kind::Harvest => matches!(self, Self::Harvest { .. }),
            Kind::Trellis => matches!(self, Self::Trellis(_)),
            Kind::Ridges => matches!(self, Self::Ridges { .. }),
            Kind::Alignment => matches!(self, Self::Align(_)),
            Kind::Warp => matches!(self, Self::Warp { .. }),
        }
    }

    pub fn recipe(self) -> Result<Recipe, String> {
        Recipe::fixed(match self {
            Self::Booster => Problem::Booster(proto::Booster {}),
            Self::Descent { objective, steps, start_col, end_col } => {
                Problem::Descent(proto::Descent {
                    objective: objective.map_or(0, |objective| objective as i32),
                    max_step: steps.max_step,
                    step_penalty: steps.step_penalty,
                    start_col: start_col.map(i32::cast_unsigned),
                    end_col: end_col.map(i32::cast_unsigned),
                })
            }
            Self::Harvest { start_cols } => {
                Problem::Harvest(proto::Harvest { start_cols: positions(&start_cols) })
            }
            Self::Trellis(args) => return args.recipe(),
            Self::Ridges { objective, count, min_gap, max_gap, steps } => {
                let StepArgs { max_step, step_penalty } = steps;
                let objective = objective as i32;
                Problem::Ridges(proto::Ridges {
                    objective,
                    count,
                    min_gap,
                    max_gap,
                    max_step,
                    step_penalty,
                })
            }
            Self::Align(args) => return Aligner::new(args).map(Recipe::Align),
            Self::Warp { objective, no_diagonal, double_diagonal, band, subsequence } => {
                let steps = match (no_diagonal, double_diagonal) {
                    (true, _) => proto::WarpSteps::NoDiagonal,
                    (_, true) => proto::WarpSteps::DoubleDiagonal,
                    _ => proto::WarpSteps::Unspecified,
                };
                let objective = objective as i32;
                Problem::Warp(proto::Warp { objective, steps: steps.into(), band, subsequence })
            }
        })
    }
}

#[derive(Args)]
pub(super) struct StepArgs {
    /// The most columns that one step may move sideways [default: 1]
    #[arg(long, value_name = "N")]
    max_step: Option<u32>,
    /// A step of d columns worsens the total by X * d * d
    #[arg(long, value_name = "X", default_value = "0", allow_negative_numbers = true)]
    step_penalty: f64,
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

impl TrellisArgs {
    fn recipe(self) -> Result<Recipe, String> {
        let objective = self.objective.unwrap_or(Objective::Max) as i32;
        let trellis = match (self.ctc, self.steps) {
            (Some(List(tokens)), _) => {
                return Recipe::ctc(tokens, self.blank.unwrap_or(0), objective);
            }
            (None, Some(steps)) => Trellis::new()
                .steps([steps])
                .start_states(positions(&self.start_states))
                .end_states(positions(&self.end_states)),
            (None, None) => Trellis::monotonic().end_states([(-1_i32).cast_unsigned()]),
        };
        let highest = proto::Trellis::of_highest(trellis);
        Recipe::fixed(Problem::Trellis(proto::Trellis { objective, ..highest }))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Objective {
    Max = proto::Objective::Max as isize,
    Min = proto::Objective::Min as isize,
}

/// In the form that [`Problem::resolve`] takes.
fn positions(lists: &[List<i32>]) -> Vec<u32> {
    lists.iter().flat_map(|list| &list.0).map(|index| index.cast_unsigned()).collect()
}
