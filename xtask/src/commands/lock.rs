//! `fatship lock`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anyhow::Result;

use super::project::Project;
use crate::cli::{Cli, Lock, Selectors};
use crate::engine::cmake;
use crate::engine::target::{self, Rust};
use crate::plan::hosts;
use crate::problem::Problems;
use crate::toolchain::environments::{Environments, Request};
use crate::toolchain::host;
use crate::{toolchain, ui};

pub fn run(cli: &Cli, args: &Lock) -> Result<ExitCode> {
    let project = Project::open(cli, &Selectors::default())?;
    let (matrix, plan) = (&project.matrix, project.plan()?);
    let packages = plan.packages.iter();
    let buildable = packages.filter(|package| hosts::obstacle(matrix, package).is_none());
    let installed = matrix.toolchains.iter().filter(|toolchain| toolchain.path.is_none());
    let mut requests: Vec<Request> = installed.filter_map(Request::compiler).collect();
    if let Some(engine) = matrix.cargo_engine() {
        let rust = Rust::find(&engine.path)?;
        requests.extend(
            buildable.clone().flat_map(|package| target::requests(package.platform, &rust)),
        );
    }
    if matrix.cmake_engine().is_some() {
        requests.extend(cmake::requests(matrix));
    }
    requests.extend(buildable.clone().flat_map(host::requests));
    let requests: BTreeMap<&String, &Request> =
        requests.iter().map(|request| (&request.name, request)).collect();

    let environments = Environments::open(&matrix.dir, false, false)?;
    let mut pinned = requests
        .values()
        .map(|request| environments.pin(request, args.update))
        .collect::<Result<Vec<_>>>()?;
    // Two toolchains may have the same wheels, which are updated once.
    let mut updated = BTreeSet::new();
    for need in toolchain::needs(buildable) {
        let Some(sdk) = need.wheels(matrix, &environments).transpose()? else { continue };
        let is_first = updated.insert(sdk.name.clone());
        let entries = match sdk.pin(args.update && is_first) {
            // The machine's own ROCm may be all that this project ever uses.
            Err(error) if need.toolchain.is_rocm_without_wheels() => {
                let why = Problems::of(&error);
                ui::warn(format_args!("toolchain {} is not locked: {why}", need.toolchain));
                continue;
            }
            entries => entries?,
        };
        for entry in entries {
            pinned.retain(|other| other.name != entry.name);
            pinned.push(entry);
        }
    }
    if cli.json {
        ui::json(&serde_json::json!({ "environments": pinned }))?;
    } else {
        let rows = pinned
            .iter()
            .map(|e| vec![e.name.clone(), e.host.clone(), ui::count(e.packages.len(), "package")]);
        ui::out(ui::table("", &rows.collect::<Vec<_>>()));
    }
    Ok(ExitCode::SUCCESS)
}
