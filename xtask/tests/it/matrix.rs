//! Reading `matrix.yaml` from a file. The reader's own tables are beside its code.

use crate::harness::{HEAD, Project, SMALL};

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
fn native_and_empty_lists_are_refused() {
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
fn a_file_that_is_too_large_or_no_text_is_refused_with_the_fix_as_help() {
    let project = Project::new("");
    for (text, error, help) in [
        ("#".repeat(2 << 20), "over the limit of 1024 KiB", "check that it is the right file"),
        ("\0\0\0".into(), "not a text file", "save it as UTF-8"),
    ] {
        let run = project.write("matrix.yaml", text).run(&["plan", "--json"]).fails(&[error]);
        assert_eq!(run.json()["errors"][0]["help"], help);
    }
}
