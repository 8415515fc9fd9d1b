//! A variant whose archs are compiled in a job for each class.

use std::fs;

use serde_json::{Value, json};

use super::runner::Runner;
use super::workflow;
use crate::cmake::launched;
use crate::harness::{COMMIT, Project, SMALL, repository, words};

const ARCHS: &str = "gfx1030, gfx1031, gfx1032, gfx1100";

/// Runs the workflow for a pull request, and compares its archive with that of one machine.
fn assert_spread(project: Project, variant: &str, jobs: &str, last_job: &str) {
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_fatship")).with_file_name("");
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    let project = project.env("FATSHIP_DERIVE", "1");
    project.write(".gitignore", "dist\n").run(&["ci", "generate"]).ok();
    project.shell(COMMIT);
    let runner = Runner {
        project: &project,
        context: json!({ "github": { "ref_type": "branch", "ref_name": "main" } }),
        machines: [("ubuntu-24.04", vec![("PATH".to_owned(), path.into())])].into(),
    };
    let outcome = runner.run(&workflow(&project, "build")).is(jobs);
    let (_, log) = outcome.log.rsplit_once("--- build: \"Build\"").unwrap();
    assert!(log.contains(last_job) && !log.contains("shared cache"), "{}", outcome.log);

    let alone = project.archive(&[]);
    let name = alone.file_name().unwrap().to_str().unwrap();
    let spread = &outcome.artifacts[&format!("packages-linux-x86_64-hip-{variant}")][name];
    assert!(*spread == fs::read(&alone).unwrap());
}

#[test]
#[ignore = "slow: runs whole workflows"]
fn the_last_job_of_a_cmake_engine_compiles_no_device_code() {
    let project = launched("project", ARCHS, "ci: { spread: v }");
    let jobs = "plan:success compile:success build:success smoke:skipped";
    assert_spread(project, "v", jobs, "0 compiled, 8 cached, 0 derived; host passes: 0 compiled");
}

fn components(archs: &str) -> Project {
    let (start, _) = SMALL.split_once("variants:").unwrap();
    Project::new(&format!(
        "{start}variants: {{ v: {{ backend: hip, archs: [{archs}] }} }}\nci: {{ spread: v }}"
    ))
}

#[test]
#[ignore = "slow: runs whole workflows"]
fn components_are_spread_too_and_one_class_needs_no_job_of_its_own() {
    let jobs = "plan:success compile:success build:success smoke:skipped";
    assert_spread(components(ARCHS), "v", jobs, "0 units compiled, 4 cached");
    let jobs = "plan:success compile:skipped build:success smoke:skipped";
    assert_spread(components("gfx1030"), "v", jobs, "1 unit compiled, 0 cached");
}

#[test]
fn siblings_share_a_job() {
    let planned = components(&format!("{ARCHS}, gfx90a:xnack-")).json(&["ci", "matrix"]);
    let shards = planned["shards"].as_array().unwrap().iter();
    let lists = shards.map(|shard| shard["args"].as_str().unwrap().rsplit(' ').next());
    let lists: Value = lists.collect();
    assert_eq!(words(&lists), "gfx90a gfx1030,gfx1031,gfx1032 gfx1100");
    assert_eq!(planned["jobs"][0]["entries"], "entries-linux-x86_64-hip-v-*");
}

#[test]
fn what_cannot_be_spread_is_refused() {
    let project = components(ARCHS);
    project.run(&["build", "--compile-only", "gfx906"]).fails(&["no selected package has gfx906"]);
    project.edit("matrix.yaml", "spread: v", "spread: w").run(&["plan"]).fails(&["variant `w`"]);
    let llama = fs::read_to_string(repository().join("examples/llama-cpp/matrix.yaml")).unwrap();
    project.write("matrix.yaml", llama + "ci: { spread: [navi21, hopper] }\n");
    project
        .run(&["ci", "generate"])
        .fails(&["nothing of variant `hopper` is compiled one arch at a time"]);
}

#[test]
#[ignore = "slow: builds with CMake"]
fn a_tree_that_compiled_only_some_archs_is_not_packaged() {
    let project = launched("project", "gfx1030, gfx1100", "");
    assert_eq!(project.tally(&["build", "--compile-only", "gfx1100"]), [2, 0, 0]);
    assert_eq!(project.dist(), [""; 0]);
    assert_eq!(project.tally(&["build"]), [2, 2, 0]);
}
