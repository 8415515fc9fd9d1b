//! The engine's errors. Each displays as one line with the place, the cause and the fix.

use std::io;
use std::path::PathBuf;

use fatship_gpu::probe::Refusal;
use fatship_gpu::{Backend, Catalog, device};

pub type Result<T> = std::result::Result<T, Error>;

const UNPACK: &str = "unpack the whole package again";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}; see --help")]
    Usage(String),
    #[error("cannot find the engine's own file: {0}")]
    OwnPath(io::Error),
    #[error("{} is missing, so there are no GPU kernels; \
         run the engine from its package, or pass `--backend cpu`", .0.display())]
    NoManifest(PathBuf),
    #[error("cannot read {}: {source}; {UNPACK}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} is damaged: {problem}; {UNPACK}", path.display())]
    Damaged { path: PathBuf, problem: String },
    #[error("{} has schema {schema}, and this engine reads up to {known}; \
         use the engine that came with it", path.display())]
    Schema { path: PathBuf, schema: u64, known: u64 },
    #[error(
        "this is a {has} package, with no {wanted} kernels; \
         take the {wanted} package, or pass `--backend cpu`"
    )]
    OtherBackend { has: Backend, wanted: Backend },
    #[error(
        "this package is for {0}, and the engine has only hip, cuda and cpu; pass `--backend cpu`"
    )]
    UnknownBackend(Backend),
    #[error("there is no {backend} device {index}; `--list-devices` shows the numbers")]
    NoSuchDevice { backend: Backend, index: usize },
    #[error("{}", refusal_message(.product, .refusal))]
    Refused { product: String, refusal: Refusal },
    #[error(transparent)]
    Device(#[from] device::Error),
    #[error("cannot start the engine again on its device alone: {0}")]
    Relaunch(io::Error),
    #[error(
        "the package has no kernel {kernel} in component {component}; \
         build it from the sources of this engine"
    )]
    MissingKernel { kernel: &'static str, component: &'static str },
    #[error("out of memory")]
    HostMemory,
    #[error("in block {block}, only some of the threads reached a barrier or a wave instruction")]
    Divergence { block: u32 },
    #[error("{failed} of {total} kernel checks failed; the first is {name}: {detail}")]
    Selftest { failed: usize, total: usize, name: String, detail: String },
    #[error("{name} gives a wrong result, so its speed means nothing: {detail}")]
    Bench { name: &'static str, detail: String },
}

/// A refusal's message, with a fix that names the engine's and fatship's own options.
pub fn refusal_message(product: &str, refusal: &Refusal) -> String {
    let fix = match refusal {
        Refusal::NoGpu { .. } => {
            "take the package for its GPU, or pass `--backend cpu` to check the kernels' logic"
                .to_owned()
        }
        Refusal::Uncovered { gpu, arch, .. } if !gpu.is_too_old(Catalog::builtin()) => {
            // Only fatship's own repository, whose product has this crate's name, has the alias.
            let fatship = if product == env!("CARGO_PKG_NAME") { "cargo xtask" } else { "fatship" };
            format!("`{fatship} build --arch {}` builds one that it can", arch.base())
        }
        _ => return refusal.to_string(),
    };
    format!("{}; {fix}", refusal.problem())
}
