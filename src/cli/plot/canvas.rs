//! Pixels, and smooth lines that do not hide each other.

/// Red, green and blue.
pub(super) type Colour = [u8; 3];
/// Pixels to the right of and below the top left corner.
pub(super) type Point = [f64; 2];

const OUTLINE: Colour = [0, 0, 0];
const OUTLINE_WIDTH: f64 = 0.75;
/// Where lines lie on each other, they take turns for this many pixels.
const DASH: usize = 8;

pub(super) struct Canvas {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Colour>,
}

/// A line through `points`, with a dot on each if that is wider than the line.
pub(super) struct Line {
    pub points: Vec<Point>,
    pub radius: f64,
    pub dot_radius: f64,
    pub colour: Colour,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![[0; 3]; width * height] }
    }

    /// Lays `colour` over a pixel, with an `opacity` from 0 to 1.
    pub fn blend(&mut self, x: usize, y: usize, colour: Colour, opacity: f64) {
        for (old, new) in self.pixels[y * self.width + x].iter_mut().zip(colour) {
            *old = (f64::from(*old) * (1.0 - opacity) + f64::from(new) * opacity + 0.5) as u8;
        }
    }

    /// Draws up to 64 lines, which run along `axis`.
    pub fn draw(&mut self, lines: &[Line], axis: usize) {
        let size = [self.width, self.height];
        for line in lines {
            line.cover(size, OUTLINE_WIDTH, |x, y, opacity| self.blend(x, y, OUTLINE, opacity));
        }
        // A bit for each line that covers a pixel.
        let mut covers = vec![0_u64; self.pixels.len()];
        for (bit, line) in (0..u64::BITS).zip(lines) {
            line.cover(size, 0.0, |x, y, opacity| {
                self.blend(x, y, line.colour, opacity);
                covers[y * size[0] + x] |= u64::from(opacity >= 0.5) << bit;
            });
        }
        for (at, &cover) in covers.iter().enumerate().filter(|(_, cover)| cover.count_ones() > 1) {
            let turn = [at % size[0], at / size[0]][axis] / DASH % cover.count_ones() as usize;
            let mut covering = (0..u64::BITS).zip(lines).filter(|(bit, _)| cover >> bit & 1 == 1);
            self.pixels[at] = covering.nth(turn).map_or(self.pixels[at], |(_, line)| line.colour);
        }
    }

    pub fn flip_vertically(&mut self) {
        self.pixels = self.pixels.rchunks(self.width).flatten().copied().collect();
    }
}

impl Line {
    /// Visits the pixels under the line when it is wider by `margin`, each with its opacity.
    fn cover(&self, size: [usize; 2], margin: f64, mut visit: impl FnMut(usize, usize, f64)) {
        for pair in self.points.windows(2) {
            cover_segment(pair[0], pair[1], self.radius + margin, size, &mut visit);
        }
        for &point in self.points.iter().filter(|_| self.dot_radius > self.radius) {
            cover_segment(point, point, self.dot_radius + margin, size, &mut visit);
        }
    }
}

/// Covers all within `radius` of the segment, and fades out over one pixel.
fn cover_segment(
    from: Point,
    to: Point,
    radius: f64,
    size: [usize; 2],
    visit: &mut impl FnMut(usize, usize, f64),
) {
    let span = |axis: usize| {
        let (low, high) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
        (low - radius - 1.0) as usize..((high + radius + 2.0) as usize).min(size[axis])
    };
    let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
    let length_squared = (dx * dx + dy * dy).max(f64::MIN_POSITIVE);
    for y in span(1) {
        for x in span(0) {
            let (px, py) = (x as f64 + 0.5 - from[0], y as f64 + 0.5 - from[1]);
            let nearest = ((px * dx + py * dy) / length_squared).clamp(0.0, 1.0);
            let distance = (px - nearest * dx).hypot(py - nearest * dy);
            visit(x, y, (radius + 0.5 - distance).clamp(0.0, 1.0));
        }
    }
}
