//! Collects cells in the narrowest type that holds them all exactly.

use super::number::Value;
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::{Number, decode, whole_rows, with_cell_type};
use crate::{CellType, Error, Grid};

const INTEGER_TYPES: [CellType; 7] = {
    use CellType::{I8, I16, I32, I64, U8, U16, U32};
    [U8, I8, U16, I16, U32, I32, I64]
};

/// Every whole number up to this one is an `f32`.
const F32_WHOLE_LIMIT: i64 = 1 << f32::MANTISSA_DIGITS;

/// What the cells that are no numbers become.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Walls {
    /// Cells with this value are walls too.
    pub value: Option<Value>,
    /// Whether NaN must stay NaN, so that an alignment can refuse it. If not, it is any wall, and
    /// whole numbers beside it stay in an integer type.
    pub keeps_nan: bool,
}

/// Cells so far. It starts with bytes, and widens when a cell does not fit.
pub(super) struct CellBuilder {
    bytes: Vec<u8>,
    cell_type: CellType,
    len: usize,
    /// The cells that `bytes` has room for.
    capacity: usize,
    /// The whole numbers so far lie in `least..=greatest`. Only kept while the type is an integer.
    least: i64,
    greatest: i64,
    all_whole: bool,
    wall: Value,
    keeps_nan: bool,
    has_nan: bool,
    /// A bit for each cell up to the last wall. Which value is free to mean a wall shows only at the end.
    wall_bits: Vec<u64>,
}

