//! What makes a heat map readable: its axes, its colour bar, its legend, and the values of its cells.

use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Canvas, Colour};
use super::heat_map::{self, Scale, significant_digits};
use crate::Grid;

/// The margins around the heat map, in pixels.
const LEFT: u32 = 100;
const TOP: u32 = 20;
const RIGHT: u32 = 250;
const BOTTOM: u32 = 50;
const EDGE: u32 = 10;
const GAP: i32 = 16;
const BAR_WIDTH: i32 = 16;
/// From the heat map to the legend, past the colour bar and its labels.
const LEGEND_OFFSET: i32 = 130;
const LEGEND_LINE: i32 = 20;
const LABEL: RGBColor = RGBColor(240, 240, 240);
const FONT: (&str, u32) = ("sans-serif", 15);
/// A cell of this many pixels has space for its value.
const SMALLEST_LABELLED_CELL: usize = 40;

/// Where the grid's first row is.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(in crate::cli) enum Origin {
    /// As in a table or a picture
    Top,
    /// As in a spectrogram
    Bottom,
}

pub(super) struct Frame<'a> {
    pub heat_map: &'a Canvas,
    pub grid: &'a Grid<'a>,
    pub scale: &'a Scale,
    /// The paths' names and colours.
    pub keys: Vec<(String, Colour)>,
    pub origin: Origin,
}

type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn std::error::Error>>;

impl Frame<'_> {
    pub fn to_png(&self) -> io::Result<Vec<u8>> {
        // The font comes with the program, so that a plot looks the same on a machine with none.
        plotters::style::register_font(FONT.0, FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| io::Error::other("the font is damaged"))?;
        let legend_height = (self.keys.len() as u32 + 1) * LEGEND_LINE as u32;
        let width = LEFT + self.heat_map.width as u32 + RIGHT;
        let height = TOP + (self.heat_map.height as u32 + BOTTOM).max(legend_height);
        let mut pixels = vec![u8::MAX; 3 * (width * height) as usize];
        self.draw(&BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area())
            .map_err(|error| io::Error::other(error.to_string()))?;

        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        Ok(bytes)
    }

    fn draw(&self, picture: &Area) -> Drawn {
        let size = (self.heat_map.width as u32, self.heat_map.height as u32);
        self.draw_axes(picture, size)?;
        let map = picture.clone().shrink((LEFT, TOP), size);
        for (y, line) in (0..).zip(self.heat_map.pixels.chunks(self.heat_map.width)) {
            (0..).zip(line).try_for_each(|(x, &colour)| map.draw_pixel((x, y), &rgb(colour)))?;
        }
        self.draw_values(&map)?;
        let side = picture.margin(TOP, 0, LEFT + size.0, 0);
        self.draw_colour_bar(&side)?;
        self.draw_legend(&side)
    }

    fn draw_axes(&self, picture: &Area, (width, height): (u32, u32)) -> Drawn {
        let (rows, cols) = (self.grid.rows(), self.grid.cols());
        // A cell's number stands at its centre.
        let (first, last_row) = (-0.5, rows as f64 - 0.5);
        let upwards = if self.origin == Origin::Bottom { first..last_row } else { last_row..first };
        let area = picture.clone().shrink((EDGE, TOP), (LEFT - EDGE + width, height + BOTTOM));
        let whole = |number: &f64| format!("{:.0}", number.abs());
        ChartBuilder::on(&area)
            .y_label_area_size(LEFT - EDGE)
            .x_label_area_size(BOTTOM)
            .build_cartesian_2d(first..cols as f64 - 0.5, upwards)?
            .configure_mesh()
            .disable_mesh()
            .x_labels(cols.min((width as usize / 90).max(3)))
            .y_labels(rows.min(height as usize / 40).max(1))
            .x_label_formatter(&whole)
            .y_label_formatter(&whole)
            .x_desc("column")
            .y_desc("row")
            .label_style(FONT)
            .draw()?;
        Ok(())
    }

    /// Between a cell's corner and the middle of its edge, where the fewest paths run.
    fn draw_values(&self, map: &Area) -> Drawn {
        let (rows, cols) = (self.grid.rows(), self.grid.cols());
        let (width, height) = (self.heat_map.width / cols, self.heat_map.height / rows);
        if width.min(height) < SMALLEST_LABELLED_CELL {
            return Ok(());
        }
        for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
            let Some(value) = self.grid.get(row, col) else { continue };
            let line = if self.origin == Origin::Bottom { rows - 1 - row } else { row };
            let is_short_integer = f64::fract(value) == 0.0 && value.abs() < 1e9;
            let text = if is_short_integer { value.to_string() } else { significant_digits(value) };
            let font_size = (3 * (width - 8) / (2 * text.len())).min(height / 3).min(18) as u32;
            let font = (FONT.0, font_size).into_font().color(&BLACK);
            let text_width = map.estimate_text_size(&text, &font)?.0 as usize;
            let x = (col * width + (width / 4).saturating_sub(text_width / 2).max(4)) as i32;
            let (y, size) = ((line * height + 3) as i32, [text_width as i32, font_size as i32]);
            map.draw(&Rectangle::new(
                [(x - 2, y), (x + size[0] + 2, y + size[1])],
                LABEL.filled(),
            ))?;
            map.draw(&Text::new(text, (x, y + 1), font))?;
        }
        Ok(())
    }

    fn draw_colour_bar(&self, side: &Area) -> Drawn {
        let Some((low, high)) = self.scale.range else { return Ok(()) };
        let (bottom, is_flat) = (self.heat_map.height as i32 - 1, high <= low);
        for y in 0..=bottom {
            let heat = if is_flat { 0.0 } else { 1.0 - f64::from(y) / f64::from(bottom) };
            side.draw(&PathElement::new(
                [(GAP, y), (GAP + BAR_WIDTH, y)],
                rgb(heat_map::colour(heat)),
            ))?;
        }
        for heat in if is_flat { &[0.0][..] } else { &[0.0, 0.5, 1.0] } {
            let value = significant_digits(low * (1.0 - heat) + high * heat);
            let y = (f64::from(bottom) * (1.0 - heat)) as i32;
            side.draw(&Text::new(value, (GAP + BAR_WIDTH + 6, y), label_style()))?;
        }
        Ok(())
    }

    fn draw_legend(&self, side: &Area) -> Drawn {
        let walls = self.scale.has_walls.then(|| ("wall".to_owned(), heat_map::WALL));
        for (line, (name, colour)) in (0..).zip(self.keys.iter().chain(&walls)) {
            let (x, y) = (LEGEND_OFFSET, line * LEGEND_LINE + 8);
            let swatch = [(x, y - 4), (x + 18, y + 4)];
            side.draw(&Rectangle::new(swatch, rgb(*colour).filled()))?;
            side.draw(&Rectangle::new(swatch, BLACK))?;
            side.draw(&Text::new(name.clone(), (x + 24, y), label_style()))?;
        }
        Ok(())
    }
}

fn label_style() -> TextStyle<'static> {
    TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center))
}

fn rgb([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}
