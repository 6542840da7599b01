//! The end of a stream at which jobs go in.

use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use tokio_stream::{Stream, StreamExt};

use super::error::{Error, ErrorKind};
use super::job::Job;
use super::tally::Tally;

/// Takes the jobs of a stream, one at a time. Dropping it says that there are no more.
pub struct JobSender(pub(super) Arc<Tally>);

impl JobSender {
    /// Waits until few enough jobs are ahead of their results for another to be read. False means
    /// that the stream has ended early. Room comes only while the results are polled.
    pub async fn has_room(&self) -> bool {
        self.has_fewer_than(usize::MAX).await
    }

    /// The same, but it also waits until fewer than `jobs` are ahead of their results.
    pub(crate) async fn has_fewer_than(&self, jobs: usize) -> bool {
        poll_fn(|context| self.0.poll_room(jobs, context)).await
    }

    /// Adds a job, whether or not there is room, and returns the `index` that its result will have.
    pub fn send(&self, job: impl Into<Job>) -> u64 {
        self.0.push(job.into())
    }

    /// The source is gone. Unless it had sent its last job, the stream must not look complete.
    pub(crate) fn abandon(&self) {
        if !self.0.is_closed() {
            self.0.end(Error::new(ErrorKind::NoProgress, "the source of the jobs broke off"));
        }
    }

    /// Sends the last jobs.
    pub(crate) async fn send_all(&self, jobs: impl Stream<Item: Into<Job>>) {
        let mut jobs = pin!(jobs);
        while self.has_room().await
            && let Some(job) = jobs.next().await
        {
            self.send(job);
        }
        self.0.close();
    }
}

impl Drop for JobSender {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.abandon();
        }
        self.0.close();
    }
}

impl fmt::Debug for JobSender {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("JobSender").finish_non_exhaustive()
    }
}
