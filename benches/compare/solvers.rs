//! Each solver beside its textbook twin, its peers, and a plain read of its cells.

use std::collections::HashSet;
use std::hint::black_box;

use gridpath::{Booster, Cell, Descent, Grid, Harvest, Objective};

use crate::peers::{Peers, Timing};
use crate::report::{by_turns, duration, plain_read, ratio, row, table, time};
use crate::{grids, textbook};

/// Solves cells of a given width, validation included. Answers are floats, and -1 is "no path".
pub type Solver<T> = fn(&[T], usize) -> f64;

pub fn grid<T: Cell>(cells: &[T], cols: usize) -> Grid<'_> {
    Grid::new(black_box(cells), black_box(cols)).unwrap()
}

/// Both totals in one number.
pub fn max_and_min<T: Cell>(cells: &[T], cols: usize) -> f64 {
    let solution = Descent::new().solve(&grid(cells, cols)).unwrap().unwrap();
    solution.max.unwrap().total.to_f64() * 1e7 + solution.min.unwrap().total.to_f64()
}

pub fn textbook_max_and_min(cells: &[u8], cols: usize) -> f64 {
    let (max, min) = textbook::descent::max_and_min(black_box(cells), black_box(cols));
    max as f64 * 1e7 + min as f64
}

pub fn min<T: Cell>(descent: Descent, cells: &[T], cols: usize) -> f64 {
    let solution = descent.objective(Objective::Min).solve(&grid(cells, cols));
    black_box(solution.unwrap().unwrap().min.unwrap()).total.to_f64()
}

pub fn min_with_path<T: Cell>(cells: &[T], cols: usize) -> f64 {
    min(Descent::new().with_path(true), cells, cols)
}

pub fn textbook_min_with_path(cells: &[u8], cols: usize) -> f64 {
    black_box(textbook::descent::min_with_path::<u8, i64>(black_box(cells), black_box(cols))).0
        as f64
}

pub fn jumps<T: Cell>(cells: &[T], cols: usize) -> f64 {
    Booster::new().solve(&grid(cells, cols)).unwrap().map_or(-1.0, |solution| solution.jumps.into())
}

pub fn textbook_jumps<T: Copy + Into<i64>>(cells: &[T], cols: usize) -> f64 {
    textbook::booster::fewest_jumps(black_box(cells), black_box(cols)).map_or(-1.0, f64::from)
}

pub fn two_robots<T: Cell>(cells: &[T], cols: usize) -> f64 {
    Harvest::new().solve(&grid(cells, cols)).unwrap().unwrap().total.to_f64()
}

pub fn textbook_two_robots(cells: &[u8], cols: usize) -> f64 {
    textbook::harvest::most_for_two(black_box(cells), black_box(cols)) as f64
}

pub fn eight_robots<T: Cell>(cells: &[T], cols: usize) -> f64 {
    let harvest = Harvest::new().start_cols(grids::evenly_spaced(8, cols));
    harvest.solve(&grid(cells, cols)).unwrap().unwrap().total.to_f64()
}

pub fn fractions(cells: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..cells).map(|_| rng.f32()).collect()
}

