//! Lets Python's signal handlers run, and so Ctrl-C, while a thread solves or waits without the GIL.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use gridpath::{Checkpoint, Stopped};
use pyo3::prelude::*;

/// Each look takes the GIL, which a busy thread gives up only after 5 ms.
const INTERVAL: Duration = Duration::from_millis(40);

/// A checkpoint that stops the work when a signal handler raises an exception.
#[derive(Default)]
pub struct SignalWatch {
    last_look: Option<Instant>,
    /// Handlers run only on the main thread, so any other looks only once.
    is_off_main_thread: bool,
    raised: Option<PyErr>,
}

impl SignalWatch {
    pub fn into_result(self) -> PyResult<()> {
        self.raised.map_or(Ok(()), Err)
    }

    fn look(&mut self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        let threading = py.import("threading")?;
        self.is_off_main_thread =
            !threading.call_method0("current_thread")?.is(&threading.call_method0("main_thread")?);
        Ok(())
    }
}

impl Checkpoint for SignalWatch {
    fn check(&mut self) -> Result<(), Stopped> {
        if self.is_off_main_thread
            || self.last_look.get_or_insert_with(Instant::now).elapsed() < INTERVAL
        {
            return Ok(());
        }
        self.raised = Python::try_attach(|py| self.look(py)).and_then(Result::err);
        self.last_look = None;
        if self.raised.is_some() { Err(Stopped) } else { Ok(()) }
    }
}

/// Awaits `future` without the GIL. It must need no runtime of its own.
pub fn wait<T: Send>(py: Python<'_>, future: impl Future<Output = T> + Send) -> PyResult<T> {
    let mut future = pin!(future);
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        let polled = py.detach(|| {
            let mut context = Context::from_waker(&waker);
            if let ready @ Poll::Ready(_) = future.as_mut().poll(&mut context) {
                return ready;
            }
            thread::park_timeout(INTERVAL);
            future.as_mut().poll(&mut context)
        });
        match polled {
            Poll::Ready(output) => return Ok(output),
            Poll::Pending => py.check_signals()?,
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
