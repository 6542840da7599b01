//! What paths, wide cells, long steps, size and narrow shapes cost.

use gridpath::{Booster, Descent, Grid, Harvest};

use crate::cost::Cost;
use crate::grids;
use crate::report::{by_turns, duration, plain_read, ratio, row, table, time, time_for};
use crate::solvers::{self, Solver, grid};

pub fn costs() {
    table("What options cost", &["workload", "time", "against", "time", "ratio"]);
    let compare = |workload: &str, seconds: f64, against: &str, base: f64| {
        row!(workload, duration(seconds), against, duration(base), ratio(seconds / base));
    };
    let (square, short) =
        (grids::uniform::<u8>(4096, 4096, 0..=255), grids::uniform::<u8>(2000, 2000, 1..=3));
    let descent =
        |with_path| time(|| solvers::min(Descent::new().with_path(with_path), &square, 4096)).0;
    let [with_path, alone] = by_turns([&mut || descent(true), &mut || descent(false)]);
    compare("descent 4096² u8, min with path", with_path, "the score alone", alone);
    let booster =
        |with_path| time(|| Booster::new().with_path(with_path).solve(&grid(&short, 2000))).0;
    let [with_path, alone] = by_turns([&mut || booster(true), &mut || booster(false)]);
    compare("booster 2000², with path", with_path, "the score alone", alone);

    let wide_cells = |workload: &str, cells: &[u8], cols, narrow: Solver<u8>, wide: Solver<i64>| {
        let longs: Vec<i64> = cells.iter().map(|&cell| cell.into()).collect();
        assert_eq!(wide(&longs, cols), narrow(cells, cols));
        let [seconds, base, read] = by_turns([
            &mut || time(|| wide(&longs, cols)).0,
            &mut || time(|| narrow(cells, cols)).0,
            &mut || plain_read(&longs),
        ]);
        let allowed = base + 2.0 * read * 7.0 / 8.0;
        compare(workload, seconds, "u8, plus two reads of the extra bytes", allowed);
    };
    wide_cells("descent 4096² i64", &square, 4096, solvers::max_and_min, solvers::max_and_min);
    wide_cells(
        "descent 100,000 x 3 i64",
        &grids::uniform(100_000, 3, 0..=9),
        3,
        solvers::max_and_min,
        solvers::max_and_min,
    );
    wide_cells("booster 2000² i64", &short, 2000, solvers::jumps, solvers::jumps);
    wide_cells(
        "harvest 4096 x 64 i64",
        &grids::uniform(4096, 64, 0..=100),
        64,
        solvers::two_robots,
        solvers::two_robots,
    );

    let (whole, fractions) =
        (grids::uniform::<u8>(2000, 2000, 0..=255), solvers::fractions(2000 * 2000));
    for (real, penalty) in [(false, 0.0), (false, 1.0), (true, 0.0), (true, 1e-6)] {
        let step = |max_step| {
            let descent = Descent::new().max_step(max_step).step_penalty(penalty);
            time(|| {
                if real {
                    solvers::min(descent.clone(), &fractions, 2000)
                } else {
                    solvers::min(descent.clone(), &whole, 2000)
                }
            })
            .0
        };
        let workload = format!(
            "descent 2000² {}, `max_step` 1000, penalty {penalty}",
            if real { "f32" } else { "u8" }
        );
        let [long, short] = by_turns([&mut || step(1000), &mut || step(8)]);
        compare(&workload, long, "`max_step` 8", short);
    }
}

type Watched = fn(&Grid, &mut Cost);

fn time_and_memory(grids: [Grid; 2], solve: Watched) -> [(f64, f64); 2] {
    let [mut first, mut second] = [Cost::default(), Cost::default()];
    let seconds = by_turns([&mut || time(|| solve(&grids[0], &mut first)).0, &mut || {
        time(|| solve(&grids[1], &mut second)).0
    }]);
    [(seconds[0], first.bytes as f64), (seconds[1], second.bytes as f64)]
}

