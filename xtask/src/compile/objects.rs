//! Gets the device code of every unit, from the store or from the compiler.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use fatship_gpu::Arch;
use fatship_packaging::Digest;

use super::context::{Context, toolchain_name};
use super::failure::{self, Failure};
use super::history;
use super::recipe::{self, Unit};
use super::tally::Tally;
use crate::cache::store::{Compile, Store};
use crate::cache::{Layout, gc};
use crate::derive::{Deriver, Output};
use crate::plan::{Decision, Package};
use crate::term::{self, Problem};

/// Identifies a unit by its place in the plan.
#[derive(PartialEq, Eq, Hash)]
struct UnitName<'a> {
    component: &'a str,
    toolchain: &'a str,
    source: &'a str,
    arch: &'a Arch,
}

impl<'a> UnitName<'a> {
    fn new(decision: &Decision<'a>, source: &'a str, arch: &'a Arch) -> Self {
        Self { component: decision.name, toolchain: toolchain_name(decision), source, arch }
    }
}

/// The device code of every unit.
pub struct Objects<'a> {
    pub(super) deriver: Deriver<'a>,
    keys: HashMap<UnitName<'a>, Digest>,
    /// By key, since units of different names may be the same compile.
    outputs: HashMap<Digest, Output>,
}

/// What came of a unit, or `None` if it was not started because another had failed.
type Attempt = Option<Result<Result<Output, Failure>>>;

