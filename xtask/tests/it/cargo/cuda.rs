//! Build scripts that run nvcc.

use super::{CUDA_MATRIX, NVCC_SCRIPT, archives, engine, images, output_of};
use crate::harness::{
    COMMIT, Project, example, files, manifest, member, named, repository, tally, words,
};

/// Links one kernel as machine code, in the form that cudaforge would choose, and embeds another as PTX.
const LIKE_CANDLE: &str = r#"use std::{env, process::Command};
fn main() {
    let cap = env::var("CUDA_COMPUTE_CAP").unwrap();
    let cap = if cap.len() == 3 || cap == "90" { cap + "a" } else { cap };
    let arch = format!("-gencode=arch=compute_{cap},code=sm_{cap}");
    let out = env::var("OUT_DIR").unwrap();
    let home = env::var("CUDA_HOME").unwrap();
    let nvcc = |args: &[&str]| assert!(Command::new(format!("{home}/bin/nvcc")).args(args).status().unwrap().success());
    nvcc(&[&arch, "--ptx", "-Iinclude", "-x", "cu", "k/scale.hip", "-o", &format!("{out}/code")]);
    nvcc(&[&arch, "-c", "-Xcompiler", "-fPIC", "linked.cu", "-o", &format!("{out}/linked.o")]);
    assert!(Command::new("ar").current_dir(&out).args(["crs", "liblinked.a", "linked.o"]).status().unwrap().success());
    assert!(std::path::Path::new(&home).join("include/cuda_runtime.h").is_file());
    println!("cargo:rustc-link-search={out}");
    println!("cargo:rustc-link-search={home}/lib64");
    for library in ["static=linked", "cudart", "stdc++"] {
        println!("cargo:rustc-link-lib={library}");
    }
}
"#;

const LINKED: &str = r#"#include <string>
__global__ void one(float* x) { *x = 1; }
extern "C" int start(float* x) { if (x) one<<<1, 1>>>(x); return std::stoi(std::string(x ? "1" : "0")); }
"#;

