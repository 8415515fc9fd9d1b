//! A CMake project's variants: one for each backend that it can be made to build for.

use std::rc::Rc;

use anyhow::Result;
use fatship_gpu::{Backend, Os, Platform};

use super::archs::{self, Archs};
use super::dry_run::{Defines, Facts, Kind, System, is_known, truth};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::notes::Notes;
use super::switches::{self, Attempt};

pub struct Variant {
    pub backend: Backend,
    /// What it sets beyond the engine's own defines.
    pub defines: Defines,
    pub archs: Option<Archs>,
    /// What a build would do, for each way of building each of its platforms.
    pub builds: Vec<Build>,
}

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

    /// Makes the dry runs, and leaves out a platform on which the project refuses the backend.
    pub fn survey(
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
            let mut runs = Vec::new();
            for system in System::all_for(platform) {
                let cannot_cross = [Backend::Cuda, Backend::Vulkan].contains(&backend);
                if !(system.is_mingw && cannot_cross) {
                    runs.push(Build { system, facts: explorer.run(system, &[backend], &defines)? });
                }
            }
            let refusals: Vec<_> =
                runs.iter().map(|run| refusal(&run.facts, &on_linux, backend)).collect();
            if let Some(Some(why)) = refusals.iter().max_by_key(|refusal| refusal.is_none()) {
                notes.add(format!("left out {platform} for {backend}: {why}"));
                continue;
            }
            let usable = runs.into_iter().zip(refusals).filter(|(_, refusal)| refusal.is_none());
            self.builds.extend(usable.map(|(build, _)| build));
        }
        Ok(())
    }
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
    if let Some((place, text)) =
        run.errors.iter().find(|(at, _)| !on_linux.errors.contains_key(*at))
    {
        return Some(format!("{place} stops with \"{}\"", super::notes::excerpt(text)));
    }
    let is_lost = on_linux.backends.contains_key(&backend) && !run.backends.contains_key(&backend);
    is_lost.then(|| "the project does not use that backend there".to_owned())
}

pub fn find(explorer: &mut Explorer, base: &Defines, notes: &mut Notes) -> Result<Vec<Variant>> {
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
    // HIP that is compiled for NVIDIA cards, say, is one build and not two.
    let all = found.clone();
    found.retain(|(backend, attempt)| {
        let is_twin = |(other, twin): &(Backend, Attempt)| {
            other < backend
                && twin.changes == attempt.changes
                && twin.facts.backends.contains_key(backend)
        };
        !all.iter().any(is_twin)
    });

    let mut variants = Vec::new();
    for (backend, attempt) in &found {
        let backend = *backend;
        describe_doubts(backend, &attempt.facts, notes);
        let mut defines = attempt.changes.clone();
        for name in found.iter().flat_map(|(_, other)| other.changes.keys()) {
            if let Some(value) = kept_value(&attempt.facts, name) {
                defines.entry(name.clone()).or_insert(value);
            }
        }
        let mut whole = base.clone();
        whole.extend(defines.clone());
        let archs = match backend.vendor() {
            Some(_) => Some(archs::choose(explorer, backend, &whole, notes)?),
            None => None,
        };
        variants.push(Variant { backend, defines, archs, builds: Vec::new() });
    }
    Ok(variants)
}

/// Whether a run with no GPU backend is a build that the project means to offer.
fn is_cpu_build(cpu: &Facts, gpus: &[(Backend, Attempt)]) -> bool {
    let ships = |facts: &Facts| facts.targets.iter().any(|target| target.kind != Kind::Other);
    let is_as_good = |gpu: &Facts| {
        cpu.errors.keys().all(|place| gpu.errors.contains_key(place)) && (ships(cpu) || !ships(gpu))
    };
    gpus.is_empty() || gpus.iter().any(|(_, gpu)| is_as_good(&gpu.facts))
}

/// The default of a variable that another variant sets, so that each variant says what it is.
fn kept_value(facts: &Facts, name: &str) -> Option<String> {
    let knob = facts.knob(name).filter(|knob| is_known(&knob.value))?;
    match truth(&knob.value).filter(|_| knob.is_switch) {
        Some(is_on) => Some(if is_on { "ON" } else { "OFF" }.to_owned()),
        None => Some(knob.value.clone()),
    }
}

fn describe_doubts(backend: Backend, facts: &Facts, notes: &mut Notes) {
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
