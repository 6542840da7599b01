//! A real `gridpath serve` on free ports, for tests and benchmarks.

#![allow(dead_code, reason = "each program that includes this uses a part of it")]

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use gridpath::proto::solver_client::SolverClient;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;
use tonic::transport::Channel;

pub const GRIDPATH: &str = env!("CARGO_BIN_EXE_gridpath");

/// Killed when dropped.
pub struct ServerProcess {
    child: Child,
    log: NamedTempFile,
    pub address: String,
}

impl ServerProcess {
    pub fn start(flags: &[&str]) -> Self {
        Self::spawn(Self::command(flags))
    }

    pub fn command(flags: &[&str]) -> Command {
        let mut command = Command::new(GRIDPATH);
        command.arg("serve").args(flags).env_remove("RUST_LOG");
        command.env("GRIDPATH_LISTEN", "127.0.0.1:0").env("GRIDPATH_METRICS_LISTEN", "127.0.0.1:0");
        command
    }

    /// Runs a command that logs its address on stderr, as `gridpath serve` does.
    pub fn spawn(mut command: Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command.stdin(Stdio::null()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut server = Self { child, log, address: String::new() };
        server.address = address_in(&server.log_line("listening"));
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// A client with a connection of its own.
    pub async fn client(&self) -> SolverClient<Channel> {
        SolverClient::connect(self.url()).await.unwrap().max_decoding_message_size(usize::MAX)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Waits for the first whole line that holds `words`.
    pub fn log_line(&self, words: &str) -> String {
        for _ in 0..6000 {
            if let Some(line) = self
                .log()
                .split_inclusive('\n')
                .find(|line| line.contains(words) && line.ends_with('\n'))
            {
                return line.into();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        panic!("the log never said {words:?}:\n{}", self.log());
    }

    /// The value of a metric, given with its labels as Prometheus's text format has them.
    pub fn metric(&self, name: &str) -> f64 {
        let metrics = self.metrics();
        let value = metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {name} in:\n{metrics}")).parse().unwrap()
    }

    pub fn metrics(&self) -> String {
        let mut socket = TcpStream::connect(address_in(&self.log_line("serving metrics"))).unwrap();
        socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).unwrap();
        response
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// A number from Linux's `/proc/PID/status`, such as `Threads`, or `VmHWM` in KiB.
    pub fn status_field(&self, name: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.unwrap().split_whitespace().next().unwrap().parse().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        for _ in 0..6000 {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        panic!("the server never exited:\n{}", self.log());
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn address_in(line: &str) -> String {
    let (_, rest) = line.split_once("127.0.0.1:").unwrap();
    format!("127.0.0.1:{}", rest.split(|next: char| !next.is_ascii_digit()).next().unwrap())
}
