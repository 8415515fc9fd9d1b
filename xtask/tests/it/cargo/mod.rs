//! Rust engines, whose build scripts compile real kernels.

mod cuda;
mod failures;
mod hip;
mod init;
mod settings;
mod sharing;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{Project, manifest};

const MANIFEST: &str =
    "[package]\nname = \"demo\"\nversion = \"1.0.0\"\nedition = \"2021\"\n[workspace]\n";

/// Compiles the kernel to PTX for one arch, and tells cargo of nothing that it reads.
const NVCC_SCRIPT: &str = r#"use std::{env, process::Command};
fn main() {
    let arch = format!("-arch=sm_{}", env::var("CUDA_COMPUTE_CAP").expect("CUDA_COMPUTE_CAP"));
    let output = env::var("OUT_DIR").unwrap() + "/code";
    let mut nvcc = Command::new(env::var("NVCC").unwrap());
    nvcc.args(["--ptx", &arch, "-Iinclude", "-x", "cu", "k/scale.hip", "-o", &output]);
    assert!(nvcc.status().unwrap().success());
}
"#;

/// A program that holds the file which the script has made.
const EMBEDS_CODE: &str = r#"fn main() {
    let code = std::hint::black_box(include_bytes!(concat!(env!("OUT_DIR"), "/code")));
    println!("{} bytes", code.len());
}
"#;

const CUDA_MATRIX: &str = "engine: { cargo: { package: demo }, smoke: { expect: bytes } }
toolchains: { cuda: { kind: cuda, version: '12.9' } }
variants: { nv: { backend: cuda, split: true, archs: [sm_86, sm_89] } }
";

/// A crate with this build script, in a folder whose name needs quotes.
fn engine(matrix: &str, script: &str) -> Project {
    let project = Project::in_folder("it's a é", matrix);
    project
        .write("Cargo.toml", MANIFEST)
        .write("build.rs", script)
        .write("src/main.rs", EMBEDS_CODE);
    project.add_lock_of("llama-cpp");
    let target = project.dir.join("target");
    project.env("CARGO_TARGET_DIR", target)
}

fn archives(report: &Value) -> Vec<PathBuf> {
    let packages = report["packages"].as_array().unwrap();
    packages.iter().map(|package| package["archive"].as_str().unwrap().into()).collect()
}

/// The images that a package claims, each with its driver's floor.
fn images(archive: &Path) -> String {
    let describe = |image: &Value| {
        format!(
            "{} {}",
            image["arch"].as_str().unwrap(),
            image["min_api"].as_str().unwrap_or("any")
        )
    };
    manifest(archive)["images"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ")
}

/// Unpacks a package, and gives what a command in it prints.
fn output_of(project: &Project, archive: &Path, command: &[&str]) -> String {
    let dir = tempfile::tempdir_in(&project.dir).unwrap();
    fatship_packaging::Package::open(archive).unwrap().unpack(&dir.path().join("package")).unwrap();
    // A file that this process wrote may still be open in another test's child, and so be busy.
    let copy = dir.path().join("copy");
    crate::harness::run(
        "cp",
        &["-r", dir.path().join("package").to_str().unwrap(), copy.to_str().unwrap()],
    );
    crate::harness::run(copy.join(command[0]), &command[1..])
}
