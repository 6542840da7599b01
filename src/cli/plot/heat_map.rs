//! Colours cells by their value, in viridis: a palette whose steps look even, also to the colour-blind.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Grid;
use crate::problems::spell_real;

pub(super) type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), Box<dyn std::error::Error>>;

/// The longer side of a heat map, unless the grid is so small that cells would pass `MAX_CELL_PIXELS`.
const LONG_SIDE: usize = 1024;
const MAX_CELL_PIXELS: usize = 128;
/// A thinner grid is stretched to this.
const SHORT_SIDE: usize = 128;

pub(super) const WALL: RGBColor = RGBColor(150, 150, 150);
const WALL_STRIPE: RGBColor = RGBColor(110, 110, 110);
/// Cells of this many pixels have room for stripes and borders.
const LARGE_CELL: usize = 12;
/// One bin in this many may lie beyond each end of the palette, so that a spike does not flatten the rest.
const BINS_PER_OUTLIER: usize = 1000;
/// Keeps the sum of any grid's cells finite. A power of two rounds nothing.
const SUM_SCALE: f64 = (1_u64 << 32) as f64;

/// Where the grid's first row is.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(in crate::cli) enum Origin {
    /// As in a table or a picture
    Top,
    /// As in a spectrogram
    Bottom,
}

/// The cells that share a colour: one, or all those under a pixel.
#[derive(Clone, Copy, Default)]
struct Bin {
    scaled_sum: f64,
    open: u32,
    walls: u32,
}

impl Bin {
    fn mean(&self) -> Option<f64> {
        (self.open > 0).then(|| self.scaled_sum / f64::from(self.open) * SUM_SCALE)
    }
}

pub(super) struct HeatMap<'a> {
    pub grid: &'a Grid<'a>,
    pub origin: Origin,
    pub width: usize,
    pub height: usize,
    /// The values at the two ends of the palette, or `None` if all cells are walls.
    pub range: Option<(f64, f64)>,
    bins: Vec<Vec<Bin>>,
}

impl<'a> HeatMap<'a> {
    pub fn new(grid: &'a Grid<'a>, origin: Origin) -> Self {
        let longer = grid.rows().max(grid.cols());
        let width = side(grid.cols(), longer);
        let height = side(grid.rows(), longer);
        let bins = fill_bins(grid, grid.rows().min(height), grid.cols().min(width));
        Self { grid, origin, width, height, range: palette_range(&bins), bins }
    }

    pub fn has_walls(&self) -> bool {
        self.bins.iter().flatten().any(|bin| bin.walls > 0)
    }

    /// Counts a line of pixels from the top, given its distance from the first row's edge.
    pub fn y(&self, line: i32) -> i32 {
        if self.origin == Origin::Top { line } else { self.height as i32 - 1 - line }
    }

    pub fn describe(&self) -> String {
        let cells = self.range.map(|(low, _)| format!("{} is purple", significant_digits(low)));
        let brightest = self.range.filter(|(low, high)| high > low);
        let brightest = brightest.map(|(_, high)| format!("{} yellow", significant_digits(high)));
        let walls = self.has_walls().then(|| "walls grey".to_owned());
        [cells, brightest, walls].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub fn draw(&self, area: &Area) -> Drawn {
        let (low, high) = self.range.unwrap_or_default();
        let bin_width = self.width / self.bins[0].len();
        let bin_height = self.height / self.bins.len();
        let has_large_cells = bin_width.min(bin_height) >= LARGE_CELL;
        for y in 0..self.height {
            let line = &self.bins[rescale(y, self.height, self.bins.len())];
            for x in 0..self.width {
                let bin = line[rescale(x, self.width, line.len())];
                let at = (x as i32, self.y(y as i32));
                if let Some(mean) = bin.mean() {
                    // Halves cannot overflow.
                    let heat = (mean / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
                    area.draw_pixel(at, &colour(if high > low { heat } else { 0.0 }))?;
                }
                // The root keeps a wall visible that is thinner than a pixel.
                let opacity = (f64::from(bin.walls) / f64::from(bin.walls + bin.open)).sqrt();
                let wall = if has_large_cells && (x + y) % 12 < 3 { WALL_STRIPE } else { WALL };
                area.draw_pixel(at, &wall.mix(opacity))?;
                if has_large_cells && (x % bin_width == 0 || y % bin_height == 0) {
                    area.draw_pixel(at, &BLACK.mix(0.3))?;
                }
            }
        }
        Ok(())
    }
}

/// `heat` is from 0 to 1, and clamped to that.
pub(super) fn colour(heat: f64) -> RGBColor {
    let colorous::Color { r, g, b } = colorous::VIRIDIS.eval_continuous(heat);
    RGBColor(r, g, b)
}

/// The pixels for a side of `cells`. Cells that are enlarged all get the same size.
fn side(cells: usize, longer: usize) -> usize {
    let pixels = match LONG_SIDE / longer {
        0 => rescale(cells, longer, LONG_SIDE),
        scale => cells * scale.min(MAX_CELL_PIXELS),
    };
    pixels.max(if cells < SHORT_SIDE { SHORT_SIDE.next_multiple_of(cells) } else { SHORT_SIDE })
}

fn rescale(index: usize, from_len: usize, to_len: usize) -> usize {
    (index as u64 * to_len as u64 / from_len as u64) as usize
}

fn fill_bins(grid: &Grid, bin_rows: usize, bin_cols: usize) -> Vec<Vec<Bin>> {
    let mut bins = vec![vec![Bin::default(); bin_cols]; bin_rows];
    for row in 0..grid.rows() {
        let line = &mut bins[rescale(row, grid.rows(), bin_rows)];
        for col in 0..grid.cols() {
            let bin = &mut line[rescale(col, grid.cols(), bin_cols)];
            match grid.get::<f64>(row, col) {
                Some(cell) => {
                    bin.scaled_sum += cell / SUM_SCALE;
                    bin.open += 1;
                }
                None => bin.walls += 1,
            }
        }
    }
    bins
}

fn palette_range(bins: &[Vec<Bin>]) -> Option<(f64, f64)> {
    let mut means: Vec<_> = bins.iter().flatten().filter_map(Bin::mean).collect();
    means.sort_unstable_by(f64::total_cmp);
    let whole = (*means.first()?, *means.last()?);
    let outliers = means.len() / BINS_PER_OUTLIER;
    let inner = (means[outliers], means[means.len() - 1 - outliers]);
    Some(if inner.0 < inner.1 { inner } else { whole })
}

/// Five of them: enough for a legend, and for any 16-bit value.
pub(super) fn significant_digits(number: f64) -> String {
    spell_real(format!("{number:.4e}").parse().unwrap_or(number))
}
