//! GPU compilers: finds or installs the one that a toolchain of the matrix stands for.

pub mod compiler;
mod conda;
mod discover;
pub mod environments;
mod libraries;
pub mod lock;
pub mod oneapi;
mod pip;
pub mod probe;
pub mod wheels;
mod xcode;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use fatship_gpu::{Arch, Version, join};
use serde::Serialize;

use compiler::{Compiler, Flavor};
use environments::{Environments, Request};

use crate::matrix::{Matrix, Toolchain, ToolchainKind};
use crate::plan::Package;
use crate::problem::{Problem, Problems};
use crate::{files, ui};

/// The start of a reason that is not the compiler's fault, which a user would not guess.
const SDK: &str = "the SDK of";

/// What the plan asks of one toolchain.
pub struct Need<'a> {
    pub toolchain: &'a Toolchain,
    archs: BTreeSet<&'a Arch>,
    /// The highest `min_toolchain` that the plan took as met.
    at_least: Option<&'a Version>,
    packages: Vec<&'a Package<'a>>,
}

impl<'a> Need<'a> {
    fn new(toolchain: &'a Toolchain) -> Self {
        Self { toolchain, archs: BTreeSet::new(), at_least: None, packages: Vec::new() }
    }

    /// The wheels that stand for it, if it is to come from wheels.
    pub fn wheels(
        &self,
        matrix: &Matrix,
        environments: &'a Environments,
    ) -> Option<wheels::Sdk<'a>> {
        let wheels = self.toolchain.wheels.as_ref().filter(|_| self.toolchain.path.is_none())?;
        let archs: Vec<Arch> = self.archs.iter().copied().cloned().collect();
        Some(wheels::Sdk::new(wheels, &archs, &matrix.catalog, environments))
    }
}

/// Whether there is a locked build for a toolchain.
pub fn installs_itself(toolchain: &Toolchain) -> bool {
    toolchain.path.is_none()
        && (toolchain.wheels.is_some() || Request::compiler(toolchain).is_some())
}

/// The toolchains that these packages compile with.
pub fn needs<'a>(packages: &'a [Package<'a>]) -> Vec<Need<'a>> {
    let mut needs: BTreeMap<&str, Need> = BTreeMap::new();
    for decision in packages.iter().flat_map(Package::with_compiler) {
        let Some(toolchain) = decision.toolchain else { continue };
        let need = needs.entry(&toolchain.name).or_insert(Need::new(toolchain));
        need.archs.extend(&decision.archs);
        let floors = decision.component.min_toolchain.iter();
        let met =
            floors.filter(|floor| decision.archs.iter().any(|arch| floor.applies(toolchain, arch)));
        need.at_least = need.at_least.max(met.map(|floor| &floor.version.value).max());
    }
    for package in packages {
        let Some(toolchain) = package.engine_toolchain() else { continue };
        needs.entry(&toolchain.name).or_insert(Need::new(toolchain)).archs.extend(&package.archs);
    }
    // The bundler looks first in the SDK of a package's first component.
    for package in packages {
        let is_sdk = |toolchain: &&Toolchain| toolchain.kind != ToolchainKind::Llvm;
        let first = package.toolchains().find(is_sdk);
        if let Some(need) = first.and_then(|toolchain| needs.get_mut(toolchain.name.as_str())) {
            need.packages.push(package);
        }
    }
    needs.into_values().collect()
}

/// The root of a toolchain's install, where its libraries are. A prebuilt engine has no `compiler`.
pub fn root(toolchain: &Toolchain, compiler: Option<&Compiler>) -> Option<PathBuf> {
    let named = toolchain.path.as_ref().map(|path| path.value.clone());
    let program = match (named, compiler) {
        (_, Some(compiler)) if matches!(compiler.flavor, Flavor::Icpx) => {
            dunce::canonicalize(&compiler.program).ok()?
        }
        (_, Some(Compiler { flavor: Flavor::Sdk { root, .. }, .. })) => return Some(root.clone()),
        (Some(dir), _) if dir.is_dir() && toolchain.kind == ToolchainKind::Rocm => {
            return Some(discover::rocm_root(&dir));
        }
        (Some(dir), _) if dir.is_dir() => return Some(dir),
        (_, Some(compiler)) => compiler.program.clone(),
        (Some(program), None) => program,
        // Only ROCm is always the machine's own; the others could be mistaken for the locked build.
        (None, None) if toolchain.kind == ToolchainKind::Rocm => {
            discover::installs(toolchain.kind).into_iter().next()?
        }
        (None, None) => return None,
    };
    discover::sdk_of(&program)
        .map(|(root, _)| root)
        .or_else(|| Some(program.ancestors().nth(2)?.to_owned()))
}

/// A root, and then the folders of the same install that are not under it.
pub fn with_siblings(root: PathBuf) -> Vec<PathBuf> {
    let wheels = discover::beside_wheel(&root).into_iter().filter(|dir| {
        files::name_of(dir).starts_with(&format!("{}libraries", discover::WHEEL)) && *dir != root
    });
    [root.clone()].into_iter().chain(wheels).chain(oneapi::siblings(&root)).collect()
}

/// Where a compiler comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Named,
    Locked,
    Machine,
}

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
}

