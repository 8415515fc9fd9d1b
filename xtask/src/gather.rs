//! Finds, before anything is compiled, the builder's files that a package is to hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Backend, Os, join};
use fatship_packaging::Smoke;
use fatship_packaging::build::{Bundle, COMPILE_COMMANDS, Claims, is_part_of};

use crate::engine::cmake::Built;
use crate::matrix::{At, Data, EngineSource, Matrix, Prebuilt};
use crate::plan::Package;
use crate::problem::{Problem, Span};
use crate::toolchain::host::{Host, gcc};
use crate::toolchain::{self, compiler::Compiler};
use crate::{cpu_floor, files, findings, ui};

pub struct Gathered<'a> {
    pub bundle: Bundle<'a>,
    /// The main program of a prebuilt or CMake engine.
    pub program: Option<String>,
    /// What its bundle was made from.
    claims: Claims,
    roots: Vec<PathBuf>,
    has_locked_gcc: bool,
}

/// The folder that a package's prebuilt engine is in.
pub fn prebuilt_dir(matrix: &Matrix, package: &Package, prebuilt: &Prebuilt) -> PathBuf {
    matrix.dir.join(package.fill(&prebuilt.path).value)
}

/// Gathers a package's files, and refuses libraries that lack code or data for its archs.
///
/// `source` is a CMake engine's, which has its licence and may have data.
pub fn gather<'a>(
    matrix: &'a Matrix,
    package: &Package,
    compilers: &BTreeMap<&str, Compiler>,
    host: &Host,
    source: Option<&Path>,
) -> Result<Gathered<'a>> {
    let mut problems = Vec::new();
    let mut roots = Vec::new();
    for folder in
        package.rules.iter().flat_map(|rule| &rule.search).map(|folder| package.fill(folder))
    {
        let root = matrix.dir.join(&folder.value);
        if !root.is_dir() {
            let problem = Problem::new(format!("there is no folder {} to search", root.display()));
            problems.push(
                problem
                    .help("correct it, or limit the rule with `platforms` or `backends`")
                    .at(folder.span),
            );
        }
        roots.push(root);
    }
    let toolchains = package
        .components
        .iter()
        .filter(|c| c.enabled)
        .map(|c| c.toolchain)
        .chain([package.toolchain]);
    let sdks = toolchains.flatten().filter_map(|toolchain| {
        toolchain::root_for(toolchain, compilers.get(toolchain.name.as_str()), package.platform)
    });
    roots.extend_from_slice(&host.runtimes);
    roots.extend(sdks.flat_map(toolchain::with_siblings));
    roots.dedup();

    let mut claims = Claims::default();
    (claims.archs, claims.policy) = (package.archs.clone(), package.policy.clone());
    claims.partly = package
        .components
        .iter()
        .filter(|c| c.enabled)
        .flat_map(|c| &c.dropped)
        .map(|d| d.arch.clone())
        .collect();
    let bundle = Bundle::new(package.platform, claims.clone(), &roots, &matrix.catalog);
    let source = source.filter(|source| *source != matrix.dir).map(Path::to_owned);
    let bases = source.into_iter().chain(roots.clone()).collect();
    let mut gatherer = Gatherer { matrix, package, roots: bases, bundle, problems };
    let program = match matrix.engine.as_ref().map(|engine| (&engine.source, &engine.smoke)) {
        Some((EngineSource::Prebuilt(prebuilt), smoke)) => gatherer.prebuilt(prebuilt, smoke)?,
        _ => None,
    };
    // Windows libraries and their data go beside the main program.
    if let Some(program) = matrix.cmake_engine().and_then(|engine| engine.program.as_ref()) {
        gatherer.bundle.set_engine(package.fill(program).value.trim_start_matches("./"));
    }
    gatherer.rules();
    let Gatherer { mut bundle, problems, .. } = gatherer;
    matrix.check(problems)?;
    bundle.follow_imports()?;
    findings::refuse(&package.name, &bundle.check_libraries())?;
    Ok(Gathered { bundle, program, claims, roots, has_locked_gcc: host.gcc.is_some() })
}

