//! Turns a text file into UTF-8.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The text without its byte order mark. Legacy encodings pass as they are: their digits are ASCII.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, mark_len) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark_len..];
    if encoding == UTF_8 {
        // DOS programs end a file with Ctrl-Z.
        Cow::Borrowed(bytes.strip_suffix(b"\x1a").unwrap_or(bytes))
    } else {
        Cow::Owned(encoding.decode_without_bom_handling(bytes).0.into_owned().into_bytes())
    }
}
