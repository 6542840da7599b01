//! Reads a PNG picture. Each pixel is a cell, with its value as stored: no scaling and no gamma.
//! In a picture with a palette, that is the colour which the pixel refers to. A pixel that is fully
//! transparent is a wall.

use std::io::Cursor;

use png::{ColorType, Decoder, DecodingError, Info, Limits};

use super::error::FileError;
use super::options::Channel;
use super::unread::Context;
use crate::formats::cells::CellBuilder;
use crate::formats::number::Value;
use crate::grid::count_cells;
use crate::{Error, Grid};

pub(super) const MAGIC: &[u8] = b"\x89PNG";

/// The most that deflate can expand its input.
const MAX_EXPANSION: usize = 1032;
/// The decoder holds about this many lines.
const DECODER_LINES: usize = 4;

/// About what the cells of the picture take while they widen, if `head` is the start of one.
pub(super) fn reading_bytes(head: &[u8]) -> Option<usize> {
    let mut decoder = Decoder::new(Cursor::new(head));
    let header = head.starts_with(MAGIC).then(|| decoder.read_header_info().ok())??;
    let frame = if header.interlaced { header.bytes_per_pixel() } else { 0 };
    let pixel_bytes = frame + 3 * (header.bit_depth as usize).div_ceil(8);
    Some((header.width as usize).saturating_mul(header.height as usize).saturating_mul(pixel_bytes))
}

pub(super) fn read(bytes: &[u8], context: &mut Context) -> Result<Grid<'static>, FileError> {
    let Context { options, meter, .. } = context;
    options.refuse_selection("a picture", false)?;
    // The decoder's own limit would refuse wide pictures. The meter bounds its memory instead.
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: usize::MAX });
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info()?;
    let rows = header.height as usize;
    let cols = header.width as usize;
    let cell_count = count_cells(rows, cols)?;
    if cell_count.saturating_mul(header.bits_per_pixel()) / 8
        > bytes.len().saturating_mul(MAX_EXPANSION)
    {
        return Err(damaged(&format!("it is too short to hold its {rows} x {cols} pixels")));
    }
    options.limits.job.admit(cell_count)?;
    meter.hold(DECODER_LINES * header.raw_row_length()).map_err(Error::from)?;

    let mut reader = decoder.read_info()?;
    let info = reader.info().clone();
    if info.is_animated() || info.frame_control.is_some() {
        return Err(FileError::unreadable("an animated PNG", "save one frame of it"));
    }
    let pixels = Pixels::new(&info, options.channel)?;
    let mut cells = CellBuilder::new(cell_count, options.walls(), meter)?;
    // The lines of an interlaced picture are whole only at its end.
    let frame_len = reader.output_buffer_size().filter(|_| info.interlaced);
    let mut frame = meter.filled(frame_len.unwrap_or(0), 0)?;
    let mut push_line = |line: &[u8]| {
        (0..cols)
            .try_for_each(|col| Ok::<_, FileError>(cells.push(pixels.cell(line, col)?, meter)?))
    };
    if info.interlaced {
        let line_size = reader.next_frame(&mut frame)?.line_size;
        frame.chunks_exact(line_size).try_for_each(push_line)?;
    } else {
        while let Some(line) = reader.next_row()? {
            push_line(line.data())?;
        }
    }
    Ok(cells.finish(cols, meter)?)
}

/// How a picture stores its pixels. The decoder could look colours up itself, but it scales values
/// of under 8 bits, and takes an index past the palette's end for black.
struct Pixels<'a> {
    depth: usize,
    samples: usize,
    palette: Option<&'a [[u8; 3]]>,
    /// With a palette, each colour's opacity. Without one, the colour that is transparent, if any.
    transparency: &'a [u8],
    channel: Option<Channel>,
}

impl<'a> Pixels<'a> {
    fn new(info: &'a Info, channel: Option<Channel>) -> Result<Self, FileError> {
        let bytes = info.palette.as_deref().unwrap_or_default();
        let palette = match bytes.as_chunks() {
            _ if info.color_type != ColorType::Indexed => None,
            (colours, []) => Some(colours),
            _ => {
                return Err(damaged(&format!(
                    "its palette has {} bytes, not 3 a colour",
                    bytes.len()
                )));
            }
        };
        let transparency = info.trns.as_deref().unwrap_or_default();
        Ok(Self {
            depth: info.bit_depth as usize,
            samples: info.color_type.samples(),
            palette,
            transparency,
            channel,
        })
    }

    #[inline(always)]
    fn cell(&self, line: &[u8], col: usize) -> Result<Value, FileError> {
        let Self { depth, samples, transparency, .. } = *self;
        let stored = |channel| sample(line, depth, col * samples + channel);
        let (colour, is_transparent) = match self.palette {
            Some(palette) => {
                let index = stored(0) as usize;
                let colour = palette.get(index).ok_or_else(|| {
                    let len = palette.len();
                    damaged(&format!(
                        "a pixel has the index {index}, in a palette of {len} colours"
                    ))
                })?;
                (colour.map(i64::from), transparency.get(index) == Some(&0))
            }
            None => {
                let colour = if samples >= 3 { [0, 1, 2].map(stored) } else { [stored(0); 3] };
                let is_named =
                    |channel| stored(channel) == sample(transparency, depth.max(8), channel);
                let is_transparent = match samples {
                    2 | 4 => stored(samples - 1) == 0,
                    _ => !transparency.is_empty() && (0..samples).all(is_named),
                };
                (colour, is_transparent)
            }
        };
        if is_transparent { Ok(Value::Wall) } else { pick(colour, self.channel).map(Value::Whole) }
    }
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
        None => Err(FileError::unreadable(
            "a picture with colour",
            "pass --channel red, green, blue or luma",
        )),
    }
}

fn damaged(cause: &str) -> FileError {
    FileError::Format(format!("the PNG file is damaged or cut short: {}", cause.escape_debug()))
}

impl From<DecodingError> for FileError {
    fn from(error: DecodingError) -> Self {
        damaged(&error.to_string())
    }
}
