//! A CMake project's variants: one for each backend that it can be made to build for.

use std::rc::Rc;

use anyhow::Result;
use fatship_gpu::{Backend, Os, Platform};

use super::archs::{self, Archs};
use super::dry_run::{Defines, Facts, System, TargetKind, is_known, truth};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::notes::{Notes, excerpt};
use super::switches::{self, Attempt};

pub struct Variant {
    pub backend: Backend,
    /// What it sets beyond the engine's own defines.
    pub defines: Defines,
    pub archs: Option<Archs>,
    /// What a build would do, for each way of building each of its platforms.
    pub builds: Vec<Build>,
}

/// The dry run of a variant on one system.
pub struct Build {
    pub system: System,
    pub facts: Rc<Facts>,
}

impl Variant {
    pub fn platforms(&self) -> Vec<Platform> {
        let mut platforms: Vec<Platform> =
            self.builds.iter().map(|build| build.system.platform).collect();
        platforms.dedup();
        platforms
    }

    /// Fills `builds`, and leaves out a platform on which the project refuses the backend.
    pub fn dry_run_builds(
        &mut self,
        explorer: &mut Explorer,
        base: &Defines,
        notes: &mut Notes,
    ) -> Result<()> {
        let backend = self.backend;
        let mut defines = base.clone();
        defines.extend(self.defines.clone());
        let on_linux = explorer.run(System::LINUX, &[backend], &defines)?;
        self.builds.clear();
        for platform in platforms(backend) {
            let mut usable = Vec::new();
            let mut last_refusal = None;
            for system in System::all_for(platform) {
                if system.is_mingw && !can_cross_compile(backend) {
                    continue;
                }
                let facts = explorer.run(system, &[backend], &defines)?;
                match refusal(&facts, &on_linux, backend) {
                    Some(why) => last_refusal = Some(why),
                    None => usable.push(Build { system, facts }),
                }
            }
            if usable.is_empty()
                && let Some(why) = last_refusal
            {
                notes.add(format!("left out {platform} for {backend}: {why}"));
            }
            self.builds.extend(usable);
        }
        Ok(())
    }
}

pub fn all_builds(variants: &[Variant]) -> impl Iterator<Item = &Build> {
    variants.iter().flat_map(|variant| &variant.builds)
}

/// Whether a backend's Windows package can be built on another system, with MinGW.
pub fn can_cross_compile(backend: Backend) -> bool {
    backend != Backend::Cuda
}

/// Linux and Windows, and this PC's own platform if the backend runs there.
fn platforms(backend: Backend) -> Vec<Platform> {
    let mut platforms = vec![Platform::LinuxX86_64, Platform::WindowsX86_64];
    let suits = |host: &Platform| match backend {
        Backend::Cpu => true,
        Backend::Hip => false,
        _ => host.os() == Os::Linux,
    };
    platforms.extend(Platform::host().filter(|host| suits(host) && !platforms.contains(host)));
    platforms
}

/// Why a run on another system does not give what the one on Linux gives.
fn refusal(run: &Facts, on_linux: &Facts, backend: Backend) -> Option<String> {
    for (place, text) in &run.errors {
        if !on_linux.errors.contains_key(place) {
            return Some(format!("{place} stops with \"{}\"", excerpt(text)));
        }
    }
    let is_lost = on_linux.backends.contains_key(&backend) && !run.backends.contains_key(&backend);
    is_lost.then(|| "the project does not use that backend there".to_owned())
}

/// The project's variants, with no `builds` yet.
pub fn find(explorer: &mut Explorer, base: &Defines, notes: &mut Notes) -> Result<Vec<Variant>> {
    let found = find_backends(explorer, base)?;
    let mut variants = Vec::new();
    for (backend, attempt) in &found {
        let backend = *backend;
        note_doubts(backend, &attempt.facts, notes);
        let mut defines = attempt.changes.clone();
        for name in found.iter().flat_map(|(_, other)| other.changes.keys()) {
            if let Some(value) = default_value(&attempt.facts, name) {
                defines.entry(name.clone()).or_insert(value);
            }
        }
        let mut all_defines = base.clone();
        all_defines.extend(defines.clone());
        let archs = match backend.vendor() {
            Some(_) => Some(archs::choose(explorer, backend, &all_defines, notes)?),
            None => None,
        };
        variants.push(Variant { backend, defines, archs, builds: Vec::new() });
    }
    Ok(variants)
}

/// Each backend that the project can build for, with the settings that make it do so.
fn find_backends(explorer: &mut Explorer, base: &Defines) -> Result<Vec<(Backend, Attempt)>> {
    let mut found: Vec<(Backend, Attempt)> = Vec::new();
    for backend in GPU_BACKENDS {
        if let Some(attempt) = switches::find(explorer, base, backend)? {
            found.push((backend, attempt));
        }
    }
    if let Some(cpu) = switches::find(explorer, base, Backend::Cpu)?
        && is_cpu_build(&cpu.facts, &found)
    {
        found.push((Backend::Cpu, cpu));
    }
    let all = found.clone();
    found.retain(|(backend, attempt)| !repeats_earlier_backend(*backend, attempt, &all));
    Ok(found)
}

/// Whether an earlier backend has the same settings and uses this one too. HIP that is compiled for
/// NVIDIA cards, for example, is one build and not two.
fn repeats_earlier_backend(
    backend: Backend,
    attempt: &Attempt,
    all: &[(Backend, Attempt)],
) -> bool {
    all.iter().any(|(other_backend, other)| {
        *other_backend < backend
            && other.changes == attempt.changes
            && other.facts.backends.contains_key(&backend)
    })
}

/// Whether a run with no GPU backend is a build that the project means to offer.
fn is_cpu_build(cpu: &Facts, gpus: &[(Backend, Attempt)]) -> bool {
    let ships = |facts: &Facts| facts.targets.iter().any(|target| target.kind != TargetKind::Other);
    let is_as_good = |gpu: &Facts| {
        cpu.errors.keys().all(|place| gpu.errors.contains_key(place)) && (ships(cpu) || !ships(gpu))
    };
    gpus.is_empty() || gpus.iter().any(|(_, gpu)| is_as_good(&gpu.facts))
}

/// An option's value in this run. A variant spells out each option that another variant changes, so
/// that the matrix shows how they differ.
fn default_value(facts: &Facts, name: &str) -> Option<String> {
    let option = facts.option(name).filter(|option| is_known(&option.value))?;
    match truth(&option.value) {
        Some(true) if option.is_boolean => Some("ON".into()),
        Some(false) if option.is_boolean => Some("OFF".into()),
        _ => Some(option.value.clone()),
    }
}

/// Notes each reason why the variant may not build for just its backend.
fn note_doubts(backend: Backend, facts: &Facts, notes: &mut Notes) {
    if facts.backends.get(&backend) == Some(&false) {
        notes.add(format!(
            "whether the project builds for {backend} depends on something that only CMake can find out; check that variant's `defines`"
        ));
    }
    let compiles_hip =
        facts.languages.contains(&Backend::Hip) || facts.imports.contains("hip::device");
    if backend == Backend::Hip && !compiles_hip {
        notes.add("the project uses ROCm, but neither enables the HIP language nor links hip::device; if it counts on hipcc, make it do one of those, since fatship gives CMake ROCm's clang");
    }
    for other in facts.backends.keys().filter(|other| **other != backend) {
        notes.add(format!(
            "the {backend} variant also uses {other}, and no setting was found that turns it off; the builder needs both SDKs"
        ));
    }
}
