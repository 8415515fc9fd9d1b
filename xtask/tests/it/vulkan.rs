//! Vulkan engines, built with the locked SDK, and run on lavapipe or with a stand-in for a card.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;

use crate::harness::{Project, files, manifest, repository, run};

pub const RX_580: &str = "2 1002 67df 7 AMD Radeon RX 580 Series (RADV POLARIS10)";
pub const LLVMPIPE: &str = "4 10005 0 1 llvmpipe";

/// Like ggml, it builds a program for this machine, whichever system the engine is for.
const LISTS: &str = r#"cmake_minimum_required(VERSION 3.21)
project(square C)
find_package(Vulkan REQUIRED)
find_package(SPIRV-Headers CONFIG REQUIRED)
include(ExternalProject)
ExternalProject_Add(generator SOURCE_DIR ${CMAKE_SOURCE_DIR}/generator INSTALL_COMMAND "")
add_custom_command(OUTPUT square.h DEPENDS square.comp generator
  COMMAND ${Vulkan_GLSLC_EXECUTABLE} --version
  COMMAND glslc -mfmt=c ${CMAKE_SOURCE_DIR}/square.comp -o square.h)
add_executable(square main.c square.h)
target_include_directories(square PRIVATE ${CMAKE_BINARY_DIR})
target_link_libraries(square Vulkan::Vulkan)
install(TARGETS square)
"#;

const TESTED: &str = r#"  vulkan_device: SQUARE_DEVICE
  smoke: { expect: started, gpu: { args: compute, expect: ["on {device}", sum 85344] } }
toolchains: { vulkan: { kind: vulkan } }
"#;

fn square(engine: &str, rest: &str) -> Project {
    let project = Project::new(&format!("engine:\n  {engine}\n{TESTED}{rest}"));
    for file in ["main.c", "square.comp"] {
        let source = repository().join("xtask/tests/vulkan").join(file);
        project.write(file, std::fs::read(source).unwrap());
    }
    project.add_lock_of("llama-cpp");
    project
}

fn with_cmake(platform: &str) -> Project {
    let variants = format!("variants: {{ any: {{ backend: vulkan, platforms: {platform} }} }}");
    let project = square("cmake: {}", &format!("floors: {{ glibc: \"2.28\" }}\n{variants}"));
    project
        .write("CMakeLists.txt", LISTS)
        .write("generator/main.c", "int main(void) { return 0; }");
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(g C)\nadd_executable(g main.c)";
    project.write("generator/CMakeLists.txt", lists);
    project
}

/// The folder of a `libvulkan.so.1` that lists the devices in `VK_STANDIN_DEVICES`.
pub fn standin_loader() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vulkan-standin");
        std::fs::create_dir_all(&folder).unwrap();
        let source = repository().join("xtask/tests/vulkan/standin.c");
        let made = folder.join(std::process::id().to_string());
        run("cc", &["-shared", "-fPIC", source.to_str().unwrap(), "-o", made.to_str().unwrap()]);
        std::fs::rename(made, folder.join("libvulkan.so.1")).unwrap();
        folder
    });
    &FOLDER
}

pub fn with_devices(project: Project, devices: &[&str]) -> Project {
    project.env("LD_LIBRARY_PATH", standin_loader()).env("VK_STANDIN_DEVICES", devices.join("\n"))
}

fn on_lavapipe(project: Project) -> Project {
    let prefix = PathBuf::from(std::env::var_os("FATSHIP_TEST_LAVAPIPE").expect("see .ci/run"));
    let drivers = prefix.join("share/vulkan/icd.d");
    project.env("LD_LIBRARY_PATH", prefix.join("lib")).env("VK_DRIVER_FILES", drivers)
}

fn built(project: &Project) -> (PathBuf, Value) {
    let package = &project.json(&["build"])["packages"][0];
    (package["archive"].as_str().unwrap().into(), package["smoke"].clone())
}

