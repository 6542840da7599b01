//! Draws a grid as a heat map, with paths on it.
//!
//! The picture lies as the file does. With `--transpose` it is the paths that turn.

mod canvas;
mod frame;
mod heat_map;

use std::io::{self, Write};
use std::path::Path;

use self::canvas::{Canvas, Colour, Line, Point};
use self::frame::Frame;
pub(super) use self::frame::Origin;
use super::answer::Route;
use super::replace::replace_file;
use crate::Grid;

/// The longer side of a heat map, unless the grid is so small that cells would pass `MAX_CELL_PIXELS`.
const LONG_SIDE: usize = 1024;
const MAX_CELL_PIXELS: usize = 128;
/// A thinner grid is stretched to this.
const SHORT_SIDE: usize = 128;

/// None of these is in the heat map's palette, or is the grey of a wall.
const PATH_COLOURS: [(&str, Colour); 8] = [
    ("red", [255, 48, 48]),
    ("white", [255, 255, 255]),
    ("orange", [255, 150, 0]),
    ("magenta", [255, 64, 230]),
    ("cyan", [64, 232, 255]),
    ("pink", [255, 180, 190]),
    ("brown", [176, 96, 32]),
    ("lavender", [190, 160, 255]),
];

/// Writes the picture, and returns its legend.
pub(super) fn save(
    solved: &Grid,
    is_transposed: bool,
    routes: &[Route],
    origin: Origin,
    file: &Path,
) -> io::Result<String> {
    let stored = if is_transposed { solved.borrowed().transposed() } else { solved.borrowed() };
    let longer = stored.rows().max(stored.cols());
    let mut canvas = Canvas::new(side(stored.cols(), longer), side(stored.rows(), longer));
    let scale = heat_map::paint(&mut canvas, &stored);
    let mut legend = scale.describe();

    let cell =
        [canvas.width as f64 / stored.cols() as f64, canvas.height as f64 / stored.rows() as f64];
    draw_routes(&mut canvas, routes, cell, is_transposed);
    for (route, (colour, _)) in routes.iter().zip(PATH_COLOURS) {
        legend += &format!(", {} {colour}", route.name);
    }
    if routes.len() > PATH_COLOURS.len() {
        legend += ", and the same colours again for the rest";
    }
    if origin == Origin::Bottom {
        canvas.flip_vertically();
    }
    let keys = routes.iter().zip(PATH_COLOURS).enumerate().map(|(number, (route, (_, colour)))| {
        let is_shared = number + PATH_COLOURS.len() < routes.len();
        (
            format!(
                "{}{}",
                route.name,
                if is_shared {
                    format!(", {}...", number + 1 + PATH_COLOURS.len())
                } else {
                    String::new()
                }
            ),
            colour,
        )
    });
    let frame =
        Frame { heat_map: &canvas, grid: &stored, scale: &scale, keys: keys.collect(), origin };
    let png = frame.to_png()?;
    replace_file(file, |file| file.write_all(&png))?;
    Ok(legend)
}

/// The pixels for a side of `cells`. Cells that are enlarged all get the same size.
fn side(cells: usize, longer: usize) -> usize {
    let pixels = match LONG_SIDE / longer {
        0 => (cells as u64 * LONG_SIDE as u64 / longer as u64) as usize,
        scale => cells * scale.min(MAX_CELL_PIXELS),
    };
    pixels.max(if cells < SHORT_SIDE { SHORT_SIDE.next_multiple_of(cells) } else { SHORT_SIDE })
}

/// `cell` is the width and height of a cell, in pixels.
fn draw_routes(canvas: &mut Canvas, routes: &[Route], cell: Point, transposed: bool) {
    let cell_size = cell[0].min(cell[1]);
    let radius = (cell_size / 16.0).clamp(1.0, 5.0);
    let (across, along) = if transposed { (1, 0) } else { (0, 1) };
    // Where there is room, paths that share a cell run side by side.
    let spacing = (2.0 * radius + 3.0).min(0.7 * cell[across] / routes.len() as f64);

    let trace = |(number, route): (usize, &Route)| {
        let shift = (number as f64 - (routes.len() - 1) as f64 / 2.0) * spacing;
        let points = route.cells().map(|(row, col)| {
            let mut point = [0.0; 2];
            point[along] = (row as f64 + 0.5) * cell[along];
            point[across] = (col as f64 + 0.5) * cell[across] + shift;
            point
        });
        // Between the columns of two states lie others, which a mean would land on.
        let points = match (&route.rows, &route.states) {
            (None, None) => mean_by_pixel(points, along),
            _ => distinct(points),
        };
        // A dot marks each cell that is stood on, while dots can be told apart.
        let has_dots = points.len() <= LONG_SIDE / 16;
        let dot_radius = if has_dots { 1.5 * radius + 1.5 } else { radius };
        Line { points, radius, dot_radius, colour: PATH_COLOURS[number % PATH_COLOURS.len()].1 }
    };
    canvas.draw(&routes.iter().enumerate().map(trace).collect::<Vec<_>>(), along);
}

/// Drops the points that share a pixel with the one before.
fn distinct(points: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut last_pixel = None;
    let is_new =
        |point: &Point| last_pixel.replace(point.map(f64::floor)) != Some(point.map(f64::floor));
    points.filter(is_new).collect()
}

/// One point for each line of pixels across `axis`, so that a path of a million rows is a line and not a smear.
fn mean_by_pixel(points: impl Iterator<Item = Point>, axis: usize) -> Vec<Point> {
    let mut means: Vec<Point> = Vec::new();
    let mut count = 0.0;
    for point in points {
        match means.last_mut() {
            Some(mean) if mean[axis].floor() == point[axis].floor() => {
                count += 1.0;
                *mean = [0, 1].map(|axis| mean[axis] + (point[axis] - mean[axis]) / count);
            }
            _ => {
                count = 1.0;
                means.push(point);
            }
        }
    }
    means
}
