//! The flags that all solving commands share. The doc comments are the text of `--help`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::parser::ValueSource;
use clap::{Args, ValueHint};

use super::align::{AlignArgs, TimedFormat};
use super::format::Format;
use super::limit_args::LimitArgs;
use super::plot::Origin;
use crate::formats::file::{self, Channel, Columns, Decimal, Value};

#[derive(Args, Clone)]
#[command(
    group = clap::ArgGroup::new("for_programs").args(["json", "csv"]),
    mut_arg("max_request_size", |arg| arg.help("The largest job [default: half the budget, and under 2GiB]")),
    mut_arg("memory_budget", |arg| arg.help("Jobs, scratch space and results together [default: half the memory]")),
    mut_arg("max_job_time", |arg| arg.help("The computing time of one job, also with --server [default: 24h]")),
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
    /// Keep the answers that the same command wrote before, and solve only the rest
    #[arg(long, help_heading = "Output")]
    pub resume: bool,
    /// Replace a file that has content, unless it is an input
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
    pub scores: Vec<&'static str>,
    /// The command, and the flags that were typed and bear on its results, with their values.
    #[arg(skip)]
    pub typed: BTreeMap<String, Vec<String>>,
    /// The flags of `gridpath align`, which bear on its inputs and outputs too.
    #[arg(skip)]
    pub align: Option<AlignArgs>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Remote server")]
pub(super) struct RemoteArgs {
    /// http://host:port, https://host:port or unix:PATH; several, with commas, are replicas [default: solve in this process]
    #[arg(long, value_name = "URL", env = "GRIDPATH_SERVER", hide_env_values = true, value_hint = ValueHint::Url)]
    server: Option<String>,
    /// Give way to the other calls of the same tenant
    #[arg(long)]
    pub bulk: bool,
    /// Give up on the jobs that have no result after this long. Servers are told, and can refuse in time
    #[arg(long, value_name = "TIME", requires = "server", value_parser = humantime::parse_duration)]
    pub deadline: Option<Duration>,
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
            _ if self.timed_format().is_some() && self.output_dir().is_none() => Format::Timed,
            _ => Format::Human,
        }
    }

    pub fn written_files(&self) -> Vec<PathBuf> {
        let run_file = self.output.as_ref().map(|output| output.with_added_extension("run"));
        [self.plot.clone(), self.output.clone(), run_file].into_iter().flatten().collect()
    }

    /// The files that flags name and that bear on the results.
    pub fn flag_files(&self) -> impl Iterator<Item = &Path> {
        let lists = self.typed.values().flatten().filter_map(|value| value.split_once('@'));
        let texts = self
            .align
            .iter()
            .flat_map(|align| [Some(&align.vocabulary), align.transcript.as_ref()]);
        lists.map(|(_, file)| Path::new(file)).chain(texts.flatten().map(PathBuf::as_path))
    }

    pub fn timed_format(&self) -> Option<TimedFormat> {
        self.align.as_ref()?.format
    }

    pub fn output_dir(&self) -> Option<&Path> {
        self.align.as_ref()?.output_dir.as_deref()
    }

    /// A server has its own `--max-job-time`, so the command's goes with each job. There, 0 is none.
    pub fn job_timeout(&self) -> Option<Duration> {
        let limit = self.remote.server().and(self.limits.max_job_time);
        limit.map(|limit| limit.max(Duration::from_nanos(1)))
    }

    /// Notes what was typed, and checks the rules that clap cannot state.
    pub fn complete(
        &mut self,
        command: &clap::Command,
        matches: &clap::ArgMatches,
    ) -> Result<(), String> {
        self.typed = typed_options(command, matches);
        self.check_outputs()?;
        if self.remote.server().is_none() {
            return Ok(());
        }
        // Limits in the environment may be meant for `serve`.
        let is_typed = |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine);
        self.limits.max_job_time.take_if(|_| !is_typed("max_job_time"));
        match ["workers", "max_request_size", "memory_budget"].into_iter().find(|id| is_typed(id)) {
            None => Ok(()),
            Some(id) => {
                let server = if is_typed("server") { "--server" } else { "GRIDPATH_SERVER" };
                let flag = id.replace('_', "-");
                Err(format!("--{flag} limits solving in this process, but {server} names a server"))
            }
        }
    }

    fn check_outputs(&self) -> Result<(), &'static str> {
        let format = self.format();
        let is_for_programs = matches!(format, Format::Csv | Format::Json);
        let has_many = self.files.len() > 1 || self.files.iter().any(|file| file.is_dir());
        let timed = self.timed_format().filter(|_| self.output_dir().is_none());
        if self.plot.is_some() && self.files.len() > 1 {
            Err("--plot draws one grid, but several files were given")
        } else if self.path && format == Format::Judge {
            Err("--judge prints no paths; for --path, add --csv or --json")
        } else if timed.is_some() && format != Format::Timed {
            Err("--format and --csv, --json or --judge would share one output; add --output-dir")
        } else if has_many && timed.is_some_and(|timed| timed != TimedFormat::Ctm) {
            Err("that --format holds one recording; for several, add --output-dir")
        } else if self.resume
            && self.output_dir().is_none()
            && !(is_for_programs && self.output.is_some())
        {
            Err("--resume needs --output with --csv or --json, or else the --output-dir of align")
        } else {
            Ok(())
        }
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
