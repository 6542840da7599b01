//! gRPC's standard services, health and reflection, as tonic implements them.

use std::sync::OnceLock;

use bytes::Bytes;
use http::Request;
use http_body::Body as _;
use http_body_util::{BodyExt, Full};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::service::Routes;
use tonic::{Code, Status};
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use tower::ServiceExt;

use super::framing::PREFIX_LEN;
use super::reply::Reply;
use crate::proto::{DESCRIPTORS, solver_server};
use crate::server::config::Timeouts;
use crate::wire::CallError;

/// Their requests hold only a name, and are outside the memory budget.
const LARGEST_REQUEST: usize = 16 << 10;

pub(in crate::server) struct StandardServices {
    reporter: HealthReporter,
    /// Built on first use, since many servers are never asked.
    routes: OnceLock<Routes>,
}

impl StandardServices {
    pub fn new() -> Self {
        Self { reporter: HealthReporter::new(), routes: OnceLock::new() }
    }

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
        let routes = self.routes.get_or_init(|| routes(&self.reporter)).clone();
        let response = timeout(timeouts.upload, routes.oneshot(request));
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

fn routes(reporter: &HealthReporter) -> Routes {
    use tonic_reflection::pb::{v1, v1alpha};
    // Tools differ in the version that they ask, and in what they expect each to describe.
    let reflection = || {
        [
            DESCRIPTORS,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
            v1::FILE_DESCRIPTOR_SET,
            v1alpha::FILE_DESCRIPTOR_SET,
        ]
        .into_iter()
        .fold(tonic_reflection::server::Builder::configure(), |builder, set| {
            builder.register_encoded_file_descriptor_set(set)
        })
        .include_reflection_service(false)
    };
    macro_rules! limited {
        ($service:expr) => {
            $service.accept_compressed(Gzip).max_decoding_message_size(LARGEST_REQUEST)
        };
    }
    const VALID: &str = "the descriptors were compiled with the crate";
    Routes::new(limited!(HealthServer::new(HealthService::from_health_reporter(reporter.clone()))))
        .add_service(limited!(reflection().build_v1().expect(VALID)))
        .add_service(limited!(reflection().build_v1alpha().expect(VALID)))
        .prepare()
}
