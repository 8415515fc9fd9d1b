//! What a user is told when the matrix or the project is wrong.

use super::{cpu, hip};
use crate::harness::Project;

#[test]
fn invalid_cmake_keys_are_refused() {
    let hash = "0".repeat(64);
    for (keys, words) in [
        ("defines: { GPU_TARGETS: gfx1030 }", "behind the plan's back"),
        ("defines: { -DX: 1 }", "not the name of a CMake variable"),
        ("targets: -j9", "not the name of a target"),
        ("files: ../secret", "leads out of its folder"),
        ("source: { url: a.zip, sha256: abc }", "`abc` is not a SHA-256"),
        ("source: { url: a.zip }", "has no `sha256`"),
        (&format!("source: {{ sha256: '{hash}' }}"), "one of `url`, `pip` and `git`"),
        (&format!("source: {{ pip: demo, sha256: '{hash}' }}"), "write NAME==VERSION"),
        (&format!("source: {{ url: a, sha256: '{hash}', path: .. }}"), "leads out of the source"),
    ] {
        cpu(keys).run(&["plan"]).fails(&[words, "matrix.yaml:3"]);
    }
    let project = hip();
    project.edit("matrix.yaml", "cmake: {}", "cmake: { defines: { USE_CK: ON } }");
    project.run(&["plan"]).fails(&["`USE_CK` is set by the plan"]);
    Project::new("engine: { cmake: {} }\nvariants: { v: { backend: hip, archs: gfx1030 } }")
        .run(&["plan"])
        .fails(&["variant `v` has no toolchain", "matrix.yaml:4"]);
    Project::new("variants: { v: { backend: cpu, cmake: { targets: a } } }")
        .run(&["plan"])
        .fails(&["the engine is not built with CMake"]);
    cpu("source: k").run(&["build"]).fails(&["k has no CMakeLists.txt"]);
    cpu("source: nowhere").run(&["build"]).fails(&["there is no folder `nowhere`"]);
}

#[test]
fn the_builders_cpu_is_refused_before_anything_is_compiled() {
    cpu("defines: { CMAKE_C_FLAGS: -O2 -march=native }").run(&["plan"]).fails(&["builder's CPU"]);

    // The builder's own flags never reach the build.
    let project = cpu("").env("CFLAGS", "-march=native");
    let option = "option(NATIVE \"\" ON)\nif(NATIVE)\nadd_compile_options(-march=native)\nendif()\nadd_executable";
    project.edit("CMakeLists.txt", "add_executable", option);
    let run =
        project.run(&["build"]).fails(&["main.c was compiled with -march=native", "`defines`"]);
    assert!(!run.stderr.contains("Building"), "{}", run.stderr);
    project.edit("matrix.yaml", "cmake: { ", "cmake: { defines: { NATIVE: OFF }");
    project.run(&["build"]).ok();
}

#[test]
fn a_failure_shows_its_first_error_and_the_log() {
    let project = cpu("targets: demo, files: demo");
    let main = project.read("main.c");
    project.write("main.c", "#warning harmless\nint main(void) { return missing; }\n");
    let run = project.run(&["build"]).fails(&["does not build", "main.c:2:", "missing"]);
    assert!(!run.stderr.contains("harmless") && !run.stderr.contains("panicked"), "{}", run.stderr);
    let log = run.stderr.rsplit("the whole log is ").next().unwrap().trim();
    assert!(std::fs::read_to_string(log).unwrap().contains("harmless"));

    project.write("main.c", "int absent(void);\nint main(void) { return absent(); }\n");
    project.run(&["build"]).fails(&["undefined reference to `absent'"]);
    project.write("main.c", main).edit("matrix.yaml", "files: demo", "files: [demo, '*.so']");
    project.run(&["build"]).fails(&["`*.so` matches nothing", "matrix.yaml:3"]);
    project.edit("matrix.yaml", "targets: demo", "targets: [demo, dmeo]");
    project.run(&["build"]).fails(&["has no target `dmeo`", "matrix.yaml:3"]);
    project.edit("CMakeLists.txt", "install(", "message(FATAL_ERROR \"needs ROCm 9\")\ninstall(");
    project.run(&["build"]).fails(&[
        "cannot configure",
        "CMakeLists.txt:4",
        "needs ROCm 9",
        "`defines`",
    ]);
    assert_eq!(project.dist(), [""; 0]);
}

#[test]
#[ignore = "slow: builds with CMake and nvcc"]
fn an_engine_that_calls_nvml_is_told_the_fix_and_then_starts_with_its_stub() {
    let matrix = "engine: { cmake: {}, smoke: { expect: started } }
toolchains: { cuda: { kind: cuda, version: '12.9' } }
variants: { v: { backend: cuda, archs: sm_86 } }
";
    let lists = "enable_language(CUDA)
add_executable(demo main.cu)
target_link_libraries(demo nvidia-ml)
install(TARGETS demo)
";
    let source = "#include <cstdio>
#include <nvml.h>
__global__ void kernel(float* x) { *x = 1; }
int main(int argc, char**) { std::puts(\"started\"); return argc > 1 ? nvmlInit() : 0; }
";
    let project = super::project("project", matrix, lists);
    project.write("main.cu", source);
    project.run(&["build"]).fails(&["nvml.h", "add cuda to the `libraries` of toolchain `cuda`"]);
    project.edit("matrix.yaml", "'12.9'", "'12.9', libraries: cuda");
    assert_eq!(project.json(&["build"])["packages"][0]["smoke"]["passed"], true);
}

#[test]
fn a_killed_compiler_is_reported_as_out_of_memory() {
    let project = cpu("defines: { CMAKE_C_COMPILER: '{matrix}/cc' }");
    project.script("cc", "case \"$*\" in *main.c*) kill -9 $$;; esac\nexec cc \"$@\"");
    project.run(&["build", "--jobs", "1"]).fails(&["memory ran out", "1 ran at once"]);
}
