use fastrand::Rng;

use super::*;
use crate::checkpoint::{Meter, unwatched};

fn check_windows<T: Cell>(grid: &Grid, rng: &mut Rng) {
    let mut checkpoint = unwatched;
    let meter = &mut Meter::new(&mut checkpoint);
    let mut bands = Bands::new(grid, grid.rows(), meter).unwrap();
    for attempt in 0..6 {
        let [rows, cols] = [grid.rows(), grid.cols()].map(|len| {
            let start = rng.usize(..len);
            if attempt == 0 { 0..len } else { start..rng.usize(start + 1..=len) }
        });
        let (cells, pitch) = bands.read_window(rows.clone(), cols.clone(), meter).unwrap();
        for (index, row) in rows.enumerate() {
            let found = decode::<T>(cells.slice(index * pitch..index * pitch + cols.len()).bytes);
            assert!(found.map(Some).eq(cols.clone().map(|col| grid.get(row, col))), "{grid:?}");
        }
    }
}

#[test]
fn a_window_holds_the_same_cells_in_every_layout() {
    fn check<T: Cell>(rng: &mut Rng) {
        let sides = [1, 2, 3, 4, 5, 9, 16, 17, 64, 67, 131, 260];
        for (rows, cols) in sides.into_iter().flat_map(|rows| sides.map(|cols| (rows, cols))) {
            let stride = cols + rng.usize(..3);
            let cells: Vec<T> = (0..rows * stride).map(|_| T::from_i64(rng.i64(..))).collect();
            let grid = Grid::from_strided(&cells, rows, cols, stride).unwrap();
            check_windows::<T>(&grid, rng);
            check_windows::<T>(&grid.transposed(), rng);
        }
    }
    let rng = &mut Rng::with_seed(1);
    [check::<u8>, check::<i16>, check::<f32>, check::<i64>].iter().for_each(|check| check(rng));
}

#[test]
fn every_vector_level_transposes_alike() {
    fn check<T: Cell>(rng: &mut Rng) {
        let mut checkpoint = unwatched;
        let meter = &mut Meter::new(&mut checkpoint);
        for (rows, cols) in (1..=18).flat_map(|cols| [3, 17, 4200].map(|rows| (rows, cols))) {
            let cells: Vec<T> = (0..rows * cols).map(|_| T::from_i64(rng.i64(..))).collect();
            let grid = Grid::new(&cells, rows).unwrap().transposed();
            let window = window::Window { rows: 0..rows, cols: 0..cols, pitch: cols };
            for (name, level) in crate::solve::vector_levels() {
                let mut copy = vec![0; size_of_val(&cells[..])];
                window.copy(level, &grid, &mut copy, meter).unwrap();
                assert!(decode::<T>(&copy).map(Some).eq(grid.cells()), "{grid:?} at {name}");
            }
        }
    }
    let rng = &mut Rng::with_seed(3);
    [check::<u8>, check::<i16>, check::<f32>, check::<i64>].iter().for_each(|check| check(rng));
}

#[test]
fn bands_hold_the_same_cells_whether_or_not_they_were_read_ahead() {
    let rng = &mut Rng::with_seed(2);
    let mut checkpoint = unwatched;
    let meter = &mut Meter::new(&mut checkpoint);
    for (cols, band_rows) in [(5, 1), (256, 7), (300, 64)] {
        let cells: Vec<u8> = (0..700 * cols).map(|_| rng.u8(..)).collect();
        let grid = Grid::new(&cells, 700).unwrap().transposed();
        let expected: Vec<u8> = grid.cells().flatten().collect();
        let mut bands = Bands::new(&grid, band_rows, meter).unwrap();
        let down: Vec<_> = pieces(0..700, band_rows).collect();
        for rows in down.iter().chain(down.iter().rev()) {
            if rng.u8(..4) == 0 {
                bands.read_window(rows.clone(), 0..cols, meter).unwrap();
            }
            let found = bands.read(rows.clone(), meter).unwrap().bytes();
            assert!(found == &expected[rows.start * cols..rows.end * cols], "{rows:?} of {grid:?}");
        }
    }
}

#[test]
fn an_owned_vector_stays_where_it_is() {
    let cells = vec![1.5f64; 12];
    let address = cells.as_ptr().addr();
    let grid = Grid::from_vec(cells, 4).unwrap();
    for grid in [grid.clone(), grid.borrowed()] {
        assert_eq!(grid.stored_row(0).as_ptr().addr(), address);
    }
}
