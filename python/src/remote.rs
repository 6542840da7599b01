//! The Rust client, on a thread of its own.

use std::sync::Mutex;

use gridpath::client::{self, Credentials, Options};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::batch::Batch;
use crate::errors::client_error;
use crate::fork::ProcessBound;
use crate::signals;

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
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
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
    ) -> PyResult<Self> {
        let mut credentials = Credentials::default();
        (credentials.token, credentials.tls_ca) = (token, tls_ca);
        (credentials.tls_cert, credentials.tls_key) = (tls_cert, tls_key);
        let mut builder = Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(1).thread_name("gridpath-client").enable_all().build()?;
        let handle = runtime.handle().clone();
        let runtime = Background(Some(runtime), handle);
        let client = run(py, &runtime.1, client::Client::connect_to_replicas(urls, credentials))?;
        Ok(Self(Mutex::new(ProcessBound::new(Connection { client, runtime }))))
    }

    fn batch(this: Py<Self>, max_concurrency: u32, bulk: bool, patience: f64) -> PyResult<Batch> {
        let (client, runtime) = this.get().handles()?;
        let mut options = Options::default();
        (options.max_concurrency, options.bulk) = (max_concurrency, bulk);
        options.patience = std::time::Duration::from_secs_f64(patience);
        let _within = runtime.enter();
        Ok(Batch::remote(&client, this.into_any(), options))
    }

    fn info(&self, py: Python<'_>) -> PyResult<Info> {
        let (client, runtime) = self.handles()?;
        let info = run(py, &runtime, async move { client.info().await })?;
        let time = info.max_job_time.unwrap_or_default();
        Ok((
            info.version,
            info.simd,
            info.workers,
            info.max_request_bytes,
            info.max_batch_jobs,
            info.memory_budget_bytes,
            time.seconds as f64 + f64::from(time.nanos) * 1e-9,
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
