//! Metal packages: built with Xcode, and planned, signed and listed elsewhere.
//!
//! Xcode runs only on a Mac. Here scripts answer as its tools do, and the real clang and lld make
//! the Mach-O files, so only Apple's Metal compiler is never run.

use std::fs;

use super::candidates;
use crate::harness::{Project, clang, manifest, member, named};

const MAC: &str = "macos-arm64-metal-apple";
const MATRIX: &str = "engine: { cmake: { defines: {} }, smoke: { expect: hello } }
toolchains: { xcode: { kind: xcode, version: '16' } }
variants:
  apple: { backend: metal, platforms: macos-arm64 }
  plain: { backend: cpu }
";

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.21)
project(demo C CXX)
add_executable(demo main.c)
install(TARGETS demo)
if(APPLE)
  add_library(shaders SHARED shaders.cpp)
  target_link_libraries(demo shaders)
  execute_process(COMMAND xcrun --sdk macosx metal -o default.metallib COMMAND_ERROR_IS_FATAL ANY)
  install(TARGETS shaders)
  install(FILES ${CMAKE_BINARY_DIR}/default.metallib DESTINATION bin)
endif()
"#;

const MAIN: &str = "int puts(const char*);
int main(void) {
#ifndef __APPLE__
  puts(\"hello\");
#endif
}
";

/// Settings that make CMake on Linux build as on a Mac that has no C library.
const CROSS: &str = "set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 23.0.0)
set(CMAKE_INSTALL_NAME_TOOL /bin/false)
";

fn project() -> Project {
    let project = Project::new(MATRIX);
    project.write("CMakeLists.txt", LISTS).write("main.c", MAIN).write("shaders.cpp", "int n;");
    project
}

/// A project on a machine whose Xcode has this version.
fn with_xcode(version: &str) -> Project {
    let project = project();
    let cross = "defines: { CMAKE_TOOLCHAIN_FILE: '{matrix}/cross.cmake' }";
    project.edit("matrix.yaml", "defines: {}", cross).write("cross.cmake", CROSS);
    let developer = "Xcode.app/Contents/Developer";
    project.script(&format!("{developer}/usr/bin/xcodebuild"), &format!("echo 'Xcode {version}'"));
    project.write(&format!("{developer}/MacOSX.sdk/usr/include/none.h"), "");
    let flags = "-target arm64-apple-macos -nostdlib -fuse-ld=lld -Qunused-arguments";
    for name in ["clang", "clang++"] {
        let real = format!("exec '{}' {flags} \"$@\"", clang().display());
        project.script(&format!("{developer}/usr/bin/{name}"), &real);
    }
    project.script(
        "tools/xcrun",
        r#"case "$3 $4" in
"--find clang") echo "$DEVELOPER_DIR/usr/bin/clang";;
--show-sdk-path*) echo "$DEVELOPER_DIR/MacOSX.sdk";;
"metal --version") [ ! -e "$DEVELOPER_DIR/no-metal" ] && echo "Apple metal version 32023";;
"metal -o") echo "$DEVELOPER_DIR" >"$5";;
esac"#,
    );
    project.script("tools/sw_vers", "echo 14.5");
    let path = format!("{}/tools:{}", project.dir.display(), std::env::var("PATH").unwrap());
    let app = project.dir.join("Xcode.app");
    project.env("PATH", path).env("DEVELOPER_DIR", app)
}

#[test]
fn an_xcode_that_is_old_or_has_no_metal_is_refused() {
    let reason =
        |project: &Project| candidates(project, &[])[0]["reason"].as_str().unwrap().to_owned();
    assert_eq!(reason(&with_xcode("15.4")), "Xcode 15.4 is not version 16");
    let project = with_xcode("26.0");
    assert_eq!(reason(&project), "the best fit on this machine");
    project.write("Xcode.app/Contents/Developer/no-metal", "");
    assert!(reason(&project).contains("run `xcodebuild -downloadComponent MetalToolchain`"));
}

#[test]
#[ignore = "needs CMake and Ninja"]
fn a_package_from_a_mac_is_signed_and_listed_with_those_built_here() {
    let mac = with_xcode("16.2");
    let archive = mac.archive(&["--variant", "apple"]);
    assert_eq!(manifest(&archive)["toolchains"][0]["compiler"], "Xcode 16.2");
    assert!(member(&archive, "bin/default.metallib").ends_with(b"Contents/Developer\n"));
    assert!(member(&archive, "lib/libshaders.dylib").starts_with(b"\xcf\xfa\xed\xfe"));

    let here = project();
    assert_eq!(named(&here.json(&["plan"])["packages"], MAC)["toolchain"], "xcode");
    assert_eq!(named(&here.json(&["ci", "matrix"])["jobs"], MAC)["host"], "macos-arm64");
    here.run(&["build", "--all"]).ok().says(&[MAC, "needs a macos-arm64 host"]);
    here.run(&["doctor"]).ok();
    here.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    let release = ["release", "--key", "keys/fatship.key", "--to", "site", "--all", "dist"];
    here.run(&release).fails(&[MAC]);

    for file in [archive.with_extension("smoke.json"), archive] {
        fs::copy(&file, here.dir.join("dist").join(file.file_name().unwrap())).unwrap();
    }
    here.run(&release).ok();
    here.run(&["verify", "--key", "keys/fatship.pub", "site"]).ok();
    assert!(here.dir.join(format!("site/1.0.0/demo-1.0.0-{MAC}.zip.minisig")).is_file());
    let pick = ["pick", "--feed", "site", "--key", "keys/fatship.pub", "--platform", "macos-arm64"];
    assert_eq!(here.json(&pick)["package"], MAC);
}
