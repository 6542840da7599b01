//! The command line, through the real binary.

mod align;
mod batch;
mod contests;
mod documented;
mod folders;
mod kept;
mod limits;
mod notes;
mod output;
mod plots;
mod problems;
mod released;
mod resume;
mod servers;
mod table;
mod usage;

use serde_json::{Value, json};

const CHERRIES: &str = "[[3,1,1],[2,5,1],[1,5,5],[2,1,1]]";

fn small_job(id: &str) -> Value {
    json!({"id": id, "harvest": {}, "grid": {"text": CHERRIES}})
}

/// A bright ridge, on which many robots compute for a long time.
fn ridge(side: usize) -> String {
    let cell = |row: usize, col: usize| {
        (side - col.abs_diff(side / 2) + (row * 7 + col * 13) % 10).to_string()
    };
    (0..side)
        .map(|row| (0..side).map(|col| cell(row, col)).collect::<Vec<_>>().join(" ") + "\n")
        .collect()
}

fn slow_job(id: &str) -> Value {
    json!({"id": id, "harvest": {"startCols": Vec::from_iter(0..64)}, "grid": {"text": ridge(128)}})
}

fn lines(jobs: impl IntoIterator<Item = Value>) -> String {
    jobs.into_iter().map(|job| format!("{job}\n")).collect()
}
