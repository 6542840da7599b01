//! Prometheus metrics. The only text of a caller in a label is a tenant's name, and those are few.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tonic::Code;

use super::config::Config;
use crate::engine::{Engine, JobSample, Observer};
use crate::proto::ErrorCode;
use crate::wire::{CallError, PROBLEM_NAMES};

/// Later tenants share one label, which no token's name can be.
const MOST_TENANT_LABELS: usize = 100;
const OTHER_TENANTS: &str = "other tenants";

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

type Labels<const N: usize> = [(&'static str, &'static str); N];
type TenantLabel = [(&'static str, Arc<str>); 1];
type ByTenant<const N: usize> = Family<(Labels<N>, TenantLabel), Counter>;
type Histograms = Family<TenantLabel, Histogram>;

pub(super) struct Metrics {
    calls: ByTenant<2>,
    shed_calls: ByTenant<1>,
    jobs: ByTenant<2>,
    queue_time: Histograms,
    compute_time: Histograms,
    wasted_time: Family<TenantLabel, Counter<f64, AtomicU64>>,
    by_tenant: Mutex<HashMap<Arc<str>, Arc<TenantMetrics>>>,
    pub dropped_log_lines: OnceLock<Box<dyn Fn() -> u64 + Send + Sync>>,
}

/// One tenant's members of the families, which spares each job a look-up.
pub(super) struct TenantMetrics {
    label: TenantLabel,
    calls: ByTenant<2>,
    shed_calls: [Counter; SHED_REASONS.len()],
    jobs: [[Counter; OUTCOMES.len()]; PROBLEM_NAMES.len()],
    queue_time: Histogram,
    compute_time: Histogram,
    wasted_time: Counter<f64, AtomicU64>,
}

impl Default for Metrics {
    fn default() -> Self {
        let seconds = || {
            Histograms::new_with_constructor(|| {
                Histogram::new(exponential_buckets(1.0 / 65536.0, 4.0, 12))
            })
        };
        Self {
            calls: Family::default(),
            shed_calls: Family::default(),
            jobs: Family::default(),
            queue_time: seconds(),
            compute_time: seconds(),
            wasted_time: Family::default(),
            by_tenant: Mutex::default(),
            dropped_log_lines: OnceLock::new(),
        }
    }
}

impl Metrics {
    pub fn of_tenant(&self, name: &str) -> Arc<TenantMetrics> {
        let mut by_tenant = self.by_tenant.lock();
        let has_label = by_tenant.len() < MOST_TENANT_LABELS || by_tenant.contains_key(name);
        let name = Arc::<str>::from(if has_label { name } else { OTHER_TENANTS });
        let label = [("tenant", name.clone())];
        let job_counter = |problem, outcome| {
            self.jobs
                .get_or_create_owned(&([("problem", problem), ("outcome", outcome)], label.clone()))
        };
        let shed_counter =
            |reason| self.shed_calls.get_or_create_owned(&([("reason", reason)], label.clone()));
        let new = || TenantMetrics {
            calls: self.calls.clone(),
            shed_calls: SHED_REASONS.map(shed_counter),
            jobs: PROBLEM_NAMES
                .map(|problem| OUTCOMES.map(|outcome| job_counter(problem, outcome))),
            queue_time: self.queue_time.get_or_create_owned(&label),
            compute_time: self.compute_time.get_or_create_owned(&label),
            wasted_time: self.wasted_time.get_or_create_owned(&label),
            label: label.clone(),
        };
        by_tenant.entry(name).or_insert_with(|| Arc::new(new())).clone()
    }

    pub fn render(&self, engine: &Engine, config: &Config) -> String {
        let mut registry = Registry::with_prefix("gridpath");
        registry.register("calls", "Calls that have ended", self.calls.clone());
        registry.register(
            "shed_calls",
            "Calls that were ended because of overload",
            self.shed_calls.clone(),
        );
        registry.register("jobs", "Jobs that got a result", self.jobs.clone());
        registry.register(
            "job_queue_seconds",
            "From a job's arrival until a worker began it",
            self.queue_time.clone(),
        );
        registry.register(
            "job_compute_seconds",
            "What a worker spent on a job",
            self.compute_time.clone(),
        );
        registry.register(
            "wasted_compute_seconds",
            "What workers spent on jobs that were cancelled, late or set back",
            self.wasted_time.clone(),
        );
        if let Some(count) = self.dropped_log_lines.get() {
            registry.register(
                "dropped_log_lines",
                "Log lines that stderr did not take in time",
                ConstCounter::new(count()),
            );
        }
        let load = engine.load();
        for (name, help, value) in [
            ("workers", "The most jobs that compute at once", config.workers),
            ("running_jobs", "Jobs that are computing", load.running),
            ("started_jobs", "Jobs that have a thread and scratch space", load.started),
            (
                "queued_jobs",
                "Jobs that wait for a worker, for memory or for their reader",
                load.queued,
            ),
            ("memory_budget_bytes", "The memory budget", config.memory_budget_bytes),
            (
                "memory_budget_used_bytes",
                "The part of the budget that is reserved",
                engine.budget_in_use(),
            ),
        ] {
            registry.register(name, help, ConstGauge::new(value as i64));
        }
        let mut text = String::new();
        prometheus_text::encode(&mut text, &registry).expect("writing to a string does not fail");
        text
    }
}

impl TenantMetrics {
    pub fn count_call(&self, method: &'static str, code: Code) {
        let labels = [("method", method), ("status", code_name(code))];
        self.calls.get_or_create(&(labels, self.label.clone())).inc();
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
}

impl Observer for TenantMetrics {
    fn count_jobs(&self, jobs: &[JobSample]) {
        for &JobSample { problem, outcome, queued, computed } in jobs {
            let outcome = match outcome {
                Ok(true) => 0,
                Ok(false) => 1,
                Err(ErrorCode::InvalidArgument) => 2,
                Err(ErrorCode::DeadlineExceeded) => 3,
                Err(ErrorCode::ResourceExhausted) => 4,
                Err(ErrorCode::OutOfRange) => 5,
                Err(ErrorCode::Internal | ErrorCode::Unspecified) => 6,
            };
            self.jobs[problem][outcome].inc();
            self.queue_time.observe(queued.as_secs_f64());
            self.compute_time.observe(computed.as_secs_f64());
        }
    }

    fn count_waste(&self, computed: Duration) {
        self.wasted_time.inc_by(computed.as_secs_f64());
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
