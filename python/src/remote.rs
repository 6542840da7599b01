//! The Rust client, on a thread of its own.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use gridpath::client::{self, Credentials, Options};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::batch::{Batch, seconds};
use crate::errors::client_error;
use crate::fork::ProcessBound;
use crate::signals;

/// The most jobs that are drawn ahead of their results.
const READ_AHEAD: usize = 16_384;

#[pyclass(frozen, module = "pygridpath._core")]
pub struct Client(Mutex<ProcessBound<Connection>>);

struct Connection {
    client: client::Client,
    runtime: Background,
}

/// A runtime that ends without waiting, since a look-up of a name may block one of its threads.
struct Background(Option<Runtime>, Handle);

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// The fields of `ServerInfo`, in the order of the proto file.
type Info = (String, String, u32, u64, u32, u64, f64, u32, u64);

#[pymethods]
impl Client {
    #[new]
    fn connect(
        py: Python<'_>,
        urls: Vec<String>,
        token: Option<String>,
        tls_ca: Option<Vec<u8>>,
        tls_cert: Option<Vec<u8>>,
        tls_key: Option<Vec<u8>>,
        insecure: bool,
    ) -> PyResult<Self> {
        let mut credentials = Credentials::default();
        credentials.token = token;
        credentials.tls_ca = tls_ca;
        credentials.tls_cert = tls_cert;
        credentials.tls_key = tls_key;
        credentials.insecure = insecure;
        let mut builder = Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(1).thread_name("gridpath-client").enable_all().build()?;
        let handle = runtime.handle().clone();
        let runtime = Background(Some(runtime), handle);
        let client = run(py, &runtime.1, client::Client::connect_to_replicas(urls, credentials))?;
        Ok(Self(Mutex::new(ProcessBound::new(Connection { client, runtime }))))
    }

    fn batch(
        this: Py<Self>,
        max_concurrency: u32,
        bulk: bool,
        patience: f64,
        timeout: Option<f64>,
    ) -> PyResult<Batch> {
        let (client, runtime) = this.get().handles()?;
        let mut options = Options::default();
        options.max_concurrency = max_concurrency;
        options.bulk = bulk;
        options.patience = Duration::from_secs_f64(patience);
        options.timeout = timeout.map(Duration::from_secs_f64);
        options.read_ahead = NonZeroUsize::new(READ_AHEAD);
        let _within = runtime.enter();
        Ok(Batch::new(client.open(options), Some(this.into_any())))
    }

    fn frozen_servers(&self) -> PyResult<Vec<String>> {
        Ok(self.handles()?.0.frozen_servers())
    }

    fn info(&self, py: Python<'_>) -> PyResult<Info> {
        let (client, runtime) = self.handles()?;
        let info = run(py, &runtime, async move { client.info().await })?;
        Ok((
            info.version,
            info.simd,
            info.workers,
            info.max_request_bytes,
            info.max_batch_jobs,
            info.memory_budget_bytes,
            seconds(info.max_job_time),
            info.running_jobs,
            info.queued_jobs,
        ))
    }
}

impl Client {
    fn handles(&self) -> PyResult<(client::Client, Handle)> {
        let mut connection = self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let Connection { client, runtime } = connection.get()?;
        Ok((client.clone(), runtime.1.clone()))
    }
}

fn run<T: Send + 'static>(
    py: Python<'_>,
    runtime: &Handle,
    work: impl Future<Output = Result<T, client::Error>> + Send + 'static,
) -> PyResult<T> {
    let finished = signals::wait(py, runtime.spawn(work))?;
    finished.map_err(|error| PyRuntimeError::new_err(error.to_string()))?.map_err(client_error)
}

/// The URL with no user name or password, for which gRPC has no use.
#[pyfunction]
pub fn without_login(url: &str) -> String {
    client::without_login(url)
}
