//! Which compiler serves a toolchain, and why each other one does not.

use std::path::PathBuf;

use anyhow::Result;
use fatship_gpu::{Version, join};
use serde::Serialize;

use super::compiler::Compiler;
use super::environments::{Environments, Request};
use super::{Need, discover, libraries, probe, root, with_siblings};
use crate::matrix::{Matrix, ToolchainKind};
use crate::problem::{Problem, Problems};
use crate::ui;

/// The start of a reason that is not the compiler's fault, which a user would not guess.
const SDK: &str = "the SDK of";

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
        _ if environments.locked && toolchain.is_rocm_without_wheels() => {
            "a ROCm can be locked only with `wheels`; to use this machine's, leave --locked out"
        }
        _ if environments.locked => {
            "--locked allows only the builds in fatship.lock: run `fatship lock`, or leave the flag out"
        }
        Some(_) => "name a fitting install, or remove `path` to let fatship find one",
        None if environments.offline => {
            "run once without --offline, or name an install with --toolchain PATH"
        }
        None if toolchain.is_rocm_without_wheels() => {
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
