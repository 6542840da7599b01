//! A real `gridpath serve` on free ports, for tests and benchmarks.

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
        Self::command_of(GRIDPATH, flags)
    }

    pub fn command_of(program: &str, flags: &[&str]) -> Command {
        let mut command = Command::new(program);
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

    /// Waits until `count` lines hold `words`.
    pub fn await_log_lines(&self, words: &str, count: usize) {
        for _ in 0..6000 {
            if self.log().matches(words).count() >= count {
                return;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        panic!("the log never said {words:?} {count} times:\n{}", self.log());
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

    /// The sum of a metric's series, or of those with the labels in `name{label="value",...}`.
    pub fn metric(&self, selector: &str) -> f64 {
        let (name, labels) =
            selector.trim_end_matches('}').split_once('{').unwrap_or((selector, ""));
        let metrics = self.metrics();
        let series = metrics.lines().filter_map(|line| line.strip_prefix(name)?.rsplit_once(' '));
        let selected = series.filter(|(found, _)| {
            (found.is_empty() || found.starts_with('{'))
                && labels.split(',').all(|label| found.contains(label))
        });
        let sum = selected.map(|(_, value)| value.parse::<f64>().unwrap()).reduce(|a, b| a + b);
        sum.unwrap_or_else(|| panic!("no {selector} in:\n{metrics}"))
    }

    pub fn metrics(&self) -> String {
        scrape(&address_in(&self.log_line("serving metrics")))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn status_field(&self, name: &str) -> u64 {
        status_field(self.id(), name)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        let status = exit_status(&mut self.child).await;
        status.unwrap_or_else(|| panic!("the server never exited:\n{}", self.log()))
    }
}

/// A number from Linux's `/proc/PID/status`, such as `Threads`, or `VmHWM` in KiB.
pub fn status_field(pid: u32, name: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

/// `None` if it is still running after half a minute.
pub async fn exit_status(child: &mut Child) -> Option<ExitStatus> {
    for _ in 0..6000 {
        if let Some(status) = child.try_wait().unwrap() {
            return Some(status);
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    None
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn address_in(line: &str) -> String {
    if let Some(start) = line.find("unix:") {
        return line[start..].split(' ').next().unwrap().into();
    }
    let (_, rest) = line.split_once("127.0.0.1:").unwrap();
    format!("127.0.0.1:{}", rest.split(|next: char| !next.is_ascii_digit()).next().unwrap())
}

pub fn scrape(address: &str) -> String {
    let mut socket = TcpStream::connect(address).unwrap();
    socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    response
}
