//! Tests that download too much for CI. `.ci/long` runs them.

use super::{example, paths};
use crate::harness::{Project, manifest};

#[test]
#[ignore = "installs oneAPI"]
fn the_sycl_example_runs_its_kernel_on_the_cpu_device() {
    let project = Project::new("");
    let report =
        project.json(&["build", "--matrix", &example("sycl"), "--out", "dist", "--locked"]);
    let archive = report["packages"][0]["archive"].as_str().unwrap();
    assert_eq!(manifest(archive.as_ref())["toolchains"][0]["kind"], "oneapi");
    let files = paths(archive.as_ref());
    for start in ["lib/libsycl.so", "lib/libur_adapter_level_zero.so", "licenses/sycl/"] {
        assert!(files.iter().any(|path| path.starts_with(start)), "no {start} in {files:?}");
    }
    assert!(!files.iter().any(|path| path.contains("OpenCL") || path.contains("intelocl")));
    project.run(&["audit", archive]).ok();

    for record in [&report["packages"][0]["smoke"], &project.json(&["smoke", archive])] {
        assert!(record["passed"] == true && record["arch"].is_null(), "{record}");
        assert_eq!((&record["device"], &record["evidence"]), (&"cpu".into(), &"built".into()));
        assert!(record["summary"].as_str().unwrap().contains("SYCL's CPU device"));
    }
    project.run(&["smoke", archive, "--require-gpu"]).fails(&["cannot be tested on a GPU here"]);
}

#[test]
#[ignore = "installs cuBLAS"]
fn cublas_is_installed_found_by_cmake_and_shipped() {
    let project = Project::new(
        "engine: { cmake: {}, smoke: { expect: cuBLAS 13 } }
toolchains: { cuda: { kind: cuda, version: '13', libraries: cublas } }
variants: { v: { backend: cuda, archs: [sm_90] } }
",
    );
    let lists = "cmake_minimum_required(VERSION 3.21)
project(demo CXX CUDA)
find_package(CUDAToolkit REQUIRED)
if(NOT TARGET CUDA::cuda_driver)
  message(FATAL_ERROR \"no driver to link against\")
endif()
add_executable(demo main.cu)
target_link_libraries(demo CUDA::cublas)
install(TARGETS demo)
";
    let main = r#"#include <cstdio>
#include <cublas_v2.h>
#include <nvml.h>
__global__ void one(float* x) { *x = 1; }
int main() { int major = 0; cublasGetProperty(MAJOR_VERSION, &major); printf("cuBLAS %d\n", major); }
"#;
    project.write("CMakeLists.txt", lists).write("main.cu", main);
    let report = project.json(&["build"]);
    assert_eq!(report["packages"][0]["smoke"]["passed"], true);
    let files = paths(report["packages"][0]["archive"].as_str().unwrap().as_ref());
    for start in ["lib/libcublas.so.13", "lib/libcublasLt.so.13", "licenses/cublas/"] {
        assert!(files.iter().any(|path| path.starts_with(start)), "no {start} in {files:?}");
    }
}
