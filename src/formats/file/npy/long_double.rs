//! Reads NumPy's `longdouble`, whose layout depends on the machine that wrote it, and is not recorded.

use std::fmt;

/// Both have a sign, then 15 bits of exponent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Layout {
    /// 80 bits, with the leading bit spelled out, and any rubbish in the 48 bits above.
    X87,
    /// IEEE 754 binary128, as on 64-bit Arm.
    Quadruple,
}

const EXPONENT_MASK: u128 = 0x7fff;
const EXPONENT_BIAS: i32 = 0x3fff;

impl Layout {
    /// The layout under which all `cells` are valid and in the range of `f64`. Of two, this machine's.
    pub fn of(cells: impl Iterator<Item = u128> + Clone) -> Option<Self> {
        let fits = |layout: Self| cells.clone().all(|bits| layout.decode(bits).is_some());
        let all =
            |layout: Self, value| cells.clone().all(|bits| layout.decode(bits) == Some(value));
        match (fits(Self::X87), fits(Self::Quadruple)) {
            // Quadruples with few digits look just like x87 zeros with rubbish above them.
            (true, true) if cfg!(target_arch = "x86_64") => {
                (!all(Self::X87, 0.0) || all(Self::Quadruple, 0.0)).then_some(Self::X87)
            }
            (_, true) => Some(Self::Quadruple),
            (true, false) => Some(Self::X87),
            (false, false) => None,
        }
    }

    /// The nearest `f64`. Infinities become NaN.
    pub fn decode(self, bits: u128) -> Option<f64> {
        let (fraction_bits, exponent_at) = match self {
            Self::X87 => (63, 64),
            Self::Quadruple => (112, 112),
        };
        let exponent = bits >> exponent_at & EXPONENT_MASK;
        let stored = bits & ((1 << exponent_at) - 1);
        if exponent == 0 {
            return (stored == 0).then_some(0.0);
        }
        if self == Self::X87 && stored >> fraction_bits == 0 {
            return None;
        }
        if exponent == EXPONENT_MASK {
            return Some(f64::NAN);
        }
        let significand = (stored | 1 << fraction_bits) as f64 / (1_u128 << fraction_bits) as f64;
        // In two steps, since the power alone may be out of range where the product is not.
        let power = exponent as i32 - EXPONENT_BIAS;
        let magnitude = significand * 2_f64.powi(power / 2) * 2_f64.powi(power - power / 2);
        let sign = if bits >> (exponent_at + 15) & 1 == 1 { -1.0 } else { 1.0 };
        (magnitude.is_finite() && magnitude != 0.0).then_some(sign * magnitude)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::X87 => "80-bit",
            Self::Quadruple => "128-bit",
        })
    }
}
