use prost::Message;

use super::*;
use crate::checkpoint::{Meter, unwatched};
use crate::fuzzing::{self, solve};
use crate::proto::job::Problem;
use crate::proto::{self, CellType, Descent, ErrorCode, Grid, Harvest};

fn descent(grid: Grid) -> proto::Job {
    proto::Job {
        grid: Some(grid),
        problem: Some(Problem::Descent(Descent::default())),
        ..Default::default()
    }
}

fn text(text: &str) -> Grid {
    Grid { text: text.into(), ..Default::default() }
}

fn packed(rows: u32, cols: u32, packed_type: i32, bytes: &'static [u8]) -> Grid {
    Grid { rows, cols, packed_type, packed: bytes.into(), ..Default::default() }
}

fn trellis() -> proto::Trellis {
    let table = |first, penalties: &[f64]| proto::StepTable { first, penalties: penalties.into() };
    proto::Trellis {
        objective: proto::Objective::Max.into(),
        state_cols: vec![0, 1, 0],
        steps: vec![table(0, &[0.0, 1.0]), table(-1, &[2.0, f64::NAN, 0.0])],
        state_steps: vec![0, 1, 0],
        start_states: vec![0, 1],
        end_states: vec![2],
    }
}

fn ridges() -> proto::Ridges {
    let objective = proto::Objective::Min.into();
    let min_gap = Some(1);
    let max_gap = Some(3);
    proto::Ridges { objective, count: 2, min_gap, max_gap, max_step: Some(2), step_penalty: 1.0 }
}

#[test]
fn malformed_options_of_a_trellis_or_of_ridges_name_their_field_and_entry() {
    use proto::{Ridges, Trellis};
    let trellises = [
        (Trellis { objective: 0, ..trellis() }, "objective"),
        (Trellis { objective: 7, ..trellis() }, "trellis.objective is 7"),
        (Trellis { state_cols: vec![0, 2, 0], ..trellis() }, "state_cols[1] is 2"),
        (Trellis { steps: Vec::new(), ..trellis() }, "steps"),
        (Trellis { steps: vec![Default::default(); 2], ..trellis() }, "steps[0]"),
        (Trellis { state_steps: vec![0, 0, 2], ..trellis() }, "state_steps[2] is 2"),
        (Trellis { state_steps: vec![0], ..trellis() }, "state_steps"),
        (Trellis { start_states: vec![3], ..trellis() }, "start_states[0] is 3"),
        (Trellis { end_states: vec![0, 3], ..trellis() }, "end_states[1] is 3"),
    ];
    let all_ridges = [
        (Ridges { objective: 0, ..ridges() }, "objective"),
        (Ridges { count: 65, ..ridges() }, "count is 65"),
        (Ridges { min_gap: Some(0), ..ridges() }, "min_gap is 0"),
        (Ridges { min_gap: Some(4), ..ridges() }, "max_gap is 3"),
        (Ridges { step_penalty: -1.0, ..ridges() }, "step_penalty is -1"),
    ];
    let trellises = trellises.map(|(options, cause)| (Problem::Trellis(options), cause));
    for (problem, cause) in all_ridges
        .map(|(options, cause)| (Problem::Ridges(options), cause))
        .into_iter()
        .chain(trellises)
    {
        let job = proto::Job { problem: Some(problem), ..descent(text("1 2")) };
        let error = solve(&job.encode_to_vec()).unwrap_err().to_proto();
        assert!(
            error.code() == ErrorCode::InvalidArgument && error.message.contains(cause),
            "{error:?}"
        );
    }
}

