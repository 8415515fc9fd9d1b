//! Versions from git, cargo and CMake, and what a release says before it builds.

use std::cmp::Ordering;

use fatship_feed_gen::version::compare;

use crate::github::standin::GitHub;
use crate::harness::{Project, Run, SMALL};
use crate::shipping::Shop;

const PREBUILT: &str =
    "engine: { prebuilt: { path: out, program: engine } }\nvariants: { cpu: { backend: cpu } }\n";

fn project(version: &str, matrix: &str) -> Project {
    let project = Project::new(matrix);
    project.edit("matrix.yaml", "1.0.0", version).write(".gitignore", "/dist\n");
    project.script("out/engine", "true");
    project
}

fn plan(project: &Project) -> Run {
    project.run(&["ci", "matrix", "--json"])
}

/// The version that the project's packages would have.
#[track_caller]
fn version(project: &Project) -> String {
    let args = plan(project).ok().json()["args"].as_str().unwrap().to_owned();
    args.split_once("--set-version=").unwrap().1.to_owned()
}

#[test]
fn one_from_git_rises_with_every_commit_and_lies_between_its_tags() {
    let project = project("{ from: git }", PREBUILT);
    plan(&project).fails(&["git finds no commit", "--set-version", "matrix.yaml:2:"]);
    let mut versions = Vec::new();
    let mut commit = |tags: &[&str]| {
        let hash = project.commit(".");
        for tag in tags {
            project.git(&["tag", "--annotate", "--message=a", tag]);
        }
        versions.push(version(&project));
        versions.last().unwrap().replace(&hash[..8], "HASH")
    };
    assert_eq!(commit(&[]), "0.0.0-1-gHASH");
    assert_eq!(commit(&["v1.9.0+x"]), "1.9.0+x");
    // None of these is a version of the source.
    assert_eq!(
        commit(&["feed-7", "nightly-2.0", "v3.0-4-g1c2d3e4f", "tool/v5.0"]),
        "1.9.0-1-gHASH"
    );
    assert_eq!(commit(&["v1.10.0-rc.1"]), "1.10.0-rc.1");
    assert_eq!(commit(&[]), "1.10.0-rc.1-1-gHASH");
    assert_eq!(commit(&["v1.10.0-rc.2", "v1.10.0"]), "1.10.0");

    // A later fix of an older release is merged, and its tag is then the nearest.
    project.git(&["checkout", "--quiet", "-b", "fixes", "v1.9.0+x"]);
    project.write("fix", "").commit(".");
    project.git(&["tag", "v1.9.1"]);
    project.git(&["checkout", "--quiet", "master"]);
    project.git(&["merge", "--quiet", "--no-edit", "fixes"]);
    for _ in 0..9 {
        assert!(commit(&[]).starts_with("1.10.0-"));
    }
    assert_eq!(commit(&["v1.10.1"]), "1.10.1");
    for pair in versions.windows(2) {
        assert_eq!(compare(&pair[0], &pair[1]), Some(Ordering::Less), "{pair:?}");
    }

    project.edit("matrix.yaml", "from: git", "from: git, tag_prefix: tool/v");
    assert!(version(&project).starts_with("5.0-"));

    project.edit("matrix.yaml", "tool/v", "month-");
    project.git(&["tag", "month-2026-01"]);
    project.commit(".");
    assert_eq!(compare("2026-01", &version(&project)), Some(Ordering::Less));
    assert_eq!(compare(&version(&project), "2026-02"), Some(Ordering::Less));
}

#[test]
fn a_tag_without_a_v_starts_a_release_and_holds_its_packages() {
    let github = GitHub::start();
    let project = project("{ from: git }", PREBUILT).envs(github.env());
    project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    project.commit(".");
    project.git(&["tag", "b7000"]);
    project.run(&["ci", "generate"]).ok().says(&["b7000 starts no release", "tag_prefix"]);

    project.edit("matrix.yaml", "from: git", "from: git, tag_prefix: ''");
    assert!(!project.run(&["ci", "generate"]).ok().stderr.contains("b7000"));
    assert_eq!(crate::ci::workflow(&project, "release")["on"]["push"]["tags"][0], "*");
    project.run(&["ci", "matrix", "--tag", "b7000"]).ok();
    project.run(&["release", "--to", "github:acme/demo", "--key", "keys/fatship.key"]).ok();
    assert!(github.published().contains_key("b7000"));
}

