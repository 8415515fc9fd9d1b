//! Which PCs a release would no longer serve.

use fatship_gpu::Catalog;
use fatship_packaging::{Cpu, Floors, Manifest};

use crate::publisher::{Publisher, manifest};

/// The lines that say what is dropped if the `new` packages follow the `old`.
fn drops(old: Vec<Manifest>, new: Vec<Manifest>) -> String {
    let publisher = Publisher::new();
    let build = |manifests: Vec<Manifest>, version: &str| {
        let mut packages = Vec::new();
        for (index, mut manifest) in manifests.into_iter().enumerate() {
            manifest.name += &index.to_string();
            manifest.product.version = version.to_owned();
            packages.push(publisher.build(manifest));
        }
        packages
    };
    publisher.release(&build(old, "1.0.0")).unwrap();
    let lines = publisher.draft(|mut draft| {
        draft.release(&build(new, "2.0.0"), false)?;
        Ok(draft.drops(Catalog::builtin()))
    });
    lines.unwrap().join("\n")
}

#[test]
fn a_lost_chip_backend_or_driver_is_named() {
    let hip = |archs| manifest("", "hip-a", archs);
    let cuda = |archs| manifest("", "cuda-a", archs);
    let cpu = || manifest("", "cpu-a", "");
    let rx_6600 = "gfx1032 (RX 6600) on linux-x86_64";
    for (old, new, expected) in [
        (vec![hip("gfx1030 gfx1032")], vec![hip("gfx1030")], rx_6600),
        (vec![hip("gfx1030 gfx1032")], vec![hip("gfx10-3-generic")], ""),
        (vec![hip("gfx1030 gfx1032")], vec![hip("gfx1030"), hip("gfx1032")], ""),
        (vec![hip("gfx1030"), cpu()], vec![hip("gfx1030")], "cpu on linux-x86_64"),
        (vec![cuda("13.0 sm_86")], vec![cuda("12.9 sm_86")], ""),
    ] {
        assert_eq!(drops(old, new), expected);
    }
    let lost = drops(vec![cuda("12.9 sm_86"), cuda("13.0 sm_86")], vec![cuda("13.0 sm_86")]);
    assert!(lost.starts_with("sm_86") && lost.ends_with(", with some or all drivers"), "{lost}");
}

/// A floor for glibc, and one for the CPU.
type Floor = (&'static str, Option<Cpu>);

/// What is dropped between two versions that have a package for each of these floors.
fn drops_by_floors(archs: &str, old: &[Floor], new: &[Floor]) -> String {
    let package = |&(glibc, cpu): &Floor| {
        let name = if archs.is_empty() { "cpu-a" } else { "hip-a" };
        let mut manifest = manifest("", name, archs);
        manifest.floors = Floors { glibc: glibc.parse().ok(), glibcxx: None, cpu };
        manifest
    };
    drops(old.iter().map(package).collect(), new.iter().map(package).collect())
}

#[test]
fn a_higher_floor_drops_the_pcs_below_it() {
    const OLD: Floor = ("2.28", None);
    const NEW: Floor = ("2.35", None);
    const AVX2: Floor = ("2.28", Some(Cpu::V3));
    assert_eq!(
        drops_by_floors("gfx1032", &[OLD], &[NEW]),
        "gfx1032 (RX 6600) on linux-x86_64, on PCs below glibc 2.35"
    );
    assert_eq!(
        drops_by_floors("", &[OLD], &[AVX2]),
        "cpu on linux-x86_64, on PCs below CPU level x86-64-v3"
    );
    assert!(drops_by_floors("gfx1032", &[("", None)], &[OLD]).ends_with("below glibc 2.28"));
    // Each floor is still met by some package, but no package meets both.
    assert_ne!(drops_by_floors("gfx1032", &[OLD], &[NEW, AVX2]), "");
    for archs in ["gfx1032", ""] {
        assert_eq!(drops_by_floors(archs, &[NEW], &[OLD]), "");
        assert_eq!(drops_by_floors(archs, &[OLD, AVX2], &[NEW, ("2.28", Some(Cpu::V1))]), "");
    }
}

#[test]
fn a_higher_macos_drops_macs_unless_the_old_entry_recorded_none() {
    let mac = |macos: &str| {
        let mut manifest = manifest("", "cpu-a", "");
        manifest.min_macos = macos.parse().ok();
        vec![manifest]
    };
    assert!(drops(mac("13.3"), mac("15.0")).ends_with("on PCs below macOS 15.0"));
    assert_eq!(drops(mac(""), mac("15.0")), "");
}
