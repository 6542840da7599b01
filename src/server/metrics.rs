//! Prometheus metrics. The only text of a caller in a label is a tenant's name, and those are few.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use heck::ToShoutySnakeCase;
use parking_lot::Mutex;
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use tonic::Code;

use crate::budget::Pool;
use crate::engine::Engine;
use crate::problems::NAMES;
use crate::proto::job::Problem;
use crate::proto::job_result::Outcome;
use crate::proto::{self, ErrorCode, JobResult};
use crate::wire::CallError;

/// Later tenants share one label, which no token's name can be.
const MOST_TENANT_LABELS: usize = 100;
const OTHER_TENANTS: &str = "other tenants";

/// The last is for a job whose problem is not known.
const PROBLEMS: usize = NAMES.len() + 1;
const OUTCOMES: [&str; 7] = [
    "solved",
    "no_path",
    "invalid_argument",
    "deadline_exceeded",
    "resource_exhausted",
    "out_of_range",
    "internal",
];
const SHED_REASONS: [&str; 3] = ["deadline", "memory", "stalled_reader"];

/// Some labels, and then the tenant's.
type Labels = (Vec<(&'static str, &'static str)>, [(&'static str, Arc<str>); 1]);

struct Families {
    calls: Family<Labels, Counter>,
    shed_calls: Family<Labels, Counter>,
    jobs: Family<Labels, Counter>,
    call_time: Family<Labels, Histogram>,
    queue_time: Family<Labels, Histogram>,
    compute_time: Family<Labels, Histogram>,
    wasted_time: Family<Labels, Counter<f64, AtomicU64>>,
}

pub(super) struct Metrics {
    registry: Registry,
    families: Arc<Families>,
    by_tenant: Mutex<HashMap<Arc<str>, Arc<TenantMetrics>>>,
    pub open_calls: Gauge,
    pub open_connections: Gauge,
    pub received_bytes: Counter,
    pub sent_bytes: Counter,
    pub dropped_log_lines: OnceLock<Box<dyn Fn() -> u64 + Send + Sync>>,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

fn add_times(registry: &mut Registry, name: &str, help: &str) -> Family<Labels, Histogram> {
    let histogram = || Histogram::new(exponential_buckets(1.0 / 65536.0, 2.0, 25));
    let family = Family::<Labels, Histogram>::new_with_constructor(histogram);
    registry.register(name, help, family.clone());
    family
}

/// Counts as one in a gauge until it is dropped.
pub(super) struct Open(Gauge);

impl Open {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.dec();
    }
}

/// One tenant's members of the families, which spares each job a look-up.
pub(super) struct TenantMetrics {
    name: Arc<str>,
    families: Arc<Families>,
    shed_calls: [Counter; SHED_REASONS.len()],
    jobs: [[Counter; OUTCOMES.len()]; PROBLEMS],
    /// Queue and compute times. They have many series, so they appear with a problem's first job.
    job_times: [OnceLock<[Histogram; 2]>; PROBLEMS],
    wasted_time: Counter<f64, AtomicU64>,
}

pub(super) struct JobSample {
    problem: usize,
    outcome: usize,
    seconds: [f64; 2],
}

impl JobSample {
    pub fn of(problem: Option<&Problem>, result: &JobResult) -> Self {
        let outcome = match &result.outcome {
            Some(Outcome::NoPath(_)) => 1,
            Some(Outcome::Error(error)) => match error.code() {
                ErrorCode::InvalidArgument => 2,
                ErrorCode::DeadlineExceeded => 3,
                ErrorCode::ResourceExhausted => 4,
                ErrorCode::OutOfRange => 5,
                ErrorCode::Internal | ErrorCode::Unspecified => 6,
            },
            _ => 0,
        };
        let seconds = |time: proto::Duration| time.seconds as f64 + 1e-9 * f64::from(time.nanos);
        let seconds =
            [result.queue_time, result.compute_time].map(|time| time.map_or(0.0, seconds));
        Self { problem: problem.map_or(NAMES.len(), Problem::kind), outcome, seconds }
    }
}

fn labels(labels: &[(&'static str, &'static str)], tenant: &Arc<str>) -> Labels {
    (labels.to_vec(), [("tenant", tenant.clone())])
}

fn problem_label(problem: usize) -> (&'static str, &'static str) {
    ("problem", NAMES.get(problem).unwrap_or(&"unknown"))
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::default();
        let call_time = add_times(&mut registry, "grpc_server_handling_seconds", "A whole call");
        let own = registry.sub_registry_with_prefix("gridpath");
        let build: Family<_, Gauge> = add(own, "build_info", "The version, as a label");
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        let families = Families {
            calls: add(own, "calls", "Calls that have ended"),
            shed_calls: add(own, "shed_calls", "Calls that were ended because of overload"),
            jobs: add(own, "jobs", "Jobs that got a result"),
            call_time,
            queue_time: add_times(own, "job_queue_seconds", "From a job's arrival until it began"),
            compute_time: add_times(own, "job_compute_seconds", "What a worker spent on a job"),
            wasted_time: add(own, "wasted_compute_seconds", "Work that ended in no result"),
        };
        Self {
            families: Arc::new(families),
            by_tenant: Mutex::default(),
            open_calls: add(own, "open_calls", "Calls that have not ended"),
            open_connections: add(own, "open_connections", "Connections of callers"),
            received_bytes: add(own, "received_bytes", "The bytes of requests"),
            sent_bytes: add(own, "sent_bytes", "The bytes of responses"),
            dropped_log_lines: OnceLock::new(),
            registry,
        }
    }

    pub fn of_tenant(&self, name: &str) -> Arc<TenantMetrics> {
        let mut by_tenant = self.by_tenant.lock();
        let has_label = by_tenant.len() < MOST_TENANT_LABELS || by_tenant.contains_key(name);
        let name = Arc::<str>::from(if has_label { name } else { OTHER_TENANTS });
        let Families { jobs, shed_calls, wasted_time, .. } = &*self.families;
        let shed = |reason| shed_calls.get_or_create_owned(&labels(&[("reason", reason)], &name));
        let job = |problem, outcome| {
            let labels = labels(&[problem_label(problem), ("outcome", outcome)], &name);
            jobs.get_or_create_owned(&labels)
        };
        let new = || TenantMetrics {
            name: name.clone(),
            families: self.families.clone(),
            shed_calls: SHED_REASONS.map(shed),
            jobs: std::array::from_fn(|problem| OUTCOMES.map(|outcome| job(problem, outcome))),
            job_times: Default::default(),
            wasted_time: wasted_time.get_or_create_owned(&labels(&[], &name)),
        };
        by_tenant.entry(name.clone()).or_insert_with(|| Arc::new(new())).clone()
    }

    pub fn render(&self, engine: &Engine) -> String {
        let mut current = Registry::default();
        if let Some(bytes) = resident_bytes().map(ConstGauge::new) {
            current.register("process_resident_memory_bytes", "Resident memory", bytes);
        }
        let own = current.sub_registry_with_prefix("gridpath");
        if let Some(count) = self.dropped_log_lines.get() {
            own.register("dropped_log_lines", "Lines that stderr lost", ConstCounter::new(count()));
        }
        let Engine { limits, budget, .. } = engine;
        let load = engine.load();
        for (name, help, value) in [
            ("workers", "The most jobs that compute at once", limits.workers),
            ("running_jobs", "Jobs that are computing", load.running),
            ("started_jobs", "Jobs that have a thread and scratch space", load.started),
            ("queued_jobs", "Jobs that wait for a worker, memory or their reader", load.queued),
            ("memory_budget_bytes", "The memory budget", limits.memory_budget_bytes),
            ("memory_budget_used_bytes", "What is reserved of it", budget.in_use()),
            ("request_memory_bytes", "The part for requests", budget.capacity(Pool::Requests)),
            ("request_memory_used_bytes", "What is reserved of that", budget.used(Pool::Requests)),
        ] {
            own.register(name, help, ConstGauge::new(value as i64));
        }
        let mut text = String::new();
        for registry in [&self.registry, &current] {
            prometheus_text::encode(&mut text, registry).expect("a string grows");
        }
        text
    }
}

/// Only Linux says.
fn resident_bytes() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(1024 * kibibytes.parse::<i64>().ok()?)
}

impl TenantMetrics {
    pub fn count_call(&self, method: &'static str, code: Code, duration: Duration) {
        let Families { calls, call_time, .. } = &*self.families;
        let by_status = labels(&[("method", method), ("status", code_name(code))], &self.name);
        calls.get_or_create(&by_status).inc();
        let by_method = labels(&[("grpc_method", method)], &self.name);
        call_time.get_or_create(&by_method).observe(duration.as_secs_f64());
    }

    pub fn count_if_shed(&self, error: &CallError) {
        let [deadline, memory, stalled_reader] = &self.shed_calls;
        match error {
            CallError::Shed => deadline.inc(),
            CallError::OutOfBudget => memory.inc(),
            CallError::Evicted(_) => stalled_reader.inc(),
            _ => return,
        };
    }

    pub fn count_jobs(&self, jobs: &[JobSample]) {
        for &JobSample { problem, outcome, seconds: [queued, computed] } in jobs {
            self.jobs[problem][outcome].inc();
            let [queue_time, compute_time] = self.job_times[problem].get_or_init(|| {
                let labels = labels(&[problem_label(problem)], &self.name);
                let Families { queue_time, compute_time, .. } = &*self.families;
                [queue_time, compute_time].map(|family| family.get_or_create_owned(&labels))
            });
            queue_time.observe(queued);
            compute_time.observe(computed);
        }
    }

    pub fn count_waste(&self, computed: Duration) {
        self.wasted_time.inc_by(computed.as_secs_f64());
    }
}

/// A status code's name in the gRPC specification.
pub(super) fn code_name(code: Code) -> &'static str {
    let name = |number| format!("{:?}", Code::from(number as i32)).to_shouty_snake_case();
    static NAMES: OnceLock<[String; 17]> = OnceLock::new();
    &NAMES.get_or_init(|| std::array::from_fn(name))[code as usize]
}
