//! From sources to fatbins.

use std::fs;

use crate::harness::{KERNEL, Project, SMALL, clang, manifest, named, words};

#[test]
fn the_manifest_lists_what_the_fatbins_hold_and_each_images_floor() {
    let project = Project::new(SMALL);
    let images = |args: &[&str]| manifest(&project.archive(args))["images"].to_string();
    assert_eq!(
        images(&["--arch", "gfx10-3-generic,gfx90a:xnack-"]),
        r#"[{"arch":"gfx90a:xnack-"},{"arch":"gfx10-3-generic","min_api":"6.4","generic_version":1}]"#
    );
    assert_eq!(
        images(&["--arch", "9.0a;86", "--variant", "cuda12"]),
        r#"[{"arch":"sm_86","min_api":"12.0","min_driver":"525.60.13"},{"arch":"sm_90a","min_api":"12.0","min_driver":"525.60.13"},{"arch":"compute_86","min_api":"12.9","min_driver":"575.51.03"}]"#
    );
    assert_eq!(
        images(&["--arch", "sm_120f", "--platform", "windows-x86_64"]),
        r#"[{"arch":"sm_120f","min_api":"13.0","min_driver":"580"}]"#
    );
}

#[test]
fn an_excluded_arch_gets_no_code_of_the_component() {
    let ck =
        "  ck: { sources: ck.hip, define: USE_CK, exclude: { gfx1250: no support } }\nvariants:";
    let project = Project::new(&SMALL.replace("variants:", ck));
    project.write("ck.hip", "#if defined(__gfx1250__) || !defined(USE_CK)\n#error no\n#endif\n");
    let mixed = manifest(&project.archive(&["--arch", "gfx942,gfx1250"]));
    assert_eq!(
        named(&mixed["components"], "ck")["fatbins"][0]["images"].to_string(),
        r#"[{"arch":"gfx942"}]"#
    );
    assert_eq!(words(&mixed["defines"]), "USE_CK");
    let alone = manifest(&project.archive(&["--arch", "gfx1250"]));
    assert_eq!(words(&alone["defines"]), "");
    assert!(!alone["files"].to_string().contains("kernels/ck/"));
}

#[test]
fn the_compiler_gets_one_arch_at_a_time() {
    let project = Project::new(SMALL);
    let clang = project.wrapped_clang("printf '%s\\n' \"$@\" | grep offload-arch >> archs");
    project
        .run(&["build", "--arch", "gfx1030;gfx1031;", "--jobs", "1", "--toolchain", &clang])
        .ok();
    assert_eq!(project.read("archs"), "--offload-arch=gfx1030\n--offload-arch=gfx1031\n");
}

#[test]
fn a_compiler_that_makes_another_archs_code_fails_the_build() {
    let project = Project::new(SMALL);
    let swap = "for arg; do shift; [ \"$arg\" = --offload-arch=gfx1032 ] && arg=--offload-arch=gfx1030; set -- \"$@\" \"$arg\"; done";
    let args = ["build", "--arch", "gfx1030,gfx1032", "--toolchain", &project.wrapped_clang(swap)];
    project.run(&args).fails(&["for gfx1032, but made code for gfx1030"]);
    project.wrapped_clang("exit 0");
    project.run(&args).fails(&["but made no output"]);
    assert_eq!(project.dist(), [""; 0]);
}

#[test]
fn a_compiler_error_is_shown_once_for_all_archs() {
    let project = Project::new(SMALL);
    project.edit("k/scale.hip", "GAIN;", "gain;");
    let run = project.run(&["build", "--arch", "gfx1030,gfx1031,gfx1032"]);
    let run = run
        .fails(&["k/scale.hip of component `core` does not compile for gfx1030, gfx1031, gfx1032"]);
    assert_eq!(run.stderr.matches("undeclared identifier").count(), 1);

    project
        .write("k/scale.hip", format!("#ifdef __gfx1250__\n#error unsupported\n#endif\n{KERNEL}"));
    project
        .run(&["build", "--arch", "gfx942,gfx1250"])
        .fails(&["unsupported", "`exclude: { gfx1250: <reason> }`"]);
}

