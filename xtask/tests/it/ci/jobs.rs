//! `fatship ci matrix`.

use serde_json::{Value, json};

use super::list;
use crate::harness::{Project, SMALL, named, words};

const SHARED: &str = r#"engine: { cargo: { package: demo } }
bundle: { hip_runtime: system }
toolchains:
  llvm: { kind: llvm, version: "22" }
  cuda12: { kind: cuda, version: "12.9" }
  cuda13: { kind: cuda, version: "13.0" }
components:
  core: { sources: [k/*.hip], required: true }
variants:
  a: { backend: hip, archs: [gfx1030], platforms: [linux-x86_64, windows-x86_64] }
  b: { backend: hip, archs: [gfx1100] }
  bridge: { backend: hip, archs: [gfx1030, gfx1100] }
  apart: { backend: hip, archs: [gfx1201], platforms: [linux-x86_64, linux-aarch64] }
  cuda12: { backend: cuda, toolchain: cuda12, archs: [sm_80] }
  cuda13: { backend: cuda, toolchain: cuda13, archs: [sm_80] }
"#;

fn names(items: &Value) -> Vec<&str> {
    list(items).iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// The packages that a job's or the whole run's arguments select, in order of name.
fn selected(project: &Project, holder: &Value) -> Vec<String> {
    let args = holder["args"].as_str().unwrap().split(' ').filter(|arg| *arg != "--locked");
    let plan = project.json(&["plan"].into_iter().chain(args).collect::<Vec<_>>());
    sorted(names(&plan["packages"]))
}

fn sorted<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<String> = names.into_iter().map(String::from).collect();
    names.sort();
    names
}

#[test]
fn packages_that_share_a_unit_share_a_job() {
    let matrix = Project::new(SHARED).json(&["ci", "matrix"]);
    let jobs = &matrix["jobs"];
    assert_eq!(
        names(jobs),
        [
            "linux-x86_64-hip-a+2",
            "linux-x86_64-hip-apart",
            "linux-aarch64-hip-apart",
            "linux-x86_64-cuda-cuda12",
            "linux-x86_64-cuda-cuda13"
        ]
    );
    assert_eq!(
        jobs[0]["args"],
        "--variant a,b,bridge --platform linux-x86_64,windows-x86_64 --locked"
    );
    assert_eq!(
        [words(&jobs[0]["runner"]), words(&jobs[2]["runner"])],
        ["ubuntu-24.04", "ubuntu-24.04-arm"]
    );
    assert_eq!(words(&jobs[0]["archs"]), "gfx1030 gfx1100");
    assert_ne!(jobs[3]["cache"], jobs[4]["cache"]);
}

#[test]
fn each_jobs_arguments_select_its_packages_and_every_package_has_one_job() {
    let native =
        "ci: { native: windows-x86_64, runners: { windows-x86_64: [self-hosted, big] } }\n";
    let project = Project::new(&format!("{SHARED}{native}"));
    let by_arch = ["--arch", "RX 6600,sm_86", "--platform", "linux-x86_64,windows-x86_64"];
    for (args, count) in
        [(&[][..], 8), (&["--max-jobs", "3"], 8), (&by_arch, 4), (&["--variant", "A"], 2)]
    {
        let matrix = project.json(&[&["ci", "matrix"], args].concat());
        let mut all = Vec::new();
        for job in list(&matrix["jobs"]) {
            assert_eq!(selected(&project, job), sorted(words(&job["packages"]).split(' ')));
            assert_eq!(
                job["host"] == "windows-x86_64",
                job["runner"] == json!(["self-hosted", "big"])
            );
            all.extend(selected(&project, job));
        }
        all.sort();
        assert_eq!((all.len(), all), (count, selected(&project, &matrix)));
    }
    project.run(&["ci", "matrix", "--max-jobs", "2"]).fails(&["3 kinds of runner", "--max-jobs 3"]);
}

#[test]
fn more_than_256_jobs_are_joined() {
    let variants: String = (0..300).map(|n| format!("  v{n}: {{ backend: cpu }}\n")).collect();
    let project = Project::new(&format!("engine: {{ prebuilt: out }}\nvariants:\n{variants}"));
    let matrix = project.json(&["ci", "matrix"]);
    let sizes: Vec<usize> =
        list(&matrix["jobs"]).iter().map(|job| list(&job["packages"]).len()).collect();
    assert_eq!((sizes.len(), sizes.iter().sum(), sizes.iter().max()), (256, 300, Some(&2)));
}

#[test]
fn an_empty_list_is_no_error_but_in_a_release() {
    let project = Project::new(SMALL);
    let args = ["ci", "matrix", "--platform", "macos-arm64", "--outputs", "outputs"];
    assert_eq!(project.run(&args).ok().stdout, "no jobs\n");
    assert_eq!(project.read("outputs"), "jobs=[]\nsmoke=[]\nargs=\nadd=false\nshards=[]\n");

    project.matrix("variants: { any: { backend: vulkan } }");
    let matrix =
        project.run(&["ci", "matrix", "--json"]).ok().says(&["no compiler for vulkan"]).json();
    assert_eq!(
        (&matrix["jobs"], names(&matrix["skipped"])),
        (&json!([]), vec!["linux-x86_64-vulkan-any"])
    );
    project.run(&["ci", "matrix", "--release"]).fails(&["nothing to release"]);
}

#[test]
fn a_gpu_runner_gets_every_package_of_its_platform_that_its_card_runs() {
    let gpus = "ci:\n  gpus:\n    - { arch: RX 6800, runner: [self-hosted, navi] }\n    \
                - { arch: 8.6, runner: ampere }\n    - { arch: gfx942, runner: idle }\n";
    let smoke = &Project::new(&format!("{SHARED}{gpus}")).json(&["ci", "matrix"])["smoke"];
    assert_eq!(names(smoke), ["linux-x86_64-gfx1030", "linux-x86_64-sm_86"]);
    assert_eq!(words(&smoke[0]["packages"]), "linux-x86_64-hip-a linux-x86_64-hip-bridge");
    assert_eq!(
        named(smoke, "linux-x86_64-sm_86")["artifacts"],
        "packages-{linux-x86_64-cuda-cuda12,linux-x86_64-cuda-cuda13}"
    );
}

#[test]
fn a_toolchain_that_does_not_install_itself_is_not_asked_to_be_locked() {
    let project = Project::new(&SMALL.replace("kind: llvm, version: \"22\"", "kind: rocm"));
    let matrix = project.json(&["ci", "matrix"]);
    let locked =
        list(&matrix["jobs"]).iter().map(|job| job["args"].as_str().unwrap().ends_with("--locked"));
    assert_eq!(locked.collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn an_input_of_8_0_reaches_the_job_as_an_arch() {
    let matrix =
        Project::new(SMALL).json(&["ci", "matrix", "--arch=8.0", "--platform=linux-x86_64"]);
    assert!(matrix["jobs"][0]["args"].as_str().unwrap().contains("sm_80 "), "{matrix}");
}

#[test]
fn a_job_gets_locked_only_if_the_lock_has_its_tools_for_its_host() {
    let project = Project::new(
        "engine: { cmake: {} }
toolchains: { cuda: { kind: cuda, version: '12.9' } }
variants:
  cpu: { backend: cpu, platforms: [linux-x86_64, windows-x86_64] }
  cuda: { backend: cuda, archs: [sm_80], platforms: windows-x86_64 }
",
    );
    let jobs = || {
        let matrix = project.json(&["ci", "matrix"]);
        let each = list(&matrix["jobs"]).iter().map(|job| {
            let is_locked = job["args"].as_str().unwrap().ends_with("--locked");
            format!(
                "{} for {}: {is_locked}",
                job["host"].as_str().unwrap(),
                words(&job["packages"])
            )
        });
        each.collect::<Vec<_>>()
    };
    let linux = "linux-x86_64 for linux-x86_64-cpu-cpu windows-x86_64-cpu-cpu";
    let windows = "windows-x86_64 for windows-x86_64-cuda-cuda";
    assert_eq!(jobs(), [format!("{linux}: false"), format!("{windows}: false")]);
    project.add_lock_of("llama-cpp");
    assert_eq!(jobs(), [format!("{linux}: true"), format!("{windows}: false")]);
}

#[test]
fn a_lock_for_another_host_has_that_hosts_packages() {
    let project = Project::new(
        "engine: { cmake: {} }
toolchains: { cuda: { kind: cuda, version: '12.9', libraries: [cublas] } }
variants: { v: { backend: cuda, archs: [sm_80], platforms: windows-x86_64 } }
",
    );
    // This channel has Windows' packages alone, and no ccache, without which a build works too.
    let mut packages = serde_json::Map::new();
    for (name, version) in [
        ("cmake", "4.1"),
        ("ninja", "1.13"),
        ("cuda-nvcc-tools", "12.9"),
        ("cuda-nvcc-impl", "12.9"),
        ("libcublas-dev", "12.9"),
    ] {
        let record = json!({
            "name": name, "version": version, "build": "0", "build_number": 0, "subdir": "win-64",
            "depends": ["__win"], "sha256": "a".repeat(64),
        });
        packages.insert(format!("{name}-{version}-0.conda"), record);
    }
    project
        .write("channel/win-64/repodata.json", json!({ "packages.conda": packages }).to_string());
    project.write("channel/noarch/repodata.json", "{}").write("fatship.lock", "schema = 1\n");
    let project = project.env("FATSHIP_CONDA_MIRROR", "channel");
    let is_locked =
        || project.json(&["ci", "matrix"])["jobs"][0]["args"].to_string().contains("--locked");

    assert!(!is_locked());
    project.run(&["lock", "--host", "windows-x86_64"]).ok().says(&["ccache-4 is not locked"]);
    let lock = project.read("fatship.lock");
    assert!(lock.contains("\"win-64/cmake-4.1") && lock.contains("\"win-64/libcublas-dev-12.9"));
    assert!(is_locked() && !lock.contains("linux-64"), "{lock}");
}