impl CellBuilder {
    /// A right guess of `capacity` saves copies.
    pub fn new(capacity: usize, walls: Walls, meter: &mut Meter) -> Result<Self, Error> {
        Ok(Self {
            bytes: meter.with_capacity(capacity)?,
            cell_type: CellType::U8,
            len: 0,
            capacity,
            least: i64::MAX,
            greatest: i64::MIN,
            all_whole: true,
            wall: walls.value.unwrap_or(Value::Wall),
            keeps_nan: walls.keeps_nan && !walls.value.is_some_and(|wall| wall.to_f64().is_nan()),
            has_nan: false,
            wall_bits: Vec::new(),
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value, meter: &mut Meter) -> Result<(), Error> {
        if self.len == self.capacity {
            self.rebuild(self.cell_type, (2 * self.len).max(16), meter)?;
        }
        match value {
            // A number in this range is known to fit.
            Value::Whole(whole)
                if (self.least..=self.greatest).contains(&whole) && value != self.wall =>
            {
                append(&mut self.bytes, self.cell_type, whole);
            }
            _ => self.push_unfamiliar(value, meter)?,
        }
        self.len += 1;
        Ok(())
    }

    fn push_unfamiliar(&mut self, value: Value, meter: &mut Meter) -> Result<(), Error> {
        let is_wall = match value {
            Value::Wall | Value::Nan => true,
            Value::Whole(_) => value == self.wall,
            _ => value.to_f64() == self.wall.to_f64(),
        };
        self.has_nan |= self.keeps_nan && value == Value::Nan;
        if is_wall {
            append(&mut self.bytes, self.cell_type, 0_u8);
            return self.mark_wall(meter);
        }
        if let Value::Whole(whole) = value
            && !self.cell_type.is_real()
        {
            self.least = self.least.min(whole);
            self.greatest = self.greatest.max(whole);
            if !self.fits(self.cell_type) {
                let narrowest = INTEGER_TYPES.into_iter().find(|&wider| self.fits(wider));
                self.rebuild(narrowest.unwrap_or(CellType::I64), self.capacity, meter)?;
            }
            append(&mut self.bytes, self.cell_type, whole);
            return Ok(());
        }
        let number = value.to_f64();
        self.all_whole &= !matches!(value, Value::Real(_));
        if self.cell_type != CellType::F64 {
            let fits_f32 = !matches!(value, Value::Huge(_) if self.all_whole)
                && f64::from(number as f32) == number
                && self.fits(CellType::F32);
            self.widen_to_real(if fits_f32 { CellType::F32 } else { CellType::F64 }, meter)?;
        }
        append(&mut self.bytes, self.cell_type, number);
        Ok(())
    }

    /// Whether `cell_type` holds the whole numbers so far.
    fn fits(&self, cell_type: CellType) -> bool {
        let (least, greatest) = limits(cell_type);
        least <= self.least && self.greatest <= greatest
    }

    fn widen_to_real(&mut self, cell_type: CellType, meter: &mut Meter) -> Result<(), Error> {
        self.least = i64::MAX;
        self.greatest = i64::MIN;
        self.rebuild(cell_type, self.capacity, meter)
    }

    fn mark_wall(&mut self, meter: &mut Meter) -> Result<(), Error> {
        while self.wall_bits.len() <= self.len / 64 {
            meter.push(&mut self.wall_bits, 0)?;
            meter.tick(5)?;
        }
        self.wall_bits[self.len / 64] |= 1 << (self.len % 64);
        Ok(())
    }

    /// Moves the cells to a buffer of this type and capacity, unless they are in one.
    fn rebuild(
        &mut self,
        cell_type: CellType,
        capacity: usize,
        meter: &mut Meter,
    ) -> Result<(), Error> {
        if (cell_type, capacity) == (self.cell_type, self.capacity) {
            return Ok(());
        }
        let mut bytes = meter.with_capacity(capacity.saturating_mul(cell_type.size()))?;
        for piece in self.bytes.chunks(STRIDE) {
            with_cell_type!(self.cell_type, Old => {
                decode::<Old>(piece).for_each(|cell| append(&mut bytes, cell_type, cell));
            });
            meter.tick(5 * piece.len())?;
        }
        meter.release(self.capacity * self.cell_type.size());
        self.bytes = bytes;
        self.cell_type = cell_type;
        self.capacity = capacity;
        Ok(())
    }

    /// The narrowest type with a value to spare for walls, and that value.
    fn spare_value(&self) -> (CellType, f64) {
        let spare_in = |cell_type| {
            let (least, greatest) = limits(cell_type);
            let given = match self.wall {
                Value::Whole(wall) if (least..=greatest).contains(&wall) => Some(wall),
                _ => None,
            };
            [
                (greatest > self.greatest).then_some(greatest),
                (least < self.least).then_some(least),
                given,
            ]
            .into_iter()
            .flatten()
            // A grid names its wall by a float.
            .find(|&spare| Value::from_f64(spare as f64) == Value::Whole(spare))
            .map(|spare| (cell_type, spare as f64))
        };
        if self.cell_type.is_real() {
            return (self.cell_type, f64::NAN);
        }
        if self.has_nan && self.fits(CellType::F32) {
            return (CellType::F32, f64::NAN);
        }
        let mut candidates = INTEGER_TYPES.into_iter().filter(|&cell_type| self.fits(cell_type));
        candidates.find_map(spare_in).unwrap_or((CellType::F64, f64::NAN))
    }

    /// Gives the walls their value, and returns it.
    fn write_walls(&mut self, meter: &mut Meter) -> Result<f64, Error> {
        let (cell_type, spare) = self.spare_value();
        self.rebuild(cell_type, self.capacity, meter)?;
        let mut wall = Vec::new();
        append(&mut wall, cell_type, spare);
        for (cells, &(mut bits)) in self.bytes.chunks_mut(64 * wall.len()).zip(&self.wall_bits) {
            meter.tick(2 + 5 * bits.count_ones() as usize)?;
            while bits != 0 {
                cells[bits.trailing_zeros() as usize * wall.len()..][..wall.len()]
                    .copy_from_slice(&wall);
                bits &= bits - 1;
            }
        }
        Ok(spare)
    }

    /// The cells as rows of `cols`. The meter goes on counting their bytes.
    pub fn finish(mut self, cols: usize, meter: &mut Meter) -> Result<Grid<'static>, Error> {
        let rows = whole_rows(self.len, cols)?;
        let wall = if self.wall_bits.is_empty() { None } else { Some(self.write_walls(meter)?) };
        meter.release(self.wall_bits.capacity() * size_of::<u64>());
        let grid = Grid::from_packed(self.bytes, self.cell_type, rows, cols)?;
        // A wall of NaN tells an alignment that the grid's NaN are meant as walls.
        let grid = match wall.filter(|wall| !(wall.is_nan() && self.has_nan)) {
            Some(wall) => grid.with_wall(wall),
            None => grid,
        };
        Ok(if self.all_whole { grid.demand_exact() } else { grid })
    }
}

/// The ends of the range in which a type has every whole number.
fn limits(cell_type: CellType) -> (i64, i64) {
    match cell_type {
        CellType::F32 => (-F32_WHOLE_LIMIT, F32_WHOLE_LIMIT),
        _ => with_cell_type!(cell_type, T => (T::LEAST.to_i64(), T::GREATEST.to_i64())),
    }
}

#[inline(always)]
fn append(bytes: &mut Vec<u8>, cell_type: CellType, cell: impl Number) {
    with_cell_type!(cell_type, T => bytes.extend_from_slice(&cell.cast::<T>().to_le_bytes()));
}
