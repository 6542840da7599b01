//! Prometheus metrics, and the endpoint that serves them. No label holds a caller's text.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::{Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tonic::Code;

use super::{Door, Shared};
use crate::proto::ErrorCode;
use crate::wire::ProblemKind;

const MOST_SCRAPERS: usize = 16;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);

/// In the order of [`ProblemKind`].
const PROBLEMS: [&str; 4] = ["booster", "descent", "harvest", "unknown"];
const OUTCOMES: [&str; 7] = [
    "solved",
    "no_path",
    "invalid_argument",
    "deadline_exceeded",
    "resource_exhausted",
    "out_of_range",
    "internal",
];

type Counters = Family<[(&'static str, &'static str); 2], Counter>;

pub(super) struct JobSample {
    pub problem: ProblemKind,
    /// Whether the job has a path, or else its error.
    pub outcome: Result<bool, ErrorCode>,
    pub queued: Duration,
    pub computed: Duration,
}

pub(super) struct Metrics {
    calls: Counters,
    jobs: Counters,
    /// The members of `jobs`, which spares each job a look-up.
    jobs_by_kind: [[Counter; OUTCOMES.len()]; PROBLEMS.len()],
    queue_time: Histogram,
    compute_time: Histogram,
}

impl Metrics {
    pub fn new() -> Self {
        let jobs = Counters::default();
        let counter = |problem, outcome| {
            jobs.get_or_create_owned(&[("problem", problem), ("outcome", outcome)])
        };
        let seconds = || Histogram::new(exponential_buckets(1.0 / 65536.0, 4.0, 12));
        Self {
            calls: Counters::default(),
            jobs_by_kind: PROBLEMS.map(|problem| OUTCOMES.map(|outcome| counter(problem, outcome))),
            jobs,
            queue_time: seconds(),
            compute_time: seconds(),
        }
    }

    pub fn count_call(&self, method: &'static str, code: Code) {
        self.calls.get_or_create(&[("method", method), ("status", code_name(code))]).inc();
    }

    pub fn count_job(&self, &JobSample { problem, outcome, queued, computed }: &JobSample) {
        let outcome = match outcome {
            Ok(true) => 0,
            Ok(false) => 1,
            Err(ErrorCode::InvalidArgument) => 2,
            Err(ErrorCode::DeadlineExceeded) => 3,
            Err(ErrorCode::ResourceExhausted) => 4,
            Err(ErrorCode::OutOfRange) => 5,
            Err(ErrorCode::Internal | ErrorCode::Unspecified) => 6,
        };
        self.jobs_by_kind[problem as usize][outcome].inc();
        self.queue_time.observe(queued.as_secs_f64());
        self.compute_time.observe(computed.as_secs_f64());
    }
}

fn render(shared: &Shared) -> String {
    let (resources, load) = (&shared.resources, shared.scheduler.load());
    let (metrics, config) = (&resources.metrics, &resources.config);
    let mut registry = Registry::with_prefix("gridpath");
    registry.register("calls", "Calls that have ended", metrics.calls.clone());
    registry.register("jobs", "Jobs that got a result", metrics.jobs.clone());
    registry.register(
        "job_queue_seconds",
        "From a job's arrival until a worker began it",
        metrics.queue_time.clone(),
    );
    registry.register(
        "job_compute_seconds",
        "What a worker spent on a job",
        metrics.compute_time.clone(),
    );
    for (name, help, value) in [
        ("workers", "The most jobs that compute at once", config.workers),
        ("running_jobs", "Jobs that are computing", load.running),
        ("queued_jobs", "Jobs that wait for a worker, for memory or for their reader", load.queued),
        ("memory_budget_bytes", "The memory budget", config.memory_budget_bytes),
        (
            "memory_budget_used_bytes",
            "The part of the budget that is reserved",
            resources.admission.budget.in_use(),
        ),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry).expect("writing to a string does not fail");
    text
}

pub(super) async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    if let Ok(url) = listener.local_addr().map(|address| format!("http://{address}/metrics")) {
        tracing::info!(%url, "serving metrics");
    }
    let door = Door::new(listener, MOST_SCRAPERS);
    loop {
        let ((socket, _, place), shared) = (door.accept().await, shared.clone());
        let answer = hyper::service::service_fn(move |request| {
            let response = match request.uri().path() {
                "/metrics" => Response::builder()
                    .header(header::CONTENT_TYPE, "text/plain; version=0.0.4")
                    .body(render(&shared)),
                _ => Response::builder()
                    .status(StatusCode::NOT_FOUND)
                    .body("the metrics are at /metrics\n".into()),
            };
            async { Ok::<_, Infallible>(response.expect("the headers are constants")) }
        });
        let connection = hyper::server::conn::http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(socket), answer);
        tokio::spawn(async move {
            let _ = tokio::time::timeout(SCRAPE_TIMEOUT, connection).await;
            drop(place);
        });
    }
}

/// A status code's name in the gRPC specification.
pub(super) fn code_name(code: Code) -> &'static str {
    const NAMES: [&str; 17] = [
        "OK",
        "CANCELLED",
        "UNKNOWN",
        "INVALID_ARGUMENT",
        "DEADLINE_EXCEEDED",
        "NOT_FOUND",
        "ALREADY_EXISTS",
        "PERMISSION_DENIED",
        "RESOURCE_EXHAUSTED",
        "FAILED_PRECONDITION",
        "ABORTED",
        "OUT_OF_RANGE",
        "UNIMPLEMENTED",
        "INTERNAL",
        "UNAVAILABLE",
        "DATA_LOSS",
        "UNAUTHENTICATED",
    ];
    NAMES[code as usize]
}