impl Gathered<'_> {
    /// Refuses what the audit would find in the SDK's libraries that a build is going to link.
    pub fn check_linked(
        &self,
        matrix: &Matrix,
        package: &Package,
        linked: &[PathBuf],
    ) -> Result<()> {
        if package.backend != Backend::Hip {
            return Ok(());
        }
        let mut bundle =
            Bundle::new(package.platform, self.claims.clone(), &self.roots, &matrix.catalog);
        // As for a program under bin/. The real layout is not known yet.
        bundle.set_engine("bin/engine");
        for file in
            linked.iter().filter(|file| self.roots.iter().any(|root| file.starts_with(root)))
        {
            let file = files::name_of(file);
            let name = file.trim_start_matches("lib").split('.').next().unwrap_or_default();
            if package.policy.system.iter().any(|system| is_part_of(&file, system)) {
                continue;
            }
            if name != "amdhip64" {
                // A static library has no file to find.
                let _ = bundle.add_library(name);
            } else if package.policy.hip_runtime.is_none() {
                let message = format!(
                    "{} links the HIP runtime, and nothing says where that comes from",
                    package.name
                );
                let help = "choose `hip_runtime: system` or `bundled` under `bundle`";
                return Err(Problem::new(message).help(help).into());
            }
        }
        bundle.follow_imports()?;
        findings::refuse(&package.name, &bundle.check_libraries())
    }

    /// Adds what CMake built, and the libraries that it imports.
    pub fn add_cmake(&mut self, matrix: &Matrix, package: &Package, built: &Built) -> Result<()> {
        let Some((engine, cmake)) = matrix.engine.as_ref().zip(matrix.cmake_engine()) else {
            return Ok(());
        };
        for (place, path) in &built.outputs {
            self.bundle.add(place, path, false)?;
        }
        self.bundle.raise_cpu_floor(built.cpu);
        let (bundle, named) = (&mut self.bundle, cmake.program.as_ref());
        self.program = main_program(bundle, package, named, &engine.smoke, &package.name).map_err(
            |problem| {
                let help = "name it: `cmake: { program: … }`";
                matrix.error([or_else(problem, help, Some(cmake.span.clone()))])
            },
        )?;
        self.add_gcc_runtime(package)?;
        self.bundle.follow_imports()?;
        // A library that was just added may import one that the engine does not.
        self.add_gcc_runtime(package)
    }

    /// Adds those of the locked GCC's libraries that any file imports.
    fn add_gcc_runtime(&mut self, package: &Package) -> Result<()> {
        for library in gcc::LINUX_RUNTIME {
            let is_users = package.policy.system.iter().any(|system| is_part_of(library, system));
            if self.has_locked_gcc && !is_users && self.bundle.imports(library) {
                self.bundle.add_library(library)?;
            }
        }
        Ok(())
    }
}

/// The place of a program that the matrix names, with or without `.exe`, among the files of `owner`.
pub fn program_in(
    bundle: &Bundle,
    package: &Package,
    name: &At<String>,
    owner: &str,
) -> Result<String, Problem> {
    let name = package.fill(name);
    let path = name.value.trim_start_matches("./");
    let names = [format!("{path}{}", package.platform.exe_suffix()), path.to_owned()];
    names.into_iter().find(|name| bundle.has(name)).ok_or_else(|| {
        let help = format!("its programs are: {}", join(bundle.programs()));
        Problem::new(format!("{owner} has no `{path}`")).help(help).at(name.span.clone())
    })
}

/// Settles the main program: the named one, else the only one.
fn main_program(
    bundle: &mut Bundle,
    package: &Package,
    named: Option<&At<String>>,
    smoke: &Smoke,
    owner: &str,
) -> Result<Option<String>, Problem> {
    let program = match (named, bundle.programs().as_slice()) {
        (Some(name), _) => Some(program_in(bundle, package, name, owner)?),
        (None, [only]) => Some((*only).to_owned()),
        // Windows libraries go beside the main program, and a smoke test runs it.
        (None, several)
            if *smoke != Smoke::None
                || (package.platform.os() == Os::Windows && !several.is_empty()) =>
        {
            let among = join(several);
            return Err(Problem::new(format!(
                "cannot tell the main program of {owner} among [{among}]"
            )));
        }
        (None, _) => None,
    };
    program.iter().for_each(|program| bundle.set_engine(program));
    Ok(program)
}

/// Gives a problem that has no place yet this one, and this help.
fn or_else(problem: Problem, help: &str, span: Option<Span>) -> Problem {
    if problem.span.is_some() { problem } else { problem.help(help).at(span) }
}

struct Gatherer<'a, 'p> {
    matrix: &'a Matrix,
    package: &'p Package<'p>,
    roots: Vec<PathBuf>,
    bundle: Bundle<'a>,
    problems: Vec<Problem>,
}

