//! Grids from `ndarray` views.

use gridpath::{Descent, Error, Grid};
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::grids::{assert_same, random_cells};

fn random_array(rows: usize, cols: usize) -> Array2<u16> {
    Array2::from_shape_vec((rows, cols), random_cells(rows * cols)).unwrap()
}

/// Views in which each row, or each column, is contiguous.
fn borrowable(array: &Array2<u16>) -> impl Iterator<Item = ArrayView2<'_, u16>> {
    let slices =
        [s![.., ..], s![3..50, ..], s![.., 2..70], s![..;2, ..], s![..;-1, ..], s![.., 4..5]];
    slices.into_iter().map(|slice| array.slice(slice)).flat_map(|view| [view, view.reversed_axes()])
}

#[test]
fn any_view_is_solved_like_its_cells() {
    let array = random_array(140, 90);
    let first_row = array.row(0);
    let others = [
        array.slice(s![..;2, ..;3]),
        array.slice(s![.., ..;-1]),
        first_row.broadcast((5, 90)).unwrap(),
    ];
    for view in borrowable(&array).chain(others) {
        let expected = Grid::from_vec(view.iter().copied().collect(), view.ncols()).unwrap();
        assert_same(&Grid::from_ndarray(view).unwrap(), &expected);
    }
}

#[test]
fn contiguous_rows_or_columns_are_not_copied() {
    let array = random_array(2000, 1000);
    for view in borrowable(&array) {
        let built = allocation_counter::measure(|| assert!(Grid::from_ndarray(view).is_ok()));
        assert_eq!(built.bytes_total, 0, "strides of {:?}", view.strides());
    }
    let grid = Grid::from_ndarray(array.slice(s![.., 1..])).unwrap();
    let solved = allocation_counter::measure(|| assert!(Descent::new().solve(&grid).is_ok()));
    assert!(solved.bytes_max < array.len() as u64 / 4, "{solved:?}");
}

#[test]
fn the_cells_between_the_rows_may_change_meanwhile() {
    let mut array = Array2::from_elem((3, 4), 1u8);
    let (left, mut right) = array.view_mut().split_at(Axis(1), 2);
    let grid = Grid::from_ndarray(left.view()).unwrap();
    right.fill(9);
    assert!(grid.cells::<u8>().eq([Some(1); 6]));
}

#[test]
fn an_empty_or_enormous_view_is_refused() {
    assert_eq!(Grid::from_ndarray(random_array(0, 3).view()).unwrap_err(), Error::Empty);
    let cell = random_array(1, 1);
    let enormous = Grid::from_ndarray(cell.broadcast((1 << 20, 1 << 20)).unwrap());
    assert!(matches!(enormous, Err(Error::TooManyCells { .. })));
}
