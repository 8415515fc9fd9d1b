//! The engine's package and its smoke test, on the CPU and on a stand-in for an AMD card.

mod emulated;

use std::fs;
use std::path::Path;

use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Engine, Manifest, Product, Smoke};

use crate::harness::{
    Project, SMALL, build_own, engine, member, on, repository, run, try_build_own, words,
};
use crate::standin::{Card, Fault, RX_6600, RX_7800_XT, RYZEN_IGPU, StandIn};

fn with_pc(pc: StandIn) -> Project {
    on(Project::new(SMALL), pc)
}

fn with_cards(cards: &[Card]) -> Project {
    with_pc(StandIn::new(cards))
}

/// A gfx1032 package whose engine is a shell script.
fn scripted(project: &Project, script: &str) -> &'static str {
    let dir = tempfile::tempdir().unwrap();
    let mut stage = Stage::new(dir.path());
    stage.add("engine", Role::Program, format!("#!/bin/sh\n{script}\n").as_bytes()).unwrap();
    let product = Product { name: "demo".into(), version: "1".into() };
    let mut manifest = Manifest::new(product, Platform::host().unwrap(), Backend::Hip, "rdna2");
    manifest.images = vec![Arch::amd("gfx1032").into()];
    (manifest.engine, manifest.files) =
        (Some(Engine::new("engine".into(), Smoke::Selftest)), stage.files().unwrap());
    write_archive(&manifest, dir.path(), fs::File::create(project.dir.join("script.zip")).unwrap())
        .unwrap();
    "script.zip"
}

#[test]
fn without_a_card_the_logic_is_checked_on_the_cpu_and_the_evidence_is_built() {
    let project = Project::new("");
    let package = &build_own(&project, &["--arch", "RX 6600"])["packages"][0];
    assert_eq!(
        (words(&package["archs"]).as_str(), &package["name"]),
        ("gfx1032", &"linux-x86_64-hip-gfx1032".into())
    );
    let record: serde_json::Value =
        serde_json::from_str(&project.read(&format!("dist/{}", project.dist()[0]))).unwrap();
    assert_eq!(record, package["smoke"]);
    assert_eq!([&record["device"], &record["evidence"]], ["cpu", "built"]);
    assert!(
        record["summary"]
            .as_str()
            .unwrap()
            .starts_with("this PC has no AMD GPU, so the kernels' logic was checked on the CPU")
    );

    let archive = package["archive"].as_str().unwrap();
    assert!(run("sha256sum", &[archive]).starts_with(record["archive_sha256"].as_str().unwrap()));
    assert_eq!(
        project.run(&["smoke", archive, "--require-gpu", "--json"]).fails(&["no AMD GPU"]).json()["passed"],
        false
    );
}

#[test]
fn the_linux_engine_needs_no_glibc_above_2_28() {
    let project = Project::new("");
    let program = member(&project.dir.join(engine(&project, "gfx1032")), "fatship-engine");
    let text = String::from_utf8_lossy(&program);
    let newest =
        text.split("GLIBC_").skip(1).filter_map(fatship_gpu::Version::leading).max().unwrap();
    assert!(newest <= "2.28".parse().unwrap(), "{newest}");
}

#[test]
#[ignore = "slow: builds the engine again"]
fn a_broken_kernel_fails_the_smoke_test() {
    let project = Project::new(&format!(
        "engine: {{ cargo: {{ package: fatship-engine, path: '{}' }} }}\n{SMALL}",
        repository().display()
    ));
    let kernels = repository().join("kernels");
    for (from, to) in [("core", "k"), ("include", "include")] {
        run(
            "cp",
            &["-rT", kernels.join(from).to_str().unwrap(), project.dir.join(to).to_str().unwrap()],
        );
    }
    // With a profile of its own, cargo keeps this engine apart from the one that the other tests
    // share, so that one need not be built again. Without optimisation it also compiles sooner.
    let profile = "--config profile.release.package.fatship-engine.opt-level=0";
    let real = env!("CARGO");
    let cargo =
        project.script("tools/cargo", &format!("CARGO='{real}' exec '{real}' {profile} \"$@\""));
    let project = project.env("CARGO", cargo);
    project.edit("k/rmsnorm.hip", "/ float(cols)", "/ float(cols + 1)");
    project.run(&["build", "--arch", "gfx1032"]).fails(&[
        "smoke test",
        "failed on the CPU",
        "rmsnorm_f32",
    ]);
    assert_eq!(project.dist(), [""; 0]);
}

#[test]
fn a_run_on_the_card_is_verified_and_outlasts_a_later_cpu_run() {
    let project =
        with_pc(StandIn::new(&[RYZEN_IGPU, RX_7800_XT]).with_fault(Fault::BlindBesideIntegrated));
    let archive = engine(&project, "gfx1101");
    let record = project.json(&["smoke", archive, "--require-gpu"]);
    assert_eq!(
        [&record["device"], &record["arch"], &record["evidence"]],
        ["AMD Radeon RX 7800 XT", "gfx1101", "verified"]
    );
    assert!(Path::new(record["runtime"]["path"].as_str().unwrap()).starts_with(&project.dir));

    let project = project.env("ROCR_VISIBLE_DEVICES", "");
    assert_eq!(project.json(&["smoke", archive])["device"], "cpu");
    assert!(project.read("engine.smoke.json").contains("\"evidence\": \"verified\""));
}

