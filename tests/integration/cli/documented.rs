//! Runs the commands in the manual's `console` blocks, and compares what they print.
//!
//! `$ ` starts a command, and the lines up to the next one are its stdout and stderr together.
//! Timings are masked, and so is the order in which jobs finish.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::workdir::{Ran, Workdir, mask_timings};

#[expect(dead_code, reason = "its `main` is not called here")]
#[path = "../../../examples/spectrogram.rs"]
mod spectrogram;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Debug)]
struct Example {
    command: String,
    output: String,
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    for block in page.split("```console\n").skip(1) {
        let block = format!("\n{}", block.split_once("```").expect("a block is not closed").0);
        for example in block.split("\n$ ").skip(1) {
            let mut lines = example.lines();
            let mut command = lines.next().unwrap_or_default().to_owned();
            while command.ends_with(['\\', '|']) || command.matches('\'').count() % 2 == 1 {
                command =
                    format!("{command}\n{}", lines.next().expect("a command is not finished"));
            }
            let command = command
                .replace("cargo run --release -- ", "gridpath ")
                .replace("cargo run --release --example spectrogram", "cat .spectrogram");
            examples.push(Example { command, output: lines.collect::<Vec<_>>().join("\n") });
        }
    }
    examples
}

/// Commands that need a server or other tools are run by the scripts that CI calls.
fn is_self_contained(command: &str) -> bool {
    let words: Vec<_> = command.split_whitespace().collect();
    let needs_more =
        words.iter().any(|word| ["grpcurl", "cargo", "serve", "--server"].contains(word));
    !needs_more && words.iter().any(|word| ["gridpath", "cat", "echo", "printf"].contains(word))
}

/// The results in any order, each with the indented lines that belong to it.
fn comparable(output: &str) -> Vec<String> {
    let mut results: Vec<String> = Vec::new();
    for line in mask_timings(output).lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        match results.last_mut() {
            Some(result) if line.starts_with(' ') => *result += &format!("\n{line}"),
            _ => results.push(line.to_owned()),
        }
    }
    results.sort();
    results
}

/// The commands of a page share a folder, in which `examples/` is the project's.
fn check(page: &str) {
    let dir = Workdir::new();
    symlink(Path::new(ROOT).join("examples"), dir.path().join("examples")).unwrap();
    fs::create_dir(dir.path().join("docs")).unwrap();
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    if text.contains("--example spectrogram") {
        spectrogram::write(fs::File::create(dir.path().join(".spectrogram")).unwrap()).unwrap();
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_gridpath")).parent().unwrap();
    let search_path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());

    let mut examples = examples(&text);
    examples.retain(|example| is_self_contained(&example.command));
    let has_command = examples.iter().any(|example| example.command.contains("gridpath "));
    assert!(
        has_command || !text.contains("```"),
        "{page} shows code, but no command that can be checked"
    );
    for Example { command, output } in examples {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1\n{command}")]).current_dir(dir.path());
        shell.env_clear().env("PATH", &search_path);
        let printed = Ran::of(shell, "").stdout;
        assert_eq!(
            comparable(&printed),
            comparable(&output),
            "{page}: `{command}` printed\n{printed}"
        );
    }
}

#[test]
fn the_commands_in_the_readme_and_the_manual_print_what_they_show() {
    let names =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let manual = names
        .filter(|name| ["cli.md", "formats.md", "problems.md"].iter().any(|page| name == page));
    for page in manual.map(|name| Path::new("docs").join(name)).chain(["README.md".into()]) {
        check(page.to_str().unwrap());
    }
}
