use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{lines, slow_job, small_job};
use crate::workdir::{Ran, Workdir};

/// Each result as `index:id`, by index.
fn positions(ran: &Ran) -> Vec<String> {
    let position = |result: &Value| {
        format!("{}:{}", result["index"].as_str().unwrap(), result["id"].as_str().unwrap())
    };
    ran.results().iter().map(position).collect()
}

#[test]
fn the_example_has_all_three_problems() {
    let ran = Workdir::new().pipe(include_str!("../../../examples/jobs.jsonl"), "batch --json");
    assert_eq!(ran.status, 0, "{ran:?}");
    for outcome in ["booster", "descent", "harvest", "noPath"] {
        assert!(ran.results().iter().any(|result| result[outcome].is_object()), "{outcome}");
    }
}

#[test]
fn jobs_come_as_lines_a_batch_or_an_array_from_a_file_or_a_pipe() {
    let (a, b) = (small_job("a"), small_job("b"));
    for input in [
        format!("{a}\n{b}"),
        format!("\u{feff}\r\n{a}\r\n\r\n{b}\r\n"),
        format!("{a:#}\n{b:#}\n"),
        json!({"jobs": [a, b]}).to_string(),
        format!("\u{feff}{:#}\n", json!({"jobs": [a, b], "maxConcurrency": 2})),
        format!("{{\"stop_on_error\": true, \"jobs\": [{a}, {b}]}}"),
        format!("{:#}", json!([a, b])),
    ] {
        let ran = Workdir::new().with("jobs", &input).pipe(&input, "batch jobs - jobs --json");
        assert_eq!(positions(&ran), ["0:a", "1:b", "2:a", "3:b", "4:a", "5:b"], "{input}: {ran:?}");
        assert_eq!(ran.status, 0);
    }
}

#[test]
fn utf16_is_read_by_its_mark_in_jobs_and_in_lists() {
    let utf16 = |text: String| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for input in [format!("\u{feff}{}", small_job("é")), format!("\u{feff}[{}]", small_job("é"))]
    {
        let dir = Workdir::new().with("jobs", utf16(input.clone()));
        assert_eq!(positions(&dir.pipe(utf16(input), "batch jobs - --json")), ["0:é", "1:é"]);
    }
    let dir = Workdir::new().with("robots", utf16("\u{feff}0,1".into()));
    assert_eq!(dir.pipe("[[1,2,4]]", "harvest --judge --start-cols @robots").answer(), "3\n");
}

#[test]
fn brackets_and_quotes_in_an_id_do_not_split_a_batch() {
    let id = r#"],[{"\"#;
    let ran = Workdir::new()
        .pipe(json!({"jobs": [small_job(id), small_job("b")]}).to_string(), "batch --json");
    assert_eq!(positions(&ran), [format!("0:{id}"), "1:b".into()]);
}

