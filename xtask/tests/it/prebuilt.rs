//! Engines that other scripts have built.

mod cpu_floor;
mod declared;
mod generic;

use std::fs;
use std::path::PathBuf;

use crate::bundle::{LINUX, engine_for};
use crate::harness::{Project, SMALL, build_own, files, manifest, member, words};
use crate::sdk::{MAIN, elf, foreign, hip, prebuilt};
use crate::standin::{RX_6600, StandIn};

#[test]
fn an_engines_own_smoke_commands_must_print_their_proof() {
    let project = prebuilt(LINUX, "gfx1032", "");
    let variables = StandIn::new(&[RX_6600]).install(&project.dir.join("pc"));
    let project =
        variables.into_iter().fold(project, |project, (name, value)| project.env(name, value));
    let smoke = "prebuilt: { path: out, program: engine }, smoke: { expect: ready, gpu: { args: [on, '$X;'], expect: 'on $X; {arch}' } }";
    project.edit("matrix.yaml", "prebuilt: out", smoke);
    elf(&project, "out/kernels.so", &hip(&project, "gfx1032"), &[]);
    project.write("out/engine", "#!/bin/sh\necho \"$@\" gfx1032");
    assert_eq!(project.json(&["build"])["packages"][0]["smoke"]["evidence"], "verified");
    project.write("out/engine", "#!/bin/sh\necho \"$@\" AMD Radeon RX 6600");
    assert_eq!(project.json(&["build"])["packages"][0]["smoke"]["evidence"], "verified");
    project
        .write("out/engine", "#!/bin/sh\necho no devices")
        .run(&["build"])
        .fails(&["did not print `on $X; gfx1032`", "its last line was `no devices`"]);
}

#[test]
fn a_prebuilt_engine_must_hold_the_planned_archs_in_every_unit() {
    let project = prebuilt(LINUX, "gfx1030, gfx1032", "");
    engine_for(&project, "gfx1030", &[]);
    project.run(&["build"]).fails(&["engine has no code for gfx1032"]);
    elf(
        &project,
        "out/engine",
        &[hip(&project, "gfx1030,gfx1032"), hip(&project, "gfx1030"), MAIN.into()].concat(),
        &[],
    );
    project.run(&["build"]).fails(&["has no code for gfx1032 in 1 of its 2 units"]);
    project.edit(
        "matrix.yaml",
        "floors:",
        "components: { ck: { exclude: { gfx1032: no support } } }\nfloors:",
    );
    assert_eq!(words(&manifest(&project.archive(&[]))["archs"]), "gfx1030 gfx1032");
}

#[test]
fn no_package_depends_on_the_build_machines_cpu() {
    let project = prebuilt(LINUX, "gfx1030", "");
    engine_for(&project, "gfx1030", &[]);
    assert_eq!(manifest(&project.archive(&[]))["floors"]["cpu"], "x86-64");
    project.write(
        "compile_commands.json",
        r#"[{"file": "ggml.c", "command": "cc -O3 -march=native -c ggml.c"}]"#,
    );
    project.run(&["build"]).fails(&["ggml.c was compiled with -march=native"]);
    fs::remove_file(project.dir.join("compile_commands.json")).unwrap();

    engine_for(&project, "gfx1030", &["-Wl,-z,x86-64-v4"]);
    project.run(&["build"]).fails(&["engine needs an x86-64-v4 CPU, above the floor of x86-64"]);
    let declared =
        project.edit("matrix.yaml", "floors: {", "floors: { cpu: x86-64-v4,").archive(&[]);
    assert_eq!(manifest(&declared)["floors"]["cpu"], "x86-64-v4");

    Project::new(&SMALL.replace("required:", "flags: -march=native, required:"))
        .run(&["plan"])
        .fails(&["need the builder's CPU"]);
    let hash = |project: Project| {
        build_own(&project, &["--arch", "gfx1032"])["packages"][0]["smoke"]["archive_sha256"]
            .clone()
    };
    let tuned =
        Project::new("").env("RUSTFLAGS", "-Ctarget-cpu=native").env("CXXFLAGS", "-march=native");
    assert_eq!(hash(tuned), hash(Project::new("")));
}

