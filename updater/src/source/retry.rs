//! Repeats a request after a transient failure.

use std::io;
use std::time::Duration;

use super::Source;

/// The pause after an attempt that made progress. It doubles with each one that made none.
const SHORTEST_PAUSE: Duration = Duration::from_millis(125);
const MAX_DOUBLINGS: u32 = 6;

impl Source {
    /// Calls `attempt` until it succeeds, fails for good, or has used up the retries.
    pub(crate) fn retry<T>(&self, mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        self.retry_while_progressing(|_| attempt())
    }

    /// Does what [`Self::retry`] does, but an attempt that sets its flag restores all the retries.
    ///
    /// An attempt sets the flag to say that it made progress before it failed.
    pub(crate) fn retry_while_progressing<T>(
        &self,
        mut attempt: impl FnMut(&mut bool) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut failures = 0;
        loop {
            let mut made_progress = false;
            let error = match attempt(&mut made_progress) {
                Err(error) if is_transient(&error) => error,
                result => return result,
            };
            failures = if made_progress { 0 } else { failures + 1 };
            if failures > self.network.retries {
                return Err(error);
            }
            std::thread::sleep(SHORTEST_PAUSE * 2u32.pow(failures.min(MAX_DOUBLINGS)));
        }
    }
}

/// Whether the server has turned a request down, as with 416 or 501, and was not merely busy.
pub fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::Unsupported)
}

/// Whether the same request may succeed later.
pub fn is_transient(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, PermissionDenied, StorageFull};
    !is_refusal(error) && !matches!(error.kind(), FileTooLarge | StorageFull | PermissionDenied)
}
