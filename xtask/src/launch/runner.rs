//! Gets the result of a pass, from the store or from the compiler.
//!
//! A pass's key is made from its commands and the content of files, never from preprocessed text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;

use super::outcome::{PassFailure, PassOutput};
use super::passes::Pass;
use super::steps::{self, is_clang};
use crate::cache::depfile;
use crate::cache::hashes::{Hashes, changed_since};
use crate::cache::inputs::Scope;
use crate::cache::store::{Compile, Compiled, Store};
use crate::toolchain::kinds::clang::program_parts;
use crate::util::process;

/// Runs the passes of one compile.
pub struct Runner<'a> {
    store: &'a Store,
    hashes: &'a Hashes,
    /// The folder that the compiler runs in.
    dir: &'a Path,
    source: &'a Path,
    pub scratch: &'a Path,
    /// By program, the files that it is made of.
    parts: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
}

impl<'a> Runner<'a> {
    pub fn new(
        store: &'a Store,
        hashes: &'a Hashes,
        dir: &'a Path,
        source: &'a Path,
        scratch: &'a Path,
    ) -> Self {
        Self { store, hashes, dir, source, scratch, parts: Mutex::default() }
    }

    /// `embedded` is the bundle that a host pass is given.
    pub fn run(
        &self,
        pass: &Pass,
        embedded: Option<&[u8]>,
    ) -> Result<Result<PassOutput, PassFailure>> {
        let named = pass.named_files(self.source);
        let key = self.key(pass, &named, embedded)?;
        let keyed = KeyedPass { runner: self, pass, args: pass.clang_args(), named, embedded, key };
        if let Some(hit) = self.store.get(&keyed, self.hashes) {
            let scope = keyed.scope();
            let mut read: Vec<PathBuf> =
                hit.inputs.files().map(|file| self.as_clang_spells(file, &scope)).collect();
            read.extend(keyed.named);
            let output =
                PassOutput { code: hit.code, diagnostics: hit.diagnostics, read, cached: true };
            return Ok(Ok(output));
        }
        // A cache that is full or read-only costs only time, so a failure to store is ignored.
        let outcome = self.store.compile(&keyed, self.hashes)?;
        Ok(outcome.map(|fresh| {
            let Compiled { code, diagnostics, mut read } = fresh.compiled;
            read.extend(keyed.named);
            PassOutput { code, diagnostics, read, cached: false }
        }))
    }

    /// A stored path as clang would write it in a depfile.
    ///
    /// The store keeps the files under `dir` as relative paths. Clang writes an absolute path if it
    /// found the file through one.
    fn as_clang_spells(&self, file: &Path, scope: &Scope) -> PathBuf {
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
        // This is the only variable that clang reads itself, so that it shows in no command.
        let epoch = std::env::var("SOURCE_DATE_EPOCH").ok();
        Ok(Digest::of(&serde_json::to_vec(&(pass.portable(self.dir), content, epoch))?))
    }
}

/// A pass with its key.
struct KeyedPass<'a> {
    runner: &'a Runner<'a>,
    pass: &'a Pass,
    args: Vec<String>,
    /// The files that its arguments name, whose content is in the key.
    named: Vec<PathBuf>,
    embedded: Option<&'a [u8]>,
    key: Digest,
}

impl Compile for KeyedPass<'_> {
    type Failure = PassFailure;

    fn key(&self) -> Digest {
        self.key
    }

    fn scope(&self) -> Scope<'_> {
        Scope { dir: self.runner.dir, source: self.runner.source, args: &self.args }
    }

    /// Runs the pass's commands, and has each clang list what it reads.
    fn run(&self) -> Result<Result<Compiled, PassFailure>> {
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
                return Ok(Err(PassFailure { status: output.status, diagnostics }));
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
    let has_debug_info = scope.args.iter().any(|arg| arg.starts_with("-debug-info-kind"));
    let may_name_dir = has_debug_info || read.iter().any(|file| file.starts_with(dir));
    let prefixes: Vec<&Path> = scope.args.iter().filter_map(|arg| mapped_prefix(arg)).collect();
    may_name_dir
        && prefixes.iter().any(|prefix| dir.starts_with(prefix))
        && !prefixes.contains(&dir)
}

/// The `OLD` of a flag such as `-ffile-prefix-map=OLD=NEW`.
fn mapped_prefix(arg: &str) -> Option<&Path> {
    let (_, mapping) = arg.split_once("-prefix-map=")?;
    mapping.split('=').next().map(Path::new)
}