/// Whether to do what it takes to get a compiler, or to look at every candidate and change nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Build,
    Report,
}

/// The compiler for a toolchain: the named one, else the locked build, else one from the machine.
pub fn resolve(matrix: &Matrix, need: &Need, environments: &Environments) -> Result<Compiler> {
    let toolchain = need.toolchain;
    let mut candidates = candidates(matrix, need, environments, Purpose::Build);
    if let Some(Candidate { found: Some(compiler), origin, .. }) = candidates.pop_if(|c| c.taken) {
        let what = format!("{compiler} at {}", compiler.program.display());
        match candidates.iter().find(|candidate| candidate.origin == Origin::Locked) {
            Some(locked) => ui::warn(format_args!(
                "using this machine's {what} for toolchain {toolchain}, so the code may differ from other builds. The locked build is not used: {}",
                locked.reason
            )),
            None if origin == Origin::Locked => {
                ui::step("Using", format_args!("{compiler}, the locked build"))
            }
            None => ui::step("Using", what),
        }
        return Ok(compiler);
    }
    let tried = candidates.iter().map(|candidate| match &candidate.path {
        Some(path) => format!("{}: {}", path.display(), candidate.reason),
        None => format!("the locked build: {}", candidate.reason),
    });
    let help = match &toolchain.path {
        _ if environments.locked => {
            "--locked allows only the builds in fatship.lock: run `fatship lock`, or leave the flag out"
        }
        Some(_) => "name a fitting install, or remove `path` to let fatship find one",
        None if environments.offline => {
            "run once without --offline, or name an install with --toolchain PATH"
        }
        None if toolchain.kind == ToolchainKind::Rocm && toolchain.wheels.is_none() => {
            "name an install with --toolchain PATH or `path`, or give `wheels` for fatship to install"
        }
        None if toolchain.kind == ToolchainKind::Oneapi && toolchain.version.is_none() => {
            "name an install with --toolchain PATH or `path`, or give a `version` for fatship to install"
        }
        None => "install one and name it with --toolchain PATH, or with `path` in the matrix",
    };
    let tried: Vec<String> = tried.collect();
    let problem = Problem::new(format!("found no compiler for toolchain {toolchain}")).help(help);
    let problem = if tried.is_empty() { problem } else { problem.output(tried.join("\n")) };
    Err(matrix.error([problem.at(toolchain.path.as_ref().and_then(|path| path.span.clone()))]))
}

