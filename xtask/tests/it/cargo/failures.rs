//! A build script that fails, or ignores the archs: the package, the cause and the fix.

use super::{CUDA_MATRIX, MANIFEST, NVCC_SCRIPT, engine};

const ONE: [&str; 3] = ["build", "--variant", "nv-sm_89"];

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn a_script_that_ignores_the_archs_is_told_where_to_take_them() {
    let project = engine(CUDA_MATRIX, &NVCC_SCRIPT.replace("&arch", "\"-arch=sm_75\""));
    project.run(&ONE).fails(&[
        "linux-x86_64-cuda-nv-sm_89 has no code for sm_89: its build made compute_75",
        "take its archs from CUDA_COMPUTE_CAP or FATSHIP_ARCHS",
    ]);
    assert!(project.dist().is_empty());

    project.write("src/main.rs", "fn main() {}");
    project
        .run(&ONE)
        .fails(&["its build made no device code", "backends: { cuda: { features: [cuda] } }"]);
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn a_script_that_fails_shows_its_compilers_error_and_a_fix() {
    let project = engine(CUDA_MATRIX, NVCC_SCRIPT);
    project.write("include/gain.h", "#include <cublas_v2.h>\n").run(&ONE).fails(&[
        "the build script of `demo` fails for linux-x86_64-cuda-nv-sm_89",
        "cublas_v2.h: No such file",
        "add cublas to the `libraries` of toolchain `cuda`",
    ]);
    let failed = project.write("include/gain.h", "").run(&ONE);
    failed.fails(&["identifier \"GAIN\" is undefined", "the whole log is", "fix that error"]);

    project.write("build.rs", "fn main() { println!(\"cargo::error=no weights\") }");
    project.run(&ONE).fails(&["the build script of `demo` fails", "no weights"]);
    project.write("build.rs", "fn main() {}").write("src/main.rs", "fn main() { wrong }");
    project.run(&ONE).fails(&["cargo cannot build linux-x86_64-cuda-nv-sm_89", "src/main.rs:1"]);
}

#[test]
#[ignore = "slow: installs GCC"]
fn a_script_that_takes_one_arch_is_told_to_split_and_gets_none_from_the_shell() {
    let project = engine(&CUDA_MATRIX.replace("split: true, ", ""), NVCC_SCRIPT)
        .env("CUDA_COMPUTE_CAP", "75");
    let fix = "give variant `nv` a package for each arch, with `split: true`";
    project
        .run(&["build"])
        .fails(&["the build script of `demo` fails for linux-x86_64-cuda-nv", fix]);

    // A crate that is known to do so is refused before anything is compiled.
    project
        .write(
            "Cargo.toml",
            format!("{MANIFEST}[build-dependencies]\ncudaforge.path = \"forge\"\n"),
        )
        .write("forge/Cargo.toml", "package = { name = \"cudaforge\", edition = \"2021\" }")
        .write("forge/src/lib.rs", "this is never compiled");
    project.run(&["build"]).fails(&["has sm_86, sm_89, and cudaforge compiles for one arch", fix]);
}

#[test]
#[ignore = "slow: installs GCC"]
fn a_cpu_package_with_the_gpus_feature_is_told_to_turn_it_off() {
    let matrix = CUDA_MATRIX.replace("{ nv:", "{ plain: { backend: cpu }, nv:");
    let project = engine(&matrix, NVCC_SCRIPT);
    let build = || project.run(&["build", "--variant", "plain"]);
    build().fails(&["fails for linux-x86_64-cpu-plain", "`default_features: false`"]);

    let main = "fn main() { print!(\"{}\", \".version 8.0\\n.target sm_75\\n.entry k() {}\") }";
    project.write("build.rs", "fn main() {}").write("src/main.rs", main);
    build().fails(&[
        "is for the CPU, and its build made code for compute_75",
        "`default_features: false`",
    ]);
}

#[test]
fn a_matrix_without_a_toolchain_is_told_to_declare_one() {
    let matrix = CUDA_MATRIX.replace("toolchains: { cuda: { kind: cuda, version: '12.9' } }\n", "");
    engine(&matrix, NVCC_SCRIPT).run(&ONE).fails(&["declare the compiler under `toolchains`"]);
}

#[test]
#[ignore = "slow: installs GCC, and compiles with nvcc"]
fn one_embedded_file_that_ignores_the_archs_is_refused_unless_it_is_optional() {
    let second = r#"    let args = ["-fatbin", "-arch=sm_90", "-Iinclude", "-x", "cu", "k/scale.hip", "-o", &(output + "2")];
    assert!(Command::new("nvcc").args(args).status().unwrap().success());
}"#;
    let project = engine(CUDA_MATRIX, &NVCC_SCRIPT.replace("\n}", &format!("\n{second}")));
    let embed = "std::hint::black_box(include_bytes!(concat!(env!(\"OUT_DIR\"), \"/code2\")));";
    project.edit("src/main.rs", "fn main() {", &format!("fn main() {{ {embed}"));
    project
        .run(&ONE)
        .fails(&["nv-sm_89 holds a file with code only for sm_90, compute_90", "`optional: {"]);

    let optional = "bundle: { optional: { demo: { sm_89: only Hopper needs it } } }\n";
    project.write("matrix.yaml", project.read("matrix.yaml") + optional).run(&ONE).ok();
}
