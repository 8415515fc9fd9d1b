//! ROCm from wheels, with small local indexes whose compiler is the real clang.

use std::fs;
use std::io::{Cursor, Write};

use fatship_packaging::Digest;

use super::{candidates, paths, rocm};
use crate::harness::{Project, Run, member, named};
use crate::sdk::{elf, pe};
use crate::shipping::server::{Fault, Server};

const WHEELS: &str = "wheels: { version: '9.9', index: the index }";
const DATA: &str = "lib/rocblas/library/TensileLibrary_lazy_";
const LINUX: &str = "linux_x86_64";
const WINDOWS: &str = "win_amd64";

/// A project with no lock, on a machine with no ROCm, no Python and no installed toolchains.
fn project(toolchain_keys: &str) -> Project {
    let project = Project::new(&format!(
        "toolchains: {{ rocm: {{ kind: rocm, {toolchain_keys} }} }}
components: {{ core: {{ sources: [k/*.hip], include: [include], libraries: rocblas }} }}
variants: {{ v: {{ backend: hip, archs: [gfx1030, gfx1032] }} }}
"
    ));
    fs::remove_file(project.dir.join("fatship.lock")).unwrap();
    elf(&project, "librocblas.so.5", "", &[]);
    pe(&project, "rocblas.dll", "", &[]);
    let (toolchains, index) = (project.dir.join("tool chains é"), project.dir.join("the index"));
    let project = project.env("FATSHIP_TOOLCHAINS", toolchains).env("PATH", "/nowhere");
    if toolchain_keys == WHEELS {
        project.env("FATSHIP_ROCM_INDEX", "")
    } else {
        project.env("FATSHIP_ROCM_INDEX", index)
    }
}

/// Adds a wheel to the index. Its page gives the hash only for `core`, as indexes differ in that.
fn wheel(project: &Project, name: &str, version: &str, tag: &str, files: &[(&str, &[u8])]) {
    let stem = format!("rocm_sdk_{}-{version}", name.replace('-', "_"));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let metadata = format!("{stem}.dist-info/METADATA");
    for (path, content) in files.iter().chain([&(metadata.as_str(), &b""[..])]) {
        let options = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
        zip.start_file(*path, options).unwrap();
        zip.write_all(content).unwrap();
    }
    let bytes = zip.finish().unwrap().into_inner();
    let (folder, file) =
        (format!("the index/rocm-sdk-{name}"), format!("{stem}-py3-none-{tag}.whl"));
    let hash =
        if name == "core" { format!("#sha256={}", Digest::of(&bytes)) } else { String::new() };
    let page = format!("{folder}/index.html");
    let links = fs::read_to_string(project.dir.join(&page)).unwrap_or_default();
    project.write(&page, format!("{links}<a href=\"{file}{hash}\">{file}</a>\n"));
    project.write(&format!("{folder}/{file}"), bytes);
}

fn devel_tar(links: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, target) in links {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Symlink);
        header.set_size(0);
        tar.append_link(&mut header, format!("_rocm_sdk_devel/{path}"), target).unwrap();
    }
    tar.into_inner().unwrap()
}

/// Adds a version for one system, with device wheels for gfx1030 and gfx1032.
fn publish(project: &Project, version: &str, tag: &str) {
    let clang = format!("#!/bin/sh\n{}\n", rocm::wrapper());
    let library = if tag == LINUX { "lib/librocblas.so.5" } else { "bin/rocblas.dll" };
    let (folder, file) = library.split_once('/').unwrap();
    let content = fs::read(project.dir.join(file)).unwrap();
    let parts = [
        ("core", "lib/llvm/bin/clang", clang.as_bytes()),
        ("core", "lib/llvm/amdgcn/bitcode/ocml.bc", b""),
        ("core", "include/hip/hip_runtime.h", b""),
        ("libraries", library, &content),
    ];
    let places = parts.map(|(name, path, _)| format!("_rocm_sdk_{name}/{path}"));
    let files: Vec<_> = places.iter().zip(parts).map(|(place, part)| (&**place, part.2)).collect();
    wheel(project, "core", version, tag, &files[..3]);
    wheel(project, "libraries", version, tag, &files[3..]);

    let from_devel = |place: &str| "../".repeat(place.matches('/').count()) + place;
    let targets = places.each_ref().map(|place| from_devel(place));
    let links: Vec<_> = parts.iter().zip(&targets).map(|(part, to)| (part.1, &**to)).collect();
    wheel(project, "devel", version, tag, &[("rocm_sdk_devel/_devel.tar", &devel_tar(&links))]);
    for chip in ["gfx1030", "gfx1032"] {
        let path = format!("{folder}/rocblas/library/TensileLibrary_lazy_{chip}.dat");
        let place = format!("_rocm_sdk_libraries/{path}");
        let list =
            serde_json::json!({ "links": [{ "relpath": path, "target": from_devel(&place) }] });
        let (list_place, list) =
            (format!("_rocm_sdk_libraries/.devel_links/{chip}.json"), list.to_string());
        let files = [(&*place, version.as_bytes()), (&list_place, list.as_bytes())];
        wheel(project, &format!("device-{chip}"), version, tag, &files);
    }
}

fn build(project: &Project, archs: &str, flags: &[&str]) -> Run {
    project.run(&[&["build", "--arch", archs], flags].concat())
}

fn forget_installs(project: &Project) {
    fs::remove_dir_all(project.dir.join("tool chains é")).unwrap();
}

#[test]
fn a_dry_run_of_a_release_writes_no_lock_file() {
    let project = project(WHEELS);
    publish(&project, "9.9.0", LINUX);
    project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    let release = ["release", "--to", "site", "--key", "keys/fatship.key", "--arch", "gfx1032"];
    project.run(&[&release[..], &["--dry-run"]].concat()).ok().says(&["Locking"]);
    assert!(!project.dir.join("fatship.lock").exists());
}

#[test]
fn wheels_are_locked_and_installed_and_the_lock_grows_with_the_archs() {
    let project = project(WHEELS);
    publish(&project, "9.9.0", LINUX);
    let archive = project.archive(&["--arch", "gfx1032"]);
    let data = paths(&archive).into_iter().filter(|path| path.starts_with(DATA));
    assert_eq!(data.collect::<Vec<_>>(), [format!("{DATA}gfx1032.dat")]);
    let lock = project.read("fatship.lock");
    assert!(lock.contains("rocm_sdk_device_gfx1032-9.9.0"), "{lock}");
    assert!(!lock.contains("gfx1030") && !lock.contains("index") && !lock.contains("://"));

    build(&project, "gfx1032", &["--locked", "--offline"]).ok().says(&["9.9.0, the locked build"]);
    build(&project, "gfx1030", &["--locked"]).fails(&["fatship.lock has no rocm-9.9-gfx1030"]);
    build(&project, "gfx1030", &["--offline"]).fails(&["--offline was given"]);
    assert_eq!(project.read("fatship.lock"), lock);

    // A new arch gets the locked version, though there is a newer one by now.
    publish(&project, "9.9.1", LINUX);
    let run = build(&project, "gfx1030,gfx1031", &[]).fails(&[
        "no device wheel of ROCm 9.9.0 for gfx1031",
        "has clang of ROCm 9.9.0, whose SDK has no rocblas data for gfx1031",
    ]);
    assert!(!run.stderr.contains("found no compiler"), "{}", run.stderr);
    let archive = project.archive(&["--locked", "--offline"]);
    assert_eq!(member(&archive, &format!("{DATA}gfx1030.dat")), b"9.9.0");

    // Someone else's machine, where the index has other bytes under a locked name.
    forget_installs(&project);
    let wheel =
        "the index/rocm-sdk-device-gfx1030/rocm_sdk_device_gfx1030-9.9.0-py3-none-linux_x86_64.whl";
    project.write(wheel, [fs::read(project.dir.join(wheel)).unwrap(), vec![0]].concat());
    build(&project, "gfx1030", &["--locked"]).fails(&["does not have the hash in fatship.lock"]);
    build(&project, "gfx1032", &["--locked"])
        .ok()
        .says(&["Installing ROCm 9.9.0 for linux-x86_64"]);

    project.run(&["lock", "--update"]).ok();
    let lock = project.read("fatship.lock");
    assert!(lock.contains("rocm_sdk_device_gfx1030-9.9.1") && !lock.contains("9.9.0"), "{lock}");
    assert!(!lock.contains("gfx1031"), "{lock}");
}

#[test]
fn a_lock_that_lists_what_pip_needed_still_installs() {
    let project = project(WHEELS);
    publish(&project, "9.9.0", LINUX);
    project.run(&["lock"]).ok();
    let for_pip = ["rocm-9.9.0.tar.gz", "setuptools-80.9.0-py3-none-any.whl"].map(|file| {
        format!(
            "file = \"{file}\"\nsha256 = \"{}\"\nsize = 1\n\n[[environment.package]]\n",
            "0".repeat(64)
        )
    });
    let core = "file = \"rocm_sdk_core";
    project.edit("fatship.lock", core, &(for_pip.concat() + core));
    forget_installs(&project);
    build(&project, "gfx1032", &["--locked"]).ok().says(&["9.9.0, the locked build"]);
}

#[test]
fn a_bare_rocm_installs_the_current_release_from_a_server_and_says_its_size_first() {
    let project = project("");
    for version in ["9.8.0", "9.9.0", "9.10.0a20261201"] {
        publish(&project, version, LINUX);
    }
    let server = Server::start(project.dir.join("the index"));
    let project = project.env("FATSHIP_ROCM_INDEX", server.url.replace("//", "//me:secret@"));
    let promise = format!("the first build installs it from {}/", server.url);
    assert_eq!(candidates(&project, &[])[0]["reason"], promise);
    assert_eq!(server.requests(), [""; 0]);

    server.fail(Fault::Cut(100), "core-9.9.0-py3-none-linux_x86_64.whl");
    let cut = build(&project, "gfx1032", &[]).fails(&[
        "Installing ROCm 9.9.0 for linux-x86_64 and gfx1032 (",
        " kB)",
        "broke off",
    ]);
    assert!(!cut.stderr.contains("secret"), "{}", cut.stderr);
    server.fail(Fault::None, "");
    build(&project, "gfx1032", &[]).ok().says(&["9.9.0, the locked build"]);
    assert!(!server.requests().iter().any(|request| request.contains("gfx1030")));
    assert!(project.read("fatship.lock").contains("rocm-current-gfx1032"));
}

#[test]
fn a_series_that_has_only_nightlies_takes_the_newest() {
    let project = project("wheels: '9.10'");
    for version in ["9.9.0", "9.10.0a20261201", "9.10.0a20261130"] {
        publish(&project, version, LINUX);
    }
    let archive = project.archive(&["--arch", "gfx1032"]);
    assert_eq!(member(&archive, &format!("{DATA}gfx1032.dat")), b"9.10.0a20261201");
    project.edit("matrix.yaml", "9.10", "9.11");
    build(&project, "gfx1032", &[]).fails(&["no ROCm 9.11", "whose newest is 9.10.0a20261201"]);
}

#[test]
fn a_windows_package_takes_the_newest_version_that_both_systems_have() {
    let project = project("");
    for (version, tag) in [("9.9.0", LINUX), ("9.9.0", WINDOWS), ("9.9.1", LINUX)] {
        publish(&project, version, tag);
    }
    let archive = project.archive(&["--arch", "gfx1032", "--platform", "windows-x86_64"]);
    assert_eq!(member(&archive, "rocblas/library/TensileLibrary_lazy_gfx1032.dat"), b"9.9.0");
    let lock = project.read("fatship.lock");
    assert!(
        lock.contains("rocm-current-windows-gfx1032") && !lock.contains("current-gfx"),
        "{lock}"
    );
}

#[test]
fn a_wheel_whose_link_leads_out_of_the_sdk_is_refused() {
    let project = project("");
    publish(&project, "9.9.0", LINUX);
    fs::remove_dir_all(project.dir.join("the index/rocm-sdk-devel")).unwrap();
    let tar = devel_tar(&[("matrix", "../../../matrix.yaml")]);
    wheel(&project, "devel", "9.9.0", LINUX, &[("rocm_sdk_devel/_devel.tar", &tar)]);
    build(&project, "gfx1032", &[]).fails(&["_rocm_sdk_devel/matrix leads out of the SDK"]);
}

#[test]
fn an_index_that_cannot_be_reached_gives_the_ways_out() {
    // Nothing listens on a port that has just been closed.
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let project = project("").env("FATSHIP_ROCM_INDEX", format!("http://{port}"));
    let reason = format!("cannot reach http://{port}/");
    let ways_out = ["your distribution's ROCm", "`path`", "FATSHIP_ROCM_INDEX to a mirror"];
    build(&project, "gfx1032", &[]).fails(&[&reason]).says(&ways_out);
    project.run(&["lock"]).ok().says(&["is not locked", &reason]);
    let project = project.env("FATSHIP_ROCM_INDEX", "nowhere");
    project.run(&["build"]).fails(&["the index nowhere is neither a URL nor a folder"]);
    assert!(!project.dir.join("fatship.lock").exists());
}

#[test]
fn building_all_names_what_has_no_toolchain_and_builds_the_rest() {
    let project = Project::new(
        "toolchains: { llvm: { kind: llvm, version: '22' }, rocm: { kind: rocm, version: '9.9' } }
components: { core: { sources: [k/*.hip], include: [include] } }
variants:
  bare: { backend: hip, toolchain: llvm, archs: [gfx1030] }
  full: { backend: hip, toolchain: rocm, archs: [gfx1030] }
",
    );
    let run = project.run(&["build", "--all", "--json"]).ok();
    let report = run.says(&["linux-x86_64-hip-full is not built here", "to a mirror"]).json();
    named(&report["packages"], "linux-x86_64-hip-bare");
    named(&report["skipped"], "linux-x86_64-hip-full");
    project.run(&["build", "--variant", "bare,full"]).fails(&["toolchain `rocm`"]);
    // A release must not quietly lack a package.
    project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    let release = ["release", "--all", "--key", "keys/fatship.key", "--to", "site"];
    project.run(&release).fails(&["toolchain `rocm`"]);
}

#[test]
fn a_hip_header_under_a_bare_clang_gets_the_matrix_line_to_change() {
    let project = Project::new(crate::harness::SMALL);
    project.write("k/scale.hip", "#include <hip/hip_runtime.h>\n#include <hip/hip_absent.h>\n");
    build(&project, "gfx1032", &[]).fails(&["write `llvm: { kind: rocm }`"]);
}
