//! Turns a text file into UTF-8, and names the binary files that people try instead.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::FileError;

/// How a file starts, what it is then, and what to do about it.
const UNREADABLE: [(&[u8], &str, &str); 10] = [
    (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz", "save the grid as CSV or .npy"),
    (b"\xd0\xcf\x11\xe0", "an .xls workbook", "save the grid as CSV"),
    (b"\x1f\x8b", "compressed with gzip", "pipe it through zcat"),
    (b"\xff\xd8\xff", "a JPEG picture", "convert it to PNG"),
    (b"GIF8", "a GIF picture", "convert it to PNG"),
    (b"II*\0", "a TIFF picture", "convert it to PNG or .npy"),
    (b"MM\0*", "a TIFF picture", "convert it to PNG or .npy"),
    (b"\x89HDF", "an HDF5 file", "save the grid as .npy"),
    (b"\xff\xfe\0\0", "UTF-32 text", "save it as UTF-8"),
    (b"\0\0\xfe\xff", "UTF-32 text", "save it as UTF-8"),
];

/// The text without its byte order mark. Legacy encodings pass as they are: their digits are ASCII.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, [u8]>, FileError> {
    if let Some((_, kind, advice)) = UNREADABLE.iter().find(|(magic, ..)| bytes.starts_with(magic))
    {
        return Err(FileError::Format(format!("the file is {kind}; {advice}")));
    }
    let (encoding, mark_len) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark_len..];
    let text = if encoding == UTF_8 {
        // DOS programs end a file with Ctrl-Z.
        Cow::Borrowed(bytes.strip_suffix(b"\x1a").unwrap_or(bytes))
    } else {
        Cow::Owned(encoding.decode_without_bom_handling(bytes).0.into_owned().into_bytes())
    };
    if memchr::memchr(0, &text).is_some() {
        return Err(FileError::Format("the file is binary, but neither .npy nor PNG".to_owned()));
    }
    Ok(text)
}
