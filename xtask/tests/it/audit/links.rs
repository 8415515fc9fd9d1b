//! Links to libraries, and what archivers make of them.

use std::fs;
use std::os::unix::fs::symlink;

use super::{audit, findings, tar};
use crate::harness::Project;
use crate::sdk::{MAIN, elf};

const LINK: &str = "out/lib/libx.so.0";

/// A program that imports `libx.so.0`, and that library as `libx.so.0.1`. The link is missing.
fn without_link() -> Project {
    let project = Project::new("");
    elf(&project, LINK, "", &[]);
    elf(&project, "out/bin/engine", MAIN, &[LINK, "-Wl,-rpath,$ORIGIN/../lib"]);
    fs::rename(project.dir.join(LINK), project.dir.join("out/lib/libx.so.0.1")).unwrap();
    project
}

fn packed_findings(project: &Project) -> Vec<String> {
    findings(project, &[tar(project), "--glibc", "2.99"])
}

#[test]
fn text_in_place_of_a_library_is_one_finding_that_says_what_it_is() {
    let project = without_link();
    for (text, problem) in [
        ("libx.so.0.1", "lib/libx.so.0 was a link to libx.so.0.1"),
        ("../lib/libx.so.0.1\n", "lib/libx.so.0 was a link to ../lib/libx.so.0.1"),
        ("version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer"),
        ("INPUT(libx.so.0.1)", "but lib/libx.so.0 is not a library"),
        ("", "lib/libx.so.0 is empty"),
        ("\0\0\0\0", "nothing but zeros"),
        ("<!DOCTYPE html>", "is a web page"),
    ] {
        project.write(LINK, text);
        audit(&project).fails(&[problem]);
        assert_eq!(packed_findings(&project).len(), 1, "{text}");
    }
}

#[test]
fn a_linker_script_that_nothing_imports_is_no_finding() {
    let project = without_link();
    symlink("libx.so.0.1", project.dir.join(LINK)).unwrap();
    project.write("out/lib/libx.so", "INPUT(libx.so.0)");
    audit(&project).ok();
}

#[test]
fn a_link_that_leads_nowhere_is_blamed_and_not_the_search_path() {
    for target in ["gone/libx.so.0.1", "libx.so.0"] {
        let project = without_link();
        symlink(target, project.dir.join(LINK)).unwrap();
        audit(&project).fails(&[&format!("is a link to {target}, which leads to no file")]);
        assert_eq!(packed_findings(&project), ["damaged lib/libx.so.0"]);
    }
}

#[test]
fn a_link_to_a_folder_is_followed() {
    let project = without_link();
    symlink("libx.so.0.1", project.dir.join(LINK)).unwrap();
    fs::rename(project.dir.join("out/lib"), project.dir.join("out/lib64")).unwrap();
    symlink("lib64", project.dir.join("out/lib")).unwrap();
    assert_eq!(packed_findings(&project), [""; 0]);
}

#[test]
fn origin_is_the_folder_of_the_link_through_which_a_library_was_opened() {
    let project = Project::new("");
    elf(&project, "out/real/libinner.so", "", &[]);
    elf(&project, "out/real/libouter.so", "", &["out/real/libinner.so", "-Wl,-rpath,$ORIGIN"]);
    elf(&project, "out/engine", MAIN, &["out/real/libouter.so", "-Wl,-rpath,$ORIGIN"]);
    symlink("real/libouter.so", project.dir.join("out/libouter.so")).unwrap();
    assert!(!project.command("out/engine").output().unwrap().status.success());
    assert_eq!(packed_findings(&project), ["unresolved-import real/libouter.so"]);
}

#[test]
fn a_tar_archive_for_linux_may_have_names_that_windows_forbids() {
    let project = Project::new("");
    elf(&project, "out/engine", MAIN, &[]);
    project.write("out/aux.h", "").write("out/AUX.h", "").write("out/Foo::Bar.3", "");
    assert_eq!(packed_findings(&project), [""; 0]);
}
