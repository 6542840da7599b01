//! Looks for slow inputs: every problem, over its options, shapes, cell types and contents.
//!
//! It prints the worst ten, and lists on stderr all that are past ten times their problem's median.

use fastrand::Rng;
use gridpath::{
    Booster, Cell, Descent, Grid, Harvest, Objective, Ridges, Solver, StepTable, Trellis,
};

use crate::cliffs::by_columns;
use crate::grids::evenly_spaced;
use crate::report::{percentile, ratio, row, table, time_for};

const CONTENTS: [&str; 6] = ["noise", "smooth", "constant", "sparse", "outliers", "walls"];
/// The columns of a tall grid, and the rows of a wide one.
const SHORT_SIDE: usize = 16;
/// Too few columns for a vector, so that other kernels run.
const NARROW: usize = 3;
const WALL: f64 = 0.0;

/// Solves a grid, and tells whether it has a path. An error or no path would make a job look quick.
type Solve = Box<dyn Fn(&Grid) -> bool>;

/// What the options are called, and the solving with them.
type Options = (&'static str, Solve);

struct Sample {
    problem: &'static str,
    options: &'static str,
    shape: String,
    cols: usize,
    cells: String,
    nanos: f64,
}

fn solve<S: Solver>(make: impl Fn(usize) -> S + 'static) -> Solve {
    Box::new(move |grid| make(grid.cols()).solve(grid).unwrap().is_some())
}

/// Each problem, the side of its square, and its options.
fn problems() -> [(&'static str, usize, Vec<Options>); 5] {
    let seam = || Descent::new().objective(Objective::Min).with_path(true);
    let robots =
        |count, cols| Harvest::new().start_cols(evenly_spaced(count, cols)).with_path(true);
    let steps = |table: StepTable| Trellis::new().steps([table]).with_path(true);
    let ridges = |count| Ridges::new().count(count).objective(Objective::Max).with_path(true);
    [
        (
            "booster",
            512,
            vec![
                ("score", solve(|_| Booster::new())),
                ("path", solve(|_| Booster::new().with_path(true))),
            ],
        ),
        (
            "descent",
            512,
            vec![
                ("both scores", solve(|_| Descent::new())),
                ("path", solve(move |_| seam())),
                ("path, penalty", solve(move |_| seam().max_step(2).step_penalty(1.0))),
                ("path, steps of 100", solve(move |_| seam().max_step(100))),
                (
                    "path, steps of 100, penalty",
                    solve(move |_| seam().max_step(100).step_penalty(0.01)),
                ),
            ],
        ),
        (
            "harvest",
            256,
            vec![
                ("2 robots, score", solve(|_| Harvest::new())),
                ("2 robots, paths", solve(move |cols| robots(2, cols))),
                ("8 robots, paths", solve(move |cols| robots(8, cols))),
            ],
        ),
        (
            "trellis",
            512,
            vec![
                ("stay or advance", solve(move |_| steps(StepTable::new(0, [0.0; 2])))),
                (
                    "7 uneven steps",
                    solve(move |_| steps(StepTable::new(-3, [2.0, 0.0, 1.0, 0.0, 3.0, 1.0, 2.0]))),
                ),
                (
                    "CTC, a state a column",
                    solve(|cols| {
                        let tokens = Vec::from_iter(1..=cols as u32 / 2);
                        Trellis::ctc(&tokens, 0).unwrap().with_path(true)
                    }),
                ),
            ],
        ),
        (
            "ridges",
            96,
            vec![
                ("2 ridges", solve(move |_| ridges(2))),
                ("2 ridges, within 8", solve(move |_| ridges(2).max_gap(8))),
                ("3 ridges, penalty", solve(move |_| ridges(3).max_step(3).step_penalty(1.0))),
            ],
        ),
    ]
}

/// Whole numbers of 1 to 100, but for outliers, the zeros of a sparse grid, and walls.
fn content(kind: &str, rows: usize, cols: usize) -> Vec<f64> {
    let mut rng = Rng::with_seed(1);
    let cell = |index: usize| {
        let (noise, chance) = (f64::from(rng.u8(1..=100)), rng.f64());
        let (row, col) = ((index / cols) as f64, (index % cols) as f64);
        match kind {
            "smooth" => (51.0 + 49.0 * (row / 37.0).sin() * (col / 23.0).cos()).floor(),
            "constant" => 3.0,
            "sparse" if chance > 0.02 => 0.0,
            "outliers" if chance < 0.001 => 100_000.0,
            "walls" if chance < 0.03 && index >= cols && index + 1 < rows * cols => WALL,
            _ => noise,
        }
    };
    (0..rows * cols).map(cell).collect()
}

/// The cells in every type. Casts saturate, and reals get a fraction unless they must be whole.
fn in_every_type(cells: &[f64], cols: usize, are_whole: bool) -> [Grid<'static>; 9] {
    fn grid<T: Cell>(cells: &[f64], cols: usize, cast: impl Fn(f64) -> T) -> Grid<'static> {
        Grid::from_vec(cells.iter().copied().map(cast).collect(), cols).unwrap()
    }
    let scale = if are_whole { 1.0 } else { 1.01 };
    [
        grid(cells, cols, |cell| cell as u8),
        grid(cells, cols, |cell| cell as i8),
        grid(cells, cols, |cell| cell as u16),
        grid(cells, cols, |cell| cell as i16),
        grid(cells, cols, |cell| cell as u32),
        grid(cells, cols, |cell| cell as i32),
        grid(cells, cols, |cell| cell as i64),
        grid(cells, cols, |cell| (cell * scale) as f32),
        grid(cells, cols, |cell| cell * scale),
    ]
}

fn measure(problem: &'static str, side: usize, options: &[Options]) -> Vec<Sample> {
    let (count, mut samples) = (side * side, Vec::new());
    let by_rows = [side, SHORT_SIDE, NARROW, count / SHORT_SIDE].map(|cols| (cols, false));
    let transposed = [side, SHORT_SIDE].map(|cols| (cols, true));
    for (cols, is_transposed) in by_rows.into_iter().chain(transposed) {
        let rows = count / cols;
        let shape = format!("{rows} x {cols}{}", if is_transposed { ", transposed" } else { "" });
        for kind in CONTENTS {
            // A booster that starts among zeros would have nothing to do.
            let least = f64::from(problem == "booster" && kind == "sparse");
            let cells =
                Vec::from_iter(content(kind, rows, cols).iter().map(|cell| cell.max(least)));
            let (cells, stored_cols) =
                if is_transposed { (by_columns(&cells, cols), rows) } else { (cells, cols) };
            for grid in in_every_type(&cells, stored_cols, problem == "booster") {
                let grid = if kind == "walls" { grid.with_wall(WALL) } else { grid };
                let grid = if is_transposed { grid.transposed() } else { grid };
                samples.extend(options.iter().filter_map(|(options, solve)| {
                    let (seconds, has_path) = time_for(0.002, || solve(&grid));
                    has_path.then(|| Sample {
                        problem,
                        options,
                        shape: shape.clone(),
                        cols,
                        cells: format!("{:?} {kind}", grid.cell_type()).to_lowercase(),
                        nanos: seconds * 1e9 / cells.len() as f64,
                    })
                }));
            }
        }
    }
    samples
}

pub fn run() {
    table(
        "The sweep: time a cell",
        &["problem", "inputs with a path", "median", "past 10x the median"],
    );
    let mut all = Vec::new();
    for (problem, side, options) in problems() {
        let samples = measure(problem, side, &options);
        let median = percentile(&mut Vec::from_iter(samples.iter().map(|sample| sample.nanos)), 50);
        let slow = samples.iter().filter(|sample| sample.nanos > 10.0 * median).count();
        row!(problem, samples.len(), format!("{median:.2} ns"), slow);
        all.extend(samples.into_iter().map(|sample| (sample.nanos / median, sample)));
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (times, Sample { problem, options, shape, cells, .. }) in
        all.iter().take_while(|(times, _)| *times > 10.0)
    {
        eprintln!("{times:.0}x: {problem}, {options}; {shape}; {cells}");
    }

    table(
        "The sweep: harvest on narrow grids",
        &["options", "shape", "worst cells", "over the median"],
    );
    for robots in ["2 robots", "8 robots"] {
        let is_narrow_harvest = |Sample { problem, options, cols, .. }: &Sample| {
            *problem == "harvest" && options.starts_with(robots) && *cols <= SHORT_SIDE
        };
        let (times, worst) = all.iter().find(|(_, sample)| is_narrow_harvest(sample)).unwrap();
        row!(worst.options, worst.shape, worst.cells, ratio(*times));
    }

    // One slow input would otherwise fill the table, in each of its cell types.
    let mut seen = std::collections::HashSet::new();
    all.retain(|(_, sample)| seen.insert((sample.problem, sample.options, sample.shape.clone())));
    table(
        "The sweep: the worst ten",
        &["problem", "options", "shape", "worst cells", "time a cell", "over the median"],
    );
    for (times, Sample { problem, options, shape, cells, nanos, .. }) in &all[..10] {
        row!(problem, options, shape, cells, format!("{nanos:.1} ns"), ratio(*times));
    }
}
