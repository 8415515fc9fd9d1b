//! The repository's own packages, for both systems.

use std::fs;

use crate::harness::{Project, build_own, repository, run};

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
        // Neither platform's build of the engine may outdate the other's.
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
