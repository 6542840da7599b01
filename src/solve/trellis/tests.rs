use fastrand::Rng;
use proptest::prelude::*;

use super::textbook::{Model, min_with_path};
use super::*;
use crate::Solver;
use crate::solve::samples::{Sample, at_every_level, forced_pruning, seeded, size};

/// The lowest cost in quarters, so that fractional penalties stay exact, and its path.
type Best = Option<(i128, Vec<u32>)>;

const FORBIDDEN: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

/// Writes out a trellis, with each penalty as `convert` gives it.
fn model<Sum>(trellis: &Trellis, cols: usize, convert: impl Fn(f64) -> Sum) -> Model<Sum> {
    let states = if trellis.state_cols.is_empty() { cols } else { trellis.state_cols.len() };
    let sources = |state: usize| {
        let table =
            &trellis.steps[trellis.state_steps.get(state).map_or(0, |&table| table as usize)];
        let steps =
            table.penalties.iter().enumerate().rev().filter(|(_, penalty)| penalty.is_finite());
        steps
            .map(|(index, &penalty)| {
                (state as i64 - i64::from(table.first) - index as i64, penalty)
            })
            .filter(|(source, _)| (0..states as i64).contains(source))
            .map(|(source, penalty)| (source as usize, convert(penalty)))
            .collect()
    };
    let allowed = |listed: &[u32]| {
        (0..states).filter(|&state| listed.is_empty() || listed.contains(&(state as u32))).collect()
    };
    Model {
        state_cols: (0..states as u32)
            .map(|state| trellis.col_of(state).unwrap() as usize)
            .collect(),
        sources: (0..states).map(sources).collect(),
        starts: allowed(&trellis.start_states),
        ends: if trellis.ends_in_last_state {
            vec![states - 1]
        } else {
            allowed(&trellis.end_states)
        },
    }
}

type Cost<'a> = &'a dyn Fn(usize, usize) -> Option<i128>;

fn by_textbook(model: &Model<i128>, rows: usize, cost: Cost) -> Best {
    min_with_path(model, rows, cost)
}

/// Scores every sequence of states. They come in the order of the tie rule, so the first best wins.
fn search_all_paths(model: &Model<i128>, rows: usize, cost: Cost) -> Best {
    let states = model.state_cols.len();
    let score = |code: usize| {
        let path: Vec<usize> =
            (0..rows as u32).map(|row| code / states.pow(row) % states).collect();
        if !model.starts.contains(&path[0]) || !model.ends.contains(&path[rows - 1]) {
            return None;
        }
        let cells = (0..rows).map(|row| cost(row, model.state_cols[path[row]]));
        let penalties = path.windows(2).map(|step| {
            model.sources[step[1]].iter().find(|(source, _)| *source == step[0]).map(|step| step.1)
        });
        let total = cells.chain(penalties).sum::<Option<i128>>()?;
        Some((total, path.into_iter().map(|state| state as u32).collect()))
    };
    (0..states.pow(rows as u32)).filter_map(score).min_by_key(|(total, _)| *total)
}

/// Holds every encoding of the sample, at every level, to the oracle. Returns whether it has a
/// path.
fn check(
    sample: &Sample,
    trellis: &Trellis,
    rng: &mut Rng,
    oracle: fn(&Model<i128>, usize, Cost) -> Best,
) -> bool {
    let sign = if trellis.objective == Objective::Max { -1 } else { 1 };
    let cost = |row, col| sample.at(row, col).map(|cell| 4 * sign * i128::from(cell));
    let model = model(trellis, sample.cols, |penalty| (4.0 * penalty) as i128);
    let best = oracle(&model, sample.rows(), &cost);
    let mut penalties = trellis.steps.iter().flat_map(|table| &table.penalties);
    let whole = penalties.all(|penalty| !penalty.is_finite() || penalty.fract() == 0.0);
    let fits_a_float = sample.cells.iter().flatten().all(|cell| cell.abs() < 1 << 36);
    for grid in sample.encodings(rng) {
        let exact = whole && grid.is_exact();
        let with_path = rng.u8(..4) > 0;
        if !exact && !fits_a_float {
            continue;
        }
        let expected = best.as_ref().map(|(cost, path)| TrellisSolution {
            total: match exact {
                true => Total::Exact((sign * cost / 4) as i64),
                false => Total::Real((sign * cost) as f64 / 4.0),
            },
            states: if with_path { path.clone() } else { Vec::new() },
        });
        let trellis = trellis.clone().with_path(with_path);
        let found = at_every_level(|level, meter| trellis.run(&grid, level, meter));
        assert_eq!(found, Ok(expected), "{grid:?}, {trellis:?}");
    }
    best.is_some()
}

