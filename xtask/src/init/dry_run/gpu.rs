//! The signs of a GPU backend in a project: its language, its packages and its arch lists.

use fatship_gpu::{Backend, arch_lists};

use super::facts::{ArchList, Caveat};
use super::script::Command;
use super::state::Run;
use super::values::{UNKNOWN, has, is_known, items};

/// The CUDA version that a dry run finds: the one that `init` prefers, with an unknown last part.
pub const CUDA_VERSION: &str = "12.9.\0";

/// The libraries for which the old FindCUDA module sets variables.
const FIND_CUDA_LIBRARIES: [&str; 5] = ["cublas", "cufft", "curand", "cusolver", "cusparse"];

/// Packages that come with any compiler, or that are tools and are not linked.
const ALWAYS_THERE: [&str; 7] =
    ["THREADS", "OPENMP", "GIT", "PKGCONFIG", "PYTHON", "PYTHON3", "PYTHONINTERP"];

/// The backend whose arch list a variable or a target's property holds.
pub fn arch_variable_backend(name: &str) -> Option<Backend> {
    let is_among = |names: &[&str]| {
        names.iter().any(|own| *own == name || own.strip_prefix("CMAKE_") == Some(name))
    };
    if is_among(&arch_lists::HIP_VARIABLES) {
        Some(Backend::Hip)
    } else {
        is_among(&arch_lists::CUDA_VARIABLES).then_some(Backend::Cuda)
    }
}

/// The backend whose SDK provides a package. The name must be in upper case.
fn sdk_of(package: &str) -> Option<Backend> {
    match package {
        "CUDA" | "CUDATOOLKIT" => Some(Backend::Cuda),
        "VULKAN" | "VULKANHEADERS" | "SPIRV-HEADERS" => Some(Backend::Vulkan),
        "ROCKSDB" => None,
        _ if package.starts_with("HIP") || package.starts_with("ROC") => Some(Backend::Hip),
        _ => None,
    }
}

