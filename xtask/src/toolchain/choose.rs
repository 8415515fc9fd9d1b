//! Which compiler serves a toolchain, and why each other one does not.

use std::path::PathBuf;

use anyhow::Result;
use fatship_gpu::Platform;
use serde::Serialize;

use super::answers::Answers;
use super::compiler::Compiler;
use super::fit::{self, Origin, Unfit};
use super::install::wheels::{Installed, Sdk};
use super::install::{Environments, Request};
use super::needs::Need;
use super::{discover, host, kinds, rocm_layout};
use crate::cache::ToolchainsLayout;
use crate::matrix::Matrix;
use crate::term::{self, Problem, Problems};

/// A compiler that was considered, and what came of it.
#[derive(Serialize)]
pub struct Candidate {
    pub origin: Origin,
    pub path: Option<PathBuf>,
    /// Its name and version, if it answered.
    pub compiler: Option<String>,
    pub taken: bool,
    pub reason: String,
    #[serde(skip)]
    found: Option<Compiler>,
    /// What its SDK lacks, if the compiler itself would do.
    #[serde(skip)]
    sdk_lacks: Option<String>,
}

impl Candidate {
    fn without_compiler(origin: Origin, path: Option<PathBuf>, reason: String) -> Self {
        Self { origin, path, compiler: None, taken: false, reason, found: None, sdk_lacks: None }
    }

    fn line(&self) -> String {
        match &self.path {
            Some(path) => format!("{}: {}", path.display(), self.reason),
            None => format!("the locked build: {}", self.reason),
        }
    }
}

/// Whether to do what it takes to get a compiler, or to look at every candidate and change nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Build,
    Diagnose,
}

/// The compiler for a toolchain: the named one, else the locked build, else one from the machine.
/// For a ROCm without `wheels`, the machine's comes before the locked build.
pub fn resolve(matrix: &Matrix, need: &Need, environments: &Environments) -> Result<Compiler> {
    let toolchain = need.toolchain;
    let mut candidates = candidates(matrix, need, environments, Purpose::Build);
    let taken = candidates.extract_if(.., |candidate| candidate.taken).next();
    let Some(Candidate { found: Some(compiler), origin, .. }) = taken else {
        return Err(matrix.error([refusal(need, &candidates, environments)]));
    };
    // These compilers are fine in themselves, so a user would wonder why they were not taken.
    for passed in candidates.iter().filter(|candidate| candidate.sdk_lacks.is_some()) {
        term::step("Passing", format_args!("over {}", passed.line()));
    }
    let what = format!("{compiler} at {}", compiler.program.display());
    match candidates.iter().find(|candidate| candidate.origin == Origin::Locked) {
        Some(locked) => term::warn(format_args!(
            "using this machine's {what} for toolchain {toolchain}, so the code may differ from other builds. The locked build is not used: {}",
            locked.reason
        )),
        None if origin == Origin::Locked => {
            term::step("Using", format_args!("{compiler}, the locked build"))
        }
        None => term::step("Using", what),
    }
    Ok(compiler)
}

/// The error for a toolchain of which no candidate is taken.
fn refusal(need: &Need, candidates: &[Candidate], environments: &Environments) -> Problem {
    let toolchain = need.toolchain;
    let incomplete = candidates
        .iter()
        .rev()
        .find_map(|candidate| candidate.sdk_lacks.as_ref().zip(candidate.found.as_ref()));
    let message = match incomplete {
        Some((lacks, compiler)) => {
            format!("toolchain {toolchain} has {compiler}, whose SDK {lacks}")
        }
        None if candidates.iter().any(|candidate| candidate.found.is_some()) => {
            format!("no compiler that was found fits toolchain {toolchain}")
        }
        None => format!("found no compiler for toolchain {toolchain}"),
    };
    let is_locked_installed = candidates
        .iter()
        .any(|candidate| candidate.origin == Origin::Locked && candidate.path.is_some());
    let help = match &toolchain.path {
        Some(_) if !environments.locked => {
            "name a fitting install, or remove `path` to let fatship find one".into()
        }
        None if is_locked_installed => {
            "leave those archs out, choose another `version`, run `fatship lock --update` if the index has more by now, or name a fitting install with --toolchain PATH".into()
        }
        _ if environments.locked => {
            "--locked allows only the builds in fatship.lock: run `fatship lock`, or leave the flag out".into()
        }
        _ if environments.offline => {
            "run once without --offline, or name an install with --toolchain PATH".into()
        }
        _ => how_to_install(need),
    };
    let span = toolchain.path.as_ref().and_then(|path| path.span.clone());
    let problem = Problem::new(message).help(help).at(span);
    let tried: Vec<String> = candidates.iter().map(Candidate::line).collect();
    if tried.is_empty() { problem } else { problem.output(tried.join("\n")) }
}

