//! What a report says about the PC, and what it must not say.

use fatship_feed_gen::report::{Card, Report};
use fatship_gpu::probe::{Choice, Details, Gpu, Machine, Probe};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::scrub::Identity;

/// Fills in the cards and the system.
pub fn describe(report: &mut Report, machine: &Machine, choice: &Choice) {
    let probe = Probe::host();
    for (index, gpu) in machine.gpus.iter().enumerate() {
        let details = probe.details(machine, gpu);
        let mut card = card(gpu, &details);
        if index == choice.index {
            card.override_arch = choice.overridden.then(|| choice.target.arch.clone());
            (report.gpu, report.system.driver) = (Some(card), details.driver);
        } else {
            report.other_gpus.push(card);
        }
    }
    let system = &mut report.system;
    if let Some(runtime) = machine.runtime(report.package.backend) {
        system.runtime = runtime.version.as_ref().map(ToString::to_string);
        system.runtime_path = Some(runtime.path.display().to_string());
    }

    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let host = System::new_with_specifics(wanted);
    let os = System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into());
    let kernel = System::kernel_version().map(|version| format!(", kernel {version}"));
    system.os = Some(os + &kernel.unwrap_or_default());
    let brand = host.cpus().first().map(|cpu| cpu.brand().trim().to_owned());
    system.cpu = brand.filter(|brand| !brand.is_empty());
    system.ram_mib = Some(host.total_memory() >> 20).filter(|&mib| mib > 0);
}

fn card(gpu: &Gpu, details: &Details) -> Card {
    let mut card = Card::default();
    (card.name, card.arch) = (gpu.name.clone(), gpu.arch.clone());
    card.pci_id = details.pci_id.map(|id| format!("{:04X}:{id:04X}", gpu.vendor.pci_id()));
    (card.memory_mib, card.integrated) = (details.memory_mib, gpu.integrated);
    card
}

/// What would tell whose PC this is.
pub fn identity(machine: &Machine) -> Identity {
    let variables = |names: &[&str]| -> Vec<String> {
        names.iter().filter_map(|name| std::env::var(name).ok()).collect()
    };
    let mut homes = variables(&["HOME", "USERPROFILE"]);
    homes.extend(std::env::home_dir().map(|home| home.display().to_string()));
    let mut users = variables(&["USER", "LOGNAME", "USERNAME", "SUDO_USER"]);
    let folder =
        |home: &String| Some(home.rsplit(['/', '\\']).find(|part| !part.is_empty())?.into());
    users.extend(homes.iter().filter_map(folder));
    let mut hosts = variables(&["HOSTNAME", "COMPUTERNAME", "USERDOMAIN"]);
    hosts.extend(System::host_name());
    let short: Vec<String> =
        hosts.iter().filter_map(|host| Some(host.split_once('.')?.0.into())).collect();
    hosts.extend(short);
    let ids = machine.gpus.iter().filter_map(|gpu| Some(gpu.kfd?.unique_id)).filter(|&id| id != 0);
    let serials =
        ids.flat_map(|id| [id.to_string(), format!("{id:016x}"), format!("{id:#x}")]).collect();
    Identity { homes, users, hosts, serials }
}
