//! The libraries and data that are bundled with an engine.

mod therock;
mod unchanged;
mod wsl;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::{Project, SMALL, files, manifest, member, run};
use crate::sdk::{MAIN, elf, hip, kpack, pe, prebuilt, split_library, windows_hip};
use crate::standin::{RX_6600, StandIn};

pub const LINUX: &str = "linux-x86_64";

pub fn engine_for(project: &Project, archs: &str, args: &[&str]) {
    elf(project, "out/engine", &format!("{}{MAIN}", hip(project, archs)), args);
}

#[test]
fn indirect_imports_are_bundled_and_load_from_the_package() {
    for style in ["-pie", "-no-pie"] {
        let project = prebuilt(LINUX, "gfx1030", "bundle: { libraries: late }");
        project.edit(
            "matrix.yaml",
            "prebuilt: out",
            "prebuilt: out, smoke: { args: go, expect: 'sum 42' }",
        );
        elf(&project, "sdk/lib/libb.so.2", "int b(void) { return 30; }", &[]);
        elf(
            &project,
            "sdk/lib/liba.so.1",
            "int b(void); int a(void) { return b() + 10; }",
            &["sdk/lib/libb.so.2"],
        );
        elf(&project, "sdk/lib/libc2.so", "int c(void) { return 2; }", &[]);
        elf(
            &project,
            "sdk/lib/liblate.so.3",
            "int c(void); int late(void) { return c(); }",
            &["sdk/lib/libc2.so"],
        );
        elf(&project, "sdk/lib/libunused.so", "", &[]);
        project.write("sdk/share/doc/liba1/copyright", "terms");
        let main = r#"#include <dlfcn.h>
            #include <stdio.h>
            int a(void); char room[1 << 22];
            int main(void) { int (*late)(void) = dlsym(dlopen("liblate.so.3", RTLD_NOW), "late"); printf("sum %d", a() + late() + room[9]); }"#;
        let rpath = format!("-Wl,-rpath,{}/sdk/lib", project.dir.display());
        elf(
            &project,
            "out/bin/engine",
            &format!("{}{main}", hip(&project, "gfx1030")),
            &["sdk/lib/liba.so.1", &rpath, style],
        );

        let built = project
            .run(&["build", "--json"])
            .ok()
            .says(&["only started, on the CPU", "no licence file for b, c2, late"]);
        let archive = PathBuf::from(built.json()["packages"][0]["archive"].as_str().unwrap());
        assert_eq!(
            files(&archive),
            "bin/engine lib/liba.so.1 lib/libb.so.2 lib/libc2.so lib/liblate.so.3 licenses/a/copyright"
        );
        let sbom: Value = serde_json::from_slice(&member(&archive, "sbom.cdx.json")).unwrap();
        assert_eq!(
            sbom["components"][0]["hashes"][0]["content"],
            manifest(&archive)["files"][1]["sha256"]
        );

        fs::remove_dir_all(project.dir.join("sdk")).unwrap();
        project.run(&["smoke", archive.to_str().unwrap()]).ok();
        project.run(&["audit", archive.to_str().unwrap()]).ok();
        let patched = project.write("patched", member(&archive, "bin/engine")).dir.join("patched");
        assert!(
            run("readelf", &["-d", patched.to_str().unwrap()])
                .contains("Library rpath: [$ORIGIN/../lib]")
        );
        project.run(&["build"]).fails(&["there is no linux-x86_64 library `late`"]);
        project.edit("matrix.yaml", "libraries: late", "");
        project.run(&["build"]).fails(&[
            "bin/engine imports liba.so.1, which is neither in the package nor on a clean PC",
        ]);
    }
}

