//! What glibc's loader refuses. Where this machine's loader can show it, it is asked too.

use std::fs;

use super::{audit, findings, patch};
use crate::harness::Project;
use crate::sdk::{MAIN, elf, foreign};

const CALLS_F: &str = "int f(void); int main(void) { return f(); }";
const F: &str = "int f(void) { return 0; }";
const RPATH: &str = "-Wl,-rpath,$ORIGIN";

fn starts(project: &Project, program: &str, args: &[&str]) -> bool {
    let output = project.command(project.dir.join(program).to_str().unwrap()).args(args).output();
    output.is_ok_and(|output| output.status.success())
}

fn opens(project: &Project, library: &str) -> bool {
    let source =
        "#include <dlfcn.h>\nint main(int c, char** v) { return !dlopen(v[1], RTLD_NOW); }";
    elf(project, "open", source, &["-ldl"]);
    starts(project, "open", &[library])
}

/// A library whose symbol `f` has this version.
fn versioned(project: &Project, output: &str, version: &str) {
    project.write("versions", format!("{version} {{ f; }};"));
    elf(project, output, F, &["-nostdlib", "-Wl,--version-script,versions"]);
}

#[test]
fn an_executable_stack_is_refused_to_a_plug_in_and_granted_at_the_start() {
    let project = Project::new("");
    elf(&project, "out/libstack.so", F, &["-Wl,-z,execstack"]);
    audit(&project).fails(&["libstack.so asks for an executable stack", "-z noexecstack"]);
    elf(&project, "out/plug-in.so", "", &["out/libstack.so", RPATH]);
    audit(&project).fails(&["libstack.so asks for an executable stack"]);
    elf(&project, "out/engine", CALLS_F, &["out/libstack.so", RPATH]);
    audit(&project).ok();
}

#[test]
fn a_library_that_says_nothing_of_its_stack_gets_an_executable_one_on_x86_only() {
    for (triple, expected) in [("x86_64-linux-gnu", 1), ("aarch64-linux-gnu", 0)] {
        let project = Project::new("");
        foreign(&project, triple, "out/libx.so", F, &["-shared", "-Wl,-z,nognustack"]);
        assert_eq!(findings(&project, &["out"]).len(), expected, "{triple}");
    }
}

#[test]
fn a_plug_in_that_the_loader_will_not_open_is_found() {
    let tls = |model: &str, size: u32| {
        format!(
            "__thread char b[{size}] __attribute__((tls_model(\"{model}\"))); char* f(void) {{ return b; }}"
        )
    };
    for (source, flag, problem) in [
        (tls("initial-exec", 4096), "-O1", Some("needs 4096 bytes of static TLS")),
        (tls("initial-exec", 256), "-O1", None),
        (tls("global-dynamic", 4096), "-O1", None),
        (F.to_owned(), "-Wl,-z,nodlopen", Some("may not be opened at run time")),
    ] {
        let project = Project::new("");
        elf(&project, "out/plug-in.so", &source, &[flag]);
        assert_eq!(opens(&project, "out/plug-in.so"), problem.is_none(), "{source}");
        match problem {
            Some(problem) => audit(&project).fails(&[problem]),
            None => audit(&project).ok(),
        };
    }
}

#[test]
fn a_library_for_another_system_or_byte_order_is_found() {
    const OS_ABI: usize = 7;
    const FREEBSD: u8 = 9;
    let project = Project::new("");
    elf(&project, "out/libx.so", F, &[]);
    patch(&project, "out/libx.so", OS_ABI, &[FREEBSD]);
    assert!(!opens(&project, "out/libx.so"));
    audit(&project).fails(&["libx.so is marked as built for another operating system"]);

    elf(&project, "out/engine", MAIN, &[]);
    foreign(&project, "aarch64_be-linux-gnu", "out/libx.so", F, &["-shared"]);
    audit(&project).fails(&["libx.so is for another CPU under linux"]);
}

#[test]
fn an_arm_library_must_load_where_pages_have_64_kib() {
    let project = Project::new("");
    let link = |size| foreign(&project, "aarch64-linux-gnu", "out/libx.so", F, &["-shared", size]);
    link("-Wl,-z,max-page-size=4096");
    audit(&project).fails(&["not aligned to 64 KiB", "-z max-page-size=65536"]);
    link("-Wl,-z,max-page-size=65536");
    audit(&project).ok();
}

