//! The compile cache: what it reuses, what it must not, and what it survives.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use crate::harness::{COMMIT, KERNEL, Project, Run, SMALL, run};

/// Asserts that a build compiles one unit for this reason, and that the next compiles none.
fn assert_rebuilds_once(project: &Project, args: &[&str], why: &str) {
    let args = [&["build", "--explain", "--json"], args].concat();
    assert_eq!(project.run(&args).ok().says(&[why]).json()["compiled"], 1, "{why}");
    assert_eq!(project.run(&args).ok().json()["compiled"], 0, "{why}");
}

#[test]
fn adding_an_arch_compiles_that_arch_alone() {
    let project = Project::new(SMALL);
    project.write("k/second.hip", KERNEL);
    assert_eq!(project.counts("gfx1030,gfx1031"), (4, 0));
    assert_eq!(project.counts("gfx1030,gfx1031,gfx1032"), (2, 4));
    let rerun = project.json(&["build", "--arch", "gfx1030,gfx1031,gfx1032"]);
    assert_eq!((&rerun["compiled"], &rerun["packages"][0]["unchanged"]), (&0.into(), &true.into()));
}

#[test]
fn device_code_is_compiled_once_for_both_systems() {
    let args = ["build", "--arch", "gfx1032,sm_86", "--platform", "linux-x86_64,windows-x86_64"];
    let report = Project::new(SMALL).json(&args);
    assert_eq!((report["packages"].as_array().unwrap().len(), &report["compiled"]), (4, &2.into()));
}

fn assert_each_change_rebuilds_and_says_why(arch: &str) {
    let (project, args) = (Project::new(SMALL), ["--arch", arch]);
    assert_rebuilds_once(&project, &args, "not compiled for this arch before");
    assert_rebuilds_once(
        project.write("include/gain.h", "#define GAIN 3\n"),
        &args,
        "include/gain.h changed",
    );
    assert_rebuilds_once(project.edit("k/scale.hip", "x[0]", "x[1]"), &args, "k/scale.hip changed");
    assert_rebuilds_once(
        project.edit("matrix.yaml", "required:", "flags: -DFAST, required:"),
        &args,
        "(added -DFAST)",
    );
    assert_rebuilds_once(project.write("k/gain.h", "#define GAIN 4\n"), &args, "k/gain.h is new");
    assert_rebuilds_once(&project.env("CPATH", "elsewhere"), &args, "the variable CPATH changed");
}

#[test]
fn each_change_rebuilds_with_clang_and_says_why() {
    assert_each_change_rebuilds_and_says_why("gfx1030");
}

#[test]
#[ignore = "slow: compiles six times with nvcc"]
fn each_change_rebuilds_with_nvcc_and_says_why() {
    assert_each_change_rebuilds_and_says_why("sm_86");
}

#[test]
fn another_compiler_at_the_same_path_rebuilds() {
    let project = Project::new(SMALL);
    let args = ["--arch", "gfx1030", "--toolchain", &project.wrapped_clang(": one")];
    assert_rebuilds_once(&project, &args, "not compiled");
    project.wrapped_clang(": two");
    assert_rebuilds_once(&project, &args, "the compiler changed");
}

#[test]
fn a_header_rebuilds_only_the_units_that_read_it() {
    let project = Project::new(SMALL);
    project.write(
        "k/second.hip",
        format!("#ifdef __gfx1031__\n#include \"extra.h\"\n#endif\n{KERNEL}"),
    );
    assert_eq!(project.write("include/extra.h", "// one").counts("gfx1030,gfx1031"), (4, 0));
    assert_eq!(project.write("include/extra.h", "// two").counts("gfx1030,gfx1031"), (1, 3));
    assert_eq!(project.write("include/extra.h", "// one").counts("gfx1030,gfx1031"), (0, 4));
}

#[test]
fn a_header_that_is_edited_during_the_compile_is_not_cached() {
    let project = Project::new(SMALL);
    let real = crate::harness::clang();
    let body = format!(
        "'{}' \"$@\"; [ -e edited ] || echo '#define GAIN 9' > include/gain.h; : > edited; exit",
        real.display()
    );
    let args = ["build", "--arch", "gfx1030", "--toolchain", &project.wrapped_clang(&body)];
    assert_eq!([(); 3].map(|()| project.json(&args)["compiled"].clone()), [1, 1, 0]);
}

#[test]
fn a_damaged_cache_or_archive_is_repaired() {
    let project = Project::new(SMALL);
    let archive = project.archive(&["--arch", "gfx1030"]);
    let good = fs::read(&archive).unwrap();
    for kind in ["objects", "units"] {
        for entry in fs::read_dir(project.cache().join("compile-3").join(kind)).unwrap() {
            let path = entry.unwrap().path();
            let mut bytes = fs::read(&path).unwrap();
            bytes[100] ^= 1;
            fs::write(path, bytes).unwrap();
        }
        let mut damaged = good.clone();
        damaged[good.len() - 300] ^= 1;
        fs::write(&archive, damaged).unwrap();
        assert_rebuilds_once(&project, &["--arch", "gfx1030"], "missing or damaged");
        assert!(fs::read(&archive).unwrap() == good);
    }
}

