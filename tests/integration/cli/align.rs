//! `gridpath align`, from scores and a text to words with times.

use std::fs;

use crate::process::ServerProcess;
use crate::workdir::Workdir;

const ALIGN: &str = "align --vocabulary vocab.json --frame-seconds 0.5";

/// An array in which each frame's label scores 0, and the others -10.
fn recording(labels: &str) -> Vec<u8> {
    stack(&format!("{}, 4", labels.len()), labels)
}

fn stack(shape: &str, labels: &str) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}\n");
    let cells = labels.chars().flat_map(|label| {
        "_abc".chars().map(move |token| if token == label { 0_f32 } else { -10. })
    });
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()];
    start.concat().into_iter().chain(cells.flat_map(f32::to_le_bytes)).collect()
}

fn workdir() -> Workdir {
    Workdir::new().with("vocab.json", r#"{"<pad>": 0, "A": 1, "B": 2, "C": 3}"#)
}

fn corpus() -> Workdir {
    let dir = workdir();
    fs::create_dir_all(dir.path().join("in/deep")).unwrap();
    dir.with("in/1.npy", recording("_a_"))
        .with("in/1.txt", "A.")
        .with("in/deep/2.npy", stack("1, 2, 4", "bc"))
        .with("in/deep/2.txt", "b c")
        .with("in/notes.csv", "not scores")
}

fn read(dir: &Workdir, file: &str) -> String {
    fs::read_to_string(dir.path().join(file)).unwrap()
}

#[test]
fn known_recordings_have_their_totals_and_their_words_frames() {
    for (labels, text, flags, expected) in [
        ("_aab_c_", "ab c", "", "0,\"[[1,4],[5,6]]\""),
        ("cc_ab_c", "ab", "", "-9,\"[[3,5]]\""),
        ("a__b", "a\ncc\nb", "", "-4,\"[[0,1],null,[3,4]]\""),
        ("a_b", "A. Cc. B.", "", "-4,\"[[0,1],null,[2,3]]\""),
        ("a_cc_c_b", "a 1999 b", "", "-9,\"[[0,1],[2,6],[7,8]]\""),
        ("cc", "1 2", "--skip-penalty inf", ","),
        ("acb", "a b", "--separator 3", "0,\"[[0,1],[2,3]]\""),
        ("a_b", "a b", "--separator 3 --skip-penalty inf", "-10,\"[[0,1],[2,3]]\""),
        ("ab", "A. B.", "--lines", "0,\"[[0,1],[1,2]]\""),
        ("cab", "ab", "--blank -1 --gap-penalty inf", "0,\"[[1,3]]\""),
        ("_a_", "", "", "-3,[]"),
    ] {
        let dir = workdir().with("x.npy", recording(labels)).with("x.txt", text);
        let table = dir.run(&format!("{ALIGN} x.npy --csv --path {flags}")).answer();
        assert_eq!(
            table.lines().nth(1).unwrap().splitn(6, ',').last(),
            Some(expected),
            "{labels} {text}"
        );
    }
}

#[test]
fn words_come_as_lines_or_in_a_format_from_here_or_from_a_server() {
    let utf16: Vec<_> =
        "\u{feff}Cc\r\nAb, c!\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let dir = workdir().with("talk.npy", recording("_ab_c")).with("talk.txt", utf16);
    let server = ServerProcess::start(&[]);
    for place in [String::new(), format!("--server {}", server.url())] {
        let run = |flags: &str| dir.run(&format!("{ALIGN} talk.npy {place} {flags}")).answer();
        let words = "        -         -     -  Cc\n    0.500     1.500  1.00  Ab,\n    2.000     2.500  1.00  c!\n";
        assert_eq!(run(""), format!("talk.npy: total -4 (T)\n{words}"));
        assert_eq!(run("--format srt"), "1\n00:00:00,500 --> 00:00:02,500\nAb, c!\n\n");
        assert_eq!(run("--format vtt"), "WEBVTT\n\n00:00:00.500 --> 00:00:02.500\nAb, c!\n\n");
        assert_eq!(
            run("--format ctm"),
            "talk 1 0.500 1.000 Ab, 1.000\ntalk 1 2.000 0.500 c! 1.000\n"
        );
        assert!(run("--format textgrid").contains("xmax = 1.5\n            text = \"Ab,\""));
    }
    dir.run(&format!("{ALIGN} talk.npy --plot words.png")).assert_says(0, &["words against time"]);
    assert!(fs::read(dir.path().join("words.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_bad_pair_costs_only_itself_and_resume_passes_over_the_files_that_are_there() {
    let dir = corpus()
        .with("in/alone.npy", recording("a"))
        .with("in/latin.npy", recording("a"))
        .with("in/latin.txt", b"caf\xe9")
        .with("in/two.npy", stack("2, 1, 4", "ab"))
        .with("in/two.txt", "a");
    let command = format!("{ALIGN} in --format srt --output-dir out");
    let causes = [
        "transcript in/alone.txt",
        "latin.txt: line 1 is not UTF-8",
        "holds 2 grids",
        "2 solved, 3 failed",
    ];
    dir.run(&command).assert_says(1, &causes);
    assert_eq!(read(&dir, "out/deep/2.srt"), "1\n00:00:00,000 --> 00:00:01,000\nb c\n\n");
    assert_eq!(fs::read_dir(dir.path().join("out")).unwrap().count(), 2);

    let dir = dir.with("out/1.srt", "edited").with("in/alone.txt", "a");
    dir.run(&command).assert_says(2, &["--output-dir would overwrite", "--resume"]);
    dir.run(&format!("{command} --resume"))
        .assert_says(1, &["1 solved, 2 kept from before, 2 failed"]);
    assert_eq!(read(&dir, "out/1.srt"), "edited");
    dir.run(&format!("{command} --force")).assert_says(1, &["3 solved"]);
    assert!(read(&dir, "out/1.srt").ends_with("A.\n\n"));
}

#[test]
fn a_changed_transcript_is_not_resumed() {
    let dir = corpus();
    let command = format!("{ALIGN} in --csv --output all.csv");
    dir.run(&command).assert_says(0, &["2 solved"]);
    dir.run(&format!("{command} --resume")).assert_says(0, &["2 kept"]);
    dir.with("in/1.txt", "A b.")
        .run(&format!("{command} --resume"))
        .assert_says(2, &["other inputs"]);
}

#[test]
fn flags_that_cannot_work_are_refused_before_any_work() {
    let dir = corpus()
        .with("1.npy", recording("a"))
        .with("plain.json", r#"["a", "b"]"#)
        .with("nested.json", r#"{"en": {"a": 0}}"#);
    for (args, cause) in [
        (format!("{ALIGN} in --format srt"), "add --output-dir"),
        (format!("{ALIGN} 1.npy --format srt --json"), "add --output-dir"),
        (format!("{ALIGN} 1.npy --output 1.srt"), "--format"),
        (format!("{ALIGN} 1.npy in --format ctm --output-dir out"), "both 1.npy and in/1.npy"),
        (format!("{ALIGN} in --output in/1.txt --force"), "among the inputs"),
        (format!("{ALIGN} in --json --output vocab.json --force"), "among the inputs"),
        (format!("{ALIGN} in --gap-penalty -1"), "--gap-penalty is -1"),
        ("align in --vocabulary vocab.json --frame-seconds 0".into(), "--frame-seconds is 0"),
        ("align in --vocabulary plain.json --frame-seconds 1".into(), "--blank must be given"),
        ("align in --vocabulary nested.json --frame-seconds 1".into(), "from token to column"),
    ] {
        dir.run(&args).assert_says(2, &[cause]);
    }
    assert!(!dir.path().join("out").exists());
}

#[test]
fn scores_or_a_transcript_that_do_not_fit_are_pointed_out() {
    let dir = workdir().with("x.npy", recording("_a__b__")).with("x.txt", "cc cc");
    dir.run(&format!("{ALIGN} x.npy --transpose")).assert_says(1, &["4 x 7", "transpose it"]);
    dir.run(&format!("{ALIGN} x.npy --format srt")).assert_says(0, &["2 were never spoken"]);
}

#[test]
fn a_ctm_tells_recordings_apart_by_their_path_below_the_folder() {
    let dir = corpus().with("in/deep/1.npy", recording("b")).with("in/deep/1.txt", "b");
    let ctm = dir.run(&format!("{ALIGN} in --format ctm")).answer();
    let names: Vec<_> = ctm.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["1", "deep/1", "deep/2", "deep/2"]);
}

#[test]
fn a_job_that_no_longer_has_a_path_keeps_no_old_file() {
    let dir = corpus();
    let command = format!("{ALIGN} in --format srt --output-dir out --force --skip-penalty inf");
    dir.run(&command).assert_says(0, &["2 solved"]);
    let dir = dir.with("in/1.txt", "abcabc");
    dir.run(&command).assert_says(0, &["1 without a path"]);
    assert!(!dir.path().join("out/1.srt").exists());
}

#[test]
fn a_blank_that_counts_from_the_end_spells_nothing() {
    let dir = workdir().with("vocab.json", r#"["x", "a", "b", "-"]"#).with("x.txt", "a-b");
    let ran = dir.with("x.npy", recording("cab")).run(&format!("{ALIGN} x.npy --blank -1 --judge"));
    assert_eq!(ran.answer(), "0\n");
}
