//! ROCm from wheels, with the real pip and a local index whose compiler is the real clang.

use std::fs;

use super::{candidates, paths, rocm};
use crate::harness::{Project, Run, member, repository};
use crate::sdk::elf;

const MATRIX: &str =
    "toolchains: { rocm: { kind: rocm, wheels: { version: '9.9', index: the index } } }
components: { core: { sources: [k/*.hip], include: [include], libraries: rocblas } }
variants: { v: { backend: hip, archs: [gfx1030, gfx1032] } }
";
const DATA: &str = "lib/rocblas/library/TensileLibrary_lazy_";

/// A project with no lock, on a machine with no installed toolchains.
fn project(matrix: &str) -> Project {
    let project = Project::new(matrix);
    fs::remove_file(project.dir.join("fatship.lock")).unwrap();
    let toolchains = project.dir.join("tool chains é");
    project.env("FATSHIP_TOOLCHAINS", toolchains).env("FATSHIP_ROCM_INDEX", "")
}

fn publish(project: &Project, version: &str) {
    let setuptools =
        std::env::var("FATSHIP_TEST_SETUPTOOLS").expect("FATSHIP_TEST_SETUPTOOLS is not set");
    let clang = project.script("clang", &rocm::wrapper());
    elf(project, "librocblas.so.5", "", &[]);
    let mut python = project.command("python3");
    python.arg(repository().join("xtask/tests/it/sdks/index.py"));
    python.args(["the index", version, &clang, "librocblas.so.5", &setuptools]);
    Run::from(python.args(["gfx1030", "gfx1032"]).output().unwrap()).ok();
}

fn build(project: &Project, archs: &str, flags: &[&str]) -> Run {
    project.run(&[&["build", "--arch", archs], flags].concat())
}

#[test]
#[ignore = "needs pip, and setuptools' wheel in FATSHIP_TEST_SETUPTOOLS"]
fn wheels_are_locked_and_installed_and_the_lock_grows_with_the_archs() {
    let project = project(MATRIX);
    publish(&project, "9.9.0");
    let archive = project.archive(&["--arch", "gfx1032"]);
    let data = paths(&archive).into_iter().filter(|path| path.starts_with(DATA));
    assert_eq!(data.collect::<Vec<_>>(), [format!("{DATA}gfx1032.dat")]);
    let lock = project.read("fatship.lock");
    assert!(lock.contains("rocm_sdk_device_gfx1032-9.9.0") && lock.contains("setuptools-"));
    assert!(!lock.contains("gfx1030") && !lock.contains("index") && !lock.contains("://"));

    build(&project, "gfx1032", &["--locked", "--offline"]).ok().says(&["9.9.0, the locked build"]);
    build(&project, "gfx1030", &["--locked"]).fails(&["fatship.lock has no rocm-9.9-gfx1030"]);
    build(&project, "gfx1030", &["--offline"]).fails(&["--offline was given"]);
    assert_eq!(project.read("fatship.lock"), lock);

    // A new arch gets the locked version, though there is a newer one by now.
    publish(&project, "9.9.1");
    let reason = "has no rocblas data for gfx1031";
    build(&project, "gfx1030,gfx1031", &[])
        .fails(&["no device wheel of rocm-9.9 for gfx1031", reason]);
    let archive = project.archive(&["--locked", "--offline"]);
    assert_eq!(member(&archive, &format!("{DATA}gfx1030.dat")), b"9.9.0");

    // Someone else's machine, where the index has other bytes under a locked name.
    fs::rename(project.dir.join("tool chains é"), project.dir.join("old")).unwrap();
    let wheel = "the index/rocm-sdk-device-gfx1030/rocm_sdk_device_gfx1030-9.9.0-py3-none-any.whl";
    project.write(wheel, [fs::read(project.dir.join(wheel)).unwrap(), vec![0]].concat());
    build(&project, "gfx1030", &["--locked"]).fails(&["cannot install rocm-9.9", "HASHES"]);
    build(&project, "gfx1032", &["--locked"]).ok().says(&["Installing rocm-9.9 for gfx1032"]);

    project.run(&["lock", "--update"]).ok();
    let lock = project.read("fatship.lock");
    assert!(lock.contains("rocm_sdk_device_gfx1030-9.9.1") && !lock.contains("9.9.0"), "{lock}");
    assert!(!lock.contains("gfx1031"), "{lock}");
}

#[test]
fn without_an_index_no_wheel_is_fetched() {
    let project =
        project(&MATRIX.replace("{ version: '9.9', index: the index }", "9.9.0a20260930"));
    let reason = "rocm-9.9.0a20260930 has no index: set FATSHIP_ROCM_INDEX";
    assert!(candidates(&project, &[])[0]["reason"].as_str().unwrap().starts_with(reason));
    project.run(&["lock"]).fails(&[reason]);
    let project = project.env("FATSHIP_ROCM_INDEX", "nowhere");
    project.run(&["build"]).fails(&["the index nowhere is neither a URL nor a folder"]);
    assert!(!project.dir.join("fatship.lock").exists());
}