#[test]
fn data_is_trimmed_and_an_arch_without_it_is_refused_before_compiling() {
    let project = Project::new(&format!(
        "{}bundle: {{ search: sdk }}\nfloors: {{ glibc: '2.99' }}",
        SMALL.replace("required:", "libraries: rocblas, required:")
    ));
    elf(&project, "sdk/lib/librocblas.so.4", &hip(&project, "gfx1030,gfx1032,gfx1100"), &[]);
    for name in [
        "lazy_gfx1030.dat",
        "x_fallback.dat",
        "x_fallback_gfx1032.hsaco",
        "lazy_gfx1100.dat",
        "x_gfx90a-xnack+.hsaco",
    ] {
        project.write(&format!("sdk/lib/rocblas/4.4/library/{name}"), name);
    }
    let run = project.run(&["build", "--arch", "gfx1031,gfx1032"]);
    let run = run.fails(&[
        "lib/librocblas.so.4 has no code for gfx1031",
        "has no data for gfx1031, gfx1032 in rocblas/library",
    ]);
    assert!(!run.stderr.contains("Compiling"));
    project
        .run(&["build", "--arch", "gfx1030,gfx10-3-generic"])
        .fails(&["drop the generic target"]);
    assert_eq!(
        files(&project.archive(&["--arch", "gfx1030"])),
        "kernels/core/scale.hipfb lib/librocblas.so.4 lib/rocblas/4.4/library/lazy_gfx1030.dat lib/rocblas/4.4/library/x_fallback.dat"
    );
}

