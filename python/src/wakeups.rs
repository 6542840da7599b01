//! Tells an event loop which batches to look at again, without the GIL on any thread of ours.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Wake, Waker};
use std::time::Duration;

use pyo3::prelude::*;

/// The thread that waits must end soon after the last batch has.
const LONGEST_WAIT: Duration = Duration::from_millis(200);

#[pyclass(frozen, module = "pygridpath._core")]
pub struct Wakeups(Arc<Woken>);

#[derive(Default)]
struct Woken {
    keys: Mutex<HashSet<u64>>,
    arrival: Condvar,
}

struct Keyed(Arc<Woken>, u64);

impl Wake for Keyed {
    fn wake(self: Arc<Self>) {
        self.0.keys.lock().unwrap_or_else(PoisonError::into_inner).insert(self.1);
        self.0.arrival.notify_one();
    }
}

#[pymethods]
impl Wakeups {
    #[new]
    fn new() -> Self {
        Self(Arc::default())
    }

    /// Waits a moment for keys to be woken, and returns those that were.
    fn wait(&self, py: Python<'_>) -> HashSet<u64> {
        py.detach(|| {
            let keys = self.0.keys.lock().unwrap_or_else(PoisonError::into_inner);
            let waited =
                self.0.arrival.wait_timeout_while(keys, LONGEST_WAIT, |keys| keys.is_empty());
            std::mem::take(&mut *waited.unwrap_or_else(PoisonError::into_inner).0)
        })
    }
}

impl Wakeups {
    pub fn waker(&self, key: u64) -> Waker {
        Arc::new(Keyed(self.0.clone(), key)).into()
    }
}
