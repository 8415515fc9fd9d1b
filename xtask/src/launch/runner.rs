//! Gets the result of a pass, from the store or from the compiler.
//!
//! A pass's key never rests on preprocessed text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;

use super::outcome::{Done, Failed};
use super::passes::Pass;
use super::steps::{self, is_clang};
use crate::cache::depfile;
use crate::cache::hashes::{Hashes, changed_since};
use crate::cache::inputs::Scope;
use crate::cache::store::{Compile, Compiled, Store};
use crate::toolchain::kinds::clang::program_parts;
use crate::util::process;

pub struct Runner<'a> {
    pub store: &'a Store,
    pub hashes: &'a Hashes,
    pub dir: &'a Path,
    pub source: &'a Path,
    pub scratch: &'a Path,
    /// By program, the files that it is made of.
    pub parts: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
}

impl Runner<'_> {
    /// `embedded` is the bundle that a host pass is given.
    pub fn run(&self, pass: &Pass, embedded: Option<&[u8]>) -> Result<Result<Done, Failed>> {
        let named = pass.named_files(self.source);
        let key = self.key(pass, &named, embedded)?;
        let job = Job { runner: self, pass, args: pass.clang_args(), named, embedded, key };
        if let Some(hit) = self.store.get(&job, self.hashes) {
            let scope = job.scope();
            let mut read: Vec<PathBuf> =
                hit.inputs.files().map(|file| self.spelled(file, &scope)).collect();
            read.extend(job.named);
            return Ok(Ok(Done {
                code: hit.code,
                diagnostics: hit.diagnostics,
                read,
                cached: true,
            }));
        }
        // A cache that is full or read-only costs only time, so a failure to store is ignored.
        let outcome = self.store.compile(&job, self.hashes)?;
        Ok(outcome.map(|fresh| {
            let Compiled { code, diagnostics, mut read } = fresh.compiled;
            read.extend(job.named);
            Done { code, diagnostics, read, cached: false }
        }))
    }

    /// The record has the tree's files from `dir`. A depfile must have them as clang spelled them.
    fn spelled(&self, file: &Path, scope: &Scope) -> PathBuf {
        let whole = self.dir.join(file);
        let mut folders = scope.searched().into_iter().chain(self.source.parent());
        let is_absolute =
            folders.any(|folder| folder.starts_with(self.dir) && whole.starts_with(folder));
        if is_absolute { whole } else { file.to_owned() }
    }

    fn key(&self, pass: &Pass, named: &[PathBuf], embedded: Option<&[u8]>) -> Result<Digest> {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        let mut content = vec![self.hashes.of(self.source)?];
        for program in pass.programs() {
            if !parts.contains_key(&program) {
                parts.insert(program.clone(), program_parts(&program)?);
            }
            for part in &parts[&program] {
                content.push(self.hashes.of(part)?);
            }
        }
        for file in named {
            content.push(self.hashes.of(file)?);
        }
        content.extend(embedded.map(Digest::of));
        // The one variable that clang reads behind its driver's back.
        let epoch = std::env::var("SOURCE_DATE_EPOCH").ok();
        Ok(Digest::of(&serde_json::to_vec(&(pass.portable(self.dir), content, epoch))?))
    }
}

/// A pass with its key.
struct Job<'a> {
    runner: &'a Runner<'a>,
    pass: &'a Pass,
    args: Vec<String>,
    /// The files that its arguments name, whose content is in the key.
    named: Vec<PathBuf>,
    embedded: Option<&'a [u8]>,
    key: Digest,
}

impl Compile for Job<'_> {
    type Failure = Failed;

    fn key(&self) -> Digest {
        self.key
    }

    fn scope(&self) -> Scope<'_> {
        Scope { dir: self.runner.dir, source: self.runner.source, args: &self.args }
    }

    /// Runs the pass's commands, and has each clang list what it reads.
    fn run(&self) -> Result<Result<Compiled, Failed>> {
        let scratch = self.runner.scratch;
        let listing = tempfile::NamedTempFile::new_in(scratch)?.into_temp_path();
        let mut diagnostics = String::new();
        let mut read = Vec::new();
        for command in &self.pass.commands {
            let mut tool = steps::tool(command).temporaries_in(scratch);
            if is_clang(command) {
                fs_err::write(&listing, "")?;
                tool = tool
                    .args(["-MT", "unit", "-sys-header-deps", "-dependency-file"])
                    .arg(&listing);
            }
            let output = tool.output()?;
            diagnostics += &process::text(&output);
            if !output.status.success() {
                return Ok(Err(Failed { status: output.status, diagnostics }));
            }
            if is_clang(command) {
                read.extend(depfile::parse(&fs_err::read_to_string(&listing)?));
            }
        }
        read.retain(|file| !file.starts_with(scratch));
        Ok(Ok(Compiled { code: fs_err::read(&self.pass.output)?, diagnostics, read }))
    }

    fn is_key_current(&self, start: SystemTime) -> Result<bool> {
        // The compiler may have written a file beside its output, which the store would not bring back.
        let are_files_the_same = self.pass.named_files(self.runner.source) == self.named;
        Ok(are_files_the_same
            && !self.named.iter().any(|file| changed_since(file, start))
            && self.runner.key(self.pass, &self.named, self.embedded)? == self.key)
    }

    fn is_bound_to_folder(&self, compiled: &Compiled) -> bool {
        let dir = self.runner.dir.as_os_str().as_encoded_bytes();
        let names_dir = |bytes: &[u8]| memchr::memmem::find(bytes, dir).is_some();
        // A whole object's device code may be compressed or bitcode, where no search finds a name.
        self.pass.has_unknown_flags
            || names_dir(&compiled.code)
            || names_dir(compiled.diagnostics.as_bytes())
            || may_name_in_part(&self.scope(), &compiled.read)
    }
}

/// Whether a prefix map may have left the end of the folder in the code, where no search would find it.
fn may_name_in_part(scope: &Scope, read: &[PathBuf]) -> bool {
    let dir = scope.dir;
    let mapped = || {
        scope
            .args
            .iter()
            .filter_map(|arg| Some(Path::new(arg.split_once("-prefix-map=")?.1.split('=').next()?)))
    };
    let is_named = read.iter().any(|file| file.starts_with(dir))
        || scope.args.iter().any(|arg| arg.starts_with("-debug-info-kind"));
    is_named
        && mapped().any(|prefix| dir.starts_with(prefix))
        && mapped().all(|prefix| prefix != dir)
}
