//! Decodes a `Grid`. Packed cells, real cells and text stay where they are, in the request.

use std::borrow::Cow;

use prost::encoding::decode_varint;

use super::decode::merge_except;
use super::failure::{JobError, Malformed};
use super::fields::FieldValue;
use super::numbers::grid::{CELLS, PACKED, REAL_CELLS, TEXT};
use crate::checkpoint::{Meter, STRIDE};
use crate::grid::whole_rows;
use crate::{CellType, Grid, formats, proto};

/// A `Grid` message whose cells are read by hand.
#[derive(Default)]
pub(super) struct GridFields<'a> {
    cells: Forms<'a>,
    /// All but the cells.
    rest: proto::Grid,
}

/// The four forms of a grid's cells, the numbers as little-endian bytes.
#[derive(Default)]
struct Forms<'a> {
    whole: Cow<'a, [[u8; 4]]>,
    real: Cow<'a, [[u8; 8]]>,
    packed: &'a [u8],
    text: &'a [u8],
}

impl<'a> GridFields<'a> {
    pub fn merge(&mut self, message: &'a [u8], meter: &mut Meter) -> Result<(), JobError> {
        let cells = &mut self.cells;
        merge_except(&mut self.rest, message, meter, |number, value, meter| {
            match (number, value) {
                (CELLS, FieldValue::Varint(zigzag)) => {
                    meter.push(cells.whole.to_mut(), unzigzag(zigzag))?
                }
                (CELLS, FieldValue::Bytes(packed)) => cells.add_whole(packed, meter)?,
                (REAL_CELLS, FieldValue::Fixed64(cell)) => cells.append_real(&[cell], meter)?,
                (REAL_CELLS, FieldValue::Bytes(packed)) => cells.add_real(packed, meter)?,
                (PACKED, FieldValue::Bytes(packed)) => cells.packed = packed,
                (TEXT, FieldValue::Bytes(text)) => cells.text = text,
                _ => return Ok(false),
            }
            Ok(true)
        })
    }

    pub fn into_grid(self, meter: &mut Meter) -> Result<Grid<'a>, JobError> {
        self.cells.into_grid(&self.rest, meter)
    }
}

/// The grid of a message that prost has decoded whole.
pub(crate) fn read_decoded<'a>(
    message: &'a proto::Grid,
    meter: &mut Meter,
) -> Result<Grid<'a>, JobError> {
    let cells = Forms {
        whole: bytemuck::cast_slice(&message.cells).into(),
        real: bytemuck::cast_slice(&message.real_cells).into(),
        packed: &message.packed,
        text: message.text.as_bytes(),
    };
    cells.into_grid(message, meter)
}

impl<'a> Forms<'a> {
    fn add_whole(&mut self, mut packed: &[u8], meter: &mut Meter) -> Result<(), JobError> {
        let cells = self.whole.to_mut();
        if cells.capacity() == 0 {
            let mut count = 0;
            for piece in packed.chunks(STRIDE) {
                count += piece.iter().filter(|&&byte| byte < 0x80).count();
                meter.tick(piece.len())?;
            }
            *cells = meter.with_capacity(count)?;
        }
        while !packed.is_empty() {
            meter.push(cells, unzigzag(decode_varint(&mut packed).map_err(Malformed::Decode)?))?;
            meter.tick(4)?;
        }
        Ok(())
    }

    fn add_real(&mut self, packed: &'a [u8], meter: &mut Meter) -> Result<(), JobError> {
        match packed.as_chunks() {
            (cells, []) if self.real.is_empty() => self.real = Cow::Borrowed(cells),
            (cells, []) => self.append_real(cells, meter)?,
            _ => return Err(Malformed::Protobuf("real_cells ends within a number").into()),
        }
        Ok(())
    }