/// The candidates in order of preference. For a build, the list ends with the one that is taken.
pub fn candidates(
    matrix: &Matrix,
    need: &Need,
    environments: &Environments,
    purpose: Purpose,
) -> Vec<Candidate> {
    let toolchain = need.toolchain;
    let unavailable = |origin, path, reason| Candidate {
        origin,
        path,
        compiler: None,
        taken: false,
        reason,
        found: None,
    };
    let examine =
        |origin, path: PathBuf, why_taken: &str| match probe::probe(&path, Some(toolchain.kind)) {
            Err(error) => unavailable(origin, Some(path), Problems::of(&error).to_string()),
            Ok(compiler) => {
                let unfit = unfit(matrix, need, &compiler, origin);
                let unfit = unfit.or((environments.locked && origin != Origin::Locked)
                    .then(|| "not the locked build".into()));
                Candidate {
                    origin,
                    path: Some(compiler.program.clone()),
                    compiler: Some(compiler.to_string()),
                    taken: unfit.is_none(),
                    reason: unfit.unwrap_or_else(|| why_taken.to_owned()),
                    found: Some(compiler),
                }
            }
        };

    let mut list = Vec::new();
    if let Some(path) = &toolchain.path {
        list.push(examine(
            Origin::Named,
            path.value.clone(),
            "named by the matrix or the command line",
        ));
    } else if let Some(prefix) = locked_build(matrix, need, environments, purpose) {
        list.push(match prefix {
            Ok(Some(prefix)) => examine(Origin::Locked, prefix, "the locked build"),
            Ok(None) => Candidate {
                taken: true,
                ..unavailable(Origin::Locked, None, "the first build installs it".into())
            },
            Err(error) => unavailable(Origin::Locked, None, Problems::of(&error).to_string()),
        });
    }
    let settled = toolchain.path.is_some() || list.iter().any(|candidate| candidate.taken);
    if purpose == Purpose::Build && (settled || environments.locked) {
        return list;
    }

    let mut others: Vec<Candidate> = discover::installs(toolchain.kind)
        .into_iter()
        .map(|path| examine(Origin::Machine, path, "the best fit on this machine"))
        .filter(|other| list.iter().all(|first| first.path != other.path))
        .collect();
    // Those that fit come first; among them the version that was asked for, then the newest.
    others.sort_by_key(|other| {
        let version = other.found.as_ref().map(|compiler| compiler.version.clone());
        let asked = version
            .as_ref()
            .zip(toolchain.version.as_ref())
            .is_some_and(|(has, wants)| has.is_in(wants));
        std::cmp::Reverse((other.taken, asked, version))
    });
    for other in others.iter_mut().filter(|other| other.taken).skip(usize::from(!settled)) {
        (other.taken, other.reason) = (false, "it fits, but another comes first".into());
    }
    if purpose == Purpose::Build && others.first().is_some_and(|best| best.taken) {
        for other in others.drain(1..).filter(|other| other.reason.starts_with(SDK)) {
            let path = other.path.unwrap_or_default();
            ui::step("Passing", format_args!("over {}: {}", path.display(), other.reason));
        }
    }
    list.extend(others);
    list
}

/// The folder of the locked build, if there is such a thing. A report leaves it uninstalled.
fn locked_build(
    matrix: &Matrix,
    need: &Need,
    environments: &Environments,
    purpose: Purpose,
) -> Option<Result<Option<PathBuf>>> {
    if let Some(sdk) = need.wheels(matrix, environments) {
        return Some(match sdk.installed() {
            Some(prefix) => Ok(Some(prefix)),
            None if purpose == Purpose::Report => sdk.may_install().map(|()| None),
            None => sdk.install().map(Some),
        });
    }
    let request = Request::compiler(need.toolchain)?;
    Some(match environments.installed(&request) {
        Some(prefix) => Ok(Some(prefix)),
        None if purpose == Purpose::Report => environments.may_install(&request).map(|()| None),
        None => environments.install(&request).map(Some),
    })
}

/// Why a compiler will not do, if it will not.
fn unfit(matrix: &Matrix, need: &Need, compiler: &Compiler, origin: Origin) -> Option<String> {
    let toolchain = need.toolchain;
    if compiler.kind() != toolchain.kind {
        return Some(format!("{compiler} is of kind {}, not {}", compiler.kind(), toolchain.kind));
    }
    if let Some(wanted) = &toolchain.version {
        let series = match toolchain.kind {
            ToolchainKind::Llvm if origin == Origin::Machine => None,
            // A newer one builds what an older one does, and Xcode cannot be installed for you.
            ToolchainKind::Xcode if compiler.version >= *wanted => None,
            // Another CUDA major would need another driver than the variant stands for.
            ToolchainKind::Cuda if origin == Origin::Machine => {
                Some(Version::new(&[wanted.major()]))
            }
            // hipcc's third number is a build number, not ROCm's.
            ToolchainKind::Rocm if wanted.minor() > 0 => {
                Some(Version::new(&[wanted.major(), wanted.minor()]))
            }
            _ => Some(wanted.clone()),
        };
        if series.is_some_and(|series| !compiler.version.is_in(&series)) {
            return Some(format!("{compiler} is not version {wanted}"));
        }
    }
    if let Some(floor) = need.at_least.filter(|floor| compiler.version < **floor) {
        return Some(format!("{compiler} is below the `min_toolchain` of {floor}"));
    }
    let lacking: Vec<_> =
        need.archs.iter().filter(|arch| !compiler.knows(&matrix.catalog, arch)).collect();
    if !lacking.is_empty() {
        return Some(format!("{compiler} cannot compile for {}", join(lacking)));
    }
    let roots = with_siblings(root(toolchain, Some(compiler))?);
    let lacks = libraries::lacking(toolchain, &need.packages, &roots, &matrix.catalog)?;
    Some(format!("{SDK} {compiler} {lacks}"))
}
