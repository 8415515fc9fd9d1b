//! Seeded properties: what is written is read back, and no damage makes a reader panic.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fatship_fatbin::Extent;
use fatship_gpu::{ArchInfo, Catalog};
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;
use zip::CompressionMethod;

use crate::write::*;

/// A valid file of every format.
static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let plain = bundle(&[GFX1030, GFX1032]);
    let cuda = fatbin(&[
        (2, 86, 0x11, &cubin(7, 86)),
        (2, 90, 0x8011, &cubin(8, 0x5a04)),
        (1, 90, 0x11, b"ptx"),
    ]);
    let library =
        host(&[(".hip_fatbin", &plain), (".nv_fatbin", &cuda), ("__nv_relfatbin", &cuda)]);
    let members = [("a", &library[..])];
    vec![
        code_object(GFX1030),
        cubin(8, 0x5a04),
        ccob(1, false, &plain),
        ccob(2, true, &plain),
        ccob(3, true, &plain),
        offload(&[(0, "gfx1030", &code_object(GFX1030)), (0, "sm_86", &cuda)]),
        kpack(false, &["a#0", "a#1"]),
        kpack(true, &["a#0", "a#1"]),
        host(&[(".hipFatBinSegment", &split_wrappers(2)), (".rocm_kpack_ref", &kpack_marker())]),
        ar(&[("a.o/", &library)]),
        zip(CompressionMethod::STORE, &members),
        zip(CompressionMethod::DEFLATE, &members),
        gzip(&tar(&members)),
        plain,
        cuda,
        library,
    ]
});

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0xfa7b1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

fn chips() -> Vec<&'static ArchInfo> {
    let all = Catalog::builtin().archs().iter();
    all.filter(|info| info.mach.is_some() && !info.is_generic()).take(6).collect()
}

#[test]
fn every_sample_is_valid_and_fails_when_truncated() {
    for (index, sample) in SAMPLES.iter().enumerate() {
        let (scans, errors) = read_all(sample);
        assert!(errors.is_empty() && !scans[0].1.is_empty(), "sample {index}: {errors:?}");
        // Shorter than that, it is not yet of any format.
        for len in (24..sample.len()).step_by(7) {
            let errors = read_all(&sample[..len].to_vec()).1;
            assert!(!errors.is_empty(), "sample {index} cut at {len}");
        }
    }
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn damage_gives_an_error_or_a_consistent_answer(
        sample in any::<Index>(),
        edits in prop::collection::vec(
            (
                any::<Index>(),
                prop_oneof![select(&[0, 1, 64, 1 << 31, 1 << 63, u64::MAX - 63, u64::MAX][..]), any::<u64>()],
                select(&[1usize, 2, 4, 8][..]),
            ),
            1..4,
        ),
    ) {
        let damaged = edits.iter().fold(sample.get(&SAMPLES).clone(), |bytes, &(at, value, width)| {
            let at = at.index(bytes.len() - 8);
            patched(bytes, at, value, width)
        });
        let (scans, errors) = read_all(&damaged);
        prop_assert!(errors.iter().all(|error| !matches!(error, fatship_fatbin::Error::Io(_))), "{errors:?}");
        for (_, scan) in scans {
            let archs = scan.archs();
            prop_assert!(scan.partial().iter().all(|arch| archs.contains(arch)));
        }
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_card_is_covered_exactly_where_every_bundle_has_its_arch(
        units in prop::collection::vec((subsequence(chips(), 1..=6), 0..4u64, any::<bool>(), 0..5000usize), 1..5),
        windows in any::<bool>(),
    ) {
        let mut section = Vec::new();
        for (chips, version, zstd, padding) in &units {
            let plain = bundle(&chips.iter().map(|chip| chip.mach.unwrap().into()).collect::<Vec<_>>());
            section.extend(if *version == 0 { plain } else { ccob(*version, *zstd, &plain) });
            section.extend(vec![0; *padding]);
        }
        let file = if windows { pe(&[(".hip_fat", &section)]) } else { host(&[(".hip_fatbin", &section)]) };
        let found = scan(&file).unwrap();
        let archs = found.archs();
let partial = BTreeSet::from_iter(found.partial());
        for chip in chips() {
            let holders = units.iter().filter(|(own, ..)| own.iter().any(|own| own.name == chip.name));
            let expected = match holders.count() {
                0 => Extent::None,
                count if count == units.len() => Extent::Every,
                _ => Extent::Some,
            };
            let coverage = found.coverage(Catalog::builtin(), &chip.name.clone().into());
            prop_assert_eq!(coverage.extent(), expected);
            prop_assert_eq!(archs.contains(&chip.name), expected != Extent::None);
            prop_assert_eq!(partial.contains(&chip.name), expected == Extent::Some);
        }
    }
}
