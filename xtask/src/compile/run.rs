//! Runs the compiler for one unit, and checks what it made.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use fatship_fatbin::{bundle, code_object};
use fatship_gpu::{Arch, Catalog};
use fatship_packaging::Digest;

use super::failure::Failure;
use super::recipe::Unit;
use crate::cache::depfile;
use crate::cache::inputs::Scope;
use crate::cache::store::{Compile, Compiled};
use crate::util::process;

impl Compile for Unit<'_> {
    type Failure = Failure;

    fn key(&self) -> Digest {
        self.key
    }

    fn scope(&self) -> Scope<'_> {
        Scope { dir: self.dir, source: self.source.as_ref(), args: &self.recipe.args }
    }

    fn run(&self) -> Result<Result<Compiled, Failure>> {
        // This is not in the cache, whose path may hold characters that nvcc would hand to a shell.
        let scratch = tempfile::tempdir()?;
        let object = scratch.path().join("unit.o");
        let depfile = scratch.path().join("unit.d");
        let driver = &self.compiler.driver;
        let command = self.compiler.tool().dir(self.dir).args(&self.args).arg("-o").arg(&object);
        let output = command.clone().args(driver.depfile_args(&depfile)).output()?;
        let diagnostics = process::text(&output);
        if !output.status.success() {
            return Ok(Err(Failure::of(output.status, diagnostics)));
        }
        let code = unbundled(std::fs::read(&object).unwrap_or_default());
        if let Err(made) = check_object(self.arch, &code) {
            return Ok(Err(Failure::WrongOutput(made)));
        }
        let Ok(listed) = std::fs::read(&depfile) else {
            return Ok(Err(Failure::WrongOutput("no list of the files that it read".into())));
        };

        let mut read = depfile::parse(&String::from_utf8_lossy(&listed));
        // Files that flags name are read too, and are in no depfile.
        let named = self.flags.iter().filter_map(|flag| flag.rsplit(['=', '@']).next());
        read.extend(named.map(PathBuf::from).filter(|file| self.dir.join(file).is_file()));
        read.extend(driver.unlisted_inputs(&command)?);
        Ok(Ok(Compiled { code, diagnostics, read }))
    }

    fn is_key_current(&self, _start: SystemTime) -> Result<bool> {
        let source = Digest::of_file(&self.dir.join(self.source));
        Ok(source.is_ok_and(|now| now == self.recipe.source))
    }

    /// A build shows a warning only when it compiles the unit.
    fn stores_diagnostics(&self) -> bool {
        false
    }
}

/// The code object in a bundle of one. Any other output is returned as it is.
///
/// clang 22's new offload driver bundles its output even when it is told not to.
fn unbundled(output: Vec<u8>) -> Vec<u8> {
    let only_entry = || {
        let (entries, _) = bundle::read((&output).into()).ok()?;
        let [entry] = entries.as_slice() else { return None };
        entry.payload.head(entry.payload.len()).ok()
    };
    only_entry().unwrap_or(output)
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
