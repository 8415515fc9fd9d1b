//! When a build tree is reused, and when it is not.

use super::{contains, cpu, hip, project};
use crate::harness::{COMMIT, Project, manifest, member, run};

/// Builds with a smoke test that expects this output, and gives the build's log.
#[track_caller]
fn prints(project: &Project, text: &str) -> String {
    let expect = project
        .read("matrix.yaml")
        .split("expect: ")
        .nth(1)
        .unwrap()
        .split(" }")
        .next()
        .unwrap()
        .to_owned();
    project.edit("matrix.yaml", &format!("expect: {expect}"), &format!("expect: {text}"));
    project.run(&["build"]).ok().stderr
}

#[test]
fn each_change_rebuilds_and_no_change_reuses() {
    let project = cpu("defines: { CMAKE_C_COMPILER: '{matrix}/cc' }");
    let compiler = |flag: &str| {
        let count =
            format!("case \"$*\" in *main.c) echo >>'{}/count';; esac", project.dir.display());
        project.script("cc", &format!("{count}\nexec cc {flag} \"$@\""));
    };
    let compiles = || project.read("count").len();
    compiler("-DMORE=0");
    project.edit("main.c", "21 * GAIN", "21 * GAIN + MORE + EXTRA");
    let option =
        "set(EXTRA 0 CACHE STRING \"\")\nadd_compile_definitions(EXTRA=${EXTRA})\nadd_executable";
    project.edit("CMakeLists.txt", "add_executable", option);
    prints(&project, "sum 42");
    prints(&project, "sum 42");
    assert_eq!(compiles(), 1);

    project.write("include/gain.h", "#define GAIN 3\n");
    assert!(!prints(&project, "sum 63").contains("Restarting"));

    let header = project.write("include/gain.h", "#define GAIN 4\n").dir.join("include/gain.h");
    run("touch", &["-d", "2001-01-01", header.to_str().unwrap()]);
    assert!(prints(&project, "sum 84").contains("gain.h changed without getting a newer time"));

    compiler("-DMORE=1");
    assert!(prints(&project, "sum 85").contains("since a compiler changed"));

    // CMake's cache would keep a variable that is no longer given, and an option's old default.
    project.edit("matrix.yaml", "defines: {", "defines: { EXTRA: 10,");
    prints(&project, "sum 95");
    project.edit("matrix.yaml", " EXTRA: 10,", "");
    prints(&project, "sum 85");
    project.edit("CMakeLists.txt", "EXTRA 0", "EXTRA 2");
    prints(&project, "sum 87");
    assert_eq!(compiles(), 7);
}

#[test]
#[ignore = "slow: configures several CMake trees"]
fn a_new_arch_list_or_flag_gets_a_fresh_tree() {
    let project = hip();
    project.archive(&[]);
    project.edit("matrix.yaml", "[gfx942]", "[gfx90a]");
    project.run(&["build"]).ok().says(&["since the arch list changed"]);
    project.edit("matrix.yaml", "'22'", "'22', flags: -Dck_kernel=renamed");
    let built = project.run(&["build", "--json"]).ok().says(&["since a flag changed"]).json();
    let archive = built["packages"][0]["archive"].as_str().unwrap();
    let library = member(archive.as_ref(), "lib/libkernels.so");
    assert!(contains(&library, "renamed") && !contains(&library, "gfx942"));
}

#[test]
#[ignore = "needs Debian 12's hipcc"]
fn the_hip_language_builds_with_hipccs_clang_and_sees_new_bitcode() {
    let matrix = "engine: { cmake: {} }
toolchains: { rocm: { kind: rocm, path: /usr/bin/hipcc } }
bundle: { hip_runtime: system }
variants: { v: { backend: hip, archs: [gfx1030, gfx906] } }
";
    let lists = "enable_language(HIP)\nadd_library(kernels SHARED k.hip)\ninstall(TARGETS kernels)";
    let project = project("project", matrix, lists);
    project.write(
        "k.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k(float* x) { x[threadIdx.x] = 1; }",
    );
    let bitcode = project.dir.join("bitcode");
    run("cp", &["-r", "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", bitcode.to_str().unwrap()]);
    let project = project.env("DEVICE_LIB_PATH", &bitcode);
    let built = project.json(&["build"]);
    assert_eq!(crate::harness::words(&built["packages"][0]["archs"]), "gfx906 gfx1030");

    project.write("bitcode/ockl.bc", "damaged");
    project.run(&["build"]).fails(&["since toolchain `rocm` changed", "cannot configure"]);
}

#[test]
#[ignore = "slow: builds with CMake"]
fn a_header_that_git_does_not_track_makes_the_package_dirty() {
    let project = cpu("");
    let is_dirty = || manifest(&project.archive(&[]))["dirty"] == true;
    project.shell(COMMIT).write("notes.txt", "");
    assert!(!is_dirty());
    project.shell("git rm -q --cached include/gain.h; git -c user.name=a -c user.email=a@example.com commit -qm b");
    assert!(is_dirty());
}
