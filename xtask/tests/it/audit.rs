//! `audit`, on archives that other tools made.

mod backends;
mod links;
mod linux;
mod macos;
mod wheels;
mod windows;

use std::fs;
use std::io::Write;

use zip::write::SimpleFileOptions;

use crate::harness::{Project, Run, SMALL, fatbin, words};
use crate::sdk::{MAIN, elf, hip, pe};

/// Zips these members with this mode.
fn zip(project: &Project, mode: u32, members: &[(&str, &[u8])]) -> &'static str {
    let mut zip = zip::ZipWriter::new(fs::File::create(project.dir.join("a.zip")).unwrap());
    for (name, content) in members {
        zip.start_file(*name, SimpleFileOptions::default().unix_permissions(mode)).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap();
    "a.zip"
}

fn tar(project: &Project) -> &'static str {
    Run::from(
        project.command("tar").args(["-czf", "a.tar.gz", "-C", "out", "."]).output().unwrap(),
    )
    .ok();
    "a.tar.gz"
}

/// Audits `out` with no floor on glibc, which depends on the machine that runs the tests.
fn audit(project: &Project) -> Run {
    project.run(&["audit", "out", "--glibc", "2.99"])
}

/// Replaces a file's bytes from an offset on.
fn patch(project: &Project, path: &str, offset: usize, new: &[u8]) {
    let mut bytes = fs::read(project.dir.join(path)).unwrap();
    bytes[offset..][..new.len()].copy_from_slice(new);
    project.write(path, bytes);
}

