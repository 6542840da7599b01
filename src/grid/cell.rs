//! The types that a grid's cells may have.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use bytemuck::Pod;

#[cfg(feature = "ndarray")]
use super::view::View;

/// A whole number past this one may have been rounded on its way into an `f64`.
pub(crate) const GREATEST_EXACT_REAL: i64 = (1 << f64::MANTISSA_DIGITS) - 1;

/// How a grid stores its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after Rust's number types")]
pub enum CellType {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    I64,
    F32,
    F64,
}

/// Evaluates `$body` with `$T` as the Rust type of a [`CellType`].
macro_rules! with_cell_type {
    ($cell_type:expr, $T:ident => $body:expr) => {
        with_cell_type!(@arms $cell_type, $T, $body,
            U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, I64 i64, F32 f32, F64 f64)
    };
    (@arms $cell_type:expr, $T:ident, $body:expr, $($variant:ident $number:ty),*) => {
        match $cell_type {
            $($crate::CellType::$variant => {
                type $T = $number;
                $body
            })*
        }
    };
}
pub(crate) use with_cell_type;

impl CellType {
    /// The bytes that one cell takes.
    pub fn size(self) -> usize {
        with_cell_type!(self, T => size_of::<T>())
    }

    pub(crate) fn is_real(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

/// The Rust number types that have a [`CellType`]. This trait is sealed.
#[expect(private_bounds, reason = "the private supertrait is the seal")]
pub trait Cell: Number {
    /// The tag of this type.
    const TYPE: CellType;
}

/// What generic code needs of a cell, or of a lane that cells are converted to.
pub(crate) trait Number:
    Pod + PartialOrd + Default + Debug + Send + Sync + RefUnwindSafe
{
    const IS_REAL: bool;
    const LEAST: Self;
    const GREATEST: Self;

    fn from_i64(value: i64) -> Self;
    fn from_f64(value: f64) -> Self;
    fn to_i64(self) -> i64;
    fn to_f64(self) -> f64;
    /// NaN and the infinities.
    fn is_always_wall(self) -> bool;
    #[cfg(feature = "ndarray")]
    fn untyped(view: ndarray::ArrayView2<'_, Self>) -> View<'_>;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// Like `==`, except that NaN is the same as NaN.
    fn is_same(self, other: Self) -> bool {
        self == other || (self.is_nan() && other.is_nan())
    }

    /// Converts as `as` does.
    #[inline(always)]
    fn cast<To: Number>(self) -> To {
        if Self::IS_REAL { To::from_f64(self.to_f64()) } else { To::from_i64(self.to_i64()) }
    }

    /// Converts to the nearest value that `To` has.
    #[inline(always)]
    fn saturate<To: Number>(self) -> To {
        if Self::IS_REAL || To::IS_REAL {
            return self.cast();
        }
        To::from_i64(self.to_i64().clamp(To::LEAST.to_i64(), To::GREATEST.to_i64()))
    }

    /// Unlike `f64::min`, this is one instruction: kernels never see NaN.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    /// The cell that a grid's `wall` value stands for, if this type has one.
    fn from_wall(wall: f64) -> Option<Self> {
        let cell = Self::from_f64(wall);
        let exact = wall.fract() == 0.0 && i128::from(cell.to_i64()) == wall as i128;
        (Self::IS_REAL || exact).then_some(cell)
    }
}

macro_rules! numbers {
    ($($number:ty: $variant:ident),*) => {$(
        impl Cell for $number {
            const TYPE: CellType = CellType::$variant;
        }

        impl Number for $number {
            const IS_REAL: bool = matches!(CellType::$variant, CellType::F32 | CellType::F64);
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_i64(self) -> i64 {
                self as i64
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn is_always_wall(self) -> bool {
                Self::IS_REAL && !(Self::MIN..=Self::MAX).contains(&self)
            }
            #[cfg(feature = "ndarray")]
            fn untyped(view: ndarray::ArrayView2<'_, Self>) -> View<'_> {
                View::$variant(view)
            }
        }
    )*};
}
numbers!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, i64: I64, f32: F32, f64: F64);

/// The cells in `bytes`, which need not be aligned.
#[inline(always)]
pub(crate) fn decode<T: Number>(bytes: &[u8]) -> impl ExactSizeIterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}
