//! Compiles device code. The unit of work is one source for one arch, cached by content.

pub mod cache;
pub mod depfile;
pub mod failure;
pub mod fatbins;
pub mod hashes;
pub mod inputs;
pub mod jobs;
pub mod recipe;
mod run;
pub mod sources;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

use anyhow::Result;
use fatship_gpu::Arch;
use fatship_packaging::Digest;

use cache::Cache;
use hashes::Hashes;
use recipe::Unit;
use run::Outcome;
use sources::Sources;

use crate::matrix::Matrix;
use crate::plan::{Decision, Package};
use crate::toolchain::compiler::Compiler;
use crate::{files, ui, upkeep};

/// All that a compile depends on, beside the plan.
pub struct Context<'a> {
    pub matrix: &'a Matrix,
    pub sources: &'a Sources,
    /// By toolchain name.
    pub compilers: &'a BTreeMap<&'a str, Compiler>,
    pub limits: jobs::Limits,
    pub explain: bool,
}

/// Component, toolchain, source and arch.
type UnitName<'a> = (&'a str, &'a str, &'a str, &'a Arch);

/// The device code of every unit.
pub struct Objects<'a> {
    cache: Cache,
    keys: HashMap<UnitName<'a>, Digest>,
    code: HashMap<Digest, Vec<u8>>,
    pub compiled: usize,
    pub cached: usize,
}

impl Context<'_> {
    fn compiler(&self, decision: &Decision) -> &Compiler {
        &self.compilers[toolchain_name(decision)]
    }
}

fn toolchain_name<'a>(decision: &Decision<'a>) -> &'a str {
    decision.toolchain.map_or("", |toolchain| &toolchain.name)
}

impl Objects<'_> {
    fn get<'s>(&'s self, decision: &Decision<'s>, source: &'s str, arch: &'s Arch) -> &'s [u8] {
        &self.code[&self.key(decision, source, arch)]
    }

    fn key<'s>(&'s self, decision: &Decision<'s>, source: &'s str, arch: &'s Arch) -> Digest {
        self.keys[&(decision.name, toolchain_name(decision), source, arch)]
    }
}

/// Compiles each unit of these packages that the cache lacks, once, however many packages share it.
pub fn compile<'a>(context: &'a Context<'a>, packages: &'a [Package<'a>]) -> Result<Objects<'a>> {
    let root = files::cache_dir()?;
    upkeep::sweep(&root);
    let (cache, hashes) = (Cache::open(&root)?, Hashes::open(&root));
    let identities = context
        .compilers
        .iter()
        .map(|(name, compiler)| Ok((*name, recipe::identity(compiler, &hashes)?)));
    let identities = identities.collect::<Result<HashMap<_, _>>>()?;

    let mut objects =
        Objects { cache, keys: HashMap::new(), code: HashMap::new(), compiled: 0, cached: 0 };
    let (mut pending, mut seen) = (Vec::new(), HashSet::new());
    for decision in packages.iter().flat_map(Package::compiled) {
        let toolchain = toolchain_name(decision);
        for source in context.sources.of(decision.name) {
            for arch in &decision.archs {
                let name = (decision.name, toolchain, source.as_str(), arch);
                if objects.keys.contains_key(&name) {
                    continue;
                }
                let unit =
                    Unit::new(context, decision, source, arch, identities[toolchain], &hashes)?;
                objects.keys.insert(name, unit.key);
                if !seen.insert(unit.key) {
                    continue;
                }
                match objects.cache.find(&unit, &hashes) {
                    Some(code) => drop(objects.code.insert(unit.key, code)),
                    None => pending.push(unit),
                }
            }
        }
    }
    (objects.cached, objects.compiled) = (objects.code.len(), pending.len());
    if context.explain {
        for unit in &pending {
            ui::step("Stale", format_args!("{unit}: {}", objects.cache.explain(unit, &hashes)));
        }
    }
    let result = run_all(context, &pending, &hashes, &mut objects);
    hashes.save();
    result.map(|()| objects)
}

fn run_all(
    context: &Context,
    units: &[Unit],
    hashes: &Hashes,
    objects: &mut Objects,
) -> Result<()> {
    let Some(memory) = units.iter().map(|unit| unit.component.memory_mib).max() else {
        return Ok(());
    };
    let workers = context.limits.workers(memory).min(units.len());
    let (count, cached) = (ui::count(units.len(), "unit"), objects.cached);
    ui::step("Compiling", format_args!("{count}, {workers} at a time ({cached} cached)"));

    let bar = ui::bar("Compiling", units.len() as u64, "{pos}/{len}");
    let failed: Mutex<Vec<&str>> = Mutex::default();
    let outcomes = jobs::run(units, workers, |unit| {
        // After a failure, only that source goes on, so that its error can name all its archs.
        if failed.lock().is_ok_and(|failed| !failed.is_empty() && !failed.contains(&unit.source)) {
            return None;
        }
        bar.set_message(unit.to_string());
        let outcome = run::compile(unit, &objects.cache, hashes);
        if !matches!(outcome, Ok(Outcome::Built { .. }))
            && let Ok(mut failed) = failed.lock()
        {
            failed.push(unit.source);
        }
        bar.inc(1);
        Some(outcome)
    });
    drop(bar);

    let (mut warnings, mut failures) = (Vec::new(), Vec::new());
    for (unit, outcome) in units.iter().zip(outcomes) {
        match outcome.transpose()? {
            Some(Outcome::Built { code, output }) => {
                objects.code.insert(unit.key, code);
                warnings.push((unit, output));
            }
            Some(Outcome::Failed(failure)) => failures.push((unit, failure)),
            None => {}
        }
    }
    failure::warn(&warnings);
    let built = |unit: &Unit| {
        let siblings = objects.keys.iter().filter(|((component, _, source, _), _)| {
            (*component, *source) == (&unit.component.name, unit.source)
        });
        siblings.into_iter().any(|(_, key)| objects.code.contains_key(key))
    };
    context.matrix.check(failure::problems(&failures, workers, built))
}
