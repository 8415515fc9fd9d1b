//! Python wheels, which are installed beside Python and other wheels.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use super::findings;
use crate::harness::Project;
use crate::sdk::{MAIN, elf, foreign, pe};

/// A tag that allows whichever glibc this machine has.
const LINUX: &str = "manylinux_2_99_x86_64";

/// Packs `out` as a wheel for a platform that requires these projects, and returns its name.
fn wheel(project: &Project, platform: &str, requires: &[&str]) -> String {
    let requires: String = requires.iter().map(|name| format!("Requires-Dist: {name}\n")).collect();
    project.write("out/demo-1.0.dist-info/METADATA", format!("Name: demo\n{requires}"));
    project.write("out/demo-1.0.dist-info/WHEEL", format!("Tag: cp312-cp312-{platform}\n"));
    let name = format!("demo-1.0-cp312-cp312-{platform}.whl");
    let mut zip = zip::ZipWriter::new(fs::File::create(project.dir.join(&name)).unwrap());
    let options = zip::write::SimpleFileOptions::default();
    fatship_fatbin::walk(&project.dir.join("out"), |member| match &member.link {
        Some(fatship_fatbin::Link::Symbolic(target)) => {
            zip.add_symlink(&member.path, target, options).unwrap();
        }
        _ => {
            zip.start_file(&member.path, options).unwrap();
            std::io::copy(&mut member.content().unwrap().reader(), &mut zip).unwrap();
        }
    })
    .unwrap();
    zip.finish().unwrap();
    name
}

#[test]
fn python_and_its_c_runtime_are_there_for_a_windows_wheel_but_the_cpp_library_is_not() {
    let project = Project::new("");
    let dlls = ["python312", "python3", "VCRUNTIME140", "MSVCP140", "python311"];
    for dll in dlls {
        pe(&project, &format!("{dll}.dll"), "", &[]);
    }
    pe(&project, "out/demo/module.dll", "", &dlls[..3]);
    assert_eq!(findings(&project, &["out"]).len(), 3);
    project.run(&["audit", &wheel(&project, "win_amd64", &[])]).ok();
    pe(&project, "out/demo/module.dll", "", &dlls);
    let run = project.run(&["audit", &wheel(&project, "win_amd64", &[])]);
    run.fails(&[
        "the Visual C++ Redistributable",
        "pass --system MSVCP140.dll",
        "imports python311.dll",
    ]);
}

#[test]
fn a_windows_wheel_finds_dlls_in_a_folder_that_its_python_code_adds() {
    let project = Project::new("");
    pe(&project, "out/demo.libs/helper.dll", "", &[]);
    pe(&project, "out/demo/module.dll", "", &["helper"]);
    project.run(&["audit", &wheel(&project, "win_amd64", &[])]).fails(&["os.add_dll_directory"]);
    project.write("out/demo/__init__.py", "os.add_dll_directory(libs)");
    project.run(&["audit", &wheel(&project, "win_amd64", &[])]).ok();
}

#[test]
fn a_library_may_come_from_a_wheel_that_is_required() {
    for (library, requirement, rpath) in [
        ("libcudart.so.12", "nvidia-cuda-runtime-cu12>=12.1", "/usr/local/cuda/lib64"),
        ("libhipblas.so.3", "torch", "/opt/rocm/lib"),
        ("libc10.so", "torch <3", "$ORIGIN"),
        ("libmlx.so", "mlx-cpu==1.0; extra == 'cpu'", "$ORIGIN/../../../.."),
        ("libonnxruntime.so", "demo-core==1.0", "$ORIGIN"),
        ("libhelper.so", "Some.Tools", "$ORIGIN/../some_tools/lib"),
    ] {
        let project = Project::new("");
        elf(&project, library, "", &[]);
        let args = [format!("./{library}"), format!("-Wl,-rpath,{rpath}")];
        elf(&project, "out/demo/module.so", "", &[&args[0], &args[1]]);
        let run = project.run(&["audit", &wheel(&project, LINUX, &["numpy", requirement])]);
        run.ok().says(&[&format!("from other wheels or a GPU SDK: {library}")]);
        let run =
            project.run(&["audit", &wheel(&project, LINUX, &["numpy", "torch; extra == 'test'"])]);
        run.fails(&[&format!("imports {library}")]);
    }
}

