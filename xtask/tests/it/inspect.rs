//! `fatship inspect` on what the locked compilers write.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Project, Run, SMALL, clang, manifest, run, words};

const KERNEL: &str = r#"struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, void*);
extern "C" __attribute__((global)) void NAME(float* x) {
    __attribute__((shared)) volatile float tile[256];
    tile[(int)x[1]] = x[0];
    x[0] = tile[(int)x[2]];
}
"#;

/// The locked nvcc 12.9 and 13.0, installed if they were not.
pub fn nvcc() -> &'static [PathBuf; 2] {
    static NVCC: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
        let project = Project::new(SMALL);
        ["sm_61", "sm_120"].map(|arch| {
            project.counts(arch);
            let report = project.json(&["doctor", "--arch", arch]);
            report["toolchains"][0]["candidates"][0]["path"].as_str().unwrap().into()
        })
    });
    &NVCC
}

/// A folder with sources, and no matrix.
pub fn loose_sources() -> Project {
    let project = Project::new("");
    fs::remove_file(project.dir.join("matrix.yaml")).unwrap();
    for name in ["a", "b"] {
        project.write(&format!("{name}.hip"), KERNEL.replace("NAME", name));
        let cuda = format!("extern \"C\" __global__ void {name}(float* x) {{ x[0] *= 2; }}\n");
        project.write(&format!("{name}.cu"), cuda);
    }
    project
}

impl Project {
    /// Runs a tool in the folder. Its arguments are separated by spaces.
    #[track_caller]
    pub fn tool(&self, program: impl Into<PathBuf>, args: &str) -> String {
        let mut command = self.command(program.into().to_str().unwrap());
        Run::from(command.args(args.split(' ')).output().unwrap()).ok().stdout
    }

    fn code_object(&self, source: &str, arch: &str) -> Vec<u8> {
        let flags = "-x hip -O2 -nogpuinc -nogpulib --cuda-device-only --no-gpu-bundle-output";
        self.tool(clang(), &format!("{flags} --offload-arch={arch} -c {source}.hip -o code"));
        fs::read(self.dir.join("code")).unwrap()
    }

    /// Compiles `<source>.o` for a host, with a bundle of these archs.
    fn hip_object(&self, source: &str, archs: &[&str], host: &str) {
        let code = archs.iter().map(|arch| (arch.parse().unwrap(), self.code_object(source, arch)));
        let code: Vec<_> = code.collect();
        let parts: Vec<_> = code.iter().map(|(arch, code)| (arch, &code[..])).collect();
        self.write("bundle", fatship_fatbin::bundle::write(&parts).unwrap());
        let flags = "-x hip -nogpuinc -nogpulib --cuda-host-only -fPIC";
        let embed = "-Xclang -fcuda-include-gpubinary -Xclang bundle";
        self.tool(
            clang(),
            &format!("{flags} {embed} --target={host} -c {source}.hip -o {source}.o"),
        );
    }

    /// `lib.so`, in which one unit has gfx1030 and gfx1032, and the other gfx1030 alone.
    fn uneven_library(&self) {
        self.hip_object("a", &["gfx1030", "gfx1032"], "x86_64-linux-gnu");
        self.hip_object("b", &["gfx1030"], "x86_64-linux-gnu");
        self.tool(clang().with_file_name("ld.lld"), "-shared a.o b.o -o lib.so");
    }

    /// The archs and the partial ones, as `a b | b`.
    #[track_caller]
    pub fn inspected(&self, path: &str) -> String {
        let report = self.json(&["inspect", path]);
        format!("{} | {}", words(&report["archs"]), words(&report["partial"])).trim_end().into()
    }

    /// The answer to `--gpu`, which the exit status must agree with.
    #[track_caller]
    fn verdict(&self, path: &str, gpu: &[&str]) -> Value {
        let run = self.run(&[&["inspect", "--json", path, "--gpu"], gpu].concat());
        let verdict = run.json()["gpu"].take();
        assert_eq!(run.code, Some((verdict["runs"] != true).into()), "{verdict}{}", run.stderr);
        verdict
    }
}

