//! Rebuilds an array of any real dtype, in the narrowest type that holds its cells.

use half::f16;
use npyz::TypeChar;

use super::header::Header;
use super::long_double::Layout;
use crate::checkpoint::Meter;
use crate::formats::cells::CellBuilder;
use crate::formats::file::error::FileError;
use crate::formats::number::Value;
use crate::{Error, Grid};

pub(super) fn rebuild(
    header: Header,
    data: &[u8],
    wall: Option<Value>,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, FileError> {
    let Header { rows, cols, kind, cell_bytes, is_big_endian, is_by_columns, .. } = header;
    let array = Array { data, rows, cols, big_endian: is_big_endian, by_columns: is_by_columns };

    // The wall is compared as the file's type has it, whatever type the cells end up in.
    let real_wall = |round: fn(f64) -> f64| wall.map(|wall| Value::from_f64(round(wall.to_f64())));
    Ok(match (kind, cell_bytes) {
        (TypeChar::Bool, _) => {
            array.collect(wall, meter, |[byte]| Value::Whole((byte != 0).into()))
        }
        (TypeChar::Uint, 1) => array.collect(wall, meter, |cell| whole(u8::from_le_bytes(cell))),
        (TypeChar::Uint, 2) => array.collect(wall, meter, |cell| whole(u16::from_le_bytes(cell))),
        (TypeChar::Uint, 4) => array.collect(wall, meter, |cell| whole(u32::from_le_bytes(cell))),
        (TypeChar::Uint, _) => array.collect(wall, meter, |cell| {
            let number = u64::from_le_bytes(cell);
            i64::try_from(number).map_or(Value::Huge(number as f64), Value::Whole)
        }),
        (TypeChar::Int, 1) => array.collect(wall, meter, |cell| whole(i8::from_le_bytes(cell))),
        (TypeChar::Int, 2) => array.collect(wall, meter, |cell| whole(i16::from_le_bytes(cell))),
        (TypeChar::Int, 4) => array.collect(wall, meter, |cell| whole(i32::from_le_bytes(cell))),
        (TypeChar::Int, _) => array.collect(wall, meter, |cell| whole(i64::from_le_bytes(cell))),
        (_, 2) => {
            let wall = real_wall(|wall| f16::from_f64(wall).into());
            array.collect(wall, meter, |cell| real(f16::from_le_bytes(cell).into()))
        }
        (_, 4) => {
            let wall = real_wall(|wall| (wall as f32).into());
            array.collect(wall, meter, |cell| real(f32::from_le_bytes(cell).into()))
        }
        (_, 8) => {
            array.collect(real_wall(|wall| wall), meter, |cell| real(f64::from_le_bytes(cell)))
        }
        _ => {
            let cells = (0..rows * cols).map(|index| u128::from_le_bytes(array.cell(index)));
            let layout = Layout::of(cells).ok_or_else(|| {
                FileError::Format(
                    "these long doubles are out of range, or in an unclear layout; save them as float64".to_owned(),
                )
            })?;
            notes.push(format!("rounded {layout} long doubles to 64-bit floats"));
            array.collect(real_wall(|wall| wall), meter, |cell| {
                layout.decode(u128::from_le_bytes(cell)).map_or(Value::Wall, real)
            })
        }
    }?)
}

fn whole(number: impl Into<i64>) -> Value {
    Value::Whole(number.into())
}

/// A whole float may travel as an integer, if it is too small for any total to overflow.
fn real(number: f64) -> Value {
    match number as i32 {
        whole if f64::from(whole) == number => Value::Whole(whole.into()),
        _ if number.is_finite() => Value::Real(number),
        _ => Value::Wall,
    }
}

struct Array<'a> {
    data: &'a [u8],
    rows: usize,
    cols: usize,
    big_endian: bool,
    by_columns: bool,
}

impl Array<'_> {
    /// The little-endian bytes of the cell that is stored at `index`.
    #[inline(always)]
    fn cell<const SIZE: usize>(&self, index: usize) -> [u8; SIZE] {
        let mut cell = self.data.as_chunks().0[index];
        if self.big_endian {
            cell.reverse();
        }
        cell
    }

    fn collect<const SIZE: usize>(
        &self,
        wall: Option<Value>,
        meter: &mut Meter,
        decode: impl Fn([u8; SIZE]) -> Value,
    ) -> Result<Grid<'static>, Error> {
        let (row_stride, col_stride) =
            if self.by_columns { (1, self.rows) } else { (self.cols, 1) };
        let mut cells = CellBuilder::new(self.rows * self.cols, wall, meter)?;
        for row in 0..self.rows {
            for col in 0..self.cols {
                cells.push(decode(self.cell(row * row_stride + col * col_stride)), meter)?;
            }
        }
        cells.finish(self.cols, meter)
    }
}
