//! The compile step of one package's build: Ninja, with the launcher and the caches behind it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::log::{FailedStep, Log};
use super::steps::Steps;
use super::tree::Tree;
use super::{bridge, ccache, failure};
use crate::cache::disk::Disk;
use crate::cache::layout::{CACHE_VARIABLE, Layout};
use crate::compile::{Context, Tally};
use crate::launch::counts::{self, Counts};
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

    /// Ninja, with all that the launcher must know. That counts its work in the file `counted`.
    fn ninja_with_launcher(&self, tree: &Tree, counted: &Path) -> Result<Tool> {
        let Context { derive, remote, only_archs, .. } = self.context;
        // The launcher runs in the tree, from where a relative folder would be another.
        let mut ninja = derive
            .hand_on(self.ninja(tree))
            .env(counts::VARIABLE, counted)
            .env(CACHE_VARIABLE, Layout::find()?.root);
        if let Some(remote) = remote {
            ninja = remote.hand_on(ninja);
        }
        if let Some(ccache) = self.ccache {
            ninja = ninja.envs(ccache::variables(ccache, &tree.build)?);
        }
        let only: Vec<String> = only_archs.iter().map(ToString::to_string).collect();
        Ok(ninja.env(launch::ONLY_ARCHS_VARIABLE, only.join(",")))
    }

    /// Builds the targets, while ccache can reach the shared cache.
    fn run_ninja(
        &self,
        ninja: &Tool,
        targets: &BTreeSet<String>,
        log: &mut Log,
    ) -> Result<Result<(), FailedStep>> {
        let targets = Vec::from_iter(targets);
        let mut run = |ninja: Tool| {
            for batch in targets.chunks(MAX_TARGETS) {
                if let Err(failed) = log.run(&ninja.clone().args(batch))? {
                    return Ok(Err(failed));
                }
            }
            Ok(Ok(()))
        };
        match self.context.remote.filter(|_| self.ccache.is_some()) {
            Some(remote) => bridge::serve(remote, |address| {
                run(ninja.clone().envs(ccache::remote_variables(address, remote.is_writable())))
            }),
            None => run(ninja.clone()),
        }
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
        let counted = tree.log.with_file_name("launch.json");
        let disk = Disk::new(&Layout::find()?);
        // The memory of a compile that takes no slot would not be counted.
        let slots = if launch::has_unlaunched_device_code(commands) { 0 } else { jobs };
        let ninja = self.ninja_with_launcher(tree, &counted)?;
        let ninja = ninja.env(launch::slots::VARIABLE, slots.to_string()).arg(format!("-j{jobs}"));
        let result = loop {
            let _ = std::fs::remove_file(&counted);
            let refutations = derive::refutations(&disk);
            let result = self.run_ninja(&ninja, targets, log)?;
            if result.is_err() || derive::refutations(&disk) == refutations {
                break result;
            }
            term::warn(
                "a class of sibling archs was turned off, so what was derived in it is compiled",
            );
            self.ninja(tree).args(["-t", "clean"]).read()?;
        };
        if let Some(remote) = self.context.remote {
            remote.repeat_warning();
        }
        tree.built(&self.ninja(tree).args(["-t", "deps"]).read()?, &self.hashes)?;
        if let Err(failed) = result {
            let memory_mib = self.engine.memory_mib;
            let problem = failure::of_build(self.package, &failed, &tree.log, jobs, memory_mib);
            return Err(self.fail(problem));
        }
        let counts = Counts::read(&counted);
        if counted.exists() {
            for line in counts.lines(self.context.explain) {
                term::step("Launched", line);
            }
        }
        if let Some(why) = counts.why_mostly_unsplit() {
            term::warn(format_args!(
                "most HIP compiles of {name} were not split by arch, because of {why}; so a changed arch list compiles every arch again"
            ));
        }
        Ok(counts.tally())
    }
}
