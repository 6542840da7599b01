//! Where the jobs of one input go.

use super::message;
use crate::cli::feed::Feed;
use crate::formats::file::Limit;
use crate::proto::Job;

/// About what reading a number of a list takes, however short its text.
const NUMBER_BYTES: usize = 10;
/// The same for a message within it, with the copy that its ticket keeps.
const MESSAGE_BYTES: usize = 128;

pub(super) struct JobSink<'a> {
    pub name: &'a str,
    /// For the grids that name no wall.
    pub wall: Option<f64>,
    pub feed: &'a mut Feed,
}

impl JobSink<'_> {
    /// The limit on a job's text. Of a longer one, only a byte more than this need be kept.
    pub fn longest(&self) -> Limit {
        // The text, the encoded message and the job are held together.
        self.feed.endpoint.limits.memory.divided_by(3)
    }

    /// Submits the job in `json`, which starts on `line`, or says what is wrong with it.
    pub fn submit(&mut self, json: Vec<u8>, line: usize) {
        let longest = self.longest();
        let memory = self.feed.endpoint.limits.memory;
        let count = |byte| memchr::memchr_iter(byte, &json).count();
        let bytes = json.len() + NUMBER_BYTES * count(b',') + MESSAGE_BYTES * count(b'{');
        let job = if json.len() > longest.bytes {
            Err(format!("line {line}: {}", longest.exceeded_by("the job's text")))
        } else if bytes > memory.bytes {
            Err(format!("line {line}: {}", memory.exceeded_by("the job")))
        } else {
            message::read::<Job>("Job", &json).map_err(|fault| fault.describe(&json, line))
        };
        match job {
            Ok(mut job) => {
                drop(json);
                if let Some(grid) = &mut job.grid {
                    grid.wall = grid.wall.or(self.wall);
                }
                self.feed.submit(job, None);
            }
            Err(cause) => match message::id(&json) {
                Some(id) => self.feed.reject(&id, format_args!("{}: {cause}", self.name)),
                None => self.feed.reject(self.name, cause),
            },
        }
    }
}
