//! The signals that stop the server, and the one that reloads its files, by their numbers.

use std::io;

use tokio_stream::{Stream, StreamExt, wrappers};

pub(super) const HANGUP: u8 = 1;
const INTERRUPT: u8 = 2;

#[cfg(unix)]
pub(super) fn catch() -> io::Result<impl Stream<Item = u8>> {
    use tokio::signal::unix::{SignalKind, signal};
    const TERMINATE: u8 = 15;
    let catch = |number: u8| {
        let signal = signal(SignalKind::from_raw(number.into()));
        signal.map(|signal| wrappers::SignalStream::new(signal).map(move |()| number))
    };
    Ok(catch(HANGUP)?.merge(catch(INTERRUPT)?).merge(catch(TERMINATE)?))
}

#[cfg(not(unix))]
pub(super) fn catch() -> io::Result<impl Stream<Item = u8>> {
    Ok(wrappers::CtrlCStream::new(tokio::signal::windows::ctrl_c()?).map(|()| INTERRUPT))
}
