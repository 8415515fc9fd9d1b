//! Fills in what a report says about the PC: its cards, driver, runtime, system, CPU and memory.

use fatship_feed_gen::report::{Card, CardReport};
use fatship_gpu::probe::{Choice, Details, Gpu, Machine, Probe, VulkanDevice, VulkanKind};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// Describes the PC in the report. `choice` says which of its GPUs is tested.
pub fn describe(report: &mut CardReport, machine: &Machine, choice: &Choice) {
    describe_gpus(report, machine, choice);
    if let Some(runtime) = machine.runtime(report.package.backend) {
        report.system.runtime = runtime.version.as_ref().map(ToString::to_string);
        report.system.runtime_path = Some(runtime.path.display().to_string());
    }
    describe_host(report);
}

/// Describes the PC in a report on this Vulkan device.
pub fn describe_vulkan(report: &mut CardReport, device: &VulkanDevice) {
    let mut card = Card::default();
    card.name = device.name.clone();
    card.pci_id = Some(format!("{:04X}:{:04X}", device.vendor_id, device.device_id));
    card.integrated = device.kind == VulkanKind::Integrated;
    report.gpu = Some(card);
    report.system.runtime = device.version.as_ref().map(|version| format!("Vulkan {version}"));
    report.system.driver = Some(format!("{:#x}", device.driver_version));
    describe_host(report);
}

fn describe_host(report: &mut CardReport) {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let host = System::new_with_specifics(wanted);
    report.system.os = Some(os_name());
    report.system.cpu = cpu_name(&host);
    report.system.ram_mib = Some(host.total_memory() >> 20).filter(|&mib| mib > 0);
}

fn describe_gpus(report: &mut CardReport, machine: &Machine, choice: &Choice) {
    let probe = Probe::host();
    for (index, gpu) in machine.gpus.iter().enumerate() {
        let details = probe.details(machine, gpu);
        let mut card = card(gpu, &details);
        if index != choice.index {
            report.other_gpus.push(card);
            continue;
        }
        if choice.overridden {
            card.override_arch = Some(choice.target.arch.clone());
        }
        report.gpu = Some(card);
        report.system.driver = details.driver;
    }
}

fn card(gpu: &Gpu, details: &Details) -> Card {
    let mut card = Card::default();
    card.name = gpu.name.clone();
    card.arch = gpu.arch.clone();
    card.pci_id = details.pci_id.map(|id| format!("{:04X}:{id:04X}", gpu.vendor.pci_id()));
    card.memory_mib = details.memory_mib;
    card.integrated = gpu.integrated;
    card
}

fn os_name() -> String {
    let os = System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into());
    match System::kernel_version() {
        Some(kernel) => format!("{os}, kernel {kernel}"),
        None => os,
    }
}

fn cpu_name(host: &System) -> Option<String> {
    let brand = host.cpus().first()?.brand().trim();
    if brand.is_empty() { None } else { Some(brand.to_owned()) }
}
