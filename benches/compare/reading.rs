//! Time and peak memory of `gridpath descent FILE`, as a whole process, on files of 10 MB and 100 MB.
//!
//! Memory is read from Linux's `/proc`. If `GRIDPATH_RELEASED` names the last release's command, the
//! two take turns. JSON jobs are timed beside Python's `json.loads`.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, iter};

use fastrand::Rng;

use crate::npy_file;
use crate::process::{GRIDPATH, status_field};
use crate::report::{self, by_turns, duration, ratio, row};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Writes a file of about so many bytes.
type Generate = fn(usize, &mut Rng) -> Result<Vec<u8>>;

const COLS: usize = 1000;
const RUNS: usize = 3;

const FORMS: [(&str, Generate); 9] = [
    ("digits, 3 columns", |size, random| Ok(table(size, 3, " ", || random.u8(..10).to_string()))),
    ("CSV of integers", |size, random| Ok(table(size, COLS, ",", || random.u16(..).to_string()))),
    ("CSV, quoted decimal commas", |size, random| {
        Ok(table(size, COLS, ",", || format!("\"{},{:02}\"", random.u8(..), random.u8(..100))))
    }),
    ("`numpy.savetxt` of reals", |size, random| {
        Ok(table(size, COLS, " ", || format!("{:.18e}", random.f64())))
    }),
    ("nested list", |size, random| {
        let rows = String::from_utf8(table(size, COLS, ",", || random.u8(..).to_string()))?;
        Ok(format!("[[{}]]", rows.trim_end().replace('\n', "],[")).into_bytes())
    }),
    ("`.npy`, uint8", |size, random| Ok(npy(size, "|u1", || [random.u8(..)]))),
    ("`.npy`, int64 below 256", |size, random| {
        Ok(npy(size, "<i8", || random.i64(0..256).to_le_bytes()))
    }),
    ("`.npy`, float32", |size, random| Ok(npy(size, "<f4", || random.f32().to_le_bytes()))),
    ("PNG, 16-bit noise", png),
];

pub fn measure() {
    let file = tempfile::NamedTempFile::new().unwrap();
    report::table("Reading files", &["form", "10 MB: time", "memory", "100 MB: time", "memory"]);
    for (name, generate) in FORMS {
        let [small, large] = [10_000_000, 100_000_000].map(|size| {
            fs::write(&file, generate(size, &mut Rng::with_seed(1)).unwrap()).unwrap();
            let mut best_time = Duration::MAX;
            let mut peak_bytes = 0;
            for _ in 0..RUNS {
                let (time, bytes) = solve(GRIDPATH, file.path()).unwrap();
                best_time = best_time.min(time);
                peak_bytes = peak_bytes.max(bytes);
            }
            format!("{} | {} MB", duration(best_time.as_secs_f64()), peak_bytes / 1_000_000)
        });
        row!(name, small, large);
    }
    if let Ok(released) = std::env::var("GRIDPATH_RELEASED") {
        compare_with_release(&released, file.path());
    }
    compare_with_python(file.path());
}

fn compare_with_release(released: &str, file: &Path) {
    report::table("Reading 10 MB, against the last release", &["form", "now", "released", "ratio"]);
    for (name, generate) in FORMS {
        fs::write(file, generate(10_000_000, &mut Rng::with_seed(1)).unwrap()).unwrap();
        let time = |program| solve(program, file).unwrap().0.as_secs_f64();
        let [now, before] = by_turns([&mut || time(GRIDPATH), &mut || time(released)]);
        row!(name, duration(now), duration(before), ratio(now / before));
    }
}

/// The whole command, which also solves the job, beside the call alone.
fn compare_with_python(file: &Path) {
    const LOADS: &str = "import json, sys, time\ntext = open(sys.argv[1]).read()\n\
        start = time.perf_counter()\njson.loads(text)\nprint(time.perf_counter() - start)";
    let python = std::env::var_os("BENCH_PYTHON").expect("benches/run sets up Python");
    let mut random = Rng::with_seed(1);
    let cells = Vec::from_iter(iter::repeat_with(|| random.u8(..)).take(3000 * COLS));
    fs::write(
        file,
        format!(r#"{{"descent": {{}}, "grid": {{"cols": {COLS}, "cells": {cells:?}}}}}"#),
    )
    .unwrap();
    let mut batch = || {
        let start = Instant::now();
        let mut command = Command::new(GRIDPATH);
        command.args(["batch", "--json"]).arg(file).env_remove("GRIDPATH_SERVER");
        assert!(command.output().unwrap().status.success());
        start.elapsed().as_secs_f64()
    };
    let mut loads = || {
        let printed = Command::new(&python).args(["-c", LOADS]).arg(file).output().unwrap().stdout;
        String::from_utf8(printed).unwrap().trim().parse().unwrap()
    };
    let [ours, theirs] = by_turns([&mut batch, &mut loads]);
    report::table("Reading JSON", &["job", "`gridpath batch`", "`json.loads`", "ratio"]);
    row!("3 million `cells`", duration(ours), duration(theirs), ratio(ours / theirs));
}

/// From the start of the process to its answer.
fn solve(program: &str, file: &Path) -> Result<(Duration, u64)> {
    let start = Instant::now();
    // Waiting for a second grid keeps the process alive until its memory has been read.
    let mut command = Command::new(program);
    command.args(["descent", "--json"]).arg(file).arg("-").env_remove("GRIDPATH_SERVER");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let messages = BufReader::new(child.stderr.take().ok_or("no stderr")?).lines();
    // A file that is refused has no result to wait for.
    std::thread::spawn(move || {
        if let Some(error) =
            messages.map_while(std::io::Result::ok).find(|line| line.starts_with("error"))
        {
            eprintln!("{error}");
            std::process::exit(1);
        }
    });
    let mut answer = String::new();
    BufReader::new(child.stdout.as_mut().ok_or("no stdout")?).read_line(&mut answer)?;
    let time = start.elapsed();

    let peak_bytes = status_field(child.id(), "VmHWM") * 1024;
    child.stdin.take().ok_or("no stdin")?.write_all(b"[[1]]")?;
    if !child.wait()?.success() {
        return Err(format!("the file was not solved: {answer}").into());
    }
    Ok((time, peak_bytes))
}

fn table(size: usize, cols: usize, separator: &str, mut cell: impl FnMut() -> String) -> Vec<u8> {
    let mut text = Vec::new();
    while text.len() < size {
        text.extend(
            iter::repeat_with(&mut cell).take(cols).collect::<Vec<_>>().join(separator).bytes(),
        );
        text.push(b'\n');
    }
    text
}

fn npy<const SIZE: usize>(size: usize, dtype: &str, cell: impl FnMut() -> [u8; SIZE]) -> Vec<u8> {
    let rows = size / SIZE / COLS;
    let cells: Vec<u8> = iter::repeat_with(cell).take(rows * COLS).flatten().collect();
    npy_file::npy(dtype, "C", &format!("({rows}, {COLS})"), &cells)
}

fn png(size: usize, random: &mut Rng) -> Result<Vec<u8>> {
    let rows = size / 2 / COLS;
    let mut pixels = vec![0; 2 * rows * COLS];
    random.fill(&mut pixels);
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, COLS as u32, rows as u32);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}
