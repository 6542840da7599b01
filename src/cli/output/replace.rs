//! Replaces a file whole, or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Writes beside `path`, and renames only once `write` has succeeded.
pub(in crate::cli) fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe holds nothing that could be lost, and must not be renamed over.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&mut File::create(path)?);
    }
    // A link stays a link.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    // The usual temporary file could be read by its owner alone.
    let mut new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    write(new.as_file_mut())?;
    old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
    new.as_file().sync_all()?;
    new.persist(&path).map(drop).map_err(|failure| failure.error)
}
