//! Prints the spectrogram of three tones in noise, which take turns to be the loudest: a row for
//! each frequency, lowest first, and a column for each moment. The noise is seeded, so the output
//! is always the same.
//!
//! `gridpath ridges --transpose --objective max --count 3` tracks the tones through it.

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
    for frequency in 0..FREQUENCIES {
        let row = signal
            .windows(WINDOW)
            .step_by(HOP)
            .map(|samples| format!("{:.2}", amplitude(samples, frequency)));
        writeln!(out, "{}", row.collect::<Vec<_>>().join(" "))?;
    }
    out.flush()
}

/// Three tones that waver and fade in and out, and white noise.
fn record() -> Vec<f64> {
    let len = WINDOW + (MOMENTS - 1) * HOP;
    let mut random = fastrand::Rng::with_seed(7);
    let mut phases = [0.0; 3];
    let sample = |index: usize| {
        let (time, mut tones) = (index as f64 / len as f64, 0.0);
        for (tone, phase) in [0.0, 1.0, 2.0].into_iter().zip(&mut phases) {
            *phase += TAU
                * (0.11 + 0.1 * tone + 0.08 * time + 0.05 * (TAU * 1.8 * time + 0.6 * tone).sin());
            tones += (1.2 + 0.6 * (TAU * 1.5 * time + 2.1 * tone).sin()) * phase.sin();
        }
        // The Box-Muller transform makes normal noise of uniform noise.
        let noise = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
        tones + noise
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
