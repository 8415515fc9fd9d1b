//! `fatship doctor`: what this PC has, and what a build would take. It installs nothing.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_updater::doctor::Examination;
use serde::Serialize;

use super::options::{Global, NetworkArgs, SelectorArgs, exit_code};
use crate::cache::{Layout, ToolchainsLayout};
use crate::toolchain::install::Environments;
use crate::toolchain::{self, Candidate, Purpose};
use crate::util::jobs::Limits;
use crate::{matrix, term};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selectors: SelectorArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

/// All that `doctor` prints.
#[derive(Serialize)]
struct Diagnosis {
    #[serde(flatten)]
    examination: Examination,
    limits: Limits,
    cache: PathBuf,
    toolchains_dir: PathBuf,
    toolchains: Vec<ToolchainCandidates>,
}

/// A toolchain of the matrix, with each compiler that was considered for it.
#[derive(Serialize)]
struct ToolchainCandidates {
    name: String,
    #[serde(skip)]
    title: String,
    candidates: Vec<Candidate>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let mut diagnosis = Diagnosis {
        examination: Examination::new(None),
        limits: Limits::detect(None),
        cache: Layout::find()?.root,
        toolchains_dir: ToolchainsLayout::find()?.root,
        toolchains: Vec::new(),
    };
    if matrix::find(global.matrix())?.is_some() {
        match toolchains(global, args) {
            Ok(toolchains) => diagnosis.toolchains = toolchains,
            Err(error) => {
                // What this PC has is worth knowing whatever is wrong in the matrix.
                if !global.json {
                    term::out(render(&diagnosis));
                }
                return Err(error);
            }
        }
    }
    global.print(&diagnosis, || render(&diagnosis))?;
    let has_compiler = |toolchain: &ToolchainCandidates| {
        toolchain.candidates.iter().any(|candidate| candidate.taken)
    };
    Ok(exit_code(diagnosis.toolchains.iter().all(has_compiler)))
}

fn toolchains(global: &Global, args: &Args) -> Result<Vec<ToolchainCandidates>> {
    let project = args.selectors.open_project(global)?;
    let matrix = &project.matrix;
    let mut plan = project.plan()?;
    // A compiler such as Xcode is not missing if its package needs another host anyway.
    plan.packages.retain(|package| !package.engine_takes_toolchain || package.builds_here());
    let environments = Environments::open(&matrix.dir, args.network.into())?;
    let examine = |need: toolchain::Need| ToolchainCandidates {
        name: need.toolchain.name.clone(),
        title: need.toolchain.to_string(),
        candidates: toolchain::candidates(matrix, &need, &environments, Purpose::Diagnose),
    };
    Ok(toolchain::needs(&plan.packages).into_iter().map(examine).collect())
}

fn render(diagnosis: &Diagnosis) -> String {
    let row = |label: &str, text: String| vec![label.to_owned(), text];
    let mut rows: Vec<_> =
        diagnosis.examination.rows().into_iter().map(|(label, text)| row(label, text)).collect();
    let Limits { cores, memory_mib } = diagnosis.limits;
    rows.push(row("limits", format!("{}, {memory_mib} MiB of memory", term::count(cores, "core"))));
    rows.push(row("cache", diagnosis.cache.display().to_string()));
    rows.push(row("toolchains", diagnosis.toolchains_dir.display().to_string()));

    let mut blocks = vec![format!("This PC\n{}", term::table("  ", &rows))];
    for toolchain in &diagnosis.toolchains {
        let mut rows: Vec<Vec<String>> = toolchain.candidates.iter().map(candidate_row).collect();
        if !toolchain.candidates.iter().any(|candidate| candidate.taken) {
            rows.push(row(
                "problem",
                "no compiler fits; install one and name it with --toolchain PATH".into(),
            ));
        }
        blocks.push(format!("Toolchain {}\n{}", toolchain.title, term::table("  ", &rows)));
    }
    blocks.join("\n\n")
}

fn candidate_row(candidate: &Candidate) -> Vec<String> {
    let label = if candidate.taken { "taken" } else { "not taken" };
    let name = candidate.compiler.as_ref().map(|name| format!("{name} at ")).unwrap_or_default();
    let path = match &candidate.path {
        Some(path) => path.display().to_string(),
        None => "the locked build".into(),
    };
    vec![label.to_owned(), format!("{name}{path}: {}", candidate.reason)]
}
