//! The commands and their flags. The doc comments are the text of `--help`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};

use super::format::Format;
use super::limit_args::LimitArgs;
use super::plot::Origin;
use super::problems::{DescentArgs, HarvestArgs, RidgesArgs, TrellisArgs};
use super::serve::ServeArgs;
use crate::formats::file::{self, Channel, Columns, Decimal, Value};

/// Exact best paths through grids
#[derive(Parser)]
#[command(name = "gridpath", version, max_term_width = 100)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Find the fewest jumps, right or down, from the top left cell to the bottom right cell
    Booster {
        #[command(flatten)]
        solving: SolveArgs,
        #[command(flatten)]
        reading: ReadArgs,
    },
    /// Find the highest and lowest totals of a path from the top row to the bottom row
    Descent {
        #[command(flatten)]
        rules: DescentArgs,
        #[command(flatten)]
        solving: SolveArgs,
        #[command(flatten)]
        reading: ReadArgs,
    },
    /// Find the most that robots collect together from the top row to the bottom row
    Harvest {
        #[command(flatten)]
        rules: HarvestArgs,
        #[command(flatten)]
        solving: SolveArgs,
        #[command(flatten)]
        reading: ReadArgs,
    },
    /// Find the best path by steps of your own: Viterbi decoding, and monotonic or CTC alignment
    Trellis {
        #[command(flatten)]
        rules: TrellisArgs,
        #[command(flatten)]
        solving: SolveArgs,
        #[command(flatten)]
        reading: ReadArgs,
    },
    /// Find several paths from top to bottom that never cross, with the best sum of totals
    Ridges {
        #[command(flatten)]
        rules: RidgesArgs,
        #[command(flatten)]
        solving: SolveArgs,
        #[command(flatten)]
        reading: ReadArgs,
    },
    /// Solve Job messages in proto3 JSON: one a line, or one Batch
    Batch {
        #[command(flatten)]
        solving: SolveArgs,
    },
    /// Run the gRPC service
    Serve(ServeArgs),
    /// Print the service's proto file
    Proto,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(
    group = clap::ArgGroup::new("for_programs").args(["json", "csv"]),
    mut_arg("max_request_size", |arg| arg.help("The largest job [default: half the budget, and under 2GiB]")),
    mut_arg("memory_budget", |arg| arg.help("Jobs, scratch space and results together [default: half the memory]")),
    mut_arg("max_job_time", |arg| arg.help("The computing time of one job [default: 24h]")),
)]
pub(super) struct SolveArgs {
    /// The files and folders to read. None, or -, means standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    /// Cells with this value are walls
    #[arg(long, value_name = "X", value_parser = file::parse_wall, allow_hyphen_values = true)]
    pub wall: Option<Value>,
    /// Swap rows and columns, so that a descent runs from left to right
    #[arg(long)]
    pub transpose: bool,

    /// Also return the paths
    #[arg(long, help_heading = "Output")]
    pub path: bool,
    /// Print one JobResult a line, as proto3 JSON, in order of finishing
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Print a table, with a row for every job or unreadable file, in the order given
    #[arg(long, help_heading = "Output")]
    pub csv: bool,
    /// Contest input, whose first line is its size; without --csv or --json, print bare numbers in the order given
    #[arg(long, help_heading = "Output")]
    pub judge: bool,
    /// Write the results to this file
    #[arg(long, help_heading = "Output", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Keep the answers that --output has from the same command, and solve only the rest
    #[arg(long, help_heading = "Output", requires_all = ["output", "for_programs"])]
    pub resume: bool,
    /// Let --output and --plot replace a file that has content, unless it is an input
    #[arg(long, help_heading = "Output")]
    pub force: bool,
    /// Draw the grid as a heat map, with the paths on it
    #[arg(long, help_heading = "Output", value_name = "FILE.png")]
    pub plot: Option<PathBuf>,
    /// Where the plot has the file's first row
    #[arg(
        long,
        help_heading = "Output",
        value_name = "SIDE",
        default_value = "top",
        requires = "plot"
    )]
    pub plot_origin: Origin,

    #[command(flatten)]
    pub remote: RemoteArgs,
    #[command(flatten, next_help_heading = "Limits without --server")]
    pub limits: LimitArgs,

    /// The columns of a table that hold the command's scores.
    #[arg(skip)]
    pub scores: &'static [&'static str],
    /// The command, and the flags that were typed and bear on its results, with their values.
    #[arg(skip)]
    pub typed: BTreeMap<String, Vec<String>>,
}

