//! Reads a PNG picture. Each pixel is a cell, with its value as stored: no scaling and no gamma.
//! In a picture with a palette, that is the colour which the pixel refers to.

use std::io::Cursor;

use png::{ColorType, Decoder, DecodingError, Info, Limits};

use super::error::FileError;
use super::options::{Channel, Options};
use crate::Grid;
use crate::checkpoint::Meter;
use crate::formats::cells::CellBuilder;
use crate::formats::number::Value;
use crate::grid::count_cells;

pub(super) const MAGIC: &[u8] = b"\x89PNG";

/// The most that deflate can expand its input.
const MAX_EXPANSION: usize = 1032;

pub(super) fn read(
    bytes: &[u8],
    options: &Options,
    notes: &mut Vec<String>,
    meter: &mut Meter,
) -> Result<Grid<'static>, FileError> {
    // The decoder's own limit would refuse wide pictures. The checks below bound its memory instead.
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: usize::MAX });
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info()?;
    let (rows, cols) = (header.height as usize, header.width as usize);
    let cell_count = count_cells(rows, cols)?;
    if cell_count.saturating_mul(header.bits_per_pixel()) / 8
        > bytes.len().saturating_mul(MAX_EXPANSION)
    {
        return Err(FileError::Format(format!(
            "the PNG file is too short to hold its {rows} x {cols} pixels"
        )));
    }
    let mut reader = decoder.read_info()?;
    if reader.info().is_animated() || reader.info().frame_control.is_some() {
        return Err(FileError::Format(
            "the PNG file is an animation; save one frame of it".to_owned(),
        ));
    }
    let palette = palette(reader.info())?;
    let len = reader.output_buffer_size().ok_or(DecodingError::LimitsExceeded)?;
    let mut pixels = meter.filled(len, 0)?;
    let frame = reader.next_frame(&mut pixels)?;

    let (depth, samples) = (frame.bit_depth as usize, frame.color_type.samples());
    let (has_colour, has_alpha) = (samples >= 3, samples % 2 == 0);
    let mut translucent = false;
    let mut cells = CellBuilder::new(cell_count, options.wall, meter)?;
    for line in pixels.chunks_exact(frame.line_size) {
        for col in 0..cols {
            let sample = |channel| sample(line, depth, col * samples + channel);
            let value = if let Some(palette) = &palette {
                let entry = palette.get(sample(0) as usize).ok_or_else(|| {
                    let (index, len) = (sample(0), palette.len());
                    damaged(&format!(
                        "a pixel has the index {index}, in a palette of {len} colours"
                    ))
                })?;
                translucent |= !entry.is_opaque;
                pick(entry.colour, options.channel)?
            } else {
                translucent |= has_alpha && sample(samples - 1) != (1 << depth) - 1;
                if has_colour { pick([0, 1, 2].map(sample), options.channel)? } else { sample(0) }
            };
            cells.push(Value::Whole(value), meter)?;
        }
    }
    if translucent {
        notes.push("ignored the picture's transparency".to_owned());
    }
    Ok(cells.finish(cols, meter)?)
}

struct PaletteEntry {
    colour: [i64; 3],
    is_opaque: bool,
}

/// The decoder could look colours up itself, but it takes an index past the palette's end for black.
fn palette(info: &Info) -> Result<Option<Vec<PaletteEntry>>, FileError> {
    if info.color_type != ColorType::Indexed {
        return Ok(None);
    }
    let bytes = info.palette.as_deref().ok_or_else(|| damaged("it lacks its palette"))?;
    let (colours, []) = bytes.as_chunks::<3>() else {
        return Err(damaged(&format!("its palette has {} bytes, not 3 a colour", bytes.len())));
    };
    let alphas = info.trns.as_deref().unwrap_or_default();
    let entries = colours.iter().enumerate().map(|(index, colour)| PaletteEntry {
        colour: colour.map(i64::from),
        is_opaque: alphas.get(index).is_none_or(|&alpha| alpha == u8::MAX),
    });
    Ok(Some(entries.collect()))
}

fn damaged(cause: &str) -> FileError {
    FileError::Format(format!("the PNG file is damaged: {cause}"))
}

#[inline(always)]
fn sample(line: &[u8], depth: usize, index: usize) -> i64 {
    match depth {
        8 => line[index].into(),
        16 => u16::from_be_bytes([line[2 * index], line[2 * index + 1]]).into(),
        _ => {
            (line[index * depth / 8] >> (8 - depth - index * depth % 8) & ((1 << depth) - 1)).into()
        }
    }
}

#[inline(always)]
fn pick([red, green, blue]: [i64; 3], channel: Option<Channel>) -> Result<i64, FileError> {
    match channel {
        Some(Channel::Red) => Ok(red),
        Some(Channel::Green) => Ok(green),
        Some(Channel::Blue) => Ok(blue),
        // The weights of ITU-R BT.601.
        Some(Channel::Luma) => Ok((299 * red + 587 * green + 114 * blue + 500) / 1000),
        // Many programs store grey pictures with three equal channels.
        None if red == green && green == blue => Ok(red),
        None => Err(FileError::Format(
            "the picture has colour; pass --channel red, green, blue or luma".to_owned(),
        )),
    }
}

impl From<DecodingError> for FileError {
    fn from(error: DecodingError) -> Self {
        Self::Format(format!(
            "the PNG file is damaged or cut short: {}",
            error.to_string().escape_debug()
        ))
    }
}
