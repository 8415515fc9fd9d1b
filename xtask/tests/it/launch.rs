//! `fatship launch`, around Debian's clang 22 and hipcc, and clang 23.

use std::path::Path;

use serde_json::json;

use crate::harness::{Project, Run, run};

const CLANG: &str = "clang++-22";

const NEW_DRIVER: &str = "--offload-new-driver";

const SOURCE: &str = r#"#include "both.h"
#if defined(__gfx1032__)
#include "one arch.h"
#elif defined(__HIP_DEVICE_COMPILE__)
#include "device.h"
#else
#include "host.h"
#endif
#if __has_include(<optional.h>)
#define MORE 1
#else
#define MORE 0
#endif
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, void*);
extern "C" __attribute__((global)) void scale(float* x) { x[0] *= BOTH + OWN + MORE; }
extern "C" int answer() { return BOTH + OWN; }
"#;

fn project() -> Project {
    let project = Project::in_folder("a b 测试", "");
    project
        .write("src/k.hip", SOURCE)
        .write("late/both.h", "#define BOTH 1\n")
        .write("early/.keep", "");
    ["one arch", "device", "host"]
        .iter()
        .for_each(|name| _ = project.write(&format!("src/{name}.h"), "#define OWN 2\n"));
    project
}

fn args(archs: &str, more: &[&str]) -> Vec<String> {
    let common = [
        "-O2",
        "-fPIC",
        "-nogpuinc",
        "-nogpulib",
        "-Iearly",
        "-I",
        "late",
        "-c",
        "src/k.hip",
        "-o",
        "k.o",
    ];
    let archs = archs.split(' ').map(|arch| format!("--offload-arch={arch}"));
    archs.chain(common.iter().chain(more).map(|arg| (*arg).to_owned())).collect()
}

fn launch(project: &Project, archs: &str, more: &[&str]) -> Run {
    project.output(project.fatship(&["launch", "--verify", CLANG]).args(args(archs, more)))
}

