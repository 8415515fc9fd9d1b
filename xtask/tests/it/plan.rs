//! `fatship plan` and its selectors. The planner's own tables are beside its code.

use crate::harness::{Project, SMALL};

const CK: &str = r#"toolchains:
  llvm: { kind: llvm, version: "22" }
components:
  core: { sources: [k/*.hip], required: true }
  ck-gemm:
    sources: [ck/*.hip]
    define: USE_CK_GEMM
    libraries: [libck.so]
    exclude: { gfx1250: CK has no gfx1250 support, gfx906: CK needs matrix cores }
variants:
  cdna: { backend: hip, archs: [gfx942, gfx1250] }
"#;

#[test]
fn the_table_says_which_archs_a_component_drops_and_why() {
    insta::assert_snapshot!(
        Project::new(CK).run(&["plan", "--arch", "gfx942,gfx1250"]).ok().stdout
    );
}

#[test]
fn each_selector_reaches_the_planner() {
    let project = Project::new(SMALL);
    let first = |args: &[&str]| project.json(&[&["plan"], args].concat())["packages"][0].clone();
    let for_windows = first(&["--arch", "RX 6600", "--platform", "windows-x86_64"]);
    assert_eq!(for_windows["name"], "windows-x86_64-hip-gfx1032");
    assert_eq!(first(&["--variant", "cuda13", "--toolchain", "cuda12"])["toolchain"], "cuda12");
    Project::new(CK).run(&["plan", "--require", "ck-gemm"]).fails(&["`ck-gemm` is required"]);
}

#[test]
fn every_separator_gives_the_same_plan() {
    let project = Project::new(SMALL);
    let first = project.json(&["plan", "--arch", "gfx1030", "--arch", "gfx1031"]);
    for list in ["gfx1030,gfx1031", "gfx1031;gfx1030", "gfx1030 gfx1031", "gfx1030;gfx1031;"] {
        assert_eq!(project.json(&["plan", "--arch", list]), first);
    }
}

#[test]
fn wrong_selectors_are_named() {
    let project = Project::new(SMALL);
    project.run(&["plan", "--arch", "9.0a;9.0x;gfx999X-all"]).fails(&["`9.0x`", "`gfx999X-all`"]);
    project.run(&["plan", "--arch", " "]).fails(&["--arch is empty"]);
    project.run(&["plan", "--variant", "rnda2"]).fails(&["did you mean `rdna2`?"]);
    project
        .run(&["plan", "--platform", "macos-arm64"])
        .fails(&["no selected variant is for macos-arm64"]);
    assert_eq!(project.run(&["plan", "--all", "--arch", "gfx1030"]).code, Some(2));
}
