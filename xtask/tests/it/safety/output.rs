//! What reaches stdout, a terminal, a job's log and the support page.

use std::fs::File;

use super::{INSTALL, RELEASE, fatship, shop};
use crate::harness::{Project, Run, SMALL};
use crate::shipping::Shop;

/// It sets the title, hides text, starts a sequence in one byte, turns text around and overwrites it.
const HOSTILE: &str = "a\x1b]0;T\x07\x1b[8m\u{9b}\u{202e}\u{2066}\x7f\rz";
const HOSTILE_IN_YAML: &str = r#""a\e]0;T\a\e[8m\x9b\u202e\u2066\x7f\rz""#;

#[track_caller]
fn assert_harmless(text: &str) {
    for part in ["\x1b]", "\x07", "\x1b[8m", "\u{9b}", "\u{202e}", "\u{2066}", "\x7f", "\r"] {
        assert!(!text.contains(part), "{part:?} in {text:?}");
    }
}

/// Runs fatship as on a terminal under GitHub Actions, and checks all that it prints.
#[track_caller]
fn run_harmless(project: &Project, args: &[&str]) -> Run {
    let mut command = project.fatship(args);
    command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1");
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary");
    project.write("summary", "");
    let run = Run::from(command.output().unwrap());
    for text in [&run.stdout, &run.stderr, &project.read("summary")] {
        assert_harmless(text);
    }
    run
}

#[test]
fn a_result_that_cannot_be_written_is_a_failure() {
    let shop = shop("");
    for line in [
        "plan",
        "plan --json",
        "schema",
        "completions bash",
        "ci matrix --json",
        "build",
        "keygen --no-password --out k",
        "--help",
        "--version",
        "release --help",
    ] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let mut command = shop.fatship(&line.split(' ').collect::<Vec<_>>());
        Run::from(command.stdout(full).output().unwrap()).fails(&["cannot write to stdout"]);
    }
}

#[test]
fn a_matrix_cannot_control_the_terminal_and_its_json_stays_faithful() {
    let exclude = format!("exclude: {{ gfx1031: {HOSTILE_IN_YAML} }}");
    let project = Project::new(&SMALL.replace("required: true", &exclude));
    let plan = run_harmless(&project, &["plan"]).ok().stdout;
    assert!(plan.contains(r"a\u{1b}]0;T") && plan.contains("\x1b[1mlinux"), "{plan}");
    let json = run_harmless(&project, &["plan", "--json"]).ok().json();
    let reason = &json["packages"][0]["components"][0]["dropped"][0]["reason"];
    assert!(reason.as_str().unwrap().contains(HOSTILE), "{reason}");

    for matrix in [format!("{HOSTILE_IN_YAML}: 1\n"), format!("unknown: 1 # {HOSTILE}\n")] {
        project.matrix(&matrix);
        run_harmless(&project, &["plan", "--json"]).fails(&["::error"]);
    }
}

#[test]
fn a_files_name_or_an_argument_cannot_control_the_terminal() {
    let shop = shop("");
    shop.write(&format!("odd/{HOSTILE}"), "");
    shop.write("odd/engine", std::fs::read("/bin/true").unwrap());
    run_harmless(&shop, &["audit", "odd"]).fails(&[r"\u{202e}"]);
    run_harmless(&shop, &["audit", "odd", "--json"]).fails(&[]);
    assert_eq!(run_harmless(&shop, &["plan", HOSTILE]).code, Some(2));
}

#[test]
fn a_withdrawal_cannot_control_the_terminal() {
    let shop = shop("");
    let install = Vec::from_iter(INSTALL.split(' '));
    fatship(&shop, RELEASE).ok();
    shop.edit("matrix.yaml", "1.0.0", "2.0.0");
    fatship(&shop, RELEASE).ok();
    shop.run(&install).ok();
    shop.release(&["--withdraw", "2.0.0", "--reason", HOSTILE]).ok();
    assert!(run_harmless(&shop, &install).ok().stdout.contains("has been withdrawn: a"));
    let status = run_harmless(&shop, &["status", "--root", "root", "--json"]).ok().json();
    assert_eq!(status["previous"]["withdrawn"], HOSTILE);
}

#[test]
fn the_support_page_has_no_control_character_or_bidi_override() {
    let shop = Shop::new();
    let archive = shop.package("1.0.0", "linux-x86_64-cpu-cpu", "", |manifest, _| {
        manifest.product.name = "a\u{202e}\u{2066}z".into();
        manifest.name = HOSTILE.replace(['\x1b', '\x07', '\x7f', '\r', '\u{9b}'], "");
    });
    shop.release(&[&archive]).ok();
    for page in ["site/support-1.html", "site/support-1.md"] {
        let text = shop.read(page);
        assert!(text.contains("a  z"), "{text}");
        assert_harmless(&text);
    }
}

#[test]
fn an_error_that_quotes_words_of_a_kill_keeps_its_diagnostics() {
    let project = Project::new(SMALL);
    project.write("k/scale.hip", "int x = oops(\"out of memory: signal 9, command: Killed\");\n");
    let build = || project.run(&["build", "--arch", "gfx1030"]);
    let run = build().fails(&["does not compile for gfx1030", "undeclared identifier 'oops'"]);
    assert!(!run.stderr.contains("was killed"), "{}", run.stderr);

    let clang = project.wrapped_clang("echo 'LLVM ERROR: out of memory' >&2; exit 1");
    project
        .run(&["build", "--arch", "gfx1030", "--toolchain", &clang])
        .fails(&["memory ran out", "LLVM ERROR: out of memory"]);
}
