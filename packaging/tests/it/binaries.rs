//! Damaged programs and libraries must give findings or errors, and never a panic.

use std::fs;
use std::sync::LazyLock;

use fatship_gpu::{Catalog, Platform};
use fatship_packaging::build::{Bundle, Claims, Stage, audit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A real program with a library path of the build machine's, which staging has to rewrite.
static PROGRAM: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("main.c"), "int main(void) { return 0; }").unwrap();
    let mut cc = std::process::Command::new("cc");
    assert!(
        cc.args(["main.c", "-Wl,-rpath,/builder", "-o", "main"])
            .current_dir(&dir)
            .status()
            .unwrap()
            .success()
    );
    fs::read(dir.path().join("main")).unwrap()
});

#[test]
fn a_program_without_section_headers_is_audited_like_one_with_them() {
    const E_SHOFF: std::ops::Range<usize> = 40..48;
    const E_SHNUM_AND_SHSTRNDX: std::ops::Range<usize> = 60..64;
    let audit_of = |bytes: &[u8]| {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("main"), bytes).unwrap();
        audit(dir.path(), Catalog::builtin(), |_| {}).unwrap()
    };
    let mut stripped = PROGRAM.clone();
    stripped[E_SHOFF].fill(0);
    stripped[E_SHNUM_AND_SHSTRNDX].fill(0);

    let expected = audit_of(&PROGRAM);
    assert!(expected.floors.glibc.is_some());
    assert!(expected.findings.iter().any(|finding| finding.problem.contains("/builder")));
    let actual = audit_of(&stripped);
    assert_eq!(actual.floors, expected.floors);
    assert_eq!(actual.findings, expected.findings);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 400, ..Default::default() })]

    #[test]
    fn a_damaged_program_is_staged_whole_or_refused(
        // The headers are at the start, and the dynamic section is just before 12 KiB.
        changes in prop::collection::vec((prop_oneof![0..0x600usize, 0x2d00..0x3000usize], prop_oneof![Just(0xff), any::<u8>()]), 1..12),
        length in prop_oneof![3 => Just(usize::MAX), 1 => 0..0x4000usize],
    ) {
        let mut bytes = PROGRAM.clone();
        for (at, byte) in changes {
            let at = at % bytes.len();
            bytes[at] = byte;
        }
        bytes.truncate(length);
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("main");
let mut stage = Stage::new(&dir.path().join("stage"));
        fs::write(&file, &bytes).unwrap();

        let mut bundle = Bundle::new(Platform::host().unwrap(), Claims::default(), &[], Catalog::builtin());
        bundle.add("main", &file, false).unwrap();
        if bundle.install(&mut stage).is_ok() {
            prop_assert!(fs::metadata(stage.dir().join("main")).unwrap().len() >= bytes.len() as u64);
        }
        prop_assert_eq!(audit(dir.path(), Catalog::builtin(), |_| {}).unwrap().files, 2);
    }
}
