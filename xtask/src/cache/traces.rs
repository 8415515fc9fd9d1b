//! What the files and arguments of one compile say about its further inputs.

use std::collections::BTreeSet;

use anyhow::Result;

use super::roots::is_in;
use super::scan::{Text, probed_names};
use super::scope::{Listing, Scope, system_folders};

/// The variable with which compilers take `__DATE__` and `__TIME__` from the user. Every key has it.
pub const CLOCK_VARIABLE: &str = "SOURCE_DATE_EPOCH";

#[derive(Default)]
pub struct Traces {
    /// The names in `__has_include`.
    pub probed: BTreeSet<String>,
    /// The names in `#include` lines, if the compiler does not list every file that those lead to.
    pub included: BTreeSet<String>,
    /// The roots that are spelled out, so that they lead to the same folder from any other place.
    pub named_roots: BTreeSet<usize>,
    /// Whether the project's own code may compute something from the path of a source file.
    pub uses_file_name: bool,
}

impl Traces {
    /// The arguments that may name a built-in macro or a folder, one to a line.
    ///
    /// They are the same for every arch of a source, so that one scan serves them all.
    pub fn arguments_to_scan(scope: &Scope) -> String {
        let may_matter = |arg: &&str| arg.contains("__") || arg.contains(['/', '\\', '.']);
        let args = scope.masked_args.iter().map(String::as_str).filter(may_matter);
        args.filter(|arg| !arg.ends_with(".bc")).collect::<Vec<_>>().join("\n")
    }

    /// Reads the files. Returns `None` if the compile has an input that cannot be watched.
    pub fn find<'a>(
        scope: &Scope,
        listing: &Listing,
        files: impl Iterator<Item = &'a String>,
    ) -> Result<Option<Self>> {
        let system = system_folders(scope.args);
        let arguments = Text::new(Self::arguments_to_scan(scope).as_bytes());
        let mut traces = Self { uses_file_name: arguments.uses_file_name(), ..Self::default() };
        let mut texts = vec![arguments];
        for file in files.filter(|file| !file.ends_with(".bc")) {
            let text = Text::new(&fs_err::read(scope.dir.join(file))?);
            if !system.iter().any(|folder| is_in(file, folder)) {
                traces.uses_file_name |= text.uses_file_name();
            }
            texts.push(text);
        }

        let is_clock_fixed = std::env::var_os(CLOCK_VARIABLE).is_some_and(|time| !time.is_empty());
        for text in &texts {
            if text.has_hidden_input(is_clock_fixed) {
                return Ok(None);
            }
            traces.named_roots.extend(scope.roots.named_in_text(text.bytes()));
            if listing.is_from_gcc {
                traces.included.extend(text.includes());
            }
        }
        Ok(probed_names(&texts).map(|probed| Self { probed, ..traces }))
    }
}
