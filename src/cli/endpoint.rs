//! Where jobs are solved: on the servers that `--server` names, or on workers in this process.

use std::path::Path;

use super::args::{RemoteArgs, SolveArgs};
use super::failure::Failure;
use super::limit_args::Memory;
use super::token_file;
use crate::client::{Client, Credentials};
use crate::formats::file::{Limit, ReadLimits};
use crate::local::Workers;
use crate::stream::{JobSender, Options, Results};

pub(super) struct Endpoint {
    backend: Backend,
    /// What reading may take, and what a job may, each with the flag that changes it.
    pub limits: ReadLimits,
    /// How many files to read at once.
    pub threads: usize,
}

enum Backend {
    Local(Workers),
    Remote(Client),
}

impl Endpoint {
    pub async fn connect(args: &SolveArgs) -> Result<Self, Failure> {
        let config = args.limits.for_command(Memory::of_this_process);
        let limits = |for_reading, largest_job, for_a_job| ReadLimits {
            memory: Limit { bytes: config.memory_budget_bytes, what: for_reading },
            job: Limit { bytes: largest_job, what: for_a_job },
        };
        let Some(urls) = args.remote.server() else {
            let workers = Workers::new(&config)?;
            let for_a_job = match args.limits.max_request_size {
                Some(_) => "that --max-request-size sets",
                None => "that --memory-budget sets for one job",
            };
            let limits = limits("that --memory-budget sets", config.max_request_bytes, for_a_job);
            return Ok(Self { backend: Backend::Local(workers), limits, threads: config.workers });
        };
        let credentials = read_credentials(&args.remote).map_err(Failure::Usage)?;
        let client =
            Client::connect_to_replicas(urls.split(',').map(str::trim), credentials).await?;
        let limits = limits(
            "for reading one input",
            client.largest_job(),
            "that the server sets for one job",
        );
        Ok(Self { backend: Backend::Remote(client), limits, threads: config.workers })
    }

    pub fn client(&self) -> Option<&Client> {
        match &self.backend {
            Backend::Local(_) => None,
            Backend::Remote(client) => Some(client),
        }
    }

    pub fn open(&self, options: Options) -> (JobSender, Results) {
        match &self.backend {
            Backend::Local(workers) => workers.open(options),
            Backend::Remote(client) => client.open(options),
        }
    }
}

fn read_credentials(args: &RemoteArgs) -> Result<Credentials, String> {
    let read = |path: &Path| {
        token_file::read_secret(path).map_err(|error| format!("{}: {error}", path.display()))
    };
    let first_token = |path: &Path| {
        let (mut tokens, verdict) = token_file::parse(&read(path)?, path);
        verdict.map(|()| tokens.swap_remove(0).secret)
    };
    Ok(Credentials {
        tls_ca: args.tls_ca.as_deref().map(read).transpose()?,
        tls_cert: args.tls_cert.as_deref().map(read).transpose()?,
        tls_key: args.tls_key.as_deref().map(read).transpose()?,
        token: args.token_file.as_deref().map(first_token).transpose()?,
        insecure: args.insecure,
    })
}
