//! AMD's own SDK, in files that have TheRock's names and layout.

use std::fs;
use std::path::Path;

use fatship_gpu::{Catalog, Platform};
use fatship_packaging::build::{Bundle, Claims, lacks_data};
use fatship_packaging::smoke::Wine;
use serde_json::{Value, json};

use super::{LINUX, engine_for};
use crate::harness::{Project, Run, files, manifest, member};
use crate::sdk::{kpack, pe, prebuilt, split_library, windows_hip, windows_split};

const WINDOWS: &str = "windows-x86_64";
/// C source for a runtime like the real one, which opens comgr by name and does not import it.
const OPENS_COMGR: &str = r#"__declspec(dllexport) const char opens[] = "amd_comgr";"#;

fn with_runtime(bundle: &str) -> Project {
    let project =
        prebuilt(WINDOWS, "gfx1032", &format!("bundle: {{ hip_runtime: bundled, {bundle} }}"));
    pe(&project, "sdk/bin/amdhip64_7.dll", OPENS_COMGR, &[]);
    pe(&project, "out/engine.exe", &windows_hip(&project, "gfx1032"), &["amdhip64_7"]);
    project
}

#[test]
fn comgr_is_bundled_under_each_name_that_it_has_had() {
    let project = with_runtime("");
    for name in ["amd_comgr0702", "amd_comgr_3", "amd_comgr", "amd_comgr_drivers"] {
        let dll = format!("sdk/bin/{name}.dll");
        pe(&project, &dll, "", &[]);
        assert_eq!(files(&project.archive(&[])), format!("{name}.dll amdhip64_7.dll engine.exe"));
        fs::remove_file(project.dir.join(dll)).unwrap();
    }
}

#[test]
fn every_comgr_beside_the_runtime_is_bundled_and_no_other() {
    let project = with_runtime("search: older");
    for dll in ["older/amd_comgr_2.dll", "sdk/bin/amd_comgr0605.dll", "sdk/bin/amd_comgr_3.dll"] {
        pe(&project, dll, "", &[]);
    }
    assert_eq!(
        files(&project.archive(&[])),
        "amd_comgr0605.dll amd_comgr_3.dll amdhip64_7.dll engine.exe"
    );
}

#[test]
fn a_runtime_without_its_comgr_is_refused_by_build_and_audit() {
    let project = with_runtime("");
    let error = ["amdhip64_7.dll opens its compiler library, amd_comgr, which is not in the"];
    project.run(&["build"]).fails(&error);
    project.edit("matrix.yaml", "bundled,", "bundled, system: amd_comgr");
    assert_eq!(files(&project.archive(&[])), "amdhip64_7.dll engine.exe");

    fs::copy(project.dir.join("sdk/bin/amdhip64_7.dll"), project.dir.join("out/amdhip64_7.dll"))
        .unwrap();
    project.run(&["audit", "out"]).fails(&error);
}

#[test]
fn a_short_name_finds_a_dll_however_its_version_is_written() {
    let project = with_runtime("libraries: [hiprtc, hipblas, nvrtc, vcruntime140]");
    let wanted = [
        "amd_comgr0702.dll",
        "hiprtc-builtins0702.dll",
        "hiprtc0702.dll",
        "libhipblas.dll",
        "nvrtc-builtins64_129.dll",
        "nvrtc64_120_0.dll",
        "vcruntime140.dll",
    ];
    for dll in wanted.into_iter().chain(["libhipblaslt.dll", "vcruntime140_1.dll"]) {
        pe(&project, &format!("sdk/bin/{dll}"), "", &[]);
    }
    let bundled = files(&project.archive(&[]));
    assert_eq!(bundled.replace(" amdhip64_7.dll engine.exe", ""), wanted.join(" "));
}

