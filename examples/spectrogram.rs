//! Prints the spectrogram of a whistle buried in noise: a row for each frequency, highest first,
//! and a column for each moment. The noise is seeded, so the output is always the same.
//!
//! `gridpath descent --transpose --objective max` tracks the whistle through it.

use std::f64::consts::TAU;
use std::io::{self, BufWriter, Write};

const FREQUENCIES: usize = 128;
const MOMENTS: usize = 340;
/// The samples that one moment looks at, and the samples from one moment to the next.
const WINDOW: usize = 96;
const HOP: usize = 32;

fn main() -> io::Result<()> {
    write(BufWriter::new(io::stdout().lock()))
}

pub(crate) fn write(mut out: impl Write) -> io::Result<()> {
    let signal = record();
    for frequency in (0..FREQUENCIES).rev() {
        let row = signal
            .windows(WINDOW)
            .step_by(HOP)
            .map(|samples| format!("{:.2}", amplitude(samples, frequency)));
        writeln!(out, "{}", row.collect::<Vec<_>>().join(" "))?;
    }
    out.flush()
}

/// A whistle that wanders and fades in and out, two loud beeps, and white noise.
fn record() -> Vec<f64> {
    let len = WINDOW + (MOMENTS - 1) * HOP;
    let mut random = fastrand::Rng::with_seed(7);
    let mut phase = 0.0;
    let sample = |index: usize| {
        let time = index as f64 / len as f64;
        phase += TAU * (0.14 + 0.2 * time + 0.08 * (TAU * 2.3 * time).sin());
        let whistle = (0.85 + 0.3 * (TAU * 3.7 * time).cos()) * phase.sin();
        let beep = |start: f64, pitch: f64| {
            if (start..start + 0.06).contains(&time) {
                1.2 * (TAU * pitch * index as f64).sin()
            } else {
                0.0
            }
        };
        // The Box-Muller transform makes normal noise of uniform noise.
        let noise = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
        whistle + beep(0.2, 0.41) + beep(0.72, 0.07) + noise
    };
    (0..len).map(sample).collect()
}

/// One term of the Fourier transform, under a Hann window. Noise alone gives about 1.
fn amplitude(samples: &[f64], frequency: usize) -> f64 {
    // In cycles per sample, of which a half is the most.
    let pitch = 0.5 * frequency as f64 / FREQUENCIES as f64;
    let (mut real, mut imaginary) = (0.0, 0.0);
    for (index, sample) in samples.iter().enumerate() {
        let angle = TAU * index as f64 / WINDOW as f64;
        let weighted = sample * (1.0 - angle.cos()) / 2.0;
        let (sin, cos) = (TAU * pitch * index as f64).sin_cos();
        real += weighted * cos;
        imaginary += weighted * sin;
    }
    real.hypot(imaginary) / (0.375 * WINDOW as f64).sqrt()
}
