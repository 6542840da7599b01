use crate::workdir::Workdir;

fn notes(grid: &str, args: &str) -> Vec<String> {
    let ran = Workdir::new().pipe(grid, args);
    assert!(ran.answer().lines().count() == 1, "{ran:?}");
    ran.stderr.lines().filter_map(|line| Some(line.strip_prefix("note: stdin: ")?.into())).collect()
}

#[test]
fn a_total_with_penalties_is_taken_apart() {
    let grid = "[[9,0,0],[0,0,9],[0,0,-1]]";
    assert_eq!(
        notes(grid, "descent --max-step 2 --step-penalty 0.5"),
        [
            "max 15.5 = cells (9 + 9 + 0) - penalties (2 + 0.5)",
            "min -0.5 = cells (0 + 0 - 1) + penalties (0 + 0.5)"
        ]
    );
    assert_eq!(
        notes("[[1,1],[1,1]]", "trellis --objective min --steps=0:0,-3"),
        ["total -1 = cells (1 + 1) + penalties (-3)"]
    );
    assert_eq!(
        notes("[[9,0,5],[0,9,5]]", "ridges --objective max --count 2 --step-penalty 2"),
        ["total 26 = cells (9 + 9 + 5 + 5) - penalties (2 + 0)"]
    );
}

#[test]
fn no_path_comes_with_its_reason_at_any_size() {
    for (grid, args, note) in [
        ("[[1,x,x],[1,x,x],[x,x,1]]", "descent", "no path reaches row 2"),
        (
            "[[x,1],[1,1]]",
            "harvest",
            "for the robot that starts in column 0, no path can start in row 0",
        ),
        (
            "[[5,x,5],[x,5,x]]",
            "ridges --objective max --count 2",
            "for 2 ridges together, no path reaches row 1",
        ),
        ("[[2,0],[0,0],[0,1],[1,1]]", "booster", "no path reaches row 3"),
        (
            "[[1,1,1],[1,1,1]]",
            "trellis --monotonic",
            "a path needs at least 3 frames, one a row, but the grid has 2; if its frames are columns, transpose it",
        ),
        ("[[1,1,x]]", "descent --transpose", "no path reaches row 2, which is all walls"),
        (
            &format!("[{}[x]]", "[1],".repeat(617)),
            "descent",
            "no path reaches row 617, which is all walls",
        ),
    ] {
        assert_eq!(notes(grid, args), [note], "{args}");
    }
}

#[test]
fn a_plain_total_a_large_grid_and_output_for_programs_get_no_note() {
    assert!(notes("[[1,2],[3,4]]", "descent").is_empty());
    assert!(notes(&format!("[{}[1]]", "[1],".repeat(40)), "descent --step-penalty 1").is_empty());
    assert!(notes("[[x]]", "descent --json").is_empty());
}

#[test]
fn a_job_without_penalties_is_not_made_to_find_a_path_that_could_fail() {
    let masked = Workdir::new().pipe("[[1,2],[-1e30,-1e30],[3,4.5]]", "descent --objective max");
    assert_eq!(masked.answer(), "stdin: max -1e30 (T)\n");
    let job = format!(
        r#"{{"descent": {{}}, "maxResultBytes": 80, "grid": {{"cols": 1, "cells": {:?}}}}}"#,
        [1; 32]
    );
    assert_eq!(Workdir::new().pipe(job, "batch").answer(), "job 0: max 32, min 32 (T)\n");
}
