//! Catches a kernel that has fallen off its vector path, by counting instructions with valgrind.
//!
//! A kernel that is not inlined into its dispatch, or that the compiler no longer vectorises, still
//! gives the right answers. Valgrind offers AVX2 and not AVX-512, so the counts are those of AVX2.

use std::process::Command;

use gridpath::{Descent, Trellis};

use crate::outside::output;
use crate::report::{row, table};
use crate::{grids, solvers};

const ROWS: usize = 4096;

/// Each kernel, the width of its grid, and the most instructions that it may take for a cell. That
/// is some 40% above its count.
const KERNELS: [(&str, usize, f64); 18] = [
    ("descent, bytes", 1024, 2.5),
    ("descent, bytes from i64", 1024, 5.3),
    ("descent, i32", 1024, 7.7),
    ("descent, f32", 1024, 6.0),
    ("descent, f32 with a wall", 1024, 8.2),
    ("descent, three columns", 3, 3.2),
    ("descent, three columns, with the path", 3, 13.0),
    ("descent, twelve columns", 12, 12.6),
    ("descent, long steps", 1024, 18.5),
    ("descent, short steps with a penalty", 1024, 30.0),
    ("descent, long steps with a penalty", 1024, 94.0),
    ("descent, f32 transposed, with the path", 1024, 9.9),
    ("trellis, CTC", 1024, 17.0),
    ("booster", 1024, 21.0),
    ("harvest, table", 64, 140.0),
    ("harvest, flow", 1024, 20.6),
    ("harvest, eight robots on a tall grid", 128, 700.0),
    ("harvest, eight robots on a narrow grid", 16, 1770.0),
];

pub fn check() {
    table("Instructions a cell", &["kernel", "counted", "limit"]);
    let mut over = Vec::new();
    for (name, cols, limit) in KERNELS {
        let mut valgrind = Command::new("valgrind");
        valgrind.args([
            "--tool=callgrind",
            "--callgrind-out-file=/dev/null",
            "--toggle-collect=*vector_paths::counted*",
        ]);
        let (_, log) =
            output(valgrind.arg(std::env::current_exe().unwrap()).args(["run-kernel", name]));
        let collected = log.lines().find_map(|line| line.split_once("Collected : ")).unwrap().1;
        let per_cell = collected.parse::<f64>().unwrap() / (ROWS * cols) as f64;
        assert!(per_cell > 0.0, "nothing was counted for {name}");
        row!(name, format!("{per_cell:.2}"), limit);
        over.extend((per_cell > limit).then_some(name));
    }
    assert!(over.is_empty(), "off their vector path: {over:?}");
}

pub fn run_kernel(name: &str) {
    let (_, cols, _) = KERNELS.into_iter().find(|kernel| kernel.0 == name).unwrap();
    let bytes = grids::uniform::<u8>(ROWS, cols, 1..=255);
    let stepping = |max_step, penalty| {
        solvers::min(Descent::new().max_step(max_step).step_penalty(penalty), &bytes, cols)
    };
    match name {
        "descent, bytes" | "descent, three columns" | "descent, twelve columns" => {
            counted(&|| solvers::max_and_min(&bytes, cols))
        }
        "descent, bytes from i64" => {
            with(grids::uniform::<i64>(ROWS, cols, 1..=255), cols, solvers::max_and_min)
        }
        "descent, i32" => {
            with(grids::uniform::<u16>(ROWS, cols, 0..=60_000), cols, solvers::max_and_min)
        }
        "descent, f32" => with(solvers::fractions(ROWS * cols), cols, solvers::max_and_min),
        "descent, f32 with a wall" => {
            let mut cells = solvers::fractions(ROWS * cols);
            cells[cols] = f32::NAN;
            with(cells, cols, solvers::max_and_min)
        }
        "descent, three columns, with the path" => {
            counted(&|| solvers::min_with_path(&bytes, cols))
        }
        "descent, long steps" => counted(&|| stepping(100, 0.0)),
        "descent, short steps with a penalty" => counted(&|| stepping(8, 0.5)),
        "descent, long steps with a penalty" => counted(&|| stepping(100, 0.5)),
        "descent, f32 transposed, with the path" => {
            let cells = solvers::fractions(ROWS * cols);
            let (grid, descent) =
                (solvers::grid(&cells, ROWS).transposed(), Descent::new().with_path(true));
            counted(&|| descent.solve_min(&grid).unwrap().unwrap().total.to_f64())
        }
        "trellis, CTC" => {
            // Here a cell is a state in a frame.
            let (cells, tokens) =
                (solvers::fractions(ROWS * 32), grids::uniform(1, cols / 2, 1..=31));
            let ctc = Trellis::ctc(&tokens, 0).unwrap().with_path(true);
            counted(&|| ctc.solve(&solvers::grid(&cells, 32)).unwrap().unwrap().total.to_f64())
        }
        "harvest, eight robots on a tall grid" | "harvest, eight robots on a narrow grid" => {
            counted(&|| solvers::eight_robots(&bytes, cols))
        }
        "booster" => with(vec![2u8; ROWS * cols], cols, solvers::jumps),
        "harvest, flow" => with(grids::ridge(ROWS, cols), cols, solvers::two_robots),
        _ => counted(&|| solvers::two_robots(&bytes, cols)),
    }
}

fn with<T>(cells: Vec<T>, cols: usize, solve: solvers::Solver<T>) {
    counted(&|| solve(&cells, cols));
}

#[inline(never)]
fn counted(solve: &dyn Fn() -> f64) {
    std::hint::black_box(solve());
}
