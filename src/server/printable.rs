//! A caller's text, as it may appear in logs and labels.

const LONGEST_TEXT: usize = 128;

/// The start of `text`, with all but printable ASCII as `\xNN`.
pub(super) fn printable(text: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    text.iter().take(LONGEST_TEXT).map(spell).collect()
}
