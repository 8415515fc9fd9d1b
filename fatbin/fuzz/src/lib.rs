//! The body of every fuzz target. Each target keeps only inputs of its own format, so that the
//! fuzzer concentrates on that parser.

use fatship_fatbin::{Detail, Extent, walk_region};
use fatship_gpu::{Catalog, Target};
use libfuzzer_sys::Corpus;

/// Reads `data` as `fatship inspect --kernels` does, if it is of the target's format.
pub fn read_if(wanted: bool, data: &[u8]) -> Corpus {
    if !wanted {
        return Corpus::Reject;
    }
    let (catalog, bytes) = (Catalog::builtin(), data.to_vec());
    let _ = walk_region((&bytes).into(), "input", |member| {
        let (mut scan, _) = member.salvage(catalog, Detail::Kernels);
        let (archs, partial) = (scan.archs(), scan.partial());
        assert!(partial.iter().all(|arch| archs.contains(arch)));
        if let Some(arch) = archs.first() {
            let coverage = scan.coverage(catalog, &Target::from(arch.clone()));
            assert!(coverage.covered + coverage.missing.len() <= scan.units.len());
            assert_eq!(coverage.via.is_empty(), coverage.extent() == Extent::None);
        }
        if let Some(marker) = &scan.kpack {
            marker.reaches(&member.path, "../.kpack/blas_gfx1030.kpack");
        }
        scan.attach(&scan.clone());
        let _ = member.verify();
    });
    Corpus::Keep
}
