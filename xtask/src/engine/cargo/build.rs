//! One run of `cargo build`.

use std::ffi::{OsStr, OsString};
use std::process::{Output, Stdio};

use anyhow::{Context, Result};

use super::failure;
use super::folder::Folder;
use super::job::Job;
use super::messages::Messages;
use super::product::Product;
use super::project::Project;
use super::target::remap;
use super::workspace::cargo_home;
use super::wrappers::CALLERS_VARIABLE;
use crate::compile::Tally;
use crate::engine::native::launcher::{CLASS_TURNED_OFF, Launcher, state_of_deriving};
use crate::term;
use crate::util::process::Tool;

/// The memory that one rustc is taken to need.
const RUSTC_MEMORY_MIB: u64 = 1024;

/// Builds a package's programs. Returns them, and the counts of the device code that was compiled.
pub fn run(project: &Project, job: &Job) -> Result<(Product, Tally)> {
    let Job { context, package, target, target_dir, .. } = job;
    let has_own_kernels = project.settings.has_own_kernels;
    let ccache = if has_own_kernels { project.ccache() } else { None };
    let log = target_dir.join("build.log");
    if has_own_kernels {
        term::step("Building", format_args!("{}; the log is {}", package.name, log.display()));
    } else {
        term::step("Building", format_args!("{} for {}", job.selection.bins[0], package.platform));
    }
    let mut folder = Folder::open(target_dir, &target.triple, &project.workspace.root)?;
    let _bar = term::busy("Building", "the engine, with cargo");

    let slots = context.limits.workers(project.settings.memory_mib);
    let counts = target_dir.join("launch.json");
    let launcher = Launcher { context, ccache, tree: target_dir, counts, slots };
    let cargo = command(project, job, slots)?.env(CALLERS_VARIABLE, folder.callers_file());
    let for_target = target_dir.join(&target.triple);
    let deriving = || if has_own_kernels { state_of_deriving(context, package) } else { Ok(None) };
    let messages = loop {
        let state = deriving()?;
        let mut inputs = job.inputs.clone();
        inputs.facts.extend(state.clone().map(|state| ("deriving".to_owned(), state)));
        folder.switch_to(&inputs.fingerprint())?;

        let output = launcher.run(cargo.clone(), |cargo| into_log(&cargo, &log))?;
        let messages = Messages::read(&output.stdout, &for_target);
        folder.built(&messages)?;
        if !output.status.success() {
            let text = String::from_utf8_lossy(&fs_err::read(&log)?).into_owned();
            return Err(failure::explain(package, output.status, &text, &log).into());
        }
        if deriving()? == state {
            break messages;
        }
        term::warn(CLASS_TURNED_OFF);
    };
    let units = launcher.report(&package.name);

    let Job { selection, plan, .. } = job;
    let mut product = Product::collect(
        context.matrix,
        package,
        &selection.bins,
        &plan.files,
        &messages,
        &for_target,
    )?;
    product.crates.push(project.rust.dependency());
    Ok((product, units))
}

fn command(project: &Project, job: &Job, compiles: usize) -> Result<Tool> {
    let Job { context, selection, target, target_dir, .. } = job;
    let jobs = context.limits.workers(RUSTC_MEMORY_MIB).to_string();
    let cargo = project
        .cargo("build")
        .args(["--release", "--message-format=json-render-diagnostics"])
        .args(&selection.args)
        .args(selection.bins.iter().map(|bin| format!("--bin={bin}")))
        .args(["--target", &target.triple, "--jobs", &jobs])
        .arg("--target-dir")
        .arg(target_dir)
        .args(&target.cargo_args)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", rustflags(project, job))
        .env("CARGO_INCREMENTAL", "0")
        // cudaforge would leave half of the cores idle.
        .env("CUDAFORGE_THREADS", compiles.to_string())
        .envs(target.env.iter().cloned());
    job.inputs.apply(cargo)
}

fn rustflags(project: &Project, Job { target, target_dir, .. }: &Job) -> OsString {
    // The last prefix that matches wins, so folders that may lie inside the workspace come after it.
    let mut flags = vec![remap(&project.workspace.root, "/source"), remap(target_dir, "/target")];
    flags.extend(cargo_home().map(|home| remap(&home, "/cargo")));
    flags.extend(target.folders.iter().map(|(folder, name)| remap(folder, name)));
    flags.extend_from_slice(&target.rustflags);
    flags.join(OsStr::new("\x1f"))
}

/// Runs cargo to its end. What it prints for people goes into the log as it comes.
fn into_log(cargo: &Tool, log: &std::path::Path) -> Result<Output> {
    let log = fs_err::File::create(log)?.into_file();
    cargo.command()?.stdin(Stdio::null()).stderr(log).output().context("cannot run cargo")
}