/// An SDK whose rocBLAS has its code in `../.kpack`, and an engine at `program` that uses it.
fn with_blas(program: &str, bundle: &str) -> Project {
    let project = with_runtime(bundle);
    pe(&project, "sdk/bin/amd_comgr0702.dll", "", &[]);
    pe(&project, "sdk/bin/rocm_kpack.dll", "", &[]);
    pe(&project, "sdk/bin/amdhip64_7.dll", OPENS_COMGR, &["rocm_kpack"]);
    let split = windows_split(&project, "../.kpack/blas_lib_@GFXARCH@.kpack");
    pe(&project, "sdk/bin/rocblas.dll", split, &["amdhip64_7"]);
    pe(&project, "sdk/bin/hipblas.dll", "", &["rocblas"]);
    for arch in ["gfx1032", "gfx1200"] {
        project.write(&format!("sdk/.kpack/blas_lib_{arch}.kpack"), kpack(arch));
        project.write(&format!("sdk/bin/rocblas/library/TensileLibrary_lazy_{arch}.dat"), "sdk");
    }
    fs::remove_file(project.dir.join("out/engine.exe")).unwrap();
    let code = windows_hip(&project, "gfx1032");
    pe(&project, &format!("out/{program}"), &code, &["hipblas", "amdhip64_7"]);
    project
}

const STRATAS_LAYOUT: &str = "amd_comgr0702.dll amdhip64_7.dll \
    rocm/.kpack/blas_lib_gfx1032.kpack rocm/bin/hipblas.dll rocm/bin/rocblas.dll \
    rocm/bin/rocblas/library/TensileLibrary_lazy_gfx1032.dat rocm_kpack.dll strata.exe";

/// Releases the project as Strata's engine, and gives the `BUILD.json` of its Strata archive.
fn release_as_strata(project: &Project) -> Value {
    project.edit("matrix.yaml", "name: demo", "name: strata-engine");
    project.run(&["keygen", "--no-password", "--out", "k"]).ok();
    project.run(&["keygen", "--strata", "--out", "k"]).ok();
    let keys = ["--key", "k/fatship.key", "--strata-key", "k/strata-key.json"];
    project.run(&[&["release", "--to", "site"], &keys[..]].concat()).ok();
    let feed: Value = serde_json::from_str(&project.read("site/strata-feed.json")).unwrap();
    let entry = &feed["engine"]["packages"][0];
    assert_eq!(entry["archs"], json!(["gfx1032"]));
    let archive = project.dir.join("site").join(entry["url"].as_str().unwrap());
    for file in STRATAS_LAYOUT.split(' ') {
        assert!(!member(&archive, file).is_empty());
    }
    serde_json::from_slice(&member(&archive, "BUILD.json")).unwrap()
}

#[test]
fn a_windows_engine_at_the_root_gets_stratas_layout_and_is_released_in_its_format() {
    let project = with_blas("strata.exe", "");
    let archive = project.archive(&[]);
    assert_eq!(files(&archive), STRATAS_LAYOUT);
    assert_eq!(manifest(&archive)["library_path"], json!(["rocm/bin"]));
    project.run(&["audit", archive.to_str().unwrap()]).ok().says(&["folder rocm/bin on PATH"]);
    assert_eq!(release_as_strata(&project)["lib_dirs"], json!(["rocm/bin"]));

    // An updater that would start it without that folder skips the package.
    let feed: Value = serde_json::from_str(&project.read("site/feed-1.json")).unwrap();
    assert_eq!(feed["packages"][0]["requires"], json!(["library-path"]));
    let install = [
        &["install", "--root", "root", "--feed", "site", "--key", "k/fatship.pub"][..],
        &["--platform", WINDOWS, "--gpu", "RX 6600"],
    ];
    let installed = project.json(&install.concat());
    let folder = format!("{}/rocm/bin", installed["path"].as_str().unwrap());
    assert_eq!(installed["env"]["PATH"], folder);
    assert_eq!(installed["library_path"], json!([folder]));
    let told = project.run(&install.concat()).ok().stdout;
    assert!(told.contains(&format!("start with {folder} first on PATH")), "{told}");
}

