//! Features, programs, files and flags.

use super::{MANIFEST, archives, engine, images, output_of};
use crate::harness::{Project, files, manifest};

const FEATURES: &str = "[features]\ndefault = [\"gpu\"]\ngpu = []\nextra = []\n";

fn cpu(cargo: &str, script: &str, main: &str) -> Project {
    let matrix = format!(
        "engine: {{ cargo: {{ package: demo, {cargo} }}, smoke: none }}\nvariants:\n  v: {{ backend: cpu }}\n"
    );
    let project = engine(&matrix, script);
    project.write("Cargo.toml", format!("{MANIFEST}{FEATURES}")).write("src/main.rs", main);
    project
}

#[test]
fn each_package_has_its_own_features_and_programs() {
    let main =
        "fn main() { print!(\"{} {}\", cfg!(feature = \"gpu\"), cfg!(feature = \"extra\")) }";
    let project = cpu("bin: demo", "fn main() {}", main);
    let other = "  w: { backend: cpu, cargo: { default_features: false, features: extra, bins: [tool, bench] } }\n";
    project
        .write("matrix.yaml", project.read("matrix.yaml") + other)
        .edit("Cargo.toml", "[workspace]", "[workspace]\nmembers = [\"bench\"]")
        .write("src/bin/tool.rs", "fn main() {}")
        .write("bench/Cargo.toml", "package = { name = \"bench\", edition = \"2021\" }")
        .write("bench/src/main.rs", "fn main() {}");
    let [v, w] = archives(&project.json(&["build"])).try_into().unwrap();
    assert_eq!(
        (files(&v), output_of(&project, &v, &["demo"])),
        ("demo".into(), "true false".into())
    );
    assert_eq!(
        (files(&w), output_of(&project, &w, &["demo"])),
        ("bench demo tool".into(), "false true".into())
    );
    assert_eq!(manifest(&w)["engine"]["path"], "demo");
}

#[test]
fn a_wrong_feature_or_program_is_refused_at_its_place() {
    let build = |cargo| cpu(cargo, "fn main() {}", "fn main() {}").run(&["build"]);
    build("features: [extar]").fails(&[
        "unknown feature `extar`",
        "did you mean `extra`?",
        "matrix.yaml:3:",
    ]);
    build("bins: [demo, dmeo]").fails(&["unknown `bin` `dmeo`", "matrix.yaml:3:"]);
}

#[test]
fn wrong_variables_are_refused_with_the_matrix() {
    let env = "env: { PATH: x, A=B: x, FATSHIP_ARCHS: x, RUSTFLAGS: -Ctarget-cpu=native, B: '{arch_name}' }";
    let project = cpu(env, "", "");
    project.edit("matrix.yaml", "backend: cpu", "backend: cpu, split: true").run(&["plan"]).fails(
        &[
            "fatship sets `PATH` itself",
            "`A=B` is not the name of a variable",
            "kept for fatship's own variables",
            "target-cpu=native",
            "did you mean `{arch_names}`?",
            "the cpu backend has no archs to split",
        ],
    );
    let without_cargo = Project::new("variants: { v: { backend: cpu, cargo: { features: x } } }");
    without_cargo.run(&["plan"]).fails(&["the engine is not built with cargo"]);
}

#[test]
#[ignore = "slow: installs GCC"]
fn files_and_imported_libraries_come_from_out_dir() {
    let script = r#"fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let steps = "mkdir -p lib data && echo weights >data/a.bin && echo 'int answer(void) { return 42; }' >a.c
        gcc -shared -fPIC -Wl,-soname,liba.so.1 a.c -o lib/liba.so.1.2
        ln -sf liba.so.1.2 lib/liba.so.1 && ln -sf liba.so.1 lib/liba.so
        gcc -shared -fPIC a.c -o lib/libunused.so";
    assert!(std::process::Command::new("sh").args(["-ec", steps]).current_dir(&out).status().unwrap().success());
    println!("cargo:rustc-link-search=native={out}/lib");
    println!("cargo:rustc-link-lib=a");
}"#;
    let main =
        "extern \"C\" { fn answer() -> i32; }\nfn main() { print!(\"{}\", unsafe { answer() }) }";
    let cargo = "own_kernels: true, files: [data, { from: a.c, to: source }, { from: '*.dll', optional: true }]";
    let project = cpu(cargo, script, main);
    let archive = project.archive(&[]);
    assert_eq!(files(&archive), "data/a.bin demo lib/liba.so.1 source/a.c");
    assert_eq!(output_of(&project, &archive, &["demo"]), "42");

    project.edit("matrix.yaml", "[data,", "[absent,");
    project.run(&["build"]).fails(&["`absent` matches nothing", "OUT_DIR", "matrix.yaml:3:"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn rustflags_reach_the_compiler_and_raise_the_cpu_floor() {
    let main = "#[cfg(not(target_feature = \"avx2\"))]\ncompile_error!(\"no AVX2\");\nfn main() {}";
    let project = cpu("env: { RUSTFLAGS: -C target-cpu=x86-64-v3 }", "fn main() {}", main);
    assert_eq!(manifest(&project.archive(&[]))["floors"]["cpu"], "x86-64-v3");
    project.write("matrix.yaml", project.read("matrix.yaml") + "floors: { cpu: x86-64-v2 }\n");
    project
        .run(&["build"])
        .fails(&["needs an x86-64-v3 CPU, because of its RUSTFLAGS", "raise `floors.cpu`"]);
}

#[test]
fn an_engine_that_loads_fatbins_may_hold_ptx_for_other_cards() {
    let matrix = "engine: { cargo: { package: demo }, smoke: none }
toolchains: { cuda: { kind: cuda, version: '12.9' } }
components: { core: { sources: [k/*.hip], include: [include] } }
variants: { nv: { backend: cuda, archs: [sm_75] }, plain: { backend: cpu } }
";
    let project = engine(matrix, "fn main() {}");
    project.write(
        "src/main.rs",
        "fn main() { print!(\"{}\", \".version 8.0\\n.target sm_80\\n.entry k() {}\") }",
    );
    let built = project.run(&["build", "--json"]).ok().says(&["as a constant, and none for sm_75"]);
    assert_eq!(images(&archives(&built.json())[0]), "sm_75 12.0");
}
