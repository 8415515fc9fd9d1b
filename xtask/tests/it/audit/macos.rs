//! What dyld refuses, and the oldest macOS that a package runs on.

use std::fs;

use super::{audit, findings, patch};
use crate::harness::{Project, manifest};
use crate::sdk::{MAIN, foreign};

const F: &str = "int f(void) { return 1; }";
const CALLS_F: &str = "int f(void); int main(void) { return f(); }";

fn link(project: &Project, output: &str, macos: &str, source: &str, args: &[&str]) {
    let name = format!("-Wl,-dylib,-install_name,@rpath/{}", output.rsplit('/').next().unwrap());
    let library = if output.ends_with(".dylib") { &[name.as_str()][..] } else { &[] };
    let args = [&["-Wl,-fixup_chains"], library, args].concat();
    foreign(project, &format!("arm64-apple-macos{macos}"), output, source, &args);
}

/// The header of a Metal library for this major version of macOS.
fn metal_library(macos: u8) -> Vec<u8> {
    let header = [b"MTLB\x01\x80\x02\0\x07\0\0\x81", &[macos, 0, 0, 0][..], &64u64.to_le_bytes()];
    [header.concat(), vec![0; 40]].concat()
}

#[test]
fn the_newest_file_sets_the_floor_which_reaches_the_feed_and_pick() {
    let project = Project::new(
        "engine: { prebuilt: out }\nvariants: { v: { backend: metal, platforms: macos-arm64 } }\n",
    );
    link(&project, "out/libk.dylib", "26.0", F, &[]);
    link(&project, "out/engine", "13.3", CALLS_F, &["out/libk.dylib", "-Wl,-rpath,@loader_path"]);
    assert_eq!(project.json(&["audit", "out"])["min_macos"], "26.0");
    assert!(audit(&project).ok().stdout.contains("macOS 26.0"));
    assert_eq!(findings(&project, &["out", "--macos", "14"]), ["floor libk.dylib"]);
    assert_eq!(manifest(&project.archive(&["--all"]))["min_macos"], "26.0");

    project.run(&["keygen", "--no-password", "--out", "k"]).ok();
    project.run(&["release", "--all", "--to", "site", "--key", "k/fatship.key"]).ok();
    let pick = |macos| {
        let feed = ["pick", "--feed", "site", "--key", "k/fatship.pub"];
        project.run(&[&feed[..], &["--platform", "macos-arm64", "--macos", macos]].concat())
    };
    pick("15.5").fails(&["it needs macOS 26.0, and this PC has 15.5"]);
    pick("26.1").ok();
    for page in ["site/support-1.md", "site/support-1.html"] {
        assert!(project.read(page).contains("needs macOS 26.0"), "{page}");
    }

    project.edit("matrix.yaml", "variants:", "floors: { macos: 14 }\nvariants:");
    let build = project.run(&["build", "--all"]);
    build.fails(&["libk.dylib needs macOS 26.0, above the floor of 14"]);
}

#[test]
fn the_oldest_metal_library_is_a_floor_too() {
    let project = Project::new("");
    link(&project, "out/engine", "13.3", MAIN, &[]);
    project.write("out/a.metallib", metal_library(15)).write("out/b.metallib", metal_library(26));
    assert_eq!(project.json(&["audit", "out"])["min_macos"], "15.0");
    let run = project.run(&["audit", "out", "--macos", "14"]);
    run.fails(&["a.metallib has Metal code for macOS 15.0"]);
}

#[test]
fn inspect_lists_metal_code_in_a_file_of_its_own_and_in_a_program() {
    let project = Project::new("");
    project.write("out/default.metallib", metal_library(14)).write("source.metal", "kernel");
    let source = r#"__asm__(".section __TEXT,metal\n.incbin \"out/default.metallib\"\n"
        ".section __DATA,__ggml_metallib\n.incbin \"source.metal\"\n.text");"#;
    link(&project, "out/libk.dylib", "14.0", source, &[]);
    let listing = project.run(&["inspect", "out"]).ok().stdout;
    for text in ["3 images in 2 of 2 files", "Metal code", "macOS 14.0"] {
        assert!(listing.contains(text), "{listing}");
    }
    let foreign = project.json(&["inspect", "out"])["foreign"].as_array().unwrap().clone();
    let targets: Vec<_> = foreign.iter().map(|image| image["target"].as_str().unwrap()).collect();
    assert_eq!(targets, ["metallib", "metallib", "metal-source"]);
}

#[test]
fn a_file_must_be_signed_and_unchanged_since() {
    let project = Project::new("");
    link(&project, "out/libk.dylib", "14.0", F, &["-Wl,-no_adhoc_codesign"]);
    audit(&project).fails(&["libk.dylib has no code signature", "codesign"]);
    link(&project, "out/libk.dylib", "14.0", F, &[]);
    audit(&project).ok();
    patch(&project, "out/libk.dylib", 8000, b"changed");
    audit(&project).fails(&["libk.dylib was changed after it was signed"]);
}

