//! What the solvers allocate, by a counting allocator.

use gridpath::{Booster, Descent, Error, Grid, Harvest};

use crate::cost::Cost;
use crate::grids;

fn peak_bytes<T>(work: impl FnOnce() -> Result<T, Error>) -> usize {
    allocation_counter::measure(|| assert!(work().is_ok())).bytes_max as usize
}

#[test]
fn descent_without_paths_needs_memory_for_its_width_only() {
    let options = [
        Descent::new(),
        Descent::new().start_col(1),
        Descent::new().max_step(30).step_penalty(0.5),
    ];
    for (cols, descent) in
        [3, 100].into_iter().flat_map(|cols| options.clone().map(|descent| (cols, descent)))
    {
        let peaks = [5000, 100_000].map(|rows| {
            let cells = grids::uniform::<u8>(rows, cols, 0..=9);
            let (plain, transposed) =
                (Grid::new(&cells, cols).unwrap(), Grid::new(&cells, rows).unwrap().transposed());
            [plain, transposed].map(|grid| peak_bytes(|| descent.solve(&grid)))
        });
        assert_eq!(peaks[0], peaks[1], "{cols} columns, {descent:?}");
        assert!(peaks[1].iter().all(|peak| (1..64 << 10).contains(peak)), "{peaks:?}");
    }
}

#[test]
fn eight_robots_on_a_ridge_need_at_most_32_bytes_a_cell() {
    let cells: Vec<f64> = grids::ridge(2048, 2048).into_iter().map(f64::from).collect();
    let harvest = Harvest::new().start_cols(grids::evenly_spaced(8, 2048)).with_path(true);
    assert!(peak_bytes(|| harvest.solve(&Grid::new(&cells, 2048)?)) <= 32 * cells.len());
}

#[test]
fn solvers_ask_their_checkpoint_for_all_that_they_allocate() {
    type Solver = fn(&Grid, &mut Cost) -> Result<(), Error>;
    let solvers: [Solver; _] = [
        |grid, asked| Booster::new().with_path(true).solve_with(grid, asked).map(drop),
        |grid, asked| Descent::new().with_path(true).solve_with(grid, asked).map(drop),
        |grid, asked| {
            Descent::new()
                .max_step(50)
                .step_penalty(1.0)
                .with_path(true)
                .solve_with(grid, asked)
                .map(drop)
        },
        |grid, asked| Harvest::new().solve_with(grid, asked).map(drop),
        |grid, asked| {
            Harvest::new()
                .start_cols([0, 0, 1, 2])
                .with_path(true)
                .solve_with(grid, asked)
                .map(drop)
        },
    ];
    let cells = grids::uniform::<u16>(300, 400, 1..=9);
    for (solve, cols) in
        solvers.into_iter().flat_map(|solve| [3, 400, 40_000].map(|cols| (solve, cols)))
    {
        let (grid, mut asked) = (Grid::new(&cells, cols).unwrap().transposed(), Cost::default());
        let allocated = peak_bytes(|| solve(&grid, &mut asked));
        // Only a few small things of a fixed size go uncounted.
        assert!(
            allocated <= asked.bytes + 1024,
            "{allocated} bytes allocated, {} asked for",
            asked.bytes
        );
    }
}
