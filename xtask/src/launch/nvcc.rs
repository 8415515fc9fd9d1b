//! Caches nvcc's compiles whole, in fatship's own store.
//!
//! ccache takes only objects, and is exact for nvcc only with a depfile. Build scripts mostly ask
//! for PTX or a cubin, and for no depfile.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_packaging::Digest;

use super::counts::Counts;
use super::nvcc_command::NvccCommand;
use super::others::{self, CACHER_VARIABLE};
use super::outcome::{PassFailure, print_diagnostics};
use super::slots::{self, Slots};
use crate::cache::hashes::Hashes;
use crate::cache::remote::Remote;
use crate::cache::roots::Roots;
use crate::cache::scope::Scope;
use crate::cache::store::{Compile, Compiled, Store};
use crate::cache::traces::Traces;
use crate::cache::watch::Watch;
use crate::cache::{Layout, gc, key_of};
use crate::compile::recipe;
use crate::matrix::ToolchainKind;
use crate::toolchain::{self, Answers, listing};
use crate::util::files;
use crate::util::process::{self, Tool};

/// Runs one of nvcc's commands, through the store if it can be cached.
pub fn run(nvcc: &Path, given: &[OsString]) -> Result<ExitCode> {
    let slots = Slots::from_environment()?;
    let words: Option<Vec<String>> =
        given.iter().map(|arg| arg.clone().into_string().ok()).collect();
    let cache = Layout::find()?;
    let limit = gc::limit()?;
    let remote = Remote::for_launcher(&cache)?;
    let store = Store::open(&cache, remote.as_ref());
    // If the compile cannot even be examined, nvcc's own message says why.
    let command = words.and_then(|words| NvccCommand::read(&words));
    let Some(Ok(compile)) = command.map(|command| NvccCompile::new(nvcc, command, &store.hashes))
    else {
        let _slot = slots.take();
        return others::wait(&bare_nvcc(nvcc).args(given));
    };

    let mut counts = Counts::default();
    let (code, diagnostics) = match store.get(compile.key, &compile.scope(), |_| true) {
        Some(record) => {
            counts.cached = 1;
            (record.code, record.result.diagnostics)
        }
        None => {
            let _slot = slots.take();
            let watch = Watch::begin(&compile.scope());
            let compiled = match compile.run()? {
                Ok(compiled) => compiled,
                Err(failed) => return Ok(failed.report(&compile.command.output)),
            };
            // A result that is not safe to store is still the right one.
            let _ = store.put(&compile, &compiled, &watch);
            counts.compiled = 1;
            (compiled.code, compiled.diagnostics)
        }
    };
    store.hashes.save();
    print_diagnostics(&diagnostics);
    files::write_unsynced(&compile.command.output, &code)?;
    counts.add();
    gc::prune_if_due(&cache, limit);
    Ok(ExitCode::SUCCESS)
}

/// nvcc, whose host compiler neither waits for a slot nor is cached, should that be a launcher too.
fn bare_nvcc(nvcc: &Path) -> Tool {
    Tool::new(nvcc).without_env(slots::VARIABLE).env(CACHER_VARIABLE, "none")
}

struct NvccCompile<'a> {
    nvcc: &'a Path,
    command: NvccCommand,
    dir: PathBuf,
    roots: Roots,
    source: Digest,
    key: Digest,
}

impl<'a> NvccCompile<'a> {
    fn new(nvcc: &'a Path, command: NvccCommand, hashes: &Hashes) -> Result<Self> {
        let compiler = toolchain::probe(nvcc, Some(ToolchainKind::Cuda), Answers::default())?;
        let dir = std::env::current_dir()?;
        let roots = Roots::new(&dir, []);
        let host = command.host_compiler.clone().or(std::env::var("NVCC_CCBIN").ok());
        let host = host.and_then(|host| hashes.of(&which::which(host).ok()?).ok());
        let source = hashes.of(command.source.as_ref())?;
        let identity = (nvcc, recipe::identity(&compiler, hashes)?, host);
        let key = key_of(&(identity, &command.args, recipe::compiler_environment(&roots), source))?;
        Ok(Self { nvcc, command, dir, roots, source, key })
    }
}

impl Compile for NvccCompile<'_> {
    type Failure = PassFailure;

    fn key(&self) -> Digest {
        self.key
    }

    fn scope(&self) -> Scope<'_> {
        let NvccCommand { args, source, .. } = &self.command;
        Scope { dir: &self.dir, source, args, masked_args: args, roots: &self.roots }
    }

    fn run(&self) -> Result<Result<Compiled, PassFailure>> {
        let scratch = tempfile::tempdir()?;
        let result = scratch.path().join("result");
        let depfile = scratch.path().join("result.d");
        let output = bare_nvcc(self.nvcc)
            .args(&self.command.args)
            .args(["-MD", "-MT", "unit", "-MF"])
            .arg(&depfile)
            // The name of a temporary file goes into an object, and only a kept one is the same each time.
            .args(["--keep", "--keep-dir"])
            .arg(scratch.path())
            .arg("-o")
            .arg(&result)
            .output()?;
        let diagnostics = process::text(&output);
        if !output.status.success() {
            return Ok(Err(PassFailure { status: output.status, diagnostics }));
        }
        let mut listing = listing::of_nvcc(&self.command.args);
        match listing::files_in(&depfile) {
            Ok(read) => listing.read = read,
            Err(_) => listing.is_incomplete = true,
        }
        Ok(Ok(Compiled { code: fs_err::read(result)?, diagnostics, listing }))
    }

    fn is_key_current(&self, _watch: &Watch) -> Result<bool> {
        Ok(Digest::of_file(self.command.source.as_ref())? == self.source)
    }

    /// nvcc names symbols after a hash of the source's whole path, in code that may be compressed.
    fn hidden_roots(&self, _compiled: &Compiled, _traces: &Traces) -> BTreeSet<usize> {
        self.roots.numbers().collect()
    }
}