#[test]
fn concurrent_builds_give_the_same_archive_as_one() {
    const ARCHS: &str = "gfx1030,gfx1031,gfx1032";
    let project = Project::new(SMALL);
    let start = |_| {
        project
            .fatship(&["build", "--arch", ARCHS])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for build in [(); 3].map(start) {
        Run::from(build.wait_with_output().unwrap()).ok();
    }
    assert_eq!(project.counts(ARCHS), (0, 3));
    assert_eq!(project.dist().len(), 2);
    let alone = Project::new(SMALL);
    assert!(
        fs::read(project.archive(&["--arch", ARCHS])).unwrap()
            == fs::read(alone.archive(&["--arch", ARCHS])).unwrap()
    );
}

#[test]
fn a_rerun_finishes_an_interrupted_build() {
    let project = Project::new(SMALL);
    // The second unit's compiler signals its process group, as Ctrl-C would. Not with SIGINT,
    // which is ignored when a script runs the tests in the background.
    let clang = project.wrapped_clang(
        "if [ -e first ] && [ ! -e second ]; then : > second; kill -TERM 0; sleep 5; fi; : > first",
    );
    let args = ["build", "--arch", "gfx1030,gfx1031,gfx1032", "--jobs", "1", "--toolchain", &clang];
    assert_ne!(project.fatship(&args).process_group(0).output().unwrap().status.code(), Some(0));
    assert_eq!(project.dist(), [""; 0]);
    let report = project.json(&args);
    assert_eq!([&report["compiled"], &report["cached"]], [2, 1]);
}

#[test]
fn a_write_that_fails_leaves_the_old_package() {
    let project = Project::new(SMALL);
    let archive = project.archive(&["--arch", "gfx1030"]);
    let (old, names) = (fs::read(&archive).unwrap(), project.dist());
    project.write("include/gain.h", "#define GAIN 5\n").counts("gfx1030,gfx1031");
    let names = [names, project.dist()].concat();
    // The archive's temporary name leads to a device that is always full.
    let pending =
        archive.with_file_name(format!(".{}.part", archive.file_name().unwrap().display()));
    run("ln", &["-s", "/dev/full", pending.to_str().unwrap()]);
    project.run(&["build", "--arch", "gfx1030"]).fails(&["cannot write", "the disk is full"]);
    assert!(fs::read(&archive).unwrap() == old);
    assert!(project.dist().iter().all(|name| names.contains(name)));
    assert!(fs::read(project.archive(&["--arch", "gfx1030"])).unwrap() != old);
}

#[test]
fn a_warning_is_shown_again_from_the_cache() {
    let project = Project::new(SMALL);
    project.edit("include/gain.h", "\n", "\n#warning mind the gap\n");
    for summary in ["1 unit compiled", "0 units compiled"] {
        let built = project.run(&["build", "--arch", "gfx1030"]).ok();
        assert!(!built.says(&["mind the gap", summary]).stderr.contains("search starts here"));
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let project = Project::new(SMALL).env("FATSHIP_CACHE", "matrix.yaml/cache");
    assert_eq!([(); 2].map(|()| project.counts("gfx1030")), [(1, 0); 2]);
}

#[test]
fn a_build_within_a_hook_of_git_is_not_dirty() {
    let project = Project::new(SMALL);
    project.shell(&format!("cd .. && {COMMIT}"));
    // With this variable alone, git takes the current folder for the top of the work tree.
    let git_dir = project.dir.with_file_name(".git");
    let project = project.env("GIT_DIR", git_dir);
    let archive = project.archive(&["--arch", "gfx1030"]);
    assert_eq!(crate::harness::manifest(&archive)["dirty"], false);
}

#[test]
fn a_source_or_header_that_git_does_not_track_makes_the_package_dirty() {
    let project = Project::new(SMALL);
    let is_dirty =
        || crate::harness::manifest(&project.archive(&["--arch", "gfx1030"]))["dirty"] == true;
    project.shell(COMMIT).write("notes.txt", "");
    assert!(!is_dirty());
    for file in ["k/second.hip", "k/gain.h"] {
        project.write(file, "#define GAIN 2\n");
        assert!(is_dirty(), "{file}");
        fs::remove_file(project.dir.join(file)).unwrap();
    }
    project.write("../outside.hip", KERNEL).shell("ln -s ../../outside.hip k/link.hip");
    assert!(is_dirty());
}

#[test]
fn explain_says_why_a_unit_is_never_cached() {
    let project = Project::new(SMALL);
    project.write("include/gain.h", "#define GAIN __TIMESTAMP__[0]\n");
    let built = project.run(&["build", "--explain", "--arch", "gfx1030"]).ok();
    built.says(&["Not cached core k/scale.hip gfx1030: it has an input that cannot be watched"]);
}

#[test]
#[ignore = "slow: compiles with nvcc"]
fn another_folder_gets_no_unit_that_depends_on_the_first() {
    let private = "static __device__ int own;\n__global__ void k(int* x) { *x = ++own; }\n";
    let anonymous =
        "namespace { __global__ void k(int* x) { *x = 1; } }\nvoid* kernel = (void*)k;\n";
    for (source, flags, arch) in
        [(KERNEL, "-g", "gfx1030"), (private, "-DX", "sm_86"), (anonymous, "-DX", "sm_86")]
    {
        let matrix = SMALL.replace("required:", &format!("flags: {flags}, required:"));
        let first = Project::new(&matrix);
        let second = Project::new(&matrix).env("FATSHIP_CACHE", first.cache());
        let archive = |project: &Project| {
            fs::read(project.write("k/scale.hip", source).archive(&["--arch", arch])).unwrap()
        };
        archive(&first);
        let warm = archive(&second);
        fs::remove_dir_all(first.cache().join("compile-3")).unwrap();
        assert!(warm == archive(&second), "{source}");
    }
}