/// The findings, each as its kind and file.
fn findings(project: &Project, args: &[&str]) -> Vec<String> {
    let run = project.run(&[&["audit", "--json"], args].concat());
    let list = run.json()["findings"].as_array().unwrap().clone();
    assert_eq!(run.code, Some(i32::from(!list.is_empty())));
    assert!(list.iter().all(|finding| run.stderr.contains(finding["fix"].as_str().unwrap())));
    list.iter()
        .map(|finding| {
            format!("{} {}", finding["kind"].as_str().unwrap(), finding["file"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn a_tarball_is_checked_against_its_own_archs_or_to_those_that_are_named() {
    let project = Project::new("");
    elf(&project, "out/lib/librocfft.so.0", &hip(&project, "gfx1030,gfx1100"), &[]);
    fs::rename(
        project.dir.join("out/lib/librocfft.so.0"),
        project.dir.join("out/lib/librocfft.so.0.1"),
    )
    .unwrap();
    std::os::unix::fs::symlink("librocfft.so.0.1", project.dir.join("out/lib/librocfft.so.0"))
        .unwrap();
    let engine = format!("{}{MAIN}", hip(&project, "gfx1030,gfx1031"));
    elf(
        &project,
        "out/bin/engine",
        &engine,
        &["out/lib/librocfft.so.0", "-Wl,-rpath,$ORIGIN/../lib"],
    );
    let args = [tar(&project), "--glibc", "2.99"];
    assert_eq!(findings(&project, &args), ["library-code lib/librocfft.so.0.1"]);
    assert_eq!(findings(&project, &[&args[..], &["--arch", "RX 6800"]].concat()), [""; 0]);
    assert_eq!(
        findings(&project, &[&args[..], &["--arch", "gfx1100"]].concat()),
        ["arch-missing bin/engine"]
    );
    assert_eq!(
        words(&project.json(&["audit", "out", "--glibc", "2.99", "--arch", "gfx1030"])["archs"]),
        "gfx1030"
    );
}

#[test]
fn paths_into_the_builder_and_libraries_out_of_reach_are_found() {
    let project = Project::new("");
    elf(&project, "out/lib/libx.so", "", &[]);
    elf(
        &project,
        "out/engine",
        MAIN,
        &["out/lib/libx.so", "-Wl,-rpath,/home/ci/build:$ORIGIN/../.."],
    );
    std::os::unix::fs::symlink("/opt/rocm/lib/liby.so", project.dir.join("out/liby.so")).unwrap();
    let args = [tar(&project), "--glibc", "2.99"];
    assert_eq!(
        findings(&project, &args),
        [
            "unresolved-import engine",
            "builder-path engine",
            "builder-path engine",
            "builder-path liby.so"
        ]
    );
    project
        .run(&["audit", args[0]])
        .fails(&["which is at lib/libx.so, where the loader does not look", "add $ORIGIN/lib"]);
}

#[test]
fn floors_are_measured_over_all_files_and_compared_as_numbers() {
    let project = Project::new("");
    for (library, version) in [("libc.so.6", "GLIBC_2.38"), ("libstdc++.so.6", "GLIBCXX_3.4.32")] {
        let symbol = &version[..6];
        project.write("versions", format!("{version} {{ {symbol}; }};"));
        elf(
            &project,
            library,
            &format!("void {symbol}(void) {{}}"),
            &["-nostdlib", "-Wl,--version-script,versions"],
        );
    }
    let source = "void GLIBC_(void), GLIBCX(void); void f(void) { GLIBC_(); GLIBCX(); }";
    elf(&project, "out/libnew.so", source, &["-nostdlib", "./libc.so.6", "./libstdc++.so.6"]);
    for floor in ["2.35", "2.9"] {
        project
            .run(&["audit", "out", "--glibc", floor])
            .fails(&["libnew.so needs GLIBC_2.38", "libnew.so needs GLIBCXX_3.4.32"]);
    }
    assert_eq!(
        findings(&project, &["out", "--glibc", "2.38", "--glibcxx", "3.4.30"]),
        ["floor libnew.so"]
    );
    let floors = &project.json(&["audit", "out", "--glibc", "2.38"])["floors"];
    assert_eq!([&floors["glibc"], &floors["glibcxx"]], ["2.38", "3.4.32"]);
}

#[test]
fn member_names_and_execute_bits_are_checked() {
    let project = Project::new("");
    elf(&project, "engine", MAIN, &[]);
    let (engine, long) = (fs::read(project.dir.join("engine")).unwrap(), "x".repeat(170));
    let archive = zip(
        &project,
        0o644,
        &[
            ("engine", &engine),
            ("aux.h", b""),
            ("A", b""),
            ("a", b""),
            ("../up", b""),
            (&long, b""),
            ("a b/测试 é", b""),
        ],
    );
    let expected =
        ["name ../up", "name a", "name aux.h", &format!("name {long}"), "execute-bit engine"];
    assert_eq!(findings(&project, &[archive, "--glibc", "2.99"]), expected);
}

#[test]
fn the_visual_cpp_runtime_is_not_on_a_clean_pc() {
    let project = Project::new("");
    for dll in ["vcruntime140", "KERNEL32", "nvcuda"] {
        pe(&project, &format!("{dll}.dll"), "", &[]);
    }
    pe(&project, "out/engine.exe", "", &["vcruntime140", "KERNEL32", "nvcuda"]);
    assert_eq!(findings(&project, &["out"]), ["unresolved-import engine.exe"]);
    assert_eq!(findings(&project, &["out", "--system", "vcruntime140"]), [""; 0]);
    fs::copy(project.dir.join("vcruntime140.dll"), project.dir.join("out/VCRUNTIME140.DLL"))
        .unwrap();
    assert_eq!(findings(&project, &["out"]), [""; 0]);
}

#[test]
fn a_changed_package_or_a_file_that_is_no_package_is_refused() {
    let project = Project::new(SMALL);
    let archive = project.archive(&["--arch", "gfx1030,gfx1031"]);
    let member = |name| crate::harness::member(&archive, name);
    let (manifest, fatbin) = (member("manifest.json"), member("kernels/core/scale.hipfb"));
    let changed = zip(
        &project,
        0o644,
        &[
            ("manifest.json", &manifest),
            ("kernels/core/scale.hipfb", &fatbin[..5000]),
            ("extra", b""),
        ],
    );
    let found = findings(&project, &[changed]);
    for expected in [
        "arch-missing the package",
        "damaged extra",
        "damaged kernels/core/scale.hipfb",
        "damaged sbom.cdx.json",
    ] {
        assert!(found.iter().any(|finding| finding == expected), "{found:?}");
    }
    project.run(&["audit", "matrix.yaml"]).fails(&["it is not a zip"]);
    project
        .write("cut.zip", &fs::read(&archive).unwrap()[..900])
        .run(&["audit", "cut.zip"])
        .fails(&["cannot read cut.zip"]);
}

#[test]
fn each_program_must_find_its_own_libraries() {
    let project = Project::new("");
    elf(&project, "out/lib/libinner.so", "", &[]);
    elf(&project, "out/lib/libouter.so", "", &["out/lib/libinner.so"]);
    let program = |name, tags| {
        elf(
            &project,
            name,
            MAIN,
            &["out/lib/libouter.so", "-Wl,-rpath,$ORIGIN/lib,-rpath-link,out/lib", tags],
        )
    };
    program("out/good", "-Wl,--disable-new-dtags");
    assert_eq!(findings(&project, &["out", "--glibc", "2.99"]), [""; 0]);
    program("out/bad", "-Wl,--enable-new-dtags");
    assert_eq!(
        findings(&project, &["out", "--glibc", "2.99"]),
        ["unresolved-import lib/libouter.so"]
    );
}

#[test]
fn a_named_card_may_be_served_by_generic_code_and_by_every_bare_fatbin() {
    let project = Project::new("");
    project.write("out/a.hipfb", fatbin("gfx10-3-generic"));
    assert_eq!(findings(&project, &["out", "--arch", "RX 6600"]), [""; 0]);
    project.write("out/b.hipfb", fatbin("gfx1030"));
    assert_eq!(findings(&project, &["out", "--arch", "RX 6600"]), ["library-code b.hipfb"]);
}

#[test]
fn the_compile_commands_in_a_package_are_checked_against_its_cpu_floor() {
    let project = Project::new("");
    elf(&project, "out/engine", MAIN, &[]);
    let record = r#"[{"file": "ggml.c", "command": "cc -mavx2 -c ggml.c"}]"#;
    project.write("out/compile_commands.json", record);
    let audit = ["audit", "out", "--glibc", "2.99"];
    project.run(&audit).fails(&["compiles ggml.c with -mavx2, which needs an x86-64-v3 CPU"]);
    let passed = project.json(&[&audit[..], &["--cpu", "x86-64-v3"]].concat());
    assert_eq!(passed["floors"]["cpu"], "x86-64-v3");
}
