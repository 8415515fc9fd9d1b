//! What came of one pass.

use std::path::PathBuf;
use std::process::ExitStatus;

pub struct Done {
    pub code: Vec<u8>,
    pub diagnostics: String,
    pub read: Vec<PathBuf>,
    pub cached: bool,
}

pub struct Failed {
    pub status: ExitStatus,
    pub diagnostics: String,
}

impl Failed {
    /// With the warnings of the passes before it.
    pub fn after(self, passes: &[Done]) -> Self {
        Self {
            diagnostics: passes
                .iter()
                .map(|pass| &*pass.diagnostics)
                .chain([&*self.diagnostics])
                .collect(),
            ..self
        }
    }
}