    /// Cells that come in several parts have to be copied together.
    fn append_real(&mut self, more: &[[u8; 8]], meter: &mut Meter) -> Result<(), JobError> {
        if let Cow::Borrowed(first_part) = self.real {
            self.real = Cow::Owned(Vec::new());
            self.append_real(first_part, meter)?;
        }
        more.iter().try_for_each(|&cell| {
            meter.push(self.real.to_mut(), cell)?;
            Ok(meter.tick(4)?)
        })
    }

    fn into_grid(self, message: &proto::Grid, meter: &mut Meter) -> Result<Grid<'a>, JobError> {
        let proto::Grid {
            rows,
            cols,
            cells: _,
            real_cells: _,
            packed: _,
            packed_type,
            text: _,
            wall,
            transpose,
        } = *message;
        let form = self.only_form()?;
        let missing = |needed| Malformed::Missing { form, needed };
        let listed = |bytes: Cow<'a, [u8]>, cell_type: CellType| -> Result<_, JobError> {
            let cols = Some(cols as usize).filter(|&cols| cols > 0).ok_or(missing("cols"))?;
            let rows = whole_rows(bytes.len() / cell_type.size(), cols)?;
            Ok(Grid::from_packed(bytes, cell_type, rows, cols)?)
        };
        let mut grid = match (form, cell_type(packed_type)?) {
            ("packed", None) => return Err(missing("packed_type").into()),
            ("packed", _) if rows == 0 || cols == 0 => return Err(missing("rows and cols").into()),
            ("packed", Some(cell_type)) => {
                Grid::from_packed(self.packed, cell_type, rows as usize, cols as usize)?
            }
            (_, Some(_)) => return Err(Malformed::StrayCellType(form).into()),
            ("cells", _) => listed(flatten(self.whole), CellType::I32)?,
            ("real_cells", _) => listed(flatten(self.real), CellType::F64)?,
            _ => formats::text::parse(self.text, wall, meter)?,
        };
        for (dimension, given, found) in [("rows", rows, grid.rows()), ("cols", cols, grid.cols())]
        {
            if given != 0 && given as usize != found {
                return Err(Malformed::Shape { dimension, given, found }.into());
            }
        }
        if let Some(wall) = wall.filter(|_| form != "text") {
            grid = grid.with_wall(wall);
        }
        Ok(if transpose { grid.transposed() } else { grid })
    }

    fn only_form(&self) -> Result<&'static str, Malformed> {
        let sizes = [
            ("cells", self.whole.len()),
            ("real_cells", self.real.len()),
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

/// Like every protobuf decoder, this keeps the low bits of a number that is too large.
fn unzigzag(varint: u64) -> [u8; 4] {
    let zigzag = varint as u32;
    ((zigzag >> 1) as i32 ^ -((zigzag & 1) as i32)).to_le_bytes()
}

fn flatten<const SIZE: usize>(cells: Cow<'_, [[u8; SIZE]]>) -> Cow<'_, [u8]> {
    match cells {
        Cow::Borrowed(cells) => cells.as_flattened().into(),
        Cow::Owned(cells) => cells.into_flattened().into(),
    }
}

fn cell_type(packed_type: i32) -> Result<Option<CellType>, Malformed> {
    use proto::CellType::*;
    let unknown = Malformed::UnknownCellType(packed_type);
    Ok(Some(match proto::CellType::try_from(packed_type).map_err(|_| unknown)? {
        Unspecified => return Ok(None),
        Uint8 => CellType::U8,
        Int8 => CellType::I8,
        Uint16 => CellType::U16,
        Int16 => CellType::I16,
        Uint32 => CellType::U32,
        Int32 => CellType::I32,
        Int64 => CellType::I64,
        Float32 => CellType::F32,
        Float64 => CellType::F64,
    }))
}

/// The value of `Grid.packed_type` that stands for `wanted`.
pub(super) fn packed_type(wanted: CellType) -> i32 {
    let mut values = 1..=proto::CellType::Float64 as i32;
    values.find(|&value| cell_type(value) == Ok(Some(wanted))).expect("every cell type has a value")
}
