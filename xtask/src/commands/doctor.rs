//! `fatship doctor`: what this PC has, and what a build would take. It installs nothing.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_updater::doctor::Examination;
use serde::Serialize;

use super::project::Project;
use crate::cli::{Cli, Doctor};
use crate::compile::jobs::Limits;
use crate::plan::hosts;
use crate::toolchain::environments::Environments;
use crate::toolchain::{self, Candidate, Purpose};
use crate::{files, matrix, ui};

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    examination: Examination,
    limits: Limits,
    cache: PathBuf,
    toolchains_dir: PathBuf,
    toolchains: Vec<Toolchain>,
}

#[derive(Serialize)]
struct Toolchain {
    name: String,
    #[serde(skip)]
    title: String,
    candidates: Vec<Candidate>,
}

pub fn run(cli: &Cli, args: &Doctor) -> Result<ExitCode> {
    let has_matrix = cli.matrix.is_some() || matrix::find()?.is_some();
    let mut report = Report {
        examination: Examination::new(None),
        limits: Limits::detect(None),
        cache: files::cache_dir()?,
        toolchains_dir: files::toolchains_dir()?,
        toolchains: Vec::new(),
    };
    if has_matrix {
        // What this PC has is worth knowing whatever is wrong in the matrix.
        let show = |_: &anyhow::Error| {
            if !cli.json {
                ui::out(render(&report));
            }
        };
        report.toolchains = toolchains(cli, args).inspect_err(show)?;
    }
    if cli.json {
        ui::json(&report)?;
    } else {
        ui::out(render(&report));
    }
    let ready =
        report.toolchains.iter().all(|toolchain| toolchain.candidates.iter().any(|c| c.taken));
    Ok(if ready { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn toolchains(cli: &Cli, args: &Doctor) -> Result<Vec<Toolchain>> {
    let project = Project::open(cli, &args.selectors)?;
    let (matrix, mut plan) = (&project.matrix, project.plan()?);
    // This PC is not at fault for having no Xcode, if that package takes a Mac anyway.
    plan.packages
        .retain(|package| package.cmake.is_none() || hosts::obstacle(matrix, package).is_none());
    let environments = Environments::open(&matrix.dir, args.network.offline, args.network.locked)?;
    let examine = |need: toolchain::Need| Toolchain {
        name: need.toolchain.name.clone(),
        title: need.toolchain.to_string(),
        candidates: toolchain::candidates(matrix, &need, &environments, Purpose::Report),
    };
    Ok(toolchain::needs(&plan.packages).into_iter().map(examine).collect())
}

fn render(report: &Report) -> String {
    let row = |label: &str, text: String| vec![label.to_owned(), text];
    let mut rows: Vec<_> =
        report.examination.rows().into_iter().map(|(label, text)| row(label, text)).collect();
    let Limits { cores, memory_mib } = report.limits;
    rows.push(row("limits", format!("{}, {memory_mib} MiB of memory", ui::count(cores, "core"))));
    rows.push(row("cache", report.cache.display().to_string()));
    rows.push(row("toolchains", report.toolchains_dir.display().to_string()));

    let mut blocks = vec![format!("This PC\n{}", ui::table("  ", &rows))];
    for toolchain in &report.toolchains {
        let candidate = |c: &Candidate| {
            let path = c
                .path
                .as_ref()
                .map_or("the locked build".into(), |path| path.display().to_string());
            let name = c.compiler.as_ref().map(|name| format!("{name} at ")).unwrap_or_default();
            row(if c.taken { "taken" } else { "not taken" }, format!("{name}{path}: {}", c.reason))
        };
        let mut rows: Vec<Vec<String>> = toolchain.candidates.iter().map(candidate).collect();
        if !toolchain.candidates.iter().any(|c| c.taken) {
            rows.push(row(
                "problem",
                "no compiler fits; install one and name it with --toolchain PATH".into(),
            ));
        }
        blocks.push(format!("Toolchain {}\n{}", toolchain.title, ui::table("  ", &rows)));
    }
    blocks.join("\n\n")
}
