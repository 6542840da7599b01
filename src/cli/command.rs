//! The commands. The doc comments are the text of `--help`.

use clap::{Args, CommandFactory, Parser, Subcommand};

use super::args::{ReadArgs, SolveArgs};
use super::problems::ProblemCommand;
use super::serve::ServeArgs;

/// Exact best paths through grids
#[derive(Parser)]
#[command(name = "gridpath", version, max_term_width = 100)]
pub(super) enum Command {
    #[command(flatten)]
    Problem(ProblemCommand),
    /// Solve Job messages in proto3 JSON: one a line, or one Batch
    Batch,
    /// Run the gRPC service
    Serve(Box<ServeArgs>),
    /// Print the service's proto file
    Proto,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// The commands, with the flags that the solving ones share.
pub(super) fn definition() -> clap::Command {
    Command::command().mut_subcommands(|command| match command.get_name() {
        "batch" => SolveArgs::augment_args(command),
        "align" => with_files(command).mut_arg("judge", |arg| arg.hide(true)),
        name if ProblemCommand::has_subcommand(name) => with_files(command),
        _ => command,
    })
}

fn with_files(command: clap::Command) -> clap::Command {
    ReadArgs::augment_args(SolveArgs::augment_args(command))
}
