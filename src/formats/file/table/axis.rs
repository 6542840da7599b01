//! Recognises a column that says where each row was measured, such as the times of a spectrogram.

use super::survey::Survey;
use crate::formats::file::options::Decimal;

/// Words that name an axis, wherever they stand in a column's name.
const WORDS: &str = "time times timestamp elapsed sec secs seconds ms minute minutes hour hours \
    day days date month year epoch frame step sample freq frequency hz khz mhz period wavelength \
    wavenumber lambda depth height altitude distance dist position offset range angle lat \
    latitude lon longitude easting northing";

/// Letters that name an axis if the name starts with them, as in `t (s)`.
const LETTERS: [&str; 5] = ["t", "f", "x", "y", "z"];

/// How far a step may be from the mean step, as a part of it. Printed values are rounded.
const STEP_TOLERANCE: f64 = 0.05;

/// How the first column runs down the rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trend {
    None,
    /// It only rises or only falls, as a logarithmic axis does.
    Monotonic,
    RisesEvenly,
}

/// Fewer than three rows show no trend. The table's decimal mark is not known yet, so both are tried.
pub(super) fn trend(rows: &[Survey]) -> Trend {
    let under = |decimal: Decimal| {
        let values = rows.iter().map(|row| Some(decimal.parse(row.first_field()).ok()?.to_f64()));
        let values: Vec<_> = values.collect::<Option<_>>().filter(|_| rows.len() >= 3)?;
        let mean = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
        let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
        let is_even = steps().all(|step| (step - mean).abs() < STEP_TOLERANCE * mean);
        let trend = if is_even { Trend::RisesEvenly } else { Trend::Monotonic };
        steps().all(|step| step * mean > 0.0).then_some(trend)
    };
    under(Decimal::Point).max(under(Decimal::Comma)).unwrap_or(Trend::None)
}

/// Whether the first of `names` is an axis's, with any unit: `Time (s)`, `depth_m` or `freqHz`.
pub(super) fn is_named(names: &Survey) -> bool {
    let mut fields = names.record.fields().map(words).filter(|words| !words.is_empty());
    let (Some(name), next) = (fields.next(), fields.next().unwrap_or_default()) else {
        return false;
    };
    // `t0,t1` and `x,y` name columns of one kind.
    let has_sibling = name == next || (name == ["x"] && next == ["y"]);
    let is_axis_word = |word: &String| WORDS.split(' ').any(|axis| axis == word);
    !has_sibling && (LETTERS.contains(&&*name[0]) || name.iter().any(is_axis_word))
}

/// The runs of letters in `name`, in lower case. `timeSec` has two.
fn words(name: &[u8]) -> Vec<String> {
    name.split(|byte| !byte.is_ascii_alphabetic() && byte.is_ascii())
        .flat_map(|run| run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
        .take(8)
        .map(|word| String::from_utf8_lossy(word).to_ascii_lowercase())
        .collect()
}
