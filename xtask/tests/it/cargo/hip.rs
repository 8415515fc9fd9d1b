//! `fatship-build`, and build scripts that run hipcc.

use std::path::Path;

use super::{CUDA_MATRIX, MANIFEST, archives, engine, images, output_of};
use crate::harness::{Project, Run, member, repository, tally};

fn with_rocm(project: Project) -> Project {
    let index = std::env::var("FATSHIP_TEST_ROCM_INDEX").expect("see .ci/install");
    project.env("FATSHIP_ROCM_INDEX", index)
}

/// A copy of the example.
fn example() -> Project {
    let project = Project::new("");
    let source = repository().join("examples/rust-hip");
    let source = source.to_str().unwrap().replace('\'', r"'\''");
    project.shell(&format!("for part in Cargo.* build.rs fatship.lock kernels matrix.yaml src; do cp -r '{source}'/$part .; done"));
    project.edit("Cargo.toml", "../../build", repository().join("build").to_str().unwrap());
    let target = project.dir.join("target");
    with_rocm(project.env("CARGO_TARGET_DIR", target))
}

fn has(archive: &Path, program: &str, text: &str) -> bool {
    memchr::memmem::find(&member(archive, program), text.as_bytes()).is_some()
}

#[test]
#[ignore = "needs the index in FATSHIP_TEST_ROCM_INDEX"]
fn the_example_builds_each_component_for_its_own_archs() {
    let project = example();
    // The real runtime is large, and bundling it has tests of its own.
    project.edit("matrix.yaml", "bundled", "system").edit(
        "matrix.yaml",
        "  smoke:\n",
        "  smoke: none\n  #",
    );
    project.edit("matrix.yaml", "    expect:", "  # expect:").edit(
        "matrix.yaml",
        "    gpu:",
        "  # gpu:",
    );
    let report = project.json(&["build", "--platform", "linux-x86_64"]);
    let [rx6600, rx7900, both] = archives(&report).try_into().unwrap();
    assert_eq!(tally(&report), [3, 3, 0], "the third package compiles nothing");
    assert!(has(&rx6600, "dot-product", "_Z4dot4") && !has(&rx7900, "dot-product", "dot4"));
    let found = project.json(&["inspect", both.to_str().unwrap()]);
    assert_eq!(
        (&found["archs"], &found["partial"]),
        (&["gfx1032", "gfx1100"].into(), &["gfx1100"].into())
    );

    // Without fatship, CMake is told of this SDK's unusual layout in the usual ways.
    let doctor = project.json(&["doctor", "--arch", "gfx1032"]);
    let mut candidates = doctor["toolchains"][0]["candidates"].as_array().unwrap().iter();
    let clang = candidates.find(|candidate| candidate["taken"] == true).unwrap();
    let clang = Path::new(clang["path"].as_str().unwrap());
    let sdk = clang.ancestors().map(|dir| dir.join("_rocm_sdk_devel")).find(|dir| dir.is_dir());
    let sdk = sdk.unwrap();
    let mut clippy = project.command(env!("CARGO"));
    clippy
        .args(["clippy", "--quiet", "--", "-D", "warnings"])
        .env("FATSHIP_ARCHS", "RX 6600")
        .env("ROCM_PATH", &sdk)
        .env("HIPCXX", sdk.join("lib/llvm/bin/clang++"))
        .env("HIP_DEVICE_LIB_PATH", sdk.join("lib/llvm/amdgcn/bitcode"))
        .env("LDFLAGS", "-Wl,--allow-shlib-undefined");
    Run::from(clippy.output().unwrap()).ok();

    project.edit("matrix.yaml", "    exclude:", "  # exclude:");
    project.run(&["build", "--arch", "gfx1100"]).fails(&[
        "the build script of `dot-product` fails for linux-x86_64-hip-gfx1100",
        "__builtin_amdgcn_sdot4",
        "exclude: { gfx1100: <reason> }",
    ]);
}

#[test]
#[ignore = "needs Wine, and the index in FATSHIP_TEST_ROCM_INDEX"]
fn the_example_builds_for_windows_with_and_without_its_optional_component() {
    let project = example();
    let report =
        project.json(&["build", "--platform", "windows-x86_64", "--variant", "rx6600,rx7900"]);
    let [rx6600, rx7900] = archives(&report).try_into().unwrap();
    assert!(images(&rx6600).starts_with("gfx1032 ") && has(&rx6600, "dot-product.exe", "_Z4dot4"));
    assert!(images(&rx7900).starts_with("gfx1100 ") && !has(&rx7900, "dot-product.exe", "dot4"));
    for package in report["packages"].as_array().unwrap() {
        let smoke = &package["smoke"];
        assert_eq!((&smoke["passed"], &smoke["wine"]), (&true.into(), &true.into()), "{smoke}");
    }
}

