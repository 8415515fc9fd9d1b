//! The repository's own packages for both systems, and that the same inputs give the same bytes.

use std::fs;

use fatship_gpu::Version;
use fatship_packaging::Floors;

use crate::harness::{Project, SMALL, build_own, clang, manifest, repository, run};

#[test]
#[ignore = "needs Wine"]
fn the_whole_matrix_builds_and_windows_packages_pass_under_wine() {
    let report = build_own(&Project::new(""), &["--all", "--locked"]);
    let packages = report["packages"].as_array().unwrap();
    assert_eq!((packages.len(), report["skipped"].as_array().unwrap().len()), (16, 0));
    for package in packages {
        let (smoke, windows) =
            (&package["smoke"], package["name"].as_str().unwrap().starts_with("windows"));
        assert_eq!((&smoke["passed"], &smoke["wine"]), (&true.into(), &windows.into()), "{smoke}");
        assert_eq!(smoke["summary"].as_str().unwrap().contains("under Wine"), windows);
    }
}

/// A Rust engine that would show where it was built, in the path of a generated source and in
/// its debug information.
fn small_engine(folder: &str) -> Project {
    let engine = "engine: { cargo: { package: demo }, smoke: { expect: generated.rs } }\n";
    let project = Project::in_folder(folder, &format!("{engine}{SMALL}"));
    let manifest = r#"package = { name = "demo", version = "1.0.0", edition = "2021" }
profile.release.debug = "line-tables-only"
[workspace]"#;
    let build_script = r#"fn main() {
    let path = std::env::var("OUT_DIR").unwrap() + "/generated.rs";
    std::fs::write(path, "const GENERATED: &str = file!();").unwrap();
}"#;
    let main = r#"include!(concat!(env!("OUT_DIR"), "/generated.rs"));
fn main() { println!("{} {GENERATED}", file!()); }"#;
    project
        .write("Cargo.toml", manifest)
        .write("build.rs", build_script)
        .write("src/main.rs", main);
    let target = project.dir.join("target");
    project.env("CARGO_TARGET_DIR", target)
}

/// The small version of [`two_folders_give_the_same_bytes`], which takes too long for CI.
#[test]
fn a_small_rust_engine_has_the_same_bytes_in_any_folder() {
    let build = ["--arch", "gfx1032"];
    let first = small_engine("one");
    let expected = fs::read(first.archive(&build)).unwrap();

    // The second finds its toolchains under another path, as another user would.
    let second = small_engine("another folder/测试");
    let toolchains = second.dir.with_file_name("tool chains");
    std::os::unix::fs::symlink(clang().ancestors().nth(3).unwrap(), &toolchains).unwrap();
    let second = second.env("FATSHIP_TOOLCHAINS", toolchains);
    assert!(fs::read(second.archive(&build)).unwrap() == expected);

    let again = second.json(&[&["build"], &build[..]].concat());
    assert_eq!(again["packages"][0]["unchanged"], true);
}

#[test]
fn without_the_locked_glibc_a_default_floor_rises_and_a_declared_one_holds() {
    let project = small_engine("one");
    let dir = project.dir.clone();
    let project = project
        .env("FATSHIP_TOOLCHAINS", dir.join("toolchains"))
        .env("FATSHIP_CONDA_MIRROR", dir.join("no-mirror"));
    let matrix = "engine: { cargo: { package: demo }, smoke: { expect: generated.rs } }
variants: { v: { backend: cpu } }\n";
    project.matrix(matrix).run(&["build"]).ok().says(&["this machine's glibc"]);
    let needed = manifest(&project.archive(&[]))["floors"]["glibc"].clone();
    let needed: Version = needed.as_str().unwrap().parse().unwrap();

    let declared = project.matrix(&format!("{matrix}floors: {{ glibc: '2.28' }}")).run(&["build"]);
    if needed > Floors::default_glibc() {
        declared.fails(&["above the floor of 2.28"]);
    } else {
        declared.ok();
    }
}

#[test]
#[ignore = "needs Wine, and builds the engine four times"]
fn two_folders_give_the_same_bytes() {
    let archives = ["one", "another folder/测试"].map(|folder| {
        let project = Project::in_folder(folder, "");
        let sources = ["Cargo.toml", "Cargo.lock", "matrix.yaml", "LICENSE-APACHE", "LICENSE-MIT"]
            .map(|name| repository().join(name));
        let folders = fs::read_dir(repository()).unwrap().map(|entry| entry.unwrap().path());
        let folders =
            folders.filter(|path| path.join("Cargo.toml").exists() || path.ends_with("kernels"));
        for source in folders.chain(sources) {
            run("cp", &["-r", source.to_str().unwrap(), project.dir.to_str().unwrap()]);
        }
        let target = project.dir.join("target");
        let project = project.env("CARGO_TARGET_DIR", target);
        // The second also has its toolchains elsewhere, as another user would.
        let toolchains = project.dir.with_file_name("tool chains");
        let project =
            if folder == "one" { project } else { project.env("FATSHIP_TOOLCHAINS", toolchains) };
        let build =
            ["build", "--arch", "gfx1032,sm_86", "--platform", "linux-x86_64,windows-x86_64"];
        let report = project.json(&build);
        // Building the engine for one platform must not make cargo rebuild it for the other.
        let linked = || {
            let programs = [
                "x86_64-unknown-linux-gnu/release/fatship-engine",
                "windows-x86_64/x86_64-pc-windows-gnu/release/fatship-engine.exe",
            ];
            let target = project.dir.join("target/fatship");
            programs.map(|path| fs::metadata(target.join(path)).unwrap().modified().unwrap())
        };
        let before = linked();
        project.json(&build);
        assert_eq!(before, linked());
        let packages = report["packages"].as_array().unwrap().iter();
        packages.map(|package| package["smoke"]["archive_sha256"].to_string()).collect::<Vec<_>>()
    });
    assert_eq!((archives[0].len(), &archives[0]), (4, &archives[1]));
}
