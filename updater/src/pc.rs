//! The PC that a package is picked for: this one, or one that is described.

use fatship_gpu::probe::{self, Env, Gpu, Machine};
use fatship_gpu::{Backend, Catalog, Meaning, Os, Platform, Version};
use fatship_packaging::{Cpu, Floors};

use crate::{Error, Result};

/// What decides which packages run on a PC. What is not known rules nothing out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pc {
    /// Its system; `None` if no packages are made for it.
    pub platform: Option<Platform>,
    /// Its GPUs and their drivers.
    pub machine: Machine,
    /// Its glibc, libstdc++ and CPU level.
    pub has: Floors,
    /// Whether `machine` was probed, so that an engine can be tested on its GPU.
    pub probed: bool,
}

impl Pc {
    /// This PC. It loads the HIP runtime and the CUDA driver into this process.
    pub fn probe() -> Self {
        Self {
            platform: Platform::host(),
            machine: probe::system(),
            has: host_floors(),
            probed: true,
        }
    }

    /// A PC with these GPUs, each an arch or a card's name, under this process's variables.
    pub fn described(platform: Platform, gpus: &[impl AsRef<str>]) -> Result<Self> {
        let catalog = Catalog::builtin();
        let gpus =
            gpus.iter().map(|name| gpu(catalog, name.as_ref())).collect::<Result<Vec<_>>>()?;
        let has =
            if Platform::host() == Some(platform) { host_floors() } else { Floors::default() };
        Ok(Self {
            platform: Some(platform),
            machine: Machine::described(platform.os(), &Env::of_process(), gpus),
            has,
            probed: false,
        })
    }

    /// Takes the NVIDIA driver to be this one: its own number (`580.65`), or its CUDA version (`13.0`).
    pub fn assume_driver(&mut self, driver: &Version) {
        const FIRST_DRIVER: u32 = 100;
        let cuda = if driver.major() < FIRST_DRIVER {
            driver.clone()
        } else {
            Catalog::builtin().cuda_of_driver(driver, self.machine.os)
        };
        self.machine.assume_runtime(Backend::Cuda, Some(cuda));
    }
}

fn gpu(catalog: &Catalog, name: &str) -> Result<Gpu> {
    let (entries, errors) = catalog.parse_list(name);
    let mut archs: Vec<_> = entries
        .into_iter()
        .flat_map(
            |entry| if let Meaning::Archs(archs) = entry.meaning { archs } else { Vec::new() },
        )
        .filter(|arch| !arch.is_ptx())
        .collect();
    archs.dedup();
    let arch = match (errors.first(), archs.as_slice(), name.parse::<fatship_gpu::Arch>()) {
        (None, [arch], _) if !catalog.is_generic(arch) => arch.clone(),
        // A card that is newer than this program may still be in the feed.
        (Some(_), _, Ok(arch)) if catalog.info(&arch).is_none() => arch,
        (Some(error), ..) => return Err(Error::Description(error.to_string())),
        _ => {
            return Err(Error::Description(format!(
                "`{name}` is not one GPU; name a card or its arch, such as \"RX 6600\" or gfx1032"
            )));
        }
    };
    let mut gpu = Gpu::new(catalog, arch.vendor(), Some(arch), None);
    gpu.name = catalog.card(name).map_or(gpu.name, |card| card.name.to_owned());
    Ok(gpu)
}

fn host_floors() -> Floors {
    let linux = Platform::host().is_some_and(|host| host.os() == Os::Linux);
    Floors {
        glibc: linux.then(glibc).flatten(),
        glibcxx: linux.then(glibcxx).flatten(),
        cpu: cpu(),
    }
}

/// The highest symbol version with this prefix in the system's copy of a library.
fn newest_version(library: &str, prefix: &str) -> Option<Version> {
    let triple = format!("{}-linux-gnu", std::env::consts::ARCH);
    let folders = [
        format!("/usr/lib/{triple}"),
        format!("/lib/{triple}"),
        "/usr/lib64".into(),
        "/lib64".into(),
        "/usr/lib".into(),
    ];
    let bytes =
        folders.iter().find_map(|folder| std::fs::read(format!("{folder}/{library}")).ok())?;
    let names =
        bytes.split(|byte| *byte == 0).filter_map(|name| name.strip_prefix(prefix.as_bytes()));
    names.filter_map(|number| std::str::from_utf8(number).ok()?.parse().ok()).max()
}

fn glibc() -> Option<Version> {
    // A release of glibc that adds no symbol has no symbol version, so its own word comes first.
    let said = std::process::Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok();
    said.and_then(|said| {
        String::from_utf8(said.stdout).ok()?.strip_prefix("glibc ").and_then(Version::leading)
    })
    .or_else(|| newest_version("libc.so.6", "GLIBC_"))
}

fn glibcxx() -> Option<Version> {
    newest_version("libstdc++.so.6", "GLIBCXX_")
}

#[cfg(target_arch = "x86_64")]
fn cpu() -> Option<Cpu> {
    macro_rules! has {
        ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
    }
    let steps = [
        has!("sse4.2", "ssse3", "popcnt", "cmpxchg16b"),
        has!("avx2", "bmi1", "bmi2", "fma", "f16c", "lzcnt", "movbe"),
        has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
    ];
    Cpu::ALL.get(steps.into_iter().take_while(|has| *has).count()).copied()
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu() -> Option<Cpu> {
    None
}
