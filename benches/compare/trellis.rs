//! The trellis beside its textbook twin, and the peers in `benches/trellis_peers.py`.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use fastrand::Rng;
use gridpath::{Descent, Grid, StepTable, Trellis};

use crate::report::{by_turns, duration, ratio, row, table, time};
use crate::textbook::trellis::{Model, min_with_path};

const VOCABULARY: usize = 32;

/// A trellis for the highest total, in each form that a contender needs.
struct Workload {
    name: String,
    trellis: Trellis,
    model: Model<f64>,
    /// As the peers store them, in rows of `cols`. Frames run along the rows if `transposed`.
    cells: Vec<f32>,
    cols: usize,
    transposed: bool,
    task: &'static str,
    numbers: Vec<u32>,
}

pub fn log_probs(len: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(1);
    (0..len).map(|_| -9.0 * rng.f32()).collect()
}

pub fn tokens(len: usize) -> Vec<u32> {
    let mut rng = Rng::with_seed(2);
    (0..len).map(|_| rng.u32(1..VOCABULARY as u32)).collect()
}

fn ctc(frames: usize, states: usize) -> Workload {
    let tokens = tokens(states / 2);
    let label = |state: usize| if state % 2 == 1 { tokens[state / 2] as usize } else { 0 };
    let sources = |state: usize| {
        let longest = if state >= 2 && label(state) != label(state - 2) { 2 } else { 1 };
        (state.saturating_sub(longest)..=state).map(|source| (source, 0.0)).collect()
    };
    Workload {
        name: format!("CTC, {frames} frames x {states} states"),
        trellis: Trellis::ctc(&tokens, 0).unwrap(),
        model: Model {
            state_cols: (0..states).map(label).collect(),
            sources: (0..states).map(sources).collect(),
            starts: vec![0, 1],
            ends: vec![states - 2, states - 1],
        },
        cells: log_probs(frames * VOCABULARY),
        cols: VOCABULARY,
        transposed: false,
        task: "ctc",
        numbers: tokens,
    }
}

fn pitch(frames: usize, bins: usize, reach: usize) -> Workload {
    let weight = |from: usize, to: usize| (reach + 1 - from.abs_diff(to)) as f64;
    let neighbours = |bin: usize| bin.saturating_sub(reach)..bins.min(bin + reach + 1);
    let mut cells = log_probs(bins * frames);
    for (bin, scores) in cells.chunks_mut(frames).enumerate() {
        let log_sum = neighbours(bin).map(|to| weight(bin, to)).sum::<f64>().ln() as f32;
        scores[..frames - 1].iter_mut().for_each(|score| *score -= log_sum);
    }
    let penalties: Vec<f64> = (0..=2 * reach).map(|to| -weight(reach, to).ln()).collect();
    let sources = |bin| neighbours(bin).map(|from| (from, -weight(from, bin).ln())).collect();
    Workload {
        name: format!("pitch, {frames} frames x {bins} bins, steps of ±{reach}"),
        trellis: Trellis::new().steps([StepTable::new(-(reach as i32), penalties)]),
        model: Model {
            state_cols: (0..bins).collect(),
            sources: (0..bins).map(sources).collect(),
            starts: (0..bins).collect(),
            ends: (0..bins).collect(),
        },
        cells,
        cols: frames,
        transposed: true,
        task: "pitch",
        numbers: vec![reach as u32],
    }
}

fn monotonic(tokens: usize, frames: usize) -> Workload {
    let sources =
        |token: usize| (token.saturating_sub(1)..=token).map(|from| (from, 0.0)).collect();
    Workload {
        name: format!("monotonic, {tokens} tokens x {frames} frames"),
        trellis: Trellis::monotonic(),
        model: Model {
            state_cols: (0..tokens).collect(),
            sources: (0..tokens).map(sources).collect(),
            starts: vec![0],
            ends: vec![tokens - 1],
        },
        cells: log_probs(tokens * frames),
        cols: frames,
        transposed: true,
        task: "monotonic",
        numbers: Vec::new(),
    }
}

