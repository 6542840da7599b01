//! Where the jobs of one input go.

use super::json;
use crate::cli::feed::Feed;
use crate::proto::Job;

pub(super) struct JobSink<'a> {
    pub name: &'a str,
    /// For the grids that name no wall.
    pub wall: Option<f64>,
    pub feed: &'a mut Feed,
}

impl JobSink<'_> {
    /// Submits the job in `text`, which starts on `line`, or says what is wrong with it.
    pub fn submit(&mut self, text: &[u8], line: usize) {
        match json::parse::<Job>("Job", text) {
            Ok(mut job) => {
                if let Some(grid) = &mut job.grid {
                    grid.wall = grid.wall.or(self.wall);
                }
                self.feed.submit(job, None);
            }
            Err(error) => {
                let (cause, hint) = (json::describe(&error, line), json::hint(&error, text));
                self.feed.reject(self.name, format_args!("{cause}{hint}"))
            }
        }
    }
}