#[test]
#[ignore = "needs lavapipe"]
fn a_cmake_engine_computes_on_lavapipe_and_that_is_never_verified() {
    let project = with_cmake("linux-x86_64");
    let (archive, smoke) = built(&project);
    assert!(smoke["summary"].as_str().unwrap().contains("only started"), "{smoke}");
    assert_eq!(files(&archive), "bin/square");
    let manifest = manifest(&archive);
    assert!(manifest["toolchains"][0]["compiler"].as_str().unwrap().starts_with("glslc 20"));
    let archive = archive.to_str().unwrap();
    project.run(&["audit", archive, "--glibc", "2.28"]).ok();
    project.run(&["inspect", archive]).ok().shows(&["SPIR-V", "bin/square", "1 shader"]);

    let project = on_lavapipe(project);
    let record = project.json(&["smoke", archive]);
    assert_eq!([&record["vulkan"], &record["evidence"]], ["software", "built"]);
    assert!(record["summary"].as_str().unwrap().contains("passed on llvmpipe"), "{record}");
    project.run(&["smoke", archive, "--require-gpu"]).fails(&["a software device"]);
    project.run(&["doctor"]).ok().shows(&["llvmpipe", "software", "glslc"]);

    project.edit("square.comp", "index * index", "index + index");
    project.run(&["build"]).fails(&["failed on llvmpipe", "did not print `sum 85344`"]);
    project.edit("matrix.yaml", "  vulkan_device: SQUARE_DEVICE\n", "");
    project.run(&["build"]).ok().shows(&["the engine does not use llvmpipe", "only started"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_cmake_engine_is_built_for_windows() {
    let project = with_cmake("windows-x86_64");
    // The generator's build must find the Ninja that fatship installs.
    project.shell("mkdir path; ln -s /usr/bin/* path; rm -f path/cmake path/ninja");
    let path = project.dir.join("path");
    let project = project.env("PATH", path);
    let (archive, smoke) = built(&project);
    assert_eq!([&smoke["wine"], &smoke["passed"]], [true, true], "{smoke}");
    assert_eq!(files(&archive), "bin/square.exe");
    project.run(&["inspect", archive.to_str().unwrap()]).ok().shows(&["1 shader"]);
}

#[test]
#[ignore = "needs lavapipe"]
fn a_rust_engine_finds_the_sdk_where_build_scripts_look() {
    let project = square("cargo: { package: square }", "variants: { any: { backend: vulkan } }");
    project.write(
        "Cargo.toml",
        "[package]\nname = \"square\"\nversion = \"1.0.0\"\nedition = \"2024\"\n[workspace]",
    );
    project.write("src/main.rs", "#![no_main]").write(
        "build.rs",
        r#"use std::{env::var, process::Command};
fn main() {
    let out = var("OUT_DIR").unwrap();
    let script = format!("glslc -mfmt=c square.comp -o {out}/square.h && gcc -c main.c -fPIC -I{out} -I$VULKAN_SDK/include -o {out}/main.o");
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    println!("cargo::rustc-link-arg={out}/main.o\ncargo::rustc-link-arg=-lvulkan");
}"#,
    );
    let (_, smoke) = built(&on_lavapipe(project));
    assert_eq!([&smoke["vulkan"], &smoke["evidence"]], ["software", "built"], "{smoke}");
}

#[test]
fn windows_needs_the_toolchain_or_a_windows_host() {
    let project = Project::new(
        "engine: { cmake: {} }\nvariants: { any: { backend: vulkan, platforms: windows-x86_64 } }",
    );
    project.write("CMakeLists.txt", "");
    project.run(&["build"]).fails(&["needs a windows-x86_64 host", "`vulkan: { kind: vulkan }`"]);
}

/// An engine that names the device whose number it is given.
fn prebuilt(expect: &str) -> Project {
    let project = Project::new(&format!(
        "engine:
  prebuilt: {{ path: out, program: engine }}
  vulkan_device: DEVICE
  smoke: {{ expect: started, gpu: {{ args: gpu, expect: \"on {expect}\" }} }}
variants: {{ any: {{ backend: vulkan }} }}"
    ));
    let names = r#"echo started; echo "$VK_STANDIN_DEVICES" | sed -n "$((DEVICE + 1))s/\([^ ]* \)\{4\}/on /p""#;
    project.script("out/engine", names);
    std::fs::remove_file(project.dir.join("out/engine.text")).unwrap();
    with_devices(project, &[LLVMPIPE, "1 8086 a7a0 1 Intel(R) Graphics", RX_580])
}

#[test]
fn a_pass_on_a_card_is_evidence_for_that_device_alone() {
    let project = prebuilt("{device}");
    let (archive, smoke) = built(&project);
    assert_eq!([&smoke["vulkan"], &smoke["evidence"]], ["discrete", "verified"]);
    project.run(&["doctor"]).shows(&[
        "llvmpipe: software",
        "Graphics: integrated",
        "POLARIS10): discrete",
    ]);

    // A later run on a software device takes nothing away.
    let archive = archive.to_str().unwrap();
    let project = with_devices(project, &[LLVMPIPE]);
    assert_eq!(project.json(&["smoke", archive])["evidence"], "built");
    project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    let release = ["release", "--to", "site", "--key", "keys/fatship.key"];
    let evidence = &project.json(&[&release[..], &[archive]].concat())["packages"][0]["evidence"];
    assert_eq!(
        evidence.to_string(),
        r#"{"vulkan:AMD Radeon RX 580 Series (RADV POLARIS10)":"verified"}"#
    );
    let pick = ["pick", "--feed", "site", "--key", "keys/fatship.pub", "--backend", "vulkan"];
    assert_eq!(project.json(&pick)["evidence"], "built");
    project.run(&["report", "--file", archive]).fails(&["no report was written"]);

    let project = with_devices(project, &["2 8086 56a0 9 Intel(R) Arc(tm) <b>A770"]);
    project.run(&["report"]).ok().shows(&["passed on Intel(R) Arc(tm) <b>A770"]);
    project
        .run(&["report", "add", "report.json"])
        .ok()
        .shows(&["is filed as reports/vulkan-linux"]);
    project.run(&["report", "add", "report.json"]).ok().shows(&["was already in"]);
    project.run(&[&release[..], &["--renew"]].concat()).ok();
    let page = project.read("site/support-2.html");
    for text in
        ["POLARIS10)</bdi> <span class=\"tag verified\">", "&lt;b&gt;A770", "passed for an owner"]
    {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn a_test_that_names_only_an_arch_is_not_run_on_vulkan() {
    let (_, smoke) = built(&prebuilt("{arch}"));
    assert_eq!(smoke["evidence"], "built");
    assert!(smoke["summary"].as_str().unwrap().contains("expects `{device}`"), "{smoke}");
}

#[test]
fn vulkan_may_have_a_command_of_its_own_and_a_slow_software_device_is_no_failure() {
    let project = with_devices(prebuilt("{arch}"), &[LLVMPIPE]);
    project.edit("matrix.yaml", "gpu: {", "vulkan: { args: slow, expect: \"{device}\" }, gpu: {");
    let archive = project.archive(&[]);
    assert_eq!(manifest(&archive)["engine"]["smoke"]["gpu"]["args"][0], "slow");

    project
        .script("out/engine", "echo started; [ -z \"$1\" ] || { echo llvmpipe; [ \"$PLAIN\" ]; }");
    project.run(&["build"]).fails(&["failed on llvmpipe"]);
    project.edit("matrix.yaml", "  smoke:", "  vulkan_software_env: { PLAIN: 1 }\n  smoke:");
    project.run(&["build"]).ok().shows(&["passed on llvmpipe"]);

    project.script("out/engine", "echo started; [ -z \"$1\" ] || exec sleep 60");
    project.run(&["build", "--timeout", "2"]).ok().shows(&["takes over 2 s", "only started"]);
    project
        .edit("matrix.yaml", "{device}", "done")
        .run(&["build"])
        .fails(&["without naming the device"]);
}
