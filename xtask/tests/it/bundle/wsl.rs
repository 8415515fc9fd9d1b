//! AMD's runtime under WSL, where it opens a bridge to Windows' driver by name.

use std::os::unix::fs::symlink;

use crate::bundle::LINUX;
use crate::harness::files;
use crate::sdk::{elf, hip, prebuilt};

#[test]
fn a_bundled_runtime_opens_its_own_bridge_and_leaves_dxcore_to_wsl() {
    let project = prebuilt(LINUX, "gfx1201", "bundle: { hip_runtime: bundled }");
    elf(&project, "sdk/lib/libdxcore.so", "", &[]);
    elf(&project, "sdk/lib/librocdxg.so.1", "", &["sdk/lib/libdxcore.so"]);
    symlink("librocdxg.so.1", project.dir.join("sdk/lib/librocdxg.so")).unwrap();
    let opens =
        "#include <dlfcn.h>\nint init(void) { return !dlopen(\"librocdxg.so\", RTLD_NOW); }";
    elf(&project, "sdk/lib/libhsa-runtime64.so.1", opens, &["-ldl"]);
    elf(&project, "sdk/lib/libamdhip64.so.7", "", &["sdk/lib/libhsa-runtime64.so.1"]);
    let engine = hip(&project, "gfx1201") + "int init(void); int main(void) { return init(); }";
    elf(
        &project,
        "out/engine",
        &engine,
        &["sdk/lib/libamdhip64.so.7", "sdk/lib/libhsa-runtime64.so.1", "-Wl,-rpath-link,sdk/lib"],
    );

    let archive = project.archive(&[]);
    let expected =
        "engine lib/libamdhip64.so.7 lib/libhsa-runtime64.so.1 lib/librocdxg.so lib/librocdxg.so.1";
    assert_eq!(files(&archive), expected);
    let mut package = zip::ZipArchive::new(std::fs::File::open(archive).unwrap()).unwrap();
    package.extract(project.dir.join("unpacked")).unwrap();
    elf(&project, "wsl/libdxcore.so", "", &[]);
    project.output(project.command("unpacked/engine").env("LD_LIBRARY_PATH", "wsl")).ok();
}