pub fn compare() {
    let mut race = Race { peers: Peers::start(), all_peers: Vec::new() };
    table(
        "Solvers",
        &[
            "workload",
            "gridpath",
            "textbook",
            "over the textbook",
            "over the fastest peer",
            "time over a plain read",
        ],
    );

    let (tall, square) = (grids::uniform(100_000, 3, 0..=9), grids::uniform(4096, 4096, 0..=255));
    race.run(
        "descent 100,000 x 3 u8, max and min",
        (&tall, 3),
        max_and_min,
        Some(textbook_max_and_min),
        Some("max_and_min"),
    );
    race.run(
        "descent 4096² u8, max and min",
        (&square, 4096),
        max_and_min,
        Some(textbook_max_and_min),
        Some("max_and_min"),
    );
    race.run(
        "descent 4096² u8, min with path",
        (&square, 4096),
        min_with_path,
        Some(textbook_min_with_path),
        Some("min_with_path"),
    );
    let textbook_reals: Solver<f32> = |cells, cols| {
        black_box(textbook::descent::min_with_path(black_box(cells), black_box(cols))).0
    };
    race.run(
        "descent 4096² f32, min with path",
        (&fractions(4096 * 4096), 4096),
        min_with_path,
        Some(textbook_reals),
        Some("min_with_path"),
    );

    let (long, short) =
        (grids::uniform::<u16>(300, 300, 1..=300), grids::uniform::<u8>(2000, 2000, 1..=3));
    race.run("booster 300², 1..300", (&long, 300), jumps, Some(textbook_jumps), Some("jumps"));
    race.run("booster 2000², 1..3", (&short, 2000), jumps, Some(textbook_jumps), Some("jumps"));
    race.run(
        "booster 1000², long jumps, no path",
        (&grids::unreachable_goal(1000), 1000),
        jumps,
        Some(textbook_jumps),
        None,
    );

    let (small, large, tall) =
        (grids::ridge(70, 70), grids::ridge(512, 512), grids::uniform(4096, 64, 0..=100));
    race.run(
        "harvest 70², ridge",
        (&small, 70),
        two_robots,
        Some(textbook_two_robots),
        Some("two_robots"),
    );
    race.run(
        "harvest 512², ridge",
        (&large, 512),
        two_robots,
        Some(textbook_two_robots),
        Some("two_robots"),
    );
    race.run(
        "harvest 4096 x 64",
        (&tall, 64),
        two_robots,
        Some(textbook_two_robots),
        Some("two_robots"),
    );
    race.run(
        "harvest 512², ridge, 8 robots",
        (&large, 512),
        eight_robots,
        None,
        Some("eight_robots"),
    );

    if race.peers.is_none() {
        return println!("\nThe peers were not run; benches/run installs and runs them.");
    }
    table("Peers", &["workload", "peers, fastest first"]);
    race.all_peers.iter().for_each(|(workload, peers)| row!(workload, peers));
}

struct Race {
    peers: Option<Peers>,
    all_peers: Vec<(&'static str, String)>,
}

impl Race {
    /// `peers` names a task of `benches/peers.py`.
    fn run<T: Cell + bytemuck::Pod>(
        &mut self,
        workload: &'static str,
        (cells, cols): (&[T], usize),
        solve: Solver<T>,
        textbook: Option<Solver<T>>,
        peers: Option<&str>,
    ) {
        let answer = solve(cells, cols);
        let mut timings: Vec<Timing> = Vec::new();
        let [ours, read, theirs, fastest_peer] = by_turns([
            &mut || time(|| solve(cells, cols)).0,
            &mut || plain_read(cells),
            &mut || {
                let Some(solve) = textbook else { return f64::INFINITY };
                let (seconds, expected) = time(|| solve(cells, cols));
                assert_eq!(answer, expected, "{workload}");
                seconds
            },
            &mut || {
                let so_slow_that_once_will_do = timings.iter().any(|timing| timing.seconds > 10.0);
                if let (Some(task), Some(peers), false) =
                    (peers, &mut self.peers, so_slow_that_once_will_do)
                {
                    timings.extend(peers.time(task, cells, cols));
                }
                timings.iter().map(|timing| timing.seconds).fold(f64::INFINITY, f64::min)
            },
        ]);
        let (textbook_time, over_textbook) =
            textbook.map_or_else(Default::default, |_| (duration(theirs), ratio(theirs / ours)));
        let over_peers = peers.filter(|_| self.peers.is_some()).map_or_else(String::new, |_| {
            self.all_peers.push((workload, checked_ranking(timings, workload, answer)));
            ratio(fastest_peer / ours)
        });
        let over_read = ratio(ours / read);
        row!(workload, duration(ours), textbook_time, over_textbook, over_peers, over_read);
    }
}

/// Each peer's best time, fastest first, once its answers are seen to agree.
fn checked_ranking(mut timings: Vec<Timing>, workload: &str, answer: f64) -> String {
    for Timing { name, answer: theirs, .. } in &timings {
        // seam-carving sums in 32-bit floats, and may pick a path that is as good only there.
        let tolerance = if name == "seam-carving" && answer.fract() != 0.0 { 1e-5 } else { 0.0 };
        assert!((theirs - answer).abs() <= tolerance * answer, "{workload}: {name} says {theirs}");
    }
    timings.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let mut seen = HashSet::new();
    let best = timings.iter().filter(|timing| seen.insert(&timing.name));
    best.map(|timing| format!("{} {}", timing.name, duration(timing.seconds)))
        .collect::<Vec<_>>()
        .join(", ")
}
