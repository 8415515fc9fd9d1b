//! The compile step of one package's build: Ninja, with the launcher and the caches behind it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::failure;
use super::log::{FailedStep, Log};
use super::steps::Steps;
use super::tree::Tree;
use crate::cache::Layout;
use crate::cache::disk::Disk;
use crate::compile::Tally;
use crate::engine::native::launcher::{CLASS_TURNED_OFF, Launcher};
use crate::util::process::Tool;
use crate::{derive, launch, term};

/// How many targets fit on one command line, which is short on Windows.
const MAX_TARGETS: usize = if cfg!(windows) { 120 } else { 2000 };

impl Steps<'_> {
    /// The objects that the targets need, and that the launcher compiles for one of the context's archs.
    pub fn hip_objects(&self, tree: &Tree, commands: &str) -> Result<BTreeSet<String>> {
        #[derive(serde::Deserialize)]
        struct Compile {
            command: String,
            output: String,
        }
        let needed: BTreeSet<&str> = commands.lines().collect();
        let all: Vec<Compile> =
            serde_json::from_str(&self.ninja(tree).args(["-t", "compdb"]).read()?)?;
        let is_wanted = |Compile { command, .. }: &Compile| {
            let archs = launch::archs_in(command);
            needed.contains(command.as_str())
                && archs.iter().any(|arch| self.context.compiles(arch))
        };
        Ok(all.into_iter().filter(is_wanted).map(|compile| compile.output).collect())
    }

    pub fn compile(
        &self,
        tree: &mut Tree,
        log: &mut Log,
        jobs: usize,
        targets: &BTreeSet<String>,
        commands: &str,
    ) -> Result<Tally> {
        let name = &self.package.name;
        let path = tree.log.display();
        term::step("Building", format_args!("{name}, {jobs} at a time; the log is {path}"));
        let disk = Disk::new(&Layout::find()?);
        let launcher = Launcher {
            context: self.context,
            ccache: self.ccache,
            tree: &tree.build.clone(),
            counts: tree.counts.clone(),
            // The memory of a compile that takes no slot would not be counted.
            slots: if launch::has_unlaunched_device_code(commands) { 0 } else { jobs },
        };
        let ninja = self.ninja(tree).arg(format!("-j{jobs}"));
        let result = loop {
            let refutations = derive::refutations(&disk);
            let result = launcher.run(ninja.clone(), |ninja| build(&ninja, targets, log))?;
            if result.is_err() || derive::refutations(&disk) == refutations {
                break result;
            }
            term::warn(CLASS_TURNED_OFF);
            self.ninja(tree).args(["-t", "clean"]).read()?;
        };
        tree.built(&self.ninja(tree).args(["-t", "deps"]).read()?, &self.hashes)?;
        if let Err(failed) = result {
            let memory_mib = self.engine.memory_mib;
            let problem = failure::of_build(self.package, &failed, &tree.log, jobs, memory_mib);
            return Err(self.fail(problem));
        }
        Ok(launcher.report(name))
    }
}

fn build(
    ninja: &Tool,
    targets: &BTreeSet<String>,
    log: &mut Log,
) -> Result<Result<(), FailedStep>> {
    for batch in Vec::from_iter(targets).chunks(MAX_TARGETS) {
        if let Err(failed) = log.run(&ninja.clone().args(batch))? {
            return Ok(Err(failed));
        }
    }
    Ok(Ok(()))
}
