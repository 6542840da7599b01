//! Encodes long paths in pieces, since the generated encoder has no checkpoints.

use std::mem::take;

use prost::Message;

use super::fields::{begin_field, field_len, put_varint};
use crate::Stopped;
use crate::checkpoint::{Meter, STRIDE};

/// A field that is a packed path, or a message that holds some.
pub(super) struct LongField {
    number: u32,
    /// A message's other fields, as the generated encoder writes them.
    short_fields: Vec<u8>,
    long_fields: Vec<LongField>,
    path: Vec<u32>,
    /// The encoded length of all three.
    pub len: usize,
}

impl LongField {
    /// Takes `path` out of its message.
    pub fn path(number: u32, path: &mut Vec<u32>, meter: &mut Meter) -> Result<Self, Stopped> {
        let mut len = 0;
        for piece in path.chunks(STRIDE) {
            let lens = piece.iter().map(|&step| prost::length_delimiter_len(step as usize));
            len += lens.sum::<usize>();
            meter.tick(piece.len())?;
        }
        Ok(Self {
            number,
            short_fields: Vec::new(),
            long_fields: Vec::new(),
            path: take(path),
            len,
        })
    }

    /// `message`, with the `long_fields` that were taken out of it.
    pub fn message(number: u32, message: &impl Message, long_fields: Vec<Self>) -> Self {
        let short_fields = message.encode_to_vec();
        let long_lens = long_fields.iter().map(|field| field_len(field.number, field.len));
        let len = short_fields.len() + long_lens.sum::<usize>();
        Self { number, short_fields, long_fields, path: Vec::new(), len }
    }

    /// Writes the `len` bytes of its contents.
    pub fn write(&self, output: &mut Vec<u8>, meter: &mut Meter) -> Result<(), Stopped> {
        output.extend(&self.short_fields);
        for field in &self.long_fields {
            begin_field(field.number, field.len, output);
            field.write(output, meter)?;
        }
        for piece in self.path.chunks(STRIDE) {
            piece.iter().for_each(|&step| put_varint(step as usize, output));
            meter.tick(5 * piece.len())?;
        }
        Ok(())
    }
}
