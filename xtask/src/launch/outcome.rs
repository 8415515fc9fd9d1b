//! Passes a compiler's messages and its failure on to the build tool.

use std::io::Write;
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

use super::others;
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

    /// Fails as the plain compiler would: with its messages and its status, and with no `output`.
    pub fn report(&self, output: &Path) -> ExitCode {
        print_diagnostics(&self.diagnostics);
        let _ = std::fs::remove_file(output);
        others::exit_code(self.status)
    }
}

/// Prints a compiler's messages unchanged, so that they keep its colours.
pub fn print_diagnostics(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
