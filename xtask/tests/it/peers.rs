//! Checks fatship's output with the vendors' tools, and builds with the vendors' compilers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{Project, SMALL, build_own, manifest, member, named, run, words};

fn archive(report: &Value) -> PathBuf {
    report["packages"][0]["archive"].as_str().unwrap().into()
}

/// Writes a member of the archive into the project, and gives its path.
fn extract(project: &Project, archive: &Path, name: &str) -> String {
    project.write("member", member(archive, name)).dir.join("member").to_str().unwrap().to_owned()
}

/// Takes one code object out of a bundle with LLVM's own tool.
fn unbundle(bundle: &str, arch: &str) -> String {
    let object = format!("{bundle}.{arch}");
    let (input, output) = (format!("--input={bundle}"), format!("--output={object}"));
    run(
        "clang-offload-bundler-22",
        &[
            "--unbundle",
            "--type=o",
            &format!("--targets=hipv4-amdgcn-amd-amdhsa--{arch}"),
            &input,
            &output,
        ],
    );
    object
}

#[test]
#[ignore = "needs clang-offload-bundler-22 and llvm-readelf-22"]
fn llvms_tools_agree_with_the_manifest() {
    let project = Project::new("");
    let archive =
        archive(&build_own(&project, &["--variant", "rdna2", "--platform", "linux-x86_64"]));
    let manifest = manifest(&archive);
    let archs = words(&manifest["archs"]);
    let fatbins = named(&manifest["components"], "core")["fatbins"].as_array().unwrap();
    assert_eq!(fatbins.len(), 4);
    for fatbin in fatbins {
        let bundle = extract(&project, &archive, fatbin["path"].as_str().unwrap());
        let listed =
            run("clang-offload-bundler-22", &["--list", "--type=o", &format!("--input={bundle}")]);
        let mut listed: Vec<&str> =
            listed.lines().filter_map(|id| id.strip_prefix("hipv4-amdgcn-amd-amdhsa--")).collect();
        listed.sort_by_key(|arch| (arch.len(), *arch));
        assert_eq!(listed.join(" "), archs);

        let (mut inputs, mut targets) = (
            vec!["--input=/dev/null".to_owned()],
            "--targets=host-x86_64-unknown-linux-gnu".to_owned(),
        );
        for arch in listed {
            let object = unbundle(&bundle, arch);
            let header = run("llvm-readelf-22", &["--file-header", &object]);
            assert!(
                header.lines().any(|line| line.contains("Flags:") && line.contains(arch)),
                "{header}"
            );
            inputs.push(format!("--input={object}"));
            targets += &format!(",hipv4-amdgcn-amd-amdhsa--{arch}");
        }
        let output = format!("--output={bundle}.llvm");
        let args = ["--type=o", "--bundle-align=4096", &targets, &output]
            .into_iter()
            .chain(inputs.iter().map(String::as_str));
        run("clang-offload-bundler-22", &args.collect::<Vec<_>>());
        assert!(fs::read(format!("{bundle}.llvm")).unwrap() == fs::read(&bundle).unwrap());
    }
}

#[test]
#[ignore = "needs clang-offload-bundler-22 and llvm-objdump-22"]
fn each_amd_component_holds_its_instruction_for_each_arch() {
    let project = Project::new("");
    let report =
        build_own(&project, &["--variant", "rdna3,rdna4,cdna", "--platform", "linux-x86_64"]);
    let mut checked = 0;
    for package in report["packages"].as_array().unwrap() {
        let archive = Path::new(package["archive"].as_str().unwrap());
        for component in manifest(archive)["components"].as_array().unwrap() {
            for arch in words(&component["archs"]).split_whitespace() {
                let instructions: &[&str] = match (component["name"].as_str().unwrap(), arch) {
                    ("core", _) => continue,
                    ("wmma-gfx11" | "wmma-gfx12", _) => {
                        &["v_wmma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_bf16"]
                    }
                    ("mfma", "gfx908") => &["v_mfma_f32_16x16x16f16", "v_mfma_f32_16x16x8bf16"],
                    ("mfma", "gfx90a") => &["v_mfma_f32_16x16x16f16", "v_mfma_f32_16x16x16bf16_1k"],
                    ("mfma", _) => &["v_mfma_f32_16x16x16_f16", "v_mfma_f32_16x16x16_bf16"],
                    ("fp8", "gfx942" | "gfx950") => &["v_mfma_f32_16x16x32_fp8_fp8"],
                    ("fp8", "gfx1250") => &["v_wmma_f32_16x16x64_fp8_fp8"],
                    ("fp8", _) => &["v_wmma_f32_16x16x16_fp8_fp8"],
                    other => panic!("no instruction is listed for {other:?}"),
                };
                let bundle =
                    extract(&project, archive, component["fatbins"][0]["path"].as_str().unwrap());
                let code = run("llvm-objdump-22", &["--disassemble", &unbundle(&bundle, arch)]);
                assert!(
                    instructions.iter().all(|name| code.contains(name)),
                    "{} for {arch}",
                    component["name"]
                );
                checked += 1;
            }
        }
    }
    assert_eq!(checked, 8 + 3 + 3 + 4 + 3);
}