fn random_sample(rng: &mut Rng, rows: usize, cols: usize) -> Sample {
    let huge = (1 << 61) / rows as i64;
    let ranges =
        [(0, 0), (0, 1), (-9, 9), (0, 255), (-30_000, 30_000), (0, (1 << 32) - 1), (-huge, huge)];
    let (least, greatest) = ranges[rng.usize(..ranges.len())];
    let walls = [0, 0, 3, 30][rng.usize(..4)];
    Sample::random(rng, rows, cols, least, greatest).with_walls(rng, walls)
}

/// A table of at most `widest` steps: flat, convex, irregular, or mostly forbidden.
fn random_table(rng: &mut Rng, widest: usize) -> StepTable {
    let widest = [widest.min(4), widest, widest][rng.usize(..3)];
    let width = rng.usize(1..=widest);
    // Most tables hold the step of 0. The others only ever move one way.
    let first = if rng.u8(..5) > 0 { -rng.i32(0..width as i32) } else { rng.i32(-3..=3) };
    let unit = [0.25, 1.0, 1.0, 1.0, 100_000.0][rng.usize(..5)];
    let shape = rng.u8(..5);
    let mut penalty = rng.i32(-2..=2);
    let mut slope = -rng.i32(0..=width as i32 / 4);
    let mut next = || match shape {
        0 => f64::from(penalty),
        1 | 2 => {
            slope += i32::from(rng.u8(..3) == 0);
            penalty += slope;
            f64::from(penalty)
        }
        _ if rng.u8(..10) < [1, 7][usize::from(shape - 3)] => FORBIDDEN[rng.usize(..3)],
        _ => f64::from(rng.i32(-2..=5)),
    };
    StepTable::new(first, (0..width).map(|_| unit * next()).collect::<Vec<_>>())
}

fn random_list(rng: &mut Rng, len: usize, below: usize) -> Vec<u32> {
    (0..len).map(|_| rng.u32(..below as u32)).collect()
}

fn random_trellis(rng: &mut Rng, cols: usize, most_states: usize, widest: usize) -> Trellis {
    let mapped = if rng.bool() { rng.usize(1..=most_states) } else { 0 };
    let states = if mapped > 0 { mapped } else { cols };
    let tables = [1, 1, 1, 2, 3, 9][rng.usize(..6)];
    let chosen = if rng.u8(..8) > 0 && tables > 1 { states } else { 0 };
    let [starts, ends] = [(); 2].map(|()| [0, 1, 3][rng.usize(..3)]);
    Trellis::new()
        .objective([Objective::Max, Objective::Min][rng.usize(..2)])
        .state_cols(random_list(rng, mapped, cols))
        .steps((0..tables).map(|_| random_table(rng, widest)).collect::<Vec<_>>())
        .state_steps(random_list(rng, chosen, tables))
        .start_states(random_list(rng, starts, states))
        .end_states(random_list(rng, ends, states))
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn every_mixture_of_options_agrees_with_a_search_of_all_paths(rows in 1..=5usize, cols in 1..=5usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        for _ in 0..3 {
            check(&random_sample(rng, rows, cols), &random_trellis(rng, cols, 5, 11), rng, search_all_paths);
        }
    }

    #[test]
    fn short_steps_down_many_rows_agree_with_the_textbook(rows in size(200), cols in size(200), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        check(&random_sample(rng, rows, cols), &random_trellis(rng, cols, 200, 4), rng, by_textbook);
    }

    #[test]
    fn a_few_states_down_many_rows_agree_with_the_textbook(rows in size(600), cols in 1..=8usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        check(&random_sample(rng, rows, cols), &random_trellis(rng, cols, 8, 15), rng, by_textbook);
    }

    #[test]
    fn wide_tables_agree_with_the_textbook(rows in size(12), cols in size(300), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        check(&random_sample(rng, rows, cols), &random_trellis(rng, cols, 300, 200), rng, by_textbook);
    }
}

