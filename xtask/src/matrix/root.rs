//! The matrix as a whole: its top-level keys, its type, and reading it section by section.

use std::path::PathBuf;

use anyhow::Result;
use fatship_gpu::{Catalog, DeclaredArch};

use super::sections::bundle::{BUNDLE, BundleRule};
use super::sections::cargo::CargoEngine;
use super::sections::catalog::{self, ARCH};
use super::sections::ci::{CI, Ci};
use super::sections::cmake::CmakeEngine;
use super::sections::components::{COMPONENT, Component};
use super::sections::engine::{ENGINE, Engine, EngineKind};
use super::sections::engine_traits::{EngineTraits, NO_ENGINE};
use super::sections::evidence::{EVIDENCE, Evidence};
use super::sections::floors::{self, DeclaredFloors, FLOORS};
use super::sections::installer::{INSTALLER, Installer};
use super::sections::product::{PRODUCT, Product};
use super::sections::source::{self, Fetched, Git};
use super::sections::toolchains::{TOOLCHAIN, Toolchain};
use super::sections::variants::{VARIANT, Variant};
use super::syntax::Shape::{self, List, Map, Name, Number, Record, Text};
use super::syntax::yaml::{self, Value};
use super::syntax::{Node, Reader, optional, parsed, required};
use crate::term::{Problem, Problems, SourceFile};

/// The version of the matrix's format.
const SCHEMA: u32 = 1;

pub const MATRIX: Shape = Record(&[
    required("schema", Number, "The version of this format: 1."),
    required("product", PRODUCT, "What the packages are called."),
    optional(
        "engine",
        ENGINE,
        "The program that ships. Without it, a package holds fatbins alone.",
    ),
    optional(
        "bundle",
        List(&BUNDLE),
        "Rules for what else goes into the packages. Their lists add up; of single values, the last counts.",
    ),
    optional("floors", FLOORS, "The oldest system that the packages are for."),
    optional("evidence", EVIDENCE, "What is asked of owners' reports, and where they are checked."),
    optional("catalog", Map(&Text, &ARCH), "Archs that this fatship does not know, by name."),
    optional("toolchains", Map(&Name, &TOOLCHAIN), "The GPU compilers, by name."),
    optional(
        "components",
        Map(&Name, &COMPONENT),
        "Groups of kernels, each with its own arch list, by name.",
    ),
    required(
        "variants",
        Map(&Name, &VARIANT),
        "The packages, by name: one for each platform of each variant.",
    ),
    optional(
        "installer",
        INSTALLER,
        "The one line that installs the product, and what a PC falls back to.",
    ),
    optional("ci", CI, "What the generated GitHub workflows run, and where."),
]);

#[derive(Debug)]
pub struct Matrix {
    pub file: SourceFile,
    /// The folder that its paths are relative to.
    pub dir: PathBuf,
    pub product: Product,
    /// The GitHub repository that takes reports, as `OWNER/REPO`.
    pub repository: Option<String>,
    pub engine: Option<Engine>,
    pub bundle: Vec<BundleRule>,
    pub floors: DeclaredFloors,
    /// The built-in catalog, and the archs that the matrix declares.
    pub catalog: Catalog,
    /// The archs that `catalog` has beyond the built-in one.
    pub declared_archs: Vec<DeclaredArch>,
    pub toolchains: Vec<Toolchain>,
    pub components: Vec<Component>,
    pub variants: Vec<Variant>,
    pub evidence: Evidence,
    pub installer: Installer,
    pub ci: Ci,
}

impl Matrix {
    /// Reads a matrix from its text. The matrix holds what could be read, and the list what could not.
    ///
    /// It is an error only if nothing can be read.
    pub fn parse(file: SourceFile, dir: PathBuf) -> Result<(Self, Vec<Problem>), Problems> {
        let paste_problem =
            yaml::paste_problem(&file.text).map(|cause| Problems::new(&file, vec![cause]));
        let read = match yaml::parse(&file.text) {
            Ok(root) => Self::read(file, dir, &root),
            Err(problem) => Err(Problems::new(&file, vec![problem])),
        };
        // If the text has problems and also a trace of pasting, that trace is the likely cause of them all.
        let is_clean = read.as_ref().is_ok_and(|(_, problems)| problems.is_empty());
        match paste_problem {
            Some(cause) if !is_clean => Err(cause),
            _ => read,
        }
    }

