//! The `toolchains` key: the GPU compilers.

use std::path::PathBuf;

use fatship_gpu::{Backend, Version, join, keywords};

use crate::matrix::syntax::Shape::{self, Either, List, Record, Text, Word};
use crate::matrix::syntax::{
    At, Node, Reader, optional, parsed, parsed_list, placed_path, required,
};

pub const TOOLCHAIN: Shape = Record(&[
    required("kind", Word("toolchain kind", ToolchainKind::NAMES), "What sort of compiler it is."),
    optional(
        "version",
        Shape::Version,
        "The release of LLVM, ROCm, CUDA, oneAPI, Xcode or glslc. `22` takes any 22.x.",
    ),
    optional(
        "path",
        Text,
        "An install to use in place of the locked build: its folder, or its compiler.",
    ),
    optional("flags", List(&Text), "Flags for every compile, one argument an item."),
    optional(
        "libraries",
        List(&Text),
        "For rocm and cuda, the SDK's libraries that the engine links, such as `rocblas` or `cublas`.",
    ),
    optional(
        "wheels",
        Either(&Text, &WHEELS),
        "For rocm, TheRock's wheels to install, whatever the machine has: their version, or these keys.",
    ),
]);

const WHEELS: Shape = Record(&[
    required(
        "version",
        Text,
        "Such as 10.2.0a20260930. `10.2` takes the newest release of that series, or else its newest nightly.",
    ),
    optional(
        "index",
        Text,
        "Their package index, a URL or folder. Default: AMD's. `FATSHIP_ROCM_INDEX` overrides it.",
    ),
]);

keywords! {
    /// A sort of GPU compiler.
    pub enum ToolchainKind: "toolchain kind" {
        /// Upstream clang and lld, for kernels that use no HIP header.
        Llvm = "llvm",
        /// A ROCm SDK's clang, or hipcc, with HIP's headers and device libraries.
        Rocm = "rocm",
        /// nvcc.
        Cuda = "cuda",
        /// Intel's icpx.
        Oneapi = "oneapi",
        /// Apple's Xcode, with its Metal compiler.
        Xcode = "xcode",
        /// glslc, with Vulkan's headers and loader.
        Vulkan = "vulkan",
    }
}

impl ToolchainKind {
    pub fn backend(self) -> Backend {
        match self {
            Self::Llvm | Self::Rocm => Backend::Hip,
            Self::Cuda => Backend::Cuda,
            Self::Oneapi => Backend::Sycl,
            Self::Xcode => Backend::Metal,
            Self::Vulkan => Backend::Vulkan,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub name: String,
    pub kind: ToolchainKind,
    pub version: Option<Version>,
    pub path: Option<At<PathBuf>>,
    pub flags: Vec<String>,
    /// The SDK's libraries that the engine links, in order of name.
    pub libraries: Vec<String>,
    pub wheels: Option<Wheels>,
}

impl Toolchain {
    /// Whether it is a ROCm with no `wheels` key, for which a fitting install on the machine comes first.
    pub fn is_rocm_without_wheels(&self) -> bool {
        self.kind == ToolchainKind::Rocm && self.wheels.is_none()
    }
}

impl std::fmt::Display for Toolchain {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let version = self.version.as_ref().map(|version| format!(" {version}"));
        write!(f, "`{}` ({}{})", self.name, self.kind, version.unwrap_or_default())
    }
}

/// The libraries of a CUDA toolkit that can be installed with it.
pub const CUDA_LIBRARIES: [&str; 6] =
    ["cublas", "cufft", "curand", "cusolver", "cusparse", "nvrtc"];

/// The driver's library, of which a toolkit has only a stub to link against.
pub const CUDA_DRIVER: &str = "cuda";

/// NVIDIA's library for several cards. It is no part of the toolkit, and can be installed beside it.
pub const NCCL: &str = "nccl";

/// All that a CUDA toolchain may list under `libraries`.
pub fn cuda_libraries() -> impl Iterator<Item = &'static str> {
    CUDA_LIBRARIES.into_iter().chain([NCCL, CUDA_DRIVER])
}

/// Where TheRock's wheels come from.
#[derive(Debug, Clone)]
pub struct Wheels {
    /// As pip spells it.
    pub version: String,
    /// A URL, or a whole path.
    pub index: Option<String>,
}

impl Reader<'_> {
    pub fn toolchain(&mut self, key: &Node, node: &Node) -> Option<Toolchain> {
        let path = node.get("path").map(placed_path);
        let flags = self.flags(node);
        let kind = parsed(node, "kind")?;
        let wheels = self.wheels(node, kind);
        let wheels_version = wheels.as_ref().and_then(|wheels| Version::leading(&wheels.version));
        Some(Toolchain {
            name: key.text().to_owned(),
            flags,
            kind,
            version: wheels_version.or(parsed(node, "version")),
            path: path.map(|path| At { value: self.dir.join(path.value), span: path.span }),
            libraries: self.sdk_libraries(node, kind),
            wheels,
        })
    }

    fn wheels(&mut self, toolchain: &Node, kind: ToolchainKind) -> Option<Wheels> {
        let (key, node) = toolchain.entry("wheels")?;
        if kind != ToolchainKind::Rocm {
            let message = format!("a toolchain of kind {kind} does not come as wheels");
            self.refuse(key, message, "remove `wheels`, or write `kind: rocm`");
            return None;
        }
        let version = if node.pairs().is_empty() { node } else { node.get("version")? };
        let text = version.text();
        let plain =
            text.len() <= 48 && text.chars().all(|c| c.is_ascii_alphanumeric() || ".+".contains(c));
        let Some(release) = Version::leading(text).filter(|_| plain) else {
            let message = format!("`{text}` is not a version of ROCm's wheels");
            self.refuse(version, message, "write one such as 10.2.0a20260930, or a series: 10.2");
            return None;
        };
        if parsed(toolchain, "version").is_some_and(|series| !release.is_in(&series)) {
            let help = "remove `version`: that of the wheels is the toolchain's";
            self.refuse(version, format!("`{text}` is not of the toolchain's `version`"), help);
        }
        let index = node.get("index").map(|index| match index.text() {
            url if url.contains("://") => url.to_owned(),
            _ => self.dir.join(placed_path(index).value).display().to_string(),
        });
        Some(Wheels { version: text.to_owned(), index })
    }

    fn sdk_libraries(&mut self, node: &Node, kind: ToolchainKind) -> Vec<String> {
        for name in node.list("libraries") {
            let help = match kind {
                ToolchainKind::Rocm => continue,
                ToolchainKind::Cuda if cuda_libraries().any(|known| known == name.text()) => {
                    continue;
                }
                ToolchainKind::Cuda => format!("use one of {}", join(cuda_libraries())),
                _ => "only rocm and cuda take `libraries`; to ship one, use `bundle`".into(),
            };
            let message = format!("a toolchain of kind {kind} cannot add `{}`", name.text());
            self.refuse(name, message, help);
        }
        let mut names: Vec<String> = parsed_list(node, "libraries");
        names.sort();
        names.dedup();
        names
    }
}
