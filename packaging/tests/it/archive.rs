use std::fs;
use std::path::{Path, PathBuf};

use fatship_gpu::{Backend, Platform};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Manifest, Package, Product, member};

/// Archives a program and a data file, after `change` has had its way with the manifest.
fn pack(dir: &Path, change: impl FnOnce(&mut Manifest)) -> PathBuf {
    let mut stage = Stage::new(&dir.join("stage"));
    stage.add("bin/engine", Role::Program, &b"program"[..]).unwrap();
    stage.add("données/测试.bin", Role::Data, &b"data"[..]).unwrap();
    let product = Product { name: "demo".into(), version: "1".into() };
    let mut manifest = Manifest::new(product, Platform::LinuxX86_64, Backend::Cpu, "cpu");
    manifest.files = stage.files().unwrap();
    change(&mut manifest);
    let archive = dir.join(manifest.archive_name());
    write_archive(&manifest, stage.dir(), fs::File::create(&archive).unwrap()).unwrap();
    archive
}

#[cfg(unix)]
#[test]
fn pitfall_17_modes_come_from_the_role() {
    use std::os::unix::fs::PermissionsExt;
    let dir = tempfile::tempdir().unwrap();
    let archive = pack(dir.path(), |_| {});
    let mode =
        |path: &str| fs::metadata(dir.path().join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("stage/bin/engine") & 0o111, 0);
    Package::open(&archive).unwrap().unpack(&dir.path().join("out")).unwrap();
    assert_eq!((mode("out/bin/engine"), mode("out/données/测试.bin") & 0o111), (0o755, 0));
    let mut zip = zip::ZipArchive::new(fs::File::open(archive).unwrap()).unwrap();
    assert_eq!(zip.by_name("bin/engine").unwrap().unix_mode(), Some(0o100_755));
}

#[test]
fn an_archive_that_differs_from_its_manifest_is_refused() {
    type Change = fn(&mut Manifest);
    let cases: [(Change, &str); 4] = [
        (|m| m.files[0].sha256.0[0] ^= 1, "does not have the size and hash"),
        (|m| m.files[0].size = 2, "does not have the size and hash"),
        (|m| m.files[0].path = "../stage/bin/engine".into(), "not a plain path within the package"),
        (|m| m.schema = 2, "newer than this program"),
    ];
    for (change, expected) in cases {
        let dir = tempfile::tempdir().unwrap();
        let archive = pack(dir.path(), change);
        let error = Package::open(&archive)
            .and_then(|mut p| p.unpack(&dir.path().join("out")))
            .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn pitfall_26_names_must_unpack_on_windows() {
    for name in ["a/nul.txt", "COM1", "a:b", "a\\b", "a./b", "/etc/x", "a//b", &"x".repeat(170)] {
        assert!(member::problem(name).is_some(), "{name}");
    }
    for name in [".kpack/blas.kpack", "console.txt", "a b/测试 é", &"x".repeat(159)] {
        assert_eq!(member::problem(name), None);
    }
    assert!(member::check_all(["lib/A.dll", "lib/a.DLL"]).is_err());
}