/// The device passes and the host passes that a launch compiles. Its object is compared with the plain compiler's.
#[track_caller]
fn compiled(project: &Project, archs: &str, more: &[&str]) -> (u64, u64) {
    launch(project, archs, more).ok();
    let counts = project.json(&["launch", "--stats", "--zero"]);
    assert_eq!(counts["passed"], json!({}));
    (counts["compiled"].as_u64().unwrap(), counts["host_compiled"].as_u64().unwrap())
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn an_added_arch_costs_one_pass_and_an_edit_rebuilds_only_its_readers() {
    for driver in ["--no-offload-new-driver", NEW_DRIVER] {
        for target in ["--target=x86_64-pc-linux-gnu", "--target=x86_64-w64-windows-gnu"] {
            add_an_arch_and_edit(&[driver, target]);
        }
    }
}

fn add_an_arch_and_edit(flags: &[&str]) {
    let project = project();
    let compiled =
        |project, archs, more: &[&str]| compiled(project, archs, &[flags, more].concat());
    assert_eq!(compiled(&project, "gfx1030 gfx90a:xnack-", &[]), (2, 1));
    let all = "gfx1030 gfx1032 gfx90a:xnack-";
    assert_eq!(compiled(&project, all, &[]), (1, 0));
    assert_eq!(
        project.json(&["inspect", "k.o"])["archs"],
        json!(["gfx90a:xnack-", "gfx1030", "gfx1032"])
    );
    assert_eq!(compiled(&project, all, &["--offload-compress", "--offload-jobs=2"]), (0, 0));
    for (header, expected) in [
        ("src/one arch.h", (1, 0)),
        ("src/device.h", (2, 0)),
        ("src/host.h", (0, 1)),
        ("late/both.h", (3, 1)),
    ] {
        project.edit(header, "\n", " + 1\n");
        assert_eq!(compiled(&project, all, &[]), expected, "{header}");
    }
    assert_eq!(compiled(&project, all, &["-Xarch_device", "-DX"]), (3, 0));
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn the_new_driver_is_split_for_msvc_with_debug_information_and_with_no_kernel() {
    let project = project();
    for flag in ["--target=x86_64-pc-windows-msvc", "-g", "-O0"] {
        let flags = [NEW_DRIVER, "-fno-PIC", flag];
        assert_eq!(compiled(&project, "gfx1030", &flags), (1, 1), "{flag}");
        assert_eq!(compiled(&project, "gfx1030 gfx1201", &flags), (1, 0), "{flag}");
    }
    // llama.cpp gives this to every C++ source, which on Windows includes HIP's.
    let flags = [NEW_DRIVER, "-Xclang", "-fno-pch-timestamp"];
    assert_eq!(compiled(&project, "gfx1030", &flags), (1, 1));
    // So many sections take COFF's larger header.
    let many = r#"asm(".macro one\n.section .x\\@\n.byte 0\n.endm\n.rept 66000\none\n.endr");"#;
    project.write("src/host.h", format!("#define OWN 2\n{many}\n"));
    let windows = [NEW_DRIVER, "--target=x86_64-w64-windows-gnu"];
    compiled(&project, "gfx1030", &windows);
    assert!(std::fs::read(project.dir.join("k.o")).unwrap().starts_with(&[0, 0, 0xff, 0xff]));
    project.write("src/k.hip", "int plain() { return 1; }\n");
    assert_eq!(compiled(&project, "gfx1030 gfx1201", &windows), (2, 1));
}

#[test]
#[ignore = "needs clang 23 in FATSHIP_TEST_CLANG_23, and Debian's clang 22"]
fn the_steps_of_clang_23_are_split() {
    let (project, clang) = with_clang_23(project());
    for (archs, expected) in [("gfx1030", [1, 0, 1]), ("gfx1030 gfx90a:xnack-", [1, 1, 0])] {
        let mut launch = project.fatship(&["launch", "--verify", &clang]);
        project.output(launch.args(args(archs, &["--offload-compress"]))).ok();
        let counts = project.json(&["launch", "--stats", "--zero"]);
        let found = ["compiled", "cached", "host_compiled"].map(|name| counts[name].clone());
        assert_eq!(found, expected, "{counts}");
    }
    assert_eq!(project.json(&["inspect", "k.o"])["archs"], json!(["gfx90a:xnack-", "gfx1030"]));
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn a_compile_that_cannot_be_split_is_cached_whole() {
    let project = project();
    let is_cached = |flags: &[&str]| {
        launch(&project, "gfx1030 gfx1032", flags).ok();
        let counts = project.json(&["launch", "--stats", "--zero"]);
        assert_eq!(counts["passed"].as_object().unwrap().len(), 1, "{counts}");
        counts["whole_cached"] == 1
    };
    for driver in ["--no-offload-new-driver", NEW_DRIVER] {
        let flags = [driver, "-fgpu-rdc", "-MD"];
        assert_eq!([is_cached(&flags), is_cached(&flags)], [false, true], "{driver}");
        assert!(project.read("k.d").contains("one\\ arch.h"));
        for header in ["src/one arch.h", "src/host.h"] {
            project.edit(header, "\n", " + 1\n");
            assert!(!is_cached(&flags), "{header}");
        }
    }

    // A file that a flag names is an input.
    let list = ["-Xarch_host", "-fsanitize=undefined", "-fsanitize-ignorelist=list"];
    project.write("list", "fun:other\n");
    assert_eq!([is_cached(&list), is_cached(&list)], [false, true]);
    project.write("list", "fun:answer\n");
    assert!(!is_cached(&list));

    // An unknown flag may choose the output's name.
    let unnamed = ["launch", CLANG, "--offload-arch=gfx1030", "-nogpuinc", "-nogpulib", "-Ilate"];
    project.run(&[&unnamed[..], &["--output=named.o", "-c", "src/k.hip"]].concat()).ok();
    assert!(project.dir.join("named.o").exists());
    project.run(&["launch", "--zero"]).ok();

    // The cache would not bring back a second output.
    for _ in 0..2 {
        assert!(!is_cached(&["-Xarch_host", "-fstack-usage"]));
        std::fs::remove_file(project.dir.join("k.su")).unwrap();
    }
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn a_header_that_appears_or_goes_is_noticed() {
    let project = project();
    compiled(&project, "gfx1030", &[]);
    project.write("early/both.h", "#define BOTH 5\n");
    assert_eq!(compiled(&project, "gfx1030", &[]), (1, 1));
    project.write("late/optional.h", "");
    assert_eq!(compiled(&project, "gfx1030", &[]), (1, 1));
    std::fs::remove_file(project.dir.join("late/optional.h")).unwrap();
    assert_eq!(compiled(&project, "gfx1030", &[]), (0, 0));
    project.write("more/optional.h", "");
    assert_eq!(compiled(&project.env("CPATH", "more"), "gfx1030", &[]), (1, 1));

    let project = self::project();
    project
        .write("blob", "1")
        .write("src/host.h", "#define OWN 2\nasm(\".data\\n.incbin \\\"blob\\\"\\n.text\");\n");
    compiled(&project, "gfx1030", &[]);
    project.write("blob", "2");
    assert_eq!(compiled(&project, "gfx1030", &[]), (0, 1));
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn a_header_that_shadows_a_climbing_or_a_forced_include_is_noticed() {
    let project = project();
    project
        .write("deep/er/.keep", "")
        .write("deep/up.h", "#define OWN 2\n")
        .write("src/host.h", "#include \"../up.h\"\n");
    project.write("late/forced.h", "");
    let flags = ["-Ideep/er", "-include", "forced.h"];
    compiled(&project, "gfx1030", &flags);
    project.write("up.h", "#define OWN 3\n");
    assert_eq!(compiled(&project, "gfx1030", &flags), (0, 1));
    project.write("forced.h", "extern \"C\" { int more; }\n");
    assert_eq!(compiled(&project, "gfx1030", &flags), (1, 1));
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn verifying_catches_an_object_that_the_compiler_would_not_make() {
    let project = project();
    // This driver does something else than it says that it would.
    let body =
        format!("case \"$*\" in *-###*) ;; *) set -- \"$@\" -O0;; esac\nexec {CLANG} \"$@\"");
    let mut command = project.fatship(&["launch", "--verify", &project.script("clang++", &body)]);
    let launched = project.output(command.args(args("gfx1030", &[])));
    launched.fails(&["differs from the plain compiler's, in section"]);
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn another_build_tree_shares_all_that_does_not_name_its_folder() {
    let (first, second) = (project(), project());
    let second = second.env("FATSHIP_CACHE", first.cache());
    let mapped = |project: &Project| format!("-ffile-prefix-map={}=/build", project.dir.display());
    for project in [&first, &second] {
        let expected = if std::ptr::eq(project, &first) { (1, 1) } else { (0, 0) };
        assert_eq!(compiled(project, "gfx1030", &["-g", &mapped(project)]), expected);
        assert_eq!(compiled(project, "gfx1030", &["-g"]), (1, 1));
    }
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn depfiles_diagnostics_and_response_files_keep_working() {
    let project = project();
    project
        .write("src/device.h", "#define OWN 2\n#warning mind the gap\n")
        .write("inner.rsp", "\"-DTEXT=\\\"a b\\\"\"\r\n");
    project.write("flags.rsp", "-MD -MP -MT 'the object' -MF k.dep @inner.rsp");
    for _ in 0..2 {
        launch(&project, "gfx1030 gfx1032", &["@flags.rsp"])
            .ok()
            .says(&["device.h:2:2: warning: mind the gap"]);
        let depfile = project.read("k.dep");
        assert!(depfile.starts_with("the object: src/k.hip \\\n"), "{depfile}");
        ["late/both.h", "src/device.h", "src/host.h", "src/one\\ arch.h:"]
            .iter()
            .for_each(|name| assert!(depfile.contains(name), "{depfile}"));
        std::fs::remove_file(project.dir.join("k.dep")).unwrap();
    }
    assert_eq!(project.json(&["launch", "--stats"])["cached"], 2);

    project.write("src/one arch.h", "#error no such luck\n");
    launch(&project, "gfx1030 gfx1032", &[]).fails(&[
        "mind the gap",
        "error: no such luck",
        "when compiling for gfx1032",
    ]);
    assert!(!project.dir.join("k.o").exists());
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn what_is_not_understood_goes_to_the_compiler_and_is_counted() {
    let project = project();
    launch(&project, "gfx1030", &["-fgpu-rdc"]).ok();
    launch(&project, "gfx1030", &["-ftime-trace=trace.json"]).ok();
    assert!(project.dir.join("trace.json").exists());
    launch(&project, "gfx1030", &["--json"]).fails(&["unknown argument"]);
    launch(&project, "gfx9999", &[]).fails(&["gfx9999"]);
    let shown = project.run(&["launch", "--stats"]).ok().stdout;
    [
        "0 compiled, 0 cached",
        "1 command not split, because of `-fgpu-rdc`",
        "`-ftime-trace`",
        "`--json`",
        "the compiler refuses",
    ]
    .iter()
    .for_each(|words| assert!(shown.contains(words), "{shown}"));
}

#[test]
fn cuda_and_plain_cpp_go_through_a_cache_that_is_there() {
    let project = Project::new("").env("FATSHIP_LAUNCH_CACHER", "");
    let tools = Path::new(&project.script("tools/sccache", "echo sccache")).with_file_name("");
    let launch = |compiler, source| {
        let mut command = project.fatship(&["launch", compiler, "-c", source]);
        Run::from(command.env("PATH", &tools).output().unwrap())
    };
    assert_eq!(launch("nvcc", "a.cu").stdout, "sccache\n");
    project.script("tools/ccache", "echo \"depend=$CCACHE_DEPEND $*\"; exit 3");
    project.script("tools/g++", "");
    assert_eq!(launch("g++", "a b.cpp").stdout, "depend= g++ -c a b.cpp\n");
    assert_eq!(launch("clang++", "a.cpp").stdout, "depend=1 clang++ -c a.cpp\n");
    let nvcc = launch("nvcc", "a.cu");
    assert_eq!((nvcc.stdout.as_str(), nvcc.code), ("depend=1 nvcc -c a.cu\n", Some(3)));
    Project::new("").run(&["launch", "no-such-compiler"]).fails(&["cannot run no-such-compiler"]);
}

#[test]
#[ignore = "needs hipcc, CMake and Ninja"]
fn a_project_with_no_matrix_compiles_hip_as_cpp_and_its_library_loads() {
    let project = Project::new("").env("FATSHIP_LAUNCH_VERIFY", "1");
    std::fs::remove_file(project.dir.join("matrix.yaml")).unwrap();
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(two CXX)\nadd_library(two SHARED a/k.cpp b/k.cpp)\ntarget_compile_options(two PRIVATE --offload-arch=${ARCH})\n");
    for folder in ["a", "b"] {
        project.write(&format!("{folder}/k.cpp"), "#include <hip/hip_runtime.h>\nstatic __global__ void k(float* x) { x[0] = 1; }\n__attribute__((used)) static void start() { k<<<1, 1>>>(nullptr); }\n");
    }
    let cmake =
        |args: &[&str]| Run::from(project.command("cmake").args(args).output().unwrap()).ok();
    let launcher =
        format!("-DCMAKE_CXX_COMPILER_LAUNCHER={};launch", env!("CARGO_BIN_EXE_fatship"));
    for (tree, archs) in
        [("one", "-DARCH=gfx1030"), ("two", "-DARCH=gfx1030;--offload-arch=gfx1032")]
    {
        cmake(&[
            "-GNinja",
            "-B",
            tree,
            "-DCMAKE_CXX_COMPILER=hipcc",
            "-DCMAKE_CXX_FLAGS=--offload-arch=gfx1030",
            &launcher,
            archs,
        ]);
        project.run(&["launch", "--zero"]).ok();
        cmake(&["--build", tree]);
    }
    let counts = project.json(&["launch", "--stats"]);
    assert_eq!(
        ["compiled", "cached", "host_compiled", "host_cached"].map(|name| counts[name].clone()),
        [2, 2, 0, 2],
        "{counts}"
    );
    assert!(cmake(&["--build", "two"]).stdout.contains("no work to do"));
    let found = project.json(&["inspect", "two/libtwo.so"]);
    assert_eq!((&found["archs"], &found["partial"]), (&json!(["gfx1030", "gfx1032"]), &json!([])));
    run(
        "python3",
        &[
            "-c",
            "import ctypes, sys; ctypes.CDLL(sys.argv[1])",
            project.dir.join("two/libtwo.so").to_str().unwrap(),
        ],
    );
}

/// The project with what clang 23 needs on its `PATH`, and that clang.
pub fn with_clang_23(project: Project) -> (Project, String) {
    // There is no linker of LLVM 23 to be had, and that of 22 cannot read its bitcode. So this one
    // has clang 23 generate the code, and gives the object to the real linker.
    let clang = std::env::var("FATSHIP_TEST_CLANG_23").expect("see .ci/install");
    for name in ["llvm-offload-binary", "clang-linker-wrapper", "clang-offload-bundler"] {
        let tools = project.write("tools/.keep", "").dir.join("tools");
        std::fs::copy(format!("/usr/lib/llvm-22/bin/{name}"), tools.join(name)).unwrap();
    }
    let link = format!(
        r#"for arg; do case $arg in -mcpu=*) cpu=$arg;; *.img) output=$arg;; *.o) input=$arg;; esac; done
'{clang}' --target=amdgcn-amd-amdhsa -nogpulib "$cpu" -O2 -c -x ir "$input" -o "$input.code" &&
exec /usr/lib/llvm-22/bin/ld.lld -shared "$input.code" -o "$output""#
    );
    project.script("tools/clang", &link);
    let path = format!("{}/tools:/usr/bin:/bin", project.dir.display());
    (project.env("PATH", path), clang)
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn launchers_share_their_jobs_and_one_alone_uses_them_all() {
    let project = project().env("FATSHIP_LAUNCH_JOBS", "2");
    // Each device pass waits until two have started, and notes how many run.
    let real = "/usr/lib/llvm-22/bin/clang";
    let count = "touch running/$$; echo >> started
        for _ in $(seq 600); do [ $(wc -l < started) -ge 2 ] && break; sleep 0.1; done
        ls running | wc -l >> counts; sleep 0.2; rm running/$$";
    let inner = project.script(
        "inner",
        &format!("case \"$*\" in *-fcuda-is-device*) {count};; esac\nexec {real} \"$@\""),
    );
    let driver =
        project.script("driver", &format!("{CLANG} \"$@\" 2>&1 | sed 's|{real}\"|{inner}\"|' >&2"));
    for lists in [&["gfx1030 gfx1100"][..], &["gfx1010 gfx1101 gfx1102", "gfx906 gfx908 gfx942"]] {
        project.shell("rm -f started counts; mkdir -p running");
        let start =
            |archs: &&str| project.fatship(&["launch", &driver]).args(args(archs, &[])).spawn();
        for launcher in lists.iter().map(start).collect::<Vec<_>>() {
            assert!(launcher.unwrap().wait().unwrap().success());
        }
        assert_eq!(project.read("counts").lines().max(), Some("2"));
    }
    project
        .env("FATSHIP_LAUNCH_JOBS", "many")
        .run(&["launch", CLANG])
        .fails(&["FATSHIP_LAUNCH_JOBS is `many`"]);
}
