//! Holds the catalog against the newest compilers, and against the lists of PCI ids.
//!
//! When one of these fails after an update of its program or list, the catalog is behind.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use fatship_gpu::{Arch, Capability, Catalog, Vendor, Version};

fn path_in(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set")).into()
}

/// What a program prints on both streams.
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// The version that follows a word in a program's `--version`.
fn version_after(program: &PathBuf, word: &str) -> Version {
    let text = output(Command::new(program).arg("--version"));
    Version::leading(text.split_once(word).unwrap().1).unwrap()
}

fn archs_in(text: &str) -> BTreeSet<Arch> {
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

fn compiled_by(toolchain: &Version, vendor: Vendor) -> BTreeSet<Arch> {
    let catalog = Catalog::builtin();
    let archs = catalog.archs().iter().map(|info| info.name.clone());
    archs.filter(|arch| arch.vendor() == vendor && catalog.compiles(toolchain, arch)).collect()
}

/// The code object of an OpenCL kernel with this body, if clang compiles it for an arch.
fn compile(arch: &Arch, body: &str) -> Option<Vec<u8>> {
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
         kernel void k(global float8* c, global half8* h8, global half16* h16) {{ {body} }}"
    );
    let mut clang = Command::new(path_in("FATSHIP_TEST_CLANG_23"))
        .args(["-x", "cl", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-c", "-", "-o", "-"])
        .arg(format!("-mcpu={arch}"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    clang.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = clang.wait_with_output().unwrap();
    output.status.success().then_some(output.stdout)
}

#[test]
#[ignore = "needs clang 23 in FATSHIP_TEST_CLANG_23"]
fn the_amd_archs_are_those_of_the_newest_clang() {
    const E_FLAGS: usize = 48;
    let clang = path_in("FATSHIP_TEST_CLANG_23");
    let options = ["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"];
    let listed = archs_in(&output(Command::new(&clang).args(options)));
    assert_eq!(listed, compiled_by(&version_after(&clang, "version "), Vendor::Amd));
    for arch in listed {
        let info = Catalog::builtin().info(&arch).unwrap();
        let code = compile(&arch, "").unwrap_or_else(|| panic!("{arch} does not compile"));
        assert_eq!(Some(code[E_FLAGS]), info.mach, "{arch}");
        for (capability, call) in [
            (Capability::WmmaGfx11, "w32(*h16, *h16, *c)"),
            (Capability::WmmaGfx12, "w32_gfx12(*h8, *h8, *c)"),
        ] {
            let body = format!("*c = __builtin_amdgcn_wmma_f32_16x16x16_f16_{call};");
            assert_eq!(
                compile(&arch, &body).is_some(),
                info.has(capability),
                "{arch} {capability}"
            );
        }
    }
}

#[test]
#[ignore = "needs the newest nvcc in FATSHIP_TEST_NEWEST_NVCC (conda-forge: cuda-nvcc-tools)"]
fn the_nvidia_archs_are_those_of_the_newest_nvcc() {
    let catalog = Catalog::builtin();
    let nvcc = path_in("FATSHIP_TEST_NEWEST_NVCC");
    let toolkit = version_after(&nvcc, "release ");
    let listed = archs_in(&output(Command::new(&nvcc).arg("--list-gpu-code")));
    assert_eq!(listed, compiled_by(&toolkit, Vendor::Nvidia));

    let major = Version::new(&[toolkit.major()]);
    assert_eq!(catalog.all_cuda(&major, false), catalog.all_cuda(&toolkit, false));
    let driver = catalog.driver_for(&toolkit, fatship_gpu::Os::Linux).unwrap();
    assert_eq!(catalog.cuda_of_driver(driver, fatship_gpu::Os::Linux), toolkit);
    let isas = output(Command::new(nvcc.with_file_name("ptxas")).arg("--list-version"));
    let newest = isas.split_whitespace().filter_map(Version::leading).max().unwrap();
    assert_eq!(catalog.cuda_of_ptx(&newest), toolkit);
}

/// Counts how names are read, and collects those that give another arch than their PCI id.
#[derive(Default)]
struct Sweep {
    understood: usize,
    ambiguous: usize,
    unknown: Vec<String>,
    wrong: Vec<String>,
}

impl Sweep {
    fn read(&mut self, vendor: Vendor, device: u16, name: &str) {
        let catalog = Catalog::builtin();
        let expected = catalog.by_pci(vendor, device).map(|info| &info.name);
        let mut read = catalog.one_device(name).ok().map(|(arch, _)| arch);
        read.take_if(|arch| catalog.is_older_arch(arch));
        match (read, expected) {
            (Some(arch), _) if Some(&arch) == expected => self.understood += 1,
            (Some(arch), _) => self.wrong.push(format!("{device:04x} {name} gives {arch}")),
            (None, None) => {}
            (None, Some(expected)) => match catalog.ambiguity(name) {
                Some(refusal) if refusal.candidates.iter().any(|(_, arch)| arch == expected) => {
                    self.ambiguous += 1;
                }
                Some(refusal) => self.wrong.push(format!("{device:04x} {refusal}")),
                None if catalog.is_legacy(expected) => {}
                None => self.unknown.push(name.to_owned()),
            },
        }
    }

    /// Fails on any wrong arch, and if less than this share of the supported cards' names is known.
    fn check(&self, what: &str, least_percent: usize) {
        let Self { understood, ambiguous, unknown, wrong } = self;
        println!(
            "{what}: {understood} understood, {ambiguous} ambiguous, {} unknown: {unknown:?}",
            unknown.len()
        );
        assert!(wrong.is_empty(), "{wrong:#?}");
        let known = understood + ambiguous;
        assert!(
            known > 0 && known * 100 >= (known + unknown.len()) * least_percent,
            "{unknown:#?}"
        );
    }
}

/// A vendor's name in pci.ids, and the id and name of each of its devices.
fn devices_of(list: &str, vendor: Vendor) -> (&str, Vec<(u16, &str)>) {
    let start = format!("\n{:04x}  ", vendor.pci_id());
    let mut lines = list.split_once(&start).unwrap().1.lines();
    let vendor_name = lines.next().unwrap();
    let own = lines.take_while(|line| line.starts_with(['\t', '#']));
    let devices = own.filter_map(|line| {
        let (id, name) = line.strip_prefix('\t')?.split_once("  ")?;
        Some((u16::from_str_radix(id, 16).ok()?, name))
    });
    (vendor_name, devices.collect())
}

#[test]
#[ignore = "needs Debian forky's pci.ids unpacked in FATSHIP_TEST_FORKY"]
fn no_name_in_pci_ids_gives_another_arch_than_its_id() {
    let file = path_in("FATSHIP_TEST_FORKY").join("usr/share/misc/pci.ids");
    let list = std::fs::read_to_string(file).unwrap();
    let mut lines = Sweep::default();
    let mut products = Sweep::default();
    for &vendor in Vendor::ALL {
        let (vendor_name, mut devices) = devices_of(&list, vendor);
        // Other devices have a GPU's code name too, and four samples of GM107 have another's.
        let is_left_out = |name: &str| {
            ["Audio", "USB", "NVSwitch", " RP ", "[GM107 "].iter().any(|word| name.contains(word))
        };
        devices.retain(|(_, name)| !is_left_out(name));
        for (device, name) in devices {
            lines.read(vendor, device, &format!("{vendor_name} {name} (rev a1)"));
            // Forged cards have an older chip than their names say.
            if let Some((_, product)) = name.split_once('[')
                && !["GK106 [GeForce GTX 750 Ti]", "GK107 [GeForce GT 1030]"].contains(&name)
            {
                let brand = if vendor == Vendor::Amd { "AMD" } else { "NVIDIA" };
                products.read(
                    vendor,
                    device,
                    &format!("{brand} {}", product.trim_end_matches(']')),
                );
            }
        }
    }
    lines.check("lspci's lines", 97);
    products.check("product names", 85);
}

#[test]
#[ignore = "needs Debian forky's libdrm-common unpacked in FATSHIP_TEST_FORKY"]
fn no_name_in_amdgpu_ids_gives_another_arch_than_its_id() {
    let file = path_in("FATSHIP_TEST_FORKY").join("usr/share/libdrm/amdgpu.ids");
    let list = std::fs::read_to_string(file).unwrap();
    let rows = list.lines().filter_map(|line| {
        let (id, rest) = line.split_once(',')?;
        Some((u16::from_str_radix(id, 16).ok()?, rest.split_once(',')?.1.trim()))
    });
    let mut sweep = Sweep::default();
    // This card has the chip of an RX 6700, and the PCI id of an RX 6600.
    let rows = rows.filter(|(_, name)| !name.ends_with("RX 6750 GRE 10GB"));
    for (device, name) in rows.collect::<BTreeSet<_>>() {
        sweep.read(Vendor::Amd, device, name);
    }
    sweep.check("amdgpu.ids", 97);
}
