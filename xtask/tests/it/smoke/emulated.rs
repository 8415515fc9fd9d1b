//! `--under`, and the qemu that an Arm package gets by itself.

use std::fs;
use std::path::PathBuf;

use fatship_gpu::Platform;
use serde_json::Value;

use super::scripted;
use crate::harness::Project;
use crate::sdk::{elf, foreign};
use crate::standin::{Card, RX_6600, RX_7800_XT, StandIn};

const ARM: &str = "aarch64-linux-gnu";

/// A CPU package of `out/engine`, which must print `hello`.
fn cpu_project(platform: Platform) -> Project {
    Project::new(&format!(
        "engine: {{ prebuilt: {{ path: out, program: engine }}, smoke: {{ expect: hello }} }}
variants: {{ plain: {{ backend: cpu, platforms: {platform} }} }}
floors: {{ glibc: '2.99' }}"
    ))
}

/// Its engine fails while the project has a file `broken`.
fn greeter() -> Project {
    let project = cpu_project(Platform::host().unwrap());
    let broken = project.dir.join("broken");
    project.script("out/engine", &format!("test ! -e '{}' && echo hello", broken.display()));
    project.script("tools/passes", "echo hello");
    project.script("tools/fails", "echo 'illegal instruction' >&2; exit 4");
    project
}

fn saved(project: &Project) -> Value {
    serde_json::from_str(&project.read(&format!("dist/{}", project.dist()[0]))).unwrap()
}

fn archive(project: &Project) -> String {
    format!("dist/{}", project.dist()[1])
}

/// An emulator that is called as rocjitsu is, and shows a card to the program inside it alone.
fn card_emulator(project: &Project, card: Card) -> &'static str {
    let variables = StandIn::new(&[card]).install(&project.dir.join("played"));
    let lines = variables.map(|(name, value)| format!("export {name}='{}'\n", value.display()));
    project.write("card settings", lines.concat());
    project.script("tools/emulator", "echo starting >&2; . \"$2\"; shift 3; exec \"$@\"");
    "tools/emulator --config 'card settings' --"
}

/// A gfx1032 package whose selftest is on that card if it is led to one.
fn gpu_package(project: &Project) -> &'static str {
    let script = r#"test "$4" = cpu || test -e "$FATSHIP_HIP_RUNTIME" || exit 1
echo '{"backend":"'$4'","device":{"name":"X","arch":"gfx1032"},"passed":true,"kernels":[{"name":"k","passed":true}]}'"#;
    scripted(project, script)
}

#[test]
fn an_emulated_run_is_recorded_as_one_and_is_not_verified_in_the_feed() {
    let project = greeter();
    let record = project.json(&["build", "--under", "env A=1"])["packages"][0]["smoke"].clone();
    assert_eq!([&record["emulator"], &record["evidence"]], ["env A=1", "built"]);
    assert_eq!((&record["schema"], &record["passed"]), (&1.into(), &true.into()));
    assert!(record["summary"].as_str().unwrap().contains("under the emulator `env A=1`"));
    assert_eq!(saved(&project), record);
    project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
    project.run(&["release", "--key", "keys/fatship.key", "--to", "site", "dist"]).ok();
    let pick = ["pick", "--feed", "site", "--key", "keys/fatship.pub", "--backend", "cpu"];
    assert_eq!(project.json(&pick)["evidence"], "built");

    project.run(&["build"]).ok();
    assert_eq!(saved(&project)["evidence"], "verified");
    assert_eq!(saved(&project).get("emulator"), None);
}

#[test]
fn an_emulated_run_leaves_the_record_of_a_real_pass() {
    let project = greeter();
    project.run(&["build"]).ok();
    let real = saved(&project);
    for command in [&["smoke", &archive(&project)][..], &["build"]] {
        let under = |emulator| project.run(&[command, &["--under", emulator]].concat());
        under("tools/passes").ok();
        under("tools/fails").fails(&["under the emulator `tools/fails`", "illegal instruction"]);
        assert_eq!(saved(&project), real);
    }
}

#[test]
fn an_emulated_pass_does_not_clear_a_real_failure() {
    let project = greeter();
    project.run(&["build"]).ok();
    project.write("broken", "").run(&["smoke", &archive(&project)]).fails(&["failed on the CPU"]);
    project.run(&["smoke", &archive(&project), "--under", "tools/passes"]).ok();
    project.run(&["build", "--under", "tools/passes"]).fails(&["that was without an emulator"]);
    assert_eq!(saved(&project)["passed"], false);
}

#[test]
fn a_gpu_package_runs_on_the_card_that_only_the_emulator_shows() {
    let project = Project::new("");
    let package = gpu_package(&project);
    let emulator = card_emulator(&project, RX_6600);
    let record = project.json(&["smoke", package, "--under", emulator]);
    assert_eq!(
        [&record["arch"], &record["evidence"], &record["emulator"]],
        ["gfx1032", "built", emulator]
    );
    project
        .run(&["smoke", package, "--under", emulator, "--require-gpu"])
        .fails(&["does not count as one on a GPU"]);
}

#[test]
fn an_emulated_card_that_the_package_does_not_cover_is_named() {
    let project = Project::new("");
    let emulator = card_emulator(&project, RX_7800_XT);
    let run = project.run(&["smoke", gpu_package(&project), "--under", emulator, "--json"]).ok();
    let record = run.says(&["runs on no emulated card", "gfx1101", "gfx1032 only"]).json();
    assert_eq!((&record["device"], &record["arch"]), (&"cpu".into(), &Value::Null));
}