/// Makes each unit of these packages that the store lacks, once, however many packages share it.
pub fn compile<'a>(context: &'a Context<'a>, packages: &'a [Package<'a>]) -> Result<Objects<'a>> {
    let cache = Layout::find()?;
    gc::remove_abandoned(&cache);
    let deriver = Deriver { store: Store::open(&cache, context.remote), options: context.derive };
    let mut objects = Objects { deriver, keys: HashMap::new(), outputs: HashMap::new() };

    let units = objects.list_units(context, packages)?;
    let hits = objects.deriver.all_cached(&units);
    let mut stale = Vec::new();
    for (unit, hit) in units.iter().zip(hits) {
        match hit {
            Some(output) => objects.add(unit, output),
            None => stale.push(unit),
        }
    }
    if context.explain {
        for unit in &stale {
            let why = history::explain(&objects.deriver.store, unit);
            term::step("Stale", format_args!("{unit}: {why}"));
        }
    }
    let mut problems = objects.make_all(context, &stale);
    if problems.as_ref().is_ok_and(Vec::is_empty) {
        // A unit may have turned off a class in which others were derived already.
        let is_revoked = |unit: &&Unit| objects.deriver.is_revoked(&objects.outputs[&unit.key]);
        let revoked: Vec<&Unit> = units.iter().filter(is_revoked).collect();
        problems = objects.make_all(context, &revoked);
    }
    objects.deriver.store.hashes.save();
    let diagnostics =
        |unit| Some((unit, objects.outputs.get(&Unit::key(unit))?.diagnostics.clone()));
    failure::warn(&units.iter().filter_map(diagnostics).collect::<Vec<_>>());
    context.matrix.check(problems?)?;
    Ok(objects)
}

impl<'a> Objects<'a> {
    pub(super) fn code<'s>(
        &'s self,
        decision: &Decision<'s>,
        source: &'s str,
        arch: &'s Arch,
    ) -> &'s [u8] {
        &self.outputs[&self.key(decision, source, arch)].code
    }

    pub(super) fn key<'s>(
        &'s self,
        decision: &Decision<'s>,
        source: &'s str,
        arch: &'s Arch,
    ) -> Digest {
        self.keys[&UnitName::new(decision, source, arch)]
    }

    /// The files that a package's units were made from.
    pub fn files_read<'s>(
        &'s self,
        context: &'s Context,
        package: &'s Package,
    ) -> BTreeSet<&'s str> {
        let mut files = BTreeSet::new();
        for decision in package.compiled() {
            for source in context.sources.of(decision.name) {
                files.insert(source.as_str());
                for arch in &decision.archs {
                    let output = &self.outputs[&self.key(decision, source, arch)];
                    files.extend(output.read.iter().map(String::as_str));
                }
            }
        }
        files
    }

    /// Notes the key of every unit, and returns one unit for each key.
    fn list_units(
        &mut self,
        context: &'a Context<'a>,
        packages: &'a [Package<'a>],
    ) -> Result<Vec<Unit<'a>>> {
        let hashes = &self.deriver.store.hashes;
        let mut identities = HashMap::new();
        for (name, compiler) in context.compilers {
            identities.insert(*name, recipe::identity(compiler, hashes)?);
        }
        let mut units = Vec::new();
        let mut seen = HashSet::new();
        for decision in packages.iter().flat_map(Package::compiled) {
            let identity = identities[toolchain_name(decision)];
            for source in context.sources.of(decision.name) {
                for arch in decision.archs.iter().filter(|arch| context.compiles(arch)) {
                    let name = UnitName::new(decision, source, arch);
                    if self.keys.contains_key(&name) {
                        continue;
                    }
                    let unit = Unit::new(context, decision, source, arch, identity, hashes)?;
                    self.keys.insert(name, unit.key);
                    if seen.insert(unit.key) {
                        units.push(unit);
                    }
                }
            }
        }
        Ok(units)
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.outputs.values())
    }

    fn add(&mut self, unit: &Unit, output: Output) {
        if let Ok(result) = &output.result {
            history::remember(&self.deriver.store, unit, result.inputs);
        }
        self.outputs.insert(unit.key, output);
    }

    /// Derives or compiles these units, and returns a problem for each source that fails.
    fn make_all(&mut self, context: &Context, units: &[&Unit]) -> Result<Vec<Problem>> {
        let Some(memory) = units.iter().map(|unit| unit.component.memory_mib).max() else {
            return Ok(Vec::new());
        };
        let workers = context.limits.workers(memory).min(units.len());
        let count = term::count(units.len(), "unit");
        term::step(
            "Compiling",
            format_args!("{count}, {workers} at a time ({} cached)", self.tally().cached),
        );

        let mut failures = Vec::new();
        let mut problems = Vec::new();
        for (unit, attempt) in units.iter().zip(self.attempt_all(units, workers)) {
            match attempt.transpose()? {
                Some(Ok(output)) => {
                    for (verb, why) in output.explanations().iter().filter(|_| context.explain) {
                        term::step(verb, format_args!("{unit}: {why}"));
                    }
                    problems.extend(self.deriver.check(&output.origin).err());
                    self.add(unit, output);
                }
                Some(Err(failure)) => failures.push((*unit, failure)),
                None => {}
            }
        }
        let compiles_elsewhere = |unit: &Unit| self.has_source_for_any_arch(unit);
        problems.extend(failure::problems(&failures, workers, compiles_elsewhere));
        Ok(problems)
    }

    fn attempt_all(&self, units: &[&Unit], workers: usize) -> Vec<Attempt> {
        let bar = term::bar("Compiling", units.len() as u64, "{pos}/{len}");
        let failed_sources: Mutex<Vec<&str>> = Mutex::default();
        let failed = || failed_sources.lock().unwrap_or_else(PoisonError::into_inner);
        let sources = units.iter().map(|unit| (unit.toolchain, &unit.component.name, unit.source));
        let archs = units.iter().map(|unit| Some(unit.arch));
        self.deriver.in_turns(units, sources.zip(archs), workers, |unit| {
            // After a failure, only that source goes on, so that its error can name all its archs.
            let has_any_failed = !failed().is_empty();
            if has_any_failed && !failed().contains(&unit.source) {
                return None;
            }
            bar.set_message(unit.to_string());
            let outcome = self.deriver.make(*unit);
            if !matches!(outcome, Ok(Ok(_))) {
                failed().push(unit.source);
            }
            bar.inc(1);
            Some(outcome)
        })
    }

    /// Whether the unit's source has compiled for some arch.
    fn has_source_for_any_arch(&self, unit: &Unit) -> bool {
        self.keys.iter().any(|(name, key)| {
            name.component == unit.component.name
                && name.source == unit.source
                && self.outputs.contains_key(key)
        })
    }
}
