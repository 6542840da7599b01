//! A call's results that the transport has not taken, as chunks of whole messages.

use std::collections::VecDeque;

use crate::schedule::Reservation;
use crate::wire::{CallError, Framing};

/// Small results are gathered into chunks of about this size.
const CHUNK: usize = 64 << 10;
/// A Rust client that pauses is cut off by its HTTP/2 library once it has buffered some thousand
/// frames shorter than this. Slow jobs finish one at a time, so their results are padded to it.
const SHORTEST_FRAME: usize = 256;
/// The short frames that a call may send as they are.
const UNPADDED_FRAMES: usize = 32;

/// How a call's results are framed, and what a job's error does to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// One job, whose error is the call's.
    Unary,
    /// A message for each result.
    Batch,
    /// Results that are ready together share a message.
    Stream,
}

impl Mode {
    pub(super) fn framing(self) -> Framing {
        match self {
            Self::Unary | Self::Batch => Framing::Single,
            Self::Stream => Framing::Grouped,
        }
    }
}

/// Whole messages, each with its prefix.
pub(crate) struct Chunk {
    pub bytes: Vec<u8>,
    /// A large result has its own. Small ones share that of their call.
    pub(super) _reservation: Option<Reservation>,
}

/// Results that a worker hands over.
pub(super) enum Finished {
    /// Whole messages, which hold this many results.
    Small(Vec<u8>, u64),
    Large(Chunk),
}

pub(super) struct Outbox {
    framing: Framing,
    chunks: VecDeque<Chunk>,
    gathering: Vec<u8>,
    short_frames: usize,
    /// Including the chunk that is being sent.
    pub unsent_bytes: usize,
    /// The unsent bytes at which the call's jobs pause.
    pub limit: usize,
    pub answered: u64,
    pub failures: u64,
    /// Whether the first result that is an error ends the call.
    pub stops_on_error: bool,
    /// Ends the call once the chunks before it are sent. Later results are dropped.
    pub ending: Option<CallError>,
}

impl Outbox {
    pub fn new(framing: Framing) -> Self {
        Self {
            framing,
            chunks: VecDeque::new(),
            gathering: Vec::new(),
            short_frames: 0,
            unsent_bytes: 0,
            limit: usize::MAX,
            answered: 0,
            failures: 0,
            stops_on_error: false,
            ending: None,
        }
    }

    pub fn push(&mut self, finished: Finished) {
        match finished {
            Finished::Small(chunk, results) => {
                self.answered += results;
                if self.gathering.len() + chunk.len() > CHUNK {
                    self.seal();
                }
                let before = self.gathering.len();
                self.framing.join(&mut self.gathering, chunk);
                self.unsent_bytes += self.gathering.len() - before;
            }
            Finished::Large(message) => {
                self.answered += 1;
                self.seal();
                self.unsent_bytes += message.bytes.len();
                self.chunks.push_back(message);
            }
        }
    }

    pub fn pop(&mut self) -> Option<Chunk> {
        if self.chunks.is_empty() {
            self.seal();
        }
        self.chunks.pop_front()
    }

    fn seal(&mut self) {
        let mut chunk = std::mem::take(&mut self.gathering);
        let len = chunk.len();
        if len == 0 {
            return;
        }
        self.short_frames += usize::from(len < SHORTEST_FRAME);
        if len < SHORTEST_FRAME && self.short_frames > UNPADDED_FRAMES {
            chunk = self.framing.pad(&chunk, SHORTEST_FRAME);
            self.unsent_bytes += chunk.len() - len;
        }
        self.chunks.push_back(Chunk { bytes: chunk, _reservation: None });
    }
}
