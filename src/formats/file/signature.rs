//! Refuses the formats that are not read by name, and says what to do instead.

use infer::{MatcherType, Type};

use super::error::FileError;
use super::lines::lines;

const SAVE_AS: &str = "save the grid as CSV or .npy";

/// The formats that `infer` lacks: how a file starts, what it is then, and what to do about it.
const OTHER_BINARY_FORMATS: [(&[u8], &str, &str); 8] = [
    (b"\x89HDF", "an HDF5 or NetCDF-4 file", SAVE_AS),
    (b"CDF\x01", "a NetCDF file", SAVE_AS),
    (b"CDF\x02", "a NetCDF file", SAVE_AS),
    (b"MATLAB 5.0 MAT-file", "a MATLAB .mat file", "save the grid with writematrix"),
    (b"MATLAB 7.3 MAT-file", "a MATLAB .mat file", "save the grid with writematrix"),
    (b"SIMPLE  =   ", "a FITS file", SAVE_AS),
    (b"PAR1\x15", "a Parquet file", SAVE_AS),
    (b"\xd0\xcf\x11\xe0", "an .xls workbook", "save the grid as CSV"),
];

pub(super) fn refuse_binary_formats(bytes: &[u8]) -> Result<(), FileError> {
    if let Some((_, kind, advice)) =
        OTHER_BINARY_FORMATS.iter().find(|(magic, ..)| bytes.starts_with(magic))
    {
        return Err(FileError::unreadable(kind, advice));
    }
    match infer::get(bytes) {
        Some(format) if !could_be_text(bytes) => Err(describe(format)),
        _ => Ok(()),
    }
}

/// Some signatures are plain letters: a table that starts with `BMI` is not a BMP picture.
fn could_be_text(bytes: &[u8]) -> bool {
    matches!(bytes, [b'\t'..=b'\r' | b' '..=b'~', ..]) && bytes.iter().all(|&byte| byte >= b'\t')
}

fn describe(format: Type) -> FileError {
    let extension = format.extension();
    let other = format!("a .{extension} file ({})", format.mime_type());
    let (kind, advice) = match (extension, format.matcher_type()) {
        ("zip", _) => ("a zip archive that is damaged or holds no .npy, such as an .xlsx", SAVE_AS),
        ("xlsx", _) => ("an .xlsx workbook", "save the grid as CSV"),
        ("gz", _) => ("compressed with gzip", "pipe it through zcat"),
        ("bz2" | "xz" | "zst" | "lz4" | "7z" | "rar" | "tar", _) => (&*other, "unpack it first"),
        ("jpg", _) => ("a JPEG picture", "convert it to PNG"),
        ("gif", _) => ("a GIF picture", "convert it to PNG"),
        ("tif", _) => ("a TIFF picture", "convert it to PNG or .npy"),
        (_, MatcherType::Image) => (&*other, "convert it to PNG"),
        _ => (&*other, SAVE_AS),
    };
    FileError::unreadable(kind, advice)
}

/// These have lines of numbers that are not rows of cells, so they would pass for tables.
pub(super) fn refuse_text_formats(text: &[u8]) -> Result<(), FileError> {
    let first = lines(text).next().map_or(&[][..], |line| line.text);
    let starts_with = |magic: &[u8]| {
        first.get(..magic.len()).is_some_and(|start| start.eq_ignore_ascii_case(magic))
    };
    let (kind, advice) = if starts_with(b"%%MatrixMarket") || starts_with(b"%MatrixMarket") {
        ("a MatrixMarket matrix", "save it as a dense .npy or CSV, as after scipy.io.mmread")
    } else if starts_with(b"File type = \"ooTextFile") || starts_with(b"ooBinaryFile") {
        ("one of Praat's", "save its matrix as a headerless spreadsheet file")
    } else if first == b"DSAA" {
        ("a Surfer grid", "convert it with gdal_translate -of AAIGrid")
    } else if starts_with(b"# vtk DataFile") {
        ("a VTK data set", SAVE_AS)
    } else if is_netpbm(text) {
        ("a Netpbm picture (PBM, PGM or PPM)", "convert it to PNG")
    } else if memchr::memchr(0, text).is_some() {
        (
            "binary, UTF-32, or UTF-16 without a byte order mark",
            "save the grid as UTF-8 text, .npy or PNG",
        )
    } else {
        return Ok(());
    };
    Err(FileError::unreadable(kind, advice))
}

/// `P2` may also name a column, or be a title. In a picture, a width and a height follow it.
fn is_netpbm(text: &[u8]) -> bool {
    let [b'P', b'1'..=b'6', rest @ ..] = text else { return false };
    let is_size = |line: &[u8]| {
        let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let is_on_first_line = rest.starts_with(b" ");
        words.clone().take(2).all(|word| word.iter().all(u8::is_ascii_digit))
            && matches!((words.count(), is_on_first_line), (2, _) | (3, true))
    };
    rest.first().is_some_and(u8::is_ascii_whitespace)
        && lines(rest).find(|line| line.comment().is_none()).is_some_and(|line| is_size(line.text))
}