#[test]
fn alignments_agree_with_the_textbook() {
    let rng = &mut Rng::with_seed(1);
    for (frames, tokens) in [(1, 1), (40, 12), (200, 90), (400, 150)] {
        let scores = Sample::random(rng, frames, tokens, -50, 0);
        assert!(check(&scores, &Trellis::monotonic(), rng, by_textbook));
        let ctc = Trellis::ctc(&random_list(rng, tokens, 4), 4).unwrap();
        assert!(check(&Sample::random(rng, frames, 5, -50, 0), &ctc, rng, by_textbook));
    }
}

#[test]
fn staying_or_advancing_past_a_few_walls_agrees_with_the_textbook() {
    let rng = &mut Rng::with_seed(9);
    for _ in 0..60 {
        let tokens = rng.usize(17..80);
        let frames = rng.usize(tokens..200);
        let mut scores = Sample::random(rng, frames, tokens, -3, 0);
        for _ in 0..rng.u8(..3) {
            scores.cells[rng.usize(..frames * tokens)] = None;
        }
        let unpinned =
            Trellis::new().objective(Objective::Min).steps([StepTable::new(0, [0.0; 2])]);
        check(&scores, &Trellis::monotonic(), rng, by_textbook);
        check(&scores, &unpinned, rng, by_textbook);
    }
}

#[test]
fn a_cone_narrower_than_the_row_is_traced_by_every_method() {
    let rng = &mut Rng::with_seed(2);
    let convex = |first: i32, width| {
        StepTable::new(first, (0..width).map(|step| f64::from(step * step)).collect::<Vec<_>>())
    };
    let irregular = |rng: &mut Rng, width| {
        StepTable::new(-40, (0..width).map(|_| f64::from(rng.i32(0..9))).collect::<Vec<_>>())
    };
    for (rows, states, tables) in [
        (70, 900, vec![StepTable::new(-2, [1.0; 12])]),
        (67, 3600, vec![convex(-3, 51)]),
        (4, 1200, vec![irregular(rng, 1100)]),
        (
            5,
            900,
            vec![convex(-9, 80), StepTable::new(-1, [0.0; 70]), irregular(rng, 90), convex(0, 3)],
        ),
    ] {
        let trellis = Trellis::new()
            .objective(Objective::Min)
            .state_cols(random_list(rng, states, 50))
            .state_steps(random_list(rng, states, tables.len()))
            .steps(tables)
            .start_states([states as u32 / 2, states as u32 / 3]);
        let sample = Sample::random(rng, rows, 50, 0, 1 << 20).with_walls(rng, 3);
        assert!(check(&sample, &trellis, rng, by_textbook));
    }
}

#[test]
fn a_job_too_large_to_keep_every_sum_of_is_traced_like_a_small_one() {
    let rng = &mut Rng::with_seed(5);
    let squares = |first: i32| {
        StepTable::new(
            first,
            (first..first + 51).map(|step| f64::from(step * step)).collect::<Vec<_>>(),
        )
    };
    let trellis = Trellis::new()
        .state_cols(random_list(rng, 2200, 50))
        .steps([squares(-9)])
        .end_states([700]);
    // These cells need sums of 64 bits, and no float holds them.
    let sample = Sample::random(rng, 1000, 50, -(1 << 51), 1 << 51).with_walls(rng, 20);
    assert!(check(&sample, &trellis, rng, by_textbook));
}

#[test]
fn rows_wider_than_a_tile_agree_with_the_textbook() {
    let rng = &mut Rng::with_seed(3);
    let trellis =
        Trellis::new().objective(Objective::Max).steps([StepTable::new(-1, [1.0, 0.0, 2.0, 2.0])]);
    let sample = Sample::random(rng, 4, 9000, 0, 99);
    for trellis in [trellis.clone().state_cols(random_list(rng, 8500, 9000)), trellis] {
        assert!(check(&sample, &trellis, rng, by_textbook));
    }
}

