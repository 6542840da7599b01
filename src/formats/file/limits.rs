//! How much memory reading may take, and how large a grid may be.

use std::io::{self, Read};

use bytesize::ByteSize;

use crate::{Checkpoint, Stopped};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ReadLimits {
    /// For reading one grid or job, with its text.
    pub memory: Limit,
    /// For a grid where it is solved.
    pub job: Limit,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub bytes: usize,
    /// It follows "the limit of 1 MiB" in a message, and says how to change it.
    pub what: &'static str,
}

/// No limit.
impl Default for Limit {
    fn default() -> Self {
        Self { bytes: usize::MAX, what: "of this machine" }
    }
}

impl Limit {
    pub fn divided_by(self, parts: usize) -> Self {
        Self { bytes: self.bytes / parts, ..self }
    }

    pub fn exceeded_by(self, subject: &str) -> io::Error {
        let limit = ByteSize(self.bytes as u64);
        io::Error::other(format!("{subject} takes more than the limit of {limit} {}", self.what))
    }

    /// Refuses a grid whose header shows that it takes at least `bytes`.
    pub(super) fn admit(self, bytes: usize) -> io::Result<()> {
        let subject = || format!("its grid, of at least {},", ByteSize(bytes as u64));
        if bytes > self.bytes { Err(self.exceeded_by(&subject())) } else { Ok(()) }
    }

    /// Reads what may have no end.
    pub fn read_all(self, input: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        input.take((self.bytes as u64).saturating_add(1)).read_to_end(&mut bytes)?;
        if bytes.len() > self.bytes { Err(self.exceeded_by("the input")) } else { Ok(bytes) }
    }
}

impl Checkpoint for Limit {
    fn check(&mut self) -> Result<(), Stopped> {
        Ok(())
    }

    fn reserve(&mut self, total_bytes: usize) -> Result<(), Stopped> {
        if total_bytes > self.bytes { Err(Stopped) } else { Ok(()) }
    }
}
