//! Runs the compiler for one unit, and checks and stores what it made.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::cache::Cache;
use super::depfile;
use super::failure::Failure;
use super::hashes::{Hashes, changed_since};
use super::inputs::Inputs;
use super::recipe::Unit;
use crate::tool;
use crate::toolchain::compiler::{Flavor, dry_run_commands};

pub enum Outcome {
    Built { code: Vec<u8>, output: String },
    Failed(Failure),
}

pub fn compile(unit: &Unit, cache: &Cache, hashes: &Hashes) -> Result<Outcome> {
    // Not in the cache, whose path may hold characters that nvcc would hand to a shell.
    let scratch = tempfile::tempdir()?;
    let (object, depfile) = (scratch.path().join("unit.o"), scratch.path().join("unit.d"));
    let command = unit.compiler.tool().dir(unit.dir).args(&unit.args).arg("-o").arg(&object);
    let start = SystemTime::now();
    let result = command.clone().args(unit.compiler.depfile_args(&depfile)).output()?;
    let output = tool::text(&result);
    if !result.status.success() {
        return Ok(Outcome::Failed(Failure::of(result.status, output)));
    }
    let code = super::fatbins::unbundled(std::fs::read(&object).unwrap_or_default());
    if let Err(what) = super::fatbins::check_object(unit.arch, &code) {
        return Ok(Outcome::Failed(Failure::WrongOutput(what)));
    }
    let Ok(listed) = std::fs::read(&depfile) else {
        return Ok(Outcome::Failed(Failure::WrongOutput(
            "no list of the files that it read".into(),
        )));
    };

    let mut files = depfile::parse(&String::from_utf8_lossy(&listed));
    // Device libraries and files that flags name are read too, and are in no depfile.
    let named = unit.flags.iter().filter_map(|flag| flag.rsplit(['=', '@']).next());
    files.extend(named.map(PathBuf::from).filter(|file| unit.dir.join(file).is_file()));
    if let Flavor::Sdk { .. } | Flavor::Hipcc = unit.compiler.flavor {
        let args = dry_run_commands(&tool::text(&command.arg("-###").output()?)).concat();
        files.extend(
            args.into_iter()
                .filter(|arg| arg.ends_with(".bc"))
                .map(PathBuf::from)
                .filter(|bc| bc.is_file()),
        );
    }
    // If a file was edited meanwhile, nobody knows which content was compiled: keep no record.
    let inputs = Inputs::new(&unit.scope(), &files, hashes);
    let steady = hashes.of(&unit.dir.join(unit.source)).is_ok_and(|now| now == unit.recipe.source)
        && !files.iter().any(|file| changed_since(&unit.dir.join(file), start));
    if steady && let Some(inputs) = inputs?.filter(|inputs| !inputs.is_contested(unit.dir, start)) {
        cache.store(unit, &inputs, &code)?;
    }
    Ok(Outcome::Built { code, output })
}
