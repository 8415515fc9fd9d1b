//! AMD's own runtime, on a machine with no AMD card.

use std::env;
use std::path::Path;

use crate::harness::Package;
use crate::standin::{RX_7800_XT, RYZEN_IGPU, StandIn};

fn diagnoses(package: Package) {
    let run = package.run("--selftest").fails_with(&["this PC has no AMD GPU"]);
    let path = run.json["runtime"]["path"].as_str().expect(&run.log);
    assert!(Path::new(path).is_file() && run.log.contains(path), "{}", run.log);
    assert!(run.json["runtime"]["error"].as_str().unwrap().contains("error 100"));

    let sysfs = package.path("sys");
    StandIn::new(&[RYZEN_IGPU, RX_7800_XT]).write_sysfs(&sysfs);
    let run = package.with("FATSHIP_SYSFS", sysfs).run("--selftest");
    run.fails_with(&["(gfx1101), but HIP does not", "error 100", path]);
}

#[test]
#[ignore = "needs a HIP runtime on the system (Debian: libamdhip64-5), and no AMD card"]
fn the_systems_runtime_is_found_and_diagnosed() {
    diagnoses(Package::hip(&[("core", &["gfx1101"])]));
}

#[test]
#[ignore = "needs HIP 6 in FATSHIP_TEST_HIP_ROOT (conda-forge: hip-runtime-amd), and no AMD card"]
fn a_named_runtime_is_diagnosed() {
    let root = env::var_os("FATSHIP_TEST_HIP_ROOT").expect("FATSHIP_TEST_HIP_ROOT is not set");
    let runtime = Path::new(&root).join("lib/libamdhip64.so");
    diagnoses(Package::hip(&[("core", &["gfx1101"])]).with("FATSHIP_HIP_RUNTIME", runtime));
}
