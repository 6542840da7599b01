//! The `gridpath` command. Results go to stdout, and everything else to stderr.

mod align;
mod args;
mod batch;
mod command;
mod console;
mod counts;
mod endpoint;
mod explain;
mod failure;
mod feed;
mod format;
mod grid_files;
mod human;
mod input;
mod interrupt;
mod limit_args;
mod list;
mod output;
mod plot;
mod problems;
mod recipe;
mod report;
mod serve;
mod silence;
mod solve;
mod ticket;
mod token_file;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::FromArgMatches;
use clap::error::ErrorKind;

use self::args::{ReadArgs, SolveArgs};
use self::command::Command;
use self::console::Console;
use self::failure::Failure;
use self::problems::ProblemCommand;
use self::recipe::Recipe;
use crate::formats::file;
use crate::problems::Kind;

const PROTO_FILE: &str = include_str!("../../proto/gridpath/v1/gridpath.proto");

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let mut all = command::definition();
    let matches = all.get_matches_mut();
    let (name, flags) = matches.subcommand().expect("clap requires one");
    let command = all.find_subcommand_mut(name).expect("clap has found it");
    let mut solving = |scores, align| {
        let mut args = SolveArgs { scores, align, ..parse(flags) };
        if let Err(conflict) = args.complete(command, flags) {
            command.error(ErrorKind::ArgumentConflict, conflict).exit();
        }
        args
    };
    let mut run = || match parse(&matches) {
        Command::Problem(problem) => {
            let align = matches!(problem, ProblemCommand::Align(_)).then(|| parse(flags));
            let args = solving(score_columns(|kind| problem.solves(kind)), align);
            let recipe = problem.recipe().map_err(Failure::Usage)?;
            // Among log probabilities, NaN is a fault and not a wall.
            let keeps_nan = !matches!(recipe, Recipe::Fixed(_));
            let options = file::Options { keeps_nan, ..parse::<ReadArgs>(flags).options(&args) };
            solve::run(args, move |inputs, feed| grid_files::submit(inputs, &recipe, options, feed))
        }
        Command::Batch => {
            let args = solving(score_columns(|_| true), None);
            let wall = args.wall.map(batch::exact_wall).transpose().map_err(Failure::Usage)?;
            solve::run(args, move |inputs, feed| batch::submit(inputs, wall, feed))
        }
        Command::Serve(args) => serve::run(&args),
        Command::Proto => print(PROTO_FILE.as_bytes()),
        Command::Completions { shell } => {
            // clap panics if it cannot write, so it does not get the pipe itself.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command::definition(), "gridpath", &mut script);
            print(&script)
        }
    };
    run().unwrap_or_else(|failure| {
        Console::new(false).error(&failure);
        failure.exit_code()
    })
}

/// The scores of the problems that a command solves, each once.
fn score_columns(solves: impl Fn(Kind) -> bool) -> Vec<&'static str> {
    let kinds = Kind::ALL.iter().filter(|&&kind| solves(kind));
    let names = BTreeSet::from_iter(kinds.flat_map(|kind| kind.scores()));
    names.into_iter().copied().collect()
}

fn parse<T: FromArgMatches>(matches: &clap::ArgMatches) -> T {
    T::from_arg_matches(matches).unwrap_or_else(|error| error.exit())
}

fn print(text: &[u8]) -> Result<ExitCode, Failure> {
    let mut stdout = io::stdout();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
