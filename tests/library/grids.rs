//! The ways to build a grid, and to look at one.

use std::panic::{RefUnwindSafe, UnwindSafe};

use gridpath::{Booster, CellType, Descent, Error, Grid, Harvest};

/// Two grids with the same cells must look the same, and give every solver the same answer.
pub fn assert_same(grid: &Grid, expected: &Grid) {
    assert_eq!((grid.rows(), grid.cols()), (expected.rows(), expected.cols()));
    assert!(grid.cells::<f64>().eq(expected.cells()));
    let booster = Booster::new().with_path(true);
    let harvest = Harvest::new().with_path(true);
    assert_eq!(booster.solve(grid), booster.solve(expected));
    assert_eq!(harvest.solve(grid), harvest.solve(expected));
    for descent in [Descent::new(), Descent::new().max_step(2).step_penalty(1.0)] {
        let descent = descent.with_path(true);
        assert_eq!(descent.solve(grid), descent.solve(expected));
    }
}

pub fn random_cells(len: usize) -> Vec<u16> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..len).map(|_| rng.u16(1..100)).collect()
}

#[test]
fn a_grid_that_owns_its_cells_can_move_to_another_thread() {
    let cells = random_cells(600);
    let owned: Grid<'static> = Grid::from_vec(cells.clone(), 20).unwrap();
    let moved = std::thread::spawn(move || owned.transposed()).join().unwrap();
    assert_same(&moved, &Grid::new(&cells, 20).unwrap().transposed());
}

#[test]
fn a_vector_must_fill_whole_rows() {
    assert_eq!(Grid::from_vec(Vec::<u8>::new(), 3).unwrap_err(), Error::Empty);
    for cols in [0, 2] {
        assert!(matches!(Grid::from_vec(vec![1u8; 3], cols), Err(Error::Ragged { .. })));
    }
}

#[test]
fn a_grid_shows_its_cells_and_their_type() {
    let grid = Grid::new(&[1.5f32, f32::NAN, 7.0, -2.0], 2).unwrap().with_wall(7.0).transposed();
    assert_eq!(grid.cell_type(), CellType::F32);
    assert_eq!(grid.cells().collect::<Vec<_>>(), [Some(1.5), None, None, Some(-2.0)]);
    assert_eq!(grid.cell::<i64>(1, 1), Some(-2));
    assert_eq!([grid.cell::<f64>(2, 0), grid.cell(0, 2), grid.cell(usize::MAX, 0)], [None; 3]);
}

#[test]
fn strided_rows_are_solved_like_packed_ones() {
    for (rows, cols, stride) in [(1, 5, 9), (70, 1, 4), (300, 3, 4), (150, 300, 301), (9, 9, 9)] {
        let cells = random_cells((rows - 1) * stride + cols);
        let packed: Vec<u16> = cells.chunks(stride).flat_map(|row| &row[..cols]).copied().collect();
        let strided = Grid::from_strided(&cells, rows, cols, stride).unwrap();
        let packed = Grid::new(&packed, cols).unwrap();
        assert_same(&strided, &packed);
        let [strided, packed] =
            [strided, packed].map(|grid| grid.transposed().with_wall(5.0).with_wall(6.0));
        assert_same(&strided, &packed);
    }
}

#[test]
fn strided_rows_must_lie_apart_and_within_the_cells() {
    let message = |rows, cols, stride| {
        Grid::from_strided(&[0u8; 10], rows, cols, stride).unwrap_err().to_string()
    };
    assert_eq!(message(2, 3, 2), "the stride is 2, but it must be at least the 3 cells of a row");
    assert_eq!(message(3, 3, 4), "3 rows of 3 cells, 4 apart, run past the 10 cells given");
    assert!(message(3, 3, usize::MAX).contains("run past"));
    assert!(message(0, 3, 3).contains("no cells"));
    assert!(Grid::from_strided(&[0i64; 10], 1, 3, usize::MAX).is_ok());
}

#[test]
fn a_grid_is_as_easy_to_pass_around_as_a_slice() {
    fn shorten<'short>(grid: Grid<'static>) -> Grid<'short> {
        grid
    }
    fn share<T: Send + Sync + UnwindSafe + RefUnwindSafe>(value: T) -> T {
        value
    }
    // This vector is dropped after the cells that its second grid borrows.
    let mut grids = vec![share(shorten(Grid::new(&[1u8], 1).unwrap()))];
    let cells = random_cells(2);
    grids.push(Grid::new(&cells, 2).unwrap());
    assert_eq!(grids.iter().map(Grid::cols).sum::<usize>(), 3);
}
