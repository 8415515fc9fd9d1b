//! A pass with its key, as the store and the deriver see it.
//!
//! The key is made from the pass's commands and the content of files, never from preprocessed text.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use fatship_gpu::Arch;
use fatship_packaging::Digest;

use super::outcome::PassFailure;
use super::passes::{Pass, mapped_prefix};
use super::steps;
use crate::cache::hashes::Hashes;
use crate::cache::key_of;
use crate::cache::roots::{Roots, is_in};
use crate::cache::scope::{Listing, Scope, system_folders};
use crate::cache::store::{Compile, Compiled};
use crate::cache::traces::{CLOCK_VARIABLE, Traces};
use crate::cache::watch::Watch;
use crate::derive::{Derivable, FrontEnd, is_isa_library};
use crate::toolchain::kinds::clang::{program_parts, unbundled};
use crate::toolchain::listing::{self, is_cc1};
use crate::util::process;

/// What the passes of one compile share.
pub struct Shared<'a> {
    hashes: &'a Hashes,
    /// The folder that the compiler runs in.
    dir: &'a Path,
    source: &'a str,
    pub scratch: &'a Path,
    /// By program, the files that it is made of.
    parts: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
}

impl<'a> Shared<'a> {
    pub fn new(hashes: &'a Hashes, dir: &'a Path, source: &'a str, scratch: &'a Path) -> Self {
        Self { hashes, dir, source, scratch, parts: Mutex::default() }
    }

    /// The hash of the programs that a pass runs.
    fn toolchain(&self, pass: &Pass) -> Result<Digest> {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        let mut content = BTreeSet::new();
        for program in pass.programs() {
            if !parts.contains_key(&program) {
                parts.insert(program.clone(), program_parts(&program)?);
            }
            for part in &parts[&program] {
                content.insert(self.hashes.of(part)?);
            }
        }
        key_of(&content)
    }

    /// The key of a pass with these arguments, whose `files` are named in them.
    fn key<'f>(
        &self,
        pass: &Pass,
        args: &[String],
        files: impl Iterator<Item = &'f String>,
    ) -> Result<Digest> {
        let hashes = self.hashes;
        let mut content = vec![self.toolchain(pass)?, hashes.of(self.source.as_ref())?];
        for file in files {
            content.push(hashes.of(file.as_ref())?);
        }
        // This is the only variable that clang reads itself, so that it shows in no command.
        let clock = std::env::var(CLOCK_VARIABLE).ok();
        key_of(&(args, content, clock))
    }
}

/// What stands before the hash of the source's path in MSVC's name for an anonymous namespace.
const MSVC_PATH_HASH: &[u8] = b"?A0x";

/// A pass with its key.
pub struct KeyedPass<'a> {
    shared: &'a Shared<'a>,
    pass: &'a Pass,
    roots: Roots,
    clang_args: Vec<String>,
    masked_args: Vec<String>,
    /// The files that its arguments name, whose content is in the key.
    pub named: Vec<String>,
    key: Digest,
}

impl<'a> KeyedPass<'a> {
    pub fn new(shared: &'a Shared, pass: &'a Pass) -> Result<Self> {
        let roots = pass.roots(shared.dir, shared.source);
        let masked_args = pass.portable(&roots, None);
        let mut named = pass.named_files(shared.source);
        named.sort_by_cached_key(|file| roots.mask(file));
        let key = shared.key(pass, &masked_args, named.iter())?;
        Ok(Self { shared, pass, roots, clang_args: pass.clang_args(), masked_args, named, key })
    }

    /// Whether a flag that starts so gives another name to a path.
    fn is_mapped(&self, flag: &str, path: &str) -> bool {
        let maps = self.clang_args.iter().filter(|arg| arg.starts_with(flag));
        maps.filter_map(|arg| mapped_prefix(arg)).any(|prefix| is_in(path, prefix))
    }
}

