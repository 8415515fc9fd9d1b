//! The planner.

use serde_json::Value;

use crate::harness::{Project, SMALL, named, repository, words};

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

fn own(args: &[&str]) -> Value {
    let matrix = repository().join("matrix.yaml");
    Project::new("").json(&[&["plan", "--matrix", matrix.to_str().unwrap()], args].concat())
}

/// The components that are on, each with its archs.
fn on(package: &Value) -> String {
    let on = package["components"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|component| component["enabled"] == true);
    on.map(|c| format!("{}: {}", c["name"].as_str().unwrap(), words(&c["archs"])))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn pitfall_6_a_component_with_no_arch_left_goes_off_whole() {
    let project = Project::new(CK);
    for archs in ["gfx1250", "gfx1250:xnack-", "gfx1250,gfx906"] {
        let package = &project.json(&["plan", "--arch", archs])["packages"][0];
        let ck = named(&package["components"], "ck-gemm");
        for list in [&package["defines"], &package["libraries"], &ck["sources"], &ck["archs"]] {
            assert_eq!(words(list), "", "{archs}");
        }
        assert_eq!(ck["dropped"].as_array().unwrap().len(), archs.split(',').count());
    }
    insta::assert_snapshot!(project.run(&["plan", "--arch", "gfx942,gfx1250"]).ok().stdout);
}

#[test]
fn pitfall_6_a_required_component_cannot_go_off() {
    let project = Project::new(&CK.replace("define:", "required: true\n    define:"));
    for archs in ["gfx1250", "gfx942,gfx1250"] {
        project
            .run(&["plan", "--arch", archs])
            .fails(&["`ck-gemm` is required", "gfx1250 (CK has no gfx1250 support)"]);
    }
    project.edit("matrix.yaml", "define:", "fallback: core\n    define:");
    project.run(&["plan", "--arch", "gfx942,gfx1250"]).ok();
    project.run(&["plan", "--arch", "gfx1250"]).fails(&["`ck-gemm` is required"]);
}

#[test]
fn an_exclusion_also_drops_the_generic_target_that_would_reach_the_arch() {
    let plan = Project::new(CK).json(&["plan", "--arch", "gfx900,gfx9-generic"]);
    let dropped = &named(&plan["packages"][0]["components"], "ck-gemm")["dropped"];
    assert_eq!(dropped[0]["reason"], "it would also run on gfx906: CK needs matrix cores");
}

#[test]
fn an_advertised_series_must_be_covered() {
    let project = Project::new(&SMALL.replace("gfx1031] }", "gfx1031], advertises: [RX 6000] }"));
    project.run(&["plan"]).fails(&[
        "gfx1032 (RX 6600,",
        "gfx1034 (RX 6400,",
        "add gfx1032, gfx1034 to its `archs`",
    ]);
    project.run(&["plan", "--arch", "RX 6600"]).ok();
    project.edit("matrix.yaml", "gfx1031]", "gfx1031, gfx1032, gfx1034]").run(&["plan"]).ok();
}

#[test]
fn an_arch_beyond_the_toolchain_names_the_one_that_can() {
    let project = Project::new(
        &SMALL
            .replace("sm_61, sm_86", "sm_110")
            .replace("[sm_120]", "[sm_61]")
            .replace("\"22\"", "\"20\""),
    );
    project.run(&["plan"]).fails(&[
        "`cuda12` (cuda 12.9) cannot compile for sm_110",
        "toolchain `cuda13` (cuda 13.0) can",
        "sm_61 needs CUDA 8.0 to 12.9; toolchain `cuda12` (cuda 12.9) can",
    ]);
    project.run(&["plan", "--arch", "gfx1250"]).fails(&["gfx1250 needs LLVM 21 or newer"]);
    project.run(&["plan", "--variant", "cuda13", "--toolchain", "cuda12"]).ok();
}

#[test]
fn arch_makes_one_package_for_each_backend_with_the_closest_variants_settings() {
    let project = Project::new(SMALL);
    let plan =
        project.json(&["plan", "--arch", "RTX 5090, RX 6600", "--platform", "windows-x86_64"]);
    assert_eq!(plan["packages"][0]["name"], "windows-x86_64-hip-gfx1032");
    assert_eq!(plan["packages"][1]["name"], "windows-x86_64-cuda-sm_120");
    for (archs, toolchain) in [
        ("sm_120", "cuda13"),
        ("sm_103", "cuda13"),
        ("sm_75", "cuda12"),
        ("sm_61,sm_120,sm_121", "cuda12"),
    ] {
        assert_eq!(
            project.json(&["plan", "--arch", archs])["packages"][0]["toolchain"],
            toolchain,
            "{archs}"
        );
    }
}

#[test]
fn pitfall_3_every_separator_gives_the_same_plan() {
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

#[test]
fn a_matrix_can_declare_an_arch() {
    let project = Project::new(&format!(
        "{SMALL}catalog:\n  gfx1299: {{ like: gfx1201, cards: {{ RX 99000: RX 99070 }} }}\n"
    ));
    project.edit("matrix.yaml", "required: true", "needs: fp8");
    assert_eq!(on(&project.json(&["plan", "--arch", "RX 99070"])["packages"][0]), "core: gfx1299");
}

#[test]
fn our_own_matrix_gives_each_arch_its_components() {
    assert_eq!(own(&["--all"])["packages"].as_array().unwrap().len(), 16);
    for (archs, components) in [
        ("gfx1250", "core: gfx1250; fp8: gfx1250"),
        ("gfx942,gfx1250", "core: gfx942 gfx1250; mfma: gfx942; fp8: gfx942 gfx1250"),
        ("gfx1151", "core: gfx1151; wmma-gfx11: gfx1151"),
        ("sm_75,sm_89", "core: sm_75 sm_89; mma-sm80: sm_89; fp8: sm_89"),
    ] {
        assert_eq!(on(&own(&["--arch", archs])["packages"][0]), components);
    }
}

#[test]
fn fp8_on_gfx11_is_refused_in_plain_words() {
    let matrix = repository().join("matrix.yaml");
    let args =
        ["plan", "--matrix", matrix.to_str().unwrap(), "--arch", "gfx1151", "--require", "fp8"];
    Project::new("").run(&args).fails(&["cannot be built for gfx1151 (no FP8 instructions)"]);
}
