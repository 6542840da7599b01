//! From a text to an [`Alignment`](crate::Alignment), and from its solution to subtitles.
//!
//! ```
//! use gridpath::transcript::{Separator, Transcript, Vocabulary};
//! use gridpath::{Alignment, Grid};
//!
//! let vocabulary = Vocabulary::new([("<pad>", 0), ("h", 1), ("i", 2)], None, Separator::Auto)?;
//! let transcript = Transcript::new("Hi!");
//! let alignment = Alignment::new()
//!     .phrases(transcript.spell(|word| vocabulary.spell(word)))
//!     .blank(vocabulary.blank())
//!     .separator(vocabulary.separator());
//!
//! let scores = Grid::parse("[[0,-9,-9],[-9,0,-9],[-9,-9,0]]")?;
//! let solution = alignment.solve(&scores)?.expect("a path");
//! let timed = transcript.timestamps(&solution.words, 0.02)?;
//! assert_eq!(timed.srt(), "1\n00:00:00,020 --> 00:00:00,060\nHi!\n\n");
//! # Ok::<(), gridpath::Error>(())
//! ```

mod phrases;
#[cfg(test)]
mod tests;
mod timestamps;
mod vocabulary;

pub use self::phrases::Transcript;
pub use self::timestamps::{Timed, Timestamps};
pub use self::vocabulary::{Separator, Vocabulary};