pub fn compare() {
    let mut peers = Peers::start();
    table(
        "Trellis, f32 with the path",
        &["workload", "gridpath", "over the textbook", "peer", "its time", "over the peer"],
    );
    for workload in [
        ctc(1647, 631),
        ctc(14_823, 5671),
        pitch(1000, 360, 11),
        pitch(1000, 1440, 77),
        monotonic(150, 800),
        monotonic(512, 2048),
    ] {
        race(&workload, peers.as_mut());
    }
    convex_table();
    hidden_markov_models(peers.as_mut());
}

fn race(workload: &Workload, peers: Option<&mut Peers>) {
    let Workload { name, model, cells, cols, transposed, .. } = workload;
    let trellis = workload.trellis.clone().with_path(true);
    let stored = Grid::new(cells, *cols).unwrap();
    let grid = if *transposed { stored.transposed() } else { stored };
    let solve = || trellis.solve(black_box(&grid)).unwrap().unwrap();
    let total = solve().total.to_f64();

    let index = |row, col| if *transposed { col * cols + row } else { row * cols + col };
    let cost = |row, col| Some(-f64::from(cells[index(row, col)]));
    let (textbook, best) = time(|| min_with_path(black_box(model), grid.rows(), cost).unwrap());
    assert!((total + best.0).abs() <= 1e-12 * total.abs(), "{name}: {total} for {}", -best.0);

    let task = Task { name: workload.task, cells, cols: *cols, numbers: &workload.numbers };
    let (ours, [peer, its_time, over_the_peer]) = Peers::race(peers, task, total, || time(solve).0);
    row!(name, duration(ours), ratio(textbook / ours), peer, its_time, over_the_peer);
}

fn convex_table() {
    let cells = log_probs(500 * 2000);
    let grid = Grid::new(&cells, 2000).unwrap();
    let penalties: Vec<f64> = (-1999..2000).map(|length| 0.1 * f64::from(length).abs()).collect();
    let linear = Trellis::new().steps([StepTable::new(-1999, penalties)]).with_path(true);
    let quadratic = Descent::new().max_step(1999).step_penalty(0.1).with_path(true);
    let [linear, quadratic] = by_turns([&mut || time(|| linear.solve(&grid)).0, &mut || {
        time(|| quadratic.solve_max(&grid)).0
    }]);
    table("A penalty over the whole width", &["grid", "trellis, linear", "descent, quadratic"]);
    row!("500 x 2000 f32, with the path", duration(linear), duration(quadratic));
}

/// pYIN's matrix: a triangle over 101 of 601 pitches, within the voiced states and the unvoiced
/// ones, and a hundredth of that between them.
fn pyin_weight(from: usize, to: usize) -> f64 {
    let switch = if from / 601 == to / 601 { 0.99 } else { 0.01 };
    switch * 51usize.saturating_sub((from % 601).abs_diff(to % 601)) as f64
}

/// A few candidate pitches in each frame, and the rest of its probability on the unvoiced states.
fn pyin_scores(frames: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(3);
    let mut score = |state: usize| match state {
        601.. => -7.0,
        _ if rng.u8(..200) == 0 => -1.0 - 4.0 * rng.f32(),
        _ => -80.0,
    };
    (0..frames * 1202).map(|index| score(index % 1202)).collect()
}