#[test]
fn a_bad_job_keeps_its_id_and_its_error_names_the_field_and_what_it_takes() {
    for (fields, cause) in [
        (
            r#""descent":{"endCol":-1}"#,
            "column 22: descent.endCol is -1, but it takes a whole number from 0",
        ),
        (r#""descent":{"objective":"min"}"#, r#"or "OBJECTIVE_MIN""#),
        (r#""grid":[[1,2]]"#, r#"grid is [[1,2]], but it takes an object, such as {"text": "#),
        (
            r#""trellis":{"steps":[{},{"penalties":[0,true]}]}"#,
            "trellis.steps[1].penalties[1] is true",
        ),
        (r#""harvest":{"start_cols":3}"#, "it takes a list"),
        (r#""timeout":5"#, r#"such as "1.5s""#),
        (r#""grid":{"packed":"!"}"#, "base64"),
        (r#""grid":{"wall":1e999}"#, "grid.wall is 1e999"),
        (r#""booster":{},"harvest":{}"#, "harvest follows booster"),
        (r#""withPath":true,"with_path":false"#, "only one may be given"),
    ] {
        let job = format!(r#"{{{fields},"id":"x"}}"#);
        let ran = Workdir::new().pipe(job, "batch --csv");
        ran.assert_says(1, &["error: x: stdin: line 1", cause]);
        assert!(ran.stdout.contains("\n0,x,error,"), "{ran:?}");
    }
}

#[test]
fn a_bad_line_is_named_and_the_rest_are_solved() {
    let input = format!(
        "{{\"id\": oops\n{}\n\n{{\"grdi\": {{}}}}\n{{\n{}\n",
        small_job("a"),
        small_job("b")
    );
    let ran = Workdir::new()
        .with("jobs", [input.as_bytes(), b"\xff\n"].concat())
        .run("batch jobs --json");
    ran.assert_says(
        1,
        &[
            "jobs: line 1, column 8",
            "jobs: line 4",
            "unknown field `grdi`",
            "jobs: line 5",
            "jobs: line 7",
        ],
    );
    assert_eq!(positions(&ran), ["1:a", "4:b"]);
}

#[test]
fn a_bad_job_in_a_batch_is_named_and_the_rest_are_solved() {
    let input =
        format!("{{\"jobs\": [\n{},\n{{\n\"grdi\": 1\n}},\n{}]}}", small_job("a"), small_job("b"));
    let ran = Workdir::new().pipe(input, "batch --json");
    ran.assert_says(1, &["stdin: line 4", "unknown field `grdi`"]);
    assert_eq!(positions(&ran), ["0:a", "2:b"]);
}

#[test]
fn a_broken_batch_is_refused_whole() {
    let job = small_job("a");
    for (input, cause) in [
        (format!("{{\"jobs\": [{job},\n"), "line 2"),
        (format!("{{\"jobs\": [{job}], \"stopOnErorr\": true}}"), "unknown field `stopOnErorr`"),
        (format!("{{\"jobs\": [{job}], \"maxConcurrency\": -1}}"), "options"),
    ] {
        let ran = Workdir::new().pipe(input, "batch");
        ran.assert_says(1, &[cause]);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn max_concurrency_holds_even_when_it_follows_the_jobs() {
    let batch = format!(
        "{{\"jobs\": [{}, {}], \"maxConcurrency\": 1}}",
        slow_job("slow"),
        small_job("small")
    );
    let answer = Workdir::new().pipe(batch, "batch --workers 2").answer();
    assert_eq!(
        answer.lines().filter_map(|line| line.split(':').next()).collect::<Vec<_>>(),
        ["slow", "small"]
    );
}

#[test]
fn stop_on_error_ends_its_batch_but_not_the_next_file() {
    for (bad, results) in [
        (json!({"id": "bad"}), &["0:a", "1:bad", "3:c"][..]),
        (json!({"grdi": 1}), &["0:a", "3:c"]),
    ] {
        let batch = json!({"jobs": [small_job("a"), bad, small_job("b")], "maxConcurrency": 1, "stopOnError": true});
        let ran = Workdir::new()
            .with("first", batch.to_string())
            .pipe(lines([small_job("c")]), "batch first - --json");
        ran.assert_says(1, &["4 jobs", "2 solved, 1 failed, 1 stopped"]);
        assert_eq!(positions(&ran), results);
    }
}

#[test]
fn each_result_is_printed_before_the_next_line_is_written() {
    let dir = Workdir::new();
    let mut child =
        dir.command("batch --json").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut results) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for id in ["first", "second"] {
        writeln!(stdin, "{}", small_job(id)).unwrap();
        assert!(results.next().unwrap().unwrap().contains(id));
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn many_jobs_each_get_one_result() {
    let ran = Workdir::new()
        .pipe(lines((0..10_000).map(|index| small_job(&index.to_string()))), "batch --json");
    assert_eq!(
        positions(&ran),
        Vec::from_iter((0..10_000).map(|index| format!("{index}:{index}")))
    );
}

#[test]
fn flags_apply_to_every_job() {
    let job = json!({"descent": {"objective": "OBJECTIVE_MAX"}, "grid": {"cols": 2, "realCells": [1, 9, "NaN", 4.5]}});
    let answer = Workdir::new().pipe(lines([job]), "batch --path --wall 9 --transpose").answer();
    assert_eq!(answer, "job 0: max 5.5 (T)\n  max: columns 0 1\n    [  1]   x\n       x [4.5]\n");
}

#[test]
fn a_large_wall_that_a_float_holds_walls_only_its_cell() {
    let job = json!({"descent": {}, "grid": {"text": "9007199254740992 9007199254740993"}});
    let answer = Workdir::new().pipe(lines([job]), "batch --wall 9007199254740992").answer();
    assert_eq!(answer, "job 0: max 9007199254740993, min 9007199254740993 (T)\n");
}

#[test]
fn a_number_field_that_holds_something_else_says_so_and_for_a_cell_how_to_write_a_wall() {
    for (grid, cause, was_wall) in [
        (r#""realCells": [1, null]"#, "realCells[1] is null", true),
        (r#""realCells": [1, NaN]"#, "no such number", true),
        (r#""realCells": [-Infinity, 1]"#, "no such number", true),
        (r#""cells": [1, "NaN"]"#, "a whole number", true),
        (r#""cells": [1.5]"#, "fractions go in realCells", true),
        (r#""cols": true"#, "a whole number from 0", false),
    ] {
        let ran =
            Workdir::new().pipe(format!(r#"{{"descent": {{}}, "grid": {{{grid}}}}}"#), "batch");
        ran.assert_says(1, &["line 1", cause]);
        assert_eq!(ran.stderr.contains(r#"a wall is "NaN""#), was_wall, "{ran:?}");
    }
}

#[test]
fn what_the_json_parsers_of_protobuf_accept_is_accepted() {
    let job = r#"{"id": null, "booster": null, "harvest": {"startCols": [0.0, 1e0]}, "descent": null,
        "withPath": null, "timeout": null,
        "grid": {"rows": null, "cols": 2.0, "cells": [1.0, 1e2, "3", 4], "text": null, "wall": null}}"#
        .replace('\n', "");
    for input in
        [job.clone(), format!(r#"{{"jobs": [{job}], "maxConcurrency": 1.0, "stopOnError": null}}"#)]
    {
        assert_eq!(Workdir::new().pipe(input, "batch --judge").answer(), "108\n");
    }
    assert_eq!(Workdir::new().pipe(r#"{"jobs": null}"#, "batch --judge").answer(), "");
}
