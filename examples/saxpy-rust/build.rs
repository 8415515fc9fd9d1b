//! Compiles the kernel for one arch, which it takes from `CUDA_COMPUTE_CAP` as many engines do.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=saxpy.cu");
    println!("cargo::rerun-if-env-changed=CUDA_COMPUTE_CAP");
    if env::var_os("CARGO_FEATURE_CUDA").is_none() {
        return;
    }
    let cap = env::var("CUDA_COMPUTE_CAP").expect("set CUDA_COMPUTE_CAP, as in 86");
    cc::Build::new()
        .cuda(true)
        .flag(format!("-gencode=arch=compute_{cap},code=sm_{cap}"))
        .file("saxpy.cu")
        .compile("saxpy");
}
