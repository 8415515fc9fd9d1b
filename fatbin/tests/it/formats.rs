//! Valid files of each format are read correctly.

use fatship_fatbin::{Codec, Extent, Format, Role, Scan, bundle::target_id};
use fatship_gpu::{Arch, Catalog, Mismatch, Target, join};

use crate::write::*;

fn extent(scan: &Scan, arch: &str, api: Option<&str>) -> (Extent, Option<Mismatch>) {
    let target =
        Target { arch: arch.parse::<Arch>().unwrap(), api: api.map(|v| v.parse().unwrap()) };
    let coverage = scan.coverage(Catalog::builtin(), &target);
    (coverage.extent(), coverage.mismatch)
}

#[test]
fn target_ids_keep_their_dashes() {
    for (id, target) in [
        ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "gfx90a:xnack-"),
        ("hipv4-amdgcn-amd-amdhsa--gfx10-3-generic", "gfx10-3-generic"),
        ("hipv4-amdgpu9.08-amd-amdhsa--gfx908:sramecc+:xnack+", "gfx908:sramecc+:xnack+"),
        ("hip-amdgcn-amd-amdhsa-gfx906", "gfx906"),
        ("hip-amdgcn-amd-amdhsa-gfx906:xnack-", "gfx906:xnack-"),
        ("hip-spirv64-amd-amdhsa-unknown-amdgcnspirv", "amdgcnspirv"),
        ("hipv4-amdgpu9.08-amd-amdhsa-", ""),
    ] {
        assert_eq!(target_id(id), target);
    }
}

#[test]
fn code_object_flags_give_features_and_the_generic_version() {
    assert_eq!(archs(&code_object(0x54c)), "gfx942");
    assert_eq!(archs(&code_object(0xe4c)), "gfx942:sramecc+:xnack-");
    assert_eq!(archs(&elf(224, 1, 0x12f, &[])), "gfx906:sramecc-:xnack+");
    let generic = scan(&code_object(0x100_0054)).unwrap();
    assert_eq!(generic.units[0].images[0].generic_version, Some(1));
    assert_eq!(extent(&generic, "gfx1151", Some("6.4")).0, Extent::Every);
    assert!(matches!(extent(&generic, "gfx1151", Some("6.3")).1, Some(Mismatch::Driver { .. })));
}

#[test]
fn a_chip_that_the_catalog_lacks_is_named_by_its_label_or_metadata() {
    let labelled = bundle_of(&[("hipv4-amdgcn-amd-amdhsa--gfx1999", &code_object(0xfe))]);
    assert_eq!(archs(&labelled), "gfx1999");
    let metadata = map(&[("amdhsa.target", text("amdgcn-amd-amdhsa--gfx1998"))]);
    assert_eq!(archs(&with_metadata(0xfe, &metadata)), "gfx1998");
}

#[test]
fn the_payload_outranks_its_label() {
    let found = scan(&bundle_of(&[("hipv4-amdgcn-amd-amdhsa--gfx1032", &code_object(GFX1030))]));
    let found = found.unwrap();
    assert_eq!(join(found.archs()), "gfx1030");
    assert!(found.warnings[0].contains("an entry for gfx1032 holds gfx1030 code"));
}

#[test]
fn spirv_is_listed_and_covers_no_card() {
    let spirv = bundle_of(&[("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07")]);
    let found = scan(&[spirv, bundle(&[GFX1030])].concat()).unwrap();
    let other = &found.units[0].foreign[0];
    assert_eq!((&*other.target, other.format), ("amdgcnspirv", Format::Spirv));
    assert_eq!(extent(&found, "gfx1030", None).0, Extent::Some);
}

#[test]
fn every_version_and_method_of_ccob_ends_where_the_next_bundle_starts() {
    for (version, zstd) in [(1, false), (1, true), (2, false), (2, true), (3, false), (3, true)] {
        let section = [ccob(version, zstd, &bundle(&[GFX1030, GFX1032])), bundle(&[GFX1030])];
        let found = scan(&host(&[(".hip_fatbin", &section.concat())])).unwrap();
        assert_eq!((found.units.len(), join(found.partial())), (2, "gfx1032".into()));
        assert_eq!(
            found.units[0].images[0].codec,
            Some(if zstd { Codec::Zstd } else { Codec::Zlib })
        );
        assert_eq!(extent(&found, "gfx1030", Some("6.1")).0, Extent::None);
        assert_eq!(extent(&found, "gfx1030", Some("6.3")).0 == Extent::Every, version == 2);
    }
}

