//! `fatship lock`.

use std::process::ExitCode;

use anyhow::Result;
use fatship_gpu::Platform;
use serde_json::json;

use super::options::Global;
use crate::installer::updater;
use crate::plan::Package;
use crate::project::{Project, Selectors};
use crate::term::{self, Problems};
use crate::toolchain::install::lock::Environment;
use crate::toolchain::install::{Environments, Network, conda};
use crate::{engine, source, toolchain};

#[derive(clap::Args)]
pub struct Args {
    /// Move to the newest builds and commits that the matrix allows
    #[arg(long)]
    update: bool,
    /// Lock for these kinds of host, such as windows-x86_64 [default: this one]
    #[arg(long, value_name = "PLATFORM", value_delimiter = ',')]
    host: Vec<Platform>,
    /// Print the packages for this request; a fatship that was compiled without the solver asks that
    #[arg(long, hide = true, value_name = "JSON")]
    solve: Option<String>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    if let Some(request) = &args.solve {
        let answer = conda::solve(&serde_json::from_str(request)?);
        let answer = answer.map_err(|error| Problems::of(&error).in_one_line());
        term::json_text(serde_json::to_string(&answer)?);
        return Ok(ExitCode::SUCCESS);
    }
    let mut project = Project::open(global.matrix(), &Selectors::default())?;
    pin_sources(&project, args.update)?;
    let mut hosts: Vec<Option<Platform>> = args.host.iter().copied().map(Some).collect();
    if hosts.is_empty() {
        hosts.push(Platform::host());
    }
    let mut pinned = Vec::new();
    for host in hosts {
        project.selection.host = host;
        pinned.extend(pin_toolchains(&project, args.update)?);
    }
    global.print(&json!({ "environments": pinned }), || table(&pinned))?;
    Ok(ExitCode::SUCCESS)
}

fn pin_sources(project: &Project, update: bool) -> Result<()> {
    let matrix = &project.matrix;
    let environments = Environments::open(&matrix.dir, Network::default())?;
    let plan = project.plan()?;
    let used: Vec<_> =
        plan.packages.iter().flat_map(|package| package.git_sources(matrix)).collect();
    for git in &used {
        source::commit(matrix, git, &environments, update)?;
    }
    environments
        .retain_sources(|old| used.iter().any(|git| git.url == old.git && git.rev == old.rev))
}

/// Pins what the selection's host may install.
fn pin_toolchains(project: &Project, update: bool) -> Result<Vec<Environment>> {
    let host = project.selection.host;
    let matrix = &project.matrix;
    let plan = project.plan()?;
    let packages: Vec<&Package> =
        plan.packages.iter().filter(|package| package.builds_here()).collect();
    let mut engine_requests = engine::of(matrix).requests(&packages)?;
    if let Some(scripts) = &matrix.installer.scripts {
        let mut platforms: Vec<_> = plan.packages.iter().map(|package| package.platform).collect();
        platforms.retain(|platform| scripts.updaters.iter().all(|(named, _)| named != platform));
        if !platforms.is_empty() {
            engine_requests.extend(updater::Source::unpack()?.requests(&platforms, host)?);
        }
    }
    let mut environments = Environments::open(&matrix.dir, Network::default())?;
    environments.host = host;
    toolchain::pin_all(matrix, &packages, engine_requests, &environments, update)
}

fn table(pinned: &[Environment]) -> String {
    let row = |entry: &Environment| {
        vec![entry.name.clone(), entry.host.clone(), term::count(entry.packages.len(), "package")]
    };
    term::table("", &pinned.iter().map(row).collect::<Vec<_>>())
}
