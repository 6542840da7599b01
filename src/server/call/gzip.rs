//! Expands and compresses messages, under a meter.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::framing::{Framing, PREFIX_LEN};
use crate::checkpoint::Meter;
use crate::wire::CallError;
use crate::{Error, Stopped};

/// The bytes between two ticks.
const PIECE: usize = 16 << 10;
/// The nanoseconds that a byte may take.
const TICK: usize = 10;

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

/// Passes the contents to `output` in pieces, and returns their size. It stops once that is past `most`.
pub(super) fn expand(
    compressed: &[u8],
    most: usize,
    meter: &mut Meter,
    mut output: impl FnMut(&[u8]),
) -> Result<usize, CallError> {
    let input = MeteredInput { rest: compressed, meter, outcome: Ok(()) };
    let mut decoder = GzDecoder::new(std::io::BufReader::with_capacity(PIECE, input));
    let mut piece = [0; PIECE];
    let mut len = 0;
    loop {
        let read = decoder.read(&mut piece);
        let has_more_input = !decoder.get_ref().buffer().is_empty();
        let input = decoder.get_mut().get_mut();
        input.outcome?;
        let read = read.map_err(|_| BROKEN)?;
        len += read;
        if read == 0 && (has_more_input || !input.rest.is_empty()) {
            return Err(BROKEN);
        }
        if read == 0 || len > most {
            return Ok(len);
        }
        input.meter.tick(TICK * read)?;
        output(&piece[..read]);
    }
}

/// Any amount of input can expand to nothing, so reading it ticks too. A stop ends the input.
struct MeteredInput<'a, 'm> {
    rest: &'a [u8],
    meter: &'a mut Meter<'m>,
    outcome: Result<(), Stopped>,
}

impl Read for MeteredInput<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let len = buffer.len().min(self.rest.len());
        self.outcome = self.outcome.and_then(|()| self.meter.tick(TICK * len));
        if self.outcome.is_ok() { self.rest.read(buffer) } else { Ok(0) }
    }
}

/// Compresses a message that begins with its prefix, unless that makes it no smaller.
pub(super) fn compress(message: Vec<u8>, meter: &mut Meter) -> Result<Vec<u8>, Error> {
    let mut output = meter.with_capacity(message.len() + 4 * PIECE)?;
    output.extend([0; PREFIX_LEN]);
    let mut encoder = GzEncoder::new(output, Compression::fast());
    for piece in message[PREFIX_LEN..].chunks(PIECE) {
        meter.tick(TICK * piece.len())?;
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
