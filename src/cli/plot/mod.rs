//! Draws a grid as a heat map, with paths on it.
//!
//! The picture lies as the file does. With `--transpose` it is the paths that turn.

mod frame;
mod heat_map;
mod paths;
mod words;

use std::io::Write;
use std::path::Path;

use plotters::prelude::*;

use self::frame::{BOTTOM, FONT, LEFT, LEGEND_LINE, RIGHT, TOP};
pub(super) use self::heat_map::Origin;
use self::heat_map::{Area, Drawn, HeatMap};
use super::output::replace_file;
use crate::problems::Route;
use crate::transcript::Timed;
use crate::{Grid, Span};

/// What the colours of a picture mean, once it has been written.
type Legend = Result<String, Box<dyn std::error::Error>>;

pub(super) fn save(
    solved: &Grid,
    is_transposed: bool,
    routes: &[Route],
    origin: Origin,
    file: &Path,
) -> Legend {
    let stored = if is_transposed { solved.borrowed().transposed() } else { solved.borrowed() };
    let map = HeatMap::new(&stored, origin);
    let keys = paths::keys(routes);
    let width = LEFT + map.width as u32 + RIGHT;
    let height = TOP + (map.height as u32 + BOTTOM).max((keys.len() as u32 + 1) * LEGEND_LINE);
    write_png(file, (width, height), |picture| {
        let inside = picture.clone().shrink((LEFT, TOP), (map.width as u32, map.height as u32));
        map.draw(&inside)?;
        paths::draw(&inside, &map, routes, is_transposed)?;
        frame::draw(picture, &map, keys)
    })?;
    Ok(map.describe() + &paths::describe(routes))
}

/// The same for the words of a recording that lasts `duration`, counted in `unit`.
pub(super) fn save_words(words: &[Timed], duration: f64, unit: &str, file: &Path) -> Legend {
    write_png(file, words::SIZE, |picture| words::draw(picture, words, duration, unit))?;
    Ok(words::LEGEND.into())
}

/// Words without their text, and timed in frames.
pub(super) fn untitled(spans: &[Span]) -> Vec<Timed> {
    let word = |Span { frames, confidence }: &Span| Timed {
        text: String::new(),
        seconds: frames.as_ref().map(|frames| frames.start.into()..frames.end.into()),
        confidence: *confidence,
    };
    spans.iter().map(word).collect()
}

fn write_png(file: &Path, (width, height): (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> Drawn {
    // The font comes with the program, so that a plot looks the same on a machine with none.
    plotters::style::register_font(FONT.0, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "the font is damaged")?;
    let mut pixels = vec![u8::MAX; 3 * (width * height) as usize];
    draw(&BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area())?;

    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(replace_file(file, |file| file.write_all(&png))?)
}
