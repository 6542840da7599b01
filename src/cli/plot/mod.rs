//! Draws a grid as a heat map, with paths on it.
//!
//! The picture lies as the file does. With `--transpose` it is the paths that turn.

mod frame;
mod heat_map;
mod paths;

use std::error::Error;
use std::io::Write;
use std::path::Path;

use plotters::prelude::*;

use self::frame::{BOTTOM, FONT, LEFT, LEGEND_LINE, RIGHT, TOP};
use self::heat_map::HeatMap;
pub(super) use self::heat_map::Origin;
use super::answer::Route;
use super::output::replace_file;
use crate::Grid;

/// Writes the picture, and returns its legend.
pub(super) fn save(
    solved: &Grid,
    is_transposed: bool,
    routes: &[Route],
    origin: Origin,
    file: &Path,
) -> Result<String, Box<dyn Error>> {
    // The font comes with the program, so that a plot looks the same on a machine with none.
    plotters::style::register_font(FONT.0, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "the font is damaged")?;
    let stored = if is_transposed { solved.borrowed().transposed() } else { solved.borrowed() };
    let map = HeatMap::new(&stored, origin);
    let keys = paths::keys(routes);
    let width = LEFT + map.width as u32 + RIGHT;
    let height = TOP + (map.height as u32 + BOTTOM).max((keys.len() as u32 + 1) * LEGEND_LINE);
    let mut pixels = vec![u8::MAX; 3 * (width * height) as usize];
    {
        let picture = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
        let inside = picture.clone().shrink((LEFT, TOP), (map.width as u32, map.height as u32));
        map.draw(&inside)?;
        paths::draw(&inside, &map, routes, is_transposed)?;
        frame::draw(&picture, &map, keys)?;
    }

    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&pixels)?;
    replace_file(file, |file| file.write_all(&png))?;
    Ok(map.describe() + &paths::describe(routes))
}
