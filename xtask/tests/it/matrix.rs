//! Reading `matrix.yaml`.

use crate::harness::{HEAD, Project, SMALL, words};

#[test]
fn all_errors_come_at_once_with_place_and_near_miss() {
    let project = Project::new(
        r#"toolchains:
  llvm: { kind: llvm, version: "20" }
components:
  core: { source: [k/*.hip], needs: [mmfa], fallback: cor }
variants:
  é: { backend: cpu }
  rdna2: { backend: hip, archs: ["gfx1030;gfx1023", sm_86], platforms: linux }
  cdna: { backend: hip, archs: [gfx1250], advertises: [MI300] }
"#,
    );
    let run = project.run(&["plan", "--json"]).fails(&[]);
    insta::assert_snapshot!(run.stderr);
    let first = &run.json()["errors"][0];
    assert_eq!((&first["line"], &first["column"]), (&6.into(), &11.into()));
}

#[test]
fn pitfall_2_numbers_keep_their_text() {
    let project = Project::new(
        "toolchains:
  rocm: { kind: rocm, version: 7.10 }
  cuda: { kind: cuda, version: 13.0 }
components:
  core: { sources: k/*.hip }
  new: { sources: k/*.hip, min_toolchain: { gfx942: 7.9, gfx950: 7.14 } }
variants:
  nv: { backend: cuda, archs: [8.0, 12.0, 86] }
  amd: { backend: hip, archs: [gfx942, gfx950] }
",
    );
    let plan = project.json(&["plan"]);
    assert_eq!(words(&plan["packages"][0]["archs"]), "sm_80 sm_86 sm_120 compute_86");
    let new = &plan["packages"][1]["components"][1];
    assert_eq!(words(&new["archs"]), "gfx942");
    assert_eq!(
        new["dropped"][0]["reason"],
        "needs version 7.14 or newer of toolchain `rocm` (rocm 7.10)"
    );
}

#[test]
fn pitfall_4_native_and_empty_lists_are_refused() {
    for (archs, error) in [
        ("[native]", "`native` would make a release depend"),
        ("[]", "has no archs"),
        ("''", "has no archs"),
    ] {
        let project = Project::new(&SMALL.replace("[gfx1030, gfx1031]", archs));
        project.run(&["build", "--all"]).fails(&[error, "matrix.yaml:10:"]);
        assert!(!project.cache().exists(), "a compiler was started");
    }
}

#[test]
fn files_as_editors_save_them_read_like_clean_ones() {
    let project = Project::new(SMALL);
    let clean = project.json(&["plan"]);
    let text = format!("# café\n{HEAD}{SMALL}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for saved in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
        utf16(&text, u16::to_le_bytes),
        text.chars().map(|c| c as u8).collect(),
        text.to_uppercase().replace("K/*.HIP", "k\\*.hip").into_bytes(),
        format!("---\n{text}---\n").into_bytes(),
    ] {
        assert_eq!(project.write("matrix.yaml", saved).json(&["plan"]), clean);
    }
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    let (project, clean) = (Project::new(""), format!("{HEAD}{SMALL}"));
    let plan = |text: String| project.write("matrix.yaml", text).run(&["plan"]);
    plan(format!("```yaml\n{clean}```\n")).fails(&["Markdown fence", "matrix.yaml:1:1"]);
    plan(clean.replace("schema: ", "schema:\u{a0}")).fails(&["U+00A0", "matrix.yaml:1:8"]);
    plan(clean.replace("\n  ", "\n\u{a0} ")).fails(&["U+00A0"]);
    plan(format!("# note:\u{a0}harmless\n{clean}")).ok();
}

#[test]
fn anchors_and_merges_work() {
    let project = Project::new(
        "variants:\n  a: &hip { backend: hip, archs: gfx1030 }\n  b: { <<: *hip, archs: gfx1100 }\n",
    );
    assert_eq!(words(&project.json(&["plan"])["packages"][1]["archs"]), "gfx1100");
}

#[test]
fn files_past_the_limits_are_refused() {
    let project = Project::new("");
    let bomb: String =
        (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (text, error) in [
        (format!("a0: &a0 x\n{bomb}"), "expands to more than 200000 values"),
        (format!("a: {}{}", "[".repeat(40), "]".repeat(40)), "nested more than 32 deep"),
        ("#".repeat(2 << 20), "over the limit of 1024 KiB"),
        ("\0\0\0".into(), "not a text file"),
        (String::new(), "the matrix has no `schema`"),
        ("- a".into(), "the matrix needs keys with values"),
        ("a: [b".into(), "not valid YAML"),
        ("schema: 2\nfuture: 1".into(), "reads schema 1, not 2"),
    ] {
        project.write("matrix.yaml", text).run(&["plan"]).fails(&[error]);
    }
}

#[test]
fn settings_that_cannot_be_meant_are_refused() {
    for (from, to, error) in [
        ("required: true", "flags: [--offload-arch=gfx900]", "behind the plan's back"),
        ("required: true", "fallback: core", "lead back to itself"),
        ("required: true", "exclude: { gfx1030: }", "`gfx1030` needs text"),
        ("required: true", "define: -DX", "not a macro definition"),
        ("required: true", "required: true, Required: false", "given twice"),
        ("toolchain: cuda12,", "toolchain: llvm,", "does not compile for the cuda backend"),
        ("gfx1030, gfx1031", "gfx90a, 'gfx90a:xnack+'", "cannot be in one package"),
        ("[sm_120]", "[sm_120, sm_120f]", "cannot be in one package"),
        ("  rdna2:", "  ../up:", "is not a name"),
    ] {
        Project::new(&SMALL.replace(from, to)).run(&["plan"]).fails(&[error]);
    }
}