#[test]
fn a_wheel_is_held_to_its_own_tag() {
    let project = Project::new("");
    project.write("versions", "GLIBC_2.34 { f; };");
    elf(&project, "libc.so.6", "void f(void) {}", &["-nostdlib", "-Wl,--version-script,versions"]);
    let source = "void f(void); void g(void) { f(); }";
    elf(&project, "out/demo/module.so", source, &["-nostdlib", "./libc.so.6"]);
    for (platform, expected) in [
        ("manylinux_2_34_x86_64", None),
        ("linux_x86_64", None),
        ("manylinux2014_x86_64", Some("floor")),
        ("manylinux_2_28_x86_64.manylinux_2_34_x86_64", Some("floor")),
        ("manylinux_2_34_aarch64", Some("wrong-platform")),
    ] {
        let expected = expected.map(|kind| format!("{kind} demo/module.so"));
        assert_eq!(findings(&project, &[&wheel(&project, platform, &[])]), expected.as_slice());
    }
    foreign(&project, "arm64-apple-macos14.2", "out/demo/module.so", "", &["-Wl,-bundle"]);
    project.run(&["audit", &wheel(&project, "macosx_14_0_arm64", &[])]).ok();
    let run = project.run(&["audit", &wheel(&project, "macosx_10_9_universal2", &[])]);
    run.fails(&["needs macOS 14.2, above the floor of 11"]);
}

#[test]
fn the_files_of_a_wheel_are_taken_at_their_installed_places() {
    let project = Project::new("");
    let library = "out/demo-1.0.data/data/lib/libx.so";
    elf(&project, library, "", &[]);
    elf(&project, "out/demo/module.so", "", &[library, "-Wl,-rpath,$ORIGIN/../../.."]);
    elf(&project, "out/demo-1.0.data/scripts/tool", MAIN, &[library, "-Wl,-rpath,$ORIGIN/../lib"]);
    project.write(&format!("out/demo/include/{}/aux.h", "x".repeat(170)), "");
    project.run(&["audit", &wheel(&project, LINUX, &[])]).ok();
}

#[test]
fn a_link_to_a_library_does_not_survive_pip() {
    let project = Project::new("");
    elf(&project, "out/demo/libx.so.1", "", &[]);
    symlink("libx.so.1", project.dir.join("out/demo/libx.so")).unwrap();
    assert_eq!(findings(&project, &[&wheel(&project, LINUX, &[])]), ["damaged demo/libx.so"]);
}

#[test]
fn what_many_files_share_is_shown_once_and_a_finding_is_listed_for_each() {
    let project = Project::new("");
    elf(&project, "libgone.so", "", &[]);
    elf(
        &project,
        "module.so",
        "",
        &["./libgone.so", "-Wl,-rpath,/opt/toolset/lib:/opt/toolset/lib64"],
    );
    let module = fs::read(project.dir.join("module.so")).unwrap();
    for number in 0..61 {
        project.write(&format!("out/demo/m{number}.so"), &module);
    }
    let name = wheel(&project, LINUX, &[]);
    let run = project.run(&["audit", &name]).fails(&["and 59 more files"]);
    assert_eq!(run.stderr.matches("imports libgone.so").count(), 1);
    assert_eq!(run.stderr.matches("/opt/toolset").count(), 2);
    assert_eq!(findings(&project, &[&name]).len(), 61);
    project.run(&["audit", &name, "--system", "gone"]).ok();
}

#[test]
fn a_program_in_a_wheel_loads_nothing_for_its_python_modules() {
    let project = Project::new("");
    let library = "out/demo/lib/libf.so";
    elf(&project, library, "", &["-Wl,-z,execstack"]);
    elf(&project, "out/demo/tool", MAIN, &[library, "-Wl,-rpath,$ORIGIN/lib,--disable-new-dtags"]);
    wheel(&project, LINUX, &[]);
    project.run(&["audit", "out"]).ok();
    elf(&project, "out/demo/module.so", "", &[library]);
    assert_eq!(findings(&project, &["out"]), ["unresolved-import demo/module.so"]);
    elf(&project, "out/demo/module.so", "", &[library, "-Wl,-rpath,$ORIGIN/lib"]);
    project.run(&["audit", "out"]).fails(&["libf.so asks for an executable stack"]);
}

#[test]
fn a_wheel_for_any_platform_may_hold_libraries_for_each() {
    let project = Project::new("");
    pe(&project, "out/demo/attach.dll", "", &[]);
    elf(&project, "out/demo/attach.so", "", &[]);
    assert_eq!(project.json(&["audit", &wheel(&project, "any", &[])])["platform"], Value::Null);
    let run = project.run(&["audit", &wheel(&project, "win_arm64", &[])]);
    run.says(&["does not know the platform win_arm64"]);
}
