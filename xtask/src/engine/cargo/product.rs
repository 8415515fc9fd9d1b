//! Copies what ships out of the target folder, where the next package's build would replace it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::Os;
use fatship_packaging::Cpu;
use fatship_packaging::build::{Bundle, COMPILE_COMMANDS, Dependency};

use super::crates;
use super::messages::{Messages, ScriptRun};
use crate::cache::{self, depfile};
use crate::engine::cpu_floor;
use crate::engine::native::outputs::{self, Output};
use crate::matrix::{Files, Matrix};
use crate::plan::Package;
use crate::util::files;

const MAX_DEPFILE_BYTES: u64 = 64 << 20;

/// What one run of cargo has made.
pub struct Product {
    /// The programs, with the main one first, and then what `files` matches.
    pub outputs: Vec<Output>,
    /// The shared libraries that build scripts have made, each to be shipped if it is imported.
    libraries: Vec<Output>,
    pub crates: Vec<Dependency>,
    /// The sources that it was made from.
    pub read: Vec<PathBuf>,
    /// The level of CPU that the build scripts' CMake builds need.
    pub cpu: Option<Cpu>,
    scratch: tempfile::TempDir,
    /// The copy of each real file.
    copies: HashMap<PathBuf, PathBuf>,
}

impl Product {
    /// `for_target` is the folder that has what was built for the target.
    pub fn collect(
        matrix: &Matrix,
        package: &Package,
        bins: &[String],
        patterns: &[&Files],
        messages: &Messages,
        for_target: &Path,
    ) -> Result<Self> {
        let mut product = Self {
            outputs: Vec::new(),
            libraries: Vec::new(),
            crates: crates::linked(&messages.linked),
            read: Vec::new(),
            cpu: None,
            scratch: cache::scratch()?,
            copies: HashMap::new(),
        };
        let mut built = Vec::new();
        for bin in bins {
            let program =
                messages.programs.get(bin).with_context(|| format!("cargo made no {bin}"))?;
            built.push((files::name_of(program), program.clone()));
            product.read.extend(sources(program, for_target));
        }

        let mut scripts: Vec<&ScriptRun> =
            messages.scripts.iter().filter(|run| run.out_dir.starts_with(for_target)).collect();
        let own = matrix.cargo_engine().map(|engine| &engine.package.value);
        scripts.sort_by_key(|run| (Some(&run.owner) != own, &run.owner));
        let out_dirs: Vec<&Path> = scripts.iter().map(|run| run.out_dir.as_path()).collect();
        let help = format!(
            "it is tried in each build script's OUT_DIR, under {}",
            for_target.join("release").join("build").display()
        );
        built.extend(outputs::matching(matrix, package, patterns, &out_dirs, &help)?);
        for (place, path) in built {
            let copy = product.copy(&path, &place)?;
            product.outputs.push((place, copy));
        }
        for run in scripts {
            product.add_libraries(package, run)?;
            product.raise_cpu_floor(package, run)?;
        }
        Ok(product)
    }

    fn add_libraries(&mut self, package: &Package, run: &ScriptRun) -> Result<()> {
        let is_windows = package.platform.os() == Os::Windows;
        let mut folders = run.link_folders.clone();
        if is_windows {
            // CMake installs a DLL apart from the library that is linked.
            folders.push(run.out_dir.join("bin"));
        }
        folders.retain(|folder| folder.starts_with(&run.out_dir));
        for path in folders.iter().flat_map(|folder| files::children(folder)) {
            let name = files::name_of(&path);
            let is_library = name.split('.').any(|part| part == "so") || name.ends_with(".dll");
            if is_library && path.is_file() {
                let place = if is_windows { name } else { format!("lib/{name}") };
                let copy = self.copy(&path, &place)?;
                self.libraries.push((place, copy));
            }
        }
        Ok(())
    }

    fn raise_cpu_floor(&mut self, package: &Package, run: &ScriptRun) -> Result<()> {
        // The `cmake` crate builds in `build`, of OUT_DIR or of a folder in it.
        for folder in [run.out_dir.clone()].into_iter().chain(files::children(&run.out_dir)) {
            let record = folder.join("build").join(COMPILE_COMMANDS);
            if record.is_file() {
                let name = format!("the CMake build of `{}`", run.owner);
                self.cpu = self.cpu.max(cpu_floor::of_record(package, &name, &record)?);
            }
        }
        Ok(())
    }

    /// Copies a file or a folder. A second name of a file becomes a link, so that the bundler sees it as one.
    fn copy(&mut self, from: &Path, place: &str) -> Result<PathBuf> {
        let to = self.scratch.path().join(place);
        if from.is_dir() {
            fs_err::create_dir_all(&to)?;
            for child in files::children(from) {
                self.copy(&child, &format!("{place}/{}", files::name_of(&child)))?;
            }
            return Ok(to);
        }
        let real = fs_err::canonicalize(from)?;
        match self.copies.get(&real) {
            Some(copy) if *copy == to => Ok(to),
            _ if to.exists() => {
                anyhow::bail!(
                    "two built files would be {place} in the package; one is {}",
                    from.display()
                )
            }
            Some(copy) if cfg!(unix) => files::link(copy, to),
            _ => {
                fs_err::create_dir_all(to.with_file_name(""))?;
                fs_err::copy(from, &to)?;
                self.copies.insert(real, to.clone());
                Ok(to)
            }
        }
    }

    /// Adds the programs, the files, and the libraries that those import. Returns all that it added.
    pub fn add_to(&self, bundle: &mut Bundle) -> Result<Vec<Output>> {
        let mut added = Vec::new();
        let mut pending = self.outputs.clone();
        while !pending.is_empty() {
            for (place, path) in &pending {
                bundle.add(place, path, false)?;
            }
            added.append(&mut pending);
            let is_new =
                |name: &str| added.iter().all(|(place, _)| files::name_of(place.as_ref()) != name);
            for library in &self.libraries {
                let name = files::name_of(&library.1);
                if bundle.imports(&name) && is_new(&name) && !bundle.has(&library.0) {
                    pending.push(library.clone());
                }
            }
        }
        Ok(added)
    }
}

/// The files that cargo lists beside a program, apart from those that the build itself has made.
fn sources(program: &Path, for_target: &Path) -> Vec<PathBuf> {
    let text =
        files::read_text(&program.with_extension("d"), MAX_DEPFILE_BYTES).unwrap_or_default();
    // On Windows, the program's own path has a colon.
    let (_, list) = text.split_once(": ").unwrap_or_default();
    let listed = depfile::parse(&format!(":{list}")).into_iter().map(PathBuf::from);
    listed.filter(|path| !path.starts_with(for_target.with_file_name(""))).collect()
}
