//! What a CMake build puts into a package.

use super::{cpu, files, project};
use crate::harness::{manifest, member, run};

#[test]
fn named_files_ship_with_their_libraries_and_another_program_tests_them() {
    let matrix = r#"engine:
  cmake:
    targets: server
    files: [{ from: server, to: bin }, 'lib*.so*']
    program: bin/server
    defines: { WORD: engine, CMAKE_C_FLAGS: -DTWO=2 }
    backends: { cpu: { defines: { WORD: backend }, targets: check, files: check }, hip: { targets: absent } }
  smoke: { program: check, expect: 'cpu-v 42' }
bundle: { licenses: COPYING }
variants: { v: { backend: cpu, cmake: { defines: { WORD: '{backend}-{variant}' } } } }
"#;
    let lists = r#"add_library(sum SHARED sum.c)
set_target_properties(sum PROPERTIES VERSION 1.2 SOVERSION 1)
add_executable(server main.c)
add_executable(check check.c)
target_compile_definitions(check PRIVATE "WORD=\"${WORD}\"")
target_link_libraries(check sum)
add_executable(unwanted broken.c)
"#;
    let project = project("a b 测试 é", matrix, lists);
    let check =
        "#include <stdio.h>\nint sum(void);\nint main(void) { printf(WORD \" %d\", sum()); }";
    project.write("sum.c", "int sum(void) { return 21 * TWO; }").write("check.c", check);
    project.write("broken.c", "?").write("COPYING", "terms");

    let built = project.json(&["build"]);
    assert_eq!(built["packages"][0]["smoke"]["evidence"], "verified");
    let archive = built["packages"][0]["archive"].as_str().unwrap();
    assert_eq!(files(archive.as_ref()), "bin/server check libsum.so.1 licenses/demo/COPYING");
    assert_eq!(manifest(archive.as_ref())["engine"]["path"], "bin/server");
    assert_eq!(project.json(&["build"])["packages"][0]["unchanged"], true);

    project.edit("matrix.yaml", "program: check", "program: chek");
    project.run(&["build"]).fails(&["has no `chek`", "ships only: bin/server, check"]);
    std::fs::remove_dir_all(project.cache()).unwrap();
    project.run(&["smoke", archive]).ok();
}

#[test]
fn glibc_is_measured_and_a_declared_floor_is_kept() {
    let project = cpu("");
    let archive = project.archive(&[]);
    let program = project.write("demo", member(&archive, "bin/demo")).dir.join("demo");
    let floor = manifest(&archive)["floors"]["glibc"].as_str().unwrap().to_owned();
    assert!(
        run("readelf", &["-V", program.to_str().unwrap()]).contains(&format!("GLIBC_{floor} "))
    );
    project.run(&["audit", archive.to_str().unwrap()]).ok();
    // A compiler that the matrix names is kept, and so is the floor.
    project.edit("matrix.yaml", "variants:", "floors: { glibc: '2.1' }\nvariants:");
    project.edit("matrix.yaml", "cmake: { ", "cmake: { defines: { CMAKE_C_COMPILER: cc }");
    project.run(&["build"]).fails(&["bin/demo", &floor]);
}

#[test]
#[ignore = "slow: installs the locked CMake"]
fn the_locked_cmake_gives_the_same_bytes_in_any_folder() {
    let bytes = |_| {
        let project = cpu("");
        project.edit("main.c", "\"sum", "__FILE__ \" sum");
        let run = project.run(&["build", "--locked", "--json"]).ok().says(&["with CMake 4."]);
        std::fs::read(run.json()["packages"][0]["archive"].as_str().unwrap()).unwrap()
    };
    let [one, other] = [1, 2].map(bytes);
    assert!(one == other);
}

#[test]
#[ignore = "slow: installs the locked CMake"]
fn cmake_is_installed_if_the_machines_will_not_do() {
    let project = cpu("");
    project.script("old/cmake", "echo cmake version 3.10.2");
    let path = format!("{}/old:{}", project.dir.display(), std::env::var("PATH").unwrap());
    let project = project.env("PATH", path);
    project.run(&["build"]).ok().says(&["with CMake 4."]);
    let project = project.env("FATSHIP_TOOLCHAINS", "none");
    project.run(&["build", "--offline"]).fails(&["cmake 3.10.2 is older than 3.21", "--offline"]);
}
