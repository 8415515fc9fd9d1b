//! `fatship init` in a Rust project.

use std::fs;

use super::{MANIFEST, NVCC_SCRIPT, archives, engine, images};
use crate::harness::{Project, words};

fn without_matrix(script: &str) -> Project {
    let project = engine("", script);
    fs::remove_file(project.dir.join("matrix.yaml")).unwrap();
    project
}

/// Each Linux package's name, features and programs.
fn planned(project: &Project) -> Vec<String> {
    let plan = project.json(&["plan", "--platform", "linux-x86_64,macos-arm64"]);
    let describe = |package: &serde_json::Value| {
        let cargo = &package["cargo"];
        let name = package["name"].as_str().unwrap().trim_start_matches("linux-x86_64-");
        format!("{name} [{}] [{}]", words(&cargo["features"]), words(&cargo["bins"]))
    };
    plan["packages"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn a_crate_whose_script_runs_nvcc_builds_with_the_first_matrix() {
    let project = without_matrix(NVCC_SCRIPT);
    project.run(&["init"]).ok().says(&["there is no CPU package"]);
    let built = project.run(&["build", "--json"]).ok().says(&["needs a windows-x86_64 host"]);
    let found: Vec<String> =
        archives(&built.json()).iter().map(|archive| images(archive)).collect();
    assert_eq!(found, ["compute_75 12.9", "compute_86 12.9", "compute_89 12.9"]);
}

#[test]
fn a_feature_named_gpu_turns_on_the_backend_that_the_script_compiles_for() {
    let project = without_matrix(r#"fn main() { std::env::var("CUDA_COMPUTE_CAP").unwrap(); }"#);
    project.write("Cargo.toml", format!("{MANIFEST}[features]\ndefault = [\"gpu\"]\ngpu = []\n"));
    project.run(&["init"]).ok();
    let planned = planned(&project);
    assert_eq!(planned.first().unwrap(), "cuda-nvidia-sm_75 [gpu] []");
    assert_eq!(planned.last().unwrap(), "cpu-plain [] []");
    assert!(project.read("matrix.yaml").contains("default_features: false"));
}

#[test]
fn features_become_variants_and_a_default_backend_is_turned_off() {
    let project = without_matrix("fn main() {}");
    let more = r#"[features]
default = ["gpu", "log"]
gpu = ["cuda"]
log = []
cuda = []
hip = []
vulkan = []
metal = []
[[bin]]
name = "bench"
path = "src/main.rs"
required-features = ["cuda"]
[[bin]]
name = "demo"
path = "src/main.rs"
"#;
    project.write(
        "Cargo.toml",
        MANIFEST.replace("1.0.0\"", "2.1.0-rc.1+abc\"\ndefault-run = \"tool\"") + more,
    );
    project.write("src/bin/tool.rs", "fn main() {}");
    project.run(&["init"]).ok().says(&["left out the program `bench`"]);
    let expected = [
        "cuda-nvidia [log cuda] [demo tool]",
        "hip-amd [log hip] [demo tool]",
        "vulkan-any-gpu [log vulkan] [demo tool]",
        "macos-arm64-metal-apple [log metal] [demo tool]",
        "cpu-plain [log] [demo tool]",
    ];
    assert_eq!(planned(&project), expected);
    let matrix = project.read("matrix.yaml");
    assert!(matrix.contains("name: demo, version: \"2.1.0-rc.1\""), "{matrix}");
    assert!(matrix.contains("bin: tool\n"), "{matrix}");
    assert!(matrix.contains("default_features: false"), "{matrix}");
}

#[test]
fn a_workspace_on_candle_gets_its_program_its_libraries_and_a_split_variant() {
    let project = without_matrix("");
    fs::remove_file(project.dir.join("build.rs")).unwrap();
    let member = |name: &str, more: &str| {
        format!(
            "[package]\nname = \"{name}\"\nversion.workspace = true\nedition = \"2021\"\n{more}"
        )
    };
    let cli = "[features]\ncuda = [\"inner/cuda\"]\n[dependencies]\ninner.path = \"../inner\"";
    let inner = "[features]\ncuda = [\"candle-core/cuda\"]\n[dependencies]\ncandle-core = \"0.11\"";
    project
        .write(
            "Cargo.toml",
            "[workspace]\nmembers = [\"a\", \"cli\", \"inner\"]\npackage.version = \"0.9.2\"",
        )
        .write("a/Cargo.toml", member("a", ""))
        .write("a/src/main.rs", "")
        .write("cli/Cargo.toml", member("chat", cli))
        .write("cli/src/main.rs", "")
        .write("inner/Cargo.toml", member("inner", inner))
        .write("inner/src/lib.rs", "");
    project.run(&["init"]).ok().says(&["chose the package `chat`; a could be"]);
    assert_eq!(planned(&project)[0], "cuda-nvidia-sm_75 [cuda] []");
    let matrix = project.read("matrix.yaml");
    assert!(matrix.contains("name: chat, version: \"0.9.2\""), "{matrix}");
    assert!(matrix.contains("libraries: [cublas, curand, nvrtc]"), "{matrix}");
}

#[test]
fn a_library_gets_the_sample_kernel_and_a_broken_manifest_gets_cargos_error() {
    let project = without_matrix("fn main() {}");
    project
        .write("Cargo.toml", "[package")
        .run(&["init"])
        .fails(&["Cargo.toml:1", "correct its Cargo.toml"]);
    project.write("Cargo.toml", MANIFEST).write("src/lib.rs", "");
    fs::remove_file(project.dir.join("src/main.rs")).unwrap();
    project.run(&["init"]).ok().says(&["kernels/saxpy.hip"]);
}