#[test]
#[ignore = "needs cuobjdump and nvdisasm of CUDA 13, in FATSHIP_TEST_CUDA_BIN"]
fn each_nvidia_component_holds_its_instruction_for_each_arch() {
    let tools = PathBuf::from(
        std::env::var_os("FATSHIP_TEST_CUDA_BIN").expect("FATSHIP_TEST_CUDA_BIN is not set"),
    );
    let project = Project::new("");
    let report = build_own(&project, &["--variant", "cuda12,cuda13", "--platform", "linux-x86_64"]);
    let mut checked = 0;
    for package in report["packages"].as_array().unwrap() {
        let archive = Path::new(package["archive"].as_str().unwrap());
        let manifest = manifest(archive);
        for (name, sass, ptx) in
            [("mma-sm80", "HMMA.16816.F32", "mma.sync.aligned.m16n8k16"), ("fp8", "E4M3", "e4m3")]
        {
            let component = named(&manifest["components"], name);
            let fatbin =
                extract(&project, archive, component["fatbins"][0]["path"].as_str().unwrap());
            for arch in words(&component["archs"]).split(' ') {
                let (dump, instruction) =
                    if arch.starts_with("sm_") { ("-sass", sass) } else { ("-ptx", ptx) };
                let code = run(
                    tools.join("cuobjdump"),
                    &[dump, "-arch", &arch.replace("compute", "sm"), &fatbin],
                );
                assert!(code.contains(instruction), "{name} for {arch}");
                checked += 1;
            }
        }
    }
    assert_eq!(checked, 5 + 3 + 7 + 5);
}

#[test]
#[ignore = "needs hipcc"]
fn the_engine_builds_with_hipcc() {
    let project = Project::in_folder("a b é", "");
    let report = build_own(&project, &["--arch", "gfx1032", "--toolchain", "hipcc"]);
    let manifest = manifest(&archive(&report));
    assert_eq!(
        (words(&manifest["archs"]).as_str(), &report["packages"][0]["smoke"]["passed"]),
        ("gfx1032", &true.into())
    );
    assert!(manifest["toolchains"][0]["compiler"].as_str().unwrap().starts_with("hipcc "));
}

#[test]
#[ignore = "needs Debian's hipcc, for its device libraries"]
fn changed_device_bitcode_rebuilds() {
    let project =
        Project::in_folder("a b é", &SMALL.replace("kind: llvm, version: \"22\"", "kind: rocm"));
    run("cp", &["-rL", "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", project.dir.to_str().unwrap()]);
    let project = project.env("DEVICE_LIB_PATH", "bitcode");
    assert_eq!([project.counts("gfx1030"), project.counts("gfx1030")], [(1, 0), (0, 1)]);
    fs::copy(
        project.dir.join("bitcode/oclc_daz_opt_on.bc"),
        project.dir.join("bitcode/oclc_daz_opt_off.bc"),
    )
    .unwrap();
    project
        .run(&["build", "--arch", "gfx1030", "--explain"])
        .ok()
        .says(&["oclc_daz_opt_off.bc changed"]);
}

#[test]
#[ignore = "needs Debian's hipcc, for its clang, headers and device libraries"]
fn an_sdks_clang_works_from_a_folder_with_spaces() {
    let project = Project::new(
        &SMALL.replace("kind: llvm, version: \"22\"", "kind: rocm, version: 5.2, path: a b/测试 é"),
    );
    project.write("a b/测试 é/.info/version", "5.2.3-109\n");
    for (link, target) in [
        ("llvm", "/usr/lib/llvm-15"),
        ("amdgcn", "/usr/lib/x86_64-linux-gnu/amdgcn"),
        ("include/hip", "/usr/include/hip"),
    ] {
        let link = project.dir.join("a b/测试 é").join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, link).unwrap();
    }
    project.write(
        "a b/测试 é/bin/.hipVersion",
        "HIP_VERSION_MAJOR=5\nHIP_VERSION_MINOR=2\nHIP_VERSION_PATCH=21153\n",
    );
    project.write("k/scale.hip", "#include <hip/hip_runtime.h>\n__global__ void k(float* x) { x[threadIdx.x] = sinf(x[0]); }\n");
    assert_eq!(
        manifest(&project.archive(&["--arch", "gfx1032"]))["toolchains"][0]["compiler"],
        "clang of ROCm 5.2.3"
    );
}
