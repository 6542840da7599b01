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
mod report;
mod rules;
mod serve;
mod silence;
mod solve;
mod ticket;
mod token_file;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;

use command::{Cli, Command};
use console::Console;
use failure::USAGE;

use crate::formats::file;

const PROTO_FILE: &str = include_str!("../../proto/gridpath/v1/gridpath.proto");

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match Cli::parse_and_check().command {
        Command::Problem(mut command) => {
            let (flags, solving, reading) = command.parts();
            let rules = match flags.rules() {
                Ok(rules) => rules,
                Err(cause) => return refuse(&cause),
            };
            let options =
                file::Options { keeps_nan: rules.takes_log_probs(), ..reading.options(solving) };
            solve::run(solving.clone(), move |inputs, feed| {
                grid_files::submit(inputs, &*rules, options, feed)
            })
        }
        Command::Batch(solving) => match solving.wall.map(batch::exact_wall).transpose() {
            Ok(wall) => solve::run(solving, move |inputs, feed| batch::submit(inputs, wall, feed)),
            Err(cause) => refuse(&cause),
        },
        Command::Serve(args) => serve::run(args),
        Command::Proto => print(PROTO_FILE.as_bytes()),
        Command::Completions { shell } => {
            // clap panics if it cannot write, so it does not get the pipe itself.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gridpath", &mut script);
            print(&script)
        }
    }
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
