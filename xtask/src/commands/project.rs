//! The matrix together with the command line's selectors: all that the planner needs.

use std::path::Path;

use anyhow::{Context, Result};
use fatship_gpu::{Arch, Meaning, Platform, Version, probe};

use crate::cli::{Cli, Selectors};
use crate::matrix::{Matrix, Toolchain, ToolchainKind};
use crate::plan::{self, Plan, Selection};
use crate::problem::Problem;
use crate::toolchain;

pub struct Project {
    pub matrix: Matrix,
    selection: Selection,
    /// What is wrong in the matrix, kept to be shown together with what is wrong in the plan.
    problems: Vec<Problem>,
}

impl Project {
    pub fn open(cli: &Cli, selectors: &Selectors) -> Result<Self> {
        let (matrix, problems) = Matrix::load(cli.matrix.as_deref())?;
        let lower =
            |names: &[String]| names.iter().map(|name| name.trim().to_lowercase()).collect();
        let selection = Selection {
            variants: lower(&selectors.variant),
            platforms: selectors.platform.clone(),
            host: Platform::host(),
            require: lower(&selectors.require),
            ..Selection::default()
        };
        let mut project = Self { matrix, selection, problems };
        for choice in &selectors.toolchain {
            project
                .choose_toolchain(choice)
                .with_context(|| format!("--toolchain {}", choice.display()))?;
        }
        let mut wrong = Vec::new();
        for list in &selectors.arch {
            let archs = project.archs(list, &mut wrong);
            project.selection.archs.extend(archs);
        }
        if !wrong.is_empty() {
            return Err(project.matrix.error(wrong.into_iter().chain(project.problems)));
        }
        Ok(project)
    }

    pub fn plan(&self) -> Result<Plan<'_>> {
        let (plan, mut problems) = plan::plan(&self.matrix, &self.selection);
        // What could not be read is missing from the plan, which is no second mistake.
        problems.retain(|problem| self.problems.is_empty() || problem.span.is_some());
        self.matrix.check([self.problems.clone(), problems].concat())?;
        Ok(plan)
    }

    fn archs(&self, list: &str, problems: &mut Vec<Problem>) -> Vec<Arch> {
        let (entries, errors) = self.matrix.catalog.parse_list(list);
        if entries.is_empty() && errors.is_empty() {
            problems.push(
                Problem::new("--arch is empty")
                    .help("name an arch (gfx1032), a card (\"RX 6600\") or `native`"),
            );
        }
        problems.extend(
            errors
                .into_iter()
                .map(|error| Problem::new(format!("--arch: {}", error.problem)).help(error.help)),
        );
        let archs = entries.into_iter().map(|entry| match entry.meaning {
            Meaning::Archs(archs) => Ok(archs),
            Meaning::Native => self.native(),
            Meaning::All { majors_only } => self
                .toolkit()
                .map(|v| self.matrix.catalog.all_cuda(v, majors_only))
                .ok_or_else(|| {
                    Problem::new(
                        "--arch all means every arch of a CUDA toolkit, and the matrix has none",
                    )
                    .help("for every package, pass --all")
                }),
        });
        archs
            .flat_map(|archs| archs.map_err(|problem| problems.push(problem)).unwrap_or_default())
            .collect()
    }

    /// The CUDA version that `all` refers to.
    fn toolkit(&self) -> Option<&Version> {
        let wanted = &self.selection.variants;
        let variants =
            self.matrix.variants.iter().filter(|v| wanted.is_empty() || wanted.contains(&v.name));
        let names =
            self.selection.toolchains.iter().chain(variants.filter_map(|v| v.toolchain.as_ref()));
        let mut toolchains = names.filter_map(|name| self.matrix.toolchain(name));
        toolchains.find(|toolchain| toolchain.kind == ToolchainKind::Cuda)?.version.as_ref()
    }

    /// The physical archs of this PC's visible cards; those of its integrated GPUs if it has no card.
    fn native(&self) -> Result<Vec<Arch>, Problem> {
        let gpus = probe::system().gpus;
        let usable = || gpus.iter().filter(|gpu| gpu.visible && gpu.arch.is_some());
        let has_card = usable().any(|gpu| !gpu.integrated);
        let archs: Vec<Arch> = usable()
            .filter(|gpu| !has_card || !gpu.integrated)
            .filter_map(|gpu| Some(gpu.arch.as_ref()?.base()))
            .collect();
        if let Some(unknown) = archs.iter().find(|arch| self.matrix.catalog.info(arch).is_none()) {
            let problem = Problem::new(format!(
                "--arch native found {unknown}, which this fatship does not know"
            ));
            return Err(problem.help(format!("declare it in the matrix: `catalog: {{ {unknown}: {{ like: <the closest arch> }} }}`")));
        }
        if archs.is_empty() {
            let problem =
                Problem::new("--arch native found no visible AMD or NVIDIA GPU in this PC");
            return Err(problem.help("name the arch or card, as in --arch gfx1032; `fatship doctor` shows what was probed"));
        }
        Ok(archs)
    }

    /// Applies one `--toolchain NAME`, `PATH` or `NAME=PATH`.
    fn choose_toolchain(&mut self, choice: &Path) -> Result<()> {
        let text = choice.to_str().unwrap_or_default();
        let toolchains = &mut self.matrix.toolchains;
        let position = |name: &str| {
            toolchains.iter().position(|toolchain| toolchain.name.eq_ignore_ascii_case(name))
        };
        if let Some(index) = position(text) {
            self.selection.toolchains.push(toolchains[index].name.clone());
            return Ok(());
        }
        let named =
            text.split_once('=').and_then(|(name, path)| Some((position(name)?, Path::new(path))));
        let path = named.map_or(choice, |(_, path)| path);
        let path = match which::which(path) {
            _ if path.exists() => path.to_owned(),
            Ok(program) => program,
            Err(_) if text.contains(['/', '\\']) => {
                anyhow::bail!("there is no such file or folder")
            }
            Err(_) => {
                let name = text.split('=').next().unwrap_or(text);
                return Err(Problem::unknown(
                    "toolchain",
                    name,
                    toolchains.iter().map(|t| t.name.as_str()),
                )
                .into());
            }
        };
        let compiler = toolchain::probe::probe(&std::path::absolute(path)?, None)?;
        let kind = compiler.kind();
        let settings = |like: Option<&Toolchain>| {
            let like = like.filter(|t| t.kind == kind);
            like.map(|t| (t.flags.clone(), t.libraries.clone())).unwrap_or_default()
        };
        let install = |name, (flags, libraries)| Toolchain {
            name,
            kind,
            version: Some(compiler.version.clone()),
            path: Some(compiler.program.clone().into()),
            flags,
            libraries,
            wheels: None,
        };
        match named {
            Some((index, _)) => {
                let old = &toolchains[index];
                anyhow::ensure!(
                    old.kind.backend() == kind.backend(),
                    "{compiler} cannot stand in for toolchain {old}"
                );
                toolchains[index] = install(old.name.clone(), settings(Some(old)));
            }
            None => {
                // No name in a matrix has a space, so this one is free.
                let toolchain = install(
                    compiler.to_string(),
                    settings(toolchains.iter().find(|t| t.kind == kind)),
                );
                self.selection.toolchains.push(toolchain.name.clone());
                toolchains.push(toolchain);
            }
        }
        Ok(())
    }
}
