//! The parts of the examples that are quick. `.ci/long` has the rest.

use super::{contains, files};
use crate::harness::{Project, example, member, named};

#[test]
fn llama_cpp_is_planned_without_its_source() {
    let plan = Project::new("").json(&["plan", "--matrix", &example("llama-cpp")]);
    let defines = |name| &named(&plan["packages"], name)["cmake"]["defines"];
    let [hip, cuda, cpu] =
        ["linux-x86_64-hip-navi21", "linux-x86_64-cuda-hopper", "linux-x86_64-cpu-avx2"]
            .map(defines);
    assert_eq!((&hip["GGML_HIP"], &hip["GPU_TARGETS"]), (&"ON".into(), &"gfx1030".into()));
    assert_eq!(cuda["CMAKE_CUDA_ARCHITECTURES"], "90-real");
    assert!(cpu["GGML_HIP"].is_null() && cpu["GGML_CUDA"].is_null());
    assert_eq!((&cpu["GGML_NATIVE"], &cpu["GGML_CCACHE"]), (&"OFF".into(), &"OFF".into()));
}

#[test]
#[ignore = "needs a HIP runtime to link against"]
fn ck_gemm_for_gfx1250_alone_has_nothing_of_ck() {
    let project = Project::new("");
    let args =
        ["--matrix", &example("ck-gemm"), "--variant", "gfx1250", "--out", "dist", "--locked"];
    let archive = project.archive(&args);
    assert_eq!(files(&archive), "bin/gemm");
    let program = member(&archive, "bin/gemm");
    assert!(contains(&program, "fallback_kernel") && contains(&program, "gfx1250"));
    assert!(!contains(&program, "_Z7ck_gemm"));
    assert!(!contains(&program, "composable_kernel"));
    assert!(!project.cache().join("sources").exists(), "CK's source was fetched");
}