#[test]
fn hipblaslt_needs_its_data_in_either_layout_unless_it_is_optional() {
    for data in ["TensileLibrary_lazy_gfx1200.dat", "gfx1200/TensileLibrary.dat.zlib"] {
        let project = prebuilt(LINUX, "gfx1200", "");
        elf(&project, "sdk/lib/libhipblaslt.so.1", &hip(&project, "gfx1200"), &[]);
        engine_for(&project, "gfx1030,gfx1200", &["sdk/lib/libhipblaslt.so.1"]);
        project.run(&["build"]).fails(&["lib/libhipblaslt.so.1 has no data for gfx1200"]);
        project
            .write(&format!("sdk/lib/hipblaslt/library/{data}"), "x")
            .write("sdk/lib/hipblaslt/library/gfx942/a.co", "x");
        assert_eq!(
            files(&project.archive(&[])),
            format!("engine lib/hipblaslt/library/{data} lib/libhipblaslt.so.1")
        );

        project
            .run(&["build", "--arch", "gfx1030"])
            .fails(&["`optional: { hipblaslt: { gfx1030: <reason> } }`"]);
        project.edit(
            "matrix.yaml",
            "floors:",
            "bundle: { optional: { hipBLASLt: { rdna2: it has no RDNA2 code } } }\nfloors:",
        );
        let archive = project.archive(&["--arch", "gfx1030"]);
        assert_eq!(files(&archive), "engine lib/libhipblaslt.so.1");
        project.run(&["audit", archive.to_str().unwrap()]).ok();
    }
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error() {
    let project =
        prebuilt(LINUX, "gfx1030", "bundle: { data: [{ from: share/tuning/*, to: etc }, NOTES] }");
    engine_for(&project, "gfx1030", &[]);
    project.run(&["build"]).fails(&[
        "`share/tuning/*` matches nothing",
        "`NOTES` matches nothing",
        "matrix.yaml:7:",
    ]);
    project.write("NOTES", "x").write("sdk/share/tuning/gfx942.db", "x");
    project.run(&["build"]).fails(&["`share/tuning/*` matches no file for"]);
    assert_eq!(
        files(&project.write("sdk/share/tuning/gfx1030.db", "x").archive(&[])),
        "NOTES engine etc/gfx1030.db"
    );
    project
        .edit("matrix.yaml", "to: etc", "to: ../etc")
        .run(&["build"])
        .fails(&["not a plain path within the package"]);
}

#[test]
fn a_split_librarys_kpack_archives_follow_it_and_count_as_its_code() {
    let project = prebuilt(LINUX, "gfx1030", "");
    split_library(&project, "sdk/lib/librocfft.so", "../.kpack/fft_@GFXARCH@.kpack");
    engine_for(&project, "gfx1030,gfx1031", &["sdk/lib/librocfft.so"]);
    for arch in ["gfx1030", "gfx1100"] {
        project.write(&format!("sdk/.kpack/fft_{arch}.kpack"), kpack(arch));
    }
    assert_eq!(files(&project.archive(&[])), ".kpack/fft_gfx1030.kpack engine lib/librocfft.so");
    project
        .run(&["build", "--arch", "gfx1031"])
        .fails(&["lib/librocfft.so has no code for gfx1031 (its code is in ../.kpack/"]);
}

#[test]
fn a_plug_ins_imports_are_followed_on_windows() {
    let project = prebuilt("windows-x86_64", "gfx1030", "");
    pe(&project, "elsewhere/rocsolver.dll", "", &[]);
    pe(&project, "elsewhere/hipblas.dll", "", &["rocsolver"]);
    pe(&project, "out/bin/plugins/backend.dll", &windows_hip(&project, "gfx1030"), &["hipblas"]);
    pe(&project, "out/bin/engine.exe", "", &[]);
    project.run(&["build"]).fails(&["bin/plugins/backend.dll imports hipblas.dll"]);
    fs::create_dir(project.dir.join("sdk")).unwrap();
    fs::rename(project.dir.join("elsewhere"), project.dir.join("sdk/bin")).unwrap();
    assert_eq!(
        files(&project.archive(&[])),
        "bin/engine.exe bin/hipblas.dll bin/plugins/backend.dll bin/rocsolver.dll"
    );
}

#[test]
fn the_runtime_is_an_explicit_choice_and_must_be_beside_the_exe() {
    let project = prebuilt("windows-x86_64", "gfx1030", "bundle: {}");
    pe(&project, "sdk/bin/amd_comgr_3.dll", "", &[]);
    pe(&project, "sdk/bin/amdhip64_7.dll", "", &[]);
    pe(&project, "out/bin/engine.exe", &windows_hip(&project, "gfx1030"), &["amdhip64_7"]);
    project.run(&["build"]).fails(&[
        "imports amdhip64_7.dll, the HIP runtime",
        "choose `hip_runtime: system` or `bundled`",
    ]);
    assert_eq!(
        files(&project.edit("matrix.yaml", "{}", "{ hip_runtime: system }").archive(&[])),
        "bin/engine.exe"
    );
    let bundled = project.edit("matrix.yaml", "system", "bundled").archive(&[]);
    assert_eq!(files(&bundled), "bin/amd_comgr_3.dll bin/amdhip64_7.dll bin/engine.exe");

    pe(&project, "out/lib/amdhip64_7.dll", "", &[]);
    project.run(&["build"]).fails(&[
        "lib/amdhip64_7.dll is not beside bin/engine.exe, so Windows would load the driver's copy",
    ]);
    project
        .edit("matrix.yaml", "bundled", "system")
        .run(&["build"])
        .fails(&["would be loaded in place of the system's runtime"]);
}

#[test]
fn a_smoke_run_on_another_runtime_than_the_bundled_one_fails() {
    let project = prebuilt(LINUX, "gfx1032", "bundle: { hip_runtime: bundled }");
    let variables = StandIn::new(&[RX_6600]).install(&project.dir.join("sdk"));
    let project =
        variables.into_iter().fold(project, |project, (name, value)| project.env(name, value));
    project.edit(
        "matrix.yaml",
        "prebuilt: out",
        "prebuilt: { path: out, program: engine }, smoke: selftest",
    );
    elf(&project, "out/kernels.so", &hip(&project, "gfx1032"), &[]);
    let report = r#"{"backend":"hip","device":{"name":"X","arch":"gfx1032"},"runtime":{"path":"%s"},"passed":true,"kernels":[{"name":"k","passed":true}]}"#;
    project
        .write(
            "out/engine",
            format!("#!/bin/sh\nprintf '{report}' \"$(dirname \"$0\")/lib/libamdhip64.so.6\""),
        )
        .run(&["build"])
        .ok();
    project.write(
        "out/engine",
        format!("#!/bin/sh\nprintf '{report}' C:/Windows/System32/amdhip64_7.dll"),
    );
    project.run(&["build"]).fails(&[
        "loaded C:/Windows/System32/amdhip64_7.dll, and not the HIP runtime that is bundled",
    ]);
}

#[test]
fn a_library_with_several_names_is_packed_once() {
    let project = prebuilt(LINUX, "gfx1030", "");
    elf(&project, "out/libx.so.1", "", &[]);
    engine_for(&project, "gfx1030", &["out/libx.so.1"]);
    fs::rename(project.dir.join("out/libx.so.1"), project.dir.join("out/libx.so.1.2")).unwrap();
    for (link, target) in [("out/libx.so.1", "libx.so.1.2"), ("out/libx.so", "libx.so.1")] {
        std::os::unix::fs::symlink(target, project.dir.join(link)).unwrap();
    }
    assert_eq!(files(&project.archive(&[])), "engine libx.so.1");
}

#[test]
#[ignore = "needs Debian's rocBLAS 6.4, unpacked in FATSHIP_TEST_FORKY"]
fn the_real_rocblas_is_refused_for_gfx1032_and_trimmed_for_gfx1030() {
    let root = std::env::var("FATSHIP_TEST_FORKY").expect("FATSHIP_TEST_FORKY is not set");
    let bundle = format!(
        "bundle: {{ search: '{root}/usr', libraries: rocblas, hip_runtime: system }}\nfloors: {{ glibc: '2.28' }}"
    );
    let project = Project::new(&format!("{SMALL}{bundle}"));
    project
        .run(&["build", "--arch", "gfx1032"])
        .fails(&["lib/librocblas.so.4 has no code for gfx1032", "has no data for gfx1032"]);
    project
        .run(&["build", "--arch", "gfx1030"])
        .fails(&["lib/librocblas.so.4 needs GLIBC_2.38, above the floor of 2.28"]);

    let archive = project.edit("matrix.yaml", "2.28", "2.38").archive(&["--arch", "gfx1030"]);
    let files = files(&archive);
    assert!(
        files.contains("TensileLibrary_lazy_gfx1030.dat")
            && files.contains("licenses/rocblas/copyright")
    );
    assert!(files.split("gfx").skip(1).all(|rest| rest.starts_with("1030")));
    assert_eq!(manifest(&archive)["floors"]["glibc"], "2.38");
    project.run(&["audit", archive.to_str().unwrap()]).ok();
}

#[test]
fn an_absolute_rpath_into_the_engines_folder_still_finds_its_library() {
    let project = prebuilt(LINUX, "gfx1030", "");
    project.edit("matrix.yaml", "prebuilt: out", "prebuilt: out, smoke: { expect: 'from 2' }");
    for n in [1, 2] {
        elf(&project, &format!("out/{n}/libv.so"), &format!("int v(void) {{ return {n}; }}"), &[]);
    }
    let main = "#include <stdio.h>\nint v(void); int main(void) { printf(\"from %d\", v()); }";
    let rpath = format!("-Wl,-rpath,{}/out/2", project.dir.display());
    elf(
        &project,
        "out/engine",
        &format!("{}{main}", hip(&project, "gfx1030")),
        &["out/2/libv.so", &rpath],
    );
    project.run(&["build"]).ok();
    project.run(&["build", "--out", "out/dist"]).fails(&["is inside the prebuilt engine's folder"]);
}

#[test]
#[ignore = "needs HIP 6.3 in FATSHIP_TEST_HIP_ROOT"]
fn the_real_runtime_is_checked_against_its_cxxabi_and_starts_with_its_libstdcxx() {
    let root = std::env::var("FATSHIP_TEST_HIP_ROOT").expect("FATSHIP_TEST_HIP_ROOT is not set");
    let project = prebuilt(
        LINUX,
        "gfx1030",
        &format!("bundle: {{ hip_runtime: bundled, search: '{root}' }}"),
    );
    project.edit("matrix.yaml", "2.99", "2.36").edit(
        "matrix.yaml",
        "prebuilt: out",
        "prebuilt: out, smoke: { expect: started }",
    );
    let main = "#include <stdio.h>\nint main(void) { puts(\"started\"); }";
    let args = [&format!("{root}/lib/libamdhip64.so.6"), "-Wl,--allow-shlib-undefined"];
    elf(&project, "out/engine", &format!("{}{main}", hip(&project, "gfx1030")), &args);
    project
        .run(&["build"])
        .fails(&["lib/libamdhip64.so.6 needs GLIBCXX_3.4.33", "add libstdc++.so.6 to `libraries`"]);
    project
        .edit("matrix.yaml", "bundled,", "bundled, libraries: libstdc++.so.6,")
        .run(&["build"])
        .ok();
}
