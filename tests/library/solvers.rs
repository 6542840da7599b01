//! What all solvers have in common.

use gridpath::{
    Booster, Checkpoint, Descent, Error, Grid, Harvest, Objective, Solver, Stopped, Total,
};

use crate::grids::random_cells;

/// Stops the solver at one of its calls, and counts them all.
struct StopAt {
    call: usize,
    calls: usize,
    reserved: usize,
}

impl Checkpoint for StopAt {
    fn check(&mut self) -> Result<(), Stopped> {
        self.calls += 1;
        if self.calls == self.call { Err(Stopped) } else { Ok(()) }
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        assert!(total_bytes > self.reserved);
        self.reserved = total_bytes;
        self.check()
    }
}

/// Holds a solver to the contract of `Checkpoint`.
pub fn assert_obeys_checkpoints<S: Solver<Solution: PartialEq>>(solver: &S, grid: &Grid) {
    let mut watcher = StopAt { call: 0, calls: 0, reserved: 0 };
    let mut solution = None;
    let used = allocation_counter::measure(|| {
        solution = solver.solve_with(grid, &mut watcher).unwrap();
    });
    assert!(solution.is_some() && solution == solver.solve(grid).unwrap());
    assert!(used.bytes_max as usize <= watcher.reserved + 1024, "{used:?}, {}", watcher.reserved);
    for call in (1..=watcher.calls).step_by(1 + watcher.calls / 10) {
        let mut stopper = StopAt { call, calls: 0, reserved: 0 };
        assert!(matches!(solver.solve_with(grid, &mut stopper), Err(Error::Stopped)));
        assert_eq!(stopper.calls, call);
    }
}

#[test]
fn every_solver_obeys_its_checkpoint() {
    let grid = Grid::from_vec(random_cells(400 * 500), 500).unwrap().transposed();
    assert_obeys_checkpoints(&Booster::new().with_path(true), &grid);
    assert_obeys_checkpoints(&Harvest::new().with_path(true), &grid);
    for (max_step, penalty) in [(1, 0.0), (3, 1.0), (50, 0.0), (50, 0.5)] {
        let descent = Descent::new().max_step(max_step).step_penalty(penalty).with_path(true);
        assert_obeys_checkpoints(&descent, &grid);
    }
}

#[test]
fn one_total_takes_one_call_whatever_the_objective() -> Result<(), Error> {
    let grid = Grid::parse("[[1,2,3],[4,5,6],[4,9,0]]")?;
    let walled = Grid::parse("[[1],[x]]")?;
    for objective in [Objective::Both, Objective::Max, Objective::Min] {
        let descent = Descent::new().objective(objective);
        assert_eq!(descent.solve_max(&grid)?.map(|path| path.total), Some(Total::Exact(18)));
        assert_eq!(descent.solve_min(&grid)?.map(|path| path.total), Some(Total::Exact(6)));
        assert_eq!(descent.solve_min(&walled)?, None);
    }
    Ok(())
}
