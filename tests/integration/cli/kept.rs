//! No file is lost to `--output` or `--plot` unasked, and no input is lost at all.

use std::fs::{self, File};

use super::CHERRIES;
use crate::workdir::Workdir;

fn contents(dir: &Workdir) -> Vec<(String, Option<Vec<u8>>)> {
    let paths = fs::read_dir(dir.path()).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.map(|path| (format!("{path:?}"), fs::read(path).ok())).collect();
    files.sort();
    files
}

#[track_caller]
fn assert_refused(dir: &Workdir, args: &str, phrase: &str) {
    let before = contents(dir);
    let ran = dir.run(args);
    ran.assert_says(2, &[phrase]);
    assert_eq!((&ran.stdout[..], contents(dir)), ("", before), "{args}");
}

#[test]
fn no_flag_replaces_an_input_of_any_kind() {
    let dir = Workdir::new().with("a", CHERRIES).with("t", "1").with("out.run", CHERRIES);
    fs::hard_link(dir.path().join("a"), dir.path().join("hard")).unwrap();
    // Nothing listens there, so a refusal that came after connecting would be another.
    let remote = "harvest a --server unix:missing";
    for args in [
        "harvest a --output hard",
        "harvest hard --plot a",
        "harvest out.run --csv --output out",
        "trellis a --ctc @t --output t",
        "trellis a --objective max --steps=0:@t --plot t",
        &format!("{remote} --token-file t --output t"),
        &format!("{remote} --tls-ca t --output t"),
        &format!("{remote} --tls-cert t --tls-key a --output t"),
        &format!("{remote} --tls-cert a --tls-key t --output t"),
    ] {
        assert_refused(&dir, &format!("{args} --force"), "among the inputs");
    }
}

#[cfg(unix)]
#[test]
fn nor_one_behind_a_symbolic_link_or_on_standard_input() {
    let dir = Workdir::new().with("a", CHERRIES);
    fs::create_dir(dir.path().join("folder")).unwrap();
    std::os::unix::fs::symlink("../a", dir.path().join("folder/link")).unwrap();
    for args in ["a --output folder/link", "folder/link --output a", "folder --output a"] {
        assert_refused(&dir, &format!("harvest {args} --force"), "among the inputs");
    }
    for args in ["harvest --csv --output a --force", "harvest - --plot a --force"] {
        let ran = dir.command(args).stdin(File::open(dir.path().join("a")).unwrap()).output();
        assert_eq!(ran.unwrap().status.code(), Some(2));
        assert_eq!(fs::read_to_string(dir.path().join("a")).unwrap(), CHERRIES);
    }
}

#[test]
fn content_is_replaced_only_by_force() {
    let dir = Workdir::new().with("a.txt", CHERRIES).with("b.txt", CHERRIES).with("a.png", "old");
    // As a shell expands `--output *.txt`.
    assert_refused(&dir, "harvest --output a.txt b.txt", "--force");
    assert_refused(&dir, "harvest --plot a.png b.txt", "--force");
    let dir = dir.with("out.csv", "");
    let command = "harvest b.txt --csv --output out.csv";
    dir.run(command).answer();
    assert_refused(&dir, command, "--force to replace it, or --resume");
    assert_refused(&dir, &format!("{command} --resume --plot a.png"), "--force");
    dir.run(&format!("{command} --force --plot a.png")).assert_says(0, &["wrote a.png"]);
    dir.run(&format!("{command} --resume --plot a.png")).assert_says(0, &["1 kept"]);
}

#[test]
fn a_run_file_of_another_program_is_left_alone() {
    let dir = Workdir::new().with("a", CHERRIES).with("sim.run", "steps = 5");
    assert_refused(&dir, "harvest a --csv --output sim", "sim.run");
    assert_refused(&dir, "harvest a --csv --output sim --resume", "sim.run");
    dir.run("harvest a --output sim").answer();
    dir.run("harvest a --output sim --force").answer();
    assert_eq!(fs::read_to_string(dir.path().join("sim.run")).unwrap(), "steps = 5");
}

#[test]
fn a_name_may_not_promise_another_format() {
    let dir = Workdir::new().with("a", CHERRIES);
    for (args, phrase) in [
        ("--plot two.svg", ".png"),
        ("--output p.npy", ".npy"),
        ("--output p.PNG --csv", ".png"),
        ("--output p.csv", "--csv"),
        ("--output p.jsonl --csv", "--json"),
    ] {
        assert_refused(&dir, &format!("harvest a --force {args}"), phrase);
    }
    for args in ["--plot p.PNG", "--output p.json --json", "--output p.txt --csv", "--output p.7"] {
        dir.run(&format!("harvest a {args}")).answer();
    }
}

#[test]
fn the_plot_and_the_results_may_not_share_a_file() {
    let ran = Workdir::new().with("a", "[[1]]").run("descent a --csv --output out --plot ./out");
    ran.assert_says(2, &["would both write"]);
}