impl Gatherer<'_, '_> {
    /// Adds the folder, and gives its main program.
    fn prebuilt(&mut self, prebuilt: &Prebuilt, smoke: &Smoke) -> Result<Option<String>> {
        let dir = prebuilt_dir(self.matrix, self.package, prebuilt);
        let refuse = |message: String, help: &str, at: &At<String>| {
            self.matrix.error([Problem::new(message).help(help).at(at.span.clone())])
        };
        if self.bundle.add("", &dir, false)? == 0 {
            return Err(refuse(
                format!("{} has no files", dir.display()),
                "build the engine into it first",
                &prebuilt.path,
            ));
        }
        for (link, target) in self.bundle.links_out_of(&dir) {
            let (link, target) = (link.display(), target.display());
            ui::warn(format_args!(
                "{link} is a link out of the prebuilt folder, so {target} is shipped in its place"
            ));
        }
        self.compile_commands(prebuilt, &dir)?;

        let named = prebuilt.program.as_ref();
        main_program(&mut self.bundle, self.package, named, smoke, &dir.display().to_string())
            .map_err(|problem| {
                let help = "name it: `prebuilt: { path: …, program: … }`";
                self.matrix.error([or_else(problem, help, prebuilt.path.span.clone())])
            })
    }

    /// Settles which CPU the code needs, where the build has left a record of its commands.
    fn compile_commands(&mut self, prebuilt: &Prebuilt, dir: &Path) -> Result<()> {
        let record = match &prebuilt.compile_commands {
            Some(named) => Some(self.matrix.dir.join(self.package.fill(named).value)),
            None => dir
                .ancestors()
                .take(2)
                .map(|dir| dir.join(COMPILE_COMMANDS))
                .find(|record| record.is_file()),
        };
        let Some(record) = record else { return Ok(()) };
        let name = record.strip_prefix(&self.matrix.dir).unwrap_or(&record).display().to_string();
        let text = files::read_text(&record, 256 << 20)?;
        self.bundle.raise_cpu_floor(cpu_floor::of_record(self.matrix, self.package, &name, &text)?);
        Ok(())
    }

    fn rules(&mut self) {
        let package = self.package;
        let of_components = package
            .components
            .iter()
            .flat_map(|c| c.libraries.iter().map(|name| (name, Some(c.component.span.clone()))));
        let of_rules = package
            .rules
            .iter()
            .flat_map(|rule| &rule.libraries)
            .map(|name| (&name.value, name.span.clone()));
        for (name, span) in of_components.chain(of_rules) {
            self.problems.extend(
                self.bundle
                    .add_library(name)
                    .err()
                    .map(|error| Problem::new(error.to_string()).at(span)),
            );
        }
        for rule in &package.rules {
            let to = format!("licenses/{}", self.matrix.product.name);
            let licenses: Vec<Data> = rule
                .licenses
                .iter()
                .map(|from| Data { from: from.clone(), to: to.clone(), trim: false })
                .collect();
            for data in rule.data.iter().chain(&licenses) {
                let problem = self.data(data).err();
                self.problems.extend(problem.map(|problem| problem.at(data.from.span.clone())));
            }
        }
    }

    /// Adds what a pattern matches beside the matrix, or else in the first SDK where it matches.
    fn data(&mut self, data: &Data) -> Result<(), Problem> {
        let pattern = self.package.fill(&data.from).value;
        let bases = || [&self.matrix.dir].into_iter().chain(&self.roots);
        let found = bases()
            .map(|base| files::matching(base, &pattern))
            .find(|found| !found.as_ref().is_ok_and(Vec::is_empty));
        let nothing = || {
            Problem::new(format!("`{pattern}` matches nothing"))
                .help(format!("it was tried in {}", join(bases().map(|base| base.display()))))
        };
        let mut added = 0;
        for path in found.ok_or_else(nothing)?? {
            let to = self.package.fill(&data.to.clone().into()).value;
            let place = format!("{to}/{}", files::name_of(&path));
            added += self
                .bundle
                .add(place.trim_start_matches('/'), &path, data.trim)
                .map_err(|error| Problem::new(error.to_string()))?;
        }
        if added == 0 {
            let problem =
                Problem::new(format!("`{pattern}` matches no file for {}", self.package.name));
            return Err(
                problem.help("files that name another arch are left out; `trim: false` keeps them")
            );
        }
        Ok(())
    }
}
