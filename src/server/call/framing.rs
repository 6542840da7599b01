//! Puts results into the messages of a response.

use prost::Message;

use crate::proto::JobResult;
use crate::wire::numbers::job_result::ID;
use crate::wire::numbers::results::RESULTS;
use crate::wire::{FieldValue, Fields, begin_field, field_len};

/// A gRPC message begins with a flag for compression, and its length in four bytes.
pub(super) const PREFIX_LEN: usize = 5;

/// How results travel in a response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Framing {
    /// Each is a message.
    Single,
    /// Those that are ready together share a `Results` message.
    Grouped,
}

impl Framing {
    /// Adds a result of `len` bytes to a chunk of whole messages.
    pub fn append(self, chunk: &mut Vec<u8>, result: &JobResult, len: usize) {
        self.append_with(chunk, len, |chunk| result.encode(chunk).expect("a vector grows"));
    }

    fn append_with(self, chunk: &mut Vec<u8>, len: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let start = if self == Self::Grouped { 0 } else { chunk.len() };
        if start == chunk.len() {
            chunk.extend([0; PREFIX_LEN]);
        }
        if self == Self::Grouped {
            begin_field(RESULTS, len, chunk);
        }
        write(chunk);
        Self::set_prefix(&mut chunk[start..], false);
    }

    /// Adds the results of one chunk to another.
    pub fn join(self, chunk: &mut Vec<u8>, more: &[u8]) {
        match self {
            Self::Single => chunk.extend(more),
            Self::Grouped => {
                chunk.extend(&more[PREFIX_LEN..]);
                Self::set_prefix(chunk, false);
            }
        }
    }

    /// Fills in the prefix that `message` begins with.
    pub fn set_prefix(message: &mut [u8], compressed: bool) {
        let len = (message.len() - PREFIX_LEN) as u32;
        message[0] = compressed.into();
        message[1..PREFIX_LEN].copy_from_slice(&len.to_be_bytes());
    }

    /// Lengthens a chunk to at least `len` bytes without changing what it decodes to.
    ///
    /// Its first result gets a filler for an id, then an empty id, and then its own fields. Of a
    /// field that comes several times, protobuf keeps the last.
    pub fn pad(self, chunk: &[u8], len: usize) -> Vec<u8> {
        let (prefix, rest) = chunk.split_at(PREFIX_LEN);
        let (first, rest) = match self {
            Self::Single => {
                rest.split_at(u32::from_be_bytes(prefix[1..].as_chunks().0[0]) as usize)
            }
            Self::Grouped => {
                let mut fields = Fields::new(rest);
                let Ok(Some((_, FieldValue::Bytes(first)))) = fields.next() else {
                    unreachable!("a chunk begins with a result")
                };
                (first, fields.rest)
            }
        };
        let filler = len.saturating_sub(chunk.len());
        let mut padded = Vec::with_capacity(len + 8);
        let result_len = field_len(ID, filler) + field_len(ID, 0) + first.len();
        self.append_with(&mut padded, result_len, |padded| {
            begin_field(ID, filler, padded);
            padded.resize(padded.len() + filler, b' ');
            begin_field(ID, 0, padded);
            padded.extend(first);
        });
        padded.extend(rest);
        if self == Self::Grouped {
            Self::set_prefix(&mut padded, false);
        }
        padded
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::Results;

    #[test]
    fn padding_changes_no_result() {
        let results = ["", "second"].map(|id| JobResult {
            id: id.into(),
            index: Some(7),
            ..Default::default()
        });
        for framing in [Framing::Single, Framing::Grouped] {
            let mut chunk = Vec::new();
            for result in &results {
                framing.append(&mut chunk, result, result.encoded_len());
            }
            let padded = framing.pad(&chunk, 256);
            assert!(padded.len() >= 256);

            let mut rest = &padded[..];
            let mut decoded = Vec::new();
            while let Some(prefix) = rest.split_off(..PREFIX_LEN) {
                let message = rest
                    .split_off(..u32::from_be_bytes(prefix[1..].try_into().unwrap()) as usize)
                    .unwrap();
                match framing {
                    Framing::Single => decoded.push(JobResult::decode(message).unwrap()),
                    Framing::Grouped => decoded.extend(Results::decode(message).unwrap().results),
                }
            }
            assert_eq!(decoded, results);
        }
    }
}
