//! What a locked compiler has said about itself, kept in its install.
//!
//! Starting clang to ask again would take most of a build that has nothing to do.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::util::files;

const FOLDER: &str = ".fatship-answers";

/// Where a compiler's answers are kept. By default they are not kept, since it may be replaced.
#[derive(Default)]
pub struct Answers(Option<PathBuf>);

impl Answers {
    /// For the compiler of a locked install, whose files never change.
    pub fn kept_in(install: &Path) -> Self {
        Self(Some(install.join(FOLDER)))
    }

    /// The answer that is kept under `name`, or else that of `ask`.
    ///
    /// It must depend on nothing but the compiler's own files.
    pub fn get(&self, name: &str, ask: impl FnOnce() -> Result<String>) -> Result<String> {
        let Some(dir) = &self.0 else { return ask() };
        let file = dir.join(name);
        if let Ok(answer) = std::fs::read_to_string(&file) {
            return Ok(answer);
        }
        let answer = ask()?;
        // The install may be read-only, which costs only time.
        let _ = files::write(&file, answer.as_bytes());
        Ok(answer)
    }
}
