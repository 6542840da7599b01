//! Reads one number, and keeps a whole number exact however it is spelled.

/// What a cell holds, before the type of its grid is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    Whole(i64),
    /// A whole number past `i64`, rounded.
    Huge(f64),
    Real(f64),
    /// A wall too, but one that a solver refuses where it would be the best cell.
    Infinite(f64),
    /// A wall too, but one that an alignment refuses.
    Nan,
    Wall,
}

/// The first whole number past `i64`.
const TWO_TO_THE_63: f64 = -(i64::MIN as f64);

impl Value {
    /// The same number, as `Whole` if it is one.
    pub fn from_f64(number: f64) -> Self {
        if number.is_nan() {
            Self::Nan
        } else if number.is_infinite() {
            Self::Infinite(number)
        } else if !(-TWO_TO_THE_63..TWO_TO_THE_63).contains(&number) {
            Self::Huge(number)
        } else if number as i64 as f64 == number {
            Self::Whole(number as i64)
        } else {
            Self::Real(number)
        }
    }

    /// The nearest float. A wall is NaN.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Huge(number) | Self::Real(number) | Self::Infinite(number) => number,
            Self::Nan | Self::Wall => f64::NAN,
        }
    }
}

/// The longest number that is read. `printf("%f")` writes the largest float in 317 bytes.
pub(super) const MAX_NUMBER_BYTES: usize = 512;

/// Reads a decimal number, `x`, `nan` or an infinity. The error completes a sentence about `word`.
pub(crate) fn parse(word: &[u8]) -> Result<Value, &'static str> {
    if word.len() > MAX_NUMBER_BYTES {
        return Err("is too long for a number");
    }
    match fast_float2::parse::<f64, _>(word).map(Value::from_f64) {
        // Reading `1e999` as an infinity would make it a wall in silence.
        Ok(Value::Infinite(_)) if word.iter().any(u8::is_ascii_digit) => {
            Err("is too large for a 64-bit float")
        }
        Ok(value @ (Value::Real(_) | Value::Infinite(_) | Value::Nan)) => Ok(value),
        Ok(rounded) => Ok(without_rounding(word, rounded.to_f64())),
        Err(_) if word.eq_ignore_ascii_case(b"x") => Ok(Value::Wall),
        Err(_) => Err("is not a number or a wall (x or nan)"),
    }
}

/// The integer of up to 18 digits that `text` starts with, and its length. Most cells are one.
#[inline(always)]
pub(crate) fn leading_integer(text: &[u8]) -> Option<(i64, usize)> {
    let sign_len = usize::from(text.first() == Some(&b'-'));
    let mut magnitude = 0;
    let mut len = sign_len;
    while len < 18
        && let Some(digit @ b'0'..=b'9') = text.get(len)
    {
        magnitude = magnitude * 10 + i64::from(digit - b'0');
        len += 1;
    }
    (len > sign_len).then_some((if sign_len == 1 { -magnitude } else { magnitude }, len))
}

/// The number that `text` starts with, and its length.
#[cfg(feature = "cli")]
#[inline(always)]
pub(super) fn leading_real(text: &[u8]) -> Option<(Value, usize)> {
    let (real, len) = fast_float2::parse_partial(text).ok()?;
    match Value::from_f64(real) {
        value @ Value::Real(_) => Some((value, len)),
        _ => Some((parse(&text[..len]).ok()?, len)),
    }
}

/// Decides from its digits what a valid `word` is, whose nearest float `rounded` is whole.
fn without_rounding(word: &[u8], rounded: f64) -> Value {
    let (mantissa, exponent) = match memchr::memchr2(b'e', b'E', word) {
        Some(at) => {
            (&word[..at], fast_float2::parse::<f64, _>(&word[at + 1..]).unwrap_or_default())
        }
        None => (word, 0.0),
    };
    let Some(last) = mantissa.iter().rposition(|byte| matches!(byte, b'1'..=b'9')) else {
        return Value::Whole(0);
    };
    let point = memchr::memchr(b'.', mantissa).unwrap_or(mantissa.len());
    // The power of ten that the last digit other than zero stands for.
    let power = exponent + point as f64 - last as f64 - f64::from(last < point);
    if power < 0.0 {
        return Value::Real(rounded);
    }
    let sign = if rounded < 0.0 { -1 } else { 1 };
    mantissa[..=last]
        .iter()
        .filter(|byte| byte.is_ascii_digit())
        .try_fold(0_i64, |sum, digit| {
            sum.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'))
        })
        .and_then(|digits| digits.checked_mul(10_i64.checked_pow(power as u32)?))
        .map_or(Value::Huge(rounded), Value::Whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_stay_exact_in_any_spelling() {
        for (word, whole) in [
            ("1.000000000000000000e+00", 1),
            ("-0.0", 0),
            ("0e999999999999999999999", 0),
            ("+12.", 12),
            ("1200e-2", 12),
            (".5E1", 5),
            ("9007199254740993", 9_007_199_254_740_993),
            ("9.007199254740993e15", 9_007_199_254_740_993),
            ("9223372036854775807", i64::MAX),
            ("-9223372036854775808.0", i64::MIN),
        ] {
            assert_eq!(parse(word.as_bytes()), Ok(Value::Whole(whole)), "{word}");
        }
    }

    #[test]
    fn a_fraction_that_rounds_to_a_whole_float_is_still_real() {
        assert_eq!(parse(b"0.99999999999999999999"), Ok(Value::Real(1.0)));
        assert_eq!(parse(b"9007199254740992.5"), Ok(Value::Real(9_007_199_254_740_992.0)));
        assert_eq!(parse(b"1e-999"), Ok(Value::Real(0.0)));
    }

    #[test]
    fn whole_numbers_past_i64_are_marked() {
        assert_eq!(parse(b"9223372036854775808"), Ok(Value::Huge(TWO_TO_THE_63)));
        assert_eq!(parse(b"-1e300"), Ok(Value::Huge(-1e300)));
    }

    #[test]
    fn overflow_and_words_are_refused() {
        for word in ["1e999", "", "-", ".", "1e", "1.2.3", "0x10", "1_000", "--1", "one"] {
            assert!(parse(word.as_bytes()).is_err(), "{word}");
        }
    }
}