#[test]
fn a_program_must_name_the_loader_that_every_distribution_has() {
    for loader in ["/lib/ld-musl-x86_64.so.1", "/lib/ld-linux-x86-64.so.2", "/nix/store/x/ld.so"] {
        let project = Project::new("");
        elf(&project, "out/engine", MAIN, &[&format!("-Wl,--dynamic-linker={loader}")]);
        audit(&project).fails(&[&format!("engine is started by {loader}")]);
    }
}

#[test]
fn a_library_from_another_build_lacks_a_symbol_or_a_version() {
    let project = Project::new("");
    elf(&project, "out/libx.so", F, &[]);
    elf(&project, "out/engine", CALLS_F, &["out/libx.so", RPATH]);
    audit(&project).ok();
    elf(&project, "out/libx.so", "int g(void) { return 0; }", &[]);
    assert!(!starts(&project, "out/engine", &[]));
    audit(&project).fails(&["engine imports the symbol `f`, which none of its libraries has"]);

    versioned(&project, "out/libx.so", "X_2");
    elf(&project, "out/engine", CALLS_F, &["out/libx.so", RPATH]);
    audit(&project).ok();
    versioned(&project, "out/libx.so", "X_1");
    assert!(!starts(&project, "out/engine", &[]));
    audit(&project).fails(&["engine needs version X_2, which libx.so lacks"]);
}

#[test]
fn a_plug_in_may_leave_symbols_to_the_program_that_opens_it() {
    let project = Project::new("");
    elf(&project, "out/plug-in.so", "int host(void); int f(void) { return host(); }", &[]);
    audit(&project).ok();
}

#[test]
fn a_program_in_place_of_a_library_is_refused() {
    let project = Project::new("");
    elf(&project, "out/libx.so", F, &[]);
    elf(&project, "out/engine", CALLS_F, &["out/libx.so", RPATH]);
    elf(&project, "program", &format!("{F}{MAIN}"), &["-pie", "-fPIE", "-rdynamic"]);
    fs::rename(project.dir.join("program"), project.dir.join("out/libx.so")).unwrap();
    assert!(!starts(&project, "out/engine", &[]));
    audit(&project).fails(&["engine imports libx.so, but libx.so is a program"]);
}

#[test]
fn a_version_without_glibcs_number_still_raises_a_floor() {
    for (library, version, problem) in [
        ("libc.so.6", "GLIBC_ABI_DT_RELR", "GLIBC_2.36 for its GLIBC_ABI_DT_RELR"),
        ("libc.so.6", "GLIBC_ABI_GNU2_TLS", "GLIBC_2.43 for its GLIBC_ABI_GNU2_TLS"),
        ("libc.so.6", "GLIBC_ABI_UNHEARD_OF", "GLIBC_2.43 for its GLIBC_ABI_UNHEARD_OF"),
        ("libc.so.6", "GLIBC_PRIVATE", "GLIBC_PRIVATE"),
        ("libz.so.1", "ZLIB_1.2.12", "GLIBC_2.36 for its ZLIB_1.2.12"),
        ("libgcc_s.so.1", "GCC_13.0.0", "GLIBCXX_3.4.31 for its GCC_13.0.0"),
        ("libstdc++.so.6", "CXXABI_1.3.15", "GLIBCXX_3.4.33 for its CXXABI_1.3.15"),
    ] {
        let project = Project::new("");
        versioned(&project, library, version);
        let source = "int f(void); int g(void) { return f(); }";
        elf(&project, "out/libx.so", source, &["-nostdlib", &format!("./{library}")]);
        project.run(&["audit", "out"]).fails(&[&format!("libx.so needs {problem}")]);
    }
}

#[test]
fn debug_information_beside_a_program_is_no_program() {
    let project = Project::new("");
    elf(&project, "out/engine", MAIN, &["-g"]);
    let split =
        "objcopy --only-keep-debug out/engine out/engine.debug && chmod 644 out/engine.debug";
    project.output(project.command("sh").args(["-c", split])).ok();
    audit(&project).ok();
}