#[test]
fn a_prebuilt_folder_in_stratas_layout_is_taken_as_it_is() {
    let project = with_blas("strata.exe", "");
    fs::rename(project.dir.join("sdk"), project.dir.join("out/rocm")).unwrap();
    fs::create_dir(project.dir.join("sdk")).unwrap();
    project.run(&["build"]).fails(&["is not beside strata.exe", "rocm/bin/amdhip64_7.dll"]);
    for dll in ["amd_comgr0702.dll", "amdhip64_7.dll", "rocm_kpack.dll"] {
        let out = project.dir.join("out");
        fs::rename(out.join("rocm/bin").join(dll), out.join(dll)).unwrap();
    }
    assert_eq!(files(&project.archive(&[])), STRATAS_LAYOUT);
    project.write("out/BUILD.json", r#"{"vision": "none"}"#);
    assert_eq!(release_as_strata(&project), json!({ "vision": "none", "lib_dirs": ["rocm/bin"] }));
}

#[test]
fn a_program_in_a_folder_keeps_its_dlls_beside_it_and_needs_no_path() {
    let project = with_blas("bin/engine.exe", "");
    let archive = project.archive(&[]);
    assert_eq!(
        files(&archive),
        ".kpack/blas_lib_gfx1032.kpack bin/amd_comgr0702.dll bin/amdhip64_7.dll bin/engine.exe \
         bin/hipblas.dll bin/rocblas.dll bin/rocblas/library/TensileLibrary_lazy_gfx1032.dat \
         bin/rocm_kpack.dll"
    );
    assert_eq!(manifest(&archive)["library_path"], Value::Null);
}

#[test]
fn data_that_the_matrix_puts_beside_a_library_moves_with_it() {
    let project = with_blas("strata.exe", "data: { from: mine/*, to: rocblas/library }");
    let archive = project.write("mine/TensileLibrary_lazy_gfx1032.dat", "mine").archive(&[]);
    assert_eq!(files(&archive), STRATAS_LAYOUT);
    let data = member(&archive, "rocm/bin/rocblas/library/TensileLibrary_lazy_gfx1032.dat");
    assert_eq!(data, b"mine");
}

/// A CMake engine's libraries are collected and checked before its program exists.
#[test]
fn dlls_that_were_fetched_before_the_program_was_known_move_beside_it() {
    let project = with_blas("bin/engine.exe", "");
    let mut claims = Claims::default();
    claims.archs = vec!["gfx1032".parse().unwrap()];
    claims.policy.hip_runtime = Some(fatship_packaging::HipRuntime::Bundled);
    let roots = [project.dir.join("sdk")];
    let mut bundle = Bundle::new(Platform::WindowsX86_64, claims, &roots, Catalog::builtin());
    bundle.add_library("rocblas").unwrap();
    bundle.follow_imports().unwrap();
    assert_eq!(bundle.check_libraries(), []);

    bundle.add("", &project.dir.join("out"), false).unwrap();
    bundle.set_engine("bin/engine.exe");
    bundle.follow_imports().unwrap();
    for file in ["bin/amdhip64_7.dll", "bin/rocblas.dll", ".kpack/blas_lib_gfx1032.kpack"] {
        assert!(bundle.has(file), "{file}");
    }
    for file in ["amdhip64_7.dll", "rocm/bin/rocblas.dll", "rocm/.kpack/blas_lib_gfx1032.kpack"] {
        assert!(!bundle.has(file), "{file}");
    }
    assert_eq!(bundle.check_libraries(), []);
    assert!(bundle.library_path().is_empty());
}

/// An engine for gfx90a that imports a split library, in an SDK with archives for these targets.
fn with_archives_for(archs: &str, targets: &[&str]) -> Project {
    let project = prebuilt(LINUX, &format!("'{archs}'"), "");
    split_library(&project, "sdk/lib/librocfft.so", "../.kpack/fft_@GFXARCH@.kpack");
    engine_for(&project, archs, &["sdk/lib/librocfft.so"]);
    for target in targets {
        project.write(&format!("sdk/.kpack/fft_{target}.kpack"), kpack(target));
    }
    project
}

#[test]
fn archives_for_each_xnack_setting_are_shipped_audited_and_installed() {
    let project = with_archives_for("gfx90a", &["gfx90a:xnack-", "gfx90a:xnack+", "gfx942:xnack+"]);
    let archive = project.archive(&[]);
    assert_eq!(
        files(&archive),
        ".kpack/fft_gfx90a:xnack+.kpack .kpack/fft_gfx90a:xnack-.kpack engine lib/librocfft.so"
    );
    project.run(&["audit", archive.to_str().unwrap()]).ok();
    project.run(&["keygen", "--no-password", "--out", "k"]).ok();
    let released = project.json(&["release", "--to", "site", "--key", "k/fatship.key"]);
    assert_eq!(released["packages"][0]["requires"], json!(["target-id-names"]));
    let feed = ["--feed", "site", "--key", "k/fatship.pub", "--gpu", "gfx90a"];
    let installed = project.json(&[&["install", "--root", "root"], &feed[..]].concat());
    let folder = installed["path"].as_str().unwrap();
    let unpacked = fs::read(format!("{folder}/.kpack/fft_gfx90a:xnack-.kpack")).unwrap();
    assert_eq!(unpacked, kpack("gfx90a:xnack-"));
}

#[test]
fn a_package_for_one_setting_gets_only_the_archives_that_can_serve_it() {
    let targets = ["gfx90a:xnack-", "gfx90a:xnack+", "gfx90a:sramecc+:xnack-"];
    let project = with_archives_for("gfx90a:xnack-", &targets);
    let expected = ".kpack/fft_gfx90a:sramecc+:xnack-.kpack .kpack/fft_gfx90a:xnack-.kpack \
                    engine lib/librocfft.so";
    assert_eq!(files(&project.archive(&[])), expected);
    fs::rename(project.dir.join("sdk/.kpack"), project.dir.join("out/.kpack")).unwrap();
    assert_eq!(files(&project.archive(&[])), expected);
}

#[test]
fn an_archive_for_a_setting_is_left_out_only_if_the_plain_one_has_its_kernels() {
    let project = with_archives_for("gfx90a", &["gfx90a", "gfx90a:xnack-"]);
    project.run(&["build"]).ok().says(&[".kpack/fft_gfx90a:xnack-.kpack is left out"]);
    assert_eq!(files(&project.archive(&[])), ".kpack/fft_gfx90a.kpack engine lib/librocfft.so");

    let mut of_another_library = kpack("gfx90a");
    let name = of_another_library.windows(5).position(|bytes| bytes == b"split").unwrap();
    of_another_library[name..name + 5].copy_from_slice(b"other");
    project.write("sdk/.kpack/fft_gfx90a.kpack", of_another_library);
    assert!(files(&project.archive(&[])).contains("fft_gfx90a:xnack-.kpack"));
}

#[test]
fn a_colon_is_refused_in_any_other_name_and_in_any_windows_package() {
    let linux = with_archives_for("gfx90a", &["gfx90a"]);
    for name in ["out/notes:xnack-.kpack", "out/gfx90a:other+.kpack", "out/gfx90a:xnack-/a.kpack"] {
        linux.write(name, "").run(&["build"]).fails(&["Windows allows no ':'"]);
        fs::remove_file(linux.dir.join(name)).unwrap();
    }
    let windows = prebuilt(WINDOWS, "gfx90a", "");
    pe(&windows, "out/engine.exe", &windows_hip(&windows, "gfx90a"), &[]);
    windows.write("out/fft_gfx90a:xnack-.kpack", kpack("gfx90a:xnack-"));
    windows.run(&["build"]).fails(&["Windows allows no ':'"]);
}

/// [`with_blas`], whose rocBLAS imports a hipBLASLt that has code and data for gfx1200 alone.
fn with_hipblaslt(bundle: &str) -> Project {
    let project = with_blas("bin/engine.exe", bundle);
    pe(&project, "sdk/bin/libhipblaslt.dll", &windows_hip(&project, "gfx1200"), &[]);
    project.write("sdk/bin/hipblaslt/library/TensileLibrary_lazy_gfx1200.dat", "x");
    let split = windows_split(&project, "../.kpack/blas_lib_@GFXARCH@.kpack");
    pe(&project, "sdk/bin/rocblas.dll", split, &["libhipblaslt"]);
    project
}

#[test]
fn a_hipblaslt_that_only_rocblas_imports_needs_nothing_for_rdna2() {
    let project = with_hipblaslt("");
    let archive = project.archive(&[]);
    assert!(files(&archive).contains("bin/libhipblaslt.dll"));
    assert_eq!(manifest(&archive)["gaps"], Value::Null);
    let archive = archive.to_str().unwrap();
    project.run(&["audit", archive]).ok();
    project.run(&["inspect", archive, "--gpu", "gfx1032"]).ok();
}

#[test]
fn hipblaslt_is_still_needed_where_the_engine_uses_it_or_amd_builds_it() {
    let no_data = ["bin/libhipblaslt.dll has no data for gfx1032"];
    with_hipblaslt("libraries: hipblaslt").run(&["build"]).fails(&no_data);

    let project = with_hipblaslt("");
    let code = windows_hip(&project, "gfx1032,gfx1200");
    pe(&project, "out/bin/engine.exe", &code, &["hipblas", "libhipblaslt"]);
    project.run(&["build"]).fails(&no_data);

    pe(&project, "out/bin/engine.exe", &code, &["hipblas"]);
    fs::remove_dir_all(project.dir.join("sdk/bin/hipblaslt")).unwrap();
    let both = ["build", "--arch", "gfx1032,gfx1200", "--platform", WINDOWS];
    project.run(&both).fails(&["bin/libhipblaslt.dll has no data for gfx1200 in"]);
}

#[test]
fn an_sdk_is_not_skipped_for_data_that_none_has() {
    let archs = ["gfx1032", "gfx1100"].map(|arch| arch.parse().unwrap());
    let sdk = tempfile::tempdir().unwrap();
    let lacking =
        |dll| lacks_data(&sdk.path().join(dll), &archs, &Default::default(), Catalog::builtin());
    assert_eq!(lacking("libhipblaslt.dll"), archs[1..]);
    assert_eq!(lacking("rocblas.dll"), archs);
}

/// A released package in Strata's layout, whose program prints an answer that it gets from rocBLAS.
fn released_for_wine() -> Project {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    let project = with_blas("strata.exe", "").env("FATSHIP_CACHE", cache);
    let main =
        "#include <stdio.h>\nint hipblas(void); int main(void) { printf(\"%d DLLs\", hipblas()); }";
    project.write("main.c", windows_hip(&project, "gfx1032") + main);
    let args = ["main.c", "sdk/bin/hipblas.dll", "-o", "out/strata.exe"];
    Run::from(project.command("x86_64-w64-mingw32-gcc").args(args).output().unwrap()).ok();
    project.edit("matrix.yaml", "prebuilt: out", "prebuilt: out, smoke: { expect: 4 DLLs }");
    project.run(&["keygen", "--no-password", "--out", "k"]).ok();
    project.run(&["release", "--to", "site", "--key", "k/fatship.key"]).ok();
    project
}

#[test]
#[ignore = "needs Wine and MinGW"]
fn the_smoke_test_starts_a_package_in_stratas_layout_under_wine() {
    let smoke = &released_for_wine().json(&["build"])["packages"][0]["smoke"];
    assert_eq!([&smoke["wine"], &smoke["passed"]], [true, true]);
}

#[test]
#[ignore = "needs Wine, MinGW, and the programs that .ci/windows builds"]
fn the_updater_tests_a_package_in_stratas_layout_on_windows() {
    let project = released_for_wine();
    let programs = std::env::var_os("FATSHIP_TEST_WINDOWS_BIN").expect("see .ci/run");
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/wine");
    let wine = Wine { program: "wine".into(), prefix };
    let updater = Path::new(&programs).join("fatship-update.exe");
    let mut command = wine.command(&updater, &project.dir).unwrap();
    command.args(["install", "--json", "--root", "a b é", "--feed", "site"]);
    command.args(["--key", "k/fatship.pub", "--gpu", "RX 6600"]);
    let installed = Run::from(command.output().unwrap()).ok().json();
    assert_eq!(installed["selftest"]["passed"], true);
    let folder = format!(r"{}\rocm\bin", installed["path"].as_str().unwrap());
    assert!(installed["env"]["PATH"].as_str().unwrap().starts_with(&format!("{folder};")));
}
