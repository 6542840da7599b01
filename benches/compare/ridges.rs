//! Ridges in a spectrogram, beside thinhpf's cut and ssqueezepy's one ridge after another.

use gridpath::{Checkpoint, Grid, Objective, Ridges, RidgesSolution, Stopped, Total};
use serde_json::{Value, from_value, json};

use crate::outside::output;
use crate::peers::python;
use crate::report::{by_turns, duration, ratio, row, table, time_for};

const FRAMES: usize = 600;
const TONES: usize = 3;
const MIN_GAP: u32 = 4;
const MAX_STEP: u32 = 4;
const STEP_PENALTY: i64 = 30;
/// A point counts as on a tone if it is within this many bins of it.
const NEAR_BINS: f64 = 2.0;

/// Each workload's name, and the standard deviation of its noise.
const WORKLOADS: [(&str, f64); 4] = [
    ("tones, noise 0.5", 0.5),
    ("tones, noise 2", 2.0),
    ("tones, noise 3", 3.0),
    ("pure noise", 100.0),
];

/// What `benches/ridges_peers.py` makes and measures.
struct Spectrogram {
    costs: Vec<i32>,
    bins: usize,
    true_bins: [Vec<f64>; TONES],
    answer: Value,
}

impl Spectrogram {
    fn new(noise: f64, frames: usize, with_peers: bool) -> Self {
        let task = json!({
            "noise": noise,
            "frames": frames,
            "min_gap": MIN_GAP,
            "max_step": MAX_STEP,
            "step_penalty": STEP_PENALTY,
            "with_peers": with_peers,
        });
        let mut script = python("ridges_peers.py").expect("benches/run sets up Python");
        let mut answer: Value =
            serde_json::from_str(&output(script.arg(task.to_string())).0).unwrap();
        let costs: Vec<i32> = from_value(answer["costs"].take()).unwrap();
        let true_bins = from_value(answer["true_bins"].take()).unwrap();
        Self { bins: costs.len() / frames, costs, true_bins, answer }
    }

    fn grid(&self) -> Grid<'_> {
        Grid::new(&self.costs, self.bins).unwrap()
    }

    /// One turn of gridpath: its best time, and its answer.
    fn solve(&self) -> (f64, RidgesSolution) {
        time_for(1.0, || ridges().solve(&self.grid()).unwrap().unwrap())
    }

    /// A peer's time, and each of its ridges' bins.
    fn found_by(&self, peer: &str) -> (f64, Vec<Vec<u32>>) {
        let found = &self.answer[peer];
        (found["seconds"].as_f64().unwrap(), from_value(found["ridges"].clone()).unwrap())
    }

    fn total(&self, ridge: &[u32]) -> i64 {
        let frames = self.costs.chunks(self.bins).zip(ridge);
        let cells = frames.map(|(frame, &bin)| i64::from(frame[bin as usize]));
        let squares = ridge.windows(2).map(|step| i64::from(step[0].abs_diff(step[1])).pow(2));
        cells.sum::<i64>() + STEP_PENALTY * squares.sum::<i64>()
    }

    /// The share of points on their own tone, when ridges are paired with tones in the best way.
    fn accuracy(&self, ridges: &[Vec<u32>]) -> String {
        let hits = |(ridge, tone): (&Vec<u32>, usize)| {
            let points = ridge.iter().zip(&self.true_bins[tone]);
            points.filter(|&(&bin, truth)| (f64::from(bin) - truth).abs() <= NEAR_BINS).count()
        };
        let pairings = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        let most = pairings.map(|tones| ridges.iter().zip(tones).map(hits).sum::<usize>());
        let points = TONES * self.true_bins[0].len();
        format!("{:.0}%", 100.0 * most.into_iter().max().unwrap() as f64 / points as f64)
    }

    fn bytes_a_ridge_and_cell(&self) -> String {
        let mut asked = Refusal::default();
        ridges().solve_with(&self.grid(), &mut asked).unwrap_err();
        let bytes = asked.bytes as f64 / (TONES * self.costs.len()) as f64;
        format!("{bytes:.0}")
    }
}

/// Ridges ask for all their memory at once, so refusing it tells how much that is.
#[derive(Default)]
struct Refusal {
    bytes: usize,
}

impl Checkpoint for Refusal {
    fn check(&mut self) -> Result<(), Stopped> {
        panic!("the work began before its memory was asked for")
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        self.bytes = total_bytes;
        Err(Stopped)
    }
}

fn ridges() -> Ridges {
    Ridges::new()
        .objective(Objective::Min)
        .count(TONES as u32)
        .min_gap(MIN_GAP)
        .max_step(MAX_STEP)
        .step_penalty(STEP_PENALTY as f64)
        .with_path(true)
}

pub fn compare() {
    against_peers();
    growth();
}

fn against_peers() {
    table(
        "Three ridges in 600 frames x 257 bins",
        &[
            "workload",
            "gridpath",
            "thinhpf's cut",
            "speed-up",
            "ssqueezepy",
            "speed-up",
            "on their own tone",
            "ssqueezepy's",
        ],
    );
    for (workload, noise) in WORKLOADS {
        let spectrogram = Spectrogram::new(noise, FRAMES, true);
        let (seconds, solution) = spectrogram.solve();
        let (cut_seconds, cut) = spectrogram.found_by("thinhpf");
        let (greedy_seconds, greedy) = spectrogram.found_by("ssqueezepy");
        let cut_total = cut.iter().map(|ridge| spectrogram.total(ridge)).sum();
        assert_eq!(solution.total, Total::Exact(cut_total), "thinhpf disagrees on {workload}");
        let found: Vec<_> = solution.ridges.into_iter().map(|ridge| ridge.cols).collect();
        row!(
            workload,
            duration(seconds),
            duration(cut_seconds),
            ratio(cut_seconds / seconds),
            duration(greedy_seconds),
            ratio(greedy_seconds / seconds),
            spectrogram.accuracy(&found),
            spectrogram.accuracy(&greedy),
        );
    }
}

fn growth() {
    table(
        "Ridges at ten times the rows",
        &["workload", "600 frames", "6,000 frames", "ratio", "bytes a ridge and cell"],
    );
    for (workload, noise) in [WORKLOADS[1], WORKLOADS[3]] {
        let [short, long] =
            [FRAMES, 10 * FRAMES].map(|frames| Spectrogram::new(noise, frames, false));
        let [base, seconds] = by_turns([&mut || short.solve().0, &mut || long.solve().0]);
        row!(
            workload,
            duration(base),
            duration(seconds),
            ratio(seconds / base),
            long.bytes_a_ridge_and_cell()
        );
    }
}
