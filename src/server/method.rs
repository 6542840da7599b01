//! The methods that the server knows.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Solve,
    SolveBatch,
    SolveStream,
    GetServerInfo,
    Health,
    Reflection,
    Unknown,
}

impl Method {
    /// A method of the `Solver` service, or `Unknown`.
    pub fn of_solver(path: &str) -> Self {
        match path.strip_prefix("/gridpath.v1.Solver/") {
            Some("Solve") => Self::Solve,
            Some("SolveBatch") => Self::SolveBatch,
            Some("SolveStream") => Self::SolveStream,
            Some("GetServerInfo") => Self::GetServerInfo,
            _ => Self::Unknown,
        }
    }

    /// Any method of gRPC's standard services.
    pub fn standard(path: &str) -> Option<Self> {
        match path.rsplit_once('/')?.0 {
            "/grpc.health.v1.Health" => Some(Self::Health),
            "/grpc.reflection.v1.ServerReflection"
            | "/grpc.reflection.v1alpha.ServerReflection" => Some(Self::Reflection),
            _ => None,
        }
    }

    /// For logs and labels, which never hold a path that a caller made up.
    pub fn name(self) -> &'static str {
        match self {
            Self::Solve => "Solve",
            Self::SolveBatch => "SolveBatch",
            Self::SolveStream => "SolveStream",
            Self::GetServerInfo => "GetServerInfo",
            Self::Health => "Health",
            Self::Reflection => "Reflection",
            Self::Unknown => "unknown",
        }
    }
}
