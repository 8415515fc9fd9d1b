//! Device code among a program's constants.

use fatship_gpu::Catalog;

use crate::write::{archs, bundle, ccob, code_object, cubin, fatbin, host, patched, pe, scan};

const RUST: &[u8] = b"note: run with `RUST_BACKTRACE=1`";
const GFX1030: u32 = 0x36;
const GFX1032: u32 = 0x38;

fn ptx(target: &str) -> Vec<u8> {
    let text = format!("//\n.version 8.8\n.target {target}\n.address_size 64\n.entry k() {{}}\n");
    text.into_bytes()
}

/// A Linux program with these constants. As in Rust's, nothing marks where each one ends.
fn program(constants: &[&[u8]]) -> Vec<u8> {
    host(&[(".interp", b"ld.so\0"), (".rodata", &constants.join(&b"other text"[..]))])
}

#[test]
fn ptx_is_found_with_its_driver_floor() {
    let found = scan(&program(&[b"a", &ptx("sm_86"), &ptx("sm_90a")])).unwrap();
    let images = found.images().map(|found| found.image(Catalog::builtin()));
    let floors: Vec<String> =
        images.map(|image| format!("{} {}", image.arch, image.min_api.unwrap())).collect();
    assert_eq!(floors, ["compute_86 12.9", "compute_90a 12.9"]);
    assert_eq!(found.partial(), [], "a program may hold one text for each arch");
}

#[test]
fn ptx_is_found_wherever_it_lies() {
    for padding in (64 << 10) - 30..(64 << 10) + 2 {
        assert_eq!(archs(&program(&[&vec![b'.'; padding], &ptx("sm_86")])), "compute_86");
    }
}

#[test]
fn the_first_lines_of_ptx_alone_are_not_device_code() {
    let template = b".version 8.8\n.target sm_86\n.address_size 64\n\0.entry %s";
    assert!(scan(&program(&[template, b".version %d.%d"])).unwrap().is_empty());
}

#[test]
fn machine_code_is_found_only_in_a_rust_program() {
    let code = [
        (cubin(8, 0x5604), "sm_86"),
        (fatbin(&[(2, 89, 0x11, &cubin(8, 0x5904))]), "sm_89"),
        (code_object(GFX1032), "gfx1032"),
        (bundle(&[GFX1030, GFX1032]), "gfx1030, gfx1032"),
        (ccob(3, true, &bundle(&[GFX1030])), "gfx1030"),
    ];
    for (bytes, expected) in code {
        let of_rust = program(&[RUST, &bytes, b"more"]);
        assert_eq!(archs(&of_rust), expected);
        let images = scan(&of_rust).unwrap().images().count();
        assert_eq!(images, expected.split(',').count(), "{expected} is counted once");
        assert_eq!(archs(&program(&[&bytes])), "");
    }
}

#[test]
fn only_programs_and_rust_libraries_are_searched() {
    let text = ptx("sm_86");
    let library = |compiler: &[u8]| host(&[(".comment", compiler), (".rodata", &text)]);
    assert_eq!(archs(&library(b"GCC: 14\0rustc version 1.95.0\0")), "compute_86");
    assert_eq!(archs(&library(b"GCC: 14\0")), "");

    let windows = pe(&[(".rdata", &text)]);
    assert_eq!(archs(&windows), "compute_86");
    assert_eq!(archs(&patched(windows, 86, 0x2000, 2)), "");
}

#[test]
fn constants_that_only_start_like_a_container_are_passed_over() {
    let names: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__CCOB\x7fELF\x50\xed\x55\xba";
    let found = scan(&program(&[RUST, names, &ptx("sm_86")])).unwrap();
    assert_eq!((found.archs().len(), found.warnings.len()), (1, 0));

    let found = scan(&program(&[RUST, &names.repeat(1000)])).unwrap();
    assert!(found.warnings[0].contains("not all were read"), "{:?}", found.warnings);
}
