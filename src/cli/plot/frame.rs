//! What makes a heat map readable: its axes, its colour bar, its legend, and the values of its cells.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::heat_map::{self, Area, Drawn, HeatMap, Origin, significant_digits};

/// The margins around the heat map, in pixels.
pub(super) const LEFT: u32 = 100;
pub(super) const TOP: u32 = 20;
pub(super) const RIGHT: u32 = 250;
pub(super) const BOTTOM: u32 = 50;
const EDGE: u32 = 10;
const GAP: i32 = 16;
const BAR_WIDTH: i32 = 16;
/// From the heat map to the legend, past the colour bar and its labels.
const LEGEND_OFFSET: i32 = 130;
pub(super) const LEGEND_LINE: u32 = 20;
const LABEL: RGBColor = RGBColor(240, 240, 240);
pub(super) const FONT: (&str, u32) = ("sans-serif", 15);
/// A cell of this many pixels has space for its value.
const SMALLEST_LABELLED_CELL: usize = 40;

/// `keys` are the paths' names and colours.
pub(super) fn draw(picture: &Area, map: &HeatMap, mut keys: Vec<(String, RGBColor)>) -> Drawn {
    draw_axes(picture, map)?;
    draw_values(&picture.margin(TOP, 0, LEFT, 0), map)?;
    let side = picture.margin(TOP, 0, LEFT + map.width as u32, 0);
    draw_colour_bar(&side, map)?;
    keys.extend(map.has_walls().then(|| ("wall".to_owned(), heat_map::WALL)));
    for (y, (name, colour)) in (8..).step_by(LEGEND_LINE as usize).zip(keys) {
        let swatch = [(LEGEND_OFFSET, y - 4), (LEGEND_OFFSET + 18, y + 4)];
        side.draw(&Rectangle::new(swatch, colour.filled()))?;
        side.draw(&Rectangle::new(swatch, BLACK))?;
        side.draw(&Text::new(name, (LEGEND_OFFSET + 24, y), label_style()))?;
    }
    Ok(())
}

fn draw_axes(picture: &Area, map: &HeatMap) -> Drawn {
    let rows = map.grid.rows();
    let cols = map.grid.cols();
    // A cell's number stands at its centre.
    let last_row = rows as f64 - 0.5;
    let upwards = if map.origin == Origin::Bottom { -0.5..last_row } else { last_row..-0.5 };
    let size = (LEFT - EDGE + map.width as u32, map.height as u32 + BOTTOM);
    let whole = |number: &f64| format!("{:.0}", number.abs());
    ChartBuilder::on(&picture.clone().shrink((EDGE, TOP), size))
        .y_label_area_size(LEFT - EDGE)
        .x_label_area_size(BOTTOM)
        .build_cartesian_2d(-0.5..cols as f64 - 0.5, upwards)?
        .configure_mesh()
        .disable_mesh()
        .x_labels(cols.min((map.width / 90).max(3)))
        .y_labels(rows.min(map.height / 40).max(1))
        .x_label_formatter(&whole)
        .y_label_formatter(&whole)
        .x_desc("column")
        .y_desc("row")
        .label_style(FONT)
        .draw()?;
    Ok(())
}

/// Between a cell's corner and the middle of its edge, where the fewest paths run.
fn draw_values(area: &Area, map: &HeatMap) -> Drawn {
    let rows = map.grid.rows();
    let cols = map.grid.cols();
    let width = map.width / cols;
    let height = map.height / rows;
    if width.min(height) < SMALLEST_LABELLED_CELL {
        return Ok(());
    }
    for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
        let Some(value) = map.grid.get(row, col) else { continue };
        let line = if map.origin == Origin::Bottom { rows - 1 - row } else { row };
        let is_short_integer = f64::fract(value) == 0.0 && value.abs() < 1e9;
        let text = if is_short_integer { value.to_string() } else { significant_digits(value) };
        let font_size = (3 * (width - 8) / (2 * text.len())).min(height / 3).min(18) as i32;
        let font = (FONT.0, font_size).into_font().color(&BLACK);
        let text_width = area.estimate_text_size(&text, &font)?.0 as usize;
        let x = (col * width + (width / 4).saturating_sub(text_width / 2).max(4)) as i32;
        let y = (line * height + 3) as i32;
        let label = [(x - 2, y), (x + text_width as i32 + 2, y + font_size)];
        area.draw(&Rectangle::new(label, LABEL.filled()))?;
        area.draw(&Text::new(text, (x, y + 1), font))?;
    }
    Ok(())
}

fn draw_colour_bar(side: &Area, map: &HeatMap) -> Drawn {
    let Some((low, high)) = map.range else { return Ok(()) };
    let bottom = map.height as i32 - 1;
    let is_flat = high <= low;
    for y in 0..=bottom {
        let heat = if is_flat { 0.0 } else { 1.0 - f64::from(y) / f64::from(bottom) };
        side.draw(&PathElement::new([(GAP, y), (GAP + BAR_WIDTH, y)], heat_map::colour(heat)))?;
    }
    for heat in if is_flat { &[0.0][..] } else { &[0.0, 0.5, 1.0] } {
        let value = significant_digits(low * (1.0 - heat) + high * heat);
        let y = (f64::from(bottom) * (1.0 - heat)) as i32;
        side.draw(&Text::new(value, (GAP + BAR_WIDTH + 6, y), label_style()))?;
    }
    Ok(())
}

fn label_style() -> TextStyle<'static> {
    TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center))
}