impl Run<'_> {
    /// Records that the project compiles for a backend. It is certain once any use of it is.
    pub(super) fn use_backend(&mut self, backend: Backend) {
        *self.facts.backends.entry(backend).or_default() |= self.is_certain;
    }

    pub(super) fn enable_languages(&mut self, args: &[String]) {
        for (language, backend) in [("HIP", Backend::Hip), ("CUDA", Backend::Cuda)] {
            let is_skipped = has(args, "OPTIONAL") && !self.setup.sdks.contains(&backend);
            if has(args, language) && !is_skipped {
                self.facts.languages.insert(backend);
                self.use_backend(backend);
            }
        }
    }

    pub(super) fn find_package(&mut self, command: &Command, name: &str, rest: &[String]) {
        let upper = name.to_uppercase();
        let is_required = has(rest, "REQUIRED");
        let sdk = sdk_of(&upper);
        let is_found = match sdk {
            _ if is_required || upper == "THREADS" => Some(true),
            Some(backend) => Some(self.setup.sdks.contains(&backend)),
            None => None,
        };
        let found_value = is_found.map(|found| if found { "TRUE" } else { "FALSE" });
        for spelling in [name, &upper] {
            let variable = format!("{spelling}_FOUND");
            self.assign(&variable, found_value.map(str::to_owned));
            self.search_variables.insert(variable);
        }
        if is_found == Some(false) {
            return;
        }
        self.facts.imports.insert(name.to_lowercase());
        // Projects start their own variables with these two names as well, such as CUDA_ARCH.
        if !["CUDA", "HIP"].contains(&upper.as_str()) {
            self.package_prefixes.insert(format!("{upper}_"));
        }
        match upper.as_str() {
            "HIP" => {
                self.use_backend(Backend::Hip);
                for variable in ["hip_VERSION", "HIP_VERSION", "HIP_HIPCC_EXECUTABLE"] {
                    self.assign(variable, None);
                }
            }
            "VULKAN" => self.use_backend(Backend::Vulkan),
            "CUDATOOLKIT" => self.variables.set("CUDAToolkit_VERSION", CUDA_VERSION),
            "CUDA" => self.find_cuda(),
            _ if is_required && sdk == Some(Backend::Hip) => self.use_backend(Backend::Hip),
            _ if sdk.is_some() || ALWAYS_THERE.contains(&upper.as_str()) => {}
            _ if is_required && self.is_certain => {
                self.facts
                    .caveats
                    .insert(Caveat::Package { name: name.into(), place: command.place() });
            }
            _ => {}
        }
    }

    /// The variables of the old FindCUDA module.
    fn find_cuda(&mut self) {
        self.use_backend(Backend::Cuda);
        self.variables.set("CUDA_VERSION", CUDA_VERSION);
        self.variables.set("CUDA_VERSION_STRING", CUDA_VERSION);
        for (part, number) in ["MAJOR", "MINOR"].iter().zip(CUDA_VERSION.split('.')) {
            self.variables.set(&format!("CUDA_VERSION_{part}"), number);
        }
        for name in ["TOOLKIT_ROOT_DIR", "INCLUDE_DIRS", "LIBRARIES", "COMMON_GPU_ARCHITECTURES"] {
            self.assign(&format!("CUDA_{name}"), None);
        }
        for library in FIND_CUDA_LIBRARIES {
            self.variables.set(&format!("CUDA_{}_LIBRARIES", library.to_uppercase()), library);
            self.variables.set(&format!("CUDA_{library}_LIBRARY"), library);
        }
    }

    /// FindCUDA's function from a list such as `7.5;8.6+PTX` to nvcc's flags.
    pub(super) fn select_nvcc_flags(&mut self, output: &str, archs: &[String]) {
        let mut flags = Vec::new();
        for arch in archs.iter().flat_map(|list| list.split([';', ' '])) {
            let version = arch.trim_end_matches("+PTX").split_once('.');
            let Some(number) = version.map(|(major, minor)| format!("{major}{minor}")) else {
                return self.assign(output, None);
            };
            flags.push(format!("-gencode;arch=compute_{number},code=sm_{number}"));
            if arch.ends_with("+PTX") {
                flags.push(format!("-gencode;arch=compute_{number},code=compute_{number}"));
            }
        }
        self.assign(output, (!flags.is_empty()).then(|| flags.join(";")));
    }

    /// FindCUDA's commands take their archs from the flags alone, and not from CMake's arch list.
    pub(super) fn compile_with_find_cuda(&mut self, command: &Command) {
        const FLAGS: &str = "CUDA_NVCC_FLAGS";

        self.use_backend(Backend::Cuda);
        let flags = self.read(FLAGS).unwrap_or_default();
        let mut text = arch_flags(&flags, Backend::Cuda);
        if text.is_empty() && !is_known(&flags) {
            text = UNKNOWN.into();
        }
        let earlier = self.facts.arch_lists.iter().rfind(|list| list.holder == FLAGS);
        let place = earlier.map_or(command.place(), |list| list.place.clone());
        self.push_arch_list(ArchList { backend: Backend::Cuda, text, place, holder: FLAGS.into() });
    }

    /// Records the value of the variable or property `name`, if it is an arch list.
    pub(super) fn record_arch_list(
        &mut self,
        command: &Command,
        name: &str,
        holder: &str,
        value: &str,
    ) {
        if let Some(backend) = arch_variable_backend(name) {
            let text = value.to_owned();
            let holder = holder.to_owned();
            self.push_arch_list(ArchList { backend, text, place: command.place(), holder });
        }
    }

    /// Records the archs that compiler flags name.
    pub(super) fn record_arch_flags(&mut self, command: &Command, holder: &str, flags: &str) {
        for backend in [Backend::Hip, Backend::Cuda] {
            let text = arch_flags(flags, backend);
            if !text.is_empty() {
                let holder = holder.to_owned();
                self.push_arch_list(ArchList { backend, text, place: command.place(), holder });
            }
        }
    }

    fn push_arch_list(&mut self, list: ArchList) {
        const MAX_LISTS: usize = 1000;
        if self.facts.arch_lists.len() < MAX_LISTS {
            self.facts.arch_lists.push(list);
        }
    }
}

/// Whether a flag for one arch was given a variable that holds nothing, or that holds other flags.
fn is_malformed(flag: &str, value: &str, backend: Backend) -> bool {
    let is_for_backend = flag.contains("offload-arch=") == (backend == Backend::Hip);
    let is_empty = ["", "sm_", "compute_"].contains(&value.trim_end_matches('>'));
    let holds_flags = flag.contains("=-gencode") || flag.contains("_-gencode");
    is_for_backend && (is_empty || holds_flags)
}

/// The archs in a compiler's flags, as a list.
fn arch_flags(flags: &str, backend: Backend) -> String {
    let options: &[&str] = match backend {
        Backend::Hip => &["--offload-arch=", "--amdgpu-target="],
        _ => &["code=", "-arch=", "--gpu-architecture="],
    };
    let arch_prefixes: &[&str] = match backend {
        Backend::Hip => &["gfx"],
        _ => &["sm_", "compute_"],
    };
    let mut archs = Vec::new();
    for word in items(flags).flat_map(str::split_whitespace) {
        let Some((_, value)) = options.iter().find_map(|option| word.rsplit_once(option)) else {
            continue;
        };
        if is_malformed(word, value, backend) {
            archs.push(UNKNOWN);
            continue;
        }
        for name in value.split(',') {
            let name = name.trim_matches(['[', ']', '"', '\\', '>']);
            if arch_prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                archs.push(name);
            }
        }
    }
    archs.join(";")
}
