//! What the reader accepts and refuses, by tables.

use std::path::PathBuf;

use super::root::Matrix;
use crate::term::{Problems, SourceFile};

const CLEAN: &str = r#"schema: 1
product: { name: demo, version: 1.0.0 }
toolchains:
  llvm: { kind: llvm, version: "22" }
  cuda: { kind: cuda, version: "12.9" }
components:
  core: { sources: [k/*.hip], required: true }
variants:
  rdna2: { backend: hip, archs: [gfx1030, gfx1031] }
  nvidia: { backend: cuda, toolchain: cuda, archs: [sm_86] }
"#;

fn parse(text: &str) -> Result<Matrix, Problems> {
    let file = SourceFile { name: "matrix.yaml".into(), text: text.into() };
    let (matrix, problems) = Matrix::parse(file.clone(), PathBuf::new())?;
    if problems.is_empty() { Ok(matrix) } else { Err(Problems::new(&file, problems)) }
}

impl Matrix {
    /// Reads a matrix that must have no mistake.
    pub fn for_test(text: &str) -> Self {
        parse(text).unwrap()
    }
}

#[track_caller]
fn assert_refused(text: &str, phrases: &[&str]) {
    let shown = anstream::adapter::strip_str(&parse(text).unwrap_err().render()).to_string();
    for phrase in phrases {
        assert!(shown.contains(phrase), "no `{phrase}` in: {shown}");
    }
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    assert_refused(&format!("```yaml\n{CLEAN}```\n"), &["Markdown fence", "matrix.yaml:1:1"]);
    assert_refused(&CLEAN.replace("schema: ", "schema:\u{a0}"), &["U+00A0", "matrix.yaml:1:8"]);
    assert_refused(&CLEAN.replace("\n  ", "\n\u{a0} "), &["U+00A0"]);
    assert!(parse(&format!("# note:\u{a0}harmless\n{CLEAN}")).is_ok());
}

#[test]
fn anchors_and_merges_work() {
    let merged = "  a: &hip { backend: hip, archs: gfx1030 }\n  b: { <<: *hip, archs: gfx1100 }\n";
    let matrix = Matrix::for_test(&format!("{CLEAN}{merged}"));
    let archs: Vec<String> =
        matrix.variants[3].archs.iter().map(|arch| arch.value.to_string()).collect();
    assert_eq!(archs, ["gfx1100"]);
}

#[test]
fn text_that_is_no_matrix_or_is_past_the_limits_is_refused() {
    let bomb: String =
        (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    for (text, error) in [
        (format!("a0: &a0 x\n{bomb}"), "expands to more than 200000 values"),
        (format!("a: {}{}", "[".repeat(40), "]".repeat(40)), "nested more than 32 deep"),
        (String::new(), "the matrix has no `schema`"),
        ("- a".into(), "the matrix needs keys with values"),
        ("a: [b".into(), "not valid YAML"),
        ("schema: 2\nfuture: 1".into(), "reads schema 1, not 2"),
    ] {
        assert_refused(&text, &[error]);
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
        ("toolchain: cuda,", "toolchain: llvm,", "does not compile for the cuda backend"),
        ("  rdna2:", "  ../up:", "is not a name"),
    ] {
        assert_refused(&CLEAN.replace(from, to), &[error]);
    }
}

#[test]
fn an_unknown_placeholder_is_refused_wherever_placeholders_are_filled_in() {
    for line in [
        "engine: { prebuilt: 'out/{x}' }",
        "engine: { prebuilt: { path: out, program: '{x}' } }",
        "engine: { prebuilt: { path: out, compile_commands: '{x}' } }",
        "engine: { prebuilt: out, smoke: { program: '{x}', expect: a } }",
        "engine: { prebuilt: out, bench: { args: '{x}', figures: { name: a, unit: b, samples: c } } }",
        "engine: { cmake: { program: '{x}' } }",
        "engine: { cmake: { defines: { A: '{x}' } } }",
        "engine: { cmake: { targets: '{x}' } }",
        "engine: { cmake: { files: '{x}' } }",
        "bundle: { search: '{x}' }",
        "bundle: { licenses: '{x}' }",
        "bundle: { data: '{x}' }",
        "bundle: { data: { from: a, to: '{x}' } }",
        "bundle: { hook: [sign, '{x}'] }",
    ] {
        assert_refused(
            &format!("{CLEAN}{line}"),
            &["unknown placeholder `{x}`", "matrix.yaml:11:"],
        );
        let known = if line.contains("bench") { "{input}" } else { "{package}" };
        assert!(parse(&format!("{CLEAN}{}", line.replace("{x}", known))).is_ok(), "{line}");
    }
    assert_refused(
        &format!("{CLEAN}bundle: {{ data: '{{stage}}' }}"),
        &["unknown placeholder `{stage}`"],
    );
}
