//! Finding a ROCm, and skipping one that lacks a library's data.

use serde_json::Value;

use super::{candidates, paths};
use crate::harness::{Project, clang};
use crate::sdk::elf;

const MATRIX: &str = "toolchains: { rocm: { kind: rocm, version: '7.1' } }
components: { core: { sources: [k/*.hip], include: [include] } }
variants: { v: { backend: hip, archs: [gfx1030, gfx1032] } }
";

/// The real clang, with the flags that make it do without HIP's headers and device libraries.
pub fn wrapper() -> String {
    format!("exec '{}' \"$@\" -nogpuinc -nogpulib", clang().display())
}

fn install(project: &Project, root: &str, clang: &str, bitcode: &str, version: &str) {
    project.script(&format!("{root}/{clang}/clang"), &wrapper());
    project.write(&format!("{root}/{bitcode}/ocml.bc"), "");
    project.write(&format!("{root}/include/hip/hip_runtime.h"), "");
    project.write(&format!("{root}/.info/version"), version);
}

/// The candidate whose path has this part.
fn candidate(project: &Project, args: &[&str], part: &str) -> Value {
    let all = candidates(project, args);
    let found = all.iter().find(|c| c["path"].as_str().is_some_and(|path| path.contains(part)));
    found.unwrap_or_else(|| panic!("no {part} in {all:#?}")).clone()
}

#[test]
#[ignore = "slow: compiles with each layout"]
fn every_layout_is_found_and_compiles_under_an_odd_name() {
    const THEROCK: (&str, &str) = ("lib/llvm/bin", "lib/llvm/amdgcn/bitcode");
    let layouts = [
        ("ROCM_PATH", "", ("llvm/bin", "amdgcn/bitcode")),
        ("ROCM_PATH", "", THEROCK),
        ("ROCM_PATH", "/core-7.1", THEROCK),
        ("HIP_PATH", "", ("bin", "amdgcn/bitcode")),
        // Wheels without `devel`, where `rocm-sdk` cannot print the SDK's root.
        ("VIRTUAL_ENV", "/lib/python3.12/site-packages/_rocm_sdk_core", THEROCK),
    ];
    for (variable, below, (bin, bitcode)) in layouts {
        let (project, top) = (Project::new(MATRIX), "a b/测试 é");
        install(&project, &format!("{top}{below}"), bin, bitcode, "7.1.1");
        match (variable, below) {
            ("VIRTUAL_ENV", _) => drop(project.script(&format!("{top}/bin/rocm-sdk"), "exit 1")),
            (_, "/core-7.1") => {
                install(&project, &format!("{top}/core-7.0"), bin, bitcode, "7.0.0")
            }
            _ => {}
        }
        let dir = project.dir.join(top);
        let project = project.env(variable, &dir);
        let program = format!("clang of ROCm 7.1.1 at {}{below}/{bin}/clang", dir.display());
        project.run(&["build", "--arch", "gfx1032"]).ok().says(&[&program]);
    }
}

#[test]
fn an_sdk_without_data_for_an_arch_is_skipped() {
    let project = Project::new(&MATRIX.replace("[include]", "[include], libraries: rocblas"));
    let data = [
        ("newer", "7.1.2", ["TensileLibrary_lazy_gfx1030.dat", "Type_fallback_gfx1032.hsaco"]),
        ("older", "7.1.0", ["TensileLibrary_lazy_gfx1030.dat", "gfx1032/Kernels.dat"]),
    ];
    for (root, version, files) in data {
        install(&project, root, "llvm/bin", "amdgcn/bitcode", version);
        elf(&project, &format!("{root}/lib/librocblas.so.5"), "", &[]);
        for file in files {
            project.write(&format!("{root}/lib/rocblas/library/{file}"), root);
        }
    }
    let dir = project.dir.clone();
    let project = project.env("ROCM_PATH", dir.join("newer")).env("HIP_PATH", dir.join("older"));

    let reason = "has no rocblas data for gfx1032, which linux-x86_64-hip-v needs";
    let newer = candidate(&project, &[], "/newer/");
    assert!(newer["taken"] == false && newer["reason"].as_str().unwrap().contains(reason));
    let built = project.run(&["build", "--json"]).ok().says(&[reason, "clang of ROCm 7.1.0 at"]);
    let archive = built.json()["packages"][0]["archive"].as_str().unwrap().to_owned();
    assert!(paths(archive.as_ref()).contains(&"lib/rocblas/library/gfx1032/Kernels.dat".into()));

    project.run(&["build", "--toolchain", "./newer"]).fails(&[reason]);
    assert_eq!(candidate(&project, &["--arch", "gfx1030"], "/newer/")["taken"], true);
    let optional = "bundle: { optional: { rocblas: { gfx1032: it has kernels of its own } } }\n";
    project.write("matrix.yaml", project.read("matrix.yaml") + optional);
    assert_eq!(candidate(&project, &[], "/newer/")["taken"], true);
}

#[test]
#[ignore = "needs Debian's rocBLAS 6.4, unpacked in FATSHIP_TEST_FORKY"]
fn the_real_rocblas_has_its_sdk_skipped_for_gfx1032() {
    let forky = std::env::var("FATSHIP_TEST_FORKY").expect("FATSHIP_TEST_FORKY is not set");
    let project = Project::new(&MATRIX.replace("'7.1'", "'6.4', path: sdk, libraries: rocblas"));
    install(&project, "sdk", "llvm/bin", "amdgcn/bitcode", "6.4.4");
    std::os::unix::fs::symlink(format!("{forky}/usr/lib"), project.dir.join("sdk/lib")).unwrap();
    project.run(&["build", "--arch", "rdna2"]).fails(&["no rocblas data for gfx1031, gfx1032"]);
    assert_eq!(candidate(&project, &["--arch", "gfx1030"], "/sdk/")["taken"], true);
}