fn hidden_markov_models(mut peers: Option<&mut Peers>) {
    const FRAMES: usize = 2000;
    table(
        "Transition matrices, 2000 frames of f32, from the matrix to the path",
        &["model", "gridpath", "peer", "its time", "over the peer"],
    );
    let mut rng = Rng::with_seed(4);
    let dense: Vec<f64> = (0..360 * 360).map(|_| rng.f64()).collect();
    let pyin: Vec<f64> = (0..1202 * 1202).map(|at| pyin_weight(at / 1202, at % 1202)).collect();
    for (name, weights, scores) in [
        ("pYIN, 1202 states", &pyin, pyin_scores(FRAMES)),
        ("the same on noise", &pyin, log_probs(FRAMES * 1202)),
        ("360 dense states, on noise", &dense, log_probs(FRAMES * 360)),
    ] {
        let states = weights.len().isqrt();
        let mut cells = Vec::new();
        for row in weights.chunks(states) {
            let sum: f64 = row.iter().sum();
            cells.extend(row.iter().map(|weight| (weight / sum).ln() as f32));
        }
        cells.extend(scores);
        let (matrix, scores) = cells.split_at(states * states);
        let [matrix, scores] = [matrix, scores].map(|cells| Grid::new(cells, states).unwrap());
        let solve = || {
            let model = Trellis::from_matrix(&matrix).unwrap().with_path(true);
            model.solve(&scores).unwrap().unwrap().total.to_f64()
        };
        let task = Task { name: "hmm", cells: &cells, cols: states, numbers: &[] };
        let (ours, [peer, its_time, over_the_peer]) =
            Peers::race(peers.as_deref_mut(), task, solve(), || time(solve).0);
        row!(name, duration(ours), peer, its_time, over_the_peer);
    }
}

/// What the peers are asked to solve. `benches/trellis_peers.py` says what the numbers mean.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub name: &'a str,
    pub cells: &'a [f32],
    pub cols: usize,
    pub numbers: &'a [u32],
}

/// These peers need torch and a newer Python than the others, so they have their own interpreter.
pub struct Peers {
    python: Child,
    answers: BufReader<ChildStdout>,
}

impl Peers {
    pub fn start() -> Option<Self> {
        let mut python = Command::new(std::env::var_os("BENCH_TRELLIS_PYTHON")?)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/trellis_peers.py"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Some(Self { answers: BufReader::new(python.stdout.take().unwrap()), python })
    }

    /// Times `ours` and the peers by turns, and holds them to its `total`. Returns our time, and for
    /// a table the fastest peer, its time and the ratio.
    pub fn race(
        mut peers: Option<&mut Self>,
        task: Task,
        total: f64,
        mut ours: impl FnMut() -> f64,
    ) -> (f64, [String; 3]) {
        let mut fastest = (f64::INFINITY, String::new());
        let [ours, _] = by_turns([&mut ours, &mut || {
            for (peer, seconds, answer) in peers.iter_mut().flat_map(|peers| peers.time(task)) {
                // Some peers sum in `f32`, so their paths may fall a little short of the best.
                let error = (answer / total - 1.0).abs();
                assert!(error < 1e-5, "{}: {peer} got {answer} for {total}", task.name);
                if seconds < fastest.0 {
                    fastest = (seconds, peer);
                }
            }
            fastest.0
        }]);
        let (seconds, peer) = fastest;
        let beside = peers.map(|_| [peer, duration(seconds), ratio(seconds / ours)]);
        (ours, beside.unwrap_or_default())
    }

    /// Each peer's name, best time and total.
    pub fn time(
        &mut self,
        Task { name: task, cells, cols, numbers }: Task,
    ) -> Vec<(String, f64, f64)> {
        let numbers: Vec<_> = numbers.iter().map(u32::to_string).collect();
        let input = self.python.stdin.as_mut().unwrap();
        writeln!(input, "{task} {} {cols} {}", cells.len() / cols, numbers.join(" ")).unwrap();
        input.write_all(bytemuck::cast_slice(cells)).unwrap();
        let parse = |line: String| {
            let fields: Vec<_> = line.split('\t').collect();
            (fields[0].to_owned(), fields[1].parse().unwrap(), fields[2].parse().unwrap())
        };
        let lines = (&mut self.answers).lines().map(Result::unwrap);
        let timings: Vec<_> = lines.take_while(|line| !line.is_empty()).map(parse).collect();
        assert!(!timings.is_empty(), "the peers failed on {task}");
        timings
    }
}

impl Drop for Peers {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.python.wait();
    }
}
