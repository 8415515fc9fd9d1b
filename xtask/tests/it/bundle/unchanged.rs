//! Vendors' libraries that may be shipped only as they came.

use std::fs;

use super::LINUX;
use crate::harness::{Project, member};
use crate::sdk::{elf, hip, prebuilt};

const CUBLAS: &str = "lib/libcublas.so.12";
const CUBLAS_LT: &str = "lib/libcublasLt.so.12";

/// The search paths that a vendor's library may come with: none, a right one, and two of no use.
const SEARCH_PATHS: [&str; 4] = [
    "-Wl,--enable-new-dtags",
    "-Wl,--enable-new-dtags,-rpath,$ORIGIN:$ORIGIN/../../cublas/lib",
    "-Wl,--enable-new-dtags,-rpath,/opt/vendor/lib",
    "-Wl,--disable-new-dtags,-rpath,/opt/vendor/lib",
];

/// An SDK whose cuBLAS imports its cuBLASLt, and a smoke test that needs an answer from both.
fn with_cublas(search_path: &str, bundle: &str) -> Project {
    let project = prebuilt(LINUX, "gfx1030", &format!("bundle: {{ {bundle} }}"));
    project.edit("matrix.yaml", "prebuilt: out", "prebuilt: out, smoke: { expect: 'sum 42' }");
    let (cublas, lt) = (format!("sdk/{CUBLAS}"), format!("sdk/{CUBLAS_LT}"));
    elf(&project, &lt, "int lt(void) { return 40; }", &[search_path]);
    elf(&project, &cublas, "int lt(void); int sum(void) { return lt() + 2; }", &[&lt, search_path]);
    project
}

/// Links a file against cuBLAS alone, with a `RUNPATH` that is right for the package already.
fn link_with_cublas(project: &Project, output: &str, source: &str) {
    let runpath = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib,-rpath-link,sdk/lib";
    elf(project, output, source, &[&format!("sdk/{CUBLAS}"), runpath]);
}

fn engine_source(project: &Project, sum: &str) -> String {
    let head = "#include <dlfcn.h>\n#include <stdio.h>\nint sum(void);\n";
    format!("{}{head}int main(void) {{ printf(\"sum %d\", {sum}); }}", hip(project, "gfx1030"))
}

fn call_in(library: &str, function: &str) -> String {
    format!("((int (*)(void)) dlsym(dlopen(\"{library}\", RTLD_NOW), \"{function}\"))()")
}

#[track_caller]
fn assert_runs_with_the_vendors_bytes(project: &Project) {
    let built = &project.json(&["build"])["packages"][0];
    assert_eq!(built["smoke"]["passed"], true);
    let archive = built["archive"].as_str().unwrap();
    for library in [CUBLAS, CUBLAS_LT] {
        let original = fs::read(project.dir.join("sdk").join(library)).unwrap();
        assert!(member(archive.as_ref(), library) == original, "{library} was changed");
    }
    project.run(&["audit", archive]).ok();
}

#[test]
fn a_vendors_library_keeps_its_bytes_when_the_program_imports_it() {
    for search_path in SEARCH_PATHS {
        let project = with_cublas(search_path, "");
        link_with_cublas(&project, "out/engine", &engine_source(&project, "sum()"));
        assert_runs_with_the_vendors_bytes(&project);
    }
}

#[test]
fn a_vendors_library_keeps_its_bytes_when_a_plug_in_imports_it() {
    for search_path in SEARCH_PATHS {
        let project = with_cublas(search_path, "");
        link_with_cublas(
            &project,
            "out/plug.so",
            "int sum(void); int plug(void) { return sum(); }",
        );
        elf(&project, "out/engine", &engine_source(&project, &call_in("./plug.so", "plug")), &[]);
        assert_runs_with_the_vendors_bytes(&project);
    }
}

#[test]
fn a_vendors_library_keeps_its_bytes_when_it_is_opened_by_name() {
    for search_path in SEARCH_PATHS {
        let project = with_cublas(search_path, "libraries: cublas");
        let source = engine_source(&project, &call_in("libcublas.so.12", "sum"));
        elf(&project, "out/engine", &source, &[]);
        assert_runs_with_the_vendors_bytes(&project);
    }
}

#[test]
fn a_hook_may_not_change_a_vendors_library() {
    let project = with_cublas(SEARCH_PATHS[1], "hook: ./sign");
    link_with_cublas(&project, "out/engine", &engine_source(&project, "sum()"));
    project.script("sign", &format!("echo signed >> \"$FATSHIP_STAGE/{CUBLAS}\""));
    project.run(&["build"]).fails(&["lib/libcublas.so.12 was changed after staging", "licence"]);
}