const WITH_CC: &str = r#"fn main() -> Result<(), fatship_build::Error> {
    let package = fatship_build::Package::from_env()?;
    if let Some(fast) = package.component("fast")? {
        fast.cc()?.file("fast.cpp").compile("fast");
    }
    package.link_runtime();
    Ok(())
}"#;

const FAST: &str = r#"#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#ifndef GAIN
#define GAIN 0
#endif
__global__ void scale(float* x) { *x *= GAIN; }
extern "C" int gain(float* x) { if (x) scale<<<1, 1>>>(x); return GAIN; }
"#;

const USES_FAST: &str = r#"fn main() {
    #[cfg(fatship_component = "fast")]
    {
        extern "C" { fn gain(x: usize) -> i32; }
        print!("gain {} ", unsafe { gain(0) });
    }
    print!("cuda {}", cfg!(fatship_backend = "cuda"));
}"#;

#[test]
#[ignore = "needs the index in FATSHIP_TEST_ROCM_INDEX"]
fn one_script_compiles_with_cc_for_both_vendors_and_under_plain_cargo() {
    let matrix = "engine: { cargo: { package: demo }, smoke: none }
bundle: { hip_runtime: system }
toolchains: { cuda: { kind: cuda, version: '12.9' }, rocm: { kind: rocm } }
components: { fast: { define: GAIN=7 } }
variants:
  nv: { backend: cuda, archs: [sm_86, sm_89] }
  amd: { backend: hip, archs: [gfx1032] }
  plain: { backend: cpu }
";
    let project = with_rocm(engine(matrix, WITH_CC));
    let build = repository().join("build");
    let dependency = format!("fatship-build = {{ path = {build:?}, default-features = false }}");
    project
        .write("Cargo.toml", format!("{MANIFEST}[build-dependencies]\n{dependency}\n"))
        .write("Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap())
        .write("fast.cpp", FAST)
        .write("src/main.rs", USES_FAST);
    let report = project.json(&["build"]);
    let [nvidia, amd, plain] = archives(&report).try_into().unwrap();
    assert_eq!(tally(&report), [2, 0, 0]);
    assert_eq!(images(&nvidia), "sm_86 12.0, sm_89 12.0");
    assert_eq!(output_of(&project, &nvidia, &["demo"]), "gain 7 cuda true");
    assert!(images(&amd).starts_with("gfx1032 "));
    assert_eq!(output_of(&project, &plain, &["demo"]), "cuda false");

    let cargo = |variables: &[(&str, &str)]| {
        let mut cargo = project.command(env!("CARGO"));
        Run::from(
            cargo.args(["build", "--quiet"]).envs(variables.iter().copied()).output().unwrap(),
        )
    };
    let without_card = cargo(&[]);
    assert_ne!(without_card.code, Some(0));
    without_card.says(&["this PC has no GPU to build for; set FATSHIP_ARCHS"]);
    let doctor = project.json(&["doctor", "--variant", "nv"]);
    let nvcc = doctor["toolchains"][0]["candidates"][0]["path"].as_str().unwrap();
    cargo(&[("FATSHIP_ARCHS", "RTX 4090"), ("NVCC", nvcc)]).ok();
    assert_eq!(
        project.json(&["inspect", "target/debug/demo"])["archs"],
        serde_json::json!(["sm_89"])
    );
}

#[test]
#[ignore = "needs the index in FATSHIP_TEST_ROCM_INDEX"]
fn hipcc_in_rocm_path_makes_a_code_object_for_the_packages_archs() {
    let script = r#"fn main() {
    let hipcc = std::env::var("ROCM_PATH").unwrap() + "/bin/hipcc";
    let output = std::env::var("OUT_DIR").unwrap() + "/code";
    let args = ["--genco", "-I", "include", "k/scale.cu", "-o", &output];
    assert!(std::process::Command::new(hipcc).args(args).status().unwrap().success());
}"#;
    let matrix = CUDA_MATRIX
        .replace("cuda: { kind: cuda, version: '12.9' }", "rocm: { kind: rocm }")
        .replace("cuda, split: true, archs: [sm_86, sm_89]", "hip, archs: [gfx1030, gfx1100]");
    let project = with_rocm(engine(&matrix, script));
    project.shell("mv k/scale.hip k/scale.cu");
    assert_eq!(images(&project.archive(&[])), "gfx1030 6.2, gfx1100 6.2");
    project.edit("src/main.rs", "bytes\"", "bytes of code\"");
    project.run(&["build"]).ok().says(&["whole objects: 0 compiled, 1 cached"]);
}
