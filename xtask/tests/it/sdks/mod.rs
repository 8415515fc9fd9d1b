//! Vendors' SDKs: ROCm in its layouts and from wheels, CUDA's libraries, oneAPI and Xcode.

mod long;
mod rocm;
mod wheels;
mod xcode;

use serde_json::Value;

use crate::harness::{Project, example, words};

/// What `doctor` says of the first toolchain's candidates, whether or not one fits.
fn candidates(project: &Project, args: &[&str]) -> Vec<Value> {
    let report = project.run(&[&["doctor", "--json"], args].concat()).json();
    report["toolchains"][0]["candidates"].as_array().unwrap_or_else(|| panic!("{report}")).clone()
}

fn paths(archive: &std::path::Path) -> Vec<String> {
    let manifest = crate::harness::manifest(archive);
    manifest["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|f| f["path"].as_str().unwrap().into())
        .collect()
}

#[test]
fn strata_is_planned_without_its_source() {
    let project = Project::new("");
    let plan = project.json(&["plan", "--matrix", &example("strata")]);
    let packages = plan["packages"].as_array().unwrap();
    let describe = |package: &Value| {
        let defines = package["cmake"]["defines"].as_object().unwrap().iter();
        let defines = defines.map(|(name, value)| format!("{name}={}", value.as_str().unwrap()));
        let defines: Vec<String> = defines
            .filter(|define| define.starts_with("STRATA_") || define.contains("_ARCHITECTURES"))
            .map(|define| define.replace("STRATA_", ""))
            .collect();
        let (name, targets) =
            (package["name"].as_str().unwrap(), words(&package["cmake"]["targets"]));
        format!("{name} ({}): {targets}\n  {}\n", package["toolchain"], defines.join(" "))
    };
    insta::assert_snapshot!(packages.iter().map(describe).collect::<String>());

    let text = std::fs::read_to_string(example("strata")).unwrap();
    project.write("matrix.yaml", text.replace(", gfx1032", ""));
    project.run(&["plan"]).fails(&["advertises RX 6600, and has no code for gfx1032"]);
}

#[test]
fn a_toolchains_keys_are_checked() {
    let plan = |toolchain: &str| {
        let variants = "variants: { v: { backend: cpu } }";
        Project::new(&format!("toolchains: {{ t: {{ {toolchain} }} }}\n{variants}")).run(&["plan"])
    };
    plan("kind: cuda, wheels: '12.9'").fails(&["does not come as wheels", "matrix.yaml:3:"]);
    plan("kind: rocm, wheels: '7 --pre'").fails(&["is not a version of ROCm's wheels"]);
    plan("kind: rocm, version: '7.1', wheels: 7.10.0a1").fails(&["is not of the toolchain's"]);
    plan("kind: cuda, libraries: cublass").fails(&["cannot add `cublass`", "one of cublas,"]);
    plan("kind: oneapi, libraries: mkl").fails(&["only rocm and cuda take `libraries`"]);
    plan("kind: rocm, version: '7.10', wheels: 7.10.0a1, libraries: rocblas").ok();
}

#[test]
fn sycl_and_metal_need_a_toolchain_and_metal_a_mac() {
    let variants = "variants: { arc: { backend: sycl }, apple: { backend: metal } }";
    Project::new(&format!("engine: {{ cmake: {{}} }}\n{variants}")).run(&["plan"]).fails(&[
        "variant `arc` has no toolchain",
        "kind: oneapi",
        "kind: xcode",
        "there is no Metal on linux-x86_64",
    ]);
}

#[test]
#[ignore = "needs CMake and Ninja"]
fn a_backend_may_have_its_project_in_a_folder_of_the_source() {
    let project = Project::new(
        "engine: { cmake: { backends: { cpu: { folder: part } } } }\nvariants: { v: { backend: cpu } }",
    );
    project.write("CMakeLists.txt", "message(FATAL_ERROR \"the top one\")");
    project.run(&["build"]).fails(&["part has no CMakeLists.txt", "matrix.yaml:3:"]);
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(part NONE)\n";
    project.write("part/CMakeLists.txt", format!("{lists}install(FILES ../k/scale.hip TYPE DATA)"));
    assert!(paths(&project.archive(&[])).contains(&"share/scale.hip".into()));
    project
        .edit("matrix.yaml", "part", "../part")
        .run(&["plan"])
        .fails(&["leads out of the source"]);
}

#[test]
fn a_cuda_without_cublas_is_refused_where_it_is_asked_for() {
    let project = Project::new(crate::harness::SMALL);
    project.counts("sm_86");
    let nvcc = candidates(&project, &["--arch", "sm_86"])[0]["path"].as_str().unwrap().to_owned();
    project.edit("matrix.yaml", "\"12.9\"", "\"12.9\", libraries: cublas");
    let build = |more: &[&str]| project.run(&[&["build", "--arch", "sm_86"], more].concat());
    build(&["--locked"]).fails(&["fatship.lock has no cuda-12.9-cublas"]);
    build(&["--toolchain", &nvcc]).fails(&["has no cublas"]);
}