#[test]
fn the_hook_runs_between_staging_and_hashing() {
    let project =
        prebuilt(LINUX, "gfx1030", "bundle: { hook: [./sign, '{stage}/engine', 'a; $b'] }");
    engine_for(&project, "gfx1030", &[]);
    project.script(
        "sign",
        "printf '%s' \"$2\" >> \"$1\"; echo \"$FATSHIP_PACKAGE\" > \"$FATSHIP_STAGE/signed\"",
    );
    let archive = project.archive(&[]);
    assert!(
        member(&archive, "engine").ends_with(b"a; $b")
            && !fs::read(project.dir.join("out/engine")).unwrap().ends_with(b"$b")
    );
    assert_eq!(member(&archive, "signed"), b"linux-x86_64-hip-v\n");
    project.run(&["audit", archive.to_str().unwrap()]).ok();
    project.script("sign", "echo no certificate >&2; exit 3");
    project.run(&["build"]).fails(&["the hook for linux-x86_64-hip-v", "no certificate"]);
}

#[test]
fn platforms_and_backends_that_we_do_not_compile_for_are_packaged() {
    let project = Project::new(
        "engine: { prebuilt: 'out/{platform}' }
variants:
  any: { backend: vulkan, platforms: [linux-aarch64, windows-x86_64], bundle: { search: sdk } }
  apple: { backend: metal, platforms: macos-arm64 }
",
    );
    let (arm, mac) = ("aarch64-linux-gnu", "arm64-apple-macos13");
    for name in ["libvulkan.so.1", "libhelper.so"] {
        foreign(
            &project,
            arm,
            &format!("sdk/lib/{name}"),
            "",
            &["-shared", &format!("-Wl,-soname,{name}")],
        );
    }
    foreign(
        &project,
        arm,
        "out/linux-aarch64/engine",
        MAIN,
        &["sdk/lib/libvulkan.so.1", "sdk/lib/libhelper.so", "-Wl,-e,main"],
    );
    foreign(
        &project,
        mac,
        "out/macos-arm64/libg.dylib",
        "",
        &["-dynamiclib", "-install_name", "@rpath/libg.dylib"],
    );
    foreign(
        &project,
        mac,
        "out/macos-arm64/engine",
        MAIN,
        &["out/macos-arm64/libg.dylib", "-Wl,-rpath,@loader_path"],
    );

    let report = project
        .run(&["build", "--all", "--json"])
        .ok()
        .says(&["windows-x86_64-vulkan-any is not built here: its prebuilt engine is not in"])
        .json();
    let archive =
        |index: usize| PathBuf::from(report["packages"][index]["archive"].as_str().unwrap());
    assert_eq!(
        [files(&archive(0)), files(&archive(1))],
        ["engine lib/libhelper.so", "engine libg.dylib"]
    );
    assert_eq!(
        (
            &manifest(&archive(1))["files"][0]["executable"],
            &report["packages"][1]["smoke"]["passed"]
        ),
        (&true.into(), &false.into())
    );

    foreign(
        &project,
        mac,
        "out/macos-arm64/engine",
        MAIN,
        &["out/macos-arm64/libg.dylib", "-Wl,-rpath,/Users/me/build"],
    );
    elf(&project, "out/macos-arm64/libstray.so", "", &[]);
    let errors = [
        "looks for libraries in `/Users/me/build`",
        "imports @rpath/libg.dylib",
        "libstray.so is for linux-x86_64, not macos-arm64",
    ];
    project.run(&["build", "--variant", "apple"]).fails(&errors);
}

#[test]
fn a_link_out_of_the_folder_is_named() {
    let project = prebuilt(LINUX, "gfx1030", "");
    engine_for(&project, "gfx1030", &[]);
    std::os::unix::fs::symlink("../matrix.yaml", project.dir.join("out/notes")).unwrap();
    project.run(&["build"]).ok().says(&["out/notes is a link out of", "matrix.yaml is shipped"]);
}
