//! False headers, overlaps, huge counts and decompression bombs each give an error that says what
//! is wrong and where.

use zip::CompressionMethod;

use crate::write::*;

#[track_caller]
fn refused(bytes: Vec<u8>, words: &str) {
    let errors = read_all(&bytes).1;
    let first = errors.first().expect("it was accepted").to_string();
    assert!(first.contains(words), "no `{words}` in: {first}");
}

#[test]
fn damaged_bundles_are_refused() {
    let good = || bundle(&[GFX1030, GFX1032]);
    refused(patched(good(), 24, u64::MAX, 8), "at byte 24: the bundle claims 18446744073709551615");
    refused(patched(good(), 32, u64::MAX, 8), "a bundle entry");
    refused(patched(good(), 40, u64::MAX, 8), "runs past the end");
    refused(patched(good(), 48, 1 << 40, 8), "a bundle ID claims");
    refused(patched(good(), 32, 0, 8), "entries overlap");
    refused(patched(good(), 80, 130, 8), "entries overlap");
    refused([good(), b"\0\0junk".to_vec()].concat(), "this is not an offload bundle");
    refused(bundle_of(&[("hipv4-amdgcn-amd-amdhsa--gfx1030", &[0; 99])]), "holds no device code");
    refused(code_object(0xfe), "unknown machine number 0xfe");
}

#[test]
fn damaged_compressed_bundles_are_refused() {
    let good = || ccob(3, true, &bundle(&[GFX1030]));
    refused(patched(good(), 4, 4, 2), "has version 4");
    refused(patched(good(), 6, 2, 2), "compression method 2");
    refused(patched(good(), 8, 0, 8), "header");
    refused(patched(good(), 16, u64::MAX, 8), "the limit is 16 GiB");
    refused(patched(good(), 16, 1 << 30, 8), "decompression bombs");
    refused(patched(good(), 16, 1 << 20, 8), "the data ends");
    refused(patched(good(), 16, 40, 8), "goes on past the size that it claims");
    refused(patched(good(), 24, 0, 8), "does not have the hash");
    refused(patched(good(), 32, 0, 4), "the compressed data cannot be read");
    refused(ccob(3, true, &good()), "this is not an offload bundle");
}

#[test]
fn bombs_in_an_archive_share_one_limit() {
    // Each one is within the limit alone, and fails only after its size has been counted.
    let bomb = patched(ccob(3, true, &bundle(&[GFX1030])), 16, 200 << 20, 8);
    let errors = read_all(&zip(CompressionMethod::DEFLATE, &[("a", &bomb), ("b", &bomb)])).1;
    assert!(errors[0].to_string().contains("the data ends"), "{errors:?}");
    assert!(errors[1].to_string().contains("decompression bombs"), "{errors:?}");
}

#[test]
fn damaged_kernel_metadata_is_refused() {
    let kernels = |value: &[u8]| with_metadata(GFX1030, &map(&[("amdhsa.kernels", value.into())]));
    refused(kernels(b"\xdd\xff\xff\xff\xff\x80"), "the kernel metadata is cut short");
    refused(kernels(b"\x91\x81\xa5.name\xdb\xff\xff\xff\xff"), "has a string of 4294967295 bytes");
    refused(kernels(b"\x91\x81\xa1x\xc6\xff\xff\xff\xff"), "is cut short");
    refused(kernels(&list(&[map(&[(".vgpr_count", text("many"))])])), "lacks a number");
    // Nesting costs no stack.
    let deep = [vec![0x91; 500_000], vec![0]].concat();
    assert!(read_all(&kernels(&list(&[map(&[(".args", deep)])]))).1.is_empty());
    // A byte for each kernel, which would be a hundred in memory.
    refused(
        kernels(&[&b"\xdd\xff\xff\xff\xff"[..], &vec![0x80; 2 << 20]].concat()),
        "limit of 256 MiB",
    );
}

#[test]
fn damaged_fatbins_are_refused() {
    let good = || fatbin(&[(1, 86, 0x8011, b"ptx")]);
    refused(patched(good(), 8, u64::MAX, 8), "the fatbin (");
    refused(patched(good(), 20, 0, 4), "at byte 20: a fatbin entry's header is under 64 bytes");
    refused(patched(good(), 24, u64::MAX - 63, 8), "a fatbin image");
    refused(patched(good(), 32, 1 << 20, 4), "a compressed image");
    refused(patched(good(), 44, 0, 4), "names no arch");
    refused(fatbin(&vec![(1, 86, 0x11, &b""[..]); 5000]), "over 4096 entries");
    refused(fatbin(&[]).repeat(2_000_000), "limit of 256 MiB");
    // A cubin that claims a terabyte is listed, and never expanded.
    let huge = patched(fatbin(&[(2, 86, 0x8011, &cubin(7, 86))]), 72, 1 << 40, 8);
    assert_eq!(scan(&huge).unwrap().units[0].images[0].toolkit, None);
}

