//! Colours cells by their value, in viridis: a palette whose steps look even, also to the colour-blind.

use super::canvas::{Canvas, Colour};
use crate::Grid;

pub(super) const WALL: Colour = [150, 150, 150];
const WALL_STRIPE: Colour = [110, 110, 110];
/// Cells of this many pixels have room for stripes and borders.
const LARGE_CELL: usize = 12;
/// One bin in this many may lie beyond each end of the palette, so that a spike does not flatten the rest.
const BINS_PER_OUTLIER: usize = 1000;
/// Keeps the sum of any grid's cells finite. A power of two rounds nothing.
const SUM_SCALE: f64 = (1_u64 << 32) as f64;

/// The cells that share a colour: one, or all those under a pixel.
#[derive(Clone, Copy, Default)]
struct Bin {
    scaled_sum: f64,
    open: u32,
    walls: u32,
}

impl Bin {
    fn scaled_mean(&self) -> Option<f64> {
        (self.open > 0).then(|| self.scaled_sum / f64::from(self.open))
    }
}

/// What the colours mean.
pub(super) struct Scale {
    /// The values at the two ends of the palette, or `None` if all cells are walls.
    pub range: Option<(f64, f64)>,
    pub has_walls: bool,
}

impl Scale {
    pub fn describe(&self) -> String {
        let cells = self.range.map(|(low, _)| format!("{} is purple", significant_digits(low)));
        let brightest = self.range.filter(|(low, high)| high > low);
        let brightest = brightest.map(|(_, high)| format!("{} yellow", significant_digits(high)));
        let walls = self.has_walls.then(|| "walls grey".to_owned());
        [cells, brightest, walls].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// `heat` is from 0 to 1.
pub(super) fn colour(heat: f64) -> Colour {
    colorous::VIRIDIS.eval_continuous(heat).as_array()
}

/// Fills the canvas.
pub(super) fn paint(canvas: &mut Canvas, grid: &Grid) -> Scale {
    let (width, height) = (canvas.width, canvas.height);
    let (bin_cols, bin_rows) = (grid.cols().min(width), grid.rows().min(height));
    let bins = fill_bins(grid, bin_rows, bin_cols);
    let range = palette_range(&bins);
    let (low, high) = range.unwrap_or_default();
    let (bin_width, bin_height) = (width / bin_cols, height / bin_rows);
    let has_large_cells = bin_width.min(bin_height) >= LARGE_CELL;

    for y in 0..height {
        for x in 0..width {
            let bin = bins[rescale(y, height, bin_rows) * bin_cols + rescale(x, width, bin_cols)];
            if let Some(mean) = bin.scaled_mean() {
                let heat =
                    if high > low { ((mean - low) / (high - low)).clamp(0.0, 1.0) } else { 0.0 };
                canvas.blend(x, y, colour(heat), 1.0);
            }
            // The root keeps a wall visible that is thinner than a pixel.
            let opacity = (f64::from(bin.walls) / f64::from(bin.walls + bin.open)).sqrt();
            canvas.blend(
                x,
                y,
                if has_large_cells && (x + y) % 12 < 3 { WALL_STRIPE } else { WALL },
                opacity,
            );
            if has_large_cells && (x % bin_width == 0 || y % bin_height == 0) {
                canvas.blend(x, y, [0; 3], 0.3);
            }
        }
    }

    let range = range.map(|(low, high)| (low * SUM_SCALE, high * SUM_SCALE));
    Scale { range, has_walls: bins.iter().any(|bin| bin.walls > 0) }
}

fn rescale(index: usize, from_len: usize, to_len: usize) -> usize {
    (index as u64 * to_len as u64 / from_len as u64) as usize
}

fn fill_bins(grid: &Grid, bin_rows: usize, bin_cols: usize) -> Vec<Bin> {
    let mut bins = vec![Bin::default(); bin_rows * bin_cols];
    let first_cols: Vec<_> =
        (0..=bin_cols).map(|bin| rescale(bin, bin_cols, grid.cols())).collect();
    for row in 0..grid.rows() {
        let line = &mut bins[rescale(row, grid.rows(), bin_rows) * bin_cols..];
        for (bin, cols) in line.iter_mut().zip(first_cols.windows(2)) {
            for col in cols[0]..cols[1] {
                match grid.get::<f64>(row, col) {
                    Some(cell) => {
                        (bin.scaled_sum, bin.open) =
                            (bin.scaled_sum + cell / SUM_SCALE, bin.open + 1)
                    }
                    None => bin.walls += 1,
                }
            }
        }
    }
    bins
}

/// The scaled values at the two ends of the palette, or `None` if all cells are walls.
fn palette_range(bins: &[Bin]) -> Option<(f64, f64)> {
    let mut means: Vec<_> = bins.iter().filter_map(Bin::scaled_mean).collect();
    means.sort_unstable_by(f64::total_cmp);
    let whole = (*means.first()?, *means.last()?);
    let outliers = means.len() / BINS_PER_OUTLIER;
    let (low, high) = (means[outliers], means[means.len() - 1 - outliers]);
    Some(if low < high { (low, high) } else { whole })
}

/// Five of them: enough for a legend, and for any 16-bit value.
pub(super) fn significant_digits(number: f64) -> String {
    crate::cli::answer::spell_real(format!("{number:.4e}").parse().unwrap_or(number))
}
