use std::fs;
use std::path::{Path, PathBuf};

use fatship_gpu::{Backend, Platform};
use fatship_packaging::build::{Role, Stage, write_archive};
use fatship_packaging::{Component, Fatbin, Manifest, Package, Product, member};

/// Archives the files that `fill` stages, after `change` has edited the manifest.
fn pack_staged(
    dir: &Path,
    fill: impl FnOnce(&mut Stage),
    change: impl FnOnce(&mut Manifest),
) -> PathBuf {
    let mut stage = Stage::new(&dir.join("stage"));
    fill(&mut stage);
    let product = Product { name: "demo".into(), version: "1".into() };
    let mut manifest = Manifest::new(product, Platform::LinuxX86_64, Backend::Cpu, "cpu");
    manifest.files = stage.files().unwrap();
    change(&mut manifest);
    let archive = dir.join(manifest.archive_name());
    write_archive(&manifest, stage.dir(), fs::File::create(&archive).unwrap()).unwrap();
    archive
}

/// Archives a program and a data file.
fn pack(dir: &Path, change: impl FnOnce(&mut Manifest)) -> PathBuf {
    let fill = |stage: &mut Stage| {
        stage.add("bin/engine", Role::Program, &b"program"[..]).unwrap();
        stage.add("données/测试.bin", Role::Data, &b"data"[..]).unwrap();
    };
    pack_staged(dir, fill, change)
}

#[cfg(unix)]
#[test]
fn a_files_mode_comes_from_its_role() {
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
fn an_unpacked_package_names_its_fatbins_and_none_outside_it() {
    let unpacked = |path: &str| {
        let dir = tempfile::tempdir().unwrap();
        let archive = pack(dir.path(), |manifest| {
            manifest.components.push(Component {
                name: "main".into(),
                required: true,
                fallback: None,
                archs: Vec::new(),
                dropped: Vec::new(),
                fatbins: vec![Fatbin { path: path.into(), images: Vec::new() }],
            })
        });
        let error = Manifest::read(&archive).unwrap_err().to_string();
        assert!(error.contains("unpack the package"), "{error}");
        Package::open(&archive).unwrap().unpack(&dir.path().join("out")).unwrap();
        Manifest::read(&dir.path().join("out"))
    };
    let manifest = unpacked("kernels/main/saxpy.hipfb").unwrap();
    assert_eq!(manifest.fatbin("main", "saxpy").unwrap().path, "kernels/main/saxpy.hipfb");
    assert_eq!(manifest.fatbin("main", "gemm").or(manifest.fatbin("core", "saxpy")), None);
    assert!(unpacked("../saxpy.hipfb").is_err());
}

#[test]
fn names_that_would_not_unpack_on_windows_are_refused() {
    for name in ["a/nul.txt", "COM1", "a:b", "a\\b", "a./b", "/etc/x", "a//b", &"x".repeat(170)] {
        assert!(member::problem(name).is_some(), "{name}");
    }
    for name in [".kpack/blas.kpack", "console.txt", "a b/测试 é", &"x".repeat(159)] {
        assert_eq!(member::problem(name), None);
    }
    assert!(member::check_all(["lib/A.dll", "lib/a.DLL"]).is_err());
}

#[test]
fn files_of_any_size_around_a_chunks_edge_round_trip() {
    let dir = tempfile::tempdir().unwrap();
    let fill = |stage: &mut Stage| {
        for size in [0usize, 1, (1 << 20) - 1, 1 << 20, (1 << 20) + 1, 3 << 20] {
            let noise = (0..size as u64)
                .map(|n| (n.wrapping_mul(n).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8);
            stage
                .add(&format!("noise-{size}"), Role::Data, noise.collect::<Vec<u8>>().as_slice())
                .unwrap();
            stage
                .add(&format!("text-{size}"), Role::Data, &b"abcdefg".repeat(size)[..size])
                .unwrap();
        }
    };
    let archive = pack_staged(dir.path(), fill, |_| {});
    // Unpacking checks every size and hash.
    Package::open(&archive).unwrap().unpack(&dir.path().join("out")).unwrap();
    assert_eq!(fs::read_dir(dir.path().join("out")).unwrap().count(), 13);
}

#[test]
#[ignore = "needs unzip, and 5 GB of disk"]
fn a_member_over_4_gb_round_trips_and_unzip_opens_it() {
    const SIZE: u64 = (4 << 30) + 12345;
    let dir = tempfile::tempdir().unwrap();
    let fill = |stage: &mut Stage| {
        stage.add("large", Role::Data, &b"start"[..]).unwrap();
        stage.add("small é", Role::Program, &b"after"[..]).unwrap();
        fs::File::options()
            .write(true)
            .open(stage.dir().join("large"))
            .unwrap()
            .set_len(SIZE)
            .unwrap();
    };
    let archive = pack_staged(dir.path(), fill, |_| {});
    assert!(
        std::process::Command::new("unzip").arg("-qt").arg(&archive).status().unwrap().success()
    );
    Package::open(&archive).unwrap().unpack(&dir.path().join("out")).unwrap();
    assert_eq!(fs::metadata(dir.path().join("out/large")).unwrap().len(), SIZE);
}
