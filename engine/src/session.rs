//! Opens a device for a package: probes the PC, chooses a GPU, and loads the kernels on it.

use std::path::Path;

use fatship_gpu::probe::{self, Choice, Machine, Runtime};
use fatship_gpu::{Arch, Backend, Target, device};
use serde::Serialize;

use crate::backend::{Device, cpu, gpu};
use crate::cli::Options;
use crate::error::{Error, Result};
use crate::kernels::{CORE, KERNELS};
use crate::manifest::Manifest;
use crate::output::log;
use crate::package::{ComponentUse, Package, image_for};

/// The device that the engine runs on. The fields are filled in step by step, so that a failure
/// still reports what was known by then.
#[derive(Debug, Default, Serialize)]
pub struct Session {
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

impl Session {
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
        // After a restart the device numbers have changed, and the chosen device is the only one
        // left.
        let requested = if relaunched { None } else { device };
        let choice = choose(&machine, manifest, requested);
        if !relaunched && choice.as_ref().is_ok_and(|choice| choice.gpu.integrated) {
            log_skipped_discrete_gpus(&machine, manifest);
        }
        if let Ok(choice) = &choice
            && machine.needs_restart(choice)
        {
            log(format_args!("starting again on {} alone, with {}", choice.gpu, choice.env));
            return Err(Error::Relaunch(choice.restart()));
        }

        for note in &machine.notes {
            log(format_args!("note: {note}"));
        }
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

        let fatbins = self.select_fatbins(&package.folder, manifest, target)?;
        let device = gpu::open(opened, &fatbins)?;
        let loaded = |name| device.functions().iter().any(|function| function.kernel.name == name);
        match KERNELS.iter().find(|kernel| kernel.component == CORE && !loaded(kernel.name)) {
            Some(kernel) => Err(Error::MissingKernel { kernel: kernel.name, component: CORE }),
            None => Ok(device),
        }
    }

    /// The fatbins of the components that have code for `target`. Also records each component's
    /// use.
    fn select_fatbins<'m>(
        &mut self,
        folder: &Path,
        manifest: &'m Manifest,
        target: &Target,
    ) -> Result<Vec<gpu::Fatbin<'m>>> {
        let arch = &target.arch;
        let mut fatbins = Vec::new();
        for component in &manifest.components {
            let name = &component.name;
            let image =
                image_for(component, target, &manifest.catalog()).map(|image| image.arch.clone());
            let mut fallback = None;
            if image.is_some() {
                for fatbin in &component.fatbins {
                    fatbins.push(gpu::Fatbin { component: name, path: folder.join(&fatbin.path) });
                }
            } else if component.required && !component.fatbins.is_empty() {
                let problem = format!("it lists {arch}, but its component {name} has no such code");
                return Err(Error::Damaged { path: folder.join(crate::manifest::FILE), problem });
            } else {
                let other = component.fallback.as_deref().unwrap_or(CORE);
                log(format_args!("{name} has no code for {arch}: falling back to {other}"));
                fallback = Some(other.to_owned());
            }
            self.components.push(ComponentUse { name: name.clone(), image, fallback });
        }
        Ok(fatbins)
    }
}

/// The device with this number in `--list-devices`, or else the best one.
pub fn choose(machine: &Machine, manifest: &Manifest, device: Option<usize>) -> Result<Choice> {
    let catalog = &manifest.catalog();
    let backend = manifest.backend;
    let refused = |refusal| Error::Refused { product: manifest.product.name.clone(), refusal };
    Ok(match device {
        None => machine.choose(catalog, backend, &manifest.images).map_err(refused)?,
        Some(index) if machine.gpus_for(backend).any(|(known, _)| known == index) => {
            machine.choose_gpu(catalog, index, &manifest.images).map_err(refused)?
        }
        Some(index) => return Err(Error::NoSuchDevice { backend, index }),
    })
}

/// Logs why each discrete card was not chosen, since its owner does not expect the integrated GPU
/// to be used.
fn log_skipped_discrete_gpus(machine: &Machine, manifest: &Manifest) {
    for (index, _) in machine.gpus_for(manifest.backend).filter(|(_, gpu)| !gpu.integrated) {
        if let Err(refusal) = choose(machine, manifest, Some(index)) {
            log(format_args!("note: {refusal}"));
        }
    }
}