impl Compile for KeyedPass<'_> {
    type Failure = PassFailure;

    fn key(&self) -> Digest {
        self.key
    }

    fn scope(&self) -> Scope<'_> {
        let Shared { dir, source, .. } = self.shared;
        let Self { clang_args: args, masked_args, roots, .. } = self;
        Scope { dir, source, args, masked_args, roots }
    }

    /// Runs the pass's commands, and has each clang list what it reads.
    fn run(&self) -> Result<Result<Compiled, PassFailure>> {
        let scratch = self.shared.scratch;
        let depfile = tempfile::NamedTempFile::new_in(scratch)?.into_temp_path();
        let mut diagnostics = String::new();
        let mut all = Listing::default();
        for command in &self.pass.commands {
            let tool = steps::tool(command).temporaries_in(scratch);
            let status = if is_cc1(command) {
                fs_err::write(&depfile, "")?;
                let output = tool.args(listing::args(&depfile)).output()?;
                let (messages, listing) = listing::search_in(&output);
                diagnostics += &messages;
                // A clang that reads only bitcode searches for nothing.
                let read = listing::files_in(&depfile)?;
                all.is_incomplete |= listing.is_incomplete && !read.is_empty();
                all.read.extend(read);
                all.searched.extend(listing.searched);
                output.status
            } else {
                let output = tool.output()?;
                diagnostics += &process::text(&output);
                output.status
            };
            if !status.success() {
                return Ok(Err(PassFailure { status, diagnostics }));
            }
        }
        all.read.retain(|file| !Path::new(file).starts_with(scratch));
        let mut code = fs_err::read(&self.pass.output)?;
        if self.pass.arch.is_some() {
            code = unbundled(code);
        }
        Ok(Ok(Compiled { code, diagnostics, listing: all }))
    }

    fn is_key_current(&self, watch: &Watch) -> Result<bool> {
        // The compiler may have written a file beside its output, which the store would not bring back.
        let are_files_the_same =
            self.pass.named_files(self.shared.source).len() == self.named.len();
        Ok(are_files_the_same
            && watch.are_steady(self.named.iter().map(String::as_str))
            && self.shared.key(self.pass, &self.masked_args, self.named.iter())? == self.key)
    }

    fn hidden_roots(&self, compiled: &Compiled, traces: &Traces) -> BTreeSet<usize> {
        let mut roots = BTreeSet::new();
        // A whole object's device code may be compressed or bitcode, where no search finds a name.
        // And a map of a folder above leaves only the end of this one's name in debug information.
        let has_debug_info = listing::has_debug_information(&self.clang_args);
        if self.pass.has_unknown_flags || (has_debug_info && self.roots.is_working_folder_nested())
        {
            roots.insert(Roots::WORKING_FOLDER);
        }
        if memchr::memmem::find(&compiled.code, MSVC_PATH_HASH).is_some() {
            roots.extend(self.roots.holding(self.shared.source));
        }
        let system = system_folders(&self.clang_args);
        for file in &compiled.listing.read {
            // Debug information holds a path in pieces, and code may hold only its length.
            let is_own = || !system.iter().any(|folder| is_in(file, folder));
            let may_be_in_code = (has_debug_info && !self.is_mapped("-fdebug-prefix-map=", file))
                || (traces.uses_file_name
                    && is_own()
                    && !self.is_mapped("-fmacro-prefix-map=", file));
            if may_be_in_code {
                roots.extend(self.roots.holding(file));
            }
        }
        roots
    }
}

impl Derivable for KeyedPass<'_> {
    fn arch(&self) -> Option<&Arch> {
        self.pass.arch.as_ref()
    }

    fn class_key(&self) -> Result<Digest> {
        let args = self.pass.portable(&self.roots, self.arch());
        self.shared.key(self.pass, &args, self.named.iter().filter(|file| !is_isa_library(file)))
    }

    fn toolchain(&self) -> Result<Digest> {
        self.shared.toolchain(self.pass)
    }

    fn front_end(&self) -> Result<FrontEnd> {
        FrontEnd::among(&self.pass.commands, self.shared.dir)
    }
}
