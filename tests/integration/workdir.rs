//! Runs the real binary in a folder of its own.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

/// Long enough for any machine. It only turns a hang into a failure.
const HANG: Duration = Duration::from_secs(120);

pub struct Workdir(TempDir);

impl Workdir {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path().join(name), content).unwrap();
        self
    }

    /// `gridpath` with `args`, which are split at spaces, and no settings from the environment.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gridpath"));
        command.args(args.split(' ').filter(|arg| !arg.is_empty())).current_dir(self.path());
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GRIDPATH_"))
        {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        self.pipe("", args)
    }

    pub fn pipe(&self, stdin: impl AsRef<[u8]>, args: &str) -> Ran {
        Ran::of(self.command(args), stdin)
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: Command, stdin: impl AsRef<[u8]>) -> Self {
        let mut command = assert_cmd::Command::from_std(command);
        let Output { status, stdout, stderr } =
            command.write_stdin(stdin.as_ref()).timeout(HANG).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: status.code().expect("the command hung or was killed"),
            stdout: text(stdout),
            stderr: text(stderr),
        }
    }

    /// The output of a command that must have succeeded, without its timings.
    #[track_caller]
    pub fn answer(&self) -> String {
        assert_eq!(self.status, 0, "{self:#?}");
        mask_timings(&self.stdout)
    }

    /// The results that `--json` printed, by index.
    pub fn results(&self) -> Vec<Value> {
        let mut results: Vec<Value> =
            self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        results.sort_by_key(|result| result["index"].as_str().unwrap().parse::<u64>().unwrap());
        results
    }

    /// Checks the exit status, and that stderr has each of `phrases`.
    #[track_caller]
    pub fn assert_says(&self, status: i32, phrases: &[&str]) {
        assert!(
            self.status == status && phrases.iter().all(|phrase| self.stderr.contains(phrase)),
            "{phrases:?}: {self:#?}"
        );
    }
}

/// Replaces each time, such as `1.5ms` or `0.000012s`, with `T`.
pub fn mask_timings(text: &str) -> String {
    let is_boundary = |character: char| !character.is_alphanumeric() && character != '.';
    let mask = |piece: &str| {
        let word = piece.trim_end_matches(is_boundary);
        let is_time = ["ns", "µs", "ms", "s"]
            .iter()
            .any(|unit| word.strip_suffix(unit).is_some_and(|n| n.parse::<f64>().is_ok()));
        if is_time { piece.replacen(word, "T", 1) } else { piece.to_owned() }
    };
    text.split_inclusive(is_boundary).map(mask).collect()
}