#[test]
fn a_magic_inside_a_payload_starts_no_bundle() {
    let decoy = elf(224, 4, GFX1030, &[(".rodata", &bundle(&[GFX1032]))]);
    let section = [bundle_of(&[("hipv4-amdgcn-amd-amdhsa--gfx1030", &decoy)]), vec![0; 9000]];
    assert_eq!(archs(&host(&[(".hip_fatbin", &section.concat())])), "gfx1030");
}

#[test]
fn each_vendor_is_judged_by_its_own_units() {
    let cuda = fatbin(&[(2, 86, 0x41, &cubin(7, 86))]);
    let found = scan(&pe(&[(".hip_fat", &bundle(&[GFX1030])), (".nv_fatb", &cuda)])).unwrap();
    assert_eq!((join(found.archs()), found.partial()), ("gfx1030, sm_86".into(), vec![]));
    assert_eq!(extent(&found, "sm_89", None).0, Extent::Every);
    assert_eq!(extent(&found, "gfx1032", None), (Extent::None, None));
}

#[test]
fn an_elf_file_may_keep_its_section_count_in_the_first_section() {
    let file = host(&[(".hip_fatbin", &bundle(&[GFX1030]))]);
    let table = file.len() - 3 * 64;
    let file = patched(patched(file, 60, 0xffff_0000, 4), table + 32, 3, 8);
    assert_eq!(archs(&patched(file, table + 40, 2, 4)), "gfx1030");
}

#[test]
fn a_big_coff_object_has_long_names_in_decimal_or_base_64() {
    for name in ["/4\0\0\0\0\0\0", "//AAAAAE"] {
        let code = bundle(&[GFX1030]);
        let size = code.len() as u64;
        let header = [(0xffff_0000, 4), (2, 2), (0x8664, 6), (0x4ba9_baee_d1ba_a1c7, 8)];
        let file = [
            fields(&header),
            vec![0; 24],
            fields(&[(1, 4), (96 + size, 4), (0, 4)]),
            name.into(),
            fields(&[(0, 8), (size, 4), (96, 4), (0, 8), (0, 8)]),
            code,
            b"\x10\0\0\0.hip_fatbin\0".into(),
        ];
        assert_eq!(archs(&file.concat()), "gfx1030");
    }
}

#[test]
fn static_archives_name_their_objects_in_three_ways() {
    let object = host(&[(".hip_fatbin", &bundle(&[GFX1030]))]);
    let bsd = [b"bsd.o\0\0\0", &object[..]].concat();
    let members = [
        ("/", &b"index"[..]),
        ("//", b"x/\nlong.o/\n"),
        ("a.o/", &object),
        ("/3", &object),
        ("#1/8", &bsd),
    ];
    let names = scan(&ar(&members)).unwrap().units.into_iter().map(|unit| unit.name.unwrap());
    assert_eq!(join(names), "a.o, long.o, bsd.o");
}

#[test]
fn offload_binaries_of_version_2_hold_many_entries() {
    let entries = [
        (0, "gfx1030", &code_object(GFX1030)[..]),
        (1, "gfx90a", b""),
        (0, "gfx1032", b"BC\xc0\xde"),
    ];
    let found = scan(&[offload(&entries), vec![0; 3], offload(&entries[..1])].concat()).unwrap();
    assert_eq!((join(found.archs()), found.units.len()), ("gfx1030, gfx1032".into(), 2));
    // Bitcode beside machine code is not loaded.
    assert_eq!(extent(&found, "gfx1032", None).0, Extent::None);
}

#[test]
fn cubin_headers_are_read_by_their_abi_version() {
    for (abi, flags, arch) in [
        (7, 0x32_0556, "sm_86"),
        (7, 0x32_0d5a, "sm_90a"),
        (8, 0x600_7802, "sm_120"),
        (8, 0x600_780a, "sm_120a"),
        (8, 0x600_5604, "sm_86"),
    ] {
        assert_eq!(archs(&cubin(abi, flags)), arch);
    }
    // The first record's data looks like the mark.
    let compat = |last| [4, 11, 4, 0, 2, 9, 1, 0, 2, 9, last, 0];
    assert_eq!(archs(&elf(190, 8, 0x600_5a04, &[(".nv.compat", &compat(0))])), "sm_90");
    assert_eq!(archs(&elf(190, 8, 0x600_5a04, &[(".nv.compat", &compat(1))])), "sm_90a");
}

