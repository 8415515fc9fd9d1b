//! ccache for an engine's C, C++ and CUDA: this machine's if it will do, else the locked one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::Version;

use super::tools::{find_in, version_of};
use crate::cache::{Layout, ToolchainsLayout};
use crate::launch::CACHER_VARIABLE;
use crate::term::{self, Problems};
use crate::toolchain::install::{Environments, Request};

/// The oldest ccache of the machine's that is used. It is that of Debian 12.
const OLDEST: [u32; 2] = [4, 7];
const LOCKED: u32 = 4;

pub fn request() -> Request {
    Request {
        is_dispensable: true,
        ..Request::new("ccache", &Version::new(&[LOCKED]), &["ccache"])
    }
}

/// The program, or `None` if the user has chosen a cache or none can be had. A build does without.
pub fn find(environments: &Environments) -> Option<PathBuf> {
    if std::env::var_os(CACHER_VARIABLE).is_some_and(|chosen| !chosen.is_empty()) {
        return None;
    }
    let is_new_enough =
        |program: &PathBuf| version_of(program).is_ok_and(|own| own >= Version::new(&OLDEST));
    // A lock from before ccache was installed has none, and `--locked` must go on working with it.
    let must_be_locked = environments.locked && environments.has(&request());
    let own = which::which("ccache").ok().filter(|own| !must_be_locked && is_new_enough(own));
    own.or_else(|| {
        let prefix = environments.install(&request());
        let program =
            prefix.and_then(|prefix| find_in(&prefix, "ccache").context("it has no program"));
        program.inspect_err(note_missing).ok()
    })
}

fn note_missing(error: &anyhow::Error) {
    let why = Problems::of(error);
    term::step("Note", format_args!("C, C++ and CUDA are compiled without ccache: {why}"));
}

/// The variables that make the launcher use it, and make build trees share its results.
///
/// Those that the user has set stay as they are.
pub fn variables(program: &Path, tree: &Path) -> Result<Vec<(&'static str, OsString)>> {
    let mut variables = vec![
        // Paths within the tree become relative, and so the same in every tree.
        ("CCACHE_BASEDIR", tree.into()),
    ];
    // The machine's own ccache keeps the folder and the settings that its user has given it.
    let is_locked = program.starts_with(ToolchainsLayout::find()?.root);
    if is_locked && std::env::var_os("CCACHE_DIR").is_none() {
        // fatship's own limit covers this folder.
        variables.push(("CCACHE_DIR", Layout::find()?.ccache().into()));
        variables.push(("CCACHE_MAXSIZE", "0".into()));
    }
    variables.retain(|(name, _)| std::env::var_os(name).is_none());
    variables.push((CACHER_VARIABLE, program.into()));
    Ok(variables)
}

/// The variables that make it use a store at this address, unless the user has given it one.
pub fn remote_variables(address: Option<String>, is_writable: bool) -> Vec<(&'static str, String)> {
    const STORAGE: &str = "CCACHE_REMOTE_STORAGE";
    let Some(address) = address.filter(|_| std::env::var_os(STORAGE).is_none()) else {
        return Vec::new();
    };
    let mut variables = vec![(STORAGE, address)];
    if is_writable {
        // It then also sends what it finds in its own folder.
        variables.push(("CCACHE_RESHARE", "1".into()));
    }
    variables
}