#[test]
fn malformed_jobs_are_invalid_arguments_that_name_the_cause() {
    let one = || descent(text("1"));
    let posing = |problem| proto::Job { problem: Some(problem), ..one() };
    let uint8 = CellType::Uint8 as i32;
    let cases = [
        (proto::Job { problem: None, ..one() }, "no problem"),
        (proto::Job { grid: None, ..one() }, "no grid"),
        (descent(Grid { rows: 1, cols: 1, ..Default::default() }), "no grid"),
        (descent(Grid { cells: vec![1], cols: 1, ..text("1") }), "both cells and text"),
        (descent(Grid { cells: vec![1], ..Default::default() }), "grid.cells needs cols"),
        (
            descent(Grid { cells: vec![1, 2, 3], cols: 2, ..Default::default() }),
            "3 cells do not fill whole rows of 2",
        ),
        (
            descent(Grid { real_cells: vec![1.0; 4], rows: 3, cols: 2, ..Default::default() }),
            "grid.rows is 3, but the cells have 2",
        ),
        (descent(Grid { cols: 3, ..text("1 2") }), "grid.cols is 3"),
        (descent(Grid { packed_type: uint8, ..text("1") }), "describes only grid.packed"),
        (descent(packed(1, 2, 0, b"ab")), "needs packed_type"),
        (descent(packed(0, 2, uint8, b"ab")), "needs rows and cols"),
        (descent(packed(1, 3, uint8, b"ab")), "take 3 bytes, but 2 were given"),
        (descent(packed(u32::MAX, u32::MAX, CellType::Float64 as i32, b"ab")), "past the limit"),
        (descent(packed(1, 2, 10, b"ab")), "grid.packed_type is 10"),
        (descent(packed(1, 2, -1, b"ab")), "grid.packed_type is -1"),
        (descent(text(&"[".repeat(100_000))), "line 1, column 3"),
        (descent(text(&format!("1 {}", "\u{1b}w".repeat(10_000)))), "line 1, column 3"),
        (
            posing(Problem::Descent(Descent { objective: 3, ..Default::default() })),
            "descent.objective is 3",
        ),
        (
            posing(Problem::Descent(Descent { start_col: Some(1), ..Default::default() })),
            "start_col is 1",
        ),
        (
            posing(Problem::Descent(Descent { end_col: Some(7), ..Default::default() })),
            "end_col is 7",
        ),
        (
            posing(Problem::Descent(Descent { step_penalty: -1e300, ..Default::default() })),
            "step_penalty is -1e300",
        ),
        (
            posing(Problem::Descent(Descent { step_penalty: f64::NAN, ..Default::default() })),
            "step_penalty is NaN",
        ),
        (posing(Problem::Harvest(Harvest { start_cols: vec![0, 1] })), "start_cols is 1"),
        (posing(Problem::Harvest(Harvest { start_cols: vec![0; 65] })), "65 robots"),
        (
            proto::Job { grid: Some(text("1 -2")), ..posing(Problem::Harvest(Harvest::default())) },
            "row 0, column 1 is -2",
        ),
        (
            proto::Job { timeout: Some(proto::Duration { seconds: -1, nanos: 0 }), ..one() },
            "timeout is -1 s",
        ),
        (proto::Job { timeout: Some(proto::Duration { seconds: 0, nanos: -5 }), ..one() }, "-5 ns"),
        (proto::Job { id: "é".repeat(513), ..one() }, "1026 bytes"),
    ];
    let raw = [
        (vec![0x4b; 100_000], "nests groups"),
        (vec![0x12, 9, 0], "past the end"),
        (vec![0x0a, 1, 0xff], "UTF-8"),
    ];
    for (bytes, cause) in
        cases.map(|(job, cause)| (job.encode_to_vec(), cause)).into_iter().chain(raw)
    {
        let error = solve(&bytes).unwrap_err().to_proto();
        assert_eq!(error.code(), ErrorCode::InvalidArgument, "{error:?}");
        assert!(
            error.message.contains(cause) && error.message.len() < 500,
            "{error:?} should say {cause:?}"
        );
    }
}

#[test]
fn whole_numbers_too_large_to_add_are_out_of_range() {
    for cells in ["[[4611686018427387904],[1]]", "[[1e30]]"] {
        assert_eq!(
            solve(&descent(text(cells)).encode_to_vec()).unwrap_err().code(),
            ErrorCode::OutOfRange
        );
    }
}

#[test]
fn repeated_fields_may_come_unpacked_and_messages_in_parts() {
    let whole = descent(Grid { cells: vec![1, -2, 3, 4], cols: 2, ..Default::default() });
    // The grid in two parts: two packed cells, then two lone ones and an unknown field.
    let parts = b"\x12\x04\x1a\x02\x02\x03\x22\x00\x12\x08\x18\x06\x18\x08\x10\x02\x78\x01";
    assert_eq!(solve(parts).unwrap(), solve(&whole.encode_to_vec()).unwrap());

    let reals =
        |real_cells| descent(Grid { real_cells, cols: 1, ..Default::default() }).encode_to_vec();
    let lone = [&b"\x12\x09\x21"[..], &4.0f64.to_le_bytes()].concat();
    assert_eq!(
        solve(&[reals(vec![0.5]), reals(vec![2.0]), lone].concat()).unwrap(),
        solve(&reals(vec![0.5, 2.0, 4.0])).unwrap()
    );
}

