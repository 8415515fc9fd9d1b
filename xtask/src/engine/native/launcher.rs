//! Runs a build tool whose compiles go through `fatship launch` and the caches.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Backend, join};

use super::{bridge, ccache};
use crate::cache::disk::Disk;
use crate::cache::layout::{CACHE_VARIABLE, Layout};
use crate::compile::{Context, Tally};
use crate::launch::counts::{self, Counts};
use crate::plan::Package;
use crate::util::process::Tool;
use crate::{derive, launch, term};

/// All that decides which of a package's code may be derived, if any may be.
///
/// A build tool would keep an object that was derived, and now must be compiled or checked.
pub fn state_of_deriving(context: &Context, package: &Package) -> Result<Option<String>> {
    if package.backend != Backend::Hip {
        return Ok(None);
    }
    let derive::Options { derives, verifies } = context.derive;
    let refutations = join(derive::refutations(&Disk::new(&Layout::find()?)));
    Ok(Some(format!("{derives} {verifies} {refutations}")))
}

/// The warning for a build that is run again because that state has changed.
pub const CLASS_TURNED_OFF: &str =
    "a class of sibling archs was turned off, so what was derived in it is compiled";

/// What the launchers of one package's build must know.
pub struct Launcher<'a> {
    pub context: &'a Context<'a>,
    pub ccache: Option<&'a Path>,
    /// The folder that is built into.
    pub tree: &'a Path,
    /// The file in which they count their work.
    pub counts: PathBuf,
    /// How many compiles may run at once, or 0 if the build tool alone decides.
    pub slots: usize,
}

impl Launcher<'_> {
    /// Gives `run` the build tool with the launcher's variables. ccache can reach the shared cache meanwhile.
    pub fn run<T>(&self, tool: Tool, run: impl FnOnce(Tool) -> Result<T>) -> Result<T> {
        let _ = std::fs::remove_file(&self.counts);
        let tool = self.with_variables(tool)?;
        let Some(remote) = self.context.remote else { return run(tool) };
        let result = match self.ccache {
            Some(_) => bridge::serve(remote, |address| {
                run(tool.envs(ccache::remote_variables(address, remote.is_writable())))
            }),
            None => run(tool),
        };
        remote.repeat_warning();
        result
    }

    fn with_variables(&self, tool: Tool) -> Result<Tool> {
        let Context { derive, remote, only_archs, .. } = self.context;
        // The launcher runs in the tree, from where a relative folder would be another.
        let mut tool = derive
            .pass_to(tool)
            .env(counts::VARIABLE, &self.counts)
            .env(CACHE_VARIABLE, Layout::find()?.root)
            .env(launch::slots::VARIABLE, self.slots.to_string());
        if let Some(remote) = remote {
            tool = remote.pass_to(tool);
        }
        if let Some(ccache) = self.ccache {
            tool = tool.envs(ccache::variables(ccache, self.tree)?);
        }
        let only: Vec<String> = only_archs.iter().map(ToString::to_string).collect();
        Ok(tool.env(launch::ONLY_ARCHS_VARIABLE, only.join(",")))
    }

    /// Says what the last run's launchers did, and returns their counts of device code.
    pub fn report(&self, package: &str) -> Tally {
        let counts = Counts::read(&self.counts);
        if self.counts.exists() {
            for line in counts.lines(self.context.explain) {
                term::step("Launched", line);
            }
        }
        if let Some(why) = counts.why_mostly_unsplit() {
            term::warn(format_args!(
                "most HIP compiles of {package} were not split by arch, because of {why}; so a changed arch list compiles every arch again"
            ));
        }
        counts.tally()
    }
}
