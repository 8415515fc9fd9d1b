//! Packages share one target folder, and each still gets its own program.

use std::fs;

use super::{MANIFEST, archives, engine, output_of};
use crate::harness::Project;

/// Each package has another `GGML_WORD`, but for the last two.
const MATRIX: &str = "engine:
  cargo: { package: demo, env: { GGML_WORD: '{variant}' } }
  smoke: none
variants:
  a: { backend: cpu }
  b: { backend: cpu }
  c: { backend: cpu, cargo: { env: { GGML_WORD: b } } }
";

/// A script that notes each of its runs, makes `WORD` of an expression, and declares nothing.
fn script(project: &Project, name: &str, word: &str) -> String {
    let log = project.dir.with_file_name("runs");
    format!(
        r#"use std::io::Write;
fn main() {{
    println!("cargo:rerun-if-changed=build.rs");
    let word: String = {word};
    println!("cargo:rustc-env=WORD={{word}}");
    let mut log = std::fs::File::options().append(true).create(true).open({log:?}).unwrap();
    log.write_all(format!("{name}:{{word}}\n").as_bytes()).unwrap();
}}"#
    )
}

/// The program depends on `kernels` through `middle`, and on `common`.
fn workspace(word: &str) -> Project {
    let project = engine(MATRIX, "");
    fs::remove_file(project.dir.join("build.rs")).unwrap();
    let manifest = |name: &str, dependencies: &str| {
        format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n[dependencies]\n{dependencies}")
    };
    let own = "[dependencies]\nmiddle.path = \"middle\"\ncommon.path = \"common\"\n";
    project
        .write("Cargo.toml", format!("{MANIFEST}{own}"))
        .write("src/main.rs", "fn main() { print!(\"{} {}\", middle::WORD, common::WORD) }")
        .write("middle/Cargo.toml", manifest("middle", "kernels.path = \"../kernels\""))
        .write("middle/src/lib.rs", "pub const WORD: &str = kernels::WORD;");
    for (name, word) in [("kernels", word), ("common", "\"same\".into()")] {
        project
            .write(&format!("{name}/Cargo.toml"), manifest(name, ""))
            .write(&format!("{name}/build.rs"), script(&project, name, word))
            .write(&format!("{name}/src/lib.rs"), "pub const WORD: &str = env!(\"WORD\");");
    }
    project
}

const READS_VARIABLE: &str = "std::env::var(\"GGML_WORD\").unwrap()";

/// Builds every package. Gives what each program prints, and the scripts that ran.
fn build(project: &Project) -> (Vec<String>, String) {
    let log = project.dir.with_file_name("runs");
    fs::write(&log, "").unwrap();
    let built = archives(&project.json(&["build"]));
    let printed = built.iter().map(|archive| output_of(project, archive, &["demo"])).collect();
    let log = fs::read_to_string(log).unwrap();
    let mut runs: Vec<&str> = log.lines().collect();
    runs.sort();
    (printed, runs.join(" "))
}

fn only_what_differs_is_built_for_each_package(project: &Project) {
    let (printed, runs) = build(project);
    assert_eq!(printed, ["a same", "b same", "b same"]);
    assert_eq!(runs, "common:same kernels:a kernels:b");

    project.edit("src/main.rs", "{} {}", "{}+{}");
    let (printed, runs) = build(project);
    assert_eq!(printed, ["a+same", "b+same", "b+same"]);
    assert_eq!(runs, "");
    let log = project.read("target/fatship/build.log");
    assert!(log.contains("Compiling demo") && !log.contains("Compiling middle"), "{log}");
}

#[test]
fn a_script_that_declares_nothing_is_run_for_each_package_that_it_can_tell_apart() {
    let project = workspace(READS_VARIABLE);
    only_what_differs_is_built_for_each_package(&project);

    // An edit must reach the files that are parked, too.
    project.edit(
        "middle/src/lib.rs",
        "kernels::WORD",
        "if kernels::WORD.len() == 1 { \"new\" } else { \"\" }",
    );
    assert_eq!(build(&project).0, ["new+same"; 3]);
}

#[test]
#[ignore = "slow: builds a workspace twice"]
fn cargos_next_layout_is_known_too() {
    let project = workspace(READS_VARIABLE).env("RUSTC_BOOTSTRAP", "1");
    only_what_differs_is_built_for_each_package(
        &project.env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true"),
    );
}

