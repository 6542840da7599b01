//! The token and TLS files of `gridpath serve`, which it reads again whenever they change.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::cli::token_file;
use crate::server::{Reloader, Tls, Token};

/// Reading the files, and not watching them, also sees through a symbolic link that is swapped.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// An editor may empty or remove a file while it saves it, so a change counts only after this long.
/// One that is still changing then gets as long again.
const SETTLING: Duration = Duration::from_millis(1750);

// A doc comment here would show in `--help`.
#[derive(clap::Args, Clone)]
pub(super) struct SecretFiles {
    /// Serve over TLS, with this PEM certificate chain
    #[arg(long, env = "GRIDPATH_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, env = "GRIDPATH_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require client certificates that this PEM authority has signed
    #[arg(long, env = "GRIDPATH_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
    /// Require a bearer token from this file, whose lines are TOKEN, NAME TOKEN or NAME TOKEN WEIGHT
    #[arg(long, env = "GRIDPATH_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// What pipes held, such as that of `<(command)`, since they can be read only once.
    #[arg(skip)]
    piped: Arc<Mutex<HashMap<PathBuf, Vec<u8>>>>,
}

/// What the files hold. One that cannot be read counts as empty.
#[derive(PartialEq, Clone)]
pub(super) struct Secrets {
    tokens: Option<(Vec<u8>, PathBuf)>,
    pub tls: Option<Tls>,
    pub unreadable: Option<String>,
}

impl SecretFiles {
    pub fn read(&self) -> Secrets {
        let mut unreadable = None;
        let mut read = |path: &Path, flag| {
            self.read_file(path).unwrap_or_else(|cause| {
                unreadable.get_or_insert(format!("cannot read {flag} {path:?}: {cause}"));
                Vec::new()
            })
        };
        let tokens = self.token_file.clone().map(|path| (read(&path, "--token-file"), path));
        let tls = self.tls_cert.as_ref().zip(self.tls_key.as_ref()).map(|(certificates, key)| {
            let tls = Tls::new(read(certificates, "--tls-cert"), read(key, "--tls-key"));
            match &self.tls_client_ca {
                Some(authority) => tls.with_client_ca(read(authority, "--tls-client-ca")),
                None => tls,
            }
        });
        Secrets { tokens, tls, unreadable }
    }

    fn read_file(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut piped = self.piped.lock();
        if let Some(bytes) = piped.get(path) {
            return Ok(bytes.clone());
        }
        let is_pipe = !path.metadata()?.is_file();
        let bytes = token_file::read_secret(path)?;
        if is_pipe && !bytes.is_empty() {
            piped.insert(path.into(), bytes.clone());
        }
        Ok(bytes)
    }

    /// Applies each change, and the files as they are at each of `hangups`, until those end.
    pub fn watch(&self, mut applied: Secrets, reloader: &Reloader, hangups: &Receiver<()>) {
        let mut last = applied.clone();
        let mut last_unchanged = Instant::now();
        loop {
            let is_asked = match hangups.recv_timeout(POLL_INTERVAL) {
                Ok(()) => true,
                Err(RecvTimeoutError::Timeout) => false,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let current = self.read();
            let wait = if current == last { SETTLING } else { 2 * SETTLING };
            if is_asked || (current != applied && last_unchanged.elapsed() >= wait) {
                current.apply(reloader);
                applied = current.clone();
            }
            if current == applied {
                last_unchanged = Instant::now();
            }
            last = current;
        }
    }
}

impl Secrets {
    /// The tokens, if there is a file of them, and whether all its lines are good.
    pub fn tokens(&self) -> Option<(Vec<Token>, Result<(), String>)> {
        self.tokens.as_ref().map(|(bytes, path)| token_file::parse(bytes, path))
    }

    fn apply(&self, reloader: &Reloader) {
        let tokens = self.tokens().map(|(tokens, verdict)| {
            // The verdict has the same fault, with its line.
            let _ = reloader.set_tokens(&tokens);
            verdict
        });
        let tls =
            self.tls.as_ref().map(|tls| reloader.set_tls(tls).map_err(|error| error.to_string()));
        if tokens.is_none() && tls.is_none() {
            tracing::info!("there are no token or TLS files to reload");
        }
        for (files, outcome) in [("tokens", tokens), ("tls", tls)] {
            match outcome {
                Some(Ok(())) => tracing::info!(files, "reloaded"),
                Some(Err(cause)) => {
                    let unreadable = self.unreadable.as_deref();
                    tracing::error!(files, cause, unreadable, "reloaded only what is good");
                }
                None => {}
            }
        }
    }
}
