//! Ctrl-C, which a solving command answers by saying how far it got.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};

pub(super) struct CtrlC(Arc<AtomicBool>);

impl CtrlC {
    /// A second Ctrl-C ends the process at once, in case it is stuck writing.
    pub fn catch() -> io::Result<Self> {
        let has_come = Arc::<AtomicBool>::default();
        flag::register_conditional_default(SIGINT, has_come.clone())?;
        flag::register(SIGINT, has_come.clone())?;
        Ok(Self(has_come))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Dies of the signal, since only that stops a shell's loop too. Failing that, it returns the
    /// status that a shell would show.
    pub fn end_process(self) -> ExitCode {
        let _ = low_level::emulate_default_handler(SIGINT);
        ExitCode::from(128 + SIGINT as u8)
    }
}
