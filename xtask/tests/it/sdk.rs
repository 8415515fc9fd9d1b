//! Small programs and libraries for every platform, made with real compilers and linkers.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::harness::shared::Memo;
use crate::harness::{Project, Run, clang, fatbin};

/// A matrix that packages `out/`, with `sdk/` as its ROCm. `more` are further top-level keys.
pub fn prebuilt(platform: &str, archs: &str, more: &str) -> Project {
    Project::new(&format!(
        "engine: {{ prebuilt: out }}
toolchains: {{ rocm: {{ kind: rocm, path: sdk }} }}
variants: {{ v: {{ backend: hip, platforms: {platform}, archs: [{archs}] }} }}
floors: {{ glibc: '2.99' }}
{more}"
    ))
}

/// C source whose object holds a bundle with code for these archs, as a HIP compile's does.
pub fn device_code(project: &Project, archs: &str, section: &str) -> String {
    let name = format!("code-{}", archs.replace(',', "-"));
    project.write(&name, fatbin(archs));
    format!("__asm__(\".section {section}\\n.p2align 12\\n.incbin \\\"{name}\\\"\\n.text\");\n")
}

pub fn hip(project: &Project, archs: &str) -> String {
    device_code(project, archs, ".hip_fatbin,\\\"a\\\"")
}

pub fn windows_hip(project: &Project, archs: &str) -> String {
    device_code(project, archs, ".hip_fat,\\\"dr\\\"")
}

fn link(project: &Project, compiler: PathBuf, output: &str, source: &str, args: &[&str]) {
    project.write(output, "").write("source.c", source);
    let mut command = project.command(compiler.to_str().unwrap());
    Run::from(command.args(["source.c", "-o", output]).args(args).output().unwrap()).ok();
}

/// A program or, if its name has `.so`, a library for this machine.
pub fn elf(project: &Project, output: &str, source: &str, args: &[&str]) {
    let soname = format!("-Wl,-soname,{}", output.rsplit('/').next().unwrap());
    let shared = if output.contains(".so") { &["-shared", "-fPIC", &soname][..] } else { &[] };
    link(project, "cc".into(), output, source, &[&["-Wl,--no-as-needed"], shared, args].concat());
}

/// A program or DLL that exports a function called as its file is, and imports those of these DLLs.
pub fn pe(project: &Project, output: &str, extra: &str, imports: &[&str]) {
    let stem =
        |path: &str| path.rsplit('/').next().unwrap().split('.').next().unwrap().replace('-', "_");
    let declared: String = imports.iter().map(|dll| format!("int {}(void);", stem(dll))).collect();
    let calls: String = imports.iter().map(|dll| format!("+ {}()", stem(dll))).collect();
    let source = format!(
        "{extra}{declared} __declspec(dllexport) int {}(void) {{ return 1 {calls}; }}",
        stem(output)
    );
    let kind = if output.ends_with(".dll") {
        "-Wl,/dll,/noentry".to_owned()
    } else {
        format!("-Wl,/entry:{},/subsystem:console", stem(output))
    };
    let import_library = format!("{}.lib", stem(output));
    let own = format!("-Wl,/implib:{import_library}");
    let libraries: Vec<String> = imports.iter().map(|dll| format!("{}.lib", stem(dll))).collect();
    let args = ["--target=x86_64-pc-windows-msvc", "-nostdlib", "-fuse-ld=lld", &kind, &own];
    let args: Vec<&str> = args.into_iter().chain(libraries.iter().map(String::as_str)).collect();

    // Many tests make the same few DLLs. The key is all that the compiler and the linker read.
    static LINKED: Memo<Vec<Vec<u8>>, [Vec<u8>; 2]> = Memo::new();
    let read = |path: &str| fs::read(project.dir.join(path)).unwrap();
    let mut key = vec![output.into(), source.clone().into()];
    key.extend(libraries.iter().map(|library| read(library)));
    key.extend(embedded_files(&source).map(read));
    let [binary, library] = LINKED.get_or_make(key, || {
        link(project, clang(), output, &source, &args);
        [read(output), read(&import_library)]
    });
    project.write(output, binary).write(&import_library, library);
}

/// The files that a C source embeds with the assembler's `.incbin`.
fn embedded_files(source: &str) -> impl Iterator<Item = &str> {
    source.split(r#".incbin \""#).skip(1).map(|rest| rest.split_once('\\').unwrap().0)
}

/// A program or library for another system that has no C library here.
pub fn foreign(project: &Project, triple: &str, output: &str, source: &str, args: &[&str]) {
    link(
        project,
        clang(),
        output,
        source,
        &[&["-target", triple, "-nostdlib", "-fuse-ld=lld", "-fPIC"], args].concat(),
    );
}

pub const MAIN: &str = "int main(void) { return 0; }\n";

/// A library whose device code was split out, to be found at `search_path`. No tool at hand makes these.
pub fn split_library(project: &Project, output: &str, search_path: &str) {
    let marker = json!({ "kernel_name": "split", "kpack_search_paths": [search_path] });
    project.write("marker", rmp_serde::to_vec(&marker).unwrap());
    elf(
        project,
        output,
        r#"__asm__(".section .rocm_kpack_ref,\"a\"\n.incbin \"marker\"\n.text");"#,
        &[],
    );
}

/// C source that makes a DLL a [`split_library`].
pub fn windows_split(project: &Project, search_path: &str) -> &'static str {
    let marker = json!({ "kernel_name": "split", "kpack_search_paths": [search_path] });
    project.write("marker", rmp_serde::to_vec(&marker).unwrap());
    r#"__asm__(".section .kpackrf,\"dr\"\n.incbin \"marker\"\n.text");"#
}

/// The archive that holds a [`split_library`]'s code for one arch.
pub fn kpack(arch: &str) -> Vec<u8> {
    let toc = json!({
        "format_version": 1,
        "gfx_arches": [arch],
        "compression_scheme": "none",
        "blobs": [{ "offset": 64, "size": 8 }],
        "toc": { "split#0": { arch: { "type": "hsaco", "ordinal": 0, "original_size": 8 } } },
    });
    [&b"KPAK\x01\0\0\0"[..], &72u64.to_le_bytes(), &[0; 56], &rmp_serde::to_vec(&toc).unwrap()]
        .concat()
}
