//! The file of a Unix socket, from binding to removal.

use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use tokio::net::{UnixListener, UnixStream};

/// Removes the file when it is dropped, unless another server has taken the path meanwhile.
pub(super) struct SocketFile<'a> {
    path: &'a Path,
    identity: (u64, i64, i64),
}

/// A socket that a killed server left behind is replaced. Any other file is left alone.
pub(super) async fn bind(path: &Path) -> io::Result<(UnixListener, SocketFile<'_>)> {
    let is_socket = path.symlink_metadata().is_ok_and(|file| file.file_type().is_socket());
    let is_refused = |error: io::Error| error.kind() == ErrorKind::ConnectionRefused;
    if is_socket && UnixStream::connect(path).await.is_err_and(is_refused) {
        std::fs::remove_file(path)?;
    }
    let listener = UnixListener::bind(path)?;
    Ok((listener, SocketFile { path, identity: identity(path)? }))
}

/// An inode's number alone can be used again.
fn identity(path: &Path) -> io::Result<(u64, i64, i64)> {
    path.symlink_metadata().map(|file| (file.ino(), file.mtime(), file.mtime_nsec()))
}

impl Drop for SocketFile<'_> {
    fn drop(&mut self) {
        if identity(self.path).is_ok_and(|identity| identity == self.identity) {
            let _ = std::fs::remove_file(self.path);
        }
    }
}