pub fn growth() {
    let descent: Watched =
        |grid, peak| drop(Descent::new().with_path(true).solve_with(grid, peak).unwrap());
    let booster: Watched =
        |grid, peak| drop(Booster::new().with_path(true).solve_with(grid, peak).unwrap());
    let two: Watched = |grid, peak| drop(Harvest::new().solve_with(grid, peak).unwrap());
    let eight: Watched = |grid, peak| {
        let harvest =
            Harvest::new().start_cols(grids::evenly_spaced(8, grid.cols())).with_path(true);
        drop(harvest.solve_with(grid, peak).unwrap());
    };
    table(
        "At ten times the cells",
        &["workload", "sides", "time", "growth in time", "growth in memory"],
    );
    let grow = |workload: &str, side: usize, cells: fn(usize, usize) -> Vec<u8>, solve| {
        let sides = [side, (side as f64 * 10f64.sqrt()).round() as usize];
        let [small, large] = sides.map(|side| cells(side, side));
        let [small, large] =
            time_and_memory([grid(&small, sides[0]), grid(&large, sides[1])], solve);
        let (sides, times) = (
            format!("{} to {}", sides[0], sides[1]),
            format!("{} to {}", duration(small.0), duration(large.0)),
        );
        row!(workload, sides, times, ratio(large.0 / small.0), ratio(large.1 / small.1));
    };
    grow("descent u8, with paths", 4096, |rows, cols| grids::uniform(rows, cols, 0..=255), descent);
    let jumps: Watched = |grid, peak| drop(Booster::new().solve_with(grid, peak).unwrap());
    grow("booster 1..3", 2000, |rows, cols| grids::uniform(rows, cols, 1..=3), jumps);
    grow("booster 1..3, with path", 2000, |rows, cols| grids::uniform(rows, cols, 1..=3), booster);
    grow("harvest, ridge", 70, grids::ridge, two);
    grow("harvest, ridge", 512, grids::ridge, two);
    grow("harvest, ridge", 700, grids::ridge, two);
    grow("harvest, ridge, 8 robots", 512, grids::ridge, eight);

    table("Eight robots on a 2048² ridge, with paths", &["cells", "time", "bytes a cell"]);
    let ridge = grids::ridge(2048, 2048);
    let reals: Vec<f64> = ridge
        .iter()
        .zip(solvers::fractions(ridge.len()))
        .map(|(&cell, noise)| f64::from(cell) + f64::from(noise))
        .collect();
    let measured = time_and_memory([grid(&ridge, 2048), grid(&reals, 2048)], eight);
    for (cells, (seconds, bytes)) in ["u8", "f64"].into_iter().zip(measured) {
        row!(cells, duration(seconds), format!("{:.1}", bytes / ridge.len() as f64));
    }
}

pub fn widths() {
    table(
        "Every width from 1 to 64, at 1,000 and at 50,000 cells",
        &["workload", "worst shape", "over the textbook there"],
    );
    let workloads: [(_, _, Solver<u8>, Solver<u8>); _] = [
        ("descent, max and min", 0..=255, solvers::max_and_min, solvers::textbook_max_and_min),
        (
            "descent, min with path",
            0..=255,
            solvers::min_with_path,
            solvers::textbook_min_with_path,
        ),
        ("booster, 1..3", 1..=3, solvers::jumps, solvers::textbook_jumps),
        ("harvest", 0..=100, solvers::two_robots, solvers::textbook_two_robots),
    ];
    for (workload, values, solve, textbook) in workloads {
        let speed_up = |(rows, cols): (usize, usize)| {
            let cells = grids::uniform(rows, cols, values.clone());
            assert_eq!(solve(&cells, cols), textbook(&cells, cols));
            let turn = |solve: Solver<u8>| time_for(0.005, || solve(&cells, cols)).0;
            let [ours, theirs] = by_turns([&mut || turn(solve), &mut || turn(textbook)]);
            (theirs / ours, format!("{rows} x {cols}"))
        };
        let shapes = (1..=64).flat_map(|cols| [1000, 50_000].map(|cells| (cells / cols + 1, cols)));
        let (worst, shape) = shapes.map(speed_up).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        row!(workload, shape, ratio(worst));
    }
}