#[test]
fn a_library_inherits_the_rpath_of_its_plug_in_and_not_the_runpath() {
    for (tags, loads) in [("-Wl,--disable-new-dtags", true), ("-Wl,--enable-new-dtags", false)] {
        let project = Project::new("");
        elf(&project, "out/libs/libf.so.1", F, &[]);
        elf(&project, "out/libs/libg.so.1", "", &["out/libs/libf.so.1"]);
        let args = ["out/libs/libg.so.1", tags, "-Wl,-rpath,$ORIGIN/../libs"];
        elf(&project, "out/package/module.so", "", &args);
        assert_eq!(opens(&project, "out/package/module.so"), loads);
        assert_eq!(findings(&project, &["out", "--glibc", "2.99"]).is_empty(), loads);
    }
}

#[test]
fn the_static_tls_of_libraries_that_are_opened_together_adds_up() {
    let project = Project::new("");
    let source = "static __thread char b[1200] __attribute__((tls_model(\"initial-exec\"))); char* f(void) { return b; }";
    elf(&project, "out/libx.so", source, &[]);
    audit(&project).ok();
    elf(&project, "out/plug-in.so", source, &["out/libx.so", RPATH]);
    assert!(!opens(&project, "out/plug-in.so"));
    audit(&project).fails(&["needs 1200 bytes of static TLS"]);
}

#[test]
fn a_library_lacks_a_symbol_that_is_named_after_it() {
    let project = Project::new("");
    elf(&project, "out/libggml-base.so", "int ggml_old(void) { return 0; }", &[]);
    let source = "int ggml_new(void); int f(void) { return ggml_new(); }";
    elf(&project, "out/libllama.so", source, &["out/libggml-base.so", RPATH]);
    assert!(!opens(&project, "out/libllama.so"));
    audit(&project)
        .fails(&["libllama.so imports the symbol `ggml_new`, which libggml-base.so lacks"]);
}

#[test]
fn a_bundled_library_lifts_no_floor_if_the_systems_copy_is_loaded_first() {
    let project = Project::new("");
    let bundled = "out/deps/libstdc++.so.6";
    versioned(&project, bundled, "GLIBCXX_3.4.99");
    let source = "int f(void); int g(void) { return f(); }";
    elf(&project, "out/libk.so", source, &[bundled, "-Wl,-rpath,$ORIGIN/deps"]);
    elf(&project, "out/engine", MAIN, &["out/libk.so", RPATH]);
    audit(&project).ok();
    elf(&project, "out/engine", MAIN, &["out/libk.so", bundled, RPATH]);
    audit(&project).fails(&["libk.so needs GLIBCXX_3.4.99"]);
}

#[test]
fn a_filter_needs_the_library_that_it_stands_for() {
    let project = Project::new("");
    elf(&project, "out/libx.so", F, &["-Wl,--filter=libreal.so", RPATH]);
    assert!(!opens(&project, "out/libx.so"));
    audit(&project).fails(&["libx.so imports libreal.so"]);
    elf(&project, "out/libreal.so", F, &[]);
    assert!(opens(&project, "out/libx.so"));
    audit(&project).ok();
}

#[test]
fn a_library_under_glibc_hwcaps_may_need_a_newer_cpu() {
    let project = Project::new("");
    elf(&project, "out/libx.so", F, &[]);
    elf(&project, "out/glibc-hwcaps/x86-64-v3/libx.so", F, &["-Wl,-z,x86-64-v3"]);
    audit(&project).ok();
    elf(&project, "out/libx.so", F, &["-Wl,-z,x86-64-v3"]);
    audit(&project).fails(&["libx.so needs", "x86-64-v3"]);
}

#[test]
fn a_mark_for_a_new_kernel_is_a_finding_only_below_glibc_2_36() {
    let project = Project::new("");
    let note = r#"__asm__(".pushsection .note.ABI-tag, \"a\", @note; .balign 4; .long 4, 16, 1; .asciz \"GNU\"; .long 0, 5, 15, 0; .popsection");"#;
    elf(&project, "out/libx.so", note, &["-nostdlib"]);
    project.run(&["audit", "out", "--glibc", "2.35"]).fails(&["marked as needing Linux 5.15"]);
    project.run(&["audit", "out", "--glibc", "2.36"]).ok();
}
