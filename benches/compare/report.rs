//! Timing, and Markdown tables.

use std::hint::black_box;
use std::time::Instant;

/// The machine's speed drifts over seconds, so contenders take this many short turns each.
const TURNS: usize = 6;
const TURN_SECONDS: f64 = 0.4;

/// The best time of one turn of repeated runs, in seconds, and the last answer.
pub fn time<T>(run: impl FnMut() -> T) -> (f64, T) {
    time_for(TURN_SECONDS, run)
}

/// The best that each contender does in its turns. A turn returns its time.
pub fn by_turns<const N: usize>(mut contenders: [&mut dyn FnMut() -> f64; N]) -> [f64; N] {
    (0..TURNS).fold([f64::INFINITY; N], |best, _| {
        std::array::from_fn(|index| best[index].min(contenders[index]()))
    })
}

/// Repeats for `seconds`, and at least three times unless one run takes over a second.
pub fn time_for<T>(seconds: f64, mut run: impl FnMut() -> T) -> (f64, T) {
    let (began, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
    loop {
        let start = Instant::now();
        let answer = black_box(run());
        best = best.min(start.elapsed().as_secs_f64());
        runs += 1;
        if began.elapsed().as_secs_f64() > seconds && (runs >= 3 || best > 1.0) {
            return (best, answer);
        }
    }
}

/// The time to read `cells` once, with the widest vectors.
pub fn plain_read<T: bytemuck::Pod>(cells: &[T]) -> f64 {
    let bytes: &[u8] = bytemuck::cast_slice(cells);
    let level = fearless_simd::Level::new();
    time(|| fearless_simd::dispatch!(level, _ => black_box(bytes).iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte)))).0
}

pub fn percentile(samples: &mut [f64], percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

pub fn table(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

macro_rules! row {
    ($($cell:expr),+ $(,)?) => {
        println!("| {} |", [$($cell.to_string()),+].join(" | "))
    };
}
pub(crate) use row;

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", figure(seconds * 1e6)),
        1e-3..1.0 => format!("{} ms", figure(seconds * 1e3)),
        _ => format!("{} s", figure(seconds)),
    }
}

pub fn ratio(ratio: f64) -> String {
    format!("{}x", figure(ratio))
}

fn figure(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

/// The seconds that a job took its worker.
pub fn computed(result: &gridpath::proto::JobResult) -> f64 {
    std::time::Duration::try_from(result.compute_time.unwrap()).unwrap().as_secs_f64()
}