#[test]
fn fractions_are_best_up_to_rounding() {
    let rng = &mut Rng::with_seed(4);
    let rows = 70;
    let cols = 200;
    let cells: Vec<f32> = (0..rows * cols).map(|_| 9.0 * rng.f32()).collect();
    let grid = Grid::new(&cells, cols).unwrap();
    let shapes: [fn(f64) -> f64; 4] = [
        |length| 0.1 * length.abs(),
        |length| -(78.0 - length.abs()).ln(),
        |length| length.abs().sqrt(),
        // One huge penalty must not make the rest pass for convex.
        |length| if length == -77.0 { 1e30 } else { length.sin() },
    ];
    for shape in shapes {
        let penalties: Vec<f64> = (-77..=77).map(|length| shape(length.into())).collect();
        let trellis = Trellis::new()
            .objective(Objective::Min)
            .steps([StepTable::new(-77, penalties)])
            .with_path(true);
        let cost = |row, col| Some(f64::from(cells[row * cols + col]));
        let (total, states) =
            min_with_path(&model(&trellis, cols, |penalty| penalty), rows, cost).unwrap();
        let found =
            at_every_level(|level, meter| trellis.run(&grid, level, meter)).unwrap().unwrap();
        assert!((found.total.to_f64() - total).abs() < 1e-9, "{} for {total}", found.total);
        assert_eq!(found.states, states);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn pruning_changes_no_answer_of_ctc(tokens in size(90), spare_frames in size(200), cols in 2..9usize, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let ctc = Trellis::ctc(&random_list(rng, tokens, cols - 1), cols as u32 - 1).unwrap().with_path(rng.u8(..4) > 0);
        let sample = random_sample(rng, tokens + spare_frames - 1, cols);
        let is_small = sample.cells.iter().flatten().all(|cell| cell.abs() < 1 << 36);
        for grid in sample.encodings(rng).iter().filter(|grid| grid.is_exact() || is_small) {
            let [swept, pruned] = [None, Some(forced_pruning(rng))].map(|tuning| {
                at_every_level(|level, meter| ctc.run_tuned(grid, level, tuning, meter))
            });
            assert_eq!(pruned, swept, "{grid:?}");
        }
    }

    #[test]
    fn a_table_for_each_state_agrees_with_the_textbook(rows in size(40), states in size(100), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let widest = [4, 60, 2 * states][rng.usize(..3)];
        let trellis = random_trellis(rng, states, states, 1);
        let states_in_use = if trellis.state_cols.is_empty() { states } else { trellis.state_cols.len() };
        let trellis = trellis
            .steps((0..states_in_use).map(|_| random_table(rng, widest)).collect::<Vec<_>>())
            .state_steps(random_list(rng, states_in_use, states_in_use));
        check(&random_sample(rng, rows, states), &trellis, rng, by_textbook);
    }

    #[test]
    fn the_reason_for_no_path_is_true(rows in size(30), cols in size(40), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let trellis = random_trellis(rng, cols, 40, 4);
        let sample = Sample::random(rng, rows, cols, 0, 9).with_walls(rng, 30);
        let closed = model(&trellis, cols, |_| 0);
        let open = model(&trellis.clone().end_states([]), cols, |_| 0);
        let has_path = |model, rows| min_with_path(model, rows, |row, col| sample.at(row, col)).is_some();
        let fits = |rows| min_with_path(&closed, rows, |_, _| Some(0)).is_some();
        for grid in sample.encodings(rng).iter().filter(|_| !has_path(&closed, rows)) {
            let reason = trellis.explain_no_path(grid, &mut unwatched).unwrap();
            let words = match (1..=rows).position(|rows| !has_path(&open, rows)) {
                _ if reason.contains("frames") => format!("at least {} frames", (1..99).find(|&rows| fits(rows)).unwrap()),
                Some(0) => "start in row 0".into(),
                Some(row) => format!("reaches row {row}"),
                None => "none ends".into(),
            };
            assert!(reason.contains(&words), "{reason}, not {words}");
        }
    }
}

#[test]
fn a_matrix_is_traced_through_cones_narrower_than_its_rows() {
    let rng = &mut Rng::with_seed(6);
    let states = 2500;
    let table = |_| {
        StepTable::new(-20, (0..50).map(|_| f64::from(rng.i32(0..9)) + 0.25).collect::<Vec<_>>())
    };
    let trellis = Trellis::new()
        .steps((0..states).map(table).collect::<Vec<_>>())
        .state_steps((0..states as u32).collect::<Vec<_>>());
    let sample = Sample::random(rng, 70, states, 0, 1 << 20).with_walls(rng, 3);
    assert!(check(&sample, &trellis, rng, by_textbook));
}
