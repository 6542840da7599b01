//! Jobs in their wire form: encoded once, and sent as often as it takes.

use bytes::{BufMut, Bytes, BytesMut};
use prost::Message;

use crate::proto::{Batch, Job};
use crate::wire::numbers::batch::JOBS;
use crate::wire::numbers::grid::PACKED;
use crate::wire::numbers::job::GRID;
use crate::wire::{begin_field, field_len};

/// Small jobs share allocations of this size.
const ARENA_BYTES: usize = 64 << 10;
/// Below this, copying a piece is cheaper than giving it a frame of its own.
const WORTH_A_FRAME: usize = 16 << 10;

/// One entry of `Batch.jobs`. Its bytes are `head` and then `packed`.
pub(super) struct EncodedJob {
    pub(super) index: u64,
    pub(super) max_result_bytes: u32,
    head: Bytes,
    /// The caller's own buffer. Fields may come in any order, so this one goes last, uncopied.
    packed: Bytes,
}

impl EncodedJob {
    pub(super) fn new(index: u64, mut job: Job, arena: &mut BytesMut) -> Self {
        let mut grid = job.grid.take();
        let packed = grid.as_mut().map(|grid| std::mem::take(&mut grid.packed)).unwrap_or_default();
        let packed_field = if packed.is_empty() { 0 } else { field_len(PACKED, packed.len()) };
        let grid_len = grid.as_ref().map(|grid| grid.encoded_len() + packed_field);
        let job_len = job.encoded_len() + grid_len.map_or(0, |len| field_len(GRID, len));

        let head_len = field_len(JOBS, job_len) - packed.len();
        if arena.capacity() < head_len {
            *arena = BytesMut::with_capacity(head_len.max(ARENA_BYTES));
        }
        begin_field(JOBS, job_len, arena);
        job.encode(arena).expect("the arena grows");
        if let Some((grid, len)) = grid.zip(grid_len) {
            begin_field(GRID, len, arena);
            grid.encode(arena).expect("the arena grows");
        }
        if !packed.is_empty() {
            begin_field(PACKED, packed.len(), arena);
        }
        let head = arena.split().freeze();
        if head_len > ARENA_BYTES {
            // The arena must not keep a large job alive.
            *arena = BytesMut::new();
        }
        Self { index, max_result_bytes: job.max_result_bytes, head, packed }
    }

    pub(super) fn len(&self) -> usize {
        self.head.len() + self.packed.len()
    }
}

/// A length-prefixed `Batch` of `jobs`, in chunks. The jobs must be under 4 GiB together.
pub(super) fn batch(jobs: &[&EncodedJob], max_concurrency: u32) -> Vec<Bytes> {
    // It means nothing to a lone job, which may need every byte of the server's limit.
    let max_concurrency = if jobs.len() > 1 { max_concurrency } else { 0 };
    let options = Batch { jobs: Vec::new(), max_concurrency, stop_on_error: false }.encode_to_vec();
    let len = options.len() + jobs.iter().map(|job| job.len()).sum::<usize>();

    let mut chunks = Vec::new();
    let mut gathered = BytesMut::with_capacity(len.min(ARENA_BYTES) + 5);
    gathered.put_u8(0); // not compressed
    gathered.put_u32(len as u32);
    gathered.put_slice(&options);
    for piece in jobs.iter().flat_map(|job| [&job.head, &job.packed]) {
        if piece.len() < WORTH_A_FRAME {
            gathered.put_slice(piece);
        } else {
            chunks.extend([gathered.split().freeze(), piece.clone()]);
        }
    }
    chunks.push(gathered.freeze());
    chunks.retain(|chunk| !chunk.is_empty());
    chunks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::{Grid, Harvest, job::Problem};

    fn job(id: &str, grid: Option<Grid>) -> Job {
        let problem = Some(Problem::Harvest(Harvest { start_cols: vec![1, 300] }));
        Job { id: id.into(), grid, problem, with_path: true, ..Default::default() }
    }

    fn packed(len: usize) -> Grid {
        Grid { packed: vec![7; len].into(), transpose: true, ..Default::default() }
    }

    #[test]
    fn a_batch_decodes_to_the_jobs_it_was_made_of() {
        let text = Grid { text: "1 ".repeat(ARENA_BYTES), ..Default::default() };
        let mut jobs = vec![Job::default(), job("", None), job(&"é".repeat(100), Some(text))];
        let lens = [0, 1, 127, 128, WORTH_A_FRAME - 1, WORTH_A_FRAME, 1 << 21];
        jobs.extend(lens.map(|len| job("packed", Some(packed(len)))));

        let mut arena = BytesMut::new();
        let encoded: Vec<_> =
            jobs.iter().map(|job| EncodedJob::new(0, job.clone(), &mut arena)).collect();
        let bytes = batch(&Vec::from_iter(&encoded), 3).concat();

        assert_eq!(bytes[1..5], (bytes.len() as u32 - 5).to_be_bytes());
        let expected = Batch { jobs, max_concurrency: 3, stop_on_error: false };
        assert_eq!(Batch::decode(&bytes[5..]), Ok(expected));
    }

    #[test]
    fn a_large_packed_grid_is_not_copied() {
        let grid = packed(1 << 20);
        let cells = grid.packed.as_ptr();
        let encoded = EncodedJob::new(0, job("large", Some(grid)), &mut BytesMut::new());
        assert!(batch(&[&encoded], 0).iter().any(|chunk| chunk.as_ptr() == cells));
    }
}
