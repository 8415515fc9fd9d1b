//! Explains why a runtime does not see a GPU that the operating system sees.

use std::fmt;

use serde::Serialize;

use super::environment;
use super::masks::{HIP_VISIBLE, ROCR_VISIBLE};
use super::{Gpu, HIP_RUNTIME_VARIABLE, Machine, Runtime};
use crate::{Backend, Catalog, Os, Vendor, keywords};

pub(super) const TOO_OLD_FIX: &str =
    "no newer driver supports it, so use a package for Vulkan or the CPU";

keywords! {
    /// The likeliest reason why a runtime does not see a GPU.
    pub enum Cause: "cause" {
        /// A visibility variable leaves it out.
        Hidden = "hidden",
        /// No runtime loads.
        NoRuntime = "no-runtime",
        /// `HSA_OVERRIDE_GFX_VERSION` is set to something that the runtime refuses.
        Override = "override",
        /// This user or container may not open the device.
        Permission = "permission",
        /// The runtime is older than the GPU.
        OldRuntime = "old-runtime",
        /// An integrated GPU keeps the runtime from starting.
        IntegratedGpu = "integrated-gpu",
        /// The runtime that loaded does not match the driver.
        WrongRuntime = "wrong-runtime",
        /// The driver is missing or not running, or has dropped the card.
        Driver = "driver",
    }
}

/// Why a runtime does not see a GPU, and what to do. It displays on one line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What is wrong.
    pub problem: String,
    /// The likeliest cause.
    pub cause: Cause,
    /// The cause, as a phrase for the user.
    pub why: String,
    /// What to do.
    pub fix: String,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; {}", self.problem, self.why, self.fix)
    }
}

impl Machine {
    /// Why `gpu` is not among its runtime's devices; `None` if it is.
    ///
    /// The probe must have been asked to load that runtime.
    pub fn diagnose(&self, catalog: &Catalog, gpu: &Gpu) -> Option<Diagnosis> {
        gpu.ordinal.is_none().then(|| self.diagnose_unseen(catalog, gpu))
    }

    pub(crate) fn diagnose_unseen(&self, catalog: &Catalog, gpu: &Gpu) -> Diagnosis {
        let runtime = self.runtime(gpu.vendor.backend());
        let api = if gpu.vendor == Vendor::Amd { "HIP" } else { "CUDA" };
        let runtime_error = match runtime.and_then(|runtime| runtime.error.as_ref()) {
            Some(error) => format!(" and says \"{error}\""),
            None => String::new(),
        };
        let (cause, why, fix) = match (&gpu.hidden_by, gpu.vendor) {
            (None, _) if gpu.is_too_old(catalog) => {
                let why = format!("the card is too old for today's {api}");
                (Cause::Driver, why, TOO_OLD_FIX.to_owned())
            }
            (Some(variable), _) => {
                let value = self.variables.get(variable).map_or("", String::as_str);
                let fix = "unset that variable, or add the card to it";
                (Cause::Hidden, format!("{variable}={value} hides it"), fix.to_owned())
            }
            (None, Vendor::Amd) => self.hip_cause(catalog, gpu, runtime),
            (None, Vendor::Nvidia) => cuda_cause(runtime),
        };
        let problem = format!("the system sees {gpu}, but {api} does not{runtime_error}");
        Diagnosis { problem, cause, why, fix }
    }

    /// The most likely cause, a phrase that describes it, and the fix.
    fn hip_cause(
        &self,
        catalog: &Catalog,
        gpu: &Gpu,
        runtime: Option<&Runtime>,
    ) -> (Cause, String, String) {
        let install = match self.os {
            Os::Windows => "install the newest AMD Adrenalin driver",
            _ => "install a current ROCm HIP runtime (libamdhip64)",
        };
        let install = format!("{install}, or name the right file in {HIP_RUNTIME_VARIABLE}");
        let Some(runtime) = runtime else {
            return (Cause::NoRuntime, "no HIP runtime could be loaded".to_owned(), install);
        };
        let mut hip_runtimes = self.runtimes.iter().filter(|other| other.backend == Backend::Hip);
        if let Some(other) = hip_runtimes.find(|other| *other != runtime && other.lists(gpu)) {
            let why = format!("the {runtime} is in use, and only the {other} lists this card");
            let fix = format!("set {HIP_RUNTIME_VARIABLE}={}", other.path.display());
            return (Cause::WrongRuntime, why, fix);
        }
        let names_no_arch = |value: &str| {
            environment::parse_override(value).is_none_or(|arch| catalog.info(&arch).is_none())
        };
        if let Some((name, value)) =
            environment::overrides(self).find(|(_, value)| names_no_arch(value))
        {
            return (
                Cause::Override,
                format!("{name}={value} names no arch"),
                "unset it".to_owned(),
            );
        }
        if self.os == Os::Linux && gpu.kfd.is_none() {
            let why = "the amdgpu kernel driver does not offer it for compute";
            let fix =
                "look for amdgpu errors in dmesg, and update the kernel and its firmware files";
            return (Cause::Driver, why.to_owned(), fix.to_owned());
        }
        if let Some(error) = &self.kfd_error {
            let fix = "join the `render` group and log in again, \
                       or give the container /dev/kfd and /dev/dri";
            return (Cause::Permission, format!("cannot open {error}"), fix.to_owned());
        }
        let newest_llvm =
            runtime.version.as_ref().and_then(|version| catalog.llvm_of_rocm(version));
        let info = gpu.effective_arch().and_then(|arch| catalog.info(arch));
        if newest_llvm.zip(info).is_some_and(|(llvm, info)| !llvm.reaches(&info.since)) {
            return (Cause::OldRuntime, format!("the {runtime} is older than this GPU"), install);
        }
        let mut others = self.gpus_for(Backend::Hip).map(|(_, other)| other);
        if let Some(other) = others.find(|other| other.integrated && other.visible && *other != gpu)
            && runtime.devices.is_empty()
        {
            let fix = match gpu.kfd {
                Some(kfd) => format!("set {ROCR_VISIBLE}={}", kfd.index),
                None => format!(
                    "set {HIP_VISIBLE}=1 (or 0), or disable the integrated GPU; failing that, {install}"
                ),
            };
            return (
                Cause::IntegratedGpu,
                format!("the integrated {other} probably keeps HIP from starting"),
                fix,
            );
        }
        let tried = self.runtimes.iter().filter(|tried| tried.backend == Backend::Hip);
        let tried: Vec<String> = tried.map(|tried| format!("the {tried}")).collect();
        (
            Cause::WrongRuntime,
            format!("the driver probably does not match {}", tried.join(" or ")),
            install,
        )
    }
}

/// The most likely cause, a phrase that describes it, and the fix.
fn cuda_cause(runtime: Option<&Runtime>) -> (Cause, String, String) {
    let Some(runtime) = runtime else {
        let fix = "install NVIDIA's driver, or start the container with `--gpus all`";
        return (Cause::NoRuntime, "no CUDA driver could be loaded".to_owned(), fix.to_owned());
    };
    let why =
        format!("the {runtime} probably has no matching kernel driver, or no access to the card");
    (Cause::Driver, why, "see what nvidia-smi says, and restart after a driver update".to_owned())
}
