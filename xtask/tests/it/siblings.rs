//! Deriving an arch's code from a sibling's, in components and in the launcher.

use std::collections::BTreeSet;
use std::fs;

use fatship_gpu::Catalog;

use crate::harness::{KERNEL, Project, Run, SMALL, clang, run, tally};
use crate::launch::with_clang_23;

const CLANG: &str = "clang++-22";
const DRIVERS: [&str; 2] = ["--no-offload-new-driver", "--offload-new-driver"];

/// A component of three sources. The first two prove the toolchain.
fn project() -> Project {
    let project = Project::new(SMALL).env("FATSHIP_DERIVE", "");
    for name in ["first", "proof"] {
        project.write(&format!("k/{name}.hip"), KERNEL.replace("scale", name));
    }
    project
}

/// One job, so that the counts do not depend on which unit ends first.
fn build(project: &Project, archs: &str, more: &[&str]) -> Run {
    project.run(&[&["build", "--json", "--explain", "-j1", "--arch", archs], more].concat())
}

fn archive(run: &Run) -> Vec<u8> {
    fs::read(run.json()["packages"][0]["archive"].as_str().unwrap()).unwrap()
}

#[test]
fn a_sibling_costs_no_compile_and_gives_the_compilers_bytes() {
    let project = project();
    let first = build(&project, "gfx1030,gfx1031", &[]).ok().says(&[
        "first.hip gfx1030: no sibling has been compiled",
        "first.hip gfx1031: it is compiled both ways, to prove the toolchain",
    ]);
    assert_eq!(tally(&first.json()), [5, 0, 1]);
    let added =
        build(&project, "gfx1032", &[]).ok().says(&["0 units compiled, 0 cached, 3 derived"]);
    let derived = archive(&added);
    assert_eq!(tally(&build(&project, "gfx1032", &[]).ok().json()), [0, 3, 0]);

    let compiled =
        build(&project, "gfx1032", &["--no-derive"]).ok().says(&["deriving is turned off"]);
    assert_eq!(tally(&compiled.json()), [3, 0, 0]);
    assert!(archive(&compiled) == derived);
    // Another class has nothing to derive from.
    assert_eq!(tally(&build(&project, "gfx1201", &[]).ok().json()), [3, 0, 0]);
    project.env("FATSHIP_DERIVE", "maybe").run(&["build"]).fails(&["FATSHIP_DERIVE is `maybe`"]);
}

#[test]
#[ignore = "slow: compiles every arch that has siblings"]
fn every_class_of_the_catalog_gives_the_compilers_bytes() {
    let catalog = Catalog::builtin();
    let archs = catalog.archs().iter().flat_map(|info| catalog.siblings(&info.name));
    let archs: BTreeSet<String> = archs.map(ToString::to_string).collect();
    let list = Vec::from_iter(archs).join(",");
    let project = project();
    let derived = build(&project, &list, &[]).ok();
    assert_eq!(tally(&derived.json()), [4 * 3 + 4 * 2, 0, 4 + 5 * 3]);
    assert!(archive(&derived) == archive(&build(&project, &list, &["--no-derive"]).ok()));
}

