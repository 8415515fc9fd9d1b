//! What came of a pass that failed.

use std::process::ExitStatus;

use crate::derive::Output;

/// How the compiler ended.
pub struct PassFailure {
    pub status: ExitStatus,
    pub diagnostics: String,
}

impl PassFailure {
    /// Puts the warnings of the earlier passes before this pass's messages.
    pub fn with_warnings_of<'a>(self, earlier: impl IntoIterator<Item = &'a Output>) -> Self {
        let warnings: String = earlier.into_iter().map(|pass| pass.diagnostics.as_str()).collect();
        Self { diagnostics: warnings + &self.diagnostics, ..self }
    }
}