fn like_candle(variant: &str) -> Project {
    let matrix = CUDA_MATRIX.replace("archs: [sm_86, sm_89]", variant);
    let project = engine(&matrix, LIKE_CANDLE);
    let call = "extern \"C\" { fn start(x: usize) -> i32; }\nfn main() {\n    unsafe { start(0) };";
    project.write("linked.cu", LINKED).edit("src/main.rs", "fn main() {", call);
    project
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn linked_and_embedded_code_is_claimed_in_the_form_and_with_the_floor_that_it_has() {
    let project = like_candle("archs: [sm_90]");
    let built = project
        .run(&["build", "--json"])
        .ok()
        .says(&["claims sm_90a, which its build made of sm_90"]);
    let archive = &archives(&built.json())[0];
    // The machine code alone would load with any driver for CUDA 12.
    assert_eq!(images(archive), "sm_90a 12.9");
    assert_eq!(manifest(archive)["floors"]["glibc"], "2.28");
    let shipped = files(archive);
    assert!(
        shipped.starts_with("demo lib/libcudart.so.12 lib/libgcc_s.so.1 lib/libstdc++.so.6"),
        "{shipped}"
    );
    let program = member(archive, "demo");
    assert!(
        memchr::memmem::find(&program, b"gcc-14-glibc").is_none(),
        "it names the builder's GCC"
    );

    project.edit("matrix.yaml", "[sm_90]", "[sm_86, compute_86]");
    project
        .run(&["build"])
        .fails(&["has compute_86 for only some kernels", "list sm_86 and each later arch"]);
    project.edit("matrix.yaml", "[sm_86, compute_86]", "[sm_120], advertises: [DGX Spark]");
    project
        .run(&["build"])
        .fails(&["is advertised for sm_121", "add sm_121 to the variant's `archs`"]);
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn a_kernel_is_compiled_again_only_if_it_or_its_compiler_has_changed() {
    let project = engine(CUDA_MATRIX, NVCC_SCRIPT);
    let build = || project.json(&["build", "--arch", "RTX 4090"]);
    let first = build();
    assert_eq!(
        (tally(&first), images(&archives(&first)[0])),
        ([1, 0, 0], "compute_89 12.9".into())
    );

    // cargo runs this script again after any change in its crate.
    project.edit("src/main.rs", "bytes\"", "bytes of code\"");
    assert_eq!(tally(&build()), [0, 1, 0]);
    project.edit("include/gain.h", "2", "3");
    assert_eq!(tally(&build()), [1, 0, 0]);

    project.edit(
        "build.rs",
        "fn main() {",
        "fn main() {\n    println!(\"cargo:rerun-if-changed=build.rs\");",
    );
    assert_eq!(tally(&build()), [0, 1, 0]);
    project.edit("matrix.yaml", "12.9", "13.0");
    assert_eq!(images(&archives(&build())[0]), "compute_89 13.0");
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn a_cubin_is_read_back_and_an_untracked_source_makes_the_package_dirty() {
    let project = engine(CUDA_MATRIX, &NVCC_SCRIPT.replace("--ptx", "-cubin"));
    project.write(".gitignore", "/dist\n/target\nCargo.lock\n").edit(
        "src/main.rs",
        "fn main",
        "mod new;\nfn main",
    );
    project.shell(COMMIT).write("src/new.rs", "");
    let archive = project.archive(&["--variant", "nv-sm_86"]);
    assert!(archive.ends_with("demo-1.0.0-linux-x86_64-cuda-nv-sm_86.zip"));
    assert_eq!(images(&archive), "sm_86 12.0");
    assert_eq!(manifest(&archive)["dirty"], true);
    project.shell(COMMIT);
    assert_eq!(manifest(&project.archive(&["--variant", "nv-sm_86"]))["dirty"], false);
}

#[test]
#[ignore = "slow: installs GCC and the stub of NVIDIA's driver"]
fn an_engine_that_links_the_driver_is_started_with_its_stub() {
    let script = NVCC_SCRIPT
        .replace("fn main() {", "fn main() {\n    println!(\"cargo:rustc-link-lib=cuda\");");
    let project = engine(CUDA_MATRIX, &script);
    let call =
        "extern \"C\" { fn cuInit(flags: u32) -> i32; }\nfn main() {\n    unsafe { cuInit(0) };";
    project.edit("src/main.rs", "fn main() {", call);
    let build = ["build", "--variant", "nv-sm_86"];
    project.run(&build).fails(&[
        "cargo cannot build",
        "-lcuda",
        "add cuda to the `libraries` of toolchain `cuda`",
    ]);

    project.edit("matrix.yaml", "'12.9'", "'12.9', libraries: cuda");
    let report = project.json(&build);
    let smoke = &report["packages"][0]["smoke"];
    assert_eq!((&smoke["passed"], &smoke["evidence"]), (&true.into(), &"built".into()), "{smoke}");
    assert!(!files(&archives(&report)[0]).contains("libcuda."));
}

#[test]
fn the_candle_example_has_a_job_for_each_arch() {
    let project = Project::new("");
    let plan = project.json(&["plan", "--matrix", &example("candle")]);
    let features = |name| words(&named(&plan["packages"], name)["cargo"]["features"]);
    assert_eq!(features("linux-x86_64-cuda-nvidia-sm_90"), "cuda");
    assert_eq!(features("linux-x86_64-cpu-plain"), "");

    let jobs = project.json(&["ci", "matrix", "--matrix", &example("candle")]);
    let job = named(&jobs["jobs"], "linux-x86_64-cuda-nvidia-sm_80");
    assert_eq!(job["args"], "--variant nvidia-sm_80 --platform linux-x86_64 --locked");
    let jobs =
        project.json(&["ci", "matrix", "--matrix", &example("candle"), "--arch", "sm_86,sm_89"]);
    assert_eq!(
        jobs["jobs"][1]["args"],
        "--arch sm_89 --variant nvidia --platform linux-x86_64 --locked"
    );
}

#[test]
#[ignore = "slow: compiles the cc and cmake crates, and kernels with each"]
fn the_cc_and_cmake_crates_find_nvcc_and_the_archs_by_themselves() {
    let script = r#"fn main() {
    let arch = format!("-arch=sm_{}", std::env::var("CUDA_COMPUTE_CAP").unwrap());
    cc::Build::new().cuda(true).flag(&arch).file("linked.cu").compile("linked");
    let built = cmake::build("k");
    println!("cargo:rustc-link-search={}/lib", built.display());
    println!("cargo:rustc-link-lib=static=other");
}"#;
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(other CXX CUDA)
find_package(CUDAToolkit REQUIRED)
add_library(other STATIC other.cu fast.cpp)
set_source_files_properties(fast.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
install(TARGETS other DESTINATION lib)";
    let main = "extern \"C\" { fn start(x: usize) -> i32; fn other(x: usize) -> i32; }
fn main() { print!(\"{} bytes\", unsafe { start(0) + other(0) }) }";
    let project = engine(CUDA_MATRIX, script);
    project
        .edit(
            "Cargo.toml",
            "[workspace]",
            "[build-dependencies]\ncc = \"1\"\ncmake = \"0.1\"\n[workspace]",
        )
        .write("Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap())
        .write("linked.cu", LINKED)
        .write("k/CMakeLists.txt", lists)
        .write("k/other.cu", LINKED.replace("one", "two").replace("start", "other"))
        .write("k/fast.cpp", "")
        .write("src/main.rs", main);
    let report = project.json(&["build"]);
    assert_eq!(tally(&report), [2, 0, 0]);
    for (archive, arch) in archives(&report).iter().zip(["sm_86", "sm_89"]) {
        let found = project.json(&["inspect", archive.to_str().unwrap()]);
        let images = found["images"].as_array().unwrap().iter();
        let of_arch = images.filter(|image| image["arch"] == arch).count();
        assert_eq!((of_arch, words(&manifest(archive)["archs"])), (2, arch.into()), "{found}");
        assert_eq!(manifest(archive)["floors"]["cpu"], "x86-64-v3");
    }
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn a_published_crate_that_asks_nvcc_for_its_version_follows_the_compiler_and_not_the_arch() {
    let project = engine(CUDA_MATRIX, NVCC_SCRIPT);
    let script = r#"fn main() {
    let banner = std::process::Command::new("nvcc").arg("--version").output().unwrap().stdout;
    println!("cargo:rustc-env=IS_13={}", String::from_utf8(banner).unwrap().contains("release 13"));
}"#;
    let vendored =
        "[source.crates-io]\nreplace-with = \"own\"\n[source.own]\ndirectory = \"vendor\"";
    project
        .write("vendor/asks/Cargo.toml", "package = { name = \"asks\", version = \"1.0.0\" }")
        .write("vendor/asks/.cargo-checksum.json", r#"{"files": {}, "package": "0"}"#)
        .write("vendor/asks/build.rs", script)
        .write("vendor/asks/src/lib.rs", "pub const IS_13: &str = env!(\"IS_13\");")
        .write(".cargo/config.toml", vendored)
        .edit("Cargo.toml", "[workspace]", "[dependencies]\nasks = \"1\"\n[workspace]")
        .edit("src/main.rs", "code.len()", "asks::IS_13");
    project.run(&["build"]).ok().says(&["2 units compiled"]);
    project.shell("! grep 'Compiling asks' target/fatship/*/build.log");
    let archive = project.edit("matrix.yaml", "12.9", "13.0").archive(&["--variant", "nv-sm_86"]);
    assert_eq!(output_of(&project, &archive, &["demo"]), "true bytes\n");
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn the_cpp_library_is_shipped_even_if_only_a_bundled_library_imports_it() {
    let link = "fn main() {\n    println!(\"cargo:rustc-link-search=sdk\");\n    println!(\"cargo:rustc-link-lib=text\");";
    let matrix = format!("{CUDA_MATRIX}bundle: {{ search: sdk }}\n");
    let project = engine(&matrix, &NVCC_SCRIPT.replace("fn main() {", link));
    let call = "extern \"C\" { fn text(); }\nfn main() {\n    unsafe { text() };";
    project
        .edit("src/main.rs", "fn main() {", call)
        .write("sdk/text.cpp", "extern \"C\" void text() { delete new volatile int; }")
        .shell("g++ -shared -fPIC sdk/text.cpp -o sdk/libtext.so");
    let shipped = files(&project.archive(&["--variant", "nv-sm_86"]));
    assert!(shipped.contains("lib/libstdc++.so.6 lib/libtext.so"), "{shipped}");
}
