//! The flags of trellis and ridges, and columns that count from the end.

use serde_json::json;

use crate::workdir::Workdir;

/// The first lines of the output with `--path`, without the time and the drawing.
fn answer(dir: &Workdir, grid: &str, args: &str) -> String {
    let output = dir.pipe(grid, &format!("{args} --path")).answer().replace(" (T)", "");
    let lines = output.lines().filter(|line| !line.starts_with("    "));
    lines.map(|line| line.trim().trim_start_matches("stdin: ")).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_trellis_takes_steps_of_its_own_or_is_monotonic_or_ctc() {
    let dir = Workdir::new()
        .with("tokens", "\u{feff}[1,\r\n 2]\r\n")
        .with("table", "-2: 0 0 x 0 0\n")
        .with("zeros", "0\n0\n");
    let stairs = "[[1,0,0],[0,0,9],[9,1,0],[0,0,1]]";
    let (nine, two_frames) = ("[[1,2,3],[4,5,6],[7,8,9]]", "[[-5,-1,-4],[-5,-4,-1]]");
    for (grid, args, expected) in [
        (
            stairs,
            "--objective max --steps=0:0,0 --start-states 0 --end-states -1",
            "total 3; path: columns 0 0 1 2",
        ),
        (
            stairs,
            "--objective max --steps=0:@zeros --start-states=-3 --end-states 2,2",
            "total 3; path: columns 0 0 1 2",
        ),
        (stairs, "--monotonic", "total 3; path: columns 0 0 1 2"),
        (
            "[[1,0,9,0],[0,0,1,0],[0,9,0,1]]",
            "--monotonic --transpose",
            "total 3; path: columns 0 0 1 2",
        ),
        (nine, "--objective min --steps -2:0,0,x,0,0", "total 13; path: columns 0 1 0"),
        (nine, "--objective min --steps @table", "total 13; path: columns 0 1 0"),
        (
            "[[9,0,0,0],[0,0,0,9]]",
            "--objective max --steps=-3:3,2,1,0,1,2,3",
            "total 15; path: columns 0 3",
        ),
        ("[[1,1],[1,1]]", "--objective min --steps=0:0,-3", "total -1; path: columns 0 1"),
        (two_frames, "--ctc @tokens", "total -2; path: states 1 3; path: columns 1 2"),
        (
            "[[-1,-3],[-1,-3],[-1,-3]]",
            "--ctc 0,0 --blank 1",
            "total -5; path: states 1 2 3; path: columns 0 1 0",
        ),
        ("[[-3,-1],[-3,-1]]", "--ctc 1,1", "no path"),
        (two_frames, "--ctc=", "total -10; path: states 0 0; path: columns 0 0"),
    ] {
        assert_eq!(answer(&dir, grid, &format!("trellis {args}")), expected, "{args}");
    }
}

#[test]
fn ctc_refuses_probabilities_and_nan_but_not_walls() {
    let run = |grid: &[u8], flags| Workdir::new().pipe(grid, &format!("trellis --ctc 1 {flags}"));
    run(b"[[0.2,0.8],[0.5,0.5]]", "").assert_says(1, &["logarithm"]);
    run(b"[[0.2,0.5],[0.8,0.5]]", "--transpose").assert_says(1, &["logarithm"]);
    let cells =
        (0..4000).map(|at| if at == 3 { f32::NAN } else { -1.0 }).flat_map(f32::to_le_bytes);
    let array = crate::npy_file::npy("<f4", "C", "(2000, 2)", &Vec::from_iter(cells));
    for grid in [&b"-2 -1\n-2 nan"[..], b"-0.5 -1\n-2 nan", &array] {
        run(grid, "").assert_says(1, &["frame 1 "]);
        run(grid, "--wall nan").answer();
    }
    assert_eq!(run(b"[[-0.5,-1],[-2,x],[-1,-inf]]", "--judge").answer(), "-4\n");
}

#[test]
fn ridges_are_chosen_together() {
    let dir = Workdir::new();
    for (grid, args, expected) in [
        (
            "[[9,0,0,4],[9,0,0,4],[4,0,0,8],[4,0,0,8]]",
            "--max-step 3 --step-penalty 0.5",
            "total 50; ridge 1: columns 0 0 0 0; ridge 2: columns 3 3 3 3",
        ),
        ("[[6,9,6,0]]", "--min-gap 2", "total 12; ridge 1: columns 0; ridge 2: columns 2"),
        ("[[9,0,1,0,8]]", "--max-gap 2", "total 10; ridge 1: columns 0; ridge 2: columns 2"),
        ("[[5,0,5],[0,5,0]]", "--wall 0", "no path"),
    ] {
        assert_eq!(
            answer(&dir, grid, &format!("ridges --objective max --count 2 {args}")),
            expected
        );
    }
    let ran = dir.pipe("[[6,9,6,0]]", "ridges --objective max --count 2 --json");
    let own = |total: i32| json!({"total": f64::from(total), "exactTotal": total.to_string()});
    assert_eq!(ran.results()[0]["ridges"]["ridges"], json!([own(6), own(9)]));
    assert_eq!(dir.pipe("[[6,9,6,0]]", "ridges --objective min --count 2 --judge").answer(), "6\n");
}

#[test]
fn negative_columns_count_from_the_end_of_each_grid() {
    let dir = Workdir::new().with("narrow", "1 2").with("wide", "1 2 3 4");
    assert_eq!(
        dir.pipe("[[1,2,3],[4,5,6]]", "descent --judge --start-col -1 --end-col -2").answer(),
        "8 8\n"
    );
    assert_eq!(
        dir.pipe("[[1,2,3],[4,5,6]]", "descent --judge --transpose --start-col -1").answer(),
        "15 9\n"
    );
    assert_eq!(
        dir.pipe("[[1,2,4,8]]", "harvest --judge --start-cols -1,-2 --start-cols 0").answer(),
        "13\n"
    );
    let ran = dir.run("descent narrow wide --start-col -3");
    ran.assert_says(1, &["narrow: --start-col has -3, but there are only 2 columns", "1 solved"]);
}

#[test]
fn options_that_cannot_work_name_their_flag_and_entry() {
    let dir = Workdir::new();
    for (args, status, cause) in [
        ("trellis", 2, "--monotonic"),
        ("trellis --steps=0:0", 2, "--objective"),
        ("trellis --objective max --steps=0,0", 2, "FIRST:P,P"),
        ("trellis --objective max --steps=0:", 2, "FIRST:P,P"),
        ("trellis --objective max --steps=0:1,,2", 2, "entry 2"),
        ("trellis --objective max --steps=0:0 --end-states 2", 1, "end_states[0] is 2"),
        ("trellis --monotonic --ctc 1", 2, "cannot be used with"),
        ("trellis --monotonic --blank 1", 2, "cannot be used with"),
        ("trellis --ctc 1,a", 2, "entry 2 is \"a\""),
        ("trellis --ctc 1,0", 2, "that is the blank"),
        ("trellis --ctc @missing", 2, "cannot read"),
        ("trellis --ctc 1,7", 1, "a token of --ctc is 7"),
        ("ridges --count 2", 2, "--objective"),
        ("ridges --objective max --count 65", 2, "--count"),
        ("ridges --objective max --count 2 --min-gap 3 --max-gap 2", 2, "--max-gap is 2"),
    ] {
        dir.pipe("[[1,2]]", args).assert_says(status, &[cause]);
    }
}

#[test]
fn ridges_that_cannot_fit_are_told_what_would() {
    let grid = ("1 2 ".repeat(200) + "\n").repeat(400);
    Workdir::new()
        .pipe(grid, "ridges --objective max --count 8 --memory-budget 8MiB")
        .assert_says(1, &["it takes a budget of", "fewer rows or columns"]);
}

#[test]
fn a_warp_goes_from_corner_to_corner_by_the_steps_that_its_flags_allow() {
    let dir = Workdir::new();
    let valley = "[[1,9,9],[9,2,9],[9,1,1]]";
    for (grid, args, expected) in [
        (
            "[[1,3,1],[1,5,1],[4,2,1]]",
            "min --no-diagonal",
            "total 7; path: (0,0) (0,1) (0,2) (1,2) (2,2)",
        ),
        (valley, "min", "total 4; path: (0,0) (1,1) (2,2)"),
        (valley, "min --double-diagonal", "total 7; path: (0,0) (1,1) (2,2)"),
        ("[[0,0,0],[0,0,0]]", "min", "total 0; path: (0,0) (0,1) (1,2)"),
        ("[[9,1,9,9],[9,9,1,9]]", "min --subsequence", "total 2; path: (0,1) (1,2)"),
        ("[[0,0,9],[0,0,0],[0,0,0]]", "max --band 1", "total 0; path: (0,0) (1,1) (2,2)"),
        ("[[1,x],[x,1]]", "min --no-diagonal", "no path"),
    ] {
        assert_eq!(answer(&dir, grid, &format!("warp --objective {args}")), expected);
    }
    let contest = dir.pipe("3 4\n1 2 3 4\n0 0 0 5\n9 8 7 6\n", "warp --objective max --judge");
    assert_eq!(contest.answer(), "31\n");
}

#[test]
fn the_blank_may_count_from_the_end() {
    let found = answer(&Workdir::new(), "[[-1,-5],[-5,-1]]", "trellis --ctc 0 --blank -1");
    assert_eq!(found, "total -2; path: states 1 2; path: columns 0 1");
}
