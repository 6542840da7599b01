//! The forms of grid files. Each must give what the clean list gives, or say why not.

mod axes;
mod digits;
mod doubts;
mod lists;
mod matlab;
mod npy;
mod pictures;
mod rasters;
mod rules;
mod signatures;
mod stacks;
mod tables;
mod titles;

use crate::workdir::{Ran, Workdir};

/// With `--path`, the output draws every cell.
fn solve(content: impl AsRef<[u8]>, flags: &str) -> Ran {
    Workdir::new().with("grid", content).run(&format!("descent grid --path {flags}"))
}

/// Checks that the file is read as the list `clean`, and returns the notes on stderr.
#[track_caller]
fn assert_reads(content: impl AsRef<[u8]>, flags: &str, clean: &str) -> Vec<String> {
    let (ran, expected) = (solve(&content, flags), solve(clean, "").answer());
    assert!(expected.contains('['), "{clean} is not drawn, so its cells would go unchecked");
    assert_eq!(ran.answer(), expected, "{}", content.as_ref().escape_ascii());
    ran.stderr
        .lines()
        .filter_map(|line| line.strip_prefix("note: grid: "))
        .map(str::to_owned)
        .collect()
}

#[track_caller]
fn assert_notes(table: &str, flags: &str, clean: &str, phrase: &str) {
    let notes = assert_reads(table, flags, clean);
    assert!(notes.iter().any(|note| note.contains(phrase)), "{table:?}: {notes:?}");
}

#[track_caller]
fn assert_refuses(content: impl AsRef<[u8]>, flags: &str, phrases: &[&str]) {
    let ran = solve(content, flags);
    ran.assert_says(1, &[&["error: grid: "], phrases].concat());
    assert_eq!(ran.stdout, "");
}

/// `MAX MIN`, read from standard input.
#[track_caller]
fn totals(content: impl AsRef<[u8]>, flags: &str) -> String {
    let answer = Workdir::new().pipe(content, &format!("descent {flags}")).answer();
    answer.replace("stdin: max ", "").replace(", min", "").replace(" (T)\n", "")
}
