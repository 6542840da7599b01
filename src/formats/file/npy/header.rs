//! The header of a `.npy` file: a Python dictionary of `descr`, `fortran_order` and `shape`.

use std::io::Read;

use super::dtype::Dtype;
use crate::Error;
use crate::formats::file::error::FileError;
use crate::formats::file::options::Options;
use crate::grid::count_cells;

pub(in crate::formats::file) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// One grid of an array, as it is stored.
#[derive(Clone, Copy)]
pub(in crate::formats::file) struct Header {
    pub rows: usize,
    pub cols: usize,
    /// The number of grids, if the array has three dimensions.
    pub stacked: Option<usize>,
    pub dtype: Dtype,
    pub is_big_endian: bool,
    pub is_by_columns: bool,
}

impl Header {
    /// Reads up to the data, and checks that this fills the rest of a file of `len` bytes.
    pub fn read(file: &mut dyn Read, len: u64) -> Result<Self, FileError> {
        let (text, header_len) = read_text(file).ok_or_else(damaged)?;
        let header @ Self { rows, cols, stacked, .. } = Self::parse(&text)?;
        let found = len.saturating_sub(header_len);
        let expected = header.grid_bytes() as u128 * stacked.unwrap_or(1) as u128;
        if u128::from(found) != expected {
            let grids = stacked.map_or(String::new(), |count| format!("{count} x "));
            return Err(FileError::Format(format!(
                "{grids}{rows} x {cols} cells take {expected} bytes, but the file has {found}"
            )));
        }
        Ok(header)
    }

    fn parse(text: &str) -> Result<Self, FileError> {
        let value = |key| {
            let after_key = text.split_once(key).and_then(|(_, rest)| rest.split_once(':'));
            after_key.map(|(_, value)| value.trim_start()).ok_or_else(damaged)
        };
        // A record's dtype is a list, which has nothing before its first quote but brackets.
        let descr = value("descr")?
            .trim_start_matches(['\'', '"'])
            .split(['\'', '"'])
            .next()
            .unwrap_or_default();
        let code = descr.trim_start_matches(['<', '>', '=', '|']);
        let dtype = Dtype::named(code).ok_or_else(|| {
            FileError::Format(match code {
                "f12" | "f16" => "the array is of long doubles, whose layout the file does not record; save it as float64".into(),
                _ => "the array's dtype is not a real number; it must be bool, an integer or a float".into(),
            })
        })?;
        let is_by_columns = match value("fortran_order")?.split([',', '}', ' ']).next() {
            Some("True") => true,
            Some("False") => false,
            _ => return Err(damaged()),
        };
        let (stacked, rows, cols) = match lengths(value("shape")?).ok_or_else(damaged)?[..] {
            [cols] => (None, 1, cols),
            [rows, cols] => (None, rows, cols),
            [0, _, _] => return Err(Error::Empty.into()),
            [count, rows, cols] => (Some(count), rows, cols),
            ref lengths => {
                return Err(FileError::Format(format!(
                    "the array has {} dimensions, but a grid needs one or two, and a stack three",
                    lengths.len()
                )));
            }
        };
        count_cells(rows, cols)?.checked_mul(stacked.unwrap_or(1)).ok_or_else(damaged)?;
        Ok(Self {
            rows,
            cols,
            stacked,
            dtype,
            is_big_endian: descr.starts_with('>'),
            is_by_columns,
        })
    }

    /// The rows and columns in which the bytes lie.
    pub fn stored_shape(&self) -> (usize, usize) {
        if self.is_by_columns { (self.cols, self.rows) } else { (self.rows, self.cols) }
    }

    pub fn grid_bytes(&self) -> usize {
        (self.rows * self.cols).saturating_mul(self.dtype.size)
    }

    /// About the memory that reading a grid takes. One that is rebuilt may grow in doing so.
    pub fn reading_bytes(&self) -> usize {
        self.grid_bytes().saturating_mul(if self.dtype.cell_type.is_some() { 1 } else { 3 })
    }

    /// Refuses a grid that is too large to read, or to solve even with cells of one byte.
    pub fn check_size(&self, options: &Options) -> Result<(), FileError> {
        options.limits.job.admit(self.rows * self.cols)?;
        Ok(options.limits.memory.divided_by(2).admit(self.grid_bytes())?)
    }
}

/// The header's text, and where the data begins.
fn read_text(file: &mut dyn Read) -> Option<(String, u64)> {
    let mut start = [0; 8];
    file.read_exact(&mut start).ok()?;
    let len_bytes = match start.strip_prefix(MAGIC)? {
        [1, 0] => 2,
        [2 | 3, 0] => 4,
        _ => return None,
    };
    let mut len = [0; 4];
    file.read_exact(&mut len[..len_bytes]).ok()?;
    let len = Some(u32::from_le_bytes(len) as usize).filter(|&len| len <= MAX_HEADER_BYTES)?;
    let mut text = vec![0; len];
    file.read_exact(&mut text).ok()?;
    Some((String::from_utf8(text).ok()?, (start.len() + len_bytes + len) as u64))
}

/// The tuple that `text` starts with. Python 2 wrote `2L` for 2.
fn lengths(text: &str) -> Option<Vec<usize>> {
    let (tuple, _) = text.strip_prefix('(')?.split_once(')')?;
    let items = tuple.trim().split_terminator(',');
    items.map(|length| length.trim().trim_end_matches('L').parse().ok()).collect()
}

fn damaged() -> FileError {
    FileError::Format("the header of this .npy file is damaged or cut short".to_owned())
}
