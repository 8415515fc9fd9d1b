//! The nightly workflow's own steps, in a repository as real projects have them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::runner::{Outcome, Runner};
use super::{lint, workflow, workflows};
use crate::github::standin::{GitHub, TOKEN};
use crate::harness::{Project, run};
use crate::places::bucket::Bucket;

const OWN_RELEASE: &str = ".github/workflows/release.yml";
const LISTS: &str = "cmake_minimum_required(VERSION 3.21)
project(demo C)
add_executable(demo main.c)
install(TARGETS demo)
";
const NAMES: [&str; 5] = ["build", "fatship-release", "nightly", "renew", "report"];
const PUBLISHED: &str = "fatship:success plan:success build:success smoke:skipped publish:success";
const NOTHING: &str = "fatship:success plan:success build:skipped smoke:skipped publish:skipped";

/// A repository on `master` with a `release.yml` of its own. `cmake` and `ci` are more of those keys.
fn repository(
    variables: Vec<(&'static str, String)>,
    cmake: &str,
    platforms: &str,
    ci: &str,
) -> Project {
    let project =
        Project::new("").envs(variables).env("REAL_FATSHIP", env!("CARGO_BIN_EXE_fatship"));
    let package = "name = \"fatship\"\nversion = \"0.1.0\"\n";
    project.write("../tool/Cargo.toml", format!("[package]\n{package}edition = \"2021\"\n"));
    project.write("../tool/Cargo.lock", format!("version = 4\n\n[[package]]\n{package}"));
    let commit = project.write("../tool/src/main.rs", workflows::MAIN).commit("../tool");
    let tool = project.dir.with_file_name("tool");
    project.matrix(&format!(
        "engine: {{ cmake: {{ {cmake} }}, smoke: {{ expect: night }} }}
variants: {{ cpu: {{ backend: cpu, platforms: [{platforms}] }} }}
ci: {{ fatship: {{ git: 'file://{}', rev: '{commit}' }}, {ci} }}
",
        tool.display()
    ));
    project.add_lock_of("llama-cpp").write(OWN_RELEASE, "name: Ours\n");
    project.run(&["keygen", "--no-password", "--out", "../keys"]).ok();
    // cargo's copy of that repository then goes with the test's folder.
    let cargo_home = project.dir.with_file_name("cargo");
    project.env("CARGO_HOME", cargo_home)
}

/// Commits an engine that prints this night's number.
fn change(project: &Project, dir: &str, night: u32) -> String {
    let main = format!("#include <stdio.h>\nint main(void) {{ puts(\"night {night}\"); }}\n");
    project.write(&format!("{dir}/CMakeLists.txt"), LISTS).write(&format!("{dir}/main.c"), main);
    project.commit(dir)
}

fn run_workflow(project: &Project, name: &str, mut secrets: Value) -> Outcome {
    secrets["FATSHIP_KEY"] = project.read("../keys/fatship.key").into();
    let github = json!({
        "ref_type": "branch", "ref_name": "master", "repository": "acme/demo", "token": TOKEN,
        "event": { "repository": { "default_branch": "master" } },
    });
    let context = json!({ "github": github, "secrets": secrets });
    // This spares each job's Wine the making of a prefix.
    let wine = ("WINEPREFIX".to_owned(), project.dir.with_file_name("wine").into());
    let machines = BTreeMap::from([("ubuntu-24.04", vec![wine])]);
    Runner { project, context, machines }.run(&workflow(project, name))
}

/// Installs the nightly, and gives its version and what it prints.
fn install(project: &Project, feed: &str) -> String {
    let from = ["install", "--feed", feed, "--key", "../keys/fatship.pub", "--channel", "nightly"];
    let installed = project.json(&[&from[..], &["--backend", "cpu", "--root", "../root"]].concat());
    let printed = run(project.dir.join(installed["program"].as_str().unwrap()), &[]);
    format!("{}: {}", installed["version"].as_str().unwrap(), printed.trim())
}

#[test]
#[ignore = "needs actionlint, zizmor and CMake"]
fn a_cmake_engine_for_linux_and_windows_gets_a_nightly_on_github_when_it_has_changed() {
    let github = GitHub::start();
    github.state().immutable = true;
    let project = repository(github.env(), "", "linux-x86_64, windows-x86_64", "nightly: true");
    change(&project, ".", 0);
    project.git(&["tag", "v1.0.0"]);
    let generated = project.json(&["ci", "generate"]);
    assert_eq!(generated["warnings"], json!([]));
    assert_eq!(project.read(OWN_RELEASE), "name: Ours\n");
    assert_eq!(workflow(&project, "build")["on"]["push"]["branches"], json!(["main", "master"]));
    lint(&project.dir, &NAMES);

    let version = format!("1.0.0-1-g{}", &change(&project, ".", 1)[..8]);
    let first = run_workflow(&project, "nightly", json!({})).is(PUBLISHED);
    assert!(first.log.contains("Installing fatship"), "{}", first.log);
    let archives = github.published()[&format!("nightly-{version}")].clone().into_keys();
    assert_eq!(
        archives.filter(|name| name.ends_with(".zip")).collect::<Vec<_>>(),
        ["linux", "windows"].map(|os| format!("demo-{version}-{os}-x86_64-cpu-cpu.zip"))
    );
    assert_eq!(github.state().latest, None);
    assert_eq!(install(&project, "github:acme/demo"), format!("{version}: night 1"));

    github.requests();
    let second = run_workflow(&project, "nightly", json!({})).is(NOTHING);
    assert!(!second.log.contains("Installing fatship") && github.requests().is_empty());
    run_workflow(&project, "renew", json!({})).is("fatship:success renew:success");
    assert!(github.published().contains_key("nightly-feed-2"));
}

#[test]
#[ignore = "needs SeaweedFS, actionlint, zizmor and CMake"]
fn an_upstreams_newest_tag_gets_a_nightly_in_a_bucket() {
    let bucket = Bucket::start();
    let secrets: BTreeMap<&str, String> = bucket.variables().into_iter().collect();
    let url = bucket.url("nightlies");
    let s3 =
        json!({ "to": "s3://site/nightlies", "endpoint": secrets["AWS_ENDPOINT_URL"], "url": url });
    let ci = format!("s3: {s3}, nightly: {{ rev: 'b*', keep: 2 }}");
    let project = repository(Vec::new(), "source: { git: UPSTREAM, rev: b9 }", "linux-x86_64", &ci);
    let upstream = project.dir.with_file_name("upstream");
    project.edit("matrix.yaml", "UPSTREAM", upstream.to_str().unwrap());
    let tag = |night: u32| {
        change(&project, "../upstream", night);
        project.git(&["-C", "../upstream", "tag", &format!("b{night}")]);
    };
    tag(9);
    project.run(&["ci", "generate"]).ok();
    project.commit(".");
    lint(&project.dir, &NAMES);

    for night in [10, 11] {
        tag(night);
        run_workflow(&project, "nightly", json!(secrets)).is(PUBLISHED);
        assert_eq!(install(&project, &url), format!("b{night}: night {night}"));
    }
    change(&project, "../upstream", 12);
    run_workflow(&project, "nightly", json!(secrets)).is(NOTHING);
}