#[derive(Args)]
#[command(next_help_heading = "Remote server")]
pub(super) struct RemoteArgs {
    /// http://host:port, https://host:port or unix:PATH; several, with commas, are replicas [default: solve in this process]
    #[arg(long, value_name = "URL", env = "GRIDPATH_SERVER", value_hint = ValueHint::Url)]
    server: Option<String>,
    /// Give way to the other calls of the same tenant
    #[arg(long)]
    pub bulk: bool,
    /// Send the first token in this file
    #[arg(long, value_name = "FILE", requires = "server")]
    pub token_file: Option<PathBuf>,
    /// Send the token without TLS to a server beyond this machine
    #[arg(long)]
    pub insecure: bool,
    /// Trust these PEM certificates instead of the system's
    #[arg(long, value_name = "FILE", requires = "server")]
    pub tls_ca: Option<PathBuf>,
    /// Present this PEM certificate, for mutual TLS
    #[arg(long, value_name = "FILE", requires_all = ["server", "tls_key"])]
    pub tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading files")]
pub(super) struct ReadArgs {
    /// Leave out the file's first N lines, whatever they hold
    #[arg(long, value_name = "N", default_value = "0")]
    skip_rows: usize,
    /// Only these columns of a table are cells, counted from 0: 2, 2-5, 2- or 0,3-4
    #[arg(long, value_name = "LIST")]
    columns: Option<Columns>,
    /// A table's first line, after any title, is not data
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// A table's first line, after any title, is data
    #[arg(long)]
    no_header: bool,
    /// A table's first column is not data
    #[arg(long, conflicts_with = "no_index")]
    index: bool,
    /// A table's first column is data
    #[arg(long)]
    no_index: bool,
    /// Each character of a line is a cell: 517 over 283 is two rows of three
    #[arg(long, conflicts_with = "no_digits")]
    digits: bool,
    /// A line of digits is one number
    #[arg(long)]
    no_digits: bool,
    /// The mark before the fraction in a table's numbers
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// What to read of a colour PNG
    #[arg(long)]
    channel: Option<Channel>,
}

impl Cli {
    /// Exits, as clap does, if the command line is wrong or asks for help.
    pub fn parse_and_check() -> Self {
        let mut command = Self::command();
        let matches = command.get_matches_mut();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Some((solving, scores)) = cli.solving()
            && let Some((name, matches)) = matches.subcommand()
            && let Some(subcommand) = command.find_subcommand_mut(name)
        {
            if let Some(conflict) = solving.conflict(matches) {
                subcommand.error(ErrorKind::ArgumentConflict, conflict).exit();
            }
            solving.scores = scores;
            solving.typed = typed_options(subcommand, matches);
        }
        cli
    }

    /// The arguments of a solving command, and the names of its scores.
    fn solving(&mut self) -> Option<(&mut SolveArgs, &'static [&'static str])> {
        match &mut self.command {
            Command::Booster { solving, .. } => Some((solving, &["jumps"])),
            Command::Descent { solving, .. } => Some((solving, &["max", "min"])),
            Command::Harvest { solving, .. }
            | Command::Trellis { solving, .. }
            | Command::Ridges { solving, .. } => Some((solving, &["total"])),
            Command::Batch { solving } => Some((solving, &["jumps", "max", "min", "total"])),
            Command::Serve(_) | Command::Proto | Command::Completions { .. } => None,
        }
    }
}

/// A flag that is added later counts too, unless it only says where results are solved or put.
fn typed_options(
    command: &clap::Command,
    matches: &clap::ArgMatches,
) -> BTreeMap<String, Vec<String>> {
    let endpoint =
        LimitArgs::augment_args(RemoteArgs::augment_args(clap::Command::new("endpoint")));
    let typed = command.get_arguments().filter_map(|arg| {
        let id = arg.get_id().as_str();
        let has_no_bearing = ["output", "resume", "force", "plot", "plot_origin"].contains(&id)
            || endpoint.get_arguments().any(|other| other.get_id() == id);
        let flag = arg.get_long().filter(|_| !has_no_bearing)?;
        matches.value_source(id).filter(|&source| source == ValueSource::CommandLine)?;
        let values = matches.get_raw(id)?.map(|value| value.to_string_lossy().into_owned());
        Some((format!("--{flag}"), values.collect()))
    });
    typed.chain([("command".into(), vec![command.get_name().into()])]).collect()
}

impl SolveArgs {
    pub fn format(&self) -> Format {
        match self {
            Self { json: true, .. } => Format::Json,
            Self { csv: true, .. } => Format::Csv,
            Self { judge: true, .. } => Format::Judge,
            _ => Format::Human,
        }
    }

    pub fn written_files(&self) -> Vec<PathBuf> {
        let run_file = self.output.as_ref().map(|output| output.with_added_extension("run"));
        [self.plot.clone(), self.output.clone(), run_file].into_iter().flatten().collect()
    }

    /// The files that flags name as `@FILE`.
    pub fn list_files(&self) -> impl Iterator<Item = &Path> {
        self.typed.values().flatten().filter_map(|value| Some(Path::new(value.split_once('@')?.1)))
    }

    /// The rules that clap cannot state.
    fn conflict(&self, matches: &clap::ArgMatches) -> Option<String> {
        if self.plot.is_some() && self.files.len() > 1 {
            return Some("--plot draws one grid, but several files were given".to_owned());
        }
        if self.path && self.format() == Format::Judge {
            return Some("--judge prints no paths; for --path, add --csv or --json".to_owned());
        }
        self.remote.server()?;
        // Limits in the environment may be meant for `serve`.
        let limits = LimitArgs::augment_args(clap::Command::new("limits"));
        let is_typed = |flag: &&clap::Arg| {
            matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        let flag = limits.get_arguments().find(is_typed)?.get_long()?;
        Some(format!(
            "--{flag} limits the embedded server, but --server or GRIDPATH_SERVER names another"
        ))
    }
}

impl RemoteArgs {
    /// An empty variable counts as unset, as shells have it.
    pub fn server(&self) -> Option<&str> {
        self.server.as_deref().filter(|url| !url.is_empty())
    }
}

impl ReadArgs {
    pub fn options(&self, solving: &SolveArgs) -> file::Options {
        file::Options {
            wall: solving.wall,
            header: (self.header || self.no_header).then_some(self.header),
            index: (self.index || self.no_index).then_some(self.index),
            digits: (self.digits || self.no_digits).then_some(self.digits),
            decimal: self.decimal,
            channel: self.channel,
            judge: solving.judge,
            skip_rows: self.skip_rows,
            columns: self.columns.clone(),
            ..file::Options::default()
        }
    }
}
