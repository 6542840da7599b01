use std::fs;

use serde_json::{Value, json};

use super::table::table;
use super::{CHERRIES, lines, small_job};
use crate::workdir::{Workdir, mask_timings};

fn read(dir: &Workdir, name: &str) -> String {
    fs::read_to_string(dir.path().join(name)).unwrap()
}

/// What an output holds, aside from timings and the order of JSON lines.
fn contents(dir: &Workdir, format: &str) -> Vec<String> {
    let text = read(dir, "out");
    if format == "--csv" {
        return table(&text).iter().map(|row| row.join("|")).collect();
    }
    let mut lines: Vec<_> = mask_timings(&text).lines().map(String::from).collect();
    lines.sort();
    lines
}

#[test]
fn a_file_that_is_cut_anywhere_ends_as_an_unbroken_run_would_leave_it() {
    let bad = json!({"id": "bad", "harvest": {}, "grid": {"text": "-1"}});
    let jobs = lines([small_job("é\n\"a\","), bad]) + "{\"id\": 1}\n" + &lines([small_job("last")]);
    let dir = Workdir::new().with("jobs", jobs);
    for format in ["--csv", "--json"] {
        let command = format!("batch jobs {format} --path --output out");
        assert_eq!(dir.run(&format!("{command} --force")).stdout, "");
        let (whole, expected) = (read(&dir, "out").into_bytes(), contents(&dir, format));
        let near_line_end =
            |cut: usize| whole[cut.saturating_sub(2)..].iter().take(3).any(|&byte| byte == b'\n');
        for cut in (0..=whole.len()).filter(|&cut| cut % 13 == 0 || near_line_end(cut)) {
            fs::write(dir.path().join("out"), &whole[..cut]).unwrap();
            dir.run(&format!("{command} --resume")).assert_says(1, &["4 jobs", "2 failed"]);
            assert_eq!(contents(&dir, format), expected, "{format}, cut at {cut}");
        }
    }
}

#[test]
fn lines_that_an_editor_ended_with_crlf_are_kept_whole_and_zeros_from_a_crash_are_damage() {
    let dir = Workdir::new().with("jobs", lines(["a", "b", "c"].map(small_job)));
    let command = "batch jobs --json --output out --resume";
    dir.run(command).answer();
    let kept: Vec<_> = read(&dir, "out").lines().take(2).map(String::from).collect();
    fs::write(dir.path().join("out"), kept.join("\r\n") + "\r\n").unwrap();
    dir.run(command).assert_says(0, &["1 solved, 2 kept"]);
    assert_eq!(read(&dir, "out").lines().count(), 3);
    fs::write(dir.path().join("out"), kept.join("\n\0\0") + "\n").unwrap();
    dir.run(command).assert_says(2, &["number 2 is damaged"]);
}

#[test]
fn answers_are_kept_as_they_are_and_errors_are_tried_again() {
    let dir =
        Workdir::new().with("a", CHERRIES).with("large", super::ridge(100)).with("z", CHERRIES);
    let command = "harvest a large z --csv --output out --resume";
    dir.run(&format!("{command} --max-request-size 4KiB")).assert_says(1, &["2 solved, 1 failed"]);
    let before = read(&dir, "out");
    dir.run(command).assert_says(0, &["3 jobs", "1 solved, 2 kept"]);
    let after = read(&dir, "out");
    let (before, after): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    assert_eq!([before[1], before[3]], [after[1], after[3]]);
    assert!(after[2].starts_with("1,large,solved") && after.len() == 4);
}

#[test]
fn the_output_of_another_run_is_refused_and_left_untouched() {
    let dir = Workdir::new().with("a", CHERRIES).with("b", CHERRIES).with("robots", "0,1");
    let command = "harvest a b --start-cols @robots --csv --output out";
    let refuses = |command: &str, cause: &str| {
        let before = (read(&dir, "out"), fs::read(dir.path().join("out.run")).ok());
        dir.run(&format!("{command} --resume")).assert_says(2, &["cannot resume out", cause]);
        assert_eq!((read(&dir, "out"), fs::read(dir.path().join("out.run")).ok()), before);
    };
    dir.run(command).answer();
    refuses(&command.replace("a b", "b a"), "other inputs");
    refuses(&command.replace("a b", "a -"), "pipe");
    refuses(&command.replace("--csv", "--json"), "another --");
    refuses(&format!("{command} --transpose"), "another --transpose");
    for (file, content, cause) in [
        ("b", "[[1,1]]", "other inputs"),
        ("robots", "0,0,1", "other inputs"),
        ("out", "some,other,table\n1,2,3\n", "header"),
        ("out", "index,id,status,error,compute_seconds,total\n0,a\n", "damaged"),
        ("out.run", "", "damaged"),
    ] {
        dir.run(&format!("{command} --force")).answer();
        fs::write(dir.path().join(file), content).unwrap();
        refuses(command, cause);
    }
    fs::remove_file(dir.path().join("out.run")).unwrap();
    refuses(command, "out.run");
}

