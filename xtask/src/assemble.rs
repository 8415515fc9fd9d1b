//! Puts one package's files on a stage, audits them, and describes them in its manifest.

use std::path::Path;

use anyhow::{Context, Result};
use fatship_gpu::{Image, Vendor, join};
use fatship_packaging::build::{Audit, Ingredient, Role, Stage};
use fatship_packaging::{Compiler, Component, Engine, Fatbin, Floors, Manifest};

use crate::compile::{self, Objects, fatbins};
use crate::engine::cargo::Program;
use crate::gather::{Gathered, program_in};
use crate::plan::Package;
use crate::tool::Tool;
use crate::{findings, ui};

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
    /// `built` is the engine, if fatship built it.
    pub fn stage(
        &self,
        package: &Package,
        gathered: Gathered,
        built: Option<&Program>,
        stage: &mut Stage,
    ) -> Result<Manifest> {
        let matrix = self.context.matrix;
        let mut manifest = Manifest::new(
            matrix.product.clone(),
            package.platform,
            package.backend,
            &package.variant,
        );
        (manifest.commit, manifest.dirty) = (self.revision.commit.clone(), self.revision.dirty);
        (manifest.archs, manifest.defines) = (package.archs.clone(), package.defines.clone());
        manifest.policy = package.policy.clone();

        let Gathered { mut bundle, program, .. } = gathered;
        if let Some(built) = built {
            bundle.add(&built.name, &built.file, false)?;
            bundle.set_engine(&built.name);
            bundle.follow_imports()?;
        }
        let program = program.or(built.map(|built| built.name.clone()));
        manifest.engine = program.zip(matrix.engine.as_ref()).map(|(path, declared)| {
            let mut engine = Engine::new(path, declared.smoke.clone());
            engine.bench = declared.bench.clone();
            engine
        });
        manifest.repository = matrix.repository.clone();
        let tester = matrix.engine.as_ref().and_then(|engine| engine.smoke_program.as_ref());
        if let Some((engine, name)) = manifest.engine.as_mut().zip(tester) {
            let found = program_in(&bundle, package, name, &package.name);
            engine.smoke_program = Some(found.map_err(|problem| matrix.error([problem]))?);
        }
        let mut ingredients = bundle.install(stage)?;
        ingredients.extend(built.iter().flat_map(|built| built.crates.iter().cloned()));
        stage.add_licenses(&ingredients)?;
        self.kernels(package, stage, &mut manifest)?;
        self.hook(package, stage)?;
        warn_of_missing_licenses(&ingredients, stage);

        // The user was told that the engine has this machine's glibc. The manifest will say so too.
        let unchecked = built.is_some_and(|built| built.own_glibc)
            && manifest.policy.floors.glibc == Some(Floors::default_glibc());
        manifest.policy.floors.glibc.take_if(|_| unchecked);
        let audit = stage.seal(&mut manifest, &ingredients, &matrix.catalog)?;
        findings::refuse(&package.name, &audit.findings)?;
        self.record(&audit, &mut manifest);
        let is_covered = |arch: &fatship_gpu::Arch| {
            matrix.catalog.best(&manifest.images, &arch.clone().into()).is_ok()
        };
        let on_trial = matrix.evidence.experimental.iter().filter(|(arch, _)| is_covered(arch));
        manifest.experimental =
            on_trial.map(|(arch, needed)| (arch.to_string(), *needed)).collect();
        check_bench(&manifest)?;
        // With no floor in the manifest, a later `audit` would hold the package to the default.
        let floors = &mut manifest.policy.floors;
        if floors.glibc.is_none() {
            floors.glibc = audit.floors.glibc;
            if package.cmake.is_some() {
                floors.glibcxx = floors.glibcxx.take().or(audit.floors.glibcxx);
            }
        }
        Ok(manifest)
    }

    /// Writes into the manifest what the audit read from the files.
    fn record(&self, audit: &Audit, manifest: &mut Manifest) {
        let compiled =
            manifest.components.iter().flat_map(|c| &c.fatbins).flat_map(|fatbin| &fatbin.images);
        manifest.images = Image::highest_floors(audit.claimed_images().chain(compiled).cloned());
        for image in
            manifest.images.iter_mut().filter(|image| image.arch.vendor() == Vendor::Nvidia)
        {
            let driver =
                |api| self.context.matrix.catalog.driver_for(api, manifest.platform.os()).cloned();
            image.min_driver = image.min_api.as_ref().and_then(driver);
        }
        manifest.archs = manifest.images.iter().map(|image| image.arch.clone()).collect();
        manifest.floors = Floors { cpu: manifest.policy.floors.cpu, ..audit.floors.clone() };

        audit.notes.iter().for_each(|note| ui::step("Note", note));
        let own = |arch: &&fatship_gpu::Arch| {
            Some(arch.vendor()) == manifest.backend.vendor() && !manifest.archs.contains(arch)
        };
        let unclaimed = join(audit.images.iter().map(|image| &image.arch).filter(own));
        if !unclaimed.is_empty() {
            ui::step(
                "Note",
                format_args!(
                    "{} also has code for {unclaimed}, which it does not claim",
                    manifest.name
                ),
            );
        }
    }

    /// Lets the user's program change the staged files, to sign them above all.
    fn hook(&self, package: &Package, stage: &Stage) -> Result<()> {
        let hook = package.rules.iter().rev().find_map(|rule| rule.hook.split_first());
        let Some((program, args)) = hook else { return Ok(()) };
        let (dir, name) = (&self.context.matrix.dir, package.fill(program).value);
        ui::step("Running", format_args!("{name} on {}", package.name));
        let staged = stage.dir().to_string_lossy();
        let tool = Tool::new(if name.contains(['/', '\\']) { dir.join(name) } else { name.into() })
            .dir(dir)
            .args(args.iter().map(|arg| package.fill(arg).value.replace("{stage}", &staged)))
            .env("FATSHIP_STAGE", stage.dir())
            .env("FATSHIP_PACKAGE", &package.name);
        tool.read().map(drop).with_context(|| format!("the hook for {}", package.name))
    }

    fn kernels(&self, package: &Package, stage: &mut Stage, manifest: &mut Manifest) -> Result<()> {
        for decision in package.components.all() {
            let mut staged = Vec::new();
            for source in self.context.sources.of(decision.name).iter().filter(|_| decision.enabled)
            {
                let fatbin = fatbins::make(
                    self.context,
                    self.objects,
                    &decision,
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
        let used = |name: &&str| package.toolchains().any(|t| t.name == *name);
        for (name, compiler) in self.context.compilers.iter().filter(|(name, _)| used(name)) {
            let (kind, compiler) = (compiler.kind().to_string(), compiler.to_string());
            manifest.toolchains.push(Compiler { name: (*name).to_owned(), kind, compiler });
        }
        Ok(())
    }
}

/// Otherwise a card owner would be the first to find that the bench program is missing.
fn check_bench(manifest: &Manifest) -> Result<()> {
    let bench = manifest.engine.as_ref().and_then(|engine| engine.bench.as_ref());
    let found = bench.map(|bench| bench.program_in(manifest)).transpose();
    let refuse = |problem| {
        crate::problem::Problem::new(problem)
            .help("set `engine.bench.program` to the program's path in the package")
    };
    Ok(found.map(drop).map_err(refuse)?)
}

fn warn_of_missing_licenses(ingredients: &[Ingredient], stage: &Stage) {
    let bare = ingredients
        .iter()
        .filter(|i| i.path.is_some() && !stage.dir().join(i.license_folder()).is_dir());
    let names = join(bare.map(|ingredient| &ingredient.name));
    if !names.is_empty() {
        ui::warn(format_args!(
            "found no licence file for {names}; add each with `data: {{ from: FILE, to: licenses/NAME }}`"
        ));
    }
}
