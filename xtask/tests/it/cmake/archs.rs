//! How the plan's archs and switches reach CMake, and what is read back.

use super::{contains, hip, project};
use crate::harness::{manifest, member, named, words};

#[test]
fn every_separator_gives_cmake_one_list() {
    let project = hip();
    for list in ["gfx1030,gfx1031", "gfx1030;gfx1031", "gfx1030 gfx1031", "gfx1030;gfx1031;"] {
        let plan = project.json(&["plan", "--arch", list]);
        for name in ["CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS", "CK_ARCHS"] {
            assert_eq!(plan["packages"][0]["cmake"]["defines"][name], "gfx1030;gfx1031");
        }
    }
    let check = "if(NOT GPU_TARGETS STREQUAL \"gfx1030;gfx1031\")\nmessage(FATAL_ERROR split)\nendif()\noption(";
    project.edit("CMakeLists.txt", "option(", check);
    let archive = project.archive(&["--arch", "gfx1030 gfx1031"]);
    let found = project.json(&["inspect", archive.to_str().unwrap()]);
    assert_eq!(words(&found["archs"]), "gfx1030 gfx1031");
    assert_eq!(words(&found["partial"]), "");
}

#[test]
fn a_components_cmake_switch_and_arch_list_change_together() {
    let project = hip();
    for (archs, switch, list) in [
        ("gfx1250", "OFF", ""),
        ("gfx1250,gfx906", "OFF", ""),
        ("gfx906:xnack-", "OFF", ""),
        ("gfx942,gfx1250", "ON", "gfx942"),
    ] {
        let plan = project.json(&["plan", "--arch", archs]);
        let defines = &plan["packages"][0]["cmake"]["defines"];
        assert_eq!((&defines["USE_CK"], &defines["CK_ARCHS"]), (&switch.into(), &list.into()));
    }

    let alone = project.archive(&["--arch", "gfx1250"]);
    let library = member(&alone, "lib/libkernels.so");
    assert!(contains(&library, "core_kernel") && !contains(&library, "ck_kernel"));

    let both = project.archive(&["--arch", "gfx942,gfx1250"]);
    assert!(contains(&member(&both, "lib/libkernels.so"), "ck_kernel"));
    assert_eq!(words(&project.json(&["inspect", both.to_str().unwrap()])["partial"]), "gfx1250");
    assert_eq!(words(&named(&manifest(&both)["components"], "ck")["archs"]), "gfx942");

    project.run(&["build", "--arch", "gfx1250", "--require", "ck"]).fails(&["`ck` is required"]);
}

#[test]
fn an_arch_that_a_component_lacks_gets_the_reason_and_the_exclude_line() {
    let project = hip();
    project.edit("matrix.yaml", "    exclude: { gfx1250 gfx906: no support }\n", "");
    project.run(&["build", "--arch", "gfx942,gfx1250"]).fails(&[
        "component `ck` does not compile for gfx1250\n",
        "error: no buffer resources here",
        "`exclude: { gfx1250: <reason> }`",
        "build.log",
    ]);
}

#[test]
#[ignore = "slow: builds with CMake and nvcc"]
fn a_project_that_changes_the_list_is_caught() {
    // `FORCED` skips CMake's trial compile, which is slow and which the tests of `init` cover.
    let lists = r#"list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^120-" "120a-")
set(CMAKE_CUDA_COMPILER_FORCED ON)
enable_language(CUDA)
add_library(kernels SHARED k.cu)
install(TARGETS kernels)
"#;
    let matrix = "engine: { cmake: {} }
toolchains: { cuda13: { kind: cuda, version: '13.0' } }
variants: { v: { backend: cuda, archs: [sm_120, compute_86] } }
";
    let project = project("project", matrix, lists);
    project.add_lock_of("llama-cpp");
    project.write("k.cu", "__global__ void scale(float* x) { *x *= 2; }\n");
    project.run(&["build"]).fails(&[
        "has no code for sm_120: CMake was given `120-real;86-virtual`",
        "write sm_120a in `archs` in place of sm_120",
    ]);
    project.edit("matrix.yaml", "sm_120", "sm_120a");
    let manifest = manifest(&project.archive(&[]));
    assert_eq!(words(&manifest["archs"]), "sm_120a compute_86");
    assert_eq!(manifest["toolchains"][0]["kind"], "cuda");
}
