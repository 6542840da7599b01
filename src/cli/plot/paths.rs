//! Draws paths on a heat map, so that none hides another.

use plotters::prelude::*;

use super::heat_map::{Area, Drawn, HeatMap};
use crate::problems::Route;

/// None of these is in the heat map's palette, or is the grey of a wall.
const COLOURS: [(&str, RGBColor); 8] = [
    ("red", RGBColor(255, 48, 48)),
    ("white", RGBColor(255, 255, 255)),
    ("orange", RGBColor(255, 150, 0)),
    ("magenta", RGBColor(255, 64, 230)),
    ("cyan", RGBColor(64, 232, 255)),
    ("pink", RGBColor(255, 180, 190)),
    ("brown", RGBColor(176, 96, 32)),
    ("lavender", RGBColor(190, 160, 255)),
];
/// Where paths lie on each other, they take turns for this many pixels.
const DASH: usize = 8;
/// A dot marks each cell that is stood on, while dots can be told apart.
const MOST_DOTS: usize = 64;

/// Pixels along the rows as solved, and across them.
type Point = (f64, f64);

/// The names and colours for the picture's legend.
pub(super) fn keys(routes: &[Route]) -> Vec<(String, RGBColor)> {
    let key = |(number, (route, (_, colour))): (usize, (&Route, _))| match number + COLOURS.len() {
        next if next <= routes.len() => (format!("{}, {next}...", route.name), colour),
        _ => (route.name.clone(), colour),
    };
    (1..).zip(routes.iter().zip(COLOURS)).map(key).collect()
}

pub(super) fn describe(routes: &[Route]) -> String {
    let named =
        routes.iter().zip(COLOURS).map(|(route, (name, _))| format!(", {} {name}", route.name));
    let rest =
        (routes.len() > COLOURS.len()).then(|| ", and the same colours again for the rest".into());
    named.chain(rest).collect()
}

pub(super) fn draw(area: &Area, map: &HeatMap, routes: &[Route], is_transposed: bool) -> Drawn {
    let turn = |(a, b): Point| if is_transposed { (b, a) } else { (a, b) };
    let cell = turn((
        map.height as f64 / map.grid.rows() as f64,
        map.width as f64 / map.grid.cols() as f64,
    ));
    let radius = (cell.0.min(cell.1) / 16.0).clamp(1.0, 5.0);
    // Where there is room, paths that share a cell run side by side.
    let spacing = (2.0 * radius + 3.0).min(0.7 * cell.1 / routes.len() as f64);
    let trace = |(number, route): (usize, &Route)| {
        let shift = (number as f64 - (routes.len() - 1) as f64 / 2.0) * spacing;
        let centre =
            |(row, col)| ((row as f64 + 0.5) * cell.0, (col as f64 + 0.5) * cell.1 + shift);
        // Between the columns of two jumps or states lie others, which a mean would land on.
        thin(route.cells().map(centre), route.rows.is_none() && route.states.is_none())
    };
    let lines: Vec<_> = routes.iter().enumerate().map(trace).collect();
    let pixel = |point| {
        let (y, x) = turn(point);
        (x as i32, map.y(y as i32))
    };
    let stroke = |line: &[Point],
                  colour: RGBColor,
                  margin: f64,
                  is_drawn: &dyn Fn(Point) -> bool|
     -> Drawn {
        let style = colour.stroke_width((2.0 * (radius + margin)) as u32);
        for step in line.windows(2).filter(|step| is_drawn(step[0])) {
            area.draw(&PathElement::new([pixel(step[0]), pixel(step[1])], style))?;
        }
        for &point in line.iter().filter(|&&point| line.len() <= MOST_DOTS && is_drawn(point)) {
            area.draw(&Circle::new(pixel(point), 1.5 * radius + 1.5 + margin, colour.filled()))?;
        }
        Ok(())
    };
    let coloured = || lines.iter().zip(COLOURS.into_iter().cycle());
    lines.iter().try_for_each(|line| stroke(line, BLACK, 1.0, &|_| true))?;
    coloured().try_for_each(|(line, (_, colour))| stroke(line, colour, 0.0, &|_| true))?;
    coloured().enumerate().try_for_each(|(number, (line, (_, colour)))| {
        stroke(line, colour, 0.0, &|(along, _)| along as usize / DASH % lines.len() == number)
    })
}

/// Merges the points that share a pixel, or with `by_line` a line of pixels, into their mean. So a
/// path of a million rows is a line and not a smear.
fn thin(points: impl Iterator<Item = Point>, by_line: bool) -> Vec<Point> {
    let mut means: Vec<Point> = Vec::new();
    let mut count = 0.0;
    for (along, across) in points {
        match means.last_mut() {
            Some(mean)
                if mean.0.floor() == along.floor()
                    && (by_line || mean.1.floor() == across.floor()) =>
            {
                count += 1.0;
                mean.1 += (across - mean.1) / count;
            }
            _ => {
                count = 1.0;
                means.push((along, across));
            }
        }
    }
    means
}
