//! The command keeps to its memory budget and to few open files, whatever it reads.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::{lines, small_job};
use crate::npy_file::npy;
use crate::process::status_field;
use crate::workdir::{Ran, Workdir};

/// The first `count` rows of the table, and the peak of memory until then, in MiB.
fn rows_and_peak(dir: &Workdir, args: &str, count: usize) -> (Vec<String>, u64) {
    // Waiting for standard input keeps the process alive until its memory has been read.
    let mut command = dir.command(&format!("{args} - --csv"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let table = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    let rows = table.skip(1).take(count).map(Result::unwrap).collect();
    let peak = status_field(child.id(), "VmHWM") >> 10;
    child.wait().unwrap();
    (rows, peak)
}

fn limited(dir: &Workdir, limit: &str, args: &str) -> Ran {
    let mut shell = Command::new("sh");
    let script = format!(r#"ulimit {limit}; exec "$0" {args}"#);
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_gridpath")]).current_dir(dir.path());
    Ran::of(shell, "")
}

/// A black picture of one bit a pixel, whose file is tiny.
fn black_png(side: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, side, side);
    encoder.set_depth(png::BitDepth::One);
    let pixels = vec![0; (side * side / 8) as usize];
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    bytes
}

#[test]
fn a_folder_of_any_size_is_solved_with_64_open_files() {
    let dir = Workdir::new();
    for (number, side) in (0..5000).zip([150, 2, 2, 2, 2].into_iter().cycle()) {
        let file = npy("|u1", "C", &format!("({side}, {side})"), &vec![1; side * side]);
        fs::write(dir.path().join(format!("{number}.npy")), file).unwrap();
    }
    for workers in [4, 100] {
        limited(&dir, "-n 64", &format!("descent . --workers {workers}"))
            .assert_says(0, &["5000 solved"]);
    }
}

#[test]
fn pictures_are_read_ahead_only_within_the_budget() {
    let picture = black_png(2400);
    let dir = (0..16).fold(Workdir::new(), |dir, name| dir.with(&name.to_string(), &picture));
    let args = "descent . --max-step 50 --step-penalty 0.5 --workers 8 --memory-budget 16MiB";
    let (rows, peak) = rows_and_peak(&dir, args, 16);
    assert_eq!(rows.iter().filter(|row| row.contains(",solved,")).count(), 16, "{rows:?}");
    assert!(peak < 48, "{peak} MiB, where the pictures together take 88");
}

#[test]
fn a_grid_that_cannot_fit_is_refused_before_it_is_read_and_costs_only_itself() {
    let array = npy("<f8", "C", "(2000, 2000)", &vec![0; 32_000_000]);
    let dir = Workdir::new().with("picture", black_png(10_000)).with("array", array);
    let dir = dir.with("text", "1 ".repeat(20_000_000)).with("small", "[[7]]");
    // The cells of this one take four times what its text does.
    let dir = dir.with("reals", format!("0.1{}", " 1".repeat(3_000_000)));
    let args = "descent picture array text reals small --memory-budget 16MiB";
    let (rows, peak) = rows_and_peak(&dir, args, 5);
    assert!(rows[..4].iter().all(|row| row.contains("MiB that --memory-budget sets")), "{rows:?}");
    assert!(rows[4].starts_with("4,small,solved") && peak < 36, "{rows:?}, {peak} MiB");
}

#[test]
fn a_job_that_cannot_fit_is_refused_by_its_id_and_costs_only_itself() {
    let cells = "1,".repeat(30_000_000);
    let large =
        format!(r#"{{"id":"large","descent":{{}},"grid":{{"cols":1,"cells":[{cells}1]}}}}"#);
    let dir = Workdir::new()
        .with("lines", format!("{large}\n{}", lines([small_job("small")])))
        .with("list", format!("[{large},{}]", small_job("small")));
    let (rows, peak) = rows_and_peak(&dir, "batch lines list --memory-budget 16MiB", 4);
    for pair in rows.chunks(2) {
        assert!(
            pair[0].contains(",large,error,") && pair[0].contains("--memory-budget"),
            "{pair:?}"
        );
        assert!(pair[1].contains(",small,solved,"), "{pair:?}");
    }
    assert!(peak < 40, "{peak} MiB");
}

#[test]
fn an_input_without_end_is_refused_with_the_limit() {
    let dir = Workdir::new().with("grid", "[[1]]").with("job", lines([small_job("a")]));
    for (args, status, rest) in [
        ("descent /dev/zero grid", 1, "1 solved"),
        ("descent - grid < /dev/zero", 1, "1 solved"),
        ("batch /dev/zero job", 1, "1 solved"),
        ("batch - job < /dev/zero", 1, "1 solved"),
        ("trellis grid --ctc @/dev/zero", 2, "--ctc"),
    ] {
        limited(&dir, "-v 4000000", &format!("{args} --workers 1 --memory-budget 64MiB"))
            .assert_says(status, &["more than the limit of", rest]);
    }
}

#[test]
fn a_job_of_many_tiny_messages_is_refused_before_it_is_decoded() {
    let job = format!(r#"{{"trellis": {{"steps": [{}{{}}]}}}}"#, "{},".repeat(1_000_000));
    let dir = Workdir::new().with("job", job);
    let (rows, peak) = rows_and_peak(&dir, "batch job --memory-budget 16MiB", 1);
    assert!(rows[0].contains("--memory-budget") && peak < 48, "{rows:?}, {peak} MiB");
}

#[test]
fn too_many_robots_are_told_the_limit_on_robots() {
    let job = format!(
        r#"{{"harvest": {{"startCols": [{}0]}}, "grid": {{"text": "1"}}}}"#,
        "0,".repeat(5_000_000)
    );
    Workdir::new().pipe(job, "batch --memory-budget 64MiB").assert_says(1, &["at most 64"]);
}
