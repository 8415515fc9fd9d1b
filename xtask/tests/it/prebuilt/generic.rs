//! Code for a generic target in an engine that fatship does not compile.

use serde_json::{Value, json};

use crate::bundle::{LINUX, engine_for};
use crate::harness::{Project, manifest, on, words};
use crate::sdk::{elf, hip, pe, prebuilt, windows_hip};
use crate::standin::{RX_6600, StandIn};

const ARCHS: &str = "gfx1030,gfx10-3-generic";

pub fn allow_generic(project: &Project) -> &Project {
    project.edit("matrix.yaml", "engine: {", "engine: { generic_code: true,")
}

/// Releases the project into a new folder, and gives its feed entry.
pub fn release(project: &Project, site: &str) -> Value {
    let keys = format!("{site}-keys");
    project.run(&["keygen", "--no-password", "--out", &keys]).ok();
    let key = format!("{keys}/fatship.key");
    project.json(&["release", "--to", site, "--key", &key])["packages"][0].clone()
}

pub fn pick(project: &Project, site: &str, args: &[&str]) -> Value {
    let key = format!("{site}-keys/fatship.pub");
    project.run(&[&["pick", "--json", "--feed", site, "--key", &key], args].concat()).json()
}

#[test]
fn generic_code_makes_good_no_advertised_card_unless_the_matrix_allows_it() {
    for engine in ["prebuilt: out", "cmake: {}"] {
        let project = prebuilt(LINUX, ARCHS, "");
        project.edit("matrix.yaml", "prebuilt: out", engine);
        project.edit("matrix.yaml", "archs:", "advertises: RX 6600, archs:");
        project.run(&["plan"]).fails(&["has no code for gfx1032", "`engine.generic_code: true`"]);
        let only_generic = ["plan", "--arch", "gfx10-3-generic"];
        project.run(&only_generic).fails(&["has only generic code, which covers no card"]);
        allow_generic(&project).run(&["plan"]).ok();
        project.run(&only_generic).ok();
    }
}

#[test]
fn generic_code_is_offered_to_no_card_unless_the_matrix_allows_it() {
    let project = prebuilt(LINUX, ARCHS, "");
    engine_for(&project, ARCHS, &[]);
    let row = |site: &str| {
        let key = format!("{site}-keys/fatship.pub");
        project.run(&["support", "--feed", site, "--key", &key]).ok();
        project
            .read("support.md")
            .lines()
            .find(|row| row.starts_with("| gfx1032"))
            .unwrap()
            .to_owned()
    };

    project.run(&["build"]).ok().says(&["has code for gfx10-3-generic, which covers no card"]);
    let archive = project.archive(&[]);
    assert_eq!(words(&manifest(&archive)["archs"]), "gfx1030");
    let audit = ["audit", archive.to_str().unwrap(), "--arch", "RX 6600"];
    project.run(&audit).fails(&["has no code for gfx1032"]);
    assert_eq!(release(&project, "exact")["images"], json!([{ "arch": "gfx1030" }]));
    assert_eq!(pick(&project, "exact", &["--gpu", "RX 6600"])["package"], Value::Null);
    assert!(row("exact").contains("fatship build --arch gfx1032"));

    let entry = release(allow_generic(&project), "generic");
    assert_eq!(words(&entry["archs"]), "gfx1030 gfx10-3-generic");
    project.run(&audit).ok();
    assert_eq!(pick(&project, "generic", &["--gpu", "RX 6600"])["via"], "generic");
    assert!(!row("generic").contains("fatship build"));
}

#[test]
fn the_smoke_test_does_not_run_generic_code_that_covers_no_card() {
    let project = on(prebuilt(LINUX, ARCHS, ""), StandIn::new(&[RX_6600]));
    let smoke = "prebuilt: { path: out, program: engine }, smoke: { expect: on, gpu: { expect: 'on {arch}' } }";
    project.edit("matrix.yaml", "prebuilt: out", smoke);
    project.write("out/engine", "#!/bin/sh\necho on gfx1032");
    elf(&project, "out/kernels.so", &hip(&project, ARCHS), &[]);
    let evidence = || project.json(&["build"])["packages"][0]["smoke"]["evidence"].clone();
    assert_eq!(evidence(), "built");
    allow_generic(&project);
    assert_eq!(evidence(), "verified");
}

#[test]
fn a_library_needs_no_data_for_the_chips_of_generic_code_that_covers_none() {
    let project = prebuilt(LINUX, ARCHS, "");
    elf(&project, "sdk/lib/librocblas.so.4", "", &[]);
    project.write("sdk/lib/rocblas/library/lazy_gfx1030.dat", "x");
    engine_for(&project, ARCHS, &["sdk/lib/librocblas.so.4"]);
    project.run(&["build"]).ok();
    allow_generic(&project).run(&["build"]).fails(&["has no data for gfx1031"]);
}

#[test]
fn gfx12_generic_needs_a_newer_runtime_on_windows() {
    let archs = "gfx1200,gfx12-generic";
    let project = prebuilt("windows-x86_64", archs, "");
    pe(&project, "out/engine.exe", &windows_hip(&project, archs), &[]);
    let note = ["gfx12-generic code loads only with HIP 7.14 or newer", "no other for gfx1201"];
    allow_generic(&project).run(&["build"]).ok().says(&note);
    release(&project, "site");
    let via = |gpu, runtime| {
        let pc = ["--platform", "windows-x86_64", "--gpu", gpu, "--runtime", runtime];
        pick(&project, "site", &pc)["via"].clone()
    };
    assert_eq!(via("gfx1200", "7.2"), "exact");
    assert_eq!(via("gfx1201", "7.2"), Value::Null);
    assert_eq!(via("gfx1201", "7.14"), "generic");

    let linux = prebuilt(LINUX, archs, "");
    engine_for(&linux, archs, &[]);
    assert_eq!(manifest(&allow_generic(&linux).archive(&[]))["images"][1]["min_api"], "6.4");
}

#[test]
fn a_components_generic_code_counts_until_the_engine_has_its_own() {
    let component = "components: { core: { sources: k/*.hip, include: include } }";
    let project = prebuilt(LINUX, ARCHS, component);
    project.edit(
        "matrix.yaml",
        "rocm: { kind: rocm, path: sdk }",
        "llvm: { kind: llvm, version: '22' }",
    );
    elf(&project, "out/engine", crate::sdk::MAIN, &[]);
    assert_eq!(words(&manifest(&project.archive(&[]))["archs"]), "gfx1030 gfx10-3-generic");

    engine_for(&project, ARCHS, &[]);
    project
        .run(&["build"])
        .fails(&["engine has gfx10-3-generic code that fatship did not compile"]);
    project.edit("matrix.yaml", "engine: {", "engine: { generic_code: false,");
    assert_eq!(words(&manifest(&project.archive(&[]))["archs"]), "gfx1030");
}