#[test]
fn a_shallow_clone_is_refused_unless_it_is_at_a_tag_or_is_given_a_version() {
    let project = project("{ from: git }", PREBUILT);
    project.commit(".");
    project.commit(".");
    project.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        &format!("file://{}", project.dir.display()),
        "shallow",
    ]);
    let build = |more: &[&str]| {
        project.run(&[&["build", "--matrix", "shallow/matrix.yaml"], more].concat())
    };
    build(&[]).fails(&["git fetch --unshallow"]);
    build(&["--set-version", "a/b"]).fails(&["--set-version", "cannot be part of a file name"]);
    build(&["--set-version", "7"]).ok().shows(&["demo-7-linux"]);
    project.git(&["-C", "shallow", "tag", "b8"]);
    build(&[]).ok().shows(&["demo-b8-linux"]);
}

#[test]
fn cargo_and_cmake_give_their_projects_version() {
    let variants = "variants: { cpu: { backend: cpu } }\n";
    let rust = project(
        "{ from: cargo }",
        &format!("engine: {{ cargo: {{ package: demo }} }}\n{variants}"),
    );
    let manifest = "[workspace.package]\nversion = '2.1.0-rc.1'\n[package]\nname = 'demo'\nversion.workspace = true\n";
    rust.write("Cargo.toml", manifest).write("src/main.rs", "fn main() {}");
    assert_eq!(version(&rust), "2.1.0-rc.1");
    plan_after(&rust, "from: cargo", "from: cmake").fails(&["no `engine.cmake`"]);

    let cmake = project("{ from: cmake }", &format!("engine: {{ cmake: {{}} }}\n{variants}"));
    cmake.write("CMakeLists.txt", "set(MINOR 4)\nproject(demo VERSION 3.${MINOR}.5 LANGUAGES C)\n");
    assert_eq!(version(&cmake), "3.4.5");
    cmake.write("CMakeLists.txt", "project(demo C)\n");
    plan(&cmake).fails(&["found no version", "`from: git`"]);
    plan_after(&cmake, "from: cmake", "from: gti").fails(&["did you mean `git`"]);
}

fn plan_after(project: &Project, from: &str, to: &str) -> Run {
    plan(project.edit("matrix.yaml", from, to))
}

#[test]
fn dist_keeps_only_the_version_that_was_built_last_and_the_users_files() {
    let project = project("1.0", PREBUILT);
    project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    project.run(&["release", "--to", "site", "--key", "keys/fatship.key"]).ok();
    project.shell("cp dist/demo-1.0-*.zip dist/mine.zip; cp -r dist elsewhere");
    project.run(&["build", "--set-version", "1.1"]).ok().says(&["Removed the packages of 1.0"]);
    let stem = "demo-1.1-linux-x86_64-cpu-cpu";
    assert_eq!(project.dist().join(" "), format!("{stem}.smoke.json {stem}.zip mine.zip"));

    // A package that is not built again keeps its archive.
    project.edit("matrix.yaml", "{ cpu:", "{ other:").run(&["build", "--set-version", "1.2"]).ok();
    assert!(project.dist().contains(&format!("{stem}.zip")));

    project.run(&["build", "--set-version", "1.1", "--out", "elsewhere"]).ok();
    assert!(project.dir.join("elsewhere/demo-1.0-linux-x86_64-cpu-cpu.zip").exists());
}

#[test]
fn a_dropped_card_and_uncommitted_changes_are_named_before_anything_is_compiled() {
    let shop = Shop::new();
    shop.matrix(&SMALL.replace("gfx1031]", "gfx1032]"))
        .write(".gitignore", "/dist\n/site\n")
        .commit(".");
    shop.release(&["--variant", "rdna2"]).ok();
    shop.edit("matrix.yaml", ", gfx1032", "").write("k/scale.hip", "#error not compiled\n");

    let next = ["--variant", "rdna2", "--set-version", "1.1"];
    let refused = shop.release(&next).fails(&["would drop gfx1032 (RX 66", "--allow-drop"]);
    assert!(!refused.stderr.contains("not compiled"));
    shop.release(&[&next[..], &["--allow-drop"]].concat()).fails(&[
        "will no longer cover gfx1032",
        "the tree has uncommitted changes",
        "not compiled",
    ]);
}