#[test]
fn too_much_lds_or_the_wrong_wave_size_fails_by_name() {
    let project = Project::new(SMALL);
    let hog = "extern \"C\" __attribute__((global)) void hog(int* x) {
        __attribute__((shared)) volatile int tile[20000]; tile[x[0]] = 1; x[1] = tile[x[2]]; }";
    project.write("k/scale.hip", hog).run(&["build", "--arch", "gfx950"]).ok();
    project.run(&["build", "--arch", "gfx1151"]).fails(&["gfx1151", "hog", "65536"]);
    project.run(&["build", "--arch", "sm_86"]).fails(&["sm_86", "hog", "too much shared data"]);
    project.matrix(&format!("{SMALL}catalog: {{ gfx950: {{ like: gfx950, lds: 32768 }} }}"));
    project
        .run(&["build", "--arch", "gfx950"])
        .fails(&["kernel `hog`", "needs 80000 bytes of LDS, and gfx950 has 32768"]);

    project
        .write("k/scale.hip", KERNEL)
        .matrix(&SMALL.replace("required:", "flags: -mwavefrontsize64, required:"));
    project
        .run(&["build", "--arch", "gfx1100"])
        .fails(&["kernel `scale`", "wave size 64 on gfx1100, where 32 is expected"]);
    project
        .matrix(&SMALL.replace("required:", "wave: 64, required:"))
        .run(&["build", "--arch", "gfx1100"])
        .ok();
}

#[test]
fn memory_limits_the_jobs_and_a_kill_is_explained() {
    let project = Project::new(&SMALL.replace("required:", "memory: 4000000000, required:"));
    let clang = project.wrapped_clang("mkdir running || exit 1; sleep 0.1; rmdir running");
    let args = ["build", "--arch", "rdna2", "--jobs", "4", "--toolchain", &clang];
    project.run(&args).ok().says(&["7 units, 1 at a time"]);
    project.wrapped_clang("kill -KILL $$");
    project.run(&args).fails(&["was killed on k/scale.hip", "probably because memory ran out"]);
}

#[test]
#[ignore = "slow: compiles with nvcc in several folders"]
fn folders_with_spaces_and_unicode_give_the_same_bytes() {
    let archives = |project: &Project, args: &[&str]| {
        let report =
            project.json(&[&["build", "--arch", "gfx1032,sm_86,compute_86"], args].concat());
        [0, 1]
            .map(|index| fs::read(report["packages"][index]["archive"].as_str().unwrap()).unwrap())
    };
    let odd = Project::in_folder("a b/测试 é [1] $x", SMALL);
    let sdk = odd.dir.join("the SDK é");
    std::os::unix::fs::symlink(clang().ancestors().nth(2).unwrap(), &sdk).unwrap();
    let named = format!("llvm={}", sdk.display());
    assert!(
        archives(&Project::new(SMALL), &[])
            == archives(&odd, &["--jobs", "1", "--toolchain", &named])
    );
}

#[test]
fn a_member_too_long_for_windows_is_refused() {
    let project = Project::new(SMALL);
    project.write(&format!("k/{}.hip", "x".repeat(151)), KERNEL);
    project
        .run(&["build", "--arch", "gfx1030"])
        .fails(&["it has 170 characters; the limit is 159"]);
}

#[test]
fn missing_and_clashing_sources_are_refused() {
    let project = Project::new(&SMALL.replace("[k/*.hip]", "[k/*.hip, k/*.cu, more/*]"));
    project.write("more/Scale.cu", KERNEL);
    project
        .run(&["build", "--arch", "gfx1030"])
        .fails(&["`k/*.cu` matches no file", "would both become the fatbin"]);
}

#[test]
fn build_all_names_what_this_host_cannot_build() {
    let variants = "variants:\n  rdna2: { backend: hip, archs: gfx1030 }\n  apple: { backend: metal, platforms: macos-arm64 }\n";
    let project = Project::new(&format!("{}{variants}", SMALL.split("variants:").next().unwrap()));
    project
        .run(&["build", "--all"])
        .ok()
        .says(&["macos-arm64-metal-apple is not built here: fatship has no compiler for metal"]);
    project.run(&["build", "--variant", "apple"]).fails(&["cannot be built here"]);
}

#[test]
fn a_name_that_nvcc_would_hand_to_a_shell_is_refused() {
    let project = Project::new(SMALL);
    project.write("k/$(touch ran).hip", KERNEL);
    project.run(&["build", "--arch", "gfx1030"]).ok();
    project
        .run(&["build", "--arch", "sm_86"])
        .fails(&["would hand `k/$(touch ran).hip` to a shell"]);
    assert!(!project.dir.join("ran").exists());
}
