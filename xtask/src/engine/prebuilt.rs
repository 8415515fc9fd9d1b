//! Takes an engine from a folder that the user's own scripts have built.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_packaging::Cpu;
use fatship_packaging::build::COMPILE_COMMANDS;

use super::contents::Contents;
use super::cpu_floor;
use super::interface::{Builder, Engine};
use crate::matrix::{Matrix, PrebuiltEngine};
use crate::plan::Package;
use crate::term::{self, Problem};
use crate::toolchain::install::Environments;

#[derive(Clone, Copy)]
pub struct Prebuilt<'a> {
    pub matrix: &'a Matrix,
    pub settings: &'a PrebuiltEngine,
}

impl Prebuilt<'_> {
    fn folder(&self, package: &Package) -> PathBuf {
        self.matrix.dir.join(package.fill(&self.settings.path).value)
    }

    /// The CPU that the code needs, if the build has left a record of its commands.
    fn cpu_floor(&self, package: &Package, dir: &Path) -> Result<Option<Cpu>> {
        let record = match &self.settings.compile_commands {
            Some(named) => Some(self.matrix.dir.join(package.fill(named).value)),
            None => {
                let mut usual = dir.ancestors().take(2).map(|dir| dir.join(COMPILE_COMMANDS));
                usual.find(|record| record.is_file())
            }
        };
        let Some(record) = record else {
            cpu_floor::note_if_unknown(package);
            return Ok(None);
        };
        let name = record.strip_prefix(&self.matrix.dir).unwrap_or(&record).display().to_string();
        cpu_floor::of_record(package, &name, &record)
    }
}

impl Engine for Prebuilt<'_> {
    fn missing_input(&self, package: &Package) -> Option<String> {
        let dir = self.folder(package);
        (!dir.is_dir()).then(|| format!("its prebuilt engine is not in {}", dir.display()))
    }

    fn packaged_folder(&self, package: &Package) -> Option<PathBuf> {
        Some(self.folder(package))
    }

    fn open<'a>(&'a self, _: &'a Environments) -> Result<Box<dyn Builder + 'a>> {
        Ok(Box::new(*self))
    }
}

impl Builder for Prebuilt<'_> {
    fn add_inputs(&self, package: &Package, contents: &mut Contents) -> Result<()> {
        let dir = self.folder(package);
        let span = self.settings.path.span.clone();
        if contents.bundle.add("", &dir, false)? == 0 {
            let problem = Problem::new(format!("{} has no files", dir.display()));
            let problem = problem.help("build the engine into it first").at(span);
            return Err(self.matrix.error([problem]));
        }
        for (link, target) in contents.bundle.links_out_of(&dir) {
            term::warn(format_args!(
                "{} is a link out of the prebuilt folder, so {} is shipped in its place",
                link.display(),
                target.display()
            ));
        }
        contents.bundle.raise_cpu_floor(self.cpu_floor(package, &dir)?);

        let unclear = |problem: Problem| {
            problem.help("name it: `prebuilt: { path: …, program: … }`").at(span)
        };
        contents
            .choose_program(self.settings.program.as_ref(), &dir.display().to_string(), unclear)
            .map_err(|problem| self.matrix.error([problem]))
    }
}