#[test]
fn a_wrong_result_a_crash_a_hang_and_a_blind_runtime_are_clear_failures() {
    for (fault, limit, error) in [
        (Fault::WrongResult, "300", "checks are wrong, first rmsnorm_f32"),
        (Fault::Crash, "300", "the engine crashed"),
        (Fault::Hang, "2", "the engine hung: it was stopped after 2 s"),
        (Fault::Blind, "300", "but HIP does not"),
    ] {
        let project = with_pc(StandIn::new(&[RX_6600]).with_fault(fault));
        let run =
            project.run(&["smoke", engine(&project, "gfx1032"), "--timeout", limit, "--json"]);
        let record = run.fails(&[error]).json();
        assert_eq!((&record["passed"], &record["evidence"]), (&false.into(), &"built".into()));
    }
}

#[test]
fn exit_status_0_without_a_valid_selftest_report_fails() {
    let project = with_cards(&[RX_6600]);
    let good = r#"{"backend":"hip","device":{"name":"X","arch":"gfx1032"},"passed":true,"kernels":[{"name":"k","passed":true}]}"#;
    let smoke = |report: &str, status: u8| {
        project.run(&["smoke", scripted(&project, &format!("echo '{report}'; exit {status}"))])
    };
    smoke(good, 0).ok();
    smoke(good, 3).fails(&["the engine failed (exit status: 3)"]);
    smoke("", 0).fails(&["printed no selftest report"]);
    smoke(r#"{"devices":[],"passed":true}"#, 0).fails(&["names no device"]);
    smoke(&good.replace("hip", "cpu"), 0).fails(&["ran on backend `cpu`, not hip"]);
    smoke(&good.replace("gfx1032", "gfx1036"), 0).fails(&["ran on X (gfx1036), not on gfx1032"]);
    smoke(&good.replace(r#"{"name":"k","passed":true}"#, ""), 0).fails(&["checked no kernel"]);
}

#[test]
fn the_engine_gets_none_of_the_builders_environment() {
    let project = Project::new("").env("ROCM_PATH", "/sdk").env("LD_LIBRARY_PATH", "/sdk/lib");
    let archive = scripted(&project, "echo \"sdk=[$ROCM_PATH$LD_LIBRARY_PATH] path=$PATH\" >&2");
    project.run(&["smoke", archive]).fails(&["sdk=[] path=/usr/bin:/bin"]);
}

#[test]
fn an_override_is_no_evidence_and_does_not_change_native() {
    let project = with_cards(&[RX_6600]).env("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    assert_eq!(
        words(&project.json(&["plan", "--arch", "native"])["packages"][0]["archs"]),
        "gfx1032"
    );
    project
        .run(&["smoke", engine(&project, "gfx1030"), "--require-gpu"])
        .fails(&["only under HSA_OVERRIDE_GFX_VERSION"]);
    assert_eq!(
        project.json(&["smoke", engine(&project, "gfx1032"), "--require-gpu"])["evidence"],
        "verified"
    );
    assert!(
        project.run(&["doctor", "--arch", "native"]).ok().stdout.contains("overridden to gfx1030")
    );
}

#[test]
fn arch_native_is_the_discrete_card() {
    for (cards, arch) in [
        (&[RYZEN_IGPU, RX_7800_XT][..], "gfx1101"),
        (&[RX_7800_XT, RYZEN_IGPU], "gfx1101"),
        (&[RYZEN_IGPU], "gfx1036"),
    ] {
        assert_eq!(
            with_cards(cards).json(&["plan", "--arch", "native"])["packages"][0]["name"],
            format!("linux-x86_64-hip-{arch}")
        );
    }
}

#[test]
fn arch_native_without_a_gpu_is_refused_before_any_compile() {
    let project = Project::new(SMALL);
    project.run(&["build", "--arch", "native"]).fails(&["found no visible AMD or NVIDIA GPU"]);
    project.write(
        "sys/devices/virtual/kfd/kfd/topology/nodes/1/properties",
        "No devices were found.\n",
    );
    let sysfs = project.dir.join("sys");
    let project = project.env("FATSHIP_SYSFS", sysfs);
    project.run(&["build", "--arch", "gfx1030,native"]).fails(&["found no visible"]);
    assert!(!project.cache().exists());
}

#[test]
#[ignore = "slow: tests the engine several times"]
fn a_failure_on_the_card_outlasts_a_later_cpu_run() {
    let builder = Project::new("");
    let archive = build_own(&builder, &["--arch", "gfx1032"])["packages"][0]["archive"].clone();
    let archive = archive.as_str().unwrap();
    with_pc(StandIn::new(&[RX_6600]).with_fault(Fault::WrongResult))
        .run(&["smoke", archive])
        .fails(&[]);
    builder.run(&["smoke", archive]).ok();
    assert!(fatship_packaging::smoke::Record::beside(archive.as_ref()).unwrap().failed());
    try_build_own(&builder, &["--arch", "gfx1032"])
        .fails(&["that was on a card, with these very bytes"]);
    with_cards(&[RX_6600]).run(&["smoke", archive]).ok();
    try_build_own(&builder, &["--arch", "gfx1032"]).ok();
}
