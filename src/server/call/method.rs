//! The methods that the server knows.

#[derive(Clone, Copy, PartialEq)]
pub(in crate::server) enum Method {
    Solve,
    SolveBatch,
    SolveStream,
    GetServerInfo,
    Health,
    Reflection,
    Unknown,
}

impl Method {
    pub fn of(path: &str) -> Self {
        match path.rsplit_once('/').unwrap_or_default() {
            ("/gridpath.v1.Solver", "Solve") => Self::Solve,
            ("/gridpath.v1.Solver", "SolveBatch") => Self::SolveBatch,
            ("/gridpath.v1.Solver", "SolveStream") => Self::SolveStream,
            ("/gridpath.v1.Solver", "GetServerInfo") => Self::GetServerInfo,
            ("/grpc.health.v1.Health", _) => Self::Health,
            ("/grpc.reflection.v1.ServerReflection", _) => Self::Reflection,
            ("/grpc.reflection.v1alpha.ServerReflection", _) => Self::Reflection,
            _ => Self::Unknown,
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
