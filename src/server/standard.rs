//! gRPC's standard services, health and reflection, as tonic implements them.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use h2::RecvStream;
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::{Code, Status};
use tonic_health::ServingStatus;
use tonic_health::server::{HealthReporter, health_reporter};
use tower::ServiceExt;
use tower::util::BoxCloneSyncService;

use super::Shared;
use super::reply::Reply;
use crate::proto::{DESCRIPTORS, solver_server};
use crate::wire::CallError;

/// Their requests hold only a name, and are outside the memory budget.
const LARGEST_REQUEST: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standard {
    Health,
    ReflectionV1,
    ReflectionV1Alpha,
}

impl Standard {
    pub fn at(path: &str) -> Option<Self> {
        match path.rsplit_once('/')?.0 {
            "/grpc.health.v1.Health" => Some(Self::Health),
            "/grpc.reflection.v1.ServerReflection" => Some(Self::ReflectionV1),
            "/grpc.reflection.v1alpha.ServerReflection" => Some(Self::ReflectionV1Alpha),
            _ => None,
        }
    }
}

type Service = BoxCloneSyncService<Request<RequestBody>, Response<Body>, Infallible>;

pub(super) struct StandardServices {
    reporter: HealthReporter,
    health: Service,
    /// Built on first use, which an embedded server never pays for.
    reflection: std::sync::OnceLock<[Service; 2]>,
}

impl StandardServices {
    pub fn new() -> Self {
        let (reporter, health) = health_reporter();
        let health =
            Service::new(health.accept_compressed(Gzip).max_decoding_message_size(LARGEST_REQUEST));
        Self { reporter, health, reflection: Default::default() }
    }

    pub async fn set_serving(&self, serving: bool) {
        let status = if serving { ServingStatus::Serving } else { ServingStatus::NotServing };
        for name in ["", solver_server::SERVICE_NAME] {
            self.reporter.set_service_status(name, status).await;
        }
    }

    /// Passes a call to tonic, and its response back. Watches never end, so shutdown ends them.
    pub async fn answer(
        &self,
        standard: Standard,
        request: Request<RecvStream>,
        reply: &mut Reply,
        shared: &Shared,
    ) -> Result<Code, CallError> {
        let (draining, patience) = (&shared.draining, shared.resources.config.patience);
        let service = match standard {
            Standard::Health => &self.health,
            Standard::ReflectionV1 => &self.reflection.get_or_init(reflection)[0],
            Standard::ReflectionV1Alpha => &self.reflection.get_or_init(reflection)[1],
        };
        let response = timeout(patience.upload, service.clone().oneshot(request.map(RequestBody)));
        let Ok(response) =
            unless_ended(response, reply, draining).await?.map_err(|_| CallError::SlowUpload)?;
        let (head, mut body) = response.into_parts();
        let mut trailers = head.headers;
        while !trailers.contains_key("grpc-status") {
            reply.open()?;
            let frame = unless_ended(body.frame(), reply, draining).await?;
            match frame.and_then(Result::ok).ok_or(CallError::HungUp)?.into_data() {
                Ok(data) => reply.send(data).await?,
                Err(frame) => trailers = frame.into_trailers().unwrap_or_else(|_| HeaderMap::new()),
            }
        }
        let code = Status::from_header_map(&trailers).map_or(Code::Unknown, |status| status.code());
        reply.end(trailers).map(|()| code)
    }
}

/// What is ready goes first, so a watch hears NOT_SERVING before it ends.
async fn unless_ended<T>(
    step: impl Future<Output = T>,
    reply: &mut Reply,
    draining: &CancellationToken,
) -> Result<T, CallError> {
    tokio::select! {
        biased;
        done = step => Ok(done),
        error = reply.hung_up() => Err(error),
        () = draining.cancelled() => Err(CallError::ShuttingDown),
    }
}

fn reflection() -> [Service; 2] {
    use tonic_reflection::pb::{v1, v1alpha};
    // Tools differ in the version that they ask, and in what they expect each to describe.
    let builder = || {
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
    const VALID: &str = "the descriptors were compiled with the crate";
    [
        Service::new(
            builder()
                .build_v1()
                .expect(VALID)
                .accept_compressed(Gzip)
                .max_decoding_message_size(LARGEST_REQUEST),
        ),
        Service::new(
            builder()
                .build_v1alpha()
                .expect(VALID)
                .accept_compressed(Gzip)
                .max_decoding_message_size(LARGEST_REQUEST),
        ),
    ]
}

struct RequestBody(RecvStream);

impl http_body::Body for RequestBody {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        self.0.poll_data(context).map_ok(|data| {
            let _ = self.0.flow_control().release_capacity(data.len());
            Frame::data(data)
        })
    }
}
