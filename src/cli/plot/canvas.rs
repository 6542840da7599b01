//! Pixels, smooth lines, and PNG.

use std::io;

/// Red, green and blue.
pub(super) type Colour = [u8; 3];
/// Pixels to the right of and below the top left corner.
pub(super) type Point = [f64; 2];

pub(super) struct Canvas {
    pub width: usize,
    pub height: usize,
    pixels: Vec<Colour>,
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

    /// A line through `points`, with a dot on each.
    pub fn polyline(&mut self, points: &[Point], radius: f64, dot_radius: f64, colour: Colour) {
        for pair in points.windows(2) {
            self.segment(pair[0], pair[1], radius, colour);
        }
        if dot_radius > radius {
            for &point in points {
                self.segment(point, point, dot_radius, colour);
            }
        }
    }

    /// Colours all within `radius` of the segment, and fades out over one pixel.
    fn segment(&mut self, from: Point, to: Point, radius: f64, colour: Colour) {
        let span = |axis: usize, len: usize| {
            let (low, high) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
            (low - radius - 1.0) as usize..((high + radius + 2.0) as usize).min(len)
        };
        let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
        let length_squared = (dx * dx + dy * dy).max(f64::MIN_POSITIVE);
        for y in span(1, self.height) {
            for x in span(0, self.width) {
                let (px, py) = (x as f64 + 0.5 - from[0], y as f64 + 0.5 - from[1]);
                let nearest = ((px * dx + py * dy) / length_squared).clamp(0.0, 1.0);
                let distance = (px - nearest * dx).hypot(py - nearest * dy);
                self.blend(x, y, colour, (radius + 0.5 - distance).clamp(0.0, 1.0));
            }
        }
    }

    pub fn to_png(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
