//! Gets the device code of every unit, from the store or from the compiler.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use fatship_gpu::Arch;
use fatship_packaging::Digest;

use super::context::{Context, toolchain_name};
use super::failure::{self, Failure};
use super::history;
use super::recipe::{self, Unit};
use crate::cache::hashes::Hashes;
use crate::cache::store::{Compiled, Store};
use crate::cache::{Layout, gc};
use crate::plan::{Decision, Package};
use crate::term;
use crate::util::jobs;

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
    pub(super) store: Store,
    keys: HashMap<UnitName<'a>, Digest>,
    /// By key, since units of different names may be the same compile.
    code: HashMap<Digest, Vec<u8>>,
    pub compiled: usize,
    pub cached: usize,
}

/// Compiles each unit of these packages that the store lacks, once, however many packages share it.
pub fn compile<'a>(context: &'a Context<'a>, packages: &'a [Package<'a>]) -> Result<Objects<'a>> {
    let cache = Layout::find()?;
    gc::remove_abandoned(&cache);
    let hashes = Hashes::open(&cache);
    let mut objects = Objects {
        store: Store::open(&cache)?,
        keys: HashMap::new(),
        code: HashMap::new(),
        compiled: 0,
        cached: 0,
    };

    let mut stale = Vec::new();
    for unit in objects.list_units(context, packages, &hashes)? {
        match objects.store.get(&unit, &hashes) {
            Some(hit) => {
                // With a read-only cache this fails, which only makes `--explain` less exact.
                let _ = history::remember(&objects.store, &unit, hit.inputs_hash);
                objects.code.insert(unit.key, hit.code);
            }
            None => stale.push(unit),
        }
    }
    objects.cached = objects.code.len();
    objects.compiled = stale.len();
    if context.explain {
        for unit in &stale {
            let why = history::explain(&objects.store, unit, &hashes);
            term::step("Stale", format_args!("{unit}: {why}"));
        }
    }
    let result = objects.compile_all(context, &stale, &hashes);
    hashes.save();
    result.map(|()| objects)
}

impl<'a> Objects<'a> {
    pub(super) fn code<'s>(
        &'s self,
        decision: &Decision<'s>,
        source: &'s str,
        arch: &'s Arch,
    ) -> &'s [u8] {
        &self.code[&self.key(decision, source, arch)]
    }

    pub(super) fn key<'s>(
        &'s self,
        decision: &Decision<'s>,
        source: &'s str,
        arch: &'s Arch,
    ) -> Digest {
        self.keys[&UnitName::new(decision, source, arch)]
    }

    /// Notes the key of every unit, and returns one unit for each key.
    fn list_units(
        &mut self,
        context: &'a Context<'a>,
        packages: &'a [Package<'a>],
        hashes: &Hashes,
    ) -> Result<Vec<Unit<'a>>> {
        let mut identities = HashMap::new();
        for (name, compiler) in context.compilers {
            identities.insert(*name, recipe::identity(compiler, hashes)?);
        }
        let mut units = Vec::new();
        let mut seen = HashSet::new();
        for decision in packages.iter().flat_map(Package::compiled) {
            let identity = identities[toolchain_name(decision)];
            for source in context.sources.of(decision.name) {
                for arch in &decision.archs {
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

    fn compile_all(&mut self, context: &Context, units: &[Unit], hashes: &Hashes) -> Result<()> {
        let Some(memory) = units.iter().map(|unit| unit.component.memory_mib).max() else {
            return Ok(());
        };
        let workers = context.limits.workers(memory).min(units.len());
        let count = term::count(units.len(), "unit");
        term::step(
            "Compiling",
            format_args!("{count}, {workers} at a time ({} cached)", self.cached),
        );

        let bar = term::bar("Compiling", units.len() as u64, "{pos}/{len}");
        let failed_sources: Mutex<Vec<&str>> = Mutex::default();
        let failed = || failed_sources.lock().unwrap_or_else(PoisonError::into_inner);
        let outcomes = jobs::run(units, workers, |unit| {
            // After a failure, only that source goes on, so that its error can name all its archs.
            let has_any_failed = !failed().is_empty();
            if has_any_failed && !failed().contains(&unit.source) {
                return None;
            }
            bar.set_message(unit.to_string());
            let outcome = self.compile_one(unit, hashes);
            if !matches!(outcome, Ok(Ok(_))) {
                failed().push(unit.source);
            }
            bar.inc(1);
            Some(outcome)
        });
        drop(bar);

        let mut warnings = Vec::new();
        let mut failures = Vec::new();
        for (unit, outcome) in units.iter().zip(outcomes) {
            match outcome.transpose()? {
                Some(Ok(compiled)) => {
                    self.code.insert(unit.key, compiled.code);
                    warnings.push((unit, compiled.diagnostics));
                }
                Some(Err(failure)) => failures.push((unit, failure)),
                None => {}
            }
        }
        failure::warn(&warnings);
        let problems =
            failure::problems(&failures, workers, |unit| self.has_source_for_any_arch(unit));
        context.matrix.check(problems)
    }

    fn compile_one(&self, unit: &Unit, hashes: &Hashes) -> Result<Result<Compiled, Failure>> {
        let fresh = match self.store.compile(unit, hashes)? {
            Ok(fresh) => fresh,
            Err(failure) => return Ok(Err(failure)),
        };
        if let Some(inputs) = fresh.stored? {
            history::remember(&self.store, unit, inputs)?;
        }
        Ok(Ok(fresh.compiled))
    }

    /// Whether the unit's source has compiled for some arch.
    fn has_source_for_any_arch(&self, unit: &Unit) -> bool {
        self.keys.iter().any(|(name, key)| {
            name.component == unit.component.name
                && name.source == unit.source
                && self.code.contains_key(key)
        })
    }
}
