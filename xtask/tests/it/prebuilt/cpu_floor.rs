//! The CPU level of an engine that another build system compiles.

use std::fs;

use fatship_packaging::Cpu;
use fatship_updater::{Pc, Preferences, pick};

use crate::bundle::{LINUX, engine_for};
use crate::harness::{Project, manifest, repository};
use crate::sdk::{MAIN, prebuilt};

const RECORD: &str = r#"[{"file": "simd/dot.c", "command": "cc -O3 -mavx2 -c simd/dot.c"}]"#;

fn floor(project: &Project) -> String {
    manifest(&project.archive(&[]))["floors"]["cpu"].as_str().unwrap().to_owned()
}

#[test]
fn a_prebuilt_engines_commands_raise_an_undeclared_floor_up_to_pick() {
    let project = prebuilt(LINUX, "gfx1030", "");
    engine_for(&project, "gfx1030", &[]);
    project.write("out/compile_commands.json", RECORD);
    let note = "needs an x86-64-v3 CPU, since simd/dot.c is compiled with -mavx2";
    project.run(&["build"]).ok().says(&[note]);
    project.run(&["audit", project.archive(&[]).to_str().unwrap()]).ok();

    project.run(&["keygen", "--no-password", "--out", "k"]).ok();
    let released = project.json(&["release", "--to", "site", "--key", "k/fatship.key"]);
    let entries: Vec<_> = serde_json::from_value(released["packages"].clone()).unwrap();
    let mut pc = Pc::described(LINUX.parse().unwrap(), &["gfx1030".to_owned()]).unwrap();
    pc.has.cpu = Some(Cpu::V2);
    assert!(pick(&entries, &pc, &Preferences::default()).advice[0].contains("CPU level x86-64-v3"));
    pc.has.cpu = Some(Cpu::V3);
    assert!(pick(&entries, &pc, &Preferences::default()).entry.is_some());
}

#[test]
fn a_floor_that_is_declared_too_low_is_refused_unless_the_source_is_dispatched() {
    let project = prebuilt(LINUX, "gfx1030", "");
    engine_for(&project, "gfx1030", &[]);
    project.write("out/compile_commands.json", RECORD);
    project.edit("matrix.yaml", "floors: {", "floors: { cpu: x86-64,");
    project.run(&["build"]).fails(&[
        "compiles simd/dot.c with -mavx2, which needs an x86-64-v3 CPU, above the floor of x86-64",
        "`floors: { cpu: x86-64-v3 }`",
        "`engine.cpu_dispatch`",
    ]);
    project.edit("matrix.yaml", "engine: {", "engine: { cpu_dispatch: simd/*,");
    assert_eq!(floor(&project), "x86-64");
    project.run(&["audit", project.archive(&[]).to_str().unwrap()]).ok();
}

/// A CMake engine of a program, and of one plug-in's source for two CPUs.
fn with_cpu_variants(targets: &str) -> Project {
    let project = Project::new(&format!(
        "engine: {{ cmake: {{ targets: [{targets}], files: demo }} }}\nvariants: {{ v: {{ backend: cpu }} }}\n"
    ));
    let lists = "cmake_minimum_required(VERSION 3.21)
project(demo C)
add_executable(demo main.c)
add_library(x64 MODULE ops.c)
add_library(haswell MODULE ops.c)
target_compile_options(haswell PRIVATE -mavx2 -mfma)
";
    project.write("CMakeLists.txt", lists).write("main.c", MAIN).write("ops.c", "int ops;\n");
    let lock = repository().join("examples/ck-gemm/fatship.lock");
    project.write("fatship.lock", fs::read(lock).unwrap());
    project
}

#[test]
fn a_cmake_engines_floor_comes_from_the_targets_that_are_built() {
    let project = with_cpu_variants("demo, haswell");
    assert_eq!(floor(&project), "x86-64-v3");
    assert_eq!(floor(project.edit("matrix.yaml", "demo, haswell", "demo, haswell, x64")), "x86-64");
    assert_eq!(floor(project.edit("matrix.yaml", ", haswell, x64", "")), "x86-64");
}

#[test]
fn a_cmake_engine_above_its_declared_floor_is_refused_before_it_is_compiled() {
    let project = with_cpu_variants("demo, haswell");
    project.edit("matrix.yaml", "backend: cpu", "backend: cpu, floors: { cpu: x86-64-v2 }");
    let refused = project.run(&["build"]).fails(&["ops.c with -mavx2", "floor of x86-64-v2"]);
    assert!(!refused.stderr.contains("Building"), "{}", refused.stderr);
}
