//! What a release would do to the PCs that the feed serves.

use fatship_feed_gen::release::{Staged, publish};
use fatship_gpu::{Catalog, Platform};
use fatship_packaging::{Cpu, Floors};

use crate::shop::Shop;

/// What is dropped between two versions, each a package for every pair of glibc and CPU level.
fn drops(archs: &[&str], old: &[(&str, Option<Cpu>)], new: &[(&str, Option<Cpu>)]) -> String {
    let shop = Shop::new();
    let packages = |version, floors: &[(&str, Option<Cpu>)]| {
        Vec::from_iter(floors.iter().enumerate().map(|(index, &(glibc, cpu))| {
            shop.package(version, archs, |manifest| {
                manifest.name += &index.to_string();
                manifest.floors = Floors { glibc: glibc.parse().ok(), glibcxx: None, cpu };
            })
        }))
    };
    shop.publish(|draft| draft.release(&packages("1.0.0", old), false));
    shop.draft(|mut draft| {
        draft.release(&packages("2.0.0", new), false).unwrap();
        let platform = Platform::host().unwrap().name();
        draft.drops(Catalog::builtin()).join("\n").replace(platform, "linux")
    })
}

#[test]
fn a_higher_floor_drops_the_pcs_below_it() {
    let (old, new, avx2) = (("2.28", None), ("2.35", None), ("2.28", Some(Cpu::V3)));
    assert_eq!(
        drops(&["gfx1032"], &[old], &[new]),
        "gfx1032 (RX 6600) on linux, on PCs below glibc 2.35"
    );
    assert_eq!(drops(&[], &[old], &[avx2]), "cpu on linux, on PCs below CPU level x86-64-v3");
    assert!(drops(&["gfx1032"], &[("", None)], &[old]).ends_with("below glibc 2.28"));
    // Each floor is still met by some package, but no package meets both.
    assert_ne!(drops(&["gfx1032"], &[old], &[new, avx2]), "");
    for archs in [&["gfx1032"][..], &[]] {
        assert_eq!(drops(archs, &[new], &[old]), "");
        assert_eq!(drops(archs, &[old, avx2], &[new, ("2.28", Some(Cpu::V1))]), "");
    }
}

#[test]
fn a_lost_chip_is_named_and_a_generic_target_keeps_it() {
    let shop = Shop::new();
    let release = |version, archs| [shop.package(version, archs, |_| {})];
    shop.publish(|draft| draft.release(&release("1.0.0", &["gfx1030", "gfx1032"]), false));
    let drops = |archs| {
        shop.draft(|mut draft| {
            draft.release(&release("2.0.0", archs), false).unwrap();
            draft.drops(Catalog::builtin())
        })
    };
    assert_eq!(
        drops(&["gfx1030"]),
        [format!("gfx1032 (RX 6600) on {}", Platform::host().unwrap())]
    );
    assert!(drops(&["gfx10-3-generic"]).is_empty());
}

#[test]
fn a_withdrawal_reads_no_more_history_than_it_needs() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0").release_cpu("2.0.0").release_cpu("3.0.0");
    let staged = Staged::open(&shop.path("outbox"), &shop.path("site")).unwrap();
    assert!(matches!(&staged.archives()[..], [(entry, file)] if entry.url == *file));
    let never = shop.draft(|mut draft| draft.withdraw("4.0.0", "x")).unwrap_err();
    assert!(never.to_string().ends_with("the versions are [1.0.0, 2.0.0, 3.0.0]"), "{never}");

    std::fs::remove_file(shop.path("site/feed-1.json")).unwrap();
    shop.publish(|draft| draft.withdraw("3.0.0", "x"));
    assert_eq!(shop.draft(|draft| draft.entries())[0].version, "2.0.0");
}

#[test]
fn a_signature_that_never_reached_the_disk_is_not_published() {
    let shop = Shop::new();
    let signature = shop.release_cpu("1.0.0").path("outbox/1.0.0/SHA256SUMS.minisig");
    let whole = std::fs::read(&signature).unwrap();
    for size in [0, whole.len() / 2, whole.len() - 10] {
        std::fs::write(&signature, &whole[..size]).unwrap();
        let error = publish(&shop.path("outbox"), &shop.path("other")).unwrap_err();
        assert!(error.to_string().contains("SHA256SUMS.minisig is missing or damaged"), "{error}");
    }
}
