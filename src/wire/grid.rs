//! Decodes a `Grid`. Packed and real cells stay where they are, in the request.

use std::borrow::Cow;

use super::fields::Value;
use super::job::{each_field, each_varint};
use super::{JobError, Malformed};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::whole_rows;
use crate::{CellType, Grid, formats};

/// In the order of their numbers in the proto file, from 1.
pub(crate) const CELL_TYPES: [CellType; 9] = {
    use CellType::*;
    [U8, I8, U16, I16, U32, I32, I64, F32, F64]
};

#[derive(Default)]
pub(super) struct GridFields<'a> {
    rows: u32,
    cols: u32,
    cells: Vec<[u8; 4]>,
    real_cells: Cow<'a, [[u8; 8]]>,
    packed: &'a [u8],
    packed_type: i32,
    text: &'a [u8],
    wall: Option<f64>,
    transpose: bool,
}

impl<'a> GridFields<'a> {
    pub fn merge(&mut self, message: &'a [u8], meter: &mut Meter) -> Result<(), JobError> {
        each_field(message, meter, |number, value, meter| {
            match number {
                1 => self.rows = value.uint32()?,
                2 => self.cols = value.uint32()?,
                3 => self.add_cells(value, meter)?,
                4 => self.add_real_cells(value, meter)?,
                5 => self.packed = value.bytes()?,
                6 => self.packed_type = value.uint32()? as i32,
                7 => self.text = value.bytes()?,
                8 => self.wall = Some(value.double()?),
                9 => self.transpose = value.bool()?,
                _ => {}
            }
            Ok(())
        })
    }

    fn add_cells(&mut self, value: Value, meter: &mut Meter) -> Result<(), JobError> {
        if let (Value::Bytes(packed), 0) = (value, self.cells.capacity()) {
            let mut count = 0;
            for piece in packed.chunks(STRIDE) {
                count += piece.iter().filter(|&&byte| byte < 0x80).count();
                meter.tick(piece.len())?;
            }
            self.cells = meter.with_capacity(count)?;
        }
        each_varint(value, meter, |zigzag, meter| {
            let cell = (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32);
            meter.push(&mut self.cells, cell.to_le_bytes())
        })
    }

    fn add_real_cells(&mut self, value: Value<'a>, meter: &mut Meter) -> Result<(), JobError> {
        let lone;
        let more = match value {
            Value::Bytes(packed) => match packed.as_chunks() {
                (cells, []) if self.real_cells.is_empty() => {
                    self.real_cells = Cow::Borrowed(cells);
                    return Ok(());
                }
                (cells, []) => cells,
                _ => return Err(Malformed::Protobuf("real_cells ends within a number").into()),
            },
            _ => {
                lone = [value.double()?.to_le_bytes()];
                &lone
            }
        };
        let (mut owned, borrowed) = match std::mem::take(&mut self.real_cells) {
            Cow::Owned(owned) => (owned, &[][..]),
            Cow::Borrowed(borrowed) => (Vec::new(), borrowed),
        };
        for &cell in borrowed.iter().chain(more) {
            meter.push(&mut owned, cell)?;
            meter.tick(4)?;
        }
        self.real_cells = Cow::Owned(owned);
        Ok(())
    }

    pub fn into_grid(self, meter: &mut Meter) -> Result<Grid<'a>, JobError> {
        let (form, rows, cols) = (self.only_form()?, self.rows as usize, self.cols as usize);
        let missing = |needed| Malformed::Missing { form, needed };
        let listed = |bytes: Cow<'a, [u8]>, cell_type: CellType| -> Result<_, JobError> {
            let cols = Some(cols).filter(|&cols| cols > 0).ok_or(missing("cols"))?;
            let rows = whole_rows(bytes.len() / cell_type.size(), cols)?;
            Ok(Grid::from_packed(bytes, cell_type, rows, cols)?)
        };
        let mut grid = match (form, self.packed_type) {
            (_, value) if !(0..=9).contains(&value) => {
                return Err(
                    Malformed::UnknownEnum { field: "grid.packed_type", value, last: 9 }.into()
                );
            }
            ("packed", 0) => return Err(missing("packed_type").into()),
            ("packed", _) if rows == 0 || cols == 0 => return Err(missing("rows and cols").into()),
            ("packed", number) => {
                Grid::from_packed(self.packed, CELL_TYPES[number as usize - 1], rows, cols)?
            }
            (_, 1..) => return Err(Malformed::StrayCellType(form).into()),
            ("cells", _) => listed(self.cells.into_flattened().into(), CellType::I32)?,
            ("real_cells", _) => match self.real_cells {
                Cow::Borrowed(cells) => listed(cells.as_flattened().into(), CellType::F64)?,
                Cow::Owned(cells) => listed(cells.into_flattened().into(), CellType::F64)?,
            },
            _ => formats::text::parse(self.text, self.wall, meter)?,
        };
        for (dimension, given, found) in
            [("rows", self.rows, grid.rows()), ("cols", self.cols, grid.cols())]
        {
            if given != 0 && given as usize != found {
                return Err(Malformed::Shape { dimension, given, found }.into());
            }
        }
        if let Some(wall) = self.wall.filter(|_| form != "text") {
            grid = grid.with_wall(wall);
        }
        Ok(if self.transpose { grid.transposed() } else { grid })
    }

    fn only_form(&self) -> Result<&'static str, Malformed> {
        let sizes = [
            ("cells", self.cells.len()),
            ("real_cells", self.real_cells.len()),
            ("packed", self.packed.len()),
            ("text", self.text.len()),
        ];
        let mut forms = sizes.into_iter().filter(|&(_, len)| len > 0).map(|(form, _)| form);
        match (forms.next(), forms.next()) {
            (None, _) => Err(Malformed::NoGrid),
            (Some(first), Some(second)) => Err(Malformed::TwoForms(first, second)),
            (Some(form), None) => Ok(form),
        }
    }
}
