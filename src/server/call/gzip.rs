//! Expands and compresses messages, under a meter.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzDecoder, GzEncoder};

use super::framing::{Framing, PREFIX_LEN};
use crate::Error;
use crate::checkpoint::Meter;
use crate::wire::CallError;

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
    mut compressed: &[u8],
    most: usize,
    meter: &mut Meter,
    mut output: impl FnMut(&[u8]),
) -> Result<usize, CallError> {
    let mut decoder = GzDecoder::new(Vec::new());
    let mut len = 0;
    loop {
        // The decoder's buffer bounds what a write makes. Input that makes nothing ticks too.
        let is_last = compressed.is_empty();
        let taken = match is_last {
            true => decoder.try_finish().map(|()| 0),
            false => decoder.write(&compressed[..compressed.len().min(PIECE)]),
        };
        let taken = taken.ok().filter(|&taken| is_last || taken > 0).ok_or(BROKEN)?;
        compressed = &compressed[taken..];
        let piece = decoder.get_mut();
        len += piece.len();
        if len > most {
            return Ok(len);
        }
        meter.tick(TICK * (taken + piece.len()))?;
        output(piece);
        piece.clear();
        if is_last {
            return Ok(len);
        }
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

#[cfg(test)]
mod tests {
    use flate2::GzBuilder;

    use super::*;
    use crate::checkpoint::unwatched;

    #[test]
    fn a_message_expands_whole_wherever_its_pieces_end() {
        let mut rng = fastrand::Rng::with_seed(1);
        // Noise keeps its length, so its last block and its trailer cross the end of a piece.
        let noise = (PIECE - 80..PIECE + 10).map(|len| (len, u8::MAX));
        for (len, largest) in noise.chain([(0, 0), (1 << 20, 0), (1 << 20, 1), (300_000, 15)]) {
            let contents = Vec::from_iter((0..len).map(|_| rng.u8(..=largest)));
            let level = Compression::new(rng.u32(..=6));
            let mut encoder = GzBuilder::new().filename("job").write(Vec::new(), level);
            encoder.write_all(&contents).unwrap();
            let compressed = encoder.finish().unwrap();

            let mut expanded = Vec::new();
            let keep = |piece: &[u8]| expanded.extend_from_slice(piece);
            let size = expand(&compressed, len, &mut Meter::new(&mut unwatched), keep).unwrap();
            assert!(size == len && expanded == contents, "{len} bytes up to {largest}");
        }
    }
}
