//! A list of archs, as each tool wants it.

use std::collections::BTreeSet;

use crate::{Arch, NvidiaArch};

/// The variables by which CMake projects take a list of AMD's archs.
pub const HIP_VARIABLES: [&str; 3] = ["CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"];
/// Those for NVIDIA's archs.
pub const CUDA_VARIABLES: [&str; 1] = ["CMAKE_CUDA_ARCHITECTURES"];

/// As one CMake list: `86-real;86-virtual`.
pub fn cmake(archs: &[Arch]) -> String {
    let spell = |arch: &Arch| match arch {
        Arch::Amd(_) => arch.to_string(),
        Arch::Nvidia(nvidia) => {
            let form = if nvidia.ptx { "virtual" } else { "real" };
            format!("{}-{form}", number(nvidia))
        }
    };
    archs.iter().map(spell).collect::<Vec<_>>().join(";")
}

/// As fatship names them: `sm_86,compute_86`.
pub fn names(archs: &[Arch]) -> String {
    archs.iter().map(Arch::to_string).collect::<Vec<_>>().join(",")
}

/// As flags for nvcc or clang, with spaces between them.
pub fn flags(archs: &[Arch]) -> String {
    let spell = |arch: &Arch| match arch {
        Arch::Amd(_) => format!("--offload-arch={arch}"),
        Arch::Nvidia(nvidia) => format!("-gencode=arch=compute_{},code={arch}", number(nvidia)),
    };
    archs.iter().map(spell).collect::<Vec<_>>().join(" ")
}

/// NVIDIA's compute capabilities, such as `86` and `90a`, each once.
pub fn compute_caps(archs: &[Arch]) -> Vec<String> {
    capabilities(archs).iter().map(number).collect()
}

/// As PyTorch's extensions take them: `8.0;8.6+PTX`, or AMD's names.
pub fn torch(archs: &[Arch]) -> String {
    let mut words: Vec<String> = Vec::new();
    for own in capabilities(archs) {
        let has_ptx = archs.contains(&Arch::Nvidia(NvidiaArch { ptx: true, ..own }));
        let ptx = if has_ptx { "+PTX" } else { "" };
        words.push(format!("{}.{}{}{ptx}", own.major(), own.sm % 10, own.suffix.letter()));
    }
    words.extend(archs.iter().filter(|arch| matches!(arch, Arch::Amd(_))).map(Arch::to_string));
    words.join(";")
}

fn capabilities(archs: &[Arch]) -> BTreeSet<NvidiaArch> {
    let nvidia = archs.iter().filter_map(|arch| match arch {
        Arch::Nvidia(nvidia) => Some(NvidiaArch { ptx: false, ..*nvidia }),
        Arch::Amd(_) => None,
    });
    nvidia.collect()
}

fn number(arch: &NvidiaArch) -> String {
    format!("{}{}", arch.sm, arch.suffix.letter())
}
