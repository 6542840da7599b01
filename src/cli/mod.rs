//! The `gridpath` command. Results go to stdout, and everything else to stderr.

mod answer;
mod args;
mod batch;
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
mod output;
mod plot;
mod problems;
mod report;
mod serve;
mod silence;
mod solve;
mod ticket;
mod token_file;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;

use args::{Cli, Command};
use console::Console;
use failure::USAGE;
use problems::{BoosterArgs, Rules};

use crate::formats::file;

const PROTO_FILE: &str = include_str!("../../proto/gridpath/v1/gridpath.proto");

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let (rules, reading, solving): (Box<dyn Rules>, _, _) = match Cli::parse_and_check().command {
        Command::Booster { reading, solving } => (Box::new(BoosterArgs), reading, solving),
        Command::Descent { rules, reading, solving } => (Box::new(rules), reading, solving),
        Command::Harvest { rules, reading, solving } => (Box::new(rules), reading, solving),
        Command::Trellis { rules, reading, solving } => match rules.check() {
            Ok(()) => (Box::new(rules), reading, solving),
            Err(cause) => return refuse(&cause),
        },
        Command::Ridges { rules, reading, solving } => match rules.check() {
            Ok(()) => (Box::new(rules), reading, solving),
            Err(cause) => return refuse(&cause),
        },
        Command::Batch { solving } => {
            let wall = match solving.wall.map(batch::exact_wall).transpose() {
                Ok(wall) => wall,
                Err(cause) => return refuse(&cause),
            };
            return solve::run(solving, move |inputs, feed| batch::submit(inputs, wall, feed));
        }
        Command::Serve(args) => return serve::run(args),
        Command::Proto => return print(PROTO_FILE.as_bytes()),
        Command::Completions { shell } => {
            // clap panics if it cannot write, so it does not get the pipe itself.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gridpath", &mut script);
            return print(&script);
        }
    };
    let options = file::Options { keeps_nan: rules.is_alignment(), ..reading.options(&solving) };
    solve::run(solving, move |inputs, feed| grid_files::submit(inputs, &*rules, options, feed))
}

fn refuse(cause: &str) -> ExitCode {
    Console::new(false).error(cause);
    ExitCode::from(USAGE)
}

fn print(text: &[u8]) -> ExitCode {
    let mut stdout = io::stdout();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Console::new(false).error(format_args!("cannot write to standard output: {error}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