fn each(report: &Value, list: &str, member: &str) -> Vec<Value> {
    report[list].as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

#[test]
fn an_arch_that_one_unit_lacks_is_partial_and_does_not_run() {
    let project = loose_sources();
    project.uneven_library();
    let report = |args: &[&str]| project.run(&[&["inspect", "lib.so"], args].concat());
    let text = [report(&[]).ok(), report(&["--gpu", "Radeon RX 6600"]).fails(&[])];
    // Sizes change with the compiler's build.
    let hide = |line: &str| match line.find(" kB") {
        Some(at) => format!("{}#####{}\n", &line[..at - 5], &line[at..]),
        None => format!("{line}\n"),
    };
    insta::assert_snapshot!(
        text.map(|run| run.stdout.lines().map(hide).collect::<String>()).join("---\n")
    );

    assert_eq!(project.verdict("lib.so", &["gfx1030"])["coverage"], "every");
    assert_eq!(project.verdict("lib.so", &["gfx1032"])["coverage"], "some");
    let absent = project.verdict("lib.so", &["gfx1031"]);
    assert_eq!(
        absent["summary"],
        "Will not run on gfx1031: there is code only for gfx1030, gfx1032"
    );
    assert_eq!(project.verdict("lib.so", &["8.6"])["coverage"], "none");
}

#[test]
fn hip_code_is_found_in_objects_libraries_and_archives_for_both_systems() {
    let project = loose_sources();
    project.uneven_library();
    assert_eq!(project.inspected("a.o"), "gfx1030 gfx1032 |");
    project.tool("ar", "rc lib.a a.o b.o");
    project.tool("tar", "czf lib.whatever lib.so a.hip");
    project.hip_object("a", &["gfx1030", "gfx1032"], "x86_64-windows-gnu");
    project.hip_object("b", &["gfx1030"], "x86_64-windows-gnu");
    assert_eq!(project.inspected("a.o"), "gfx1030 gfx1032 |");
    let link = "/dll /noentry /force:unresolved /out:lib.dll a.o b.o";
    project.tool(clang().with_file_name("lld-link"), link);
    for path in ["lib.so", "lib.a", "lib.whatever", "lib.dll"] {
        assert_eq!(project.inspected(path), "gfx1030 gfx1032 | gfx1032", "{path}");
    }
}

#[test]
fn generic_code_and_features_decide_with_the_runtime_and_the_device() {
    let project = loose_sources();
    project.hip_object("a", &["gfx10-3-generic", "gfx90a:xnack-"], "x86_64-linux-gnu");
    assert_eq!(
        project.verdict("a.o", &["RX 6600", "--driver", "6.4"])["via"],
        json!(["gfx10-3-generic"])
    );
    let old = project.verdict("a.o", &["RX 6600", "--driver", "6.3"]);
    assert_eq!(old["advice"], "install HIP runtime 6.4 or newer");
    assert_eq!(project.verdict("a.o", &["MI210"])["runs"], true);
    let summary = project.verdict("a.o", &["gfx90a:xnack+"])["summary"].take();
    assert!(summary.as_str().unwrap().ends_with("the xnack setting differs"));
}

#[test]
fn kernels_are_listed_with_what_they_need() {
    let project = loose_sources();
    project.hip_object("a", &["gfx1030", "gfx942"], "x86_64-linux-gnu");
    let kernels = each(&project.json(&["inspect", "a.o", "--kernels"]), "images", "kernels");
    for (kernels, wave) in kernels.iter().zip([32, 64]) {
        let kernel = &kernels[0];
        assert_eq!(
            json!([kernel["name"], kernel["lds"], kernel["wave"]]),
            json!(["a", 1024, wave])
        );
        assert!(kernel["vgprs"].as_u64() > Some(0) && kernel["sgprs"].as_u64() > Some(0));
    }
    let text = project.run(&["inspect", "a.o", "--kernels", "--gpu", "MI300X"]).ok().stdout;
    assert!(
        text.contains("Kernels for gfx942 in a.o") && text.contains("  64    1024  0"),
        "{text}"
    );
    assert!(!text.contains("Kernels for gfx1030"));
}

#[test]
fn cubins_and_ptx_keep_their_suffixes_from_either_toolkit() {
    let project = loose_sources();
    for (nvcc, toolkit) in nvcc().iter().zip(["12.9", "13.0"]) {
        project.tool(nvcc, "-ptx -arch=compute_90 a.cu -o a.ptx");
        assert_eq!(project.inspected("a.ptx"), "compute_90 |");
        for arch in ["sm_90", "sm_90a", "sm_120", "sm_120a", "sm_120f"] {
            project.tool(nvcc.with_file_name("ptxas"), &format!("-arch {arch} a.ptx -o a.cubin"));
            let report = project.json(&["inspect", "a.cubin"]);
            let image = &report["images"][0];
            assert_eq!(json!([image["arch"], image["toolkit"]]), json!([arch, toolkit]));
        }
    }
}

#[test]
#[ignore = "slow: compiles with two CUDA toolkits"]
fn a_fatbin_needs_the_driver_that_its_toolkit_codec_and_ptx_ask_for() {
    let project = loose_sources();
    let flags =
        "-fatbin -Xfatbin -compress-all -gencode arch=compute_86,code=[sm_86,compute_86] a.cu";
    let [old, new] = nvcc();
    for (nvcc, mode, codec, floors) in [
        (new, "size", "zstd", ["13.0", "13.0"]),
        (old, "size", "zstd", ["12.4", "12.9"]),
        (old, "speed", "lz4", ["12.0", "12.9"]),
    ] {
        project.tool(nvcc, &format!("{flags} --compress-mode={mode} -o a.fatbin"));
        let report = project.json(&["inspect", "a.fatbin"]);
        let mut found = each(&report, "images", "min_api");
        found.sort_by_key(Value::to_string);
        assert_eq!(json!([found, report["images"][0]["codec"]]), json!([floors, codec]));
    }
    assert_eq!(
        project.verdict("a.fatbin", &["RTX 4090", "--driver", "535.54.03"])["via"],
        json!(["sm_86"])
    );
    assert_eq!(
        project.verdict("a.fatbin", &["H100", "--driver", "12.9"])["via"],
        json!(["compute_86"])
    );
    let refusal = project.verdict("a.fatbin", &["H100", "--driver", "570"]);
    assert_eq!(refusal["advice"], "install driver 575.51.03 (CUDA 12.9) or newer");

    // The code would load on 12.0, but no such driver knows the card.
    project.tool(old, "-cubin -arch=sm_120 a.cu -o a.cubin");
    let refusal = project.verdict("a.cubin", &["RTX 5090", "--driver", "470"]);
    assert_eq!(refusal["advice"], "install driver 570.26 (CUDA 12.8) or newer");
}

#[test]
#[ignore = "slow: links with nvcc"]
fn what_nvcc_adds_when_it_links_takes_no_card_away() {
    let project = loose_sources();
    let flags = "-arch=sm_86 -Xcompiler -fPIC";
    let roles = |path| each(&project.json(&["inspect", path])["files"][0], "units", "role");
    for mode in ["-c", "-dc"] {
        project.tool(&nvcc()[1], &format!("{flags} {mode} a.cu b.cu"));
        project.tool(&nvcc()[1], &format!("{flags} -shared a.o b.o -o lib.so"));
        assert_eq!(project.inspected("lib.so"), "sm_86 compute_86 |");
        assert_eq!(project.verdict("lib.so", &["H100"])["via"], json!(["compute_86"]));
        let expected = if mode == "-dc" {
            ["loaded", "linked", "linked"]
        } else {
            ["link-stub", "loaded", "loaded"]
        };
        assert_eq!(roles("lib.so"), expected);
    }
    let summary = project.verdict("a.o", &["sm_86"])["summary"].take();
    assert_eq!(summary, "Runs on sm_86 with its sm_86 code, once it is linked");
    project.tool(&nvcc()[1], "-dc -gencode arch=compute_86,code=lto_86 a.cu -o lto.o");
    assert_eq!(each(&project.json(&["inspect", "lto.o"]), "images", "format"), ["lto-ir"]);
}

#[test]
fn a_package_runs_where_only_optional_components_lack_code() {
    let optional =
        "  extra: { sources: [k/*.hip], include: [include], exclude: { gfx1031: too slow } }";
    let project = Project::new(&SMALL.replace("variants:", &format!("{optional}\nvariants:")));
    let archive = project.archive(&["--arch", "gfx1030,gfx1031"]);
    let archive = archive.to_str().unwrap();
    assert_eq!(project.inspected(archive), "gfx1030 gfx1031 | gfx1031");
    let verdict = project.verdict(archive, &["gfx1031"]);
    assert_eq!(json!([verdict["runs"], verdict["lacking"][0]["optional"]]), json!([true, "extra"]));
    assert!(
        project.json(&["inspect", archive])["cards"]
            .as_array()
            .unwrap()
            .contains(&json!("RX 6700 XT"))
    );
    let advice = project.verdict(archive, &["RX 6600"])["advice"].take();
    assert!(advice.as_str().unwrap().contains("fatship build --arch gfx1032"));
}

#[test]
fn a_package_runs_where_a_library_that_lacks_code_is_declared_optional() {
    let project = loose_sources();
    let package = Project::new(SMALL);
    let mut manifest = manifest(&package.archive(&["--arch", "gfx1030"]));
    project.write("p/manifest.json", manifest.to_string());
    project.write("p/engine", project.code_object("a", "gfx1030"));
    let other = project.code_object("a", "gfx1100");
    project.write("p/lib/libhipblaslt.so.1", &other);
    project.write("p/lib/hipblaslt/library/k_gfx1100.co", &other);
    assert_eq!(project.verdict("p", &["gfx1030"])["runs"], false);

    let optional = json!({ "library": "hipblaslt", "arch": "gfx1030", "reason": "it has none" });
    manifest["policy"]["optional"] = json!([optional]);
    project.write("p/manifest.json", manifest.to_string());
    let verdict = project.verdict("p", &["gfx1030"]);
    assert_eq!(verdict["runs"], true);
    assert_eq!(each(&verdict, "lacking", "optional"), ["hipblaslt", "hipblaslt"]);
}

#[test]
fn files_for_one_arch_each_count_together() {
    let project = loose_sources();
    project.hip_object("a", &["gfx1030", "gfx1032", "gfx1100"], "x86_64-linux-gnu");
    project.write("p/lib.o", fs::read(project.dir.join("a.o")).unwrap());
    for arch in ["gfx1030", "gfx1100"] {
        let code = project.code_object("a", arch);
        project
            .write(&format!("p/flat/k_{arch}.co"), &code)
            .write(&format!("p/deep/{arch}/k.co"), &code);
    }
    assert_eq!(project.inspected("p"), "gfx1030 gfx1032 gfx1100 | gfx1032");
    assert_eq!(project.verdict("p", &["gfx1100"])["runs"], true);
    assert_eq!(
        each(&project.verdict("p", &["gfx1032"]), "lacking", "file"),
        ["deep/*/*", "flat/*"]
    );
}

#[test]
fn a_split_binary_is_judged_with_the_kpack_archives_that_it_reaches() {
    let project = loose_sources();
    let marker = b"\x82\xabkernel_name\xa1k\xb2kpack_search_paths\x91\xb7../.kpack/@GFXARCH@.kpk";
    project.write("marker", marker).write("p/lib/README", "");
    project.hip_object("a", &["gfx900"], "x86_64-linux-gnu");
    project.tool("objcopy", "--add-section .rocm_kpack_ref=marker a.o p/lib/k.so");
    let advice = project.verdict("p/lib/k.so", &["gfx1030"])["advice"].take();
    assert_eq!(advice, "put the kpack archive for gfx1030 where the binary looks for it");

    for (folder, arch) in [(".kpack", "gfx1030"), (".kpack", "gfx1100"), ("kpack", "gfx1032")] {
        let code = project.code_object("a", arch);
        let archive = [
            &b"KPAK\x01\0\0\0"[..],
            &(64 + code.len() as u64).to_le_bytes(),
            &[0; 48],
            &code,
            b"\x82\xa5blobs\x91\x82\xa6offset\x40\xa4size\xce",
            &(code.len() as u32).to_be_bytes(),
            b"\xa3toc\x81\xa3k#0\x81\xa7",
            arch.as_bytes(),
            b"\x81\xa7ordinal\0",
        ];
        project.write(&format!("p/{folder}/{arch}.kpk"), archive.concat());
    }
    for path in ["p/lib/k.so", "p/lib", "p/.kpack"] {
        assert_eq!(project.inspected(path), "gfx1030 gfx1100 |", "{path}");
    }
    project.tool("tar", "czf p.tgz p");
    assert_eq!(project.inspected("p.tgz"), "gfx1030 gfx1032 gfx1100 | gfx1032");
    assert_eq!(project.verdict("p.tgz", &["gfx1100"])["runs"], true);
    assert_eq!(project.verdict("p.tgz", &["gfx1032"])["runs"], false);
}

#[test]
fn damage_is_reported_beside_the_rest_and_no_name_reaches_the_terminal() {
    let project = loose_sources();
    let mut code = project.code_object("a", "gfx1030");
    let name = code.windows(7).position(|bytes| bytes == b".name\xa1a").unwrap();
    code[name + 6] = 7;
    project.write("p/\x1b[2J\u{9b}\u{202e}good", &code).write("p/\x1b]0;bad\n", &code[..2000]);
    let command = |extra: &[&str]| {
        let mut command =
            project.fatship(&[&["inspect", "p", "--kernels", "--gpu", "gfx1030"], extra].concat());
        // With colours on, the output is not filtered, so escape codes in a name would get through.
        Run::from(command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output().unwrap())
            .fails(&[
                r"\u{1b}]0;bad\n: at byte 2000: the section table",
                "download or build it again",
            ])
    };
    let (text, json) = (command(&[]), command(&["--json"]));
    assert!(text.stdout.contains(r"\u{7}") && text.stdout.contains("May not run on gfx1030"));
    for output in [&text.stdout, &json.stdout] {
        assert!(output.chars().all(|c| c == '\n' || (' '..='~').contains(&c)), "{output:?}");
    }
    assert_eq!(each(&json.json(), "files", "path"), ["\x1b[2J\u{9b}\u{202e}good"]);
    assert_eq!(each(&json.json(), "errors", "file"), ["\x1b]0;bad\n"]);
}

#[test]
fn a_bomb_is_refused_before_it_is_expanded() {
    let project = loose_sources();
    run("truncate", &["-s", "8G", project.dir.join("zeros").to_str().unwrap()]);
    project.tool("tar", "czSf bomb.tgz zeros");
    let run =
        project.run(&["inspect", "bomb.tgz"]).fails(&["zeros: ", "decompression bombs", "help:"]);
    assert_eq!(run.stdout, "");
}

#[test]
fn no_device_code_is_an_answer_and_a_bad_question_is_refused() {
    let project = loose_sources();
    assert_eq!(project.run(&["inspect", "a.hip"]).ok().stdout, "a.hip: no device code\n");
    assert_eq!(project.inspected("/bin/sh"), " |");
    assert_eq!(project.verdict("a.hip", &["gfx1030"])["runs"], false);
    project.run(&["inspect", "absent"]).fails(&["absent: No such file"]);
    project.write("p/a.xz", b"\xfd7zXZ\0").run(&["inspect", "p/a.xz"]).fails(&["packed with xz"]);
    project.write("p/LICENSE.DOCX", b"PK\x03\x04");
    project.run(&["inspect", "p"]).ok().says(&["a.xz is an archive, and was not opened"]);
    for (gpu, words) in [
        (&["RX 6000"][..], "name one card or arch"),
        (&["RX 66000"], "did you mean"),
        (&["gfx11-generic"], "not a device"),
        (&["gfx1030", "--driver", "25.3.1"], "not the version of a HIP runtime"),
    ] {
        let run = project.run(&[&["inspect", "a.hip", "--gpu"], gpu].concat()).says(&[words]);
        assert_eq!(run.code, Some(2));
    }
}

#[test]
#[ignore = "slow: links two libraries with nvcc"]
fn nvidias_library_in_a_package_may_keep_kernels_for_single_archs() {
    let project = loose_sources();
    let nvcc = |args: &str| project.tool(&nvcc()[0], &format!("-Xcompiler -fPIC {args}"));
    nvcc("-c -gencode=arch=compute_86,code=sm_86 a.cu");
    nvcc("-c -gencode=arch=compute_90,code=sm_90 b.cu");
    project.matrix(
        "engine: { prebuilt: out }\nfloors: { glibc: '2.99' }\nvariants: { v: { backend: cuda, archs: [sm_86] } }",
    );
    let inspect = |library: &str| {
        project.shell("rm -rf out && mkdir out");
        nvcc("-shared -arch=sm_86 a.o -o out/libengine.so");
        nvcc(&format!("-shared -arch=sm_86 a.o b.o -o out/{library}"));
        project.run(&["inspect", "--gpu", "sm_86", project.archive(&[]).to_str().unwrap()])
    };
    assert!(inspect("libcublas.so.12").ok().stdout.contains("libcublas.so.12 lacks it in 1 unit"));
    assert!(inspect("libown.so").fails(&[]).stdout.contains("Will not fully run"));
}
