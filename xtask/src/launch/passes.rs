//! One pass, from the cache or from the compiler. Its key never rests on preprocessed text.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;

use super::jobs::{self, Command, is_clang};
use crate::compile::cache::Cache;
use crate::compile::depfile;
use crate::compile::hashes::{Hashes, changed_since};
use crate::compile::inputs::{Inputs, Scope};
use crate::tool;
use crate::toolchain::probe::program_parts;

/// Commands that make one file, and are cached together.
pub struct Pass {
    pub commands: Vec<Command>,
    pub output: PathBuf,
    /// The temporary files that its arguments name, which differ from run to run. Longest first.
    pub temporary: Vec<String>,
    /// Whether any argument of clang's may name a file that it reads or writes.
    pub has_unknown_flags: bool,
}

impl Pass {
    pub fn new(commands: Vec<Command>, output: PathBuf, mut temporary: Vec<String>) -> Self {
        temporary.sort_by_key(|file| std::cmp::Reverse(file.len()));
        Self { commands, output, temporary, has_unknown_flags: false }
    }

    fn clang_args(&self) -> Vec<String> {
        self.commands.iter().filter(|command| is_clang(command)).flatten().cloned().collect()
    }

    /// The files that its arguments name and no depfile lists, such as the device libraries.
    fn named_files(&self, source: &Path) -> Vec<PathBuf> {
        let mut files = BTreeSet::new();
        for command in &self.commands {
            let is_known = is_clang(command) && !self.has_unknown_flags;
            for pair in command.windows(2).filter(|pair| pair[0] != "-D") {
                if pair[0].starts_with("-mlink-") {
                    files.insert(Path::new(&pair[1]));
                } else if !is_known {
                    let parts = pair[1].split(['=', ',']).chain([pair[1].as_str()]);
                    let lasting =
                        parts.filter(|part| !self.temporary.iter().any(|own| own == part));
                    files.extend(lasting.map(Path::new).filter(|file| file.is_file()));
                }
            }
        }
        files
            .into_iter()
            .filter(|file| ![source, &self.output].contains(file))
            .map(Path::to_owned)
            .collect()
    }

    /// The programs that it runs. The linker wrapper runs the clang and the linker beside it.
    fn programs(&self) -> Vec<PathBuf> {
        let mut programs: Vec<PathBuf> =
            self.commands.iter().map(|command| (&command[0]).into()).collect();
        if let Some(wrapper) =
            self.commands.iter().find(|command| command[0].contains("linker-wrapper"))
        {
            let wrapper = which::which(&wrapper[0]).and_then(|path| {
                dunce::canonicalize(path).map_err(|_| which::Error::CannotCanonicalize)
            });
            let beside = wrapper.ok().and_then(|path| path.parent().map(Path::to_owned));
            for name in ["clang", "ld.lld"] {
                let found =
                    which::which_in(name, beside.as_ref(), ".").or_else(|_| which::which(name));
                programs.extend(found);
            }
        }
        programs
    }

    /// Its commands, without what differs between two runs or two build trees.
    fn portable(&self, dir: &Path) -> Vec<String> {
        let dir = dir.to_string_lossy();
        let inside = |part: &str| match part.strip_prefix(&*dir) {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => format!("\0{rest}"),
            _ => part.to_owned(),
        };
        let portable = |arg: &String| {
            let lasting =
                self.temporary.iter().fold(arg.clone(), |arg, file| arg.replace(file, ""));
            lasting.split('=').map(inside).collect::<Vec<_>>().join("=")
        };
        // A macro is program text, which may be taken apart, so it stays as it is.
        let each = |command: &Command| {
            let before = [""].into_iter().chain(command.iter().map(String::as_str));
            command
                .iter()
                .zip(before)
                .map(|(arg, before)| if before == "-D" { arg.clone() } else { portable(arg) })
                .collect::<Vec<_>>()
        };
        self.commands.iter().flat_map(each).collect()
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

pub struct Done {
    pub code: Vec<u8>,
    pub said: String,
    pub read: Vec<PathBuf>,
    pub cached: bool,
}

pub struct Failed {
    pub status: ExitStatus,
    pub said: String,
}

impl Failed {
    /// With the warnings of the passes before it.
    pub fn after(self, passes: &[Done]) -> Self {
        Self { said: passes.iter().map(|pass| &*pass.said).chain([&*self.said]).collect(), ..self }
    }
}

pub struct Runner<'a> {
    pub cache: &'a Cache,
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
        let (args, start) = (pass.clang_args(), SystemTime::now());
        let scope = Scope { dir: self.dir, source: self.source, args: &args };
        let named = pass.named_files(self.source);
        let key = self.key(pass, &named, embedded)?;
        if let Some(hit) = self.cache.get(key, &scope, self.hashes) {
            let read =
                hit.inputs.files().map(|file| self.spelled(file, &scope)).chain(named).collect();
            return Ok(Ok(Done { code: hit.code, said: hit.said, read, cached: true }));
        }

        let mut done = match self.compile(pass)? {
            Ok(done) => done,
            Err(failed) => return Ok(Err(failed)),
        };
        let inputs = Inputs::new(&scope, &done.read, self.hashes).ok().flatten();
        // If a file was edited meanwhile, nobody knows which content was compiled: keep no record.
        // Nor if the compiler wrote one beside its output, which the cache would not bring back.
        let named_now = pass.named_files(self.source);
        let steady = named_now == named
            && !done.read.iter().chain(&named).any(|file| changed_since(file, start))
            && self.key(pass, &named, embedded)? == key;
        if let Some(inputs) =
            inputs.filter(|inputs| steady && !inputs.is_contested(self.dir, start))
        {
            let names_dir = |bytes: &[u8]| {
                memchr::memmem::find(bytes, self.dir.as_os_str().as_encoded_bytes()).is_some()
            };
            // A whole object's device code may be compressed or bitcode, where no search finds a name.
            let is_bound = pass.has_unknown_flags
                || names_dir(&done.code)
                || names_dir(done.said.as_bytes())
                || may_name_in_part(&scope, &done.read);
            // A cache that is full or read-only costs only time.
            let _ =
                self.cache.put(key, &inputs, &done.code, &done.said, is_bound.then_some(self.dir));
        }
        done.read.extend(named);
        Ok(Ok(done))
    }

    /// Runs its commands, and has each clang list what it reads.
    fn compile(&self, pass: &Pass) -> Result<Result<Done, Failed>> {
        let listing = tempfile::NamedTempFile::new_in(self.scratch)?.into_temp_path();
        let (mut said, mut read) = (String::new(), Vec::new());
        for command in &pass.commands {
            let mut tool = jobs::tool(command).temporaries_in(self.scratch);
            if is_clang(command) {
                fs_err::write(&listing, "")?;
                tool = tool
                    .args(["-MT", "unit", "-sys-header-deps", "-dependency-file"])
                    .arg(&listing);
            }
            let output = tool.output()?;
            said += &tool::text(&output);
            if !output.status.success() {
                return Ok(Err(Failed { status: output.status, said }));
            }
            if is_clang(command) {
                read.extend(depfile::parse(&fs_err::read_to_string(&listing)?));
            }
        }
        read.retain(|file| !file.starts_with(self.scratch));
        Ok(Ok(Done { code: fs_err::read(&pass.output)?, said, read, cached: false }))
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
