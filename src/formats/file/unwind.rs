//! Turns a panic in a decoder into the error of one file, so that the other files are still solved.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::error::FileError;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `read`, which must leave nothing half changed that outlives it.
pub(super) fn catch<T>(read: impl FnOnce() -> Result<T, FileError>) -> Result<T, FileError> {
    static HOOK: Once = Once::new();
    // The hook is the whole process's, so every other panic is passed on to the one before it.
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CATCHING.get() {
                previous(panic);
            }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_CATCHING.set(was_catching);
    outcome.unwrap_or(Err(FileError::Panic))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = catch::<()>(|| panic!("inside a decoder")).unwrap_err();
        assert!(error.to_string().contains("damaged"), "{error}");
        assert_eq!(catch(|| Ok(7)).unwrap(), 7);
        assert!(panic::catch_unwind(|| panic!("somewhere else")).is_err());
    }

    #[test]
    fn only_the_panics_that_are_caught_stay_off_stderr() {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["unwind::tests::a_panic_becomes_an_error", "--nocapture"])
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains("somewhere else") && !stderr.contains("decoder"), "{stderr}");
    }
}
