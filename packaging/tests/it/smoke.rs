//! No program of a smoke test outlives its time limit, or the process that runs the test.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use fatship_gpu::{Backend, Platform};
use fatship_packaging::smoke::{self, Record, TestDevice};
use fatship_packaging::{Digest, Engine, Manifest, Product, Smoke};

/// Tests an engine that starts a helper, writes the helper's id to `helper`, and hangs.
fn hang(dir: &Path, seconds: u64) -> Record {
    let engine = dir.join("engine");
    fs::write(&engine, "#!/bin/sh\nsleep 100 &\necho $! > id && mv id helper\nwait\n").unwrap();
    fs::set_permissions(&engine, fs::Permissions::from_mode(0o755)).unwrap();
    let product = Product { name: "demo".into(), version: "1".into() };
    let mut manifest = Manifest::new(product, Platform::LinuxX86_64, Backend::Cpu, "cpu");
    manifest.engine = Some(Engine::new("engine".into(), Smoke::Selftest));
    let test_device = TestDevice::Cpu { why: None, wine: None };
    let limit = Duration::from_secs(seconds);
    smoke::examine(&manifest, dir, Digest::of(b""), &test_device, limit, dir).unwrap().record
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "it did not happen");
        thread::sleep(Duration::from_millis(20));
    }
}

fn helper_has_ended(dir: &Path) -> bool {
    let id = fs::read_to_string(dir.join("helper")).unwrap();
    // A container may have nobody to reap it, and a zombie has no command line.
    fs::read(format!("/proc/{}/cmdline", id.trim())).unwrap_or_default().is_empty()
}

#[test]
fn the_time_limit_stops_what_the_engine_started() {
    let dir = tempfile::tempdir().unwrap();
    let summary = hang(dir.path(), 2).summary;
    assert!(summary.contains("the engine hung"), "{summary}");
    wait_until(|| helper_has_ended(dir.path()));
}

#[test]
fn ctrl_c_stops_what_the_engine_started() {
    const FOLDER: &str = "FATSHIP_TEST_HANG_IN";
    // This test runs itself again, as the process that gets the signal.
    if let Some(dir) = env::var_os(FOLDER) {
        hang(dir.as_ref(), 100);
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let mut tester = Command::new(env::current_exe().unwrap());
    tester
        .arg("ctrl_c_stops_what_the_engine_started")
        .env(FOLDER, dir.path())
        .stdout(Stdio::null());
    let mut tester = tester.process_group(0).spawn().unwrap();
    wait_until(|| dir.path().join("helper").exists());
    // A job in the background of a script ignores SIGINT. SIGTERM ends it in the same way.
    let signal = format!("kill -s INT -- -{0}; kill -s TERM -- -{0}", tester.id());
    Command::new("sh").args(["-c", &signal]).output().unwrap();
    assert!(!tester.wait().unwrap().success());
    wait_until(|| helper_has_ended(dir.path()));
}
