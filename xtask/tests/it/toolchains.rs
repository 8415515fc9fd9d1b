//! Choosing, locking and installing compilers.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Project, SMALL, clang, repository};

/// A project on a machine with no installed toolchains and no access to conda-forge.
fn without_toolchains(matrix: &str) -> Project {
    let project = Project::new(matrix);
    let dir = project.dir.clone();
    project
        .env("FATSHIP_TOOLCHAINS", dir.join("toolchains"))
        .env("FATSHIP_CONDA_MIRROR", dir.join("no-mirror"))
}

#[test]
fn without_the_locked_build_a_compiler_of_the_machine_is_taken_and_named() {
    let project = without_toolchains(SMALL).env("PATH", clang().parent().unwrap());
    let build = |flags: &[&str]| project.run(&[&["build", "--arch", "gfx1250"], flags].concat());
    build(&["--offline"]).ok().says(&["using this machine's clang 22", "--offline was given"]);
    build(&[]).ok().says(&["using this machine's clang 22", "cannot install llvm-22"]);
    build(&["--locked"]).fails(&["cannot install llvm-22", "--locked allows only"]);
    build(&["--locked", "--offline"]).fails(&["llvm-22 is not installed"]);

    let report = project.json(&["doctor", "--arch", "gfx1250", "--offline"]);
    let candidates = report["toolchains"][0]["candidates"].as_array().unwrap();
    assert_eq!(candidates[0]["reason"], "llvm-22 is not installed, and --offline was given");
    assert_eq!(
        (&candidates[1]["origin"], &candidates[1]["taken"]),
        (&"machine".into(), &true.into())
    );
}

#[test]
fn locked_allows_no_named_install_and_no_new_entry() {
    let project = Project::new(SMALL);
    project.run(&["build", "--arch", "gfx1030", "--locked"]).ok();
    project
        .run(&["build", "--arch", "gfx1030", "--locked", "--toolchain", clang().to_str().unwrap()])
        .fails(&["not the locked build"]);
    fs::remove_file(project.dir.join("fatship.lock")).unwrap();
    project
        .run(&["build", "--arch", "gfx1030", "--locked"])
        .fails(&["fatship.lock has no llvm-22"]);
    assert!(!project.dir.join("fatship.lock").exists());
}

#[test]
fn a_named_install_is_used_or_refused_and_never_replaced() {
    let root = clang().ancestors().nth(2).unwrap().display().to_string();
    let with = |settings: &str| {
        Project::new(&SMALL.replace("version: \"22\"", settings))
            .run(&["build", "--arch", "gfx1030"])
    };
    with(&format!("path: '{root}'")).ok().says(&["Using clang 22", &root]);
    with(&format!("version: 21, path: '{root}'")).fails(&["is not version 21", "matrix.yaml:4:"]);
    with("path: nowhere").fails(&["there is no such file or folder"]);
    with("path: k").fails(&["there is no clang, hipcc or nvcc of this kind in it"]);
}

#[test]
fn the_lock_holds_hashes_and_no_urls_and_is_checked() {
    let lock = fs::read_to_string(repository().join("fatship.lock")).unwrap();
    assert!(lock.contains("sha256 = ") && !lock.contains("://"));
    let project = Project::new(SMALL);
    let build = |lock: &str| {
        project.write("fatship.lock", lock).run(&["build", "--arch", "gfx1030", "--locked"])
    };
    build(&format!("\u{feff}{}", lock.replace('\n', "\r\n"))).ok();
    build("<<<<<<< HEAD").fails(&["fatship.lock is damaged", "line 1"]);
    build("schema = 9").fails(&["has schema 9"]);
}

#[test]
fn a_download_with_another_hash_is_not_installed() {
    let project = without_toolchains(SMALL);
    let file = "linux-64/clang-22-22.0.0-0.conda";
    let mut package = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    package.start_file("metadata.json", zip::write::SimpleFileOptions::default()).unwrap();
    project.write(&format!("no-mirror/{file}"), package.finish().unwrap().into_inner());
    let entry = format!(
        "[[environment.package]]\nfile = \"{file}\"\nsha256 = \"{}\"\nsize = 1",
        "0".repeat(64)
    );
    let lld = file.replace("clang-22", "lld");
    project.write(&format!("no-mirror/{lld}"), "");
    let entry = format!("{entry}\n{}", entry.replace(file, &lld));
    project.write(
        "fatship.lock",
        format!("schema = 1\n[[environment]]\nname = \"llvm-22\"\nhost = \"linux-64\"\n{entry}"),
    );
    project
        .run(&["build", "--arch", "gfx1030", "--locked"])
        .fails(&["cannot install llvm-22", "hash"]);
}

#[test]
fn cuda_with_libraries_is_locked_with_nvml_if_the_mirror_has_it() {
    let lock = |version: &str| {
        let project = Project::new(&format!(
            "components: {{ main: {{ sources: k/scale.hip }} }}
toolchains: {{ cuda: {{ kind: cuda, version: '{version}', libraries: cublas }} }}
variants: {{ v: {{ backend: cuda, archs: [sm_90] }} }}
"
        ));
        let both = ["cuda-nvcc-tools", "cuda-nvcc-impl", "cuda-driver-dev", "libcublas-dev"];
        let packages = both.iter().flat_map(|name| [(*name, "12.9"), (*name, "13.0")]);
        let packages = packages.chain([("cuda-nvml-dev", "12.9")]).map(|(name, version)| {
            let record = json!({ "name": name, "version": version, "build": "0", "build_number": 0,
                "subdir": "linux-64", "sha256": "0".repeat(64) });
            (format!("{name}-{version}-0.conda"), record)
        });
        let index = json!({ "packages.conda": Value::from_iter(packages) });
        project.write("mirror/linux-64/repodata.json", index.to_string());
        project.write("mirror/noarch/repodata.json", "{}");
        let mirror = project.dir.join("mirror");
        let project = project.env("FATSHIP_CONDA_MIRROR", mirror);
        (project.run(&["lock"]).ok(), project.read("fatship.lock"))
    };
    assert!(lock("12.9").1.contains("cuda-nvml-dev-12.9"));
    let (run, locked) = lock("13.0");
    run.says(&["the channel has no cuda-nvml-dev 13.0"]);
    assert!(locked.contains("libcublas-dev-13.0") && !locked.contains("nvml"), "{locked}");
}

#[test]
fn a_lock_entry_that_lacks_what_is_requested_is_not_used() {
    for (locked, stale) in [("/lld-22", "/other-22"), ("/lld-22", "/lld-21")] {
        let project = Project::new(SMALL);
        project.edit("fatship.lock", locked, stale);
        project
            .run(&["build", "--arch", "gfx1030", "--locked"])
            .fails(&["fatship.lock has no llvm-22 with `lld 22.*`"]);
    }
}
