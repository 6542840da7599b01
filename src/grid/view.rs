//! An `ndarray` view whose rows do not follow one another in memory.
//!
//! What lies between its rows may be borrowed mutably elsewhere, so no slice may span them. The
//! grid therefore keeps the view, and asks it for one row at a time.

use ndarray::{ArrayBase, Axis, Ix2, ViewRepr};

/// `ArrayView2` leaves the last parameter to its default, which would make `Grid` invariant in
/// `'a`.
type Covariant<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix2, T>;

macro_rules! views {
    ($($number:ty: $variant:ident),*) => {
        /// A view of any cell type, in which each row is contiguous. A trait object would be
        /// shorter, but would make the compiler insist that every grid is dropped before its cells.
        #[derive(Clone, Copy)]
        pub(crate) enum View<'a> {
            $($variant(Covariant<'a, $number>),)*
        }

        impl<'a> View<'a> {
            #[inline(never)]
            pub(super) fn row(self, row: usize) -> &'a [u8] {
                match self {
                    $(Self::$variant(view) => {
                        let cells = view.index_axis_move(Axis(0), row).to_slice();
                        bytemuck::cast_slice(cells.expect("each row is contiguous"))
                    })*
                }
            }
        }
    };
}
views!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, i64: I64, f32: F32, f64: F64);
