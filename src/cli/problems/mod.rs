//! Each problem's flags, and the message that they make. The doc comments are the text of `--help`.

mod list;

use clap::{ArgGroup, Args, ValueEnum};

use self::list::List;
use crate::proto::job::Problem;
use crate::{StepTable, Trellis, proto};

/// A problem's options, before the grid is known.
pub(super) trait Rules: Send + Sync {
    /// The problem for a grid of `cols` columns, after any transposition.
    fn problem(&self, cols: usize) -> Result<Problem, String>;

    /// Whether the cells must be log probabilities, among which NaN is a fault and not a wall.
    fn is_alignment(&self) -> bool {
        false
    }
}

pub(super) struct BoosterArgs;

impl Rules for BoosterArgs {
    fn problem(&self, _: usize) -> Result<Problem, String> {
        Ok(Problem::Booster(proto::Booster {}))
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
    start_col: Option<i64>,
    /// End in this column [default: any]
    #[arg(long, value_name = "C", allow_negative_numbers = true)]
    end_col: Option<i64>,
}

#[derive(Args)]
struct StepArgs {
    /// The most columns that one step may move sideways [default: 1]
    #[arg(long, value_name = "N")]
    max_step: Option<u32>,
    /// A step of d columns worsens the total by X * d * d
    #[arg(long, value_name = "X", default_value = "0", value_parser = parse_penalty, allow_negative_numbers = true)]
    step_penalty: f64,
}

impl Rules for DescentArgs {
    fn problem(&self, cols: usize) -> Result<Problem, String> {
        let col = |flag, col: Option<i64>| {
            col.map(|col| position(flag, col, cols, "columns")).transpose()
        };
        Ok(Problem::Descent(proto::Descent {
            objective: self.objective.map_or(0, Objective::number),
            max_step: self.steps.max_step,
            step_penalty: self.steps.step_penalty,
            start_col: col("--start-col", self.start_col)?,
            end_col: col("--end-col", self.end_col)?,
        }))
    }
}

#[derive(Args)]
pub(super) struct HarvestArgs {
    /// One column for each robot, counted from 0, or from -1 at the end [default: two robots, in the corners]
    #[arg(long, value_name = "C,C,...", value_parser = list::whole_numbers::<i64>, allow_hyphen_values = true)]
    start_cols: Vec<List<i64>>,
}

impl Rules for HarvestArgs {
    fn problem(&self, cols: usize) -> Result<Problem, String> {
        let start_cols = positions("--start-cols", &self.start_cols, cols, "columns")?;
        Ok(Problem::Harvest(proto::Harvest { start_cols }))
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
    /// The column of CTC's blank [default: 0]
    #[arg(long, value_name = "N", conflicts_with_all = ["steps", "monotonic"])]
    blank: Option<u32>,
    /// Which total to find [default with --monotonic and --ctc: max]
    #[arg(long)]
    objective: Option<Objective>,
    /// With --steps: the columns allowed in the top row, counted from 0, or from -1 at the end [default: any]
    #[arg(long, value_name = "S,...", value_parser = list::whole_numbers::<i64>, allow_hyphen_values = true, conflicts_with_all = ["monotonic", "ctc"])]
    start_states: Vec<List<i64>>,
    /// With --steps: the same for the bottom row
    #[arg(long, value_name = "S,...", value_parser = list::whole_numbers::<i64>, allow_hyphen_values = true, conflicts_with_all = ["monotonic", "ctc"])]
    end_states: Vec<List<i64>>,
}

impl TrellisArgs {
    /// What is wrong whatever the grid.
    pub fn check(&self) -> Result<(), String> {
        self.ctc().transpose().map(drop)
    }

    fn ctc(&self) -> Option<Result<Trellis, String>> {
        let trellis = Trellis::ctc(&self.ctc.as_ref()?.0, self.blank.unwrap_or(0));
        Some(trellis.map_err(|error| format!("in --ctc, {error}")))
    }
}

impl Rules for TrellisArgs {
    fn is_alignment(&self) -> bool {
        self.ctc.is_some()
    }

    fn problem(&self, cols: usize) -> Result<Problem, String> {
        let tokens =
            self.ctc.iter().flat_map(|tokens| &tokens.0).map(|&token| ("a token of --ctc", token));
        if let Some((what, col)) = tokens
            .chain(self.blank.map(|blank| ("--blank", blank)))
            .find(|&(_, col)| col as usize >= cols)
        {
            return Err(format!("{what} is {col}, but the grid's columns are 0 to {}", cols - 1));
        }
        let trellis = match (self.ctc(), &self.steps) {
            (Some(ctc), _) => ctc?,
            (None, Some(steps)) => Trellis::new()
                .steps([steps.clone()])
                .start_states(positions("--start-states", &self.start_states, cols, "states")?)
                .end_states(positions("--end-states", &self.end_states, cols, "states")?),
            (None, None) => Trellis::monotonic().end_states([cols as u32 - 1]),
        };
        Ok(Problem::Trellis(proto::Trellis {
            objective: self.objective.unwrap_or(Objective::Max).number(),
            ..proto::Trellis::of_highest(trellis)
        }))
    }
}

#[derive(Args)]
pub(super) struct RidgesArgs {
    /// Which total to find
    #[arg(long)]
    objective: Objective,
    /// How many ridges
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=64))]
    count: u32,
    /// The fewest columns from one ridge to the next [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    min_gap: Option<u32>,
    /// The most columns from one ridge to the next [default: any]
    #[arg(long, value_name = "N")]
    max_gap: Option<u32>,
    #[command(flatten)]
    steps: StepArgs,
}

impl RidgesArgs {
    /// What is wrong whatever the grid.
    pub fn check(&self) -> Result<(), String> {
        match (self.min_gap.unwrap_or(1), self.max_gap) {
            (least, Some(most)) if most < least => Err(format!(
                "--max-gap is {most}, but it must be at least --min-gap, which is {least}"
            )),
            _ => Ok(()),
        }
    }
}

impl Rules for RidgesArgs {
    fn problem(&self, _: usize) -> Result<Problem, String> {
        Ok(Problem::Ridges(proto::Ridges {
            objective: self.objective.number(),
            count: self.count,
            min_gap: self.min_gap,
            max_gap: self.max_gap,
            max_step: self.steps.max_step,
            step_penalty: self.steps.step_penalty,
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

/// A negative `index` counts from the end. One that is past the end is the solver's to refuse.
fn position(flag: &str, index: i64, count: usize, things: &str) -> Result<u32, String> {
    let from_start = if index < 0 { index + count as i64 } else { index };
    u32::try_from(from_start)
        .map_err(|_| format!("{flag} has {index}, but there are only {count} {things}"))
}

fn positions(
    flag: &str,
    lists: &[List<i64>],
    count: usize,
    things: &str,
) -> Result<Vec<u32>, String> {
    lists
        .iter()
        .flat_map(|list| &list.0)
        .map(|&index| position(flag, index, count, things))
        .collect()
}

fn parse_penalty(text: &str) -> Result<f64, &'static str> {
    let penalty = text.parse().ok().filter(|penalty| (0.0..f64::INFINITY).contains(penalty));
    penalty.ok_or("it must be a finite number, 0 or more")
}
