//! AMD's own SDK, in files that have TheRock's names and layout.

use std::fs;

use crate::harness::{Project, files};
use crate::sdk::{pe, prebuilt, windows_hip};

const WINDOWS: &str = "windows-x86_64";
/// The real runtime has the name of comgr in it, and does not import it.
const OPENS_COMGR: &str = r#"__declspec(dllexport) const char opens[] = "amd_comgr";"#;

fn with_runtime(bundle: &str) -> Project {
    let project =
        prebuilt(WINDOWS, "gfx1032", &format!("bundle: {{ hip_runtime: bundled, {bundle} }}"));
    pe(&project, "sdk/bin/amdhip64_7.dll", OPENS_COMGR, &[]);
    pe(&project, "out/engine.exe", &windows_hip(&project, "gfx1032"), &["amdhip64_7"]);
    project
}

#[test]
fn comgr_is_bundled_under_each_name_that_it_has_had() {
    let project = with_runtime("");
    for name in ["amd_comgr0702", "amd_comgr_3", "amd_comgr", "amd_comgr_drivers"] {
        let dll = format!("sdk/bin/{name}.dll");
        pe(&project, &dll, "", &[]);
        assert_eq!(files(&project.archive(&[])), format!("{name}.dll amdhip64_7.dll engine.exe"));
        fs::remove_file(project.dir.join(dll)).unwrap();
    }
}

#[test]
fn every_comgr_beside_the_runtime_is_bundled_and_no_other() {
    let project = with_runtime("search: older");
    for dll in ["older/amd_comgr_2.dll", "sdk/bin/amd_comgr0605.dll", "sdk/bin/amd_comgr_3.dll"] {
        pe(&project, dll, "", &[]);
    }
    assert_eq!(
        files(&project.archive(&[])),
        "amd_comgr0605.dll amd_comgr_3.dll amdhip64_7.dll engine.exe"
    );
}

#[test]
fn a_runtime_without_its_comgr_is_refused_by_build_and_audit() {
    let project = with_runtime("");
    let error = ["amdhip64_7.dll opens its compiler library, amd_comgr, which is not in the"];
    project.run(&["build"]).fails(&error);
    project.edit("matrix.yaml", "bundled,", "bundled, system: amd_comgr");
    assert_eq!(files(&project.archive(&[])), "amdhip64_7.dll engine.exe");

    fs::copy(project.dir.join("sdk/bin/amdhip64_7.dll"), project.dir.join("out/amdhip64_7.dll"))
        .unwrap();
    project.run(&["audit", "out"]).fails(&error);
}

#[test]
fn a_short_name_finds_a_dll_however_its_version_is_written() {
    let project = with_runtime("libraries: [hiprtc, hipblas, nvrtc, vcruntime140]");
    let wanted = [
        "amd_comgr0702.dll",
        "hiprtc-builtins0702.dll",
        "hiprtc0702.dll",
        "libhipblas.dll",
        "nvrtc-builtins64_129.dll",
        "nvrtc64_120_0.dll",
        "vcruntime140.dll",
    ];
    for dll in wanted.into_iter().chain(["libhipblaslt.dll", "vcruntime140_1.dll"]) {
        pe(&project, &format!("sdk/bin/{dll}"), "", &[]);
    }
    let bundled = files(&project.archive(&[]));
    assert_eq!(bundled.replace(" amdhip64_7.dll engine.exe", ""), wanted.join(" "));
}
