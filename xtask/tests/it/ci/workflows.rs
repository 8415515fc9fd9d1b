//! The generated workflows' own steps, run against stand-ins for GitHub and for two cards.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::runner::{Files, Runner, files};
use super::{list, workflow};
use crate::github::standin::GitHub;
use crate::harness::{COMMIT, Project, Run, run};
use crate::standin::{RX_6600, RX_7800_XT, StandIn};

const MATRIX: &str = r#"engine:
  prebuilt: { path: "out/{package}", program: engine }
  smoke: { expect: ready, gpu: { expect: "{arch}" } }
toolchains: { llvm: { kind: llvm, version: "22" } }
components: { core: { sources: [k/*.hip], include: [include], required: true } }
variants:
  both: { backend: hip, archs: [gfx1032, gfx1101, gfx1102] }
  old: { backend: hip, archs: [gfx10-3-generic] }
  cpu: { backend: cpu }
ci:
  setup: { linux-x86_64: sh prepare.sh }
  gpus:
    - { arch: RX 6600, runner: [self-hosted, navi23] }
    - { arch: gfx1101, runner: [self-hosted, navi32] }
"#;

const COMPILED: &str = "  fatship: { cargo: fatship }\n  attach: [NOTICE, { cargo: fatship }]\n";

const PREPARE: &str = r#"for package in $PACKAGES; do
  mkdir -p "out/$package"
  printf '#!/bin/sh\necho ready on gfx1032 or gfx1101\n' > "out/$package/engine"
done
"#;

/// A program that cargo compiles in a moment, and that runs the fatship under test.
pub const MAIN: &str = r#"use std::os::unix::process::CommandExt;
fn main() {
    let mut real = std::process::Command::new(std::env::var("REAL_FATSHIP").unwrap());
    panic!("{}", real.args(std::env::args_os().skip(1)).exec());
}
"#;

const PACKAGES: &str = "linux-x86_64-hip-both linux-x86_64-hip-old linux-x86_64-cpu-cpu";

fn project(github: &GitHub, ci: &str) -> Project {
    let project =
        Project::new(&format!("{MATRIX}{ci}")).env("REAL_FATSHIP", env!("CARGO_BIN_EXE_fatship"));
    let project =
        github.env().into_iter().fold(project, |project, (name, value)| project.env(name, value));
    let package = "name = \"fatship\"\nversion = \"0.1.0\"\n";
    project.write("Cargo.toml", format!("[package]\n{package}edition = \"2021\"\n[workspace]\n"));
    project.write("Cargo.lock", format!("version = 4\n\n[[package]]\n{package}"));
    project.write("src/main.rs", MAIN).write("prepare.sh", PREPARE).write("NOTICE", "A notice.\n");
    project.write(".gitignore", "keys\n").run(&["keygen", "--no-password", "--out", "keys"]).ok();
    commit(&project);
    project
}

fn commit(project: &Project) {
    project.run(&["ci", "generate"]).ok();
    project.shell(COMMIT);
}

fn runner<'a>(
    project: &'a Project,
    github: &GitHub,
    reference: (&str, &str),
    inputs: Value,
) -> Runner<'a> {
    let env: BTreeMap<&str, String> = github.env().into_iter().collect();
    let machines = [("navi23", RX_6600), ("navi32", RX_7800_XT)].map(|(label, card)| {
        let variables = StandIn::new(&[card]).install(&project.dir.with_file_name(label));
        (label, variables.map(|(name, value)| (name.to_owned(), value)).to_vec())
    });
    let context = json!({
        "github": { "ref_type": reference.0, "ref_name": reference.1, "repository": "acme/demo", "token": env["GITHUB_TOKEN"] },
        "inputs": inputs,
        "secrets": { "FATSHIP_KEY": project.read("keys/fatship.key") },
    });
    Runner { project, context, machines: machines.into() }
}

fn archives(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Files {
    files.into_iter().filter(|(name, _)| name.ends_with(".zip")).collect()
}

fn feed(github: &GitHub, sequence: u32) -> Value {
    let name = format!("feed-{sequence}");
    serde_json::from_slice(&github.published()[&name][&format!("{name}.json")]).unwrap()
}

#[test]
#[ignore = "slow: runs whole workflows"]
fn a_tag_publishes_what_one_machine_would_and_then_a_card_is_added_and_the_feed_renewed() {
    let github = GitHub::start();
    let project = project(&github, COMPILED);
    let release = workflow(&project, "release");
    let outcome = runner(&project, &github, ("tag", "v1.0.0"), Value::Null).run(&release).is(
        "fatship:success plan:success build:success smoke:success programs:success publish:success",
    );
    assert!(
        outcome.summaries.values().all(|summary| !summary.is_empty()),
        "{:?}",
        outcome.summaries
    );

    Run::from(project.command("sh").arg("prepare.sh").env("PACKAGES", PACKAGES).output().unwrap())
        .ok();
    project.run(&["release", "--key", "keys/fatship.key", "--to", "site"]).ok();
    let (alone, assets) =
        (files(&project.dir.join("site/1.0.0/*.zip")), github.published()["v1.0.0"].clone());
    assert!(alone.len() == 3 && archives(assets.clone()) == alone, "{:?}", assets.keys());
    assert_eq!(
        outcome.attested.keys().filter(|name| !alone.contains_key(*name)).collect::<Vec<_>>(),
        ["NOTICE", "fatship-linux-x86_64"]
    );
    assert!(
        outcome.attested.len() == 5
            && outcome.attested.iter().all(|(name, bytes)| assets[name] == *bytes)
    );

    let first = feed(&github, 1);
    assert_eq!(
        crate::harness::named(&first["packages"], "linux-x86_64-hip-both")["evidence"],
        json!({ "gfx1032": "verified", "gfx1101": "verified", "gfx1102": "built" })
    );
    let install = |gpu: &str, root: &str| {
        let from = ["install", "--feed", "github:acme/demo", "--key", "keys/fatship.pub"];
        let installed = project.json(&[&from[..], &["--gpu", gpu, "--root", root]].concat());
        let engine = project.dir.join(installed["path"].as_str().unwrap()).join("engine");
        assert!(run(engine, &[]).starts_with("ready"));
    };
    install("RX 6600", "one");

    let inputs = json!({ "arch": "RX 9070", "platform": "linux-x86_64", "allow_drop": false });
    runner(&project, &github, ("branch", "main"), inputs).run(&release).is(
        "fatship:success plan:success build:success smoke:skipped programs:skipped publish:success",
    );
    runner(&project, &github, ("branch", "main"), Value::Null)
        .run(&workflow(&project, "renew"))
        .is("fatship:success renew:success");
    assert_eq!(list(&feed(&github, 3)["packages"]).len(), 4);
    install("RX 9070", "two");
}

#[test]
#[ignore = "slow: runs whole workflows"]
fn nothing_is_published_after_a_wrong_tag_a_bad_input_a_failed_card_or_a_replaced_fatship() {
    let github = GitHub::start();
    let project = project(&github, "  fatship: { cargo: fatship }\n");
    let release = workflow(&project, "release");
    const REFUSED: &str =
        "fatship:success plan:failure build:skipped smoke:skipped publish:skipped";

    let outcome =
        runner(&project, &github, ("tag", "v1.0.1"), Value::Null).run(&release).is(REFUSED);
    assert!(outcome.log.contains("::error::the tag is v1.0.1, but matrix.yaml has version 1.0.0"));

    let marker = project.dir.join("marker");
    let inputs = json!({ "arch": format!("\"; touch {0} #$(touch {0})", marker.display()), "platform": "linux-x86_64" });
    let outcome = runner(&project, &github, ("branch", "main"), inputs).run(&release).is(REFUSED);
    assert!(outcome.log.contains("::error::--arch") && !marker.exists());

    let mut tagged = runner(&project, &github, ("tag", "v1.0.0"), Value::Null);
    let outcome = tagged.run_with(&release, |job, outcome| {
        if job == "publish" {
            outcome
                .artifacts
                .get_mut("tool-fatship-linux-x86_64")
                .unwrap()
                .get_mut("fatship")
                .unwrap()
                .push(0);
        }
    });
    let outcome =
        outcome.is("fatship:success plan:success build:success smoke:success publish:failure");
    assert!(outcome.log.contains("::error::The fatship artifact was replaced"));

    tagged.machines.remove("navi32");
    tagged
        .run(&release)
        .is("fatship:success plan:success build:success smoke:failure publish:skipped");
    assert!(github.published().is_empty());
}

#[test]
#[ignore = "slow: runs whole workflows"]
fn a_pull_request_downloads_fatship_and_uses_the_cards_only_with_the_label() {
    let github = GitHub::start();
    let project = project(&github, "  test: test -f NOTICE\n");
    let build = || workflow(&project, "build");
    let mut runner = runner(&project, &github, ("branch", "1/merge"), Value::Null);

    let program = project.script("../fatship", "exec \"$REAL_FATSHIP\" \"$@\"");
    let source =
        format!("{{ url: 'file://{program}', sha256: {} }}", &run("sha256sum", &[&program])[..64]);
    commit(project.edit(
        "matrix.yaml",
        "  test:",
        &format!("  fatship: {{ download: {{ linux-x86_64: {source} }} }}\n  test:"),
    ));
    runner.run(&build()).is("test:success plan:success build:success smoke:skipped");
    runner.context["github"]["event"] =
        json!({ "pull_request": { "labels": [{ "name": "gpu" }] } });
    runner.run(&build()).is("test:success plan:success build:success smoke:success");

    project.script("../fatship", "echo another program");
    let outcome = runner.run(&build()).is("test:success plan:failure build:skipped smoke:skipped");
    assert!(
        outcome.log.contains("does not have the sha256")
            && !outcome.log.contains("another program")
    );
}
