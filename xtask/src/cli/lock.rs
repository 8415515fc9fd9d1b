//! `fatship lock`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::options::Global;
use crate::installer::updater;
use crate::plan::Package;
use crate::project::{Project, Selectors};
use crate::term::{self, Problems};
use crate::toolchain::install::lock::Environment;
use crate::toolchain::install::{Environments, Network, conda};
use crate::{engine, toolchain};

#[derive(clap::Args)]
pub struct Args {
    /// Move to the newest builds that the matrix allows
    #[arg(long)]
    update: bool,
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
    let project = Project::open(global.matrix(), &Selectors::default())?;
    let matrix = &project.matrix;
    let plan = project.plan()?;
    let packages: Vec<&Package> =
        plan.packages.iter().filter(|package| package.builds_here()).collect();
    let mut engine_requests = engine::of(matrix).requests(&packages)?;
    if let Some(scripts) = &matrix.installer.scripts {
        let mut platforms: Vec<_> = plan.packages.iter().map(|package| package.platform).collect();
        platforms.retain(|platform| scripts.updaters.iter().all(|(named, _)| named != platform));
        if !platforms.is_empty() {
            engine_requests.extend(updater::Source::unpack()?.requests(&platforms)?);
        }
    }
    let environments = Environments::open(&matrix.dir, Network::default())?;
    let pinned =
        toolchain::pin_all(matrix, &packages, engine_requests, &environments, args.update)?;
    global.print(&json!({ "environments": pinned }), || table(&pinned))?;
    Ok(ExitCode::SUCCESS)
}

fn table(pinned: &[Environment]) -> String {
    let row = |entry: &Environment| {
        vec![entry.name.clone(), entry.host.clone(), term::count(entry.packages.len(), "package")]
    };
    term::table("", &pinned.iter().map(row).collect::<Vec<_>>())
}
