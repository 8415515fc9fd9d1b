//! Gets from a package to an open device: probe, choose, check, load.

use fatship_gpu::probe::{self, Choice, Machine, Runtime};
use fatship_gpu::{Arch, Backend, Catalog, device};
use serde::Serialize;

use crate::backend::{Device, cpu, gpu};
use crate::cli::Options;
use crate::error::{Error, Result};
use crate::kernels::{CORE, KERNELS};
use crate::manifest::Manifest;
use crate::output::log;
use crate::package::{ComponentUse, Package, image_for};

/// Where the engine runs. It fills in step by step, so a failure still reports what was known by
/// then.
#[derive(Debug, Default, Serialize)]
pub struct Setting {
    pub backend: Option<Backend>,
    pub device: Option<DeviceInfo>,
    pub runtime: Option<Runtime>,
    pub components: Vec<ComponentUse>,
}

#[derive(Debug, Default, Serialize)]
pub struct DeviceInfo {
    pub name: String,
    /// As the runtime reports it; `None` on the CPU.
    pub arch: Option<Arch>,
    pub physical_arch: Option<Arch>,
    /// Whether an override disguises it.
    pub overridden: bool,
    pub integrated: bool,
}

impl Setting {
    /// Whether the package has this component, but not for the device.
    pub fn falls_back(&self, component: &str) -> bool {
        self.components.iter().any(|used| used.name == component && used.fallback.is_some())
    }

    pub fn open(&mut self, options: &Options) -> Result<Device> {
        self.backend = options.backend;
        let package = Package::beside_engine()?;
        let backend = package.backend(options.backend)?;
        self.backend = Some(backend);
        match (backend, options.device) {
            (Backend::Cpu, None | Some(0)) => self.open_cpu(package.manifest.as_ref()),
            (Backend::Cpu, Some(index)) => Err(Error::NoSuchDevice { backend, index }),
            (_, device) => self.open_gpu(&package, device),
        }
    }

    fn open_cpu(&mut self, manifest: Option<&Manifest>) -> Result<Device> {
        log("device: the CPU, which checks the kernels' logic and no GPU code");
        self.device = Some(DeviceInfo { name: "CPU".to_owned(), ..DeviceInfo::default() });
        let shipped = |name| {
            manifest.is_none_or(|manifest| {
                manifest.components.iter().any(|c| c.name == name && !c.fatbins.is_empty())
            })
        };
        let device = cpu::open(|kernel| kernel.component == CORE || shipped(kernel.component))?;
        let mut names: Vec<_> = device.functions().iter().map(|f| f.kernel.component).collect();
        names.dedup();
        let used = |name: &str| ComponentUse { name: name.to_owned(), image: None, fallback: None };
        self.components = names.into_iter().map(used).collect();
        Ok(device)
    }

    fn open_gpu(&mut self, package: &Package, device: Option<usize>) -> Result<Device> {
        let manifest = package.gpu_manifest()?;
        let machine = package.probe(vec![manifest.backend]);
        let relaunched = probe::restarted();
        // Device numbers have changed by now, and the one that was meant is the only one left.
        let choice = choose(&machine, manifest, device.filter(|_| !relaunched));
        if !relaunched && choice.as_ref().is_ok_and(|choice| choice.gpu.integrated) {
            log_passed_over(&machine, manifest);
        }
        if let Ok(choice) = &choice
            && machine.needs_restart(choice)
        {
            log(format_args!("starting again on {} alone, with {}", choice.gpu, choice.env));
            return Err(Error::Relaunch(choice.restart()));
        }

        machine.notes.iter().for_each(|note| log(format_args!("note: {note}")));
        for runtime in &machine.runtimes {
            let sees = if runtime.devices.is_empty() { ", which sees no device" } else { "" };
            log(format_args!("loaded the {runtime}{sees}"));
        }
        self.runtime = machine.runtime(manifest.backend).cloned();
        let choice = choice?;
        let Choice { gpu, target, overridden, .. } = &choice;
        if let (Some(runtime), Some(ordinal)) = (&self.runtime, gpu.ordinal) {
            log(format_args!("device: {gpu}"));
            self.device = Some(DeviceInfo {
                name: gpu.name.clone(),
                arch: runtime.devices[ordinal].arch.clone(),
                physical_arch: gpu.arch.clone(),
                overridden: *overridden,
                integrated: gpu.integrated,
            });
        }
        let opened = device::Device::open(&machine, &choice)?;

        let mut fatbins = Vec::new();
        for component in &manifest.components {
            let name = &component.name;
            let image = image_for(component, target).map(|image| image.arch.clone());
            let fallback =
                image.is_none().then(|| component.fallback.as_deref().unwrap_or(CORE).to_owned());
            match &fallback {
                Some(_) if component.required && !component.fatbins.is_empty() => {
                    let problem = format!(
                        "it lists {}, but its component {name} has no such code",
                        target.arch
                    );
                    return Err(Error::Damaged {
                        path: package.folder.join(crate::manifest::FILE),
                        problem,
                    });
                }
                Some(other) => log(format_args!(
                    "{name} has no code for {}: falling back to {other}",
                    target.arch
                )),
                None => fatbins.extend(component.fatbins.iter().map(|fatbin| gpu::Fatbin {
                    component: name,
                    path: package.folder.join(&fatbin.path),
                })),
            }
            self.components.push(ComponentUse { name: name.clone(), image, fallback });
        }
        let device = gpu::open(opened, &fatbins)?;
        let loaded = |name| device.functions().iter().any(|function| function.kernel.name == name);
        match KERNELS.iter().find(|kernel| kernel.component == CORE && !loaded(kernel.name)) {
            Some(kernel) => Err(Error::MissingKernel { kernel: kernel.name, component: CORE }),
            None => Ok(device),
        }
    }
}

/// The device with this number in `--list-devices`, or else the best one.
pub fn choose(machine: &Machine, manifest: &Manifest, device: Option<usize>) -> Result<Choice> {
    let (catalog, backend) = (Catalog::builtin(), manifest.backend);
    Ok(match device {
        None => machine.choose(catalog, backend, &manifest.images)?,
        Some(index) if machine.gpus_for(backend).any(|(known, _)| known == index) => {
            machine.choose_gpu(catalog, index, &manifest.images)?
        }
        Some(index) => return Err(Error::NoSuchDevice { backend, index }),
    })
}

/// Someone with a discrete card does not expect the integrated GPU to do the work.
fn log_passed_over(machine: &Machine, manifest: &Manifest) {
    for (index, _) in machine.gpus_for(manifest.backend).filter(|(_, gpu)| !gpu.integrated) {
        if let Err(refusal) = choose(machine, manifest, Some(index)) {
            log(format_args!("note: {refusal}"));
        }
    }
}
