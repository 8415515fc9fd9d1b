//! A loaded matrix together with the packages that the user has selected: the planner's input.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fatship_gpu::{Arch, Meaning, Platform, Version, probe};

use crate::matrix::product::{ProductVersion, check_version};
use crate::matrix::{self, Matrix, Toolchain, ToolchainKind};
use crate::plan::{self, Plan, Selection};
use crate::term::Problem;
use crate::toolchain::Answers;
use crate::toolchain::{self, Compiler};

/// Which packages are wanted, as a user writes it. Each empty list means all.
#[derive(Default)]
pub struct Selectors {
    /// Lists of archs or cards.
    pub archs: Vec<String>,
    pub variants: Vec<String>,
    pub platforms: Vec<Platform>,
    /// Components that must not be dropped.
    pub require: Vec<String>,
    /// Each is `NAME`, `PATH` or `NAME=PATH`.
    pub toolchains: Vec<PathBuf>,
    /// The version, in place of the matrix's.
    pub version: Option<String>,
    /// The tag or commit of the engine's source, in place of the matrix's.
    pub source_rev: Option<String>,
}

/// A matrix, and which of its packages are wanted.
pub struct Project {
    pub matrix: Matrix,
    pub selection: Selection,
    /// What is wrong in the matrix, kept to be shown together with what is wrong in the plan.
    problems: Vec<Problem>,
}

impl Project {
    /// Loads the named matrix, or else the nearest one.
    pub fn open(matrix_file: Option<&Path>, selectors: &Selectors) -> Result<Self> {
        let (matrix, problems) = matrix::load(matrix_file)?;
        Self::new(matrix, problems, selectors)
    }

    /// Resolves the selectors against a matrix. `problems` are those found in reading the matrix.
    pub fn new(matrix: Matrix, problems: Vec<Problem>, selectors: &Selectors) -> Result<Self> {
        let lowercased =
            |names: &[String]| names.iter().map(|name| name.trim().to_lowercase()).collect();
        let selection = Selection {
            variants: lowercased(&selectors.variants),
            platforms: selectors.platforms.clone(),
            host: Platform::host(),
            require: lowercased(&selectors.require),
            ..Selection::default()
        };
        let mut project = Self { matrix, selection, problems };
        if let Some(version) = &selectors.version {
            check_version(version).context("--set-version")?;
            project.matrix.product.version = ProductVersion::Given(version.clone()).into();
        }
        if let Some(rev) = &selectors.source_rev {
            project.matrix.set_source_rev(rev).context("--source-rev")?;
        }
        for choice in &selectors.toolchains {
            project
                .choose_toolchain(choice)
                .with_context(|| format!("--toolchain {}", choice.display()))?;
        }
        let mut arch_problems = Vec::new();
        for list in &selectors.archs {
            let archs = project.parse_archs(list, &mut arch_problems);
            project.selection.archs.extend(archs);
        }
        if !arch_problems.is_empty() {
            return Err(project.matrix.error(arch_problems.into_iter().chain(project.problems)));
        }
        Ok(project)
    }