#[test]
fn output_takes_any_format_but_never_overwrites_an_input() {
    let dir = Workdir::new().with("a", CHERRIES);
    dir.run("harvest a --json --output out").answer();
    assert_eq!(serde_json::from_str::<Value>(&read(&dir, "out")).unwrap()["id"], "a");
    dir.run("harvest a --output out --force").answer();
    assert_eq!(mask_timings(&read(&dir, "out")), "a: collected 24 (T)\n");
    assert!(!dir.path().join("out.run").exists());
    dir.run("harvest a --output ./a").assert_says(2, &["overwrite"]);
    dir.run("harvest a --output out --resume").assert_says(2, &["--csv or --json"]);
    dir.run("harvest a --output no/out").assert_says(1, &["cannot write no/out"]);
}

#[cfg(unix)]
mod broken_runs {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;
    use crate::workdir::Ran;

    /// It computes for hours, unless a limit ends it.
    fn endless_job() -> Value {
        let penalties: Vec<_> = (0..1000).map(|step| step % 7).collect();
        let steps = json!([{"first": -500, "penalties": penalties}]);
        let trellis =
            json!({"objective": "OBJECTIVE_MAX", "steps": steps, "stateCols": vec![0; 100_000]});
        json!({"id": "endless", "trellis": trellis, "grid": {"cols": 1, "cells": vec![0; 200_000]}})
    }

    #[test]
    fn after_ctrl_c_or_a_kill_only_the_rest_is_solved() {
        let dir =
            Workdir::new().with("jobs", lines([small_job("a"), small_job("b"), endless_job()]));
        for (signal, format) in
            [(Signal::INT, "--csv"), (Signal::KILL, "--csv"), (Signal::INT, "--json")]
        {
            let command = format!("batch jobs {format} --output out");
            let _ = fs::remove_file(dir.path().join("out"));
            let child = dir.command(&command).stderr(Stdio::piped()).spawn().unwrap();
            let answers = || {
                fs::read_to_string(dir.path().join("out")).unwrap_or_default().matches("24").count()
            };
            while answers() < 2
                || read(&dir, "out").lines().count() < 2 + usize::from(format == "--csv")
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            let beside_it = dir.run(&format!("{command} --resume --max-job-time 1ms"));
            kill_process(Pid::from_child(&child), signal).unwrap();
            let ended = child.wait_with_output().unwrap();
            beside_it.assert_says(2, &["another command is writing it"]);
            assert_eq!(ended.status.signal(), Some(signal.as_raw()));
            let said = String::from_utf8(ended.stderr).unwrap();
            assert_eq!(
                said.contains("2 solved") && said.contains("with --resume"),
                signal == Signal::INT
            );
            dir.run(&format!("{command} --resume --max-job-time 1ms"))
                .assert_says(1, &["0 solved, 2 kept"]);
        }
    }

    fn on_a_full_disk(dir: &Workdir, args: &str) -> Ran {
        let mut shell = Command::new("sh");
        let script = format!(r#"trap "" XFSZ; ulimit -f 2; exec "$0" {args}"#);
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_gridpath")]).current_dir(dir.path());
        Ran::of(shell, "")
    }

    #[test]
    fn after_a_full_disk_only_the_rest_is_solved() {
        let dir = Workdir::new().with("jobs", lines((0..200).map(|n| small_job(&n.to_string()))));
        dir.run("batch jobs --csv --output out").answer();
        let expected = contents(&dir, "--csv");
        on_a_full_disk(&dir, "batch jobs --csv --output out --force")
            .assert_says(1, &["cannot write", "--resume"]);
        dir.run("batch jobs --csv --output out --resume").assert_says(0, &["kept"]);
        assert_eq!(contents(&dir, "--csv"), expected);
    }

    #[test]
    fn a_plot_that_cannot_be_written_leaves_the_old_picture_whole() {
        let dir = Workdir::new().with("a", CHERRIES).with("plot.png", "the old picture");
        on_a_full_disk(&dir, "harvest a --plot plot.png --force")
            .assert_says(1, &["cannot write plot.png"]);
        assert_eq!(read(&dir, "plot.png"), "the old picture");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 2);
    }
}
