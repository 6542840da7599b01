//! Seeded grids for the solvers' property tests.

use fastrand::Rng;
use fearless_simd::Level;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::ctc::Tuning;
use crate::checkpoint::{Meter, unwatched};
use crate::grid::with_cell_type;
use crate::{CellType, Error, Grid};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(17391),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A size up to `most` that is as often tiny, or next to a power of two, as anything else.
pub fn size(most: usize) -> impl Strategy<Value = usize> {
    let edge = (2..=most.ilog2(), 0..4usize)
        .prop_map(move |(power, by)| ((1 << power) + by - 1).min(most));
    prop_oneof![1..=most.min(9), edge, 1..=most]
}

/// A grid whose walls are `None`.
#[derive(Clone, Debug)]
pub struct Sample {
    pub cells: Vec<Option<i64>>,
    pub cols: usize,
}

impl Sample {
    pub fn from_fn(rows: usize, cols: usize, mut cell: impl FnMut(usize, usize) -> i64) -> Self {
        Self {
            cells: (0..rows * cols).map(|index| Some(cell(index / cols, index % cols))).collect(),
            cols,
        }
    }

    /// Cells from `least` to `greatest`, which in some grids are only the two extremes.
    pub fn random(rng: &mut Rng, rows: usize, cols: usize, least: i64, greatest: i64) -> Self {
        let extremes = rng.u8(..4) == 0;
        Self::from_fn(rows, cols, |_, _| match extremes {
            true => [least, greatest][rng.usize(..2)],
            false => rng.i64(least..=greatest),
        })
    }

    pub fn with_walls(mut self, rng: &mut Rng, percent: u8) -> Self {
        for cell in &mut self.cells {
            *cell = cell.filter(|_| rng.u8(..100) >= percent);
        }
        self
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.cols
    }

    pub fn at(&self, row: usize, col: usize) -> Option<i64> {
        self.cells[row * self.cols + col]
    }

    /// The cells, with zeros for walls.
    pub fn values(&self) -> Vec<i64> {
        self.cells.iter().map(|cell| cell.unwrap_or(0)).collect()
    }

    /// The grid in every cell type that holds it exactly. Half are stored transposed.
    pub fn encodings(&self, rng: &mut Rng) -> Vec<Grid<'static>> {
        use CellType::*;
        let types = [U8, I8, U16, I16, U32, I32, I64, F32, F64];
        types
            .into_iter()
            .filter_map(|cell_type| with_cell_type!(cell_type, T => self.encode::<T>(rng)))
            .collect()
    }

    fn encode<T: crate::Cell>(&self, rng: &mut Rng) -> Option<Grid<'static>> {
        let holds = |value: i64| T::from_i64(value).to_i64() == value;
        if !self.cells.iter().flatten().all(|&value| holds(value)) {
            return None;
        }
        let has_walls = self.cells.contains(&None);
        let spare = (-1..128).find(|&value| holds(value) && !self.cells.contains(&Some(value)));
        let marker = match rng.u8(..4) {
            _ if !has_walls => None,
            0 if T::IS_REAL => None,
            1 if T::IS_REAL => Some(f64::INFINITY),
            2 if T::IS_REAL => Some(f64::NEG_INFINITY),
            _ => spare.map(|spare| spare as f64),
        };
        let mut walls: Vec<T> = marker.map(T::from_f64).into_iter().collect();
        if T::IS_REAL {
            walls.push(T::from_f64(f64::NAN));
        }
        if has_walls && walls.is_empty() {
            return None;
        }
        let rows = self.rows();
        let cols = self.cols;
        let transposed = rng.bool();
        let stored: Vec<T> =
            (0..rows * cols)
                .map(|index| {
                    if transposed { self.at(index % rows, index / rows) } else { self.cells[index] }
                })
                .map(|cell| cell.map_or_else(|| walls[rng.usize(..walls.len())], T::from_i64))
                .collect();
        let bytes = bytemuck::cast_slice(&stored).to_vec();
        let grid = match transposed {
            true => Grid::from_packed(bytes, T::TYPE, cols, rows).unwrap().transposed(),
            false => Grid::from_packed(bytes, T::TYPE, rows, cols).unwrap(),
        };
        Some(match marker {
            Some(marker) => grid.with_wall(marker),
            None => grid,
        })
    }
}

/// Solves at every vector level, and returns the answer that they must all give.
pub fn at_every_level<T: PartialEq + std::fmt::Debug>(solve: impl Fn(Level, &mut Meter) -> T) -> T {
    let mut answers = super::vector_levels()
        .into_iter()
        .map(|(name, level)| (name, solve(level, &mut Meter::new(&mut unwatched))));
    let (_, first) = answers.next().unwrap();
    for (name, answer) in answers {
        assert_eq!(answer, first, "at the level {name}");
    }
    first
}

#[track_caller]
pub fn assert_overflows<T: std::fmt::Debug>(solved: Result<T, Error>, expected: &str) {
    assert!(
        matches!(solved, Err(Error::Overflow { limit, .. }) if limit == expected),
        "{solved:?}"
    );
}

/// Narrow beams and small budgets, so that small jobs are pruned and traced as long ones are.
pub fn forced_pruning(rng: &mut Rng) -> Tuning {
    Tuning {
        beam: [0.5, 5.0, 40.0][rng.usize(..3)],
        most_unpruned_tokens: 0,
        prune_interval: 1 << rng.u8(..3),
        save_interval: 1 << rng.u8(..8),
        snapshot_bytes: [0, 4096, 1 << 20][rng.usize(..3)],
    }
}
