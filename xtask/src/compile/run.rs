//! Runs the compiler for one unit, and checks what it made.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_fatbin::code_object;
use fatship_gpu::{Arch, Catalog};
use fatship_packaging::Digest;

use super::failure::Failure;
use super::recipe::Unit;
use crate::cache::roots::Roots;
use crate::cache::scope::Scope;
use crate::cache::store::{Compile, Compiled};
use crate::cache::traces::Traces;
use crate::cache::watch::Watch;
use crate::derive::{Derivable, FrontEnd};
use crate::toolchain::kinds::clang;
use crate::toolchain::listing;
use crate::util::process::{self, Tool};

/// The starts of the flags that ask clang or nvcc for debug information.
const DEBUG_FLAGS: [&str; 5] = ["-g", "-G", "--device-debug", "-lineinfo", "--generate-line-info"];
/// What stands before the hash of the source's path in the names that nvcc gives to private symbols.
const NVCC_PATH_HASHES: [&str; 2] = ["_INTERNAL_", "_GLOBAL__N__"];

impl Unit<'_> {
    fn command(&self, output: &Path) -> Tool {
        self.compiler.tool().dir(self.dir).args(&self.args).arg("-o").arg(output)
    }
}

impl Compile for Unit<'_> {
    type Failure = Failure;

    fn key(&self) -> Digest {
        self.key
    }

    fn scope(&self) -> Scope<'_> {
        let Self { dir, source, args, roots, .. } = self;
        Scope { dir, source, args, masked_args: &self.recipe.args, roots }
    }

    fn run(&self) -> Result<Result<Compiled, Failure>> {
        // This is not in the cache, whose path may hold characters that nvcc would hand to a shell.
        let scratch = tempfile::tempdir()?;
        let object = scratch.path().join("unit.o");
        let depfile = scratch.path().join("unit.d");
        let driver = &self.compiler.driver;
        let output = self.command(&object).args(driver.depfile_args(&depfile)).output()?;
        let (diagnostics, mut listing) = match self.arch {
            Arch::Amd(_) => listing::search_in(&output),
            _ => (process::text(&output), listing::of_nvcc(&self.args)),
        };
        if !output.status.success() {
            return Ok(Err(Failure::of(output.status, diagnostics)));
        }
        let code = clang::unbundled(std::fs::read(&object).unwrap_or_default());
        if let Err(made) = check_object(self.arch, &code) {
            return Ok(Err(Failure::WrongOutput(made)));
        }
        if !depfile.exists() {
            return Ok(Err(Failure::WrongOutput("no list of the files that it read".into())));
        }

        match listing::files_in(&depfile) {
            Ok(read) => listing.read = read,
            // A name that is not Unicode cannot be recorded.
            Err(_) => listing.is_incomplete = true,
        }
        // Files that flags name are read too, and are in no depfile.
        let named = self.flags.iter().filter_map(|flag| flag.rsplit(['=', '@']).next());
        listing.read.extend(named.filter(|file| self.dir.join(file).is_file()).map(str::to_owned));
        if driver.links_device_libraries() {
            match self.front_end() {
                Ok(front_end) => listing.read.extend(front_end.libraries()),
                Err(_) => listing.is_incomplete = true,
            }
        }
        Ok(Ok(Compiled { code, diagnostics, listing }))
    }

    fn is_key_current(&self, _watch: &Watch) -> Result<bool> {
        Ok(Digest::of_file(&self.dir.join(self.source))? == self.recipe.source)
    }

    fn hidden_roots(&self, compiled: &Compiled, _traces: &Traces) -> BTreeSet<usize> {
        // Debug information holds paths in pieces.
        if self.flags.iter().any(|flag| DEBUG_FLAGS.iter().any(|start| flag.starts_with(start))) {
            return self.roots.numbers().collect();
        }
        let has = |part: &&str| memchr::memmem::find(&compiled.code, part.as_bytes()).is_some();
        let has_path_hash =
            matches!(self.arch, Arch::Nvidia(_)) && NVCC_PATH_HASHES.iter().any(has);
        has_path_hash.then_some(Roots::WORKING_FOLDER).into_iter().collect()
    }
}

impl Derivable for Unit<'_> {
    fn arch(&self) -> Option<&Arch> {
        Some(self.arch)
    }

    fn class_key(&self) -> Result<Digest> {
        self.recipe.key_without(self.arch)
    }

    fn toolchain(&self) -> Result<Digest> {
        Ok(self.recipe.compiler)
    }

    fn front_end(&self) -> Result<FrontEnd> {
        // The driver makes the temporary files that it names, even for a dry run.
        let scratch = tempfile::tempdir()?;
        let command = self.command(&scratch.path().join("unit.o")).temporaries_in(scratch.path());
        let dry_run = process::text(&command.arg("-###").output()?);
        FrontEnd::among(&clang::dry_run_commands(&dry_run), self.dir)
    }

    fn unlisted_inputs(&self, front_end: &FrontEnd) -> Vec<String> {
        front_end.libraries()
    }
}

/// Refuses an object that is not for `arch`, saying what it is. CUDA's are checked once joined.
fn check_object(arch: &Arch, code: &Vec<u8>) -> Result<(), String> {
    if code.is_empty() {
        return Err("no output".into());
    }
    let Arch::Amd(_) = arch else { return Ok(()) };
    match code_object::read(code.into(), Catalog::builtin()) {
        Ok(found) if found.arch == *arch => Ok(()),
        Ok(found) => Err(format!("code for {}", found.arch)),
        Err(error) => Err(format!("no code object ({error})")),
    }
}
