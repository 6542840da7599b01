//! The types of an array's cells.

use bytemuck::{Pod, pod_read_unaligned};

use crate::CellType;
use crate::formats::number::Value;

#[derive(Clone, Copy)]
pub(in crate::formats::file) struct Dtype {
    /// As NumPy writes it after the byte order.
    pub code: &'static str,
    pub size: usize,
    /// The type in which a grid can hold the cells as they are.
    pub cell_type: Option<CellType>,
    /// Reads a little-endian cell.
    pub decode: fn(&[u8]) -> Value,
}

const DTYPES: [Dtype; 12] = [
    Dtype::new("b1", Some(CellType::U8), whole::<u8>),
    Dtype::new("u1", Some(CellType::U8), whole::<u8>),
    Dtype::new("u2", Some(CellType::U16), whole::<u16>),
    Dtype::new("u4", Some(CellType::U32), whole::<u32>),
    Dtype::new("u8", None, unsigned),
    Dtype::new("i1", Some(CellType::I8), whole::<i8>),
    Dtype::new("i2", Some(CellType::I16), whole::<i16>),
    Dtype::new("i4", Some(CellType::I32), whole::<i32>),
    Dtype::new("i8", Some(CellType::I64), whole::<i64>),
    Dtype::new("f2", None, |cell| real(half(pod_read_unaligned(cell)))),
    Dtype::new("f4", Some(CellType::F32), |cell| real(pod_read_unaligned::<f32>(cell).into())),
    Dtype::new("f8", Some(CellType::F64), |cell| real(pod_read_unaligned(cell))),
];

impl Dtype {
    pub fn of(cell_type: CellType) -> Self {
        // The first holds bytes too, but as booleans.
        let dtype = DTYPES.into_iter().rfind(|dtype| dtype.cell_type == Some(cell_type));
        dtype.expect("every type of cell has a dtype")
    }

    const fn new(
        code: &'static str,
        cell_type: Option<CellType>,
        decode: fn(&[u8]) -> Value,
    ) -> Self {
        Self { code, size: (code.as_bytes()[1] - b'0') as usize, cell_type, decode }
    }

    pub fn named(code: &str) -> Option<Self> {
        DTYPES.into_iter().find(|dtype| dtype.code == code)
    }

    /// The nearest value that a float of this type has.
    pub fn round(self, value: Value) -> Value {
        let number = value.to_f64();
        match self.code {
            "f2" if number.is_finite() => {
                // A half has ten bits after its leading one, and no exponent below -14.
                let unit = (number.abs().log2().floor().max(-14.0) - 10.0).exp2();
                Value::from_f64((number / unit).round_ties_even() * unit)
            }
            "f4" => Value::from_f64((number as f32).into()),
            "f8" => Value::from_f64(number),
            _ => value,
        }
    }
}

fn whole<T: Pod + Into<i64>>(cell: &[u8]) -> Value {
    Value::Whole(pod_read_unaligned::<T>(cell).into())
}

fn unsigned(cell: &[u8]) -> Value {
    let number: u64 = pod_read_unaligned(cell);
    i64::try_from(number).map_or(Value::Huge(number as f64), Value::Whole)
}

/// A whole float may travel as an integer, if it is too small for any total to overflow.
fn real(number: f64) -> Value {
    match number as i32 {
        whole if f64::from(whole) == number => Value::Whole(whole.into()),
        _ if number.is_finite() => Value::Real(number),
        _ => Value::from_f64(number),
    }
}

/// IEEE 754's binary16: a sign, five bits of exponent, and ten of fraction.
fn half(bits: u16) -> f64 {
    let fraction = u64::from(bits & 0x3ff);
    let magnitude = match bits >> 10 & 0x1f {
        0x1f if fraction == 0 => f64::INFINITY,
        0x1f => f64::NAN,
        0 => fraction as f64 / f64::from(1 << 24),
        exponent => ((0x400 | fraction) << exponent) as f64 / f64::from(1 << 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}
