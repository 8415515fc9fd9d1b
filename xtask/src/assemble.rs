//! Puts one package's files on a stage and describes them in its manifest.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Arch, Image, join};
use fatship_packaging::build::{Role, Stage};
use fatship_packaging::{Compiler, Component, Engine, Fatbin, Manifest};

use crate::compile::{self, Objects, fatbins};
use crate::engine::cargo::Program;
use crate::plan::Package;
use crate::problem::Problem;
use crate::tool::Tool;

/// The state of the source, as git knows it.
pub struct Revision {
    commit: Option<String>,
    dirty: bool,
}

impl Revision {
    pub fn of(dir: &Path) -> Self {
        let git = |args: &[&str]| Tool::new("git").dir(dir).args(args).read().ok();
        let commit = git(&["rev-parse", "HEAD"]).map(|commit| commit.trim().to_owned());
        let changes =
            git(&["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]);
        Self { dirty: commit.is_some() && changes.is_some_and(|list| !list.is_empty()), commit }
    }
}

pub struct Assembler<'a> {
    pub context: &'a compile::Context<'a>,
    pub objects: &'a Objects<'a>,
    pub revision: Revision,
}

impl Assembler<'_> {
    pub fn stage(
        &self,
        package: &Package,
        program: Option<&Program>,
        stage: &mut Stage,
    ) -> Result<Manifest> {
        let product = self.context.matrix.product.clone();
        let mut manifest =
            Manifest::new(product, package.platform, package.backend, &package.variant);
        (manifest.commit, manifest.dirty) = (self.revision.commit.clone(), self.revision.dirty);
        manifest.defines = package.defines.clone();
        if let Some(program) = program {
            stage.add(&program.name, Role::Program, program.bytes.as_slice())?;
            manifest.engine = Some(Engine::new(program.name.clone()));
        }
        for decision in &package.components {
            let mut staged = Vec::new();
            for source in self.context.sources.of(decision.name).iter().filter(|_| decision.enabled)
            {
                let fatbin = fatbins::make(
                    self.context,
                    self.objects,
                    decision,
                    source,
                    package.platform.os(),
                )?;
                stage.add(&fatbin.path, Role::Data, fatbin.bytes.as_slice())?;
                staged.push(Fatbin { path: fatbin.path, images: fatbin.images });
            }
            manifest.components.push(Component {
                name: decision.name.to_owned(),
                required: decision.required,
                fallback: decision.fallback.map(str::to_owned),
                archs: decision.archs.clone(),
                dropped: decision.dropped.clone(),
                fatbins: staged,
            });
        }
        let used =
            |name: &&str| package.compiled().any(|c| c.toolchain.is_some_and(|t| t.name == *name));
        for (name, compiler) in self.context.compilers.iter().filter(|(name, _)| used(name)) {
            let (kind, compiler) = (compiler.kind().to_string(), compiler.to_string());
            manifest.toolchains.push(Compiler { name: (*name).to_owned(), kind, compiler });
        }

        manifest.images = highest_floors(
            manifest.components.iter().flat_map(|c| &c.fatbins).flat_map(|f| &f.images),
        );
        manifest.archs = manifest.images.iter().map(|image| image.arch.clone()).collect();
        let missing: Vec<&Arch> =
            package.archs.iter().filter(|arch| !manifest.archs.contains(arch)).collect();
        if !missing.is_empty() {
            let problem =
                Problem::new(format!("{} would hold no code for {}", package.name, join(missing)));
            return Err(problem.help("`fatship plan` shows why each component drops it").into());
        }
        manifest.files = stage.files()?;
        Ok(manifest)
    }
}

/// One image for each arch: the one that asks most of the driver.
fn highest_floors<'a>(images: impl Iterator<Item = &'a Image>) -> Vec<Image> {
    let mut highest: BTreeMap<&Arch, &Image> = BTreeMap::new();
    for image in images {
        highest.entry(&image.arch).and_modify(|known| *known = image.max(known)).or_insert(image);
    }
    highest.into_values().cloned().collect()
}
