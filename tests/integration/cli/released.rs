//! What version 0.1.0 saved still opens, and its runs can be resumed.
//!
//! The files in `tests/released/v0.1.0` are never changed. That release's command wrote the
//! results and the run files, and its server the results' protobuf.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use gridpath::proto::{Batch, Results};
use prost::Message;
use serde_json::{Value, json};

use super::table::table;
use crate::workdir::Workdir;

fn saved(name: &str) -> Vec<u8> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/released/v0.1.0");
    fs::read(folder.join(name)).unwrap()
}

/// Without the timings, and without the words of an error or of a reason, which may get better.
fn answers(lines: &[u8]) -> Vec<Value> {
    let answer = |line: &str| {
        let mut result: Value = serde_json::from_str(line).unwrap();
        let fields = result.as_object_mut().unwrap();
        fields.retain(|name, _| !name.ends_with("Time"));
        fields.entry("error").and_modify(|error| *error = error["code"].clone());
        fields.entry("noPath").and_modify(|reason| *reason = json!({}));
        result
    };
    let mut answers: Vec<_> = str::from_utf8(lines).unwrap().lines().map(answer).collect();
    answers.sort_by_key(|result| result["index"].to_string());
    answers
}

#[test]
fn saved_jobs_get_their_saved_answers_from_json_and_from_protobuf() {
    let expected = answers(&saved("results.jsonl"));
    assert_eq!(expected.len(), 8);
    let from_protobuf = Batch::decode(&saved("jobs.binpb")[..]).unwrap();
    assert_eq!(from_protobuf.encoded_len(), saved("jobs.binpb").len());
    let from_json: Batch = serde_json::from_slice(&saved("jobs.json")).unwrap();
    assert_eq!(format!("{from_json:?}"), format!("{from_protobuf:?}"));
    let ran = Workdir::new().pipe(saved("jobs.json"), "batch --json");
    assert_eq!(answers(ran.stdout.as_bytes()), expected);
    let results = Results::decode(&saved("results.binpb")[..]).unwrap().results;
    let lines = super::lines(results.iter().map(|result| json!(result)));
    assert_eq!(answers(lines.as_bytes()), expected);
}

#[test]
fn a_saved_run_is_resumed_in_the_order_that_it_began_in() {
    for (flag, name, kept_lines) in [("--csv", "tiles.csv", 3), ("--json", "tiles.jsonl", 2)] {
        let dir = Workdir::new();
        fs::create_dir(dir.path().join("tiles")).unwrap();
        let run_file = format!("{name}.run");
        for input in ["tiles/1.txt", "tiles/2.txt", "tiles/10.txt", "robots.txt", &run_file] {
            let path = dir.path().join(input);
            fs::write(&path, saved(input)).unwrap();
            let file = File::options().write(true).open(path).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(1_700_000_000)).unwrap();
        }
        let whole = String::from_utf8(saved(name)).unwrap();
        let dir = dir.with(name, whole.split_inclusive('\n').take(kept_lines).collect::<String>());
        dir.run(&format!("harvest tiles --start-cols @robots.txt {flag} --output {name} --resume"))
            .assert_says(0, &["1 solved, 2 kept"]);
        let resumed = fs::read_to_string(dir.path().join(name)).unwrap();
        match flag {
            "--csv" => assert_eq!(table(&resumed), table(&whole)),
            _ => assert_eq!(answers(resumed.as_bytes()), answers(whole.as_bytes())),
        }
    }
}
