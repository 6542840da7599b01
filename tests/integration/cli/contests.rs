//! Many contest inputs at once.

use super::table::table;
use crate::workdir::Workdir;

#[test]
fn judge_says_how_the_input_is_read_in_any_format() {
    let dir = Workdir::new().with("a", "2 2\n1 1\n1 1\n");
    dir.run("booster a --csv").assert_says(1, &["--judge"]);
    let ran = dir.run("booster a --judge --csv --path");
    assert_eq!(table(&ran.answer())[1][..5], ["0", "a", "solved", "", "2"]);
    assert_eq!(ran.stderr, "");
    assert_eq!(dir.run("booster a --judge --json").results()[0]["booster"]["jumps"], 2);
}

#[test]
fn a_file_that_fails_has_a_line_so_that_later_answers_do_not_shift() {
    let dir = Workdir::new().with("short", "3 1\n1\n").with("negative", "1 2\n-1 1\n");
    let ran = dir.with("good", "1 2\n1 1\n").run("booster short missing negative good --judge");
    assert_eq!((ran.status, &ran.stdout[..]), (1, "error\nerror\nerror\n1\n"));
}

#[test]
fn a_size_line_that_does_not_fit_is_refused() {
    for flag in ["--header", "--judge"] {
        let ran = Workdir::new().pipe("4 2\n1 1\n1 1\n1 1\n", &format!("booster {flag}"));
        ran.assert_says(1, &["expected 4 rows", "found 3"]);
    }
}

#[test]
fn a_note_that_repeats_is_printed_once_with_a_count() {
    let dir = (3..33).fold(Workdir::new().with("titled", "Title\n1 1\n"), |dir, cols| {
        dir.with(&cols.to_string(), format!("1 {cols}\n{}\n", "1 ".repeat(cols)))
    });
    assert_eq!(
        dir.run("booster . --csv").stderr,
        "note: 30 grids, such as ./3: line 1: dropped the size \"1 3\"\n\
         note: ./titled: line 1: dropped the title \"Title\"\n"
    );
}
