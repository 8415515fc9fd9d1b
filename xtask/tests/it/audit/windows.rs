//! What Windows' loader refuses.

use std::fs;

use super::{audit, findings, patch};
use crate::harness::Project;
use crate::sdk::{foreign, pe};

const X64: &str = "x86_64-pc-windows-msvc";
const START: &str = "int start(void) { return 0; }";

fn program(project: &Project, source: &str, args: &[&str]) {
    let args = [
        &["-Wno-unused-command-line-argument", "-fno-PIC", "-Wl,/entry:start,/subsystem:console"],
        args,
    ]
    .concat();
    foreign(project, X64, "out/engine.exe", source, &args);
}

/// The offset of the optional header.
fn optional_header(bytes: &[u8]) -> usize {
    usize::from(u16::from_le_bytes([bytes[60], bytes[61]])) + 24
}

#[test]
fn a_dll_from_another_build_lacks_an_entry_point() {
    let project = Project::new("");
    pe(&project, "out/ggml.dll", "", &[]);
    pe(&project, "out/engine.exe", "", &["ggml"]);
    audit(&project).ok();
    pe(&project, "other.dll", "", &[]);
    fs::copy(project.dir.join("other.dll"), project.dir.join("out/ggml.dll")).unwrap();
    audit(&project).fails(&["engine.exe imports the symbol `ggml`, which ggml.dll lacks"]);
}

#[test]
fn a_dll_that_is_cut_short_or_is_a_web_page_is_found() {
    let project = Project::new("");
    pe(&project, "out/ggml.dll", "", &[]);
    pe(&project, "out/engine.exe", "", &["ggml"]);
    let whole = fs::read(project.dir.join("out/ggml.dll")).unwrap();
    project.write("out/ggml.dll", &whole[..whole.len() - 510]);
    assert_eq!(findings(&project, &["out"]), ["damaged ggml.dll"]);
    project.write("out/ggml.dll", "<html>Not found</html>");
    audit(&project).fails(&["ggml.dll is a web page"]);
}

#[test]
fn headers_that_windows_refuses_are_found() {
    for (flag, problem) in [
        ("-Wl,/subsystem:console,/osversion:11.0", None),
        ("-Wl,/subsystem:efi_application", Some("another operating system")),
        ("-Wl,/integritycheck", Some("tells Windows to check its signature")),
    ] {
        let project = Project::new("");
        program(&project, START, &[flag]);
        match problem {
            Some(problem) => audit(&project).fails(&[problem]),
            None => audit(&project).ok(),
        };
    }
    const SUBSYSTEM_VERSION: usize = 48;
    const SIZE_OF_IMAGE: usize = 56;
    for (field, value, problem) in [
        (SUBSYSTEM_VERSION, 11u32, "asks for subsystem version 11.0"),
        (SIZE_OF_IMAGE, 1 << 31, "takes 2048 MiB of memory"),
    ] {
        let project = Project::new("");
        program(&project, START, &[]);
        let header = optional_header(&fs::read(project.dir.join("out/engine.exe")).unwrap());
        patch(&project, "out/engine.exe", header + field, &value.to_le_bytes());
        audit(&project).fails(&[problem]);
    }
}

#[test]
fn a_delay_loaded_dll_is_not_needed_to_start() {
    let project = Project::new("");
    pe(&project, "nvcuda.dll", "", &[]);
    pe(&project, "extra.dll", "", &[]);
    let source = "int nvcuda(void), extra(void); void __delayLoadHelper2(void) {}
        int start(void) { return nvcuda() + extra(); }";
    let delay = "-Wl,/delayload:nvcuda.dll,/delayload:extra.dll";
    program(&project, source, &["nvcuda.lib", "extra.lib", delay]);
    let run = project.run(&["audit", "out", "--backend", "cpu"]);
    run.ok().says(&["engine.exe uses extra.dll if the PC has it"]);
}

#[test]
fn a_32_bit_dll_is_for_another_platform_unless_it_has_no_code() {
    let project = Project::new("");
    program(&project, START, &[]);
    let dll = |source| {
        let args = ["-fno-PIC", "-Wl,/dll,/noentry,/noimplib,/safeseh:no"];
        foreign(&project, "i686-pc-windows-msvc", "out/x.dll", source, &args);
    };
    dll("__declspec(dllexport) int f(void) { return 0; }");
    assert_eq!(findings(&project, &["out"]), ["wrong-platform x.dll"]);
    dll("__declspec(dllexport) const char text[] = \"resources\";");
    audit(&project).ok();
}

#[test]
fn an_import_whose_name_was_moved_to_another_section_is_read() {
    let project = Project::new("");
    pe(&project, "KERNEL32.dll", "", &[]);
    pe(&project, "old.dll", "", &[]);
    pe(
        &project,
        "out/engine.exe",
        "char name[] = \"renamed.dll\"; char* keep(void) { return name; }",
        &["KERNEL32", "old"],
    );
    let bytes = fs::read(project.dir.join("out/engine.exe")).unwrap();
    let number = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    let find = |text: &[u8]| bytes.windows(text.len()).position(|window| window == text).unwrap();
    // A section's header has its address at 12, and its offset in the file at 20.
    let address = |section: &[u8], text: &[u8]| {
        number(find(section) + 12) + find(text) as u32 - number(find(section) + 20)
    };
    let pointer = find(&address(b".rdata\0", b"old.dll").to_le_bytes());
    patch(&project, "out/engine.exe", pointer, &address(b".data\0", b"renamed.dll").to_le_bytes());
    audit(&project).fails(&["engine.exe imports renamed.dll"]);
}

#[test]
fn the_rarer_dlls_of_a_clean_windows_need_no_bundling() {
    let project = Project::new("");
    let dlls = ["bcryptprimitives", "dbgcore", "directml", "dxcore", "icu", "msvcp_win", "pdh"];
    for dll in dlls {
        pe(&project, &format!("{dll}.dll"), "", &[]);
    }
    pe(&project, "out/engine.exe", "", &dlls);
    audit(&project).ok();
}

#[test]
fn a_32_bit_helper_is_a_note_and_a_32_bit_dll_is_a_finding() {
    let project = Project::new("");
    let link = |output, kind| {
        let args = ["-Wno-unused-command-line-argument", "-fno-PIC", kind];
        foreign(&project, "i686-pc-windows-msvc", output, START, &args);
    };
    program(&project, START, &[]);
    link("out/setup.exe", "-Wl,/entry:start,/subsystem:console");
    audit(&project).ok();
    let notes = project.json(&["audit", "out"])["notes"].to_string();
    assert!(notes.contains("setup.exe is for another CPU under windows"), "{notes}");
    link("out/plug-in.dll", "-Wl,/dll,/noentry");
    assert_eq!(findings(&project, &["out"]), ["wrong-platform plug-in.dll"]);
}