#[test]
fn damaged_offload_binaries_and_kpack_archives_are_refused() {
    let good = || offload(&[(0, "gfx1030", b"BC\xc0\xde"), (0, "gfx1032", b"BC\xc0\xde")]);
    refused(patched(good(), 8, 0, 8), "the offload binary's header");
    refused(patched(good(), 24, u64::MAX, 8), "the limit is 4096");
    refused(patched(good(), 48, u64::MAX, 8), "over 64 strings");
    refused(patched(good(), 64, 36, 8), "images overlap");

    let good = || kpack(true, &["a#0"]);
    refused(patched(good(), 4, 2, 4), "has version 2");
    refused(patched(good(), 8, u64::MAX, 8), "the table of contents");
    refused(patched(good(), 64, u32::MAX.into(), 4), "a frame's size");
    refused(patched(good(), 64, 0, 4), "lists code for gfx1030 that is not there");
    refused(
        host(&[(".hipFatBinSegment", &split_wrappers(1))]),
        "the section that names them is gone",
    );
    refused(host(&[(".rocm_kpack_ref", b"\x80")]), "has no kernel_name");
}

#[test]
fn damaged_host_files_are_refused() {
    let code = bundle(&[GFX1030]);
    let good = || host(&[(".hip_fatbin", &code), (".hip_fatbin", &code)]);
    let table = good().len() - 4 * 64;
    refused(patched(good(), 40, u64::MAX, 8), "the section table");
    refused(patched(patched(good(), 60, 0, 2), table + 32, u64::MAX, 8), "sections; the limit");
    refused(patched(good(), 62, 9, 2), "the section of names");
    refused(patched(good(), table + 64 + 32, u64::MAX, 8), "section .hip_fatbin");
    refused(patched(good(), table + 128 + 24, 64, 8), "sections of device code overlap");
    refused(patched(pe(&[(".text", b"x")]), 108, 1 << 30, 4), "section .text");
    refused(b"!<thin>\n".to_vec(), "thin archive");
}

#[test]
fn one_bad_object_does_not_hide_the_rest_of_a_static_archive() {
    let object = host(&[(".hip_fatbin", &bundle(&[GFX1030]))]);
    let archive = ar(&[("bad.o/", &object[..200]), ("good.o/", &object)]);
    let (scans, errors) = read_all(&archive);
    assert_eq!((scans[0].1.units.len(), errors.len()), (1, 1));
    assert!(scan(&archive).unwrap_err().to_string().starts_with("bad.o: at byte"));
}

#[test]
fn damaged_zips_are_refused() {
    let good = |method| zip(method, &[("a", &[7; 200_000]), ("b", &bundle(&[GFX1030]))]);
    let directory = |zip: &[u8]| zip.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap();
    let stored = good(CompressionMethod::STORE);
    let deflated = good(CompressionMethod::DEFLATE);
    let first = directory(&deflated);
    for (bad, words) in [
        (patched(stored.clone(), 100, 0, 1), "wrong checksum"),
        (patched(deflated.clone(), first + 24, 0xffff_fff0, 4), "decompression bombs"),
        (patched(deflated.clone(), first + 24, 10, 4), "goes on past"),
        (patched(deflated.clone(), first + 42, 1, 4), "points at no member"),
        (patched(deflated.clone(), first + 10, 93, 2), "not deflate"),
        (patched(deflated.clone(), first + 8, 1, 2), "encrypted"),
    ] {
        assert_eq!(read_all(&bad).0[1].1.units.len(), 1, "{words} hid the next member");
        refused(bad, words);
    }
    refused(patched(stored.clone(), directory(&stored) + 20, 200_100, 4), "goes on past");
    refused(patched(deflated.clone(), first + 47 + 42, 0, 4), "overlaps another member");
    refused(deflated[..first].to_vec(), "the zip's directory cannot be read");
}

#[test]
fn damaged_tars_are_refused() {
    let claiming = |kind, size| {
        let mut header = tar::Header::new_gnu();
        header.set_path("big").unwrap();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        [header.as_bytes(), &vec![b'a'; 2 << 20][..]].concat()
    };
    refused(gzip(&claiming(tar::EntryType::Regular, 1 << 33)), "decompression bombs");
    refused(claiming(tar::EntryType::Regular, 1 << 33), "big: at byte 512");
    refused(gzip(&claiming(tar::EntryType::GNULongName, 1 << 40)), "of tar headers");
    refused(claiming(tar::EntryType::XHeader, 1 << 40), "of tar headers");
    refused(tar(&[(&"n".repeat(5000), b"")]), "a path is over 4096 bytes");
    refused(gzip(b"text"), "is not a tar archive");
    let good = gzip(&tar(&[("a", b"text")]));
    refused(patched(good.clone(), good.len() - 8, 0, 4), "the gzip stream cannot be read");
}