#[test]
#[ignore = "slow: compiles each way twice"]
fn a_source_that_tells_siblings_apart_is_compiled() {
    let project = project();
    build(&project, "gfx1030,gfx1032", &[]).ok();
    for (statement, why) in [
        (
            "\n#ifdef __gfx1032__\nx[1] = 1;\n#endif\n",
            "preprocessed text differs from that for gfx1030",
        ),
        ("x[1] = __amdgcn_processor__[6];", "preprocessed text differs"),
        ("x[1] = __amdgcn_target_id__[6];", "preprocessed text differs"),
        ("\n#ifdef __gfx1032__\n#warning untested\n#endif\n", "preprocessed text differs"),
        (
            "\n#ifdef __gfx1032__\nx[1] = __builtin_LINE();\n#else\nx[1] = __builtin_LINE();\n#endif\n",
            "preprocessed text differs",
        ),
        (
            r#"asm volatile(".if .amdgcn.gfx_generation_stepping == 2\ns_nop 3\n.endif");"#,
            "its assembly may test the processor",
        ),
        (
            "\n#ifdef __gfx1032__\n#define N 2\n#else\n#define N 8\n#endif\n#pragma unroll N\n\
             for (int i = 0; i < x[0]; i++) x[i + 1] += 1;",
            "preprocessed text differs",
        ),
        (r#"x[1] = "gfx1030"[(int)x[1]];"#, "its code names gfx1030"),
    ] {
        project.write("k/scale.hip", KERNEL.replace("x[0] *= GAIN;", statement));
        let built = build(&project, "gfx1030,gfx1032", &[]).ok().says(&[why]);
        assert_eq!(tally(&built.json()), [2, 4, 0], "{statement}");
    }
    project.write("k/scale.hip", KERNEL).edit("matrix.yaml", "required:", "flags: -g, required:");
    let built = build(&project, "gfx1030,gfx1032", &[]).ok().says(&["it has debug information"]);
    assert_eq!(tally(&built.json()), [6, 0, 0]);
}

/// A clang that makes other code for gfx1032, in the sources that match a pattern.
fn unusual_clang(project: &Project, sources: &str) -> String {
    project.wrapped_clang(&format!("case \"$*\" in *=gfx1032*{sources}*) set -- \"$@\" -O0;; esac"))
}

#[test]
fn one_difference_in_the_proof_turns_the_class_off() {
    let project = project();
    let toolchain = ["--toolchain", &unusual_clang(&project, "first.hip")];
    let built = build(&project, "gfx1030,gfx1032", &toolchain).ok();
    let why = "this toolchain gives other code for gfx1032 than for gfx1030 in k/first.hip";
    assert_eq!(built.stderr.matches(&format!("warning: {why}")).count(), 1, "{}", built.stderr);
    assert_eq!(tally(&built.json()), [6, 0, 0]);
    assert_eq!(tally(&build(&project, "gfx1031", &toolchain).ok().says(&[why]).json()), [3, 0, 0]);
}

#[test]
#[ignore = "slow: builds four times"]
fn verifying_finds_a_difference_that_the_proof_missed_and_revokes_what_was_derived() {
    let project = project();
    let toolchain = ["--toolchain", &unusual_clang(&project, "scale.hip")];
    let archs = "gfx1030,gfx1031,gfx1032";
    assert_eq!(tally(&build(&project, archs, &toolchain).ok().json()), [5, 0, 4]);
    build(&project, "gfx1032", &[&toolchain[..], &["--verify"]].concat()).fails(&[
        "gives other code for gfx1032",
        "k/scale.hip",
        "build again",
    ]);
    // Only gfx1031's third unit is still a derived one.
    assert_eq!(tally(&build(&project, archs, &toolchain).ok().json()), [1, 8, 0]);
}

#[test]
#[ignore = "slow: builds twice"]
fn a_difference_also_undoes_what_the_same_build_has_derived() {
    let project = project();
    // This unit is too large to serve in the proof, and comes before those that do.
    let large = "extern \"C\" { __attribute__((device)) int table[50000] = { 1 }; }\n";
    project.write("k/big.hip", [large, KERNEL].concat());
    let toolchain = ["--toolchain", &unusual_clang(&project, "")];
    let built = build(&project, "gfx1030,gfx1032", &toolchain).ok().says(&["Compiling 1 unit,"]);
    assert_eq!(tally(&built.json()), [8, 0, 0]);
}

#[test]
#[ignore = "slow: builds with CMake three times"]
fn a_built_tree_is_checked_again_when_the_switches_change() {
    let project = crate::cmake::launched("project", "gfx1030, gfx1031, gfx1032", "");
    let project = project.env("FATSHIP_DERIVE", "");
    assert_eq!(project.tally(&["build", "-j1"]), [4, 0, 2]);
    assert_eq!(project.tally(&["build", "--no-derive"]), [2, 4, 0]);
    project.run(&["build", "--verify"]).ok().says(&["since the use of derived code changed"]);
}

#[test]
#[ignore = "slow: builds with CMake twice"]
fn a_difference_during_a_cmake_build_has_its_earlier_objects_made_again() {
    let project =
        crate::cmake::launched("project", "gfx1030, gfx1032", "").env("FATSHIP_DERIVE", "");
    let large = "extern \"C\" { __attribute__((device)) int table[50000] = { 1 }; }\n";
    project.write("one.cpp", project.read("one.cpp") + large);
    project.edit("two.cpp", "*= GAIN", "*= GAIN + x[1]");
    // This compiler makes other code for gfx1032, but not from the samples.
    let real = clang().canonicalize().unwrap().display().to_string();
    let quirk = "case \"$*\" in *gfx1032*.cpp*) set -- \"$@\" -O0;; esac";
    let inner = project.script(
        "inner",
        &format!("case \"$*\" in *' -E '*) ;; *) {quirk};; esac\nexec '{real}' \"$@\""),
    );
    let dry_run =
        format!("'{real}' \"$@\" 2>&1 | sed 's|\"[^\"]*\" \"-cc1\"|\"{inner}\" \"-cc1\"|' >&2");
    let driver = project.script(
        "driver",
        &format!("case \"$*\" in *-###*) {dry_run};; *) exec '{real}' \"$@\";; esac"),
    );
    project.edit("matrix.yaml", "version: '22'", &format!("version: '22', path: '{driver}'"));
    let built = project
        .run(&["build", "--json", "-j1"])
        .ok()
        .says(&["was turned off, so what was derived"]);
    assert_eq!(tally(&built.json()), [1, 3, 0]);
}

#[test]
fn the_samples_tell_apart_processors_that_are_only_related() {
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/src/derive/samples.hip");
    let flags = "-cc1 -triple amdgcn-amd-amdhsa -fcuda-is-device -std=c++17 -O2 -S -o - -x hip";
    let archs = ["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151"];
    let code = archs.map(|arch| {
        let args: Vec<&str> = flags.split(' ').chain(["-target-cpu", arch, samples]).collect();
        let assembly = run(clang(), &args).replace(arch, "");
        assembly.lines().filter_map(|line| line.split(';').next()).collect::<String>()
    });
    assert_eq!(BTreeSet::from(code).len(), archs.len());
}

/// Launches a compile for three siblings, which is compared with the plain compiler's.
///
/// The first sibling proves the toolchain, unless two sources have, so the last can be derived.
fn launch(project: &Project, compiler: &str, flags: &[&str]) -> (Run, [u64; 3]) {
    let mut command = project.fatship(&["launch", "--verify", "--explain", compiler]);
    command.args(["-O2", "-nogpuinc", "-Iinclude", "-c", "k/scale.hip"]).args(flags);
    command.args(["--offload-arch=gfx1030,gfx1031", "--offload-arch=gfx1032"]);
    (project.output(&mut command).ok(), project.tally(&["launch", "--stats", "--zero"]))
}

fn write_kernel(project: &Project, before: &str, statement: &str) {
    let kernel = KERNEL.replace("x[0] *= GAIN;", statement);
    project.write("k/scale.hip", format!("{}{before}\n{kernel}", crate::cmake::LAUNCH));
}

fn device_libraries() -> String {
    std::env::var("FATSHIP_TEST_DEVICE_LIBRARIES").expect("see .ci/install")
}

#[test]
#[ignore = "needs Debian's clang 22, and device libraries in FATSHIP_TEST_DEVICE_LIBRARIES"]
fn the_launcher_derives_under_both_drivers_and_for_windows() {
    let libraries = format!("--rocm-device-lib-path={}", device_libraries());
    let root = "extern \"C\" __attribute__((device)) float __ocml_acosh_f32(float);\n#warning mind";
    for driver in DRIVERS {
        let project = project();
        write_kernel(&project, root, "x[0] = __ocml_acosh_f32(x[0]);");
        let (launched, counts) = launch(&project, CLANG, &[driver, &libraries]);
        launched.says(&["gfx1031: it is compiled both ways", "when compiling for gfx1032"]);
        assert_eq!(counts, [2, 0, 1], "{driver}");

        write_kernel(&project, "", "x[0] = 1;");
        let windows = [driver, "-nogpulib", "--target=x86_64-w64-windows-gnu", "--offload-jobs=2"];
        assert_eq!(launch(&project, CLANG, &windows).1[1], 0);
        write_kernel(&project, "", "x[0] = 2;");
        assert_eq!(launch(&project, CLANG, &windows).1, [1, 0, 2], "{driver}");

        // `--verify` keeps what it compiles, so this shows the object that deriving alone gives.
        write_kernel(&project, root, "x[1] = __ocml_acosh_f32(x[0]);");
        let args =
            ["-O2", "-nogpuinc", "-Iinclude", "-cuid=k", "-c", "k/scale.hip", driver, &libraries];
        let args = [&args[..], &["--offload-arch=gfx1030,gfx1032,gfx1036"]].concat();
        project.run(&[&["launch", CLANG], &args[..]].concat()).ok();
        assert_eq!(project.tally(&["launch", "--stats", "--zero"]), [1, 0, 2]);
        let derived = crate::stale::content(&project, "scale.o");
        Run::from(project.command(CLANG).args(args).output().unwrap()).ok();
        assert!(derived == crate::stale::content(&project, "scale.o"), "{driver}");
    }
}

#[test]
#[ignore = "needs Debian's clang 22, and device libraries in FATSHIP_TEST_DEVICE_LIBRARIES"]
fn the_isa_version_in_a_source_or_a_device_library_leads_to_a_compile() {
    let project = project();
    project.shell(&format!("cp -RL '{}' libraries", device_libraries()));
    let flags = ["--rocm-device-lib-path=libraries"];
    let version = "extern \"C\" __attribute__((constant)) const int __oclc_ISA_version;";
    write_kernel(&project, version, "x[0] = __oclc_ISA_version;");
    let (launched, counts) = launch(&project, CLANG, &flags);
    launched.says(&["gfx1032: it reads `__oclc_ISA_version`"]);
    assert_eq!(counts, [3, 0, 0]);

    let library = "extern __constant int __oclc_ISA_version;\nint quirk(void) { return __oclc_ISA_version == 10302; }";
    project.write("library.cl", library);
    project.shell("clang-22 --target=amdgcn-amd-amdhsa -nogpulib -O2 -emit-llvm -c library.cl -o libraries/ocml.bc");
    write_kernel(&project, "extern \"C\" __attribute__((device)) int quirk();", "x[0] = quirk();");
    let (launched, counts) = launch(&project, CLANG, &flags);
    launched.says(&["gfx1032: the device libraries may tell it from gfx103"]);
    assert_eq!(counts, [3, 0, 0]);
}

#[test]
#[ignore = "needs clang 23 in FATSHIP_TEST_CLANG_23, and Debian's clang 22"]
fn asking_for_the_processor_leads_to_a_compile() {
    let (project, clang) = with_clang_23(project());
    write_kernel(&project, "", r#"if (__builtin_amdgcn_processor_is("gfx1032")) x[0] = 1;"#);
    let (launched, counts) = launch(&project, &clang, &["-nogpulib"]);
    launched.says(&["gfx1032: it calls `__builtin_amdgcn_processor_is`"]);
    assert_eq!(counts, [3, 0, 0]);
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn a_difference_in_the_samples_turns_the_class_off() {
    let project = project();
    write_kernel(&project, "", "x[0] = 1;");
    let real = "/usr/lib/llvm-22/bin/clang";
    let quirk = format!(
        "case \"$*\" in *gfx1031*samples.hip) set -- \"$@\" -O1;; esac\nexec {real} \"$@\""
    );
    let inner = project.script("inner", &quirk);
    let driver =
        project.script("driver", &format!("{CLANG} \"$@\" 2>&1 | sed 's|{real}\"|{inner}\"|' >&2"));
    let mut command = project.fatship(&["launch", &driver, "-nogpuinc", "-nogpulib", "-Iinclude"]);
    command.args(["--offload-arch=gfx1030,gfx1031,gfx1032", "-c", "k/scale.hip"]);
    project.output(&mut command).ok().says(&["in fatship's sample kernels, so their class is off"]);
    assert_eq!(project.tally(&["launch", "--stats"]), [3, 0, 0]);
    let shown = project.run(&["launch", "--stats", "--explain"]).ok().stdout;
    assert!(shown.contains("2 not derived: this toolchain gives other code"), "{shown}");
}
