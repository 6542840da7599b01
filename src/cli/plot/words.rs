//! Draws an alignment: each word as a bar, against time.

use plotters::prelude::*;

use super::frame::FONT;
use super::heat_map::{self, Area, Drawn};
use crate::transcript::Timed;

pub(super) const SIZE: (u32, u32) = (1200, 800);
pub(super) const LEGEND: &str =
    "words against time, from purple for no confidence to yellow; a grey line was never spoken";
/// More words than this leave no room for their text.
const MOST_LABELS: usize = 45;

/// `unit` is that of the words' times, which end before `duration`.
pub(super) fn draw(picture: &Area, words: &[Timed], duration: f64, unit: &str) -> Drawn {
    let mut chart = ChartBuilder::on(picture)
        .margin(20)
        .margin_right(120)
        .x_label_area_size(50)
        .y_label_area_size(70)
        .build_cartesian_2d(0.0..duration, words.len() as f64 - 0.5..-1.0)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .y_labels(words.len().clamp(1, 10))
        .y_label_formatter(&|number| {
            if *number < 0.0 { String::new() } else { format!("{:.0}", number.abs()) }
        })
        .x_desc(unit)
        .y_desc("word")
        .label_style(FONT)
        .draw()?;
    let area = chart.plotting_area();
    let label = |word: &Timed, (x, y): (i32, i32)| -> Drawn {
        if words.len() <= MOST_LABELS {
            picture.draw(&Text::new(&word.text[..], (x + 6, y - 7), FONT))?;
        }
        Ok(())
    };
    for (number, word) in words.iter().enumerate() {
        let place = number as f64;
        let Some(seconds) = &word.seconds else {
            area.draw(&PathElement::new([(0.0, place), (duration, place)], heat_map::WALL))?;
            label(word, area.map_coordinate(&(duration, place)))?;
            continue;
        };
        let (left, top) = area.map_coordinate(&(seconds.start, place - 0.4));
        let (right, bottom) = area.map_coordinate(&(seconds.end, place + 0.4));
        let colour = heat_map::colour(word.confidence.into());
        picture
            .draw(&Rectangle::new([(left, top - 1), (right + 1, bottom + 1)], colour.filled()))?;
        label(word, (right, (top + bottom) / 2))?;
    }
    Ok(())
}
