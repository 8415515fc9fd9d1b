//! A simulated PC with AMD cards: a sysfs tree, and a stand-in HIP runtime that computes on the
//! CPU.
//!
//! It needs Linux and a C++ compiler, and no crate. The integration tests of any crate beside
//! `engine/` can include this file with `#[path]`.
#![allow(dead_code, reason = "each test binary uses a part of it")]

#[path = "../../cpu/units.rs"]
pub mod units;

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use units::UNITS;

/// A card in the simulated PC.
#[derive(Debug, Clone, Copy)]
pub struct Card {
    pub name: &'static str,
    /// What HIP reports, with any features.
    pub arch: &'static str,
    /// The generic target whose code it loads.
    pub generic: &'static str,
    /// `gfx_target_version` in the KFD topology.
    pub kfd_version: u32,
    pub pci_id: u16,
    pub integrated: bool,
}

const fn card(
    name: &'static str,
    arch: &'static str,
    generic: &'static str,
    kfd_version: u32,
    pci_id: u16,
) -> Card {
    Card { name, arch, generic, kfd_version, pci_id, integrated: false }
}

pub const RX_6600: Card = card("AMD Radeon RX 6600", "gfx1032", "gfx10-3-generic", 100_302, 0x73ff);
pub const RX_7800_XT: Card =
    card("AMD Radeon RX 7800 XT", "gfx1101", "gfx11-generic", 110_001, 0x747e);
pub const MI300X: Card =
    card("AMD Instinct MI300X", "gfx942:sramecc+:xnack-", "gfx9-4-generic", 90_402, 0x74a1);
pub const RYZEN_IGPU: Card = Card {
    integrated: true,
    ..card("AMD Radeon Graphics", "gfx1036", "gfx10-3-generic", 100_306, 0x13c0)
};

/// What goes wrong in the runtime. `runtime.cpp` reads these names.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    None,
    /// It sees no device.
    Blind,
    /// It sees no device while `ROCR_VISIBLE_DEVICES` leaves an integrated GPU in.
    BlindBesideIntegrated,
    /// One element from `rmsnorm_f32` is off by a thousandth.
    WrongResult,
    /// `rmsnorm_f32` writes nothing.
    NoResult,
    /// `rmsnorm_f32` writes one element too many.
    Overrun,
    /// The first launch aborts.
    Crash,
    /// The first launch never returns.
    Hang,
}

/// The simulated PC.
#[derive(Debug, Clone)]
pub struct StandIn {
    pub cards: Vec<Card>,
    pub fault: Fault,
    /// HIP's major and minor version.
    pub version: (u32, u32),
}

impl StandIn {
    /// A healthy PC with HIP 6.4.
    pub fn new(cards: &[Card]) -> Self {
        Self { cards: cards.to_vec(), fault: Fault::None, version: (6, 4) }
    }

    pub fn with_fault(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }

    /// Writes the PC into `folder`, and gives the variables that point the probes at it.
    pub fn install(&self, folder: &Path) -> [(&'static str, OsString); 2] {
        self.write_sysfs(&folder.join("sys"));
        let runtime = self.write_runtime(&folder.join("lib"));
        [("FATSHIP_SYSFS", folder.join("sys").into()), ("FATSHIP_HIP_RUNTIME", runtime.into())]
    }

    /// Writes the library and its settings into `folder`, and gives the library's path.
    pub fn write_runtime(&self, folder: &Path) -> PathBuf {
        static LIBRARY: LazyLock<PathBuf> = LazyLock::new(build);
        let (major, minor) = self.version;
        let mut config = format!("{} {:?}\n", major * 10_000_000 + minor * 100_000, self.fault);
        for (index, Card { name, arch, generic, integrated, .. }) in self.cards.iter().enumerate() {
            config +=
                &format!("{arch} {generic} {} {} {name}\n", u8::from(*integrated), bus(index));
        }
        write(&folder.join("standin.conf"), &config);
        let library = folder.join(format!("libamdhip64.so.{major}"));
        fs::copy(&*LIBRARY, &library).unwrap();
        library
    }

    /// Writes a KFD topology and a PCI bus under `root`.
    pub fn write_sysfs(&self, root: &Path) {
        let nodes = root.join("devices/virtual/kfd/kfd/topology/nodes");
        write(
            &nodes.join("0/properties"),
            "cpu_cores_count 16\nsimd_count 0\ngfx_target_version 0\n",
        );
        for (index, Card { kfd_version, pci_id, .. }) in self.cards.iter().enumerate() {
            let properties = format!(
                "simd_count 56\ngfx_target_version {kfd_version}\nvendor_id 4098\ndevice_id {pci_id}\n\
                 location_id {}\ndomain 0\n",
                bus(index) << 8
            );
            write(&nodes.join(format!("{}/properties", index + 1)), &properties);
            let device = root.join(format!("bus/pci/devices/0000:{:02x}:00.0", bus(index)));
            write(&device.join("vendor"), "0x1002\n");
            write(&device.join("device"), &format!("{pci_id:#06x}\n"));
            write(&device.join("class"), "0x030000\n");
        }
    }
}

fn bus(index: usize) -> usize {
    index + 3
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Compiles the library, unless the same sources have been compiled before.
fn build() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let own = root.join("engine/tests/standin");
    let mut folders = vec![own.clone(), root.join("engine/cpu"), root.join("kernels/include")];
    folders.extend(UNITS.iter().map(|unit| root.join("kernels").join(unit.component)));
    let mut hash = DefaultHasher::new();
    for folder in &folders {
        let files =
            fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        files.collect::<std::collections::BTreeSet<_>>().hash(&mut hash);
    }
    let out =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("standin-{:016x}", hash.finish()));
    let library = out.join("standin.so");
    fs::create_dir_all(&out).unwrap();
    // Some test runners start a process for each test.
    let lock = fs::File::create(out.join("lock")).unwrap();
    lock.lock().unwrap();
    if library.exists() {
        return library;
    }

    let mut declarations = String::new();
    let mut entries = String::new();
    for unit in UNITS {
        write(&out.join(unit.wrapper_name()), &unit.wrapper());
        for kernel in unit.kernels {
            let symbol = unit.symbol(kernel);
            declarations += &format!("extern \"C\" void {symbol}(void**);\n");
            entries += &format!("{{{kernel:?}, {:?}, {symbol}}},\n", unit.emulates.unwrap_or(""));
        }
    }
    let table = format!(
        "#include \"standin.h\"\n{declarations}const Entry kEntries[] = {{\n{entries}{{}}}};\n"
    );
    write(&out.join("entries.cpp"), &table);
    let output = Command::new(env::var_os("CXX").unwrap_or("c++".into()))
        .current_dir(&out)
        .args(["-std=c++17", "-O2", "-shared", "-fPIC", "-fno-strict-aliasing", "-Wl,-Bsymbolic"])
        // Both hardening options forbid a jump from one stack to another.
        .args(["-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=0", "-fcf-protection=none"])
        .args(folders.iter().flat_map(|folder| ["-I".as_ref(), folder.as_os_str()]))
        .args([own.join("runtime.cpp"), own.join("fibers.cpp")])
        .args(UNITS.iter().map(|unit| unit.wrapper_name()))
        .args(["entries.cpp", "-ldl", "-o", "partial.so"])
        .output()
        .expect("the stand-in runtime needs a C++ compiler");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::rename(out.join("partial.so"), &library).unwrap();
    library
}
