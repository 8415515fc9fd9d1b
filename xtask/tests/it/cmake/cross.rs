//! CMake engines for Windows, for Arm and for an old glibc, built on Linux.

use std::path::{Path, PathBuf};

use fatship_packaging::smoke::Wine;

use super::files;
use crate::harness::{Project, Run, manifest, named, words};

const LIBRARY: &str = r#"#include <filesystem>
#include <stdexcept>
#include <thread>
#if defined(_WIN32) && _WIN32_WINNT < 0x0A00
#error this needs Windows 10
#endif
void refuse(const char* path) {
    std::string name;
    std::thread([&] { name = std::filesystem::path(path).filename().string(); }).join();
    throw std::runtime_error("refused " + name);
}
"#;

const MAIN: &str = r#"#include <iostream>
void refuse(const char* path);
int main() {
    try { refuse("a/b"); } catch (const std::exception& error) { std::cout << error.what() << " " WORD "\n"; }
}
"#;

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.21)
project(demo CXX)
find_package(OpenMP REQUIRED)
find_package(ZLIB)
if(ZLIB_FOUND)
  message(FATAL_ERROR "that is the builder's zlib")
endif()
add_library(refuse SHARED refuse.cpp)
add_executable(demo main.cpp)
target_compile_definitions(demo PRIVATE "WORD=\"${WORD}\"")
target_link_libraries(demo refuse OpenMP::OpenMP_CXX)
"#;

/// A C++ program that catches what its library throws.
fn cpp(platform: &str, more: &str) -> Project {
    let project = Project::in_folder(
        "a b é",
        &format!(
            "engine:
  cmake:
    files: [demo, {{ from: '*.dll', optional: true }}, {{ from: '*.so', optional: true }}]
    backends: {{ cpu: {{ defines: {{ WORD: backend }} }} }}
    platforms: {{ {platform}: {{ defines: {{ WORD: platform }} }}, macos-arm64: {{ files: absent }} }}
  smoke: {{ expect: refused b platform }}
variants: {{ v: {{ backend: cpu, platforms: {platform} }} }}
{more}"
        ),
    );
    project.write("CMakeLists.txt", LISTS).write("main.cpp", MAIN).write("refuse.cpp", LIBRARY);
    project.add_lock_of("llama-cpp");
    project
}

/// The only package that a build makes: its archive and its smoke record.
fn built(project: &Project) -> (PathBuf, serde_json::Value) {
    let package = project.json(&["build"])["packages"][0].take();
    (package["archive"].as_str().unwrap().into(), package["smoke"].clone())
}

fn without_licences(archive: &Path) -> String {
    let all = files(archive);
    all.split(' ').filter(|path| !path.starts_with("licenses/")).collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "slow: installs the locked GCC"]
