//! Times the Python contenders of `benches/peers.py` on the same cells.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Peers {
    python: Child,
    answers: BufReader<ChildStdout>,
}

pub struct Timing {
    pub name: String,
    pub seconds: f64,
    pub answer: f64,
}

/// The Python that `benches/run` has set up, running one of the scripts beside it.
pub fn python(script: &str) -> Option<Command> {
    let mut command = Command::new(std::env::var_os("BENCH_PYTHON")?);
    command.arg(format!("{}/benches/{script}", env!("CARGO_MANIFEST_DIR")));
    Some(command)
}

impl Peers {
    pub fn start() -> Option<Self> {
        let mut python =
            python("peers.py")?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Some(Self { answers: BufReader::new(python.stdout.take().unwrap()), python })
    }

    pub fn time<T: bytemuck::Pod>(&mut self, task: &str, cells: &[T], cols: usize) -> Vec<Timing> {
        let input = self.python.stdin.as_mut().unwrap();
        writeln!(input, "{task} {} {} {cols}", std::any::type_name::<T>(), cells.len() / cols)
            .unwrap();
        input.write_all(bytemuck::cast_slice(cells)).unwrap();
        let lines =
            self.answers.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let parse = |line: String| {
            let fields: Vec<_> = line.split('\t').collect();
            Timing {
                name: fields[0].into(),
                seconds: fields[1].parse().unwrap(),
                answer: fields[2].parse().unwrap(),
            }
        };
        let timings: Vec<_> = lines.map(parse).collect();
        assert!(!timings.is_empty(), "the peers failed on {task}");
        timings
    }
}

impl Drop for Peers {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.python.wait();
    }
}
