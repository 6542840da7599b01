//! gRPC's standard services, health and reflection, as tonic implements them.

use std::collections::HashMap;
use std::convert::Infallible;

use bytes::Bytes;
use http::{Request, Response};
use http_body::Body as _;
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::{Code, Status};
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use tower::ServiceExt;
use tower::util::BoxCloneSyncService;

use super::framing::PREFIX_LEN;
use super::reply::Reply;
use crate::proto::{DESCRIPTORS, solver_server};
use crate::server::config::Timeouts;
use crate::wire::CallError;

/// Their requests hold only a name, and are outside the memory budget.
const LARGEST_REQUEST: usize = 16 << 10;

type Service = BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>;

#[derive(Default)]
pub(in crate::server) struct StandardServices {
    reporter: HealthReporter,
    /// Each is built on first use, since many servers are never asked.
    by_name: Mutex<HashMap<String, Service>>,
}

impl StandardServices {
    pub async fn set_serving(&self, serving: bool) {
        let status = if serving { ServingStatus::Serving } else { ServingStatus::NotServing };
        for name in ["", solver_server::SERVICE_NAME] {
            self.reporter.set_service_status(name, status).await;
        }
    }

    /// Passes a call to tonic, and its messages back. Watches never end, so `draining` ends them.
    pub(super) async fn answer(
        &self,
        mut request: Request<Body>,
        reply: &mut Reply,
        draining: &CancellationToken,
        timeouts: Timeouts,
    ) -> Result<Status, CallError> {
        // HAProxy cannot put a message into its check, so none stands for the empty one.
        if request.body().is_end_stream() && request.uri().path() == "/grpc.health.v1.Health/Check"
        {
            *request.body_mut() = Body::new(Full::new(Bytes::from_static(&[0; PREFIX_LEN])));
        }
        let (name, _) = request.uri().path().rsplit_once('/').unwrap_or_default();
        let start = || start(name, &self.reporter);
        let service = self.by_name.lock().entry(name.into()).or_insert_with(start).clone();
        let response = timeout(timeouts.upload, service.oneshot(request));
        let Ok(response) = response.await.map_err(|_| CallError::SlowUpload)?;
        let (head, mut body) = response.into_parts();
        let mut trailers = head.headers;
        loop {
            match Status::from_header_map(&trailers) {
                // tonic says INTERNAL for a request that it cannot read. Here that means a bug.
                Some(status) if status.code() == Code::Internal => {
                    return Ok(Status::invalid_argument(status.message()));
                }
                Some(status) => return Ok(Status::new(status.code(), status.message())),
                None => reply.open(),
            }
            // What is ready goes first, so a watch hears NOT_SERVING before it ends.
            let frame = tokio::select! {
                biased;
                frame = body.frame() => frame,
                () = draining.cancelled() => return Err(CallError::ShuttingDown),
            };
            match frame.and_then(Result::ok).ok_or(CallError::HungUp)?.into_data() {
                Ok(data) => reply.send(data, None).await?,
                Err(frame) => trailers = frame.into_trailers().unwrap_or_default(),
            }
        }
    }
}

fn start(name: &str, reporter: &HealthReporter) -> Service {
    use tonic_reflection::pb::{v1, v1alpha};
    const VALID: &str = "the descriptors were compiled with the crate";
    // Tools differ in the version that they ask, and in what they expect each to describe.
    let reflection = tonic_reflection::server::Builder::configure()
        .include_reflection_service(false)
        .register_encoded_file_descriptor_set(DESCRIPTORS)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(v1::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(v1alpha::FILE_DESCRIPTOR_SET);
    macro_rules! limited {
        ($service:expr) => {
            Service::new(
                $service.accept_compressed(Gzip).max_decoding_message_size(LARGEST_REQUEST),
            )
        };
    }
    match name {
        "/grpc.reflection.v1.ServerReflection" => limited!(reflection.build_v1().expect(VALID)),
        "/grpc.reflection.v1alpha.ServerReflection" => {
            limited!(reflection.build_v1alpha().expect(VALID))
        }
        _ => limited!(HealthServer::new(HealthService::from_health_reporter(reporter.clone()))),
    }
}