#[test]
fn load_commands_that_dyld_refuses_are_found() {
    let project = Project::new("");
    link(&project, "out/libk.dylib", "14.0", F, &["-Wl,-no_uuid"]);
    audit(&project).fails(&["lacks an LC_UUID command"]);

    foreign(&project, "arm64-apple-ios17.0", "out/libk.dylib", F, &["-Wl,-dylib"]);
    audit(&project).fails(&["is marked as built for another operating system"]);

    // The linker drops a repeated rpath, so the second is renamed afterwards, as bundlers do.
    link(
        &project,
        "out/libk.dylib",
        "14.0",
        F,
        &["-Wl,-rpath,@loader_path/a,-rpath,@loader_path/b"],
    );
    let bytes = fs::read(project.dir.join("out/libk.dylib")).unwrap();
    let second = bytes.windows(6).position(|window| window == b"path/b").unwrap();
    patch(&project, "out/libk.dylib", second, b"path/a");
    audit(&project).fails(&["has the rpath `@loader_path/a` twice"]);
}

#[test]
fn a_universal_binary_is_its_part_for_apple_silicon() {
    let project = Project::new("");
    link(&project, "out/engine", "13.3", MAIN, &[]);
    link(&project, "arm.dylib", "15.0", F, &[]);
    foreign(&project, "x86_64-apple-macos12.0", "intel.dylib", F, &["-Wl,-dylib"]);
    let universal = |parts: &[&str]| {
        let mut table = vec![0xcafe_babe, parts.len() as u32];
        let mut body = Vec::new();
        for part in parts {
            let bytes = fs::read(project.dir.join(part)).unwrap();
            let cpu = u32::from_le_bytes(bytes[4..8].try_into().unwrap());
            table.extend([cpu, 0, 64 + body.len() as u32, bytes.len() as u32, 0]);
            body.extend(bytes);
        }
        table.resize(16, 0);
        let table: Vec<u8> = table.into_iter().flat_map(u32::to_be_bytes).collect();
        project.write("out/libk.dylib", [table, body].concat());
    };
    universal(&["intel.dylib", "arm.dylib"]);
    assert_eq!(project.json(&["audit", "out"])["min_macos"], "15.0");
    universal(&["intel.dylib"]);
    assert_eq!(findings(&project, &["out"]), ["wrong-platform libk.dylib"]);
}

#[test]
fn a_library_must_be_there_with_its_symbols_unless_it_is_weak() {
    let project = Project::new("");
    link(&project, "out/lib/libk.dylib", "14.0", F, &[]);
    let rpath = "-Wl,-rpath,@executable_path/lib";
    link(&project, "out/engine", "14.0", CALLS_F, &["out/lib/libk.dylib", rpath]);
    link(&project, "weak", "14.0", CALLS_F, &["-Wl,-weak_library,out/lib/libk.dylib", rpath]);
    audit(&project).ok();
    link(&project, "out/lib/libk.dylib", "14.0", "int g(void) { return 1; }", &[]);
    audit(&project).fails(&["engine imports the symbol `_f`, which lib/libk.dylib lacks"]);
    fs::remove_file(project.dir.join("out/lib/libk.dylib")).unwrap();
    assert_eq!(findings(&project, &["out"]), ["unresolved-import engine"]);
    fs::rename(project.dir.join("weak"), project.dir.join("out/engine")).unwrap();
    audit(&project).ok().says(&["uses @rpath/libk.dylib if the PC has it"]);
}

#[test]
fn a_library_inherits_the_rpath_of_whatever_loads_it() {
    let project = Project::new("");
    link(&project, "out/lib/libinner.dylib", "14.0", F, &[]);
    link(&project, "out/lib/libouter.dylib", "14.0", "", &["out/lib/libinner.dylib"]);
    audit(&project).ok();
    let args = ["-Wl,-bundle", "out/lib/libouter.dylib", "-Wl,-rpath,@loader_path/lib"];
    link(&project, "out/module.so", "14.0", "", &args);
    audit(&project).ok();
    // Python opens a module by its path, so no rpath comes with that.
    let args = ["-Wl,-dylib,-install_name,@rpath/beside.so", "out/lib/libinner.dylib"];
    link(&project, "out/lib/beside.so", "14.0", "", &args);
    assert_eq!(findings(&project, &["out"]), ["unresolved-import lib/beside.so"]);
}

#[test]
fn apples_runtime_is_found_only_through_an_rpath_into_the_system() {
    let project = Project::new("");
    link(&project, "libswiftCore.dylib", "13.3", F, &[]);
    link(&project, "out/engine", "13.3", CALLS_F, &["libswiftCore.dylib"]);
    assert_eq!(findings(&project, &["out"]), ["unresolved-import engine"]);
    let args = ["libswiftCore.dylib", "-Wl,-rpath,/usr/lib/swift"];
    link(&project, "out/engine", "13.3", CALLS_F, &args);
    audit(&project).ok();
}

#[test]
fn a_library_that_is_imported_twice_is_found() {
    let project = Project::new("");
    link(&project, "out/liba.dylib", "15.0", F, &[]);
    link(&project, "out/libb.dylib", "15.0", "", &[]);
    let args = ["out/liba.dylib", "out/libb.dylib", "-Wl,-rpath,@loader_path"];
    link(&project, "out/engine", "15.0", CALLS_F, &args);
    audit(&project).ok();
    let bytes = fs::read(project.dir.join("out/engine")).unwrap();
    let name = bytes.windows(10).position(|window| window == b"libb.dylib").unwrap();
    patch(&project, "out/engine", name, b"liba");
    audit(&project).fails(&["engine imports @rpath/liba.dylib twice"]);
}
