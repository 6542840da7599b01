//! Ordinary neighbours of the other sections' inputs, each beside the input that it is close to.

use fastrand::Rng;
use gridpath::{Booster, Descent, Grid, Harvest, Objective, Ridges, Solver, StepTable, Trellis};

use crate::cost::Cost;
use crate::grids::{evenly_spaced, uniform};
use crate::report::{by_turns, duration, ratio, row, table, time_for};
use crate::solvers::{fractions, grid};

/// A name, and the solving of a grid.
type Case<'a> = (&'a str, &'a dyn Fn() -> bool);

fn solves(solver: &impl Solver, grid: &Grid) -> bool {
    solver.solve(grid).unwrap().is_some()
}

fn compare((workload, solve): Case, (against, base): Case) {
    let turn = |solve: &dyn Fn() -> bool| {
        let (seconds, has_path) = time_for(0.1, solve);
        assert!(has_path, "{workload}");
        seconds
    };
    let [seconds, base] = by_turns([&mut || turn(solve), &mut || turn(base)]);
    row!(workload, duration(seconds), against, duration(base), ratio(seconds / base));
}

/// The same cells, column after column.
pub fn by_columns<T: Copy>(cells: &[T], cols: usize) -> Vec<T> {
    let rows = cells.len() / cols;
    (0..cells.len()).map(|at| cells[at % rows * cols + at / rows]).collect()
}

/// Compares a transposed grid with the same cells stored the other way round.
fn transposed<T: gridpath::Cell>(workload: &str, solver: &impl Solver, cells: &[T], cols: usize) {
    let stored = by_columns(cells, cols);
    let (plain, turned) = (grid(cells, cols), grid(&stored, cells.len() / cols).transposed());
    let workload = format!("{workload} {:?}, transposed", plain.cell_type()).to_lowercase();
    compare(
        (&workload, &|| solves(solver, &turned)),
        ("stored by rows", &|| solves(solver, &plain)),
    );
}

pub fn measure() {
    table("Other layouts and contents", &["workload", "time", "against", "time", "ratio"]);
    let seam = Descent::new().objective(Objective::Min).with_path(true);
    let booster = Booster::new().with_path(true);
    let robots =
        |count, cols| Harvest::new().start_cols(evenly_spaced(count, cols)).with_path(true);

    let (reals, bytes) = (fractions(4096 * 4096), uniform::<u8>(4096, 4096, 0..=255));
    let spectrogram = &reals[..2048 * 512];
    transposed("descent 4096²", &seam, &reals, 4096);
    transposed("descent 4096²", &seam, &bytes, 4096);
    transposed("descent 2048 x 512", &seam, spectrogram, 512);
    transposed("descent 2048 x 512", &seam, &uniform::<u8>(2048, 512, 0..=255), 512);
    transposed("descent 2048 x 512", &seam, &uniform::<u16>(2048, 512, 0..=60_000), 512);
    transposed("descent 2048 x 512", &seam, &uniform::<i64>(2048, 512, 0..=60_000), 512);
    let doubles = Vec::from_iter(spectrogram.iter().copied().map(f64::from));
    transposed("descent 2048 x 512", &seam, &doubles, 512);
    transposed("descent 100,000 x 3", &seam, &bytes[..300_000], 3);
    let advance = Trellis::new().steps([StepTable::new(0, [0.0; 2])]).with_path(true);
    transposed("trellis 2048 x 512", &advance, spectrogram, 512);
    transposed("booster 2000²", &booster, &uniform::<u8>(2000, 2000, 1..=3), 2000);
    transposed("harvest 2048 x 512", &robots(2, 512), spectrogram, 512);
    let ridges = Ridges::new().count(2).objective(Objective::Max).with_path(true);
    transposed("ridges 200 x 128", &ridges, &reals[..200 * 128], 128);

    for cols in 2..=5 {
        let (narrow, both) = (grid(&reals[..100_000 * cols], cols), Descent::new());
        let penalised = both.clone().step_penalty(1.0);
        compare(
            (&format!("descent 100,000 x {cols} f32, scores with a penalty"), &|| {
                solves(&penalised, &narrow)
            }),
            ("no penalty", &|| solves(&both, &narrow)),
        );
    }
    let (three_wide, lowest) = (grid(&bytes[..300_000], 3), seam.clone().with_path(false));
    compare(
        ("descent 100,000 x 3 u8", &|| solves(&seam, &three_wide)),
        ("the score alone", &|| solves(&lowest, &three_wide)),
    );
    let jumps = uniform::<u8>(60_000, 17, 1..=3);
    compare(
        ("booster 60,000 x 17", &|| solves(&booster, &grid(&jumps, 17))),
        ("1009²", &|| solves(&booster, &grid(&jumps[..1009 * 1009], 1009))),
    );

    let (noise, mut rng) = (uniform::<u32>(3000, 3000, 0..=254), Rng::with_seed(1));
    let mut hot = noise.clone();
    (0..50).for_each(|_| hot[rng.usize(..noise.len())] = 100_000);
    compare(
        ("harvest 3000², 8 robots, 50 hot pixels", &|| {
            solves(&robots(8, 3000), &grid(&hot, 3000))
        }),
        ("the noise alone", &|| solves(&robots(8, 3000), &grid(&noise, 3000))),
    );
    let mut tall = fractions(80_000 * 1000);
    for (row, cells) in tall.chunks_mut(1000).enumerate() {
        cells[(500.0 + 400.0 * (row as f64 / 2000.0).sin()) as usize] += 1.0;
    }
    let on_rows = |rows: usize| solves(&robots(3, 1000), &grid(&tall[..rows * 1000], 1000));
    compare(
        ("harvest 80,000 x 1000 f32, 3 robots", &|| on_rows(80_000)),
        ("10,000 rows", &|| on_rows(10_000)),
    );
    let on_rows = |rows: usize| solves(&robots(64, 1000), &grid(&bytes[..rows * 1000], 1000));
    compare(("harvest 2000 x 1000, 64 robots", &|| on_rows(2000)), ("200 rows", &|| on_rows(200)));

    table("Two robots on a wide grid", &["workload", "time", "memory"]);
    let (wide, mut cost) = (bytes.repeat(14), Cost::default());
    let wide = grid(&wide[..225_000_000], 1_000_000);
    let (seconds, _) = time_for(0.1, || robots(2, 1_000_000).solve_with(&wide, &mut cost).unwrap());
    row!(
        "225 x 1,000,000 u8",
        duration(seconds),
        format!("{:.1} MiB", cost.bytes as f64 / f64::from(1 << 20))
    );
}
