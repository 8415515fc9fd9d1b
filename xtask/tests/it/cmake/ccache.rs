//! Host code and nvcc's objects are compiled once for all of an engine's packages.

use std::fs;

use super::{PROGRAM, project};
use crate::harness::{Project, member};

const MATRIX: &str = "engine: { cmake: { defines: { CMAKE_C_COMPILER: '{matrix}/gcc' } } }
variants: { one: { backend: cpu }, two: { backend: cpu } }
";

/// Makes a script that notes each real compile of a source in the file `count`.
fn counting(project: &Project, script: &str, source: &str, compiler: &str) {
    let count = project.dir.join("count").display().to_string();
    let note = format!("case \"$*\" in *' -E '*|'-E '*) ;; *{source}) echo >>'{count}';; esac");
    project.script(script, &format!("{note}\nexec '{compiler}' \"$@\""));
}

/// Two packages of one program, which includes a header from its build tree.
fn two_packages() -> Project {
    let lists = format!(
        "file(CONFIGURE OUTPUT made.h CONTENT \"\")\ninclude_directories(early ${{CMAKE_BINARY_DIR}})\n{PROGRAM}"
    );
    let project = project("project", MATRIX, &lists).env("FATSHIP_LAUNCH_CACHER", "");
    project.edit("main.c", "int main", "#include <made.h>\nint main").write("early/.keep", "");
    counting(&project, "gcc", "main.c", "gcc");
    project
}

#[test]
#[ignore = "slow: installs ccache"]
fn packages_share_their_host_code_and_a_header_that_comes_first_is_noticed() {
    let project = two_packages();
    let program = || member(&project.archive(&["--variant", "one", "--locked"]), "bin/demo");
    project.run(&["build", "--locked"]).ok();
    assert_eq!(project.read("count").len(), 1);
    let first = program();

    project.write("early/made.h", "#undef GAIN\n#define GAIN 5\n");
    fs::remove_dir_all(project.cache().join("cmake")).unwrap();
    assert!(program() != first);

    assert!(project.json(&["cache"])["parts"]["compiled"].as_u64() > Some(0));
    project.run(&["cache", "prune", "--to", "0"]).ok();
    program();
    assert_eq!(project.read("count").len(), 3);
}

#[test]
#[ignore = "slow: builds with CMake"]
fn a_lock_without_ccache_still_builds() {
    let project = two_packages().env("PATH", "/usr/bin:/bin");
    project.edit("fatship.lock", "\"ccache-4\"", "\"other\"");
    let built = project.run(&["build", "--variant", "one", "--locked"]).ok();
    let has_own = std::path::Path::new("/usr/bin/ccache").exists();
    assert_eq!(built.stderr.contains("compiled without ccache"), !has_own, "{}", built.stderr);
}

#[test]
#[ignore = "slow: compiles with nvcc"]
fn packages_share_nvccs_objects() {
    let matrix = "engine: { cmake: {} }
toolchains: { cuda: { kind: cuda, version: '13.0' } }
variants: { one: { backend: cuda, archs: [sm_86] }, two: { backend: cuda, archs: [sm_86] } }
";
    let lists =
        "enable_language(CUDA)\nadd_library(kernels SHARED k.cu)\ninstall(TARGETS kernels)\n";
    let project = project("project", matrix, lists).env("FATSHIP_LAUNCH_CACHER", "");
    let log = project.dir.join("ccache.log");
    let project = project.env("CCACHE_STATSLOG", log);
    // nvcc's preprocessed text leaves this out.
    project.write(
        "k.cu",
        "__global__ void k(float* x) { *x = 1; }\n#ifndef __CUDA_ARCH__\nint host = 1;\n#endif\n",
    );
    let count = |word| project.read("ccache.log").lines().filter(|line| *line == word).count();
    project.run(&["build"]).ok();
    assert_eq!([count("cache_miss"), count("direct_cache_hit")], [1, 1]);
    project.edit("k.cu", "host = 1", "host = 2").run(&["build", "--variant", "one"]).ok();
    assert_eq!(count("cache_miss"), 2);
}

#[test]
#[ignore = "slow: builds with CMake four times"]
fn the_shared_cache_holds_ccaches_entries_too() {
    let store = tempfile::tempdir().unwrap();
    let mut project = two_packages().env("FATSHIP_REMOTE_CACHE", store.path());
    for (may_write, compiles) in [("0", 1), ("1", 2), ("0", 2)] {
        project = project.env("FATSHIP_REMOTE_CACHE_WRITE", may_write);
        project.run(&["build", "--variant", "one", "--locked"]).ok();
        assert_eq!(project.read("count").len(), compiles, "{may_write}");
        fs::remove_dir_all(project.cache()).unwrap();
    }
    let damage =
        format!("for file in '{}'/cas/*; do echo >> \"$file\"; done", store.path().display());
    let built = project.shell(&damage).run(&["build", "--variant", "one", "--locked"]);
    built.ok().says(&["has a damaged entry"]);
    assert_eq!(project.read("count").len(), 3);
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn a_macro_in_one_of_clangs_pragmas_is_noticed() {
    let matrix = "engine: { cmake: { defines: { CMAKE_C_COMPILER: clang-22 } } }
variants:
  one: { backend: cpu, cmake: { defines: { CMAKE_C_FLAGS: -DN=1 } } }
  two: { backend: cpu, cmake: { defines: { CMAKE_C_FLAGS: -DN=8 } } }
";
    let project = project("project", matrix, PROGRAM).env("FATSHIP_LAUNCH_CACHER", "");
    let source = "#pragma pack(push, N)\nstruct S { char c; double d; };\n#pragma pack(pop)\nint size = sizeof(struct S);\nint main(void) { return 0; }\n";
    project.write("main.c", source);
    let program =
        |variant| member(&project.archive(&["--variant", variant, "--locked"]), "bin/demo");
    assert!(program("one") != program("two"));
}