    /// Plans the selected packages, or fails with every problem in the matrix and in the plan.
    pub fn plan(&self) -> Result<Plan<'_>> {
        let (plan, mut problems) = plan::plan(&self.matrix, &self.selection);
        // Whatever could not be read is missing from the plan. A problem of the plan that has no
        // place in the matrix may only follow from that, so it is not reported as well.
        problems.retain(|problem| self.problems.is_empty() || problem.span.is_some());
        self.matrix.check([self.problems.clone(), problems].concat())?;
        Ok(plan)
    }

    /// Reads one list of `--arch`.
    fn parse_archs(&self, list: &str, problems: &mut Vec<Problem>) -> Vec<Arch> {
        let (entries, errors) = self.matrix.catalog.parse_list(list);
        if entries.is_empty() && errors.is_empty() {
            let help = "name an arch (gfx1032), a card (\"RX 6600\") or `native`";
            problems.push(Problem::new("--arch is empty").help(help));
        }
        for error in errors {
            problems.push(Problem::new(format!("--arch: {}", error.problem)).help(error.help));
        }
        let mut archs = Vec::new();
        for entry in entries {
            let found = match entry.meaning {
                Meaning::Archs(archs) => Ok(archs),
                Meaning::Native => self.native_archs(),
                Meaning::All { majors_only } => self.all_cuda_archs(majors_only),
            };
            match found {
                Ok(found) => archs.extend(found),
                Err(problem) => problems.push(problem),
            }
        }
        archs
    }

    fn all_cuda_archs(&self, majors_only: bool) -> Result<Vec<Arch>, Problem> {
        let Some(toolkit) = self.cuda_version() else {
            let message = "--arch all means every arch of a CUDA toolkit, and the matrix has none";
            return Err(Problem::new(message).help("for every package, pass --all"));
        };
        Ok(self.matrix.catalog.all_cuda(toolkit, majors_only))
    }

    /// The CUDA version that `all` refers to.
    fn cuda_version(&self) -> Option<&Version> {
        let variants = self.matrix.variants.iter().filter(|variant| self.selection.has(variant));
        let of_variants = variants.filter_map(|variant| variant.toolchain.as_ref());
        let names = self.selection.toolchains.iter().chain(of_variants);
        let mut toolchains = names.filter_map(|name| self.matrix.toolchain(name));
        let cuda = toolchains.find(|toolchain| toolchain.kind == ToolchainKind::Cuda)?;
        cuda.version.as_ref()
    }

    fn native_archs(&self) -> Result<Vec<Arch>, Problem> {
        let archs = probe::system().native_archs();
        if let Some(unknown) = archs.iter().find(|arch| self.matrix.catalog.info(arch).is_none()) {
            let message =
                format!("--arch native found {unknown}, which this fatship does not know");
            let help = format!(
                "declare it in the matrix: `catalog: {{ {unknown}: {{ like: <the closest arch> }} }}`"
            );
            return Err(Problem::new(message).help(help));
        }
        if archs.is_empty() {
            let message = "--arch native found no visible AMD or NVIDIA GPU in this PC";
            let help = "name the arch or card, as in --arch gfx1032; `fatship doctor` shows what was probed";
            return Err(Problem::new(message).help(help));
        }
        Ok(archs)
    }

    /// Applies one `--toolchain NAME`, `PATH` or `NAME=PATH`.
    fn choose_toolchain(&mut self, choice: &Path) -> Result<()> {
        let text = choice.to_str().unwrap_or_default();
        if let Some(index) = self.toolchain_index(text) {
            self.selection.toolchains.push(self.matrix.toolchains[index].name.clone());
            return Ok(());
        }
        if let Some((name, path)) = text.split_once('=')
            && let Some(index) = self.toolchain_index(name)
        {
            let compiler = self.probe(Path::new(path), text)?;
            let old = &self.matrix.toolchains[index];
            ensure!(
                old.kind.backend() == compiler.kind.backend(),
                "{compiler} cannot stand in for toolchain {old}"
            );
            self.matrix.toolchains[index] = toolchain_of(&compiler, old.name.clone(), Some(old));
            return Ok(());
        }
        let compiler = self.probe(choice, text)?;
        let same_kind = self.matrix.toolchains.iter().find(|other| other.kind == compiler.kind);
        // No name in a matrix has a space, so this one is free.
        let toolchain = toolchain_of(&compiler, compiler.to_string(), same_kind);
        self.selection.toolchains.push(toolchain.name.clone());
        self.matrix.toolchains.push(toolchain);
        Ok(())
    }

    fn toolchain_index(&self, name: &str) -> Option<usize> {
        self.matrix
            .toolchains
            .iter()
            .position(|toolchain| toolchain.name.eq_ignore_ascii_case(name))
    }

    /// Examines the install at a path, or the program of that name. `choice` is the whole argument.
    fn probe(&self, path: &Path, choice: &str) -> Result<Compiler> {
        let found = if path.exists() { Some(path.to_owned()) } else { which::which(path).ok() };
        if let Some(path) = found {
            return toolchain::probe(&std::path::absolute(path)?, None, Answers::default());
        }
        if choice.contains(['/', '\\']) {
            bail!("there is no such file or folder");
        }
        let name = choice.split('=').next().unwrap_or(choice);
        let names = self.matrix.toolchains.iter().map(|toolchain| toolchain.name.as_str());
        Err(Problem::unknown("toolchain", name, names).into())
    }
}

/// A toolchain that names a compiler. It takes the flags and libraries of `model`, if that is of its kind.
fn toolchain_of(compiler: &Compiler, name: String, model: Option<&Toolchain>) -> Toolchain {
    let model = model.filter(|model| model.kind == compiler.kind);
    Toolchain {
        name,
        kind: compiler.kind,
        version: Some(compiler.version.clone()),
        path: Some(compiler.program.clone().into()),
        flags: model.map(|model| model.flags.clone()).unwrap_or_default(),
        libraries: model.map(|model| model.libraries.clone()).unwrap_or_default(),
        wheels: None,
    }
}
