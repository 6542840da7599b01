//! Expands and compresses messages, on a worker and under its checkpoints.

use std::io::{self, BufReader, Read, Write};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use crate::checkpoint::Meter;
use crate::wire::{CallError, Framing, PREFIX_LEN};
use crate::{Error, Stopped};

/// The bytes between two ticks.
const PIECE: usize = 16 << 10;
/// The nanoseconds that a piece may take.
const TICK: usize = 10 * PIECE;

/// The size that a gzip stream says it expands to. [`expand`] holds it to that.
pub(super) fn stated_size(compressed: &[u8]) -> usize {
    compressed.last_chunk().map_or(0, |&size| u32::from_le_bytes(size) as usize)
}

pub(super) fn expand(compressed: &[u8], meter: &mut Meter) -> Result<Vec<u8>, CallError> {
    const BROKEN: CallError =
        CallError::Framing("a message is not one valid gzip stream of the size that it states");
    let size = stated_size(compressed);
    let mut expanded = Vec::new();
    expanded.try_reserve_exact(size).map_err(|_| CallError::Overloaded)?;
    let mut decoder =
        GzDecoder::new(BufReader::with_capacity(PIECE, Metered { rest: compressed, meter }));
    let mut piece = [0; PIECE];
    loop {
        let read = decoder.read(&mut piece);
        let unread = decoder.get_ref().buffer().len();
        let input = decoder.get_mut().get_mut();
        input.meter.tick(TICK)?;
        match read {
            Ok(0) if expanded.len() == size && unread + input.rest.len() == 0 => {
                return Ok(expanded);
            }
            Ok(len @ 1..) if expanded.len() + len <= size => {
                expanded.extend_from_slice(&piece[..len])
            }
            _ => return Err(BROKEN),
        }
    }
}

/// Ticks for the input too, because any amount of it can expand to nothing.
struct Metered<'a, 'm> {
    rest: &'a [u8],
    meter: &'a mut Meter<'m>,
}

impl Read for Metered<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.meter.tick(TICK).map_err(|Stopped| io::ErrorKind::Other)?;
        self.rest.read(buffer)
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
