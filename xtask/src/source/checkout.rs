//! Checks out a commit of a git repository, with its submodules.
//!
//! A repository keeps one folder from commit to commit. The next tag then takes a small fetch, and
//! the engine's own build system decides what to compile again.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use fatship_packaging::Digest;

use super::slot::Slot;
use crate::matrix::source::Address;
use crate::term::{self, Problem};
use crate::util::files;
use crate::util::git::git;
use crate::util::process::{self, Tool};

struct Checkout {
    url: String,
    commit: String,
    dir: PathBuf,
}

/// Each checkout that this program uses.
static CHECKED_OUT: Mutex<Vec<Checkout>> = Mutex::new(Vec::new());

/// The folder that holds the commit until this program ends.
pub fn of(address: &Address, commit: &str, offline: bool) -> Result<PathBuf> {
    let url = &address.text;
    let mut checked_out = CHECKED_OUT.lock().unwrap_or_else(PoisonError::into_inner);
    let of_repository: Vec<_> =
        checked_out.iter().filter(|checkout| checkout.url == *url).collect();
    if let Some(checkout) = of_repository.iter().find(|checkout| checkout.commit == commit) {
        return Ok(checkout.dir.clone());
    }
    // A second commit of the same repository needs a folder of its own.
    let key = Digest::of(format!("{url} {}", of_repository.len()).as_bytes());
    let slot = Slot::open(key, url)?;
    if slot.content() != commit {
        if offline && !address.is_local {
            let problem =
                Problem::new(format!("{commit} of {url} is not fetched, and --offline was given"));
            return Err(problem.help("run once without --offline").into());
        }
        let _unused = slot.wait_until_unused(url)?;
        term::step("Fetching", format_args!("{url} at {commit}"));
        let _bar = term::busy("Fetching", url);
        update(&slot, address, commit)?;
    }
    slot.keep()?;
    checked_out.push(Checkout {
        url: url.clone(),
        commit: commit.to_owned(),
        dir: slot.dir.clone(),
    });
    Ok(slot.dir.clone())
}

fn update(slot: &Slot, address: &Address, commit: &str) -> Result<()> {
    let dir = &slot.dir;
    let url = address.text.as_str();
    let run = |args: &[&str]| run(configured(dir, address).args(args), url, commit);
    // A run that was killed may have left git's own locks behind, so its folder is not used.
    let is_whole = !slot.content().is_empty();
    slot.set_content("")?;
    if is_whole {
        run(&["fetch", "--quiet", "--force", "--tags", "--prune", "--prune-tags", "origin"])?;
    } else {
        files::remove_folder(dir)?;
        fs_err::create_dir_all(dir)?;
        // This takes all the commits, from which a version is counted, but no earlier files.
        run(&[
            "clone",
            "--quiet",
            "--no-checkout",
            "--filter=tree:0",
            "--origin=origin",
            "--",
            url,
            ".",
        ])?;
    }
    // A commit that is on no branch, as a pull request's, must be asked for by itself.
    if run(&["cat-file", "-e", commit]).is_err() {
        run(&["fetch", "--quiet", "origin", commit])?;
    }
    run(&["checkout", "--quiet", "--force", "--detach", commit])?;
    run(&["clean", "--quiet", "-ffdx"])?;
    run(&["submodule", "--quiet", "sync", "--recursive"])?;
    run(&["submodule", "--quiet", "update", "--init", "--force", "--recursive"])?;
    run(&["submodule", "--quiet", "foreach", "--recursive", "git clean --quiet -ffdx"])?;
    slot.set_content(commit)
}

/// git, with the settings that give every machine the same files.
fn configured(dir: &Path, address: &Address) -> Tool {
    let mut settings = vec!["core.autocrlf=false", "core.longpaths=true", "gc.autoDetach=false"];
    if address.is_local {
        // Only a repository that is on this machine may have its submodules here too.
        settings.push("protocol.file.allow=always");
    }
    git(dir).args(settings.into_iter().flat_map(|setting| ["-c", setting]))
}

fn run(command: Tool, url: &str, commit: &str) -> Result<()> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    let problem =
        Problem::new(format!("git cannot fetch {commit} of {url}")).output(process::text(&output));
    Err(problem
        .help("check the address; if that commit is gone, run `fatship lock --update`")
        .into())
}