#[test]
#[ignore = "slow: builds two workspaces"]
fn a_variable_is_noticed_by_its_first_word_and_in_a_program_that_the_script_starts() {
    let by_prefix = "std::env::vars().find(|(name, _)| name.starts_with(\"GGML_\")).unwrap().1";
    let by_shell = "String::from_utf8(std::process::Command::new(\"sh\").arg(\"../word.sh\").output().unwrap().stdout).unwrap()";
    for word in [by_prefix, by_shell] {
        let project = workspace(word);
        project.write("word.sh", "printf %s \"$GGML_WORD\"");
        assert_eq!(build(&project).0, ["a same", "b same", "b same"], "{word}");
    }
}

#[test]
#[ignore = "slow: builds a workspace three times"]
fn a_folder_whose_record_is_lost_or_half_switched_is_not_trusted() {
    let project = workspace(READS_VARIABLE);
    build(&project);
    let record = "target/fatship/fatship-1.json";
    let mut half_switched: serde_json::Value = serde_json::from_str(&project.read(record)).unwrap();
    half_switched["inputs"] = ().into();
    for text in [half_switched.to_string(), "{".into()] {
        project.write(record, text);
        assert_eq!(build(&project).0, ["a same", "b same", "b same"]);
    }
}

#[test]
#[ignore = "slow: builds a workspace twice"]
fn a_library_whose_files_have_no_hash_is_parked_too() {
    let project = workspace(READS_VARIABLE);
    let types = "[lib]\ncrate-type = [\"rlib\", \"cdylib\"]\n[dependencies]";
    project.edit("kernels/Cargo.toml", "[dependencies]", types).edit(
        "middle/Cargo.toml",
        "[dependencies]",
        types,
    );
    only_what_differs_is_built_for_each_package(&project);
}

#[test]
#[ignore = "slow: builds a workspace"]
fn a_macro_that_reads_a_variable_is_noticed() {
    let project = workspace("\"same\".into()");
    let source = "#[proc_macro]
pub fn word(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    format!(\"{:?}\", std::env::var(\"GGML_WORD\").unwrap()).parse().unwrap()
}";
    project
        .edit("kernels/Cargo.toml", "[dependencies]", "[lib]\nproc-macro = true")
        .write("kernels/src/lib.rs", source)
        .edit("middle/src/lib.rs", "kernels::WORD", "kernels::word!()");
    assert_eq!(build(&project).0, ["a same", "b same", "b same"]);
}

#[test]
#[ignore = "slow: builds a workspace"]
fn a_published_crates_script_that_starts_a_shell_gets_each_packages_variables() {
    let by_shell = "String::from_utf8(std::process::Command::new(\"sh\").arg(\"word.sh\").output().unwrap().stdout).unwrap()";
    let project = workspace(by_shell);
    let vendored =
        "[source.crates-io]\nreplace-with = \"own\"\n[source.own]\ndirectory = \"vendor\"";
    project
        .edit("kernels/Cargo.toml", "edition", "version = \"1.0.0\"\nedition")
        .write("kernels/word.sh", "printf %s \"$GGML_WORD\"")
        .write("kernels/.cargo-checksum.json", r#"{"files": {}, "package": "0"}"#)
        .shell("mkdir vendor && mv kernels vendor")
        .write(".cargo/config.toml", vendored)
        .edit("middle/Cargo.toml", "kernels.path = \"../kernels\"", "kernels = \"1\"");
    assert_eq!(build(&project).0, ["a same", "b same", "b same"]);
}

#[test]
#[ignore = "slow: builds a workspace three times"]
fn a_new_variable_is_looked_for_in_parked_scripts_too() {
    let word = format!(
        "{READS_VARIABLE};\n#[cfg(feature = \"fast\")]\nlet word = word + &std::env::var(\"QQ_FAST\").unwrap_or_default()"
    );
    let project = workspace(&word);
    let variants = "  a: { backend: cpu, cargo: { features: kernels/fast } }\n";
    project
        .edit("kernels/Cargo.toml", "[dependencies]", "[features]\nfast = []")
        .edit("Cargo.toml", "common.path", "kernels.path = \"kernels\"\ncommon.path")
        .edit("matrix.yaml", "  a: { backend: cpu }\n", variants)
        .edit(
            "matrix.yaml",
            "env: { GGML_WORD: b }",
            "features: kernels/fast, env: { GGML_WORD: a, QQ_FAST: x }",
        );
    assert_eq!(build(&project).0, ["a same", "b same", "ax same"]);
}