fn a_glibc_floor_is_kept_with_the_locked_compiler_and_its_libraries() {
    let project = cpp("linux-x86_64", "floors: { glibc: '2.28' }");
    let (archive, smoke) = built(&project);
    assert_eq!(smoke["evidence"], "verified");
    let shipped = without_licences(&archive);
    assert!(
        shipped.contains("lib/libgcc_s.so.1") && shipped.contains("lib/libstdc++.so.6"),
        "{shipped}"
    );
    let floors = &manifest(&archive)["floors"];
    let glibc: fatship_gpu::Version = floors["glibc"].as_str().unwrap().parse().unwrap();
    assert!(glibc <= "2.28".parse().unwrap() && floors["glibcxx"].is_null(), "{floors}");

    project.edit("CMakeLists.txt", "(ZLIB)", "(ZLIB REQUIRED)");
    project.run(&["build"]).fails(&["does not see this machine's libraries", "CMAKE_PREFIX_PATH"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_windows_package_has_mingws_dlls_and_runs_under_wine() {
    let project = cpp("windows-x86_64", "");
    project.edit("main.cpp", "    try", "    #pragma omp parallel num_threads(1)\n    try");
    let (archive, smoke) = built(&project);
    assert_eq!([&smoke["passed"], &smoke["wine"]], [true, true]);
    assert_eq!(
        without_licences(&archive),
        "demo.exe libgcc_s_seh-1.dll libgomp-1.dll librefuse.dll libstdc++-6.dll libwinpthread-1.dll"
    );
}

#[test]
#[ignore = "needs qemu-user"]
fn an_arm_package_passes_its_smoke_test_under_qemu() {
    let project = cpp("linux-aarch64", "");
    let (archive, smoke) = built(&project);
    assert_eq!(manifest(&archive)["platform"], "linux-aarch64");
    assert_eq!((&smoke["passed"], &smoke["evidence"]), (&true.into(), &"built".into()), "{smoke}");
    assert!(smoke["summary"].as_str().unwrap().contains("qemu-aarch64"), "{smoke}");
}

#[test]
fn the_plan_says_which_hosts_can_build_each_package() {
    let project = Project::new(
        "engine: { cmake: {} }
toolchains: { rocm: { kind: rocm }, cuda: { kind: cuda, version: '13' } }
variants:
  amd: { backend: hip, platforms: [linux-x86_64, windows-x86_64], archs: gfx1032 }
  nv: { backend: cuda, platforms: [linux-aarch64, windows-x86_64], archs: sm_90 }
  plain: { backend: cpu, platforms: linux-aarch64 }
",
    );
    let plan = project.json(&["plan"]);
    for (package, hosts) in [
        ("linux-x86_64-hip-amd", "linux-x86_64"),
        ("windows-x86_64-hip-amd", "windows-x86_64 linux-x86_64"),
        ("windows-x86_64-cuda-nv", "windows-x86_64"),
        ("linux-aarch64-cuda-nv", "linux-aarch64"),
        ("linux-aarch64-cpu-plain", "linux-aarch64 linux-x86_64"),
    ] {
        assert_eq!(words(&named(&plan["packages"], package)["hosts"]), hosts, "{package}");
    }
    let table = project.run(&["plan"]).ok().stdout;
    assert!(table.contains("for windows-x86_64: windows-x86_64, linux-x86_64"), "{table}");
    let windows_cuda = ["build", "--variant", "nv", "--platform", "windows-x86_64"];
    project.run(&windows_cuda).fails(&["its engine needs a windows-x86_64 host"]);
}

#[test]
#[ignore = "slow: installs the locked MinGW"]
fn a_mistake_in_any_package_is_reported_before_the_first_is_compiled() {
    let lists = "add_library(sum SHARED main.c)\nadd_executable(demo main.c)\nadd_executable(other main.c)\n";
    let cases = [
        ("files: [demo, '*.so*']", "windows-x86_64 has no such files"),
        ("targets: demo, files: [demo, other]", "add the target that makes other to `targets`"),
        ("files: [dmeo]", "`dmeo` matches nothing that linux-x86_64-cpu-v builds"),
        ("files: [demo], program: other", "`files` ships only: demo"),
    ];
    for (keys, words) in cases {
        let variants =
            "variants: { v: { backend: cpu, platforms: [linux-x86_64, windows-x86_64] } }";
        let project = super::project(
            "project",
            &format!("engine: {{ cmake: {{ {keys} }} }}\n{variants}"),
            lists,
        );
        project.add_lock_of("llama-cpp");
        let run = project.run(&["build"]).fails(&[words, "matrix.yaml:3"]);
        assert!(!run.stderr.contains("Building"), "{}", run.stderr);
    }
}

#[test]
fn a_file_that_only_the_projects_own_command_makes_still_ships() {
    let project = super::cpu("files: [demo, copy]");
    let copy = "add_custom_command(TARGET demo POST_BUILD COMMAND ${CMAKE_COMMAND} -E touch copy)";
    project.edit("CMakeLists.txt", "install(TARGETS demo)", copy);
    assert_eq!(files(&project.archive(&[])), "copy demo");
}

const SAXPY: &str = r#"#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <iostream>
#include <mutex>
extern "C" __global__ void saxpy(float a, const __half* x, float* y) {
    y[threadIdx.x] += sinf(a) * __shfl_xor(__half2float(x[threadIdx.x]), 1);
}
int main() {
    static std::once_flag once;
    std::call_once(once, [] { saxpy<<<2, 64>>>(2, nullptr, nullptr); });
    std::cout << "half is " << float(__half(0.5f)) << "\n";
}
"#;

/// A HIP project with no matrix, on a machine whose `PATH` has no compiler, CMake or Python.
fn hip(lists: &str) -> Project {
    let index = std::env::var("FATSHIP_TEST_ROCM_INDEX").expect("see .ci/install");
    let project = Project::new("").env("FATSHIP_ROCM_INDEX", index).env("PATH", "/nowhere");
    std::fs::remove_file(project.dir.join("matrix.yaml")).unwrap();
    project.write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.21)\n{lists}"));
    project.write("main.hip", SAXPY).add_lock_of("llama-cpp");
    project
}

#[test]
#[ignore = "needs Wine, and the index in FATSHIP_TEST_ROCM_INDEX"]
fn an_ordinary_hip_project_builds_for_both_systems_on_a_bare_machine() {
    let lists = "project(saxpy VERSION 1.2.0 LANGUAGES CXX HIP)\nadd_executable(saxpy main.hip)\ninstall(TARGETS saxpy)";
    let project = hip(lists).env("FATSHIP_LAUNCH_VERIFY", "1");
    project.run(&["init"]).ok();
    let build = ["build", "--arch", "gfx1032", "--platform", "linux-x86_64,windows-x86_64"];
    let run = project.run(&build).ok().says(&["with CMake 4.", "device passes: 1 compiled"]);
    assert!(!run.stderr.contains("not split"), "{}", run.stderr);

    let archive = |system| format!("dist/saxpy-1.2.0-{system}-x86_64-hip-gfx1032.zip");
    project.run(&["audit", &archive("linux"), "--glibc", "2.28", "--arch", "RX 6600"]).ok();
    project.run(&["audit", &archive("windows"), "--arch", "RX 6600"]).ok();
    let windows = project.dir.join(archive("windows"));
    assert_eq!(
        without_licences(&windows),
        "bin/amd_comgr0702.dll bin/amdhip64_7.dll bin/libgcc_s_seh-1.dll bin/libstdc++-6.dll bin/saxpy.exe bin/vcruntime140.dll"
    );

    let unpacked = project.dir.join("unpacked");
    fatship_packaging::Package::open(&windows).unwrap().unpack(&unpacked).unwrap();
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/wine");
    let wine = Wine { program: "wine".into(), prefix };
    let mut command = wine.command(&unpacked.join("bin/saxpy.exe"), &project.dir).unwrap();
    let printed = Run::from(command.output().unwrap()).ok().stdout;
    let launch = "launched saxpy<<<2, 64>>> from hip-amdgcn-amd-amdhsa--gfx1032";
    assert_eq!(printed.lines().collect::<Vec<_>>(), [launch, "half is 0.5"]);
}

#[test]
#[ignore = "needs Debian 12's HIP headers, and the index in FATSHIP_TEST_ROCM_INDEX"]
fn an_sdk_builds_beside_the_machines_older_hip_headers_and_cxx_library() {
    assert!(Path::new("/usr/include/hip").is_dir());
    let project = hip("project(saxpy HIP)\nadd_executable(saxpy main.hip)\ninstall(TARGETS saxpy)");
    let project = project.env("PATH", std::env::var("PATH").unwrap());
    project.matrix(
        r#"engine: { cmake: {}, smoke: { expect: half is 0.5 } }
toolchains: { rocm: { kind: rocm, wheels: "6.4" } }
bundle: { hip_runtime: bundled, libraries: libstdc++.so.6 }
components: { saxpy: { sources: main.hip } }
variants: { v: { backend: hip, archs: gfx1032 } }
"#,
    );
    let files = files(&project.archive(&[]));
    assert!(files.contains("bin/saxpy kernels/saxpy/main.hipfb"), "{files}");
}

#[test]
#[ignore = "needs the index in FATSHIP_TEST_ROCM_INDEX"]
fn a_project_that_expects_hipcc_is_told_the_fix_and_then_builds() {
    let project = hip("project(saxpy CXX)\nadd_executable(saxpy main.cpp)\ninstall(TARGETS saxpy)");
    project.write("main.cpp", SAXPY).matrix(
        "engine: { cmake: {} }
toolchains: { rocm: { kind: rocm } }
bundle: { hip_runtime: system }
variants: { v: { backend: hip, platforms: windows-x86_64, archs: gfx1032 } }
",
    );
    let define = "CMAKE_CXX_COMPILER: \"{hipcc}\"";
    project.run(&["build"]).fails(&["does not build", define]);
    project.edit("matrix.yaml", "cmake: {}", &format!("cmake: {{ defines: {{ {define} }} }}"));
    project.run(&["build"]).ok().says(&["device passes: 1 compiled"]);
    // The link must keep the flag that leaves the time out of the program.
    let tree = glob::glob(&format!("{}/cmake/*/build/build.ninja", project.cache().display()));
    let commands = std::fs::read_to_string(tree.unwrap().next().unwrap().unwrap()).unwrap();
    assert!(commands.contains("--no-insert-timestamp"));
}

#[test]
#[ignore = "needs the index in FATSHIP_TEST_ROCM_INDEX"]
fn what_the_linked_sdk_lacks_is_reported_before_the_compile() {
    let project = hip("project(saxpy CXX)
find_package(hip REQUIRED)
find_package(rocblas REQUIRED)
set_source_files_properties(main.hip PROPERTIES LANGUAGE CXX)
add_executable(saxpy main.hip)
target_link_libraries(saxpy hip::device roc::rocblas)
install(TARGETS saxpy)");
    project.matrix(
        "engine: { cmake: {} }
toolchains: { rocm: { kind: rocm } }
variants: { v: { backend: hip, platforms: windows-x86_64, archs: gfx1034 } }
",
    );
    let refused = |words| {
        let run = project.run(&["build"]).fails(&[words]);
        assert!(!run.stderr.contains("Building"), "{}", run.stderr);
    };
    refused("links the HIP runtime, and nothing says where that comes from");
    project.edit("matrix.yaml", "variants:", "bundle: { hip_runtime: system }\nvariants:");
    refused("rocblas.dll has no data for gfx1034");
    project.edit("matrix.yaml", "gfx1034", "gfx1032").run(&["build"]).ok();
}

#[test]
#[ignore = "needs the index in FATSHIP_TEST_ROCM_INDEX"]
fn a_build_warns_when_most_compiles_were_not_split() {
    let project = hip("project(saxpy HIP)\nadd_executable(saxpy main.hip)\ninstall(TARGETS saxpy)");
    project.matrix(
        "engine: { cmake: {} }
toolchains: { rocm: { kind: rocm, flags: [-fno-ident] } }
bundle: { hip_runtime: system }
variants: { v: { backend: hip, platforms: windows-x86_64, archs: gfx1032 } }
",
    );
    let warning = "were not split by arch, because of `-fno-ident`";
    project.run(&["build"]).ok().says(&[warning, "whole objects: 1 compiled"]);
}

#[test]
fn a_cross_build_that_has_no_compiler_is_skipped_unless_its_platform_is_named() {
    let project = super::cpu("").env("FATSHIP_CONDA_MIRROR", "/nowhere");
    project.edit("matrix.yaml", "cpu }", "cpu, platforms: [linux-x86_64, linux-aarch64] }");
    let report = project.json(&["build", "--variant", "v"]);
    named(&report["packages"], "linux-x86_64-cpu-v");
    named(&report["skipped"], "linux-aarch64-cpu-v");
    let both = ["build", "--platform", "linux-x86_64,linux-aarch64"];
    project.run(&both).fails(&["cannot get gcc-14-glibc-2.28-linux-aarch64"]);
}
