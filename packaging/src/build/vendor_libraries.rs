//! Lists the libraries of the GPU vendors' SDKs.

use crate::library_name::{file_name, short_name};

/// NVIDIA's CUDA libraries, whose licence allows them to be shipped only unmodified.
const UNCHANGEABLE: &[&str] = &[
    "cublas",
    "cublaslt",
    "cudart",
    "cudnn",
    "cudss",
    "cufft",
    "cufftw",
    "cufile",
    "cufile_rdma",
    "cupti",
    "curand",
    "cusolver",
    "cusolvermg",
    "cusparse",
    "cusparselt",
    "cutensor",
    "cutensormg",
    "nccl",
    "nppc",
    "npps",
    "nvblas",
    "nvfatbin",
    "nvjitlink",
    "nvjpeg",
    "nvrtc",
    "nvrtc-builtins",
    "nvtoolsext",
    "nvvm",
];

/// The prefixes of such libraries that have many parts: NVIDIA's cuDNN, NPP and TensorRT, and Intel's
/// MKL.
const UNCHANGEABLE_FAMILIES: &[&str] = &["cudnn_", "nppi", "nvinfer", "nvonnxparser", "mkl_"];

/// The other libraries of ROCm, CUDA and oneAPI.
const OTHERS: &[&str] = &[
    "amd_comgr",
    "amd_smi",
    "amdhip",
    "amdocl",
    "aotriton_v2",
    "cublasmp",
    "cusolvermp",
    "hipblas",
    "hipblaslt",
    "hipfft",
    "hipfftw",
    "hiprand",
    "hiprtc",
    "hiprtc-builtins",
    "hipsolver",
    "hipsparse",
    "hipsparselt",
    "hiptensor",
    "hsa-runtime",
    "hsakmt",
    "imf",
    "intlc",
    "irng",
    "miopen",
    "mmd",
    "nvcomp",
    "nvjpeg2k",
    "origami",
    "rccl",
    "rocalution",
    "rocalution_hip",
    "rocblas",
    "rocdecode",
    "rocfft",
    "rocjpeg",
    "rocm-core",
    "rocm_kpack",
    "rocm_smi",
    "rocrand",
    "rocroller",
    "rocshmem",
    "rocsolver",
    "rocsparse",
    "roctracer",
    "roctx",
    "svml",
    "svml_dispmd",
    "sycl",
    "sycl7",
    "sycl8",
    "sycl9",
    "umf",
];
const OTHER_FAMILIES: &[&str] = &[
    "hipdnn_",
    "migraphx",
    "nvshmem_",
    "rocfft-device-",
    "rocm_sysdeps_",
    "rocprofiler",
    "ur_adapter_",
    "ur_loader",
    "ur_win_proxy_loader",
];

/// The libraries whose major version is that of their CUDA toolkit.
const NAMED_FOR_TOOLKIT: &[&str] = &["cublas", "cublaslt", "cudart", "nvjitlink", "nvrtc"];

/// Whether a library's licence forbids any change to it.
pub fn forbids_changes(path: &str) -> bool {
    is_among(path, UNCHANGEABLE, UNCHANGEABLE_FAMILIES)
}

/// Whether it is a vendor's library, whose archs say nothing about those of the engine.
pub fn is_sdk(path: &str) -> bool {
    forbids_changes(path) || is_among(path, OTHERS, OTHER_FAMILIES)
}

/// The major version of CUDA that a library is from, if its name shows that.
pub fn cuda_major(path: &str) -> Option<u32> {
    if !is_among(path, NAMED_FOR_TOOLKIT, &[]) {
        return None;
    }
    let name = file_name(path);
    let (_, version) = name.split_once(".so.").or_else(|| name.split_once('_'))?;
    let number: u32 = version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    // Some DLLs have the minor version too, as `cudart64_110.dll` does.
    Some(if number >= 100 { number / 10 } else { number })
}

fn is_among(path: &str, names: &[&str], families: &[&str]) -> bool {
    // A Python module may be named after the library that it wraps.
    let file = file_name(path).to_lowercase();
    if !file.starts_with("lib") && !file.ends_with(".dll") {
        return false;
    }
    let name = short_name(&without_hash(&file));
    let name = name.strip_suffix("64").unwrap_or(&name);
    names.contains(&name) || families.iter().any(|family| name.starts_with(family))
}

/// A file's name without the hash that auditwheel and delvewheel put before its first dot.
fn without_hash(file: &str) -> String {
    let (stem, extension) = file.split_once('.').unwrap_or((file, ""));
    let is_hash = |text: &str| text.len() >= 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match stem.rsplit_once('-') {
        Some((name, hash)) if is_hash(hash) => format!("{name}.{extension}"),
        _ => file.to_owned(),
    }
}
