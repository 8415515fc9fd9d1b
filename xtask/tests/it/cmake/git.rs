//! A CMake source that is a git repository.

use super::{MAIN, PROGRAM, PROJECT, cpu};
use crate::harness::{Project, manifest};

/// A matrix beside an upstream repository, whose header is in a submodule. Tag `bN` prints 21 N.
fn downstream() -> Project {
    let project = cpu("source: { git: ../upstream, rev: b2 }");
    project.edit("matrix.yaml", "1.0.0", "{ from: git }");
    project.write("../upstream/CMakeLists.txt", format!("{PROJECT}{PROGRAM}"));
    project.write("../upstream/main.c", MAIN).commit("../upstream");
    project.write("../header/gain.h", "").commit("../header");
    project.git(&["-C", "../upstream", "submodule", "--quiet", "add", "../header", "include"]);
    tag(&project, 2);
    project
}

fn tag(project: &Project, gain: u32) -> String {
    project.write("../header/gain.h", format!("#define GAIN {gain}\n")).commit("../header");
    project.git(&["-C", "../upstream", "submodule", "--quiet", "update", "--remote"]);
    let commit = project.commit("../upstream");
    project.git(&[
        "-C",
        "../upstream",
        "tag",
        "--force",
        "--annotate",
        "--message=a",
        &format!("b{gain}"),
    ]);
    commit
}

/// The package's version, and what its program prints.
#[track_caller]
fn built(project: &Project, args: &[&str]) -> String {
    let archive = project.archive(args);
    project.shell(&format!("rm -rf unpacked; unzip -q '{}' -d unpacked", archive.display()));
    let printed = crate::harness::run(project.dir.join("unpacked/bin/demo"), &[]);
    format!("{}: {}", manifest(&archive)["product"]["version"].as_str().unwrap(), printed.trim())
}

#[test]
#[ignore = "needs CMake"]
fn the_lock_pins_a_tag_and_a_flag_takes_another_for_one_run() {
    let project = downstream();
    let first = project.git(&["-C", "../upstream", "rev-parse", "HEAD"]);
    project.run(&["build", "--locked"]).fails(&["has no commit for b2", "fatship lock"]);
    assert_eq!(built(&project, &[]), "b2: sum 42");
    let lock = project.read("fatship.lock");
    assert!(lock.contains(&format!("commit = \"{first}\"")), "{lock}");

    let ninth = tag(&project, 9);
    tag(&project, 10);
    assert_eq!(built(&project, &["--source-rev", "b*"]), "b10: sum 210");
    assert_eq!(built(&project, &["--source-rev", &ninth]), "b9: sum 189");
    let untagged = project.commit("../upstream");
    let expected = format!("b10-1-g{}: sum 210", &untagged[..8]);
    assert_eq!(built(&project, &["--source-rev", "master"]), expected);
    project.git(&["-C", "../upstream", "tag", "b11"]);
    assert_eq!(built(&project, &["--source-rev", "master"]), "b11: sum 210");
    assert_eq!(project.read("fatship.lock"), lock);

    // A tag that is moved changes nothing until the lock is updated.
    let moved = tag(&project, 2);
    assert_eq!(manifest(&project.archive(&[]))["source_commit"], first);
    project.write("fatship.lock", lock.replace(&first, &moved));
    assert_eq!(manifest(&project.archive(&[]))["source_commit"], moved);
}

#[test]
fn a_wrong_address_or_rev_is_refused_at_its_place() {
    let project = downstream();
    project
        .run(&["build", "--source-rev", "b3"])
        .fails(&["has no tag or branch `b3`", "matrix.yaml:3:"]);
    project.run(&["build", "--source-rev=--upload-pack=x"]).fails(&["does not name a commit"]);
    project.run(&["build", "--source-rev", &"1".repeat(40)]).fails(&["git cannot fetch 1111"]);
    let matrix = project.read("matrix.yaml");
    for (source, words) in [
        ("git: ../absent, rev: b2", "git cannot read"),
        ("git: ../upstream", "needs its `rev`"),
        ("git: --upload-pack=x, rev: b2", "not a git repository"),
        ("git: 'https://me:word@127.0.0.1:1/a', rev: b2", "credential helper"),
        ("git: ../upstream, rev: b2, sha256: a", "has no `sha256`"),
        ("url: a.zip", "archive has no `sha256`"),
    ] {
        project.write("matrix.yaml", matrix.replace("git: ../upstream, rev: b2", source));
        project.run(&["build"]).fails(&[words, "matrix.yaml:3:"]);
    }
    project.write("matrix.yaml", matrix.replace("../upstream", "https://127.0.0.1:1/a"));
    project.run(&["build", "--offline"]).fails(&["--offline was given"]);
    cpu("").run(&["build", "--source-rev", "b2"]).fails(&["does not come from git"]);
}
