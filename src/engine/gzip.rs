//! Expands and compresses messages, a piece at a time.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzDecoder, GzEncoder};

use crate::Error;
use crate::checkpoint::Meter;
use crate::wire::{CallError, Framing, PREFIX_LEN};

/// The bytes between two ticks.
const PIECE: usize = 16 << 10;
/// The nanoseconds that a piece may take.
const TICK: usize = 10 * PIECE;
/// The bytes that one step of an expansion reads and writes, in about half a millisecond.
const STEP: usize = 128 << 10;

pub(super) const BROKEN: CallError =
    CallError::Framing("a message is not one valid gzip stream of the size that it states");

/// Deflate cannot shrink anything by more than this factor.
pub(super) fn most_expanded(compressed_len: usize) -> usize {
    compressed_len.saturating_mul(1032)
}

/// The size that a gzip stream says it expands to. In a damaged one, it is any number.
pub(super) fn stated_size(compressed: &[u8]) -> usize {
    compressed.last_chunk().map_or(0, |&size| u32::from_le_bytes(size) as usize)
}

/// An expansion that goes in steps, so that a worker can set it aside.
pub(super) struct Expansion {
    decoder: GzDecoder<Sink>,
    offset: usize,
}

/// Counts all that it is given, and keeps as much as it has capacity for.
struct Sink {
    kept: Vec<u8>,
    len: usize,
}

impl Expansion {
    /// Keeps up to `capacity` bytes. With 0 it only measures.
    pub fn new(capacity: usize) -> Result<Self, CallError> {
        let mut kept = Vec::new();
        kept.try_reserve_exact(capacity).map_err(|_| CallError::OutOfBudget)?;
        Ok(Self { decoder: GzDecoder::new(Sink { kept, len: 0 }), offset: 0 })
    }

    /// The bytes that have come out so far.
    pub fn len(&self) -> usize {
        self.decoder.get_ref().len
    }

    /// Expands some more of `compressed`, and returns whether it has come to a valid end.
    pub fn step(&mut self, compressed: &[u8]) -> Result<bool, CallError> {
        // Any amount of input can expand to nothing, so it counts too.
        let end = self.offset + self.len() + STEP;
        while self.offset + self.len() < end {
            let rest = &compressed[self.offset..];
            if rest.is_empty() {
                return self.decoder.try_finish().map(|()| true).map_err(|_| BROKEN);
            }
            match self.decoder.write(&rest[..rest.len().min(PIECE)]) {
                Ok(0) | Err(_) => return Err(BROKEN),
                Ok(read) => self.offset += read,
            }
        }
        Ok(false)
    }

    pub fn take_bytes(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.decoder.get_mut().kept)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let spare = self.kept.capacity() - self.kept.len();
        self.kept.extend_from_slice(&bytes[..bytes.len().min(spare)]);
        self.len += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Compresses a message that begins with its prefix, unless that makes it no smaller.
pub(super) fn compress(message: Vec<u8>, meter: &mut Meter) -> Result<Vec<u8>, Error> {
    let mut output = meter.with_capacity(message.len() + 4 * PIECE)?;
    output.extend([0; PREFIX_LEN]);
    let mut encoder = GzEncoder::new(output, Compression::fast());
    for piece in message[PREFIX_LEN..].chunks(PIECE) {
        meter.tick(TICK)?;
        if encoder.write_all(piece).is_err() || encoder.get_ref().len() >= message.len() {
            return Ok(message);
        }
    }
    let Some(mut compressed) = encoder.finish().ok().filter(|output| output.len() < message.len())
    else {
        return Ok(message);
    };
    compressed.shrink_to_fit();
    Framing::set_prefix(&mut compressed, true);
    Ok(compressed)
}
