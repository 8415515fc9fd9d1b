//! What a Rust package shows of its GPU code: in its features, its dependencies and its build scripts.

use std::collections::BTreeSet;

use cargo_metadata::{DependencyKind, Package};
use fatship_gpu::Backend;

use crate::engine::cargo::TAKE_ONE_ARCH;
use crate::util::files;

const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// Each backend, and the usual names of its feature, the likeliest first.
pub const FEATURES: [(Backend, &[&str]); 4] = [
    (Backend::Cuda, &["cuda", "nvidia"]),
    (Backend::Hip, &["rocm", "hip", "hipblas", "amd"]),
    (Backend::Vulkan, &["vulkan"]),
    (Backend::Metal, &["metal"]),
];

/// The feature of a package that has one GPU backend, and does not name it.
const GPU_FEATURE: &str = "gpu";

/// What a build script has if it compiles for a backend.
const SCRIPT_WORDS: [(Backend, &[&str]); 2] = [
    (
        Backend::Cuda,
        &["nvcc", "NVCC", "CUDA_COMPUTE_CAP", ".cuda(true)", "cudaforge", "bindgen_cuda"],
    ),
    (Backend::Hip, &["hipcc", "HIPCC", "ROCM_PATH", "HIP_PATH", ".hip\""]),
];

/// The starts of the names of crates that are built on candle's kernels.
const ON_CANDLE: [&str; 2] = ["candle-", "mistralrs"];
/// The starts of the names of crates that build llama.cpp's or whisper.cpp's ggml.
const ON_GGML: [&str; 2] = ["llama-cpp-", "whisper-rs"];

/// A package together with the workspace's members that it depends on.
pub struct Survey<'a> {
    package: &'a Package,
    members: Vec<&'a Package>,
    /// The text of all their build scripts.
    scripts: String,
}

impl<'a> Survey<'a> {
    pub fn new(package: &'a Package, workspace: &'a [Package]) -> Self {
        let mut members = vec![package];
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            for name in dependencies(member) {
                let found = workspace.iter().find(|other| other.name == name);
                members
                    .extend(found.filter(|found| members.iter().all(|known| known.id != found.id)));
            }
            next += 1;
        }
        let targets = members.iter().flat_map(|member| &member.targets);
        let scripts = targets.filter(|target| target.is_custom_build());
        let read =
            |path: &std::path::Path| files::read_text(path, MAX_SCRIPT_BYTES).unwrap_or_default();
        let scripts = scripts.map(|script| read(script.src_path.as_std_path())).collect();
        Self { package, members, scripts }
    }

    /// The package's feature for a backend.
    pub fn feature(&self, backend: Backend) -> Option<&'static str> {
        let (_, names) = FEATURES.iter().find(|(own, _)| *own == backend)?;
        let named = names.iter().copied().find(|name| self.package.features.contains_key(*name));
        named.or((self.backend_of_gpu_feature() == Some(backend)).then_some(GPU_FEATURE))
    }

    /// The backend that a feature named `gpu` turns on, if the build scripts compile for only one.
    fn backend_of_gpu_feature(&self) -> Option<Backend> {
        let mut backends = SCRIPT_WORDS.map(|(backend, _)| backend).to_vec();
        backends.retain(|&backend| self.scripts_compile_for(backend));
        let [only] = backends[..] else { return None };
        self.package.features.contains_key(GPU_FEATURE).then_some(only)
    }

    fn scripts_compile_for(&self, backend: Backend) -> bool {
        let words = SCRIPT_WORDS.iter().filter(|(own, _)| *own == backend);
        words.flat_map(|(_, words)| *words).any(|word| self.scripts.contains(word))
    }

    /// Whether something shows that it is built for a backend, whichever features are on.
    pub fn always_uses(&self, backend: Backend) -> bool {
        let names =
            FEATURES.iter().filter(|(own, _)| *own == backend).flat_map(|(_, names)| *names);
        let names: Vec<&str> = names.copied().collect();
        let required = self.package.dependencies.iter().filter(|dependency| {
            !dependency.optional
                && dependency.target.is_none()
                && dependency.kind == DependencyKind::Normal
        });
        let mut turned_on = required.flat_map(|dependency| &dependency.features);
        self.scripts_compile_for(backend)
            || turned_on.any(|feature| names.contains(&feature.as_str()))
    }

    /// Its default features that choose no backend, if any other does choose one.
    pub fn defaults_without_backends(&self) -> Option<Vec<&str>> {
        let defaults = self.package.features.get("default")?.iter().map(String::as_str);
        let (gpu, others): (Vec<&str>, Vec<&str>) =
            defaults.partition(|name| self.leads_to_backend(name));
        (!gpu.is_empty())
            .then(|| others.into_iter().filter(|name| !name.starts_with("dep:")).collect())
    }

    /// Whether a feature is a backend's, or turns one on.
    fn leads_to_backend(&self, feature: &str) -> bool {
        let mut seen = BTreeSet::new();
        let mut pending = vec![feature];
        while let Some(feature) = pending.pop() {
            let name = feature.rsplit('/').next().unwrap_or(feature);
            let is_gpu_feature = name == GPU_FEATURE && self.backend_of_gpu_feature().is_some();
            if is_gpu_feature || FEATURES.iter().any(|(_, names)| names.contains(&name)) {
                return true;
            }
            if seen.insert(feature) {
                pending.extend(
                    self.package.features.get(feature).into_iter().flatten().map(String::as_str),
                );
            }
        }
        false
    }

    fn depends_on(&self, starts: &[&str]) -> bool {
        let mut names = self.members.iter().flat_map(|member| dependencies(member));
        names.any(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    /// Whether its CUDA code is compiled for one arch at a time.
    pub fn takes_one_arch(&self) -> bool {
        self.scripts.contains("CUDA_COMPUTE_CAP")
            || self.depends_on(&TAKE_ONE_ARCH)
            || self.depends_on(&ON_CANDLE)
    }

    /// The SDK's libraries that it is known to link.
    pub fn libraries(&self, backend: Backend) -> BTreeSet<&'static str> {
        let (known, of_ggml): (&[&str], &[&str]) = match backend {
            Backend::Cuda => (
                &["cublas", "cuda", "cufft", "curand", "cusolver", "cusparse", "nvrtc"],
                &["cublas"],
            ),
            _ => (&["hipblas", "hipblaslt", "rocblas"], &["hipblas", "rocblas"]),
        };
        let links = |name: &&str| self.scripts.contains(&format!("={name}\""));
        let mut libraries: BTreeSet<&str> = known.iter().copied().filter(links).collect();
        if self.depends_on(&ON_GGML) {
            libraries.extend(of_ggml);
        }
        if backend == Backend::Cuda && self.depends_on(&ON_CANDLE) {
            libraries.extend(["cublas", "curand", "nvrtc"]);
        }
        libraries
    }
}

/// The names of the crates that a package is built with.
fn dependencies(package: &Package) -> impl Iterator<Item = &str> {
    let built = package.dependencies.iter().filter(|own| own.kind != DependencyKind::Development);
    built.map(|dependency| dependency.name.as_str())
}