    fn read(file: SourceFile, dir: PathBuf, root: &Node) -> Result<(Self, Vec<Problem>), Problems> {
        let mut problems = Vec::new();
        let no_owner = Node { span: 0..0, value: Value::Null };
        let Some(root) = MATRIX.check(root, &no_owner, &mut problems) else {
            return Err(Problems::new(&file, problems));
        };
        // What looks wrong here may be right in another schema, so only the schema is reported.
        if let Some(problem) = unsupported_schema(&root) {
            return Err(Problems::new(&file, vec![problem]));
        }
        let mut catalog = Catalog::builtin().clone();
        let mut declared_archs = Vec::new();
        for (key, entry) in root.map("catalog") {
            match catalog::declare(&mut catalog, key, entry) {
                Ok(arch) => declared_archs.extend(arch),
                Err(problem) => problems.push(problem),
            }
        }

        let mut reader =
            Reader { text: &file.text, dir: &dir, root: &root, catalog: &catalog, problems };
        let toolchains = reader.each("toolchains", Reader::toolchain);
        let product = reader.product();
        let repository = root.get("product").and_then(|product| reader.report_repository(product));
        let engine = reader.engine();
        let bundle = reader.bundle(&root);
        let components = reader.each("components", Reader::component);
        let variants =
            reader.each("variants", |reader, key, node| reader.variant(key, node, &toolchains));
        let ci = reader.ci(&root);
        let evidence = reader.evidence(&root);
        let installer = reader.installer(&product.name);
        let problems = reader.problems;
        let matrix = Self {
            file,
            dir,
            product,
            repository,
            engine,
            bundle,
            floors: floors::read(&root),
            catalog,
            declared_archs,
            toolchains,
            components,
            variants,
            evidence,
            installer,
            ci,
        };
        Ok((matrix, problems))
    }

    /// An error that points into this matrix.
    pub fn error(&self, problems: impl IntoIterator<Item = Problem>) -> anyhow::Error {
        Problems::new(&self.file, problems.into_iter().collect()).into()
    }

    /// Fails with all the problems, if there are any.
    pub fn check(&self, problems: Vec<Problem>) -> Result<()> {
        if problems.is_empty() { Ok(()) } else { Err(self.error(problems)) }
    }

    /// Whether code for a generic target covers that target's chips.
    ///
    /// Unless the matrix says, it does where fatship compiles the kernels, since it tells them their
    /// target's facts. The build refuses an engine that turns out to have generic code beside them.
    pub fn generic_code_counts(&self) -> bool {
        let Some(engine) = &self.engine else { return true };
        let has_kernels = self.components.iter().any(|component| !component.sources.is_empty());
        engine.generic_code.unwrap_or(has_kernels || !engine.kind.traits().has_own_device_code)
    }

    pub fn toolchain(&self, name: &str) -> Option<&Toolchain> {
        self.toolchains.iter().find(|toolchain| toolchain.name == name)
    }

    pub fn engine_traits(&self) -> &'static EngineTraits {
        self.engine.as_ref().map_or(&NO_ENGINE, |engine| engine.kind.traits())
    }

    pub fn cargo_engine(&self) -> Option<&CargoEngine> {
        match &self.engine.as_ref()?.kind {
            EngineKind::Cargo(engine) => Some(engine),
            _ => None,
        }
    }

    pub fn cmake_engine(&self) -> Option<&CmakeEngine> {
        match &self.engine.as_ref()?.kind {
            EngineKind::Cmake(engine) => Some(engine),
            _ => None,
        }
    }

    /// The repository that the engine's source is fetched from, if it is.
    pub fn git_source(&self) -> Option<&Git> {
        self.cmake_engine()?.source.git()
    }

    /// Takes the engine's source at another tag or commit than the matrix names.
    pub fn set_source_rev(&mut self, rev: &str) -> Result<(), Problem> {
        let fetched = match self.engine.as_mut().map(|engine| &mut engine.kind) {
            Some(EngineKind::Cmake(engine)) => engine.source.fetched.as_mut(),
            _ => None,
        };
        let Some(Fetched::Git(git)) = fetched else {
            let help = "write the engine's `source` as `{ git: URL, rev: TAG }`";
            return Err(Problem::new("the engine's source does not come from git").help(help));
        };
        source::check_rev(rev)?;
        git.chosen_rev = Some(rev.to_owned());
        Ok(())
    }

    /// The catalog of a command that can do without a matrix.
    pub fn catalog_or_builtin(matrix: Option<&Self>) -> &Catalog {
        matrix.map_or(Catalog::builtin(), |matrix| &matrix.catalog)
    }
}

fn unsupported_schema(root: &Node) -> Option<Problem> {
    let schema = root.get("schema")?;
    if parsed(root, "schema") == Some(SCHEMA) {
        return None;
    }
    let message = format!("this fatship reads schema {SCHEMA}, not {}", schema.text());
    Some(Problem::new(message).help("update fatship, or write `schema: 1`").at(schema.span.clone()))
}
