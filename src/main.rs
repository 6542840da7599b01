//! The `gridpath` command.

fn main() -> std::process::ExitCode {
    gridpath::cli::main()
}
