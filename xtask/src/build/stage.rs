//! Puts one package's files on a stage, audits them, and describes them in its manifest.

use anyhow::{Context, Result};
use fatship_gpu::join;
use fatship_packaging::build::{Bundle, Dependency, Role, Stage};
use fatship_packaging::{Compiler, Component, Fatbin, Manifest, Product};

use super::manifest;
use super::revision::Revision;
use crate::compile::{self, Objects, fatbins};
use crate::engine::{Built, Contents};
use crate::matrix::Matrix;
use crate::plan::Package;
use crate::term::{self, Problem, findings};
use crate::util::process::Tool;

/// What staging needs for every package of one build.
pub struct Stager<'a> {
    pub context: &'a compile::Context<'a>,
    pub objects: &'a Objects<'a>,
    pub product: &'a Product,
    pub revision: Revision,
}

impl Stager<'_> {
    /// Fills the stage and audits it. Returns the package's manifest.
    pub fn stage(
        &self,
        package: &Package,
        contents: Contents,
        built: Built,
        stage: &mut Stage,
    ) -> Result<Manifest> {
        let matrix = self.context.matrix;
        let mut manifest = manifest::planned(matrix, self.product, package, &self.revision);
        if let Some(archs) = &built.archs {
            manifest.archs = package.policy.counted(archs, &matrix.catalog);
        }
        let of_kernels = self.objects.files_read(self.context, package);
        let of_kernels = of_kernels.into_iter().map(|file| matrix.dir.join(file));
        manifest.dirty = self.revision.is_dirty(of_kernels.chain(built.read));
        check_generic_code(matrix, &manifest, &contents.bundle)?;
        manifest.engine = manifest::engine(matrix, package, &contents)?;
        let bundle = contents.bundle;
        manifest.policy.floors.cpu = manifest.policy.floors.cpu.max(bundle.cpu_floor());
        manifest.library_path = bundle.library_path();
        // The user was told that the engine has this machine's glibc. The audit then finds its floor.
        if built.uses_machine_glibc && package.declared.system.glibc.is_none() {
            manifest.policy.floors.glibc = None;
        }

        for archive in bundle.spare_archives() {
            let reason = "the chip's plain archive has the same kernels";
            term::step("Note", format_args!("{archive} is left out, since {reason}"));
        }
        let mut dependencies = bundle.install(stage)?;
        dependencies.extend(built.linked);
        stage.add_licenses(&dependencies)?;
        self.add_kernels(package, stage, &mut manifest)?;
        self.add_toolchains(package, &mut manifest);
        self.run_hook(package, stage)?;
        warn_of_missing_licenses(&dependencies, stage);

        let audit = stage.seal(&mut manifest, &dependencies, &matrix.catalog)?;
        findings::refuse(&package.name, &audit.findings)?;
        manifest::add_audit(&mut manifest, &audit, matrix);
        for note in &audit.notes {
            term::step("Note", note);
        }
        manifest::report_unclaimed(&manifest, &audit, &matrix.catalog);
        check_bench(&manifest)?;
        Ok(manifest)
    }

    /// Lets the user's program change the staged files, most often to sign them.
    fn run_hook(&self, package: &Package, stage: &Stage) -> Result<()> {
        let hook = package.rules.iter().rev().find_map(|rule| rule.hook.split_first());
        let Some((program, args)) = hook else { return Ok(()) };
        let dir = &self.context.matrix.dir;
        let name = package.fill(program).value;
        term::step("Running", format_args!("{name} on {}", package.name));
        let staged = stage.dir().to_string_lossy();
        // A bare name is looked for on PATH.
        let program = if name.contains(['/', '\\']) { dir.join(name) } else { name.into() };
        let tool = Tool::new(program)
            .dir(dir)
            .args(args.iter().map(|arg| package.fill_with(&arg.value, &[("stage", &staged)])))
            .env("FATSHIP_STAGE", stage.dir())
            .env("FATSHIP_PACKAGE", &package.name);
        tool.read().map(drop).with_context(|| format!("the hook for {}", package.name))
    }

    /// Stages each component's fatbins, and lists the components in the manifest.
    fn add_kernels(
        &self,
        package: &Package,
        stage: &mut Stage,
        manifest: &mut Manifest,
    ) -> Result<()> {
        for decision in package.components.all() {
            let mut staged = Vec::new();
            let sources =
                if decision.enabled { self.context.sources.of(decision.name) } else { &[] };
            let os = package.platform.os();
            for source in sources {
                let fatbin = fatbins::make(self.context, self.objects, &decision, source, os)?;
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
        Ok(())
    }

    /// Lists the package's compilers in the manifest.
    fn add_toolchains(&self, package: &Package, manifest: &mut Manifest) {
        for (&name, compiler) in self.context.compilers {
            if package.toolchains().any(|toolchain| toolchain.name == name) {
                manifest.toolchains.push(Compiler {
                    name: name.to_owned(),
                    kind: compiler.kind.to_string(),
                    compiler: compiler.to_string(),
                });
            }
        }
    }
}

/// Refuses generic code in the engine's own files, unless the matrix says whether it covers cards.
///
/// The plan counts on the components' generic code, and cannot see that the engine has some too.
fn check_generic_code(matrix: &Matrix, manifest: &Manifest, bundle: &Bundle) -> Result<()> {
    let is_undecided = matrix.engine.as_ref().is_some_and(|engine| engine.generic_code.is_none());
    if !is_undecided || !matrix.engine_traits().has_own_device_code {
        return Ok(());
    }
    for arch in manifest.archs.iter().filter(|arch| matrix.catalog.is_generic(arch)) {
        if let Some(file) = bundle.own_file_with_code_for(arch) {
            let name = &manifest.name;
            let message = format!("{name}: {file} has {arch} code that fatship did not compile");
            let help = "set `engine.generic_code`: true if that code is right on each chip of the family, and false to have it cover no card";
            return Err(Problem::new(message).help(help).into());
        }
    }
    Ok(())
}

/// Refuses a package without its bench program, which only a card owner would otherwise miss.
fn check_bench(manifest: &Manifest) -> Result<()> {
    let bench = manifest.engine.as_ref().and_then(|engine| engine.bench.as_ref());
    if let Some(Err(why)) = bench.map(|bench| bench.program_in(manifest)) {
        let help = "set `engine.bench.program` to the program's path in the package";
        return Err(Problem::new(why).help(help).into());
    }
    Ok(())
}

fn warn_of_missing_licenses(dependencies: &[Dependency], stage: &Stage) {
    let lacks_license = |dependency: &&Dependency| {
        dependency.path.is_some() && !stage.dir().join(dependency.license_folder()).is_dir()
    };
    let names = join(dependencies.iter().filter(lacks_license).map(|dependency| &dependency.name));
    if !names.is_empty() {
        term::warn(format_args!(
            "found no licence file for {names}; add each with `data: {{ from: FILE, to: licenses/NAME }}`"
        ));
    }
}
