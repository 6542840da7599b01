//! The header of a `.npy` file.

use std::cell::RefCell;
use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::Error;
use crate::formats::file::error::FileError;
use crate::grid::count_cells;

pub(in crate::formats::file) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

thread_local! {
    /// Tiles share their header, and parsing it takes as long as solving one of 128 x 128.
    static LAST_PARSED: RefCell<Option<(String, Header)>> = const { RefCell::new(None) };
}

/// One grid of an array, as it is stored.
#[derive(Clone, Copy)]
pub(in crate::formats::file) struct Header {
    pub rows: usize,
    pub cols: usize,
    /// The number of grids, if the array has three dimensions.
    pub stacked: Option<usize>,
    pub kind: TypeChar,
    pub cell_bytes: usize,
    pub is_big_endian: bool,
    pub is_by_columns: bool,
}

impl Header {
    /// Reads up to the data, and checks that this fills the rest of a file of `len` bytes.
    pub fn read(file: &mut impl Read, len: u64) -> Result<Self, FileError> {
        let (text, header_len) = read_text(file).ok_or_else(damaged_header)?;
        let header = LAST_PARSED.with_borrow_mut(|last| match last {
            Some((last_text, header)) if *last_text == text => Ok(*header),
            _ => Self::parse(&text).inspect(|&header| *last = Some((text, header))),
        })?;
        let Self { rows, cols, stacked, cell_bytes, .. } = header;
        let found = len.saturating_sub(header_len);
        let expected = header.grid_bytes() as u128 * stacked.unwrap_or(1) as u128;
        match stacked {
            _ if u128::from(found) == expected => Ok(header),
            None => {
                Err(Error::PackedLength { rows, cols, cell_bytes, found: found as usize }.into())
            }
            Some(count) => Err(FileError::Format(format!(
                "{count} grids of {rows} x {cols} cells take {expected} bytes, but the file has {found}"
            ))),
        }
    }

    fn parse(text: &str) -> Result<Self, FileError> {
        let text = modernised(text);
        let (stacked, rows, cols) = checked_shape(&text)?;
        let parsed = parse_header(&text)?;
        let DType::Plain(dtype) = parsed.dtype() else { return Err(not_real()) };
        let (kind, cell_bytes) = (dtype.type_char(), dtype.size_field() as usize);
        if !matches!(kind, TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::Float) {
            return Err(not_real());
        }
        let is_big_endian = dtype.endianness() == Endianness::Big;
        let is_by_columns = parsed.order() == Order::Fortran;
        Ok(Self { rows, cols, stacked, kind, cell_bytes, is_big_endian, is_by_columns })
    }

    pub fn grid_bytes(&self) -> usize {
        (self.rows * self.cols).saturating_mul(self.cell_bytes)
    }
}

/// The header's text, and where the data begins.
fn read_text(file: &mut impl Read) -> Option<(String, u64)> {
    let mut start = [0; 10];
    file.read_exact(&mut start).ok()?;
    let (mut len, mut len_bytes) = ([start[8], start[9], 0, 0], 2);
    match start.strip_prefix(MAGIC)? {
        [1, 0, ..] => {}
        [2 | 3, 0, ..] => {
            file.read_exact(&mut len[2..]).ok()?;
            len_bytes = 4;
        }
        _ => return None,
    }
    let len = Some(u32::from_le_bytes(len) as usize).filter(|&len| len <= MAX_HEADER_BYTES)?;
    let mut text = vec![0; len];
    file.read_exact(&mut text).ok()?;
    Some((String::from_utf8(text).ok()?, (MAGIC.len() + 2 + len_bytes + len) as u64))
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

/// The grids of a stack, the rows and the columns. npyz recurses into brackets and multiplies the
/// shape unchecked, so this comes first.
fn checked_shape(header: &str) -> Result<(Option<usize>, usize, usize), FileError> {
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
    let (stacked, rows, cols) = match lengths[..] {
        [cols] => (None, 1, cols),
        [rows, cols] => (None, rows, cols),
        [0, _, _] => return Err(Error::Empty.into()),
        [count, rows, cols] => (Some(count), rows, cols),
        _ => {
            let cause = format!(
                "the array has {} dimensions, but a grid needs one or two, and a stack three",
                lengths.len()
            );
            return Err(FileError::Format(cause));
        }
    };
    count_cells(rows, cols)?.checked_mul(stacked.unwrap_or(1)).ok_or_else(damaged_header)?;
    Ok((stacked, rows, cols))
}

fn damaged_header() -> FileError {
    FileError::Format("the header of this .npy file is damaged or cut short".to_owned())
}

fn not_real() -> FileError {
    FileError::Format(
        "the array's dtype is not a real number; it must be bool, an integer or a float".to_owned(),
    )
}
