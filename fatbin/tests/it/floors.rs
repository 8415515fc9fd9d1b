//! The oldest driver or runtime that loads an image.

use fatship_gpu::{Catalog, join};

use crate::write::{cubin, elf, fatbin, host, patched, scan};

const CUBIN: u64 = 2;
const PTX: u64 = 1;
const PLAIN: u64 = 0x11;
const ZSTD: u64 = 0x8011;

fn floors(bytes: &Vec<u8>) -> String {
    let scan = scan(bytes).unwrap();
    let images = scan.images().map(|found| found.image(Catalog::builtin()));
    join(images.map(|image| image.min_api.map_or("none".to_owned(), |floor| floor.to_string())))
}

/// A cubin for sm_86 from CUDA 13, with this many bytes of code.
fn of_cuda_13(size: usize) -> Vec<u8> {
    let note = b"Cuda compilation tools, release 13.0, V13.0.88";
    elf(190, 8, 0x5604, &[(".note.nv.tkinfo", note), (".text.k", &vec![0; size])])
}

#[test]
fn the_toolkit_of_a_large_compressed_cubin_is_read() {
    assert_eq!(floors(&fatbin(&[(CUBIN, 86, ZSTD, &of_cuda_13(3 << 20))])), "13.0");
}

#[test]
fn a_cubin_that_cannot_be_read_takes_the_toolkit_of_its_neighbours() {
    let unreadable = (CUBIN, 86, PLAIN, &b"encrypted"[..]);
    assert_eq!(floors(&fatbin(&[unreadable, (PTX, 86, PLAIN, b"ptx")])), "12.0, 12.8");

    let of_cuda_11 = patched(cubin(7, 0x556), 20, 118, 4);
    let units = [
        fatbin(&[unreadable]),
        fatbin(&[(CUBIN, 86, PLAIN, &of_cuda_13(8))]),
        fatbin(&[(CUBIN, 86, PLAIN, &of_cuda_11)]),
    ];
    assert_eq!(floors(&host(&[(".nv_fatbin", &units.concat())])), "13.0, 13.0, 11.0");
}

#[test]
fn a_cubin_of_which_nothing_is_known_needs_the_last_toolkit_that_has_its_arch() {
    assert_eq!(floors(&fatbin(&[(CUBIN, 86, PLAIN, b"encrypted")])), "13.0");
    assert_eq!(floors(&fatbin(&[(CUBIN, 61, PLAIN, b"encrypted")])), "12.0");
}

#[test]
fn code_objects_from_version_6_up_need_a_newer_runtime() {
    const GFX1030: u32 = 0x36;
    for (version, floor) in [(4, "none"), (5, "none"), (6, "6.2"), (7, "7.3")] {
        assert_eq!(floors(&elf(224, version - 2, GFX1030, &[])), floor, "version {version}");
    }
}
