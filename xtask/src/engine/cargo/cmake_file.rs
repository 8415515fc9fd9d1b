//! The toolchain file through which a build script's CMake gets what a CMake engine would.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::wrappers::CALLERS_VARIABLE;
use crate::cache::ToolchainsLayout;
use crate::util::files;

/// Writes the file, and returns its path. A variable that the script sets itself stays as it is.
pub fn write(defines: &BTreeMap<String, OsString>) -> Result<PathBuf> {
    let mut text = format!(
        "if(DEFINED ENV{{{CALLERS_VARIABLE}}})\n  \
           file(APPEND \"$ENV{{{CALLERS_VARIABLE}}}\" \"$ENV{{CARGO_PKG_NAME}}\\n\")\n\
         endif()\n\
         get_property(fatship_is_test GLOBAL PROPERTY IN_TRY_COMPILE)\n"
    );
    for (name, value) in defines {
        let value =
            value.to_str().with_context(|| format!("{} is not Unicode", value.display()))?;
        let line = format!("set({name} {} CACHE STRING \"\")\n", bracketed(value));
        // CMake's tests of the compilers are not worth caching, and would be counted.
        text += &match name.ends_with("_LAUNCHER") {
            true => format!("if(NOT fatship_is_test)\n  {line}endif()\n"),
            false => line,
        };
    }
    let path = ToolchainsLayout::find()?.folder_named_for(text.as_bytes()).join("toolchain.cmake");
    if !path.is_file() {
        files::write(&path, text.as_bytes())?;
    }
    Ok(path)
}

/// Text as an argument in which CMake expands nothing.
fn bracketed(text: &str) -> String {
    let signs = "=".repeat(text.matches('=').count() + 1);
    format!("[{signs}[{text}]{signs}]")
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_can_end_its_own_brackets() {
        assert_eq!(super::bracketed("a]=]${b}"), "[==[a]=]${b}]==]");
    }
}
