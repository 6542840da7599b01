//! Where a grid's cells lie in memory.

use std::borrow::Cow;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::cell::Number;
#[cfg(feature = "ndarray")]
use super::view::View;

/// Rows of bytes. The grid knows how many there are, and how long each is.
#[derive(Clone)]
pub(super) enum Storage<'a> {
    /// One row straight after another.
    Packed(Cow<'a, [u8]>),
    /// The same, in a vector of the cells' own type, whose alignment keeps it from becoming bytes.
    Typed(Arc<dyn TypedCells>),
    /// A row begins every `stride` bytes.
    Strided { bytes: &'a [u8], stride: usize },
    #[cfg(feature = "ndarray")]
    View(View<'a>),
}

pub(super) trait TypedCells: Send + Sync + RefUnwindSafe {
    fn bytes(&self) -> &[u8];
}

impl<T: Number> TypedCells for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

impl Storage<'_> {
    /// All the rows, if nothing lies between them.
    #[inline]
    pub fn contiguous(&self) -> Option<&[u8]> {
        match self {
            Self::Packed(bytes) => Some(bytes),
            Self::Typed(cells) => Some(cells.bytes()),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize, row_bytes: usize) -> &[u8] {
        let (bytes, stride) = match self {
            Self::Packed(bytes) => (&bytes[..], row_bytes),
            Self::Typed(cells) => (cells.bytes(), row_bytes),
            Self::Strided { bytes, stride } => (*bytes, *stride),
            #[cfg(feature = "ndarray")]
            Self::View(view) => return view.row(row),
        };
        &bytes[row * stride..][..row_bytes]
    }

    pub fn borrowed(&self) -> Storage<'_> {
        self.contiguous().map_or_else(|| self.clone(), |bytes| Storage::Packed(bytes.into()))
    }
}
