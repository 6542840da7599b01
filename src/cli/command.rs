//! The commands. The doc comments are the text of `--help`.

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::args::SolveArgs;
use super::problems::ProblemCommand;
use super::serve::ServeArgs;

/// Exact best paths through grids
#[derive(Parser)]
#[command(name = "gridpath", version, max_term_width = 100)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    #[command(flatten)]
    Problem(ProblemCommand),
    /// Solve Job messages in proto3 JSON: one a line, or one Batch
    Batch(SolveArgs),
    /// Run the gRPC service
    Serve(ServeArgs),
    /// Print the service's proto file
    Proto,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    /// Exits, as clap does, if the command line is wrong or asks for help.
    pub fn parse_and_check() -> Self {
        let mut command = Self::command();
        let matches = command.get_matches_mut();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let solving = match &mut cli.command {
            Command::Problem(problem) => Some(problem.parts().1),
            Command::Batch(solving) => {
                solving.scores = &["jumps", "max", "min", "total"];
                Some(solving)
            }
            Command::Serve(_) | Command::Proto | Command::Completions { .. } => None,
        };
        if let Some(solving) = solving
            && let Some((name, matches)) = matches.subcommand()
            && let Some(subcommand) = command.find_subcommand_mut(name)
            && let Err(conflict) = solving.complete(subcommand, matches)
        {
            subcommand.error(ErrorKind::ArgumentConflict, conflict).exit();
        }
        cli
    }
}
