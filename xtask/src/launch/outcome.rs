//! What came of one pass.

use std::path::PathBuf;
use std::process::ExitStatus;

/// The result of a pass that succeeded.
pub struct PassOutput {
    pub code: Vec<u8>,
    pub diagnostics: String,
    /// The files that the pass read.
    pub read: Vec<PathBuf>,
    pub cached: bool,
}

/// How the compiler ended in a pass that failed.
pub struct PassFailure {
    pub status: ExitStatus,
    pub diagnostics: String,
}

impl PassFailure {
    /// Puts the warnings of the earlier passes before this pass's messages.
    pub fn with_warnings_of(self, earlier: &[PassOutput]) -> Self {
        let warnings: String = earlier.iter().map(|pass| pass.diagnostics.as_str()).collect();
        Self { diagnostics: warnings + &self.diagnostics, ..self }
    }
}
