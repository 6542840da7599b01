//! Reads NumPy's `.npy` files.

use half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::error::FileError;
use super::long_double::Layout;
use crate::checkpoint::Meter;
use crate::formats::cells::CellBuilder;
use crate::formats::number::Value;
use crate::grid::count_cells;
use crate::{CellType, Error, Grid};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

pub(super) fn read(
    bytes: &[u8],
    wall: Option<Value>,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, FileError> {
    let (header_text, data) = split_header(bytes).ok_or_else(damaged_header)?;
    let header_text = modernised(header_text);
    let (rows, cols) = checked_shape(&header_text)?;
    let header = parse_header(&header_text)?;
    let DType::Plain(dtype) = header.dtype() else { return Err(not_real()) };
    if !matches!(
        dtype.type_char(),
        TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float
    ) {
        return Err(not_real());
    }
    let size = dtype.size_field() as usize;
    if (rows * cols).checked_mul(size) != Some(data.len()) {
        return Err(Error::PackedLength { rows, cols, cell_bytes: size, found: data.len() }.into());
    }
    let big_endian = dtype.endianness() == Endianness::Big;
    let array =
        Array { data, rows, cols, big_endian, by_columns: header.order() == Order::Fortran };

    // The wall is compared as the file's type has it, whatever type the cells end up in.
    let real_wall = |round: fn(f64) -> f64| wall.map(|wall| Value::from_f64(round(wall.to_f64())));
    Ok(match (dtype.type_char(), size) {
        (TypeChar::Bool, _) => {
            array.collect(wall, meter, |[byte]| Value::Whole((byte != 0).into()))
        }
        (TypeChar::Uint, 1) if wall.is_none() && !array.by_columns => {
            Grid::from_packed(data.to_vec(), CellType::U8, rows, cols)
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

/// The header's text, and the data after it.
fn split_header(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (len, rest) = match *bytes.strip_prefix(MAGIC)? {
        [1, 0, low, high, ref rest @ ..] => (u16::from_le_bytes([low, high]).into(), rest),
        [2 | 3, 0, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(len).filter(|_| len <= MAX_HEADER_BYTES)?;
    Some((str::from_utf8(header).ok()?, data))
}

/// The header as NumPy writes it today, which is all that npyz reads. NumPy itself also takes
/// Python 2's `2L` for a length, and `=i8` or `i8` for a dtype in the machine's byte order.
fn modernised(header: &str) -> String {
    let mut modern = String::with_capacity(header.len() + 1);
    for character in header.chars() {
        if character != 'L' || !modern.ends_with(|last: char| last.is_ascii_digit()) {
            modern.push(character);
        }
    }
    let after_key = modern.find("descr").and_then(|key| Some(key + modern[key..].find(':')?));
    let dtype = after_key.and_then(|at| Some(at + modern[at..].find(['\'', '"'])? + 1));
    if let Some(at) = dtype.filter(|&at| !modern[at..].starts_with(['<', '>'])) {
        let old_mark = usize::from(modern[at..].starts_with(['=', '|']));
        let native = if cfg!(target_endian = "big") { ">" } else { "<" };
        modern.replace_range(at..at + old_mark, native);
    }
    modern
}

/// npyz takes a header only as the start of a file.
fn parse_header(text: &str) -> Result<NpyHeader, FileError> {
    let file = [MAGIC, &[2, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    NpyHeader::from_reader(&file[..]).map_err(|_| damaged_header())
}

/// Rows and columns. npyz recurses into brackets and multiplies the shape unchecked, so this comes first.
fn checked_shape(header: &str) -> Result<(usize, usize), FileError> {
    if header.contains('[') {
        return Err(not_real());
    }
    let is_plain = |character: char| {
        character.is_ascii_alphanumeric() || " \n'\"<>|=:,_(){}".contains(character)
    };
    if !header.chars().all(is_plain)
        || header.matches('(').count() != 1
        || header.matches('{').count() != 1
    {
        return Err(damaged_header());
    }
    let (shape, _) = header
        .split_once('(')
        .and_then(|(_, rest)| rest.split_once(')'))
        .ok_or_else(damaged_header)?;
    let lengths =
        shape.split(',').map(str::trim).filter(|length| !length.is_empty()).map(str::parse);
    let lengths: Vec<usize> = lengths.collect::<Result<_, _>>().map_err(|_| damaged_header())?;
    let (rows, cols) = match lengths[..] {
        [cols] => (1, cols),
        [rows, cols] => (rows, cols),
        _ => {
            let cause =
                format!("the array has {} dimensions, but a grid needs one or two", lengths.len());
            return Err(FileError::Format(cause));
        }
    };
    count_cells(rows, cols)?;
    Ok((rows, cols))
}

fn damaged_header() -> FileError {
    FileError::Format("the header of this .npy file is damaged or cut short".to_owned())
}

fn not_real() -> FileError {
    FileError::Format(
        "the array's dtype is not a real number; it must be bool, an integer or a float".to_owned(),
    )
}