#[test]
fn a_fatbin_gives_floors_and_tolerates_kinds_that_no_card_runs() {
    let old = patched(cubin(7, 0x556), 20, 118, 4);
    let entries = [
        (2, 86, 0x8011, &old[..]),
        (1, 100, 0x20_8011, b"ptx"),
        (8, 75, 0x1_8011, b"ir"),
        (64, 70, 0x11, b"new"),
    ];
    let found = scan(&fatbin(&entries)).unwrap();
    let floors = found.images().map(|found| found.image(Catalog::builtin()));
    let floors = floors.take(2).map(|image| format!("{} {}", image.arch, image.min_api.unwrap()));
    assert_eq!(join(floors), "sm_86 12.4, compute_100f 12.8");
    assert_eq!(found.units[0].images[0].toolkit, Some("11.8".parse().unwrap()));
    assert_eq!(extent(&found, "sm_75", None).0, Extent::None);
    assert_eq!(extent(&found, "sm_70", None).0, Extent::None);
}

#[test]
fn a_fatbin_with_only_variables_is_no_link_stub() {
    let role = |section| {
        let cubin = elf(190, 7, 86, &[(section, b"")]);
        scan(&fatbin(&[(2, 86, 0x8011, &cubin)])).unwrap().units[0].role
    };
    assert_eq!((role(".nv.callgraph"), role(".nv.global")), (Role::LinkStub, Role::Loaded));
}

#[test]
fn kpack_archives_fill_the_units_of_a_split_binary() {
    let marker = kpack_marker();
    let wrappers = split_wrappers(2);
    let leftovers = &bundle(&[GFX1032])[..90];
    let linux = host(&[
        (".hip_fatbin", leftovers),
        (".hipFatBinSegment", &wrappers),
        (".rocm_kpack_ref", &marker),
    ]);
    let windows = pe(&[(".hip_fat", leftovers), (".hipFatB", &wrappers), (".kpackrf", &marker)]);
    for (binary, zstd) in [(linux, false), (windows, true)] {
        let mut split = scan(&binary).unwrap();
        assert_eq!((split.units.len(), extent(&split, "gfx1030", None).0), (2, Extent::None));
        assert!(!split.attach(&scan(&kpack(zstd, &["lib/other.so#0"])).unwrap()));
        assert!(split.attach(&scan(&kpack(zstd, &["lib/libblas.so"])).unwrap()));
        assert_eq!(extent(&split, "gfx1030", None).0, Extent::Some);
        let archive = read_all(&kpack(zstd, &["lib/other.so#0", "lib/libblas.so#1"])).0.remove(0).1;
        assert!(split.attach(&archive));
        assert_eq!(extent(&split, "gfx1030", None).0, Extent::Every);
        assert_eq!(split.units[1].images[0].kernels[0].lds, 256);

        let reaches = |archive| split.kpack.as_ref().unwrap().reaches("./lib/libblas.so", archive);
        assert!(reaches(".kpack/blas_gfx1030.kpack") && reaches(".kpack/blas_gfx90a:xnack-.kpack"));
        assert!(!reaches("kpack/blas_gfx1030.kpack") && !reaches(".kpack/blas_test_gfx1030.kpack"));
    }
}

#[test]
fn other_files_have_no_device_code() {
    let source = b"// .version 8.0\n/* .target sm_80 */ int main() {}";
    let text = b"MZ is how this line of text starts, and it goes on for more than 64 bytes";
    for file in [
        &b""[..],
        b"x",
        source,
        text,
        &[0; 5000],
        &host(&[(".text", b"x")]),
        &pe(&[(".text", b"x")]),
        b"BC\xc0\xde x86_64",
    ] {
        assert_eq!(scan(&file.to_vec()).unwrap(), Scan::default());
    }
    assert_eq!(
        archs(&b"/* a */\n.version 8.0 // b\n.target sm_90a, debug\n".to_vec()),
        "compute_90a"
    );
}