#[test]
fn damaged_messages_meet_what_the_fuzz_targets_assert() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let jobs = vec![
        descent(Grid { wall: Some(2.0), transpose: true, ..text("[[1,2],[3,x]]") }),
        descent(Grid { real_cells: vec![0.5, 1e300], cols: 1, ..Default::default() }),
        proto::Job {
            with_path: true,
            problem: Some(Problem::Harvest(Harvest { start_cols: vec![1, 1, 0] })),
            ..descent(packed(2, 3, 1, b"abcdef"))
        },
        proto::Job {
            with_path: true,
            problem: Some(Problem::Trellis(trellis())),
            ..descent(packed(3, 2, 1, b"abcdef"))
        },
        proto::Job {
            with_path: true,
            problem: Some(Problem::Ridges(ridges())),
            ..descent(packed(2, 5, 1, b"abcdefedcb"))
        },
        proto::Job {
            with_path: true,
            problem: Some(Problem::Alignment(proto::Alignment {
                phrases: vec![vec![vec![1, 1], vec![]].into(), vec![vec![2]].into()],
                blank: 0,
                separator: Some(3),
                gap_penalty: Some(1.0),
                skip_penalty: Some(9.0),
            })),
            ..descent(packed(6, 4, 1, b"azaazaaaazaaaaazaaaaaaza"))
        },
        proto::Job {
            with_path: true,
            problem: Some(Problem::Warp(proto::Warp {
                objective: 2,
                steps: 2,
                band: Some(1),
                subsequence: false,
            })),
            ..descent(packed(2, 5, 1, b"abcdefedcb"))
        },
    ];
    let batch = proto::Batch { jobs: jobs.clone(), max_concurrency: 2, stop_on_error: true };
    let mut damaged = |mut bytes: Vec<u8>| {
        for _ in 0..rng.usize(..3) {
            let at = rng.usize(..bytes.len());
            bytes[at] = [rng.u8(..), bytes[at] ^ 1 << rng.u8(..8)][rng.usize(..2)];
        }
        bytes
    };
    for _ in 0..3000 {
        fuzzing::batch(&damaged(batch.encode_to_vec()));
        fuzzing::text(&damaged(b"[[1, -2.5e3], [x, 9007199254740993]]".into()));
        fuzzing::file(&damaged(b"\0\0,a,b\r\n0,\"1\",2\r\n1,3,NA\r\n".into()));
        jobs.iter().for_each(|job| fuzzing::job(&damaged(job.encode_to_vec())));
    }
}

#[test]
fn an_unknown_group_is_skipped_with_all_that_it_holds() {
    // Field 15 is a group, which holds another and what would be a job, a grid or cells outside it.
    let group = b"\x7b\x0a\x01x\x12\x01x\x18\x01\x73\x08\x01\x74\x7c";
    let job = descent(Grid { cells: vec![1, 2], cols: 2, ..Default::default() }).encode_to_vec();
    let in_grid = [&[0x12, group.len() as u8][..], group].concat();
    assert_eq!(solve(&[group, &job[..], &in_grid].concat()).unwrap(), solve(&job).unwrap());

    let batch = proto::Batch {
        jobs: vec![Default::default(); 2],
        max_concurrency: 3,
        ..Default::default()
    };
    let batch = [group, &batch.encode_to_vec()[..], group].concat();
    let scan = BatchScan::of(&batch, 10, &mut Meter::new(&mut unwatched)).unwrap();
    assert_eq!(
        (scan.jobs, scan.options.max_concurrency, scan.options.stop_on_error),
        (2, 3, false)
    );
    fuzzing::batch(&batch);
    assert!(solve(&[&job[..], b"\x7b\x74"].concat()).is_err());
}

#[test]
fn a_long_list_of_options_is_charged_and_can_be_stopped_as_it_is_decoded() {
    let robots = Problem::Harvest(Harvest { start_cols: vec![0; 4_000_000] });
    let job = proto::Job { problem: Some(robots), ..descent(text("1")) };
    assert_eq!(solve(&job.encode_to_vec()), Err(crate::Stopped.into()));
}
