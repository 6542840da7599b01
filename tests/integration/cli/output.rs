use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::{CHERRIES, lines, ridge, small_job};
use crate::workdir::{Workdir, mask_timings};

#[test]
fn results_go_to_stdout_and_the_summary_to_stderr() {
    let ran = Workdir::new().with("cherries.txt", CHERRIES).run("harvest cherries.txt");
    assert_eq!(ran.answer(), "cherries.txt: collected 24 (T)\n");
    assert_eq!(mask_timings(&ran.stderr), "1 job in T: 1 solved\n");
}

#[test]
fn no_path_is_an_answer() {
    let ran = Workdir::new().pipe("[[1,1],[x,x]]", "descent -");
    assert_eq!(ran.answer(), "stdin: no path (T)\n");
    ran.assert_says(0, &["1 without a path"]);
}

#[test]
fn a_small_grid_is_drawn_with_its_paths_and_a_large_one_is_not() {
    let dir = Workdir::new();
    let drawn =
        "stdin: 2 jumps (T)\n  path: (0,0) (0,2) (1,2)\n    [ 2]  x [10]\n      0   0 [ 0]\n";
    assert_eq!(dir.pipe("[[2,x,10],[0,0,0]]", "booster --path").answer(), drawn);
    let drawn = "stdin: collected 8 (T)\n  robot 1: columns 0 0\n  robot 2: columns 2 2\n    [1] 0 [1]\n    [3] 0 [3]\n";
    assert_eq!(dir.pipe("[[1,0,1],[3,0,3]]", "harvest --path").answer(), drawn);
    assert_eq!(dir.pipe(ridge(50), "descent --path").answer().lines().count(), 3);
}

#[test]
fn every_option_reaches_the_solver() {
    let grid = "[[1,5,9],[8,2,0]]";
    for (args, answer) in [
        ("descent", "13 3"),
        ("descent --objective max", "13"),
        ("descent --objective min --max-step 0", "7"),
        ("descent --objective max --max-step 2", "17"),
        ("descent --objective max --step-penalty 0.5", "12.5"),
        ("descent --start-col 0", "9 3"),
        ("descent --end-col 2", "9 5"),
        ("descent --wall 5", "11 3"),
        ("descent --transpose", "22 3"),
        ("harvest --start-cols 0", "9"),
        ("harvest --start-cols 0,1,2", "25"),
        ("booster", "2"),
        ("booster --wall 1", "-1"),
    ] {
        assert_eq!(
            Workdir::new().pipe(grid, &format!("{args} --judge")).answer().trim_end(),
            answer,
            "{args}"
        );
    }
}

#[test]
fn json_is_one_result_a_line() {
    let ran = Workdir::new()
        .with("a", "[[5,0,5],[0,9,0]]")
        .run("descent a --objective max --path --json");
    let [result] = &ran.results()[..] else { panic!("{ran:?}") };
    assert_eq!((&result["id"], &result["index"]), (&json!("a"), &json!("0")));
    assert_eq!(
        result["descent"],
        json!({"max": {"total": 14.0, "exactTotal": "14", "cols": [0, 1]}})
    );
    assert_eq!(ran.stderr, "");
}

#[test]
fn judge_answers_in_the_order_given_and_says_nothing_else() {
    let dir = Workdir::new()
        .with("slow", format!("128 128\n{}", ridge(128)))
        .with("quick", format!("1 64\n{}", "1 ".repeat(64)));
    let robots = (0..64).map(|col| col.to_string()).collect::<Vec<_>>().join(",");
    let ran =
        dir.run(&format!("harvest slow quick quick --judge --workers 2 --start-cols {robots}"));
    let totals: Vec<u64> = ran.answer().lines().map(|line| line.parse().unwrap()).collect();
    assert!(matches!(totals[..], [(1000..), 64, 64]), "{totals:?}");
    assert_eq!(ran.stderr, "");
}

#[test]
fn a_bad_file_costs_only_itself() {
    let dir =
        Workdir::new().with("good", CHERRIES).with("ragged", "1 2 3\n4").with("negative", "[[-1]]");
    let ran = dir.run("harvest missing ragged negative good");
    ran.assert_says(
        1,
        &["error: missing: ", "error: ragged: line 2", "error: negative: ", "1 solved, 3 failed"],
    );
    assert_eq!(mask_timings(&ran.stdout), "good: collected 24 (T)\n");

    let results = dir.run("harvest ragged negative good --json").results();
    assert_eq!(
        (&results[0]["index"], &results[0]["error"]["code"]),
        (&json!("1"), &json!("ERROR_CODE_INVALID_ARGUMENT"))
    );
    assert_eq!((&results[1]["index"], &results[1]["id"]), (&json!("2"), &json!("good")));
}

#[test]
fn ids_and_quoted_input_cannot_steer_the_terminal() {
    let id = "a\u{1b}[2J\nb\u{9b}\u{202e}";
    let ran =
        Workdir::new().pipe(lines([small_job(id), json!({"id": id}), json!({id: 1})]), "batch");
    assert_eq!(mask_timings(&ran.stdout), "a\\u{1b}[2J\\nb\\u{9b}\\u{202e}: collected 24 (T)\n");
    assert_eq!(ran.stderr.lines().count(), 3, "{ran:?}");
    assert!(!ran.stderr.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{ran:?}");
}

#[test]
fn a_result_may_pass_the_default_limit_of_grpc() {
    let rows = 5_000_000;
    let ran = Workdir::new().pipe("1\n".repeat(rows), "descent --objective min --path --json");
    assert_eq!(
        ran.answer().matches("0,").count(),
        rows,
        "one for each column but the last, and one in the total"
    );
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let dir = Workdir::new().with("jobs", lines((0..20_000).map(|_| small_job("job"))));
    let mut child =
        dir.command("batch jobs").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(first.starts_with("job: collected 24"));
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    let dir = Workdir::new().with("grid", CHERRIES);
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = dir.command("harvest grid").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the output"));
}