#[test]
fn a_gpu_package_runs_on_the_cpu_under_qemu() {
    let project = Project::new("");
    let qemu = project.script(&format!("tools/qemu-{}", std::env::consts::ARCH), "exec \"$@\"");
    let record = project.json(&["smoke", gpu_package(&project), "--under", &qemu]);
    assert_eq!([&record["device"], &record["evidence"]], ["cpu", "built"]);
    assert!(record["summary"].as_str().unwrap().starts_with("the emulator plays no GPU"));
}

#[test]
fn an_emulator_that_cannot_work_is_refused_with_the_cause() {
    let project = Project::new("");
    let package = gpu_package(&project);
    project.script("tools/qemu-riscv64", "exit 0");
    project.script("tools/strict", "echo 'no such option' >&2; exit 2");
    for (emulator, cause) in [
        (" ", "names no program"),
        ("env 'A=1", "a quote that is not closed"),
        ("no-such-emulator -x", "`no-such-emulator`, which is not a program here"),
        ("tools/qemu-riscv64", "does not run programs for linux-"),
        ("tools/strict -x", "no such option"),
        ("true", "it ended without starting it"),
    ] {
        project.run(&["smoke", package, "--under", emulator]).fails(&[cause]);
    }
    assert!(!project.dir.join("script.smoke.json").exists());
}

#[test]
#[ignore = "needs qemu-user"]
fn qemu_shows_that_an_avx2_program_dies_on_an_older_cpu() {
    let project = cpu_project(Platform::LinuxX86_64);
    let source = r#"int puts(const char*); int main(void) { __asm__("vpaddd %ymm0, %ymm0, %ymm0"); puts("hello"); }"#;
    elf(&project, "out/engine", source, &[]);
    project
        .run(&["build", "--under", "qemu-x86_64 -cpu Nehalem"])
        .fails(&["the engine crashed", "SIGILL"]);
    assert_eq!(project.dist(), [""; 0]);
    project.run(&["build", "--under", "qemu-x86_64 -cpu max"]).ok();
}

/// An Arm program that prints `text` and ends, with no C library.
fn arm_program(text: &str, status: u8, stream: u8) -> String {
    format!(
        r#"__asm__(".globl _start\n_start: mov x0, {stream}\n adr x1, 1f\n mov x2, {}\n mov x8, 64\n svc 0\n"
        "mov x0, {status}\n mov x8, 93\n svc 0\n1: .ascii \"{text}\"");"#,
        text.len()
    )
}

/// An installed environment as conda-forge's Arm sysroot makes one, whose loader is `program`.
fn arm_environment(project: &Project, program: &str) -> PathBuf {
    let root = "toolchains/glibc/aarch64-conda-linux-gnu/sysroot";
    let loader = format!("{root}/lib/ld-linux-aarch64.so.1");
    foreign(project, ARM, &loader, program, &["-static-pie"]);
    project.write(&format!("{root}/lib/libc.so.6"), "\0GLIBC_2.17\0GLIBC_2.28\0");
    project.write("toolchains/glibc/.fatship-complete", "");
    project.dir.join(root)
}

/// An Arm package whose engine is started by the sysroot's loader.
fn arm_project() -> Project {
    let project = cpu_project(Platform::LinuxAarch64);
    let args = ["-pie", "-Wl,--dynamic-linker=/lib/ld-linux-aarch64.so.1"];
    foreign(&project, ARM, "out/engine", &arm_program("", 1, 1), &args);
    let toolchains = project.dir.join("toolchains");
    project.env("FATSHIP_TOOLCHAINS", toolchains).env("QEMU_LD_PREFIX", "")
}

#[test]
#[ignore = "needs qemu-user"]
fn an_arm_package_runs_under_qemu_with_the_installed_sysroot() {
    let project = arm_project();
    let root = arm_environment(&project, &arm_program("hello", 0, 1));
    project.run(&["build"]).ok().says(&["passed on the CPU under the emulator `qemu-aarch64`"]);
    assert_eq!(saved(&project)["evidence"], "built");
    let smoke = ["smoke", &archive(&project), "--under"];
    project.run(&[&smoke[..], &["qemu-aarch64 -cpu cortex-a53"]].concat()).ok();
    project.run(&["build", "--under", "qemu-x86_64"]).ok().says(&["--under is not used for"]);

    fs::rename(root, project.dir.join("moved")).unwrap();
    project.run(&[&smoke[..], &["qemu-aarch64 -L moved"]].concat()).ok();
    let project = project.env("QEMU_LD_PREFIX", "moved");
    project.run(&smoke[..2]).ok();
    let project = project.env("QEMU_LD_PREFIX", "out");
    project.run(&smoke[..2]).fails(&["not run: QEMU_LD_PREFIX names out, which has no lib/ld-"]);
    assert_eq!(saved(&project)["passed"], true);
}

#[test]
#[ignore = "needs qemu-user"]
fn an_arm_package_has_not_failed_if_the_sysroot_lacks_a_system_library() {
    let project = arm_project();
    let complaint = "engine: error while loading shared libraries: libz.so.1: cannot open";
    arm_environment(&project, &arm_program(complaint, 127, 2));
    project.run(&["build"]).ok().says(&["not run: it needs the system's libz.so.1"]);
    assert_eq!(saved(&project)["device"], Value::Null);
}