/// The candidates in order of preference. A build looks no further than it must.
pub fn candidates(
    matrix: &Matrix,
    need: &Need,
    environments: &Environments,
    purpose: Purpose,
) -> Vec<Candidate> {
    let search = Search { matrix, need, environments, purpose };
    let toolchain = need.toolchain;
    if toolchain.path.is_none() && toolchain.is_rocm_without_wheels() && !environments.locked {
        let mut list = search.on_machine(&[], false);
        if !list.iter().any(|candidate| candidate.taken) {
            list.extend(search.locked());
        }
        return list;
    }
    let mut list: Vec<Candidate> = match &toolchain.path {
        Some(path) => vec![search.examine(Origin::Named, path.value.clone(), None)],
        None => search.locked().into_iter().collect(),
    };
    let is_settled = toolchain.path.is_some() || list.iter().any(|candidate| candidate.taken);
    if purpose == Purpose::Diagnose || !(is_settled || environments.locked) {
        list.extend(search.on_machine(&list, is_settled));
    }
    list
}

/// The search for one toolchain's compiler.
struct Search<'a> {
    matrix: &'a Matrix,
    need: &'a Need<'a>,
    environments: &'a Environments,
    purpose: Purpose,
}

impl Search<'_> {
    /// Probes the install at `path`, and checks whether it fits.
    ///
    /// `windows` is the folder of the Windows wheels that were installed with it.
    fn examine(&self, origin: Origin, path: PathBuf, windows: Option<PathBuf>) -> Candidate {
        let answers = match origin {
            Origin::Locked => Answers::kept_in(&path),
            Origin::Named | Origin::Machine => Answers::default(),
        };
        let mut compiler = match discover::probe(&path, Some(self.need.toolchain.kind), answers) {
            Ok(compiler) => compiler,
            Err(error) => {
                let reason = Problems::of(&error).to_string();
                return Candidate::without_compiler(origin, Some(path), reason);
            }
        };
        compiler.windows_sdk = windows.as_deref().map(rocm_layout::root);
        let unfit = self.check(&mut compiler, origin).err();
        let reason = match (&unfit, origin) {
            (Some(Unfit::Compiler(why)), _) => why.clone(),
            (Some(Unfit::Sdk(lacks)), _) => format!("the SDK of {compiler} {lacks}"),
            (None, Origin::Named) => "named by the matrix or the command line".into(),
            (None, Origin::Locked) => "the locked build".into(),
            (None, Origin::Machine) => "the best fit on this machine".into(),
        };
        Candidate {
            origin,
            path: Some(compiler.program.clone()),
            compiler: Some(compiler.to_string()),
            taken: unfit.is_none(),
            reason,
            found: Some(compiler),
            sdk_lacks: if let Some(Unfit::Sdk(lacks)) = unfit { Some(lacks) } else { None },
        }
    }

    /// Checks the compiler and its SDK. A named ROCm also gets the Windows wheels that it needs.
    fn check(&self, compiler: &mut Compiler, origin: Origin) -> Result<(), Unfit> {
        fit::compiler(self.matrix, self.need, compiler, origin)?;
        if self.environments.locked && origin != Origin::Locked {
            return Err(Unfit::Compiler("not the locked build".into()));
        }
        let windows = self.need.windows_wheels(&compiler.version, self.matrix, self.environments);
        match (origin, windows) {
            (Origin::Machine, Some(_)) => {
                return Err(Unfit::Sdk("has no libraries for Windows".into()));
            }
            (Origin::Named, Some(sdk)) => {
                let installed = sdk.and_then(|sdk| self.install_wheels(&sdk)).map_err(|error| {
                    Unfit::Sdk(format!("has no libraries for Windows: {}", Problems::of(&error)))
                })?;
                let dir = installed.and_then(|mut dirs| dirs.remove(&Platform::WindowsX86_64));
                compiler.windows_sdk = dir.as_deref().map(rocm_layout::root);
            }
            _ => {}
        }
        fit::sdk(self.matrix, self.need, compiler, origin)
    }

    /// The wheels' folders. A diagnosis leaves them uninstalled.
    fn install_wheels(&self, sdk: &Sdk) -> Result<Option<Installed>> {
        match sdk.installed() {
            None if self.purpose == Purpose::Diagnose => sdk.may_install().map(|()| None),
            None => sdk.install().map(Some),
            installed => Ok(installed),
        }
    }

    /// The locked build, if there is such a thing. A diagnosis leaves it uninstalled.
    fn locked(&self) -> Option<Candidate> {
        let candidate = match self.need.wheels(self.matrix, self.environments) {
            Some(sdk) => sdk.and_then(|sdk| self.locked_wheels(&sdk)),
            None => {
                let toolchain = self.need.toolchain;
                self.locked_environment(
                    &kinds::of(toolchain.kind).request(toolchain, self.environments.host)?,
                )
            }
        };
        Some(candidate.unwrap_or_else(|error| {
            Candidate::without_compiler(Origin::Locked, None, Problems::of(&error).to_string())
        }))
    }

    fn locked_wheels(&self, sdk: &Sdk) -> Result<Candidate> {
        let mut dirs = self.install_wheels(sdk)?.unwrap_or_default();
        Ok(match Platform::host().and_then(|host| dirs.remove(&host)) {
            Some(dir) => self.examine(Origin::Locked, dir, dirs.remove(&Platform::WindowsX86_64)),
            None => {
                not_yet_installed(format!("the first build installs it from {}", sdk.source()?))
            }
        })
    }

    fn locked_environment(&self, request: &Request) -> Result<Candidate> {
        if self.purpose == Purpose::Diagnose && self.environments.installed(request).is_none() {
            self.environments.may_install(request)?;
            return Ok(not_yet_installed("the first build installs it".into()));
        }
        Ok(self.examine(Origin::Locked, self.environments.install(request)?, None))
    }

    /// The machine's compilers that are not among `earlier`, the best first.
    ///
    /// The best that fits is taken, unless `is_settled` says that the choice has been made.
    fn on_machine(&self, earlier: &[Candidate], is_settled: bool) -> Vec<Candidate> {
        let toolchain = self.need.toolchain;
        // Another project's wheels must not stand in for those of this project's lock.
        let excluded = ToolchainsLayout::find().ok().filter(|_| toolchain.is_rocm_without_wheels());
        let mut list: Vec<Candidate> = discover::installs(toolchain.kind)
            .into_iter()
            .filter(|path| excluded.as_ref().is_none_or(|cache| !path.starts_with(&cache.root)))
            .map(|path| self.examine(Origin::Machine, path, None))
            .filter(|other| earlier.iter().all(|first| first.path != other.path))
            .collect();
        // Those that fit come first; among them the version that was asked for, then the newest.
        list.sort_by_key(|other| {
            let version = other.found.as_ref().map(|compiler| compiler.version.clone());
            let is_wanted_version = match (&version, &toolchain.version) {
                (Some(found), Some(wanted)) => found.is_in(wanted),
                _ => false,
            };
            std::cmp::Reverse((other.taken, is_wanted_version, version))
        });
        let to_take = if is_settled { 0 } else { 1 };
        for other in list.iter_mut().filter(|other| other.taken).skip(to_take) {
            other.taken = false;
            other.reason = "it fits, but another comes first".into();
        }
        list
    }
}

/// A locked build that is not installed yet.
fn not_yet_installed(reason: String) -> Candidate {
    Candidate { taken: true, ..Candidate::without_compiler(Origin::Locked, None, reason) }
}

fn how_to_install(need: &Need) -> String {
    let is_for_other_systems = need
        .packages
        .iter()
        .any(|package| package.takes_windows_wheels() || host::needs_gcc(package));
    let own = kinds::of(need.toolchain.kind).how_to_install(need.toolchain, is_for_other_systems);
    let usual = "install one and name it with --toolchain PATH, or with `path` in the matrix";
    own.unwrap_or_else(|| usual.to_owned())
}
