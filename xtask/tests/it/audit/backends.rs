//! A package's backend, its vendors' libraries, and the floors that those set.

use std::fs;

use super::{audit, findings};
use crate::harness::{Project, words};
use crate::sdk::{MAIN, elf, hip, pe};

fn prebuilt(variant: &str) -> Project {
    Project::new(&format!(
        "engine: {{ prebuilt: out }}\nfloors: {{ glibc: '2.99' }}\nvariants: {{ v: {{ {variant} }} }}\n"
    ))
}

/// C source with a CUDA fatbin whose one cubin, for sm_86, only NVIDIA's driver can expand.
fn unreadable_cubin(project: &Project) -> &'static str {
    let header = [0x10_0001_ba55_ed50, 72];
    let entry = [0x40_0101_0002, 8, 8, 86 << 32, 0, 0x2011, 0, 1 << 20, u64::MAX];
    let words = header.into_iter().chain(entry);
    project.write("fatbin", words.flat_map(u64::to_le_bytes).collect::<Vec<_>>());
    r#"__asm__(".section .nv_fatbin,\"a\"\n.incbin \"fatbin\"\n.text");"#
}

#[test]
fn a_cpu_package_may_import_no_gpu_driver() {
    for driver in ["libcuda.so.1", "libvulkan.so.1", "libOpenCL.so.1"] {
        let project = prebuilt("backend: cpu");
        elf(&project, driver, "", &[]);
        elf(&project, "out/engine", MAIN, &[&format!("./{driver}")]);
        audit(&project).ok();
        project.run(&["build"]).fails(&[&format!("engine imports {driver}, a GPU driver")]);
    }
    let project = prebuilt("backend: cpu, platforms: windows-x86_64");
    pe(&project, "nvcuda.dll", "", &[]);
    pe(&project, "out/engine.exe", "", &["nvcuda"]);
    project.run(&["build", "--all"]).fails(&["engine.exe imports nvcuda.dll, a GPU driver"]);
}

#[test]
fn a_cpu_package_may_hold_no_device_code() {
    let project = prebuilt("backend: cpu");
    elf(&project, "out/engine", MAIN, &[]);
    elf(&project, "out/libggml-hip.so", &hip(&project, "gfx1030"), &[]);
    project.run(&["build"]).fails(&["libggml-hip.so has device code for", "is for the CPU"]);
}

#[test]
fn a_gpu_package_may_need_another_vendors_driver_only_in_a_plug_in() {
    let project = Project::new("");
    elf(&project, "libcuda.so.1", "", &[]);
    elf(&project, "out/libggml-cuda.so", "", &["./libcuda.so.1"]);
    let as_hip = ["out", "--glibc", "2.99", "--backend", "hip"];
    assert_eq!(findings(&project, &as_hip), [""; 0]);
    elf(&project, "out/engine", MAIN, &["out/libggml-cuda.so", "-Wl,-rpath,$ORIGIN"]);
    assert_eq!(findings(&project, &as_hip), ["unresolved-import libggml-cuda.so"]);
}

#[test]
fn only_a_vendors_own_library_may_lack_an_arch_in_some_units() {
    let project = Project::new("");
    let partial = [hip(&project, "gfx1030,gfx1032"), hip(&project, "gfx1030")].concat();
    elf(&project, "partial.so", &partial, &[]);
    for (name, is_vendors) in [
        ("libhip_kernels.so", false),
        ("librocket.so", false),
        ("libamd_backend.so", false),
        ("libnvenc_filter.so", false),
        ("rocfft.cpython-312-x86_64-linux-gnu.so", false),
        ("librocfft.so.0", true),
        ("librocfft-0a1b2c3d.so.0", true),
    ] {
        fs::copy(project.dir.join("partial.so"), project.dir.join(name)).unwrap();
        assert_eq!(findings(&project, &[name, "--glibc", "2.99"]).is_empty(), is_vendors, "{name}");
    }
}

#[test]
fn builds_for_different_sdks_need_not_cover_each_others_archs() {
    let project = Project::new("");
    elf(&project, "out/libk_rocm6.so", &hip(&project, "gfx1030"), &[]);
    elf(&project, "out/libk_rocm7.so", &hip(&project, "gfx1030,gfx1032"), &[]);
    assert_eq!(
        words(&project.json(&["audit", "out", "--glibc", "2.99"])["archs"]),
        "gfx1030 gfx1032"
    );
    let named = ["out", "--glibc", "2.99", "--arch", "gfx1032"];
    assert_eq!(findings(&project, &named), ["library-code libk_rocm6.so"]);
    elf(
        &project,
        "out/engine",
        MAIN,
        &["out/libk_rocm6.so", "out/libk_rocm7.so", "-Wl,-rpath,$ORIGIN"],
    );
    assert_eq!(findings(&project, &named[..3]), ["library-code libk_rocm6.so"]);
}

#[test]
fn the_cuda_libraries_that_are_imported_give_the_floor_of_code_that_cannot_be_read() {
    for (library, floor) in
        [("libcudart.so.11.0", "11.0"), ("libcudart.so.12", "12.0"), ("libcublas.so.13", "13.0")]
    {
        let project = Project::new("");
        elf(&project, library, "", &[]);
        elf(&project, "out/libk.so", unreadable_cubin(&project), &[&format!("./{library}")]);
        let audit = project.json(&["audit", "out", "--glibc", "2.99", "--system", library]);
        assert_eq!(audit["images"][0]["min_api"], floor);
    }
}

#[test]
fn a_hip_runtime_that_is_listed_as_the_systems_sets_a_floor() {
    let project = Project::new("");
    elf(&project, "libamdhip64.so.7", "", &[]);
    elf(&project, "out/libk.so", &hip(&project, "gfx1100"), &["./libamdhip64.so.7"]);
    let audit = project.json(&["audit", "out", "--glibc", "2.99", "--system", "libamdhip64.so.7"]);
    assert_eq!(audit["images"][0]["min_api"], "7.0");
}

#[test]
fn inspect_needs_code_from_only_one_of_the_builds_for_several_sdks() {
    for [old, new] in
        [["libk_rocm64.so", "libk_rocm714.so"], ["rocm_v6.4/libk.so", "rocm_v7/libk.so"]]
    {
        let project = Project::new("");
        elf(&project, &format!("out/{old}"), &hip(&project, "gfx906,gfx1030"), &[]);
        elf(&project, &format!("out/{new}"), &hip(&project, "gfx1030,gfx1032"), &[]);
        let runs_on = |gpu| project.run(&["inspect", "out", "--gpu", gpu]).code == Some(0);
        assert_eq!(["gfx906", "gfx1032", "gfx1100"].map(runs_on), [true, true, false]);
        elf(&project, "out/libother.so", &hip(&project, "gfx1030"), &[]);
        assert_eq!(["gfx1030", "gfx1032"].map(runs_on), [true, false]);
    }
}
