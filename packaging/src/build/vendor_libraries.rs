//! Lists the libraries whose licences allow them to be shipped only unmodified.

use super::libraries::short_name;

/// NVIDIA's CUDA libraries.
const NAMES: &[&str] = &[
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

/// The prefixes of libraries that have many parts: NVIDIA's cuDNN, NPP and TensorRT, and Intel's
/// MKL.
const FAMILIES: &[&str] = &["cudnn_", "nppi", "nvinfer", "nvonnxparser", "mkl_"];

/// Whether a library's licence forbids any change to it.
pub fn forbids_changes(path: &str) -> bool {
    let name = short_name(path);
    let name = name.strip_suffix("64").unwrap_or(&name);
    NAMES.contains(&name) || FAMILIES.iter().any(|family| name.starts_with(family))
}
