//! Every key of `matrix.yaml`. The checker, the JSON Schema and the reference all come from here.

use fatship_gpu::{Backend, Capability, Platform};
use fatship_packaging::{Cpu, HipRuntime};

use super::ToolchainKind;
use super::shape::Key;
use super::shape::Shape::{
    self, Either, Flag, List, Map, Name, Number, Record, Text, Version, Word,
};

const fn must(name: &'static str, shape: Shape, doc: &'static str) -> Key {
    Key { name, shape, required: true, doc }
}

const fn may(name: &'static str, shape: Shape, doc: &'static str) -> Key {
    Key { name, shape, required: false, doc }
}

pub const MATRIX: Shape = Record(&[
    must("schema", Number, "The version of this format: 1."),
    must("product", PRODUCT, "What the packages are called."),
    may("engine", ENGINE, "The program that ships. Without it, a package holds fatbins alone."),
    may(
        "bundle",
        List(&BUNDLE),
        "Rules for what else goes into the packages. Their lists add up; of single values, the last counts.",
    ),
    may("floors", FLOORS, "The oldest system that the packages are for."),
    may("evidence", EVIDENCE, "What is asked of owners' reports, and where they are checked."),
    may("catalog", Map(&Text, &ARCH), "Archs that this fatship does not know, by name."),
    may("toolchains", Map(&Name, &TOOLCHAIN), "The GPU compilers, by name."),
    may(
        "components",
        Map(&Name, &COMPONENT),
        "Groups of kernels, each with its own arch list, by name.",
    ),
    must(
        "variants",
        Map(&Name, &VARIANT),
        "The packages, by name: one for each platform of each variant.",
    ),
    may("ci", CI, "What the generated GitHub workflows run, and where."),
]);

const PRODUCT: Shape = Record(&[
    must("name", Name, "The start of each archive's name."),
    must("version", Text, "The product's version, such as 0.1.0."),
    may("repository", Text, "The GitHub repository that takes card owners' reports: `OWNER/REPO`."),
]);

const ENGINE: Shape = Record(&[
    may("cargo", CARGO, "Build a Rust program."),
    may("cmake", CMAKE, "Build a CMake project."),
    may(
        "prebuilt",
        Either(&Text, &PREBUILT),
        "Take a folder that your own scripts built: its path, or these keys.",
    ),
    may(
        "smoke",
        Either(&Word("smoke test", &["selftest", "none"]), &SMOKE),
        "How it is tested: `selftest` (the default for `cargo`), `none` (for the others), or these keys.",
    ),
    may(
        "bench",
        BENCH,
        "How a report times it. Default: `--bench --json`, if `smoke` is `selftest`.",
    ),
    may(
        "generic_code",
        Flag,
        "Whether its code for a generic target is right on each chip of the family, and so covers them. Default: only for components' `sources`.",
    ),
    may(
        "cpu_dispatch",
        List(&Text),
        "Sources whose code it runs only after checking the CPU, so that their flags raise no floor: the ends of their paths, with `*` and `**`.",
    ),
]);

const PREBUILT: Shape = Record(&[
    must("path", Text, "The folder, such as `out/{package}`."),
    may("program", Text, "The main program in it, without `.exe`. Default: its only one."),
    may(
        "compile_commands",
        Text,
        "The build's compile_commands.json. Default: one in the folder or its parent.",
    ),
]);

const ARGS: Key = may("args", List(&Text), "The program's arguments.");
const EXPECT: Key = must("expect", List(&Text), "Text that it must print.");

const SMOKE: Shape = Record(&[
    may(
        "program",
        Text,
        "The program of the package to run, without `.exe`. Default: the main one.",
    ),
    ARGS,
    EXPECT,
    may(
        "gpu",
        Record(&[ARGS, EXPECT]),
        "A run that shows it computing on the card, whose arch `{arch}` stands for in `expect`.",
    ),
]);

const BENCH: Shape = Record(&[
    may("program", Text, "Another program of the package, without `.exe`. Default: the engine."),
    may("args", List(&Text), "Its arguments. `{input}` is the file that `report --input` names."),
    must("figures", List(&FIGURE), "How to read figures from its output."),
]);

const FIGURE: Shape = Record(&[
    must("name", Text, "The figure's name. `{x}` is the member or the group `x`."),
    must("unit", Text, "Such as `tokens/s`."),
    may("samples", Text, "For JSON: the member that holds a number, or a list of them."),
    may("line", Text, "For text: a regular expression with a group `(?<value>…)`."),
]);

const BUNDLE: Shape = Record(&[
    may("platforms", List(&Word("platform", Platform::NAMES)), "The rule is only for these."),
    may("backends", List(&Word("backend", Backend::NAMES)), "The rule is only for these."),
    may(
        "search",
        List(&Text),
        "Folders or SDK roots to take libraries and data from, before the toolchain's.",
    ),
    may(
        "libraries",
        List(&Text),
        "Libraries that are loaded at run time: `rocblas`, or a file's name.",
    ),
    may("data", List(&Either(&Text, &DATA)), "Files and folders to add: a pattern, or these keys."),
    may("licenses", List(&Text), "The product's own licence files."),
    may("system", List(&Text), "Libraries that users' PCs have, which are not bundled."),
    may(
        "optional",
        Map(&Text, &Map(&Text, &Text)),
        "By library, the archs for which it needs no code or data, each with the reason.",
    ),
    may(
        "hip_runtime",
        Word("HIP runtime choice", HipRuntime::NAMES),
        "Where the HIP runtime comes from. Required if anything imports it.",
    ),
    may(
        "hook",
        List(&Text),
        "A program and its arguments, run on the staged files before they are hashed.",
    ),
]);

const DATA: Shape = Record(&[
    must("from", Text, "A pattern, tried beside the matrix and then in each SDK root."),
    may("to", Text, "The folder of the package that the matches go into. Default: its root."),
    may(
        "trim",
        Flag,
        "Whether to leave out files whose path names another AMD arch. Default: true.",
    ),
]);

const EVIDENCE: Shape = Record(&[
    may(
        "experimental",
        Map(&Text, &Number),
        "Archs that are picked only on request, each with the number of passing reports that promotes it.",
    ),
    may(
        "minimum",
        Word("level of evidence", fatship_feed_gen::Level::NAMES),
        "What a release must have for each listed arch that is not experimental. Default: built.",
    ),
    may("feed", Text, "The published feed, whose code `report add` compares a report's with."),
    may("key", Text, "Its public key: a file, or the key's line."),
]);

const FLOORS: Shape = Record(&[
    may(
        "glibc",
        Version,
        "Default: 2.28; for a CMake engine, whatever its files need. One that is declared is built for with a locked glibc.",
    ),
    may(
        "glibcxx",
        Version,
        "libstdc++'s symbol version, such as 3.4.30. Default: that of distributions with this glibc.",
    ),
    may(
        "cpu",
        Word("CPU level", Cpu::NAMES),
        "Default: what the engine's compile commands need, or x86-64.",
    ),
]);

const CARGO: Shape = Record(&[
    must("package", Text, "The package to build."),
    may("bin", Text, "Which of its programs to ship, if it has several."),
    may("path", Text, "A folder in its workspace. Default: the matrix's folder."),
    may("features", List(&Text), "Cargo features to turn on."),
]);

const CMAKE: Shape = Record(&[
    may(
        "source",
        Either(&Text, &SOURCE),
        "The folder of its top CMakeLists.txt, or these keys to fetch it. Default: the matrix's folder.",
    ),
    may(
        "program",
        Text,
        "The main program's path in the package, without `.exe`. Default: the only one.",
    ),
    DEFINES,
    TARGETS,
    FILES,
    INPUTS,
    may(
        "backends",
        Map(&Word("backend", Backend::NAMES), &CMAKE_SETTINGS),
        "More settings, by backend.",
    ),
    may(
        "platforms",
        Map(&Word("platform", Platform::NAMES), &CMAKE_SETTINGS),
        "More settings, by platform. They come after the backend's, and before the variant's.",
    ),
    may(
        "launcher",
        Flag,
        "Whether compiles go through `fatship launch`, which caches each arch. Default: true.",
    ),
    may("version", Version, "The oldest CMake that the project takes. Default: 3.21."),
    may(
        "memory",
        Number,
        "MiB that one compile may take, which limits how many run at once. Default: 2048.",
    ),
]);

const CMAKE_SETTINGS: Shape = Record(&[
    DEFINES,
    TARGETS,
    FILES,
    INPUTS,
    may("folder", Text, "A folder of the source to configure, in place of its top one."),
]);

const DEFINES: Key = may("defines", Map(&Text, &Text), "CMake variables, by name.");
const TARGETS: Key = may("targets", List(&Text), "Targets to build. Default: the project's `all`.");
const FILES: Key = may(
    "files",
    List(&Either(&Text, &BUILT)),
    "What to ship from the build tree: a pattern, or these keys. Default: what the project installs.",
);
const INPUTS: Key = may(
    "inputs",
    Map(&Text, &Either(&Text, &SOURCE)),
    "Further sources, by the CMake variable that gets each one's folder.",
);

const BUILT: Shape = Record(&[
    must("from", Text, "A pattern."),
    may("to", Text, "The folder of the package that the matches go into. Default: as in the tree."),
    may("optional", Flag, "Whether the pattern may match nothing. Default: false."),
]);

const SOURCE: Shape = Record(&[
    may("url", Text, "The address or path of a zip or tar.gz."),
    may("pip", Text, "`NAME==VERSION` of an sdist or wheel, which pip fetches."),
    must("sha256", Text, "The archive's hash."),
    may("path", Text, "A folder in the archive, below its top folder if it has just one."),
]);

const CMAKE_COMPONENT: Shape = Record(&[
    may("archs", Text, "The project's variable for its arch list."),
    may("targets", List(&Text), "Its targets. Default: the one with its name."),
    INPUTS,
]);

const ARCH: Shape = Record(&[
    must(
        "like",
        Text,
        "A known arch from which it takes family, wave size, LDS, matrix and FP8 kind.",
    ),
    may("since", Version, "The first LLVM or CUDA that compiles for it. Default: that of `like`."),
    may("lds", Number, "Bytes of LDS that one workgroup may use."),
    may("generic", Text, "The generic target whose code it runs. Default: none."),
    may("cards", Map(&Text, &List(&Text)), "Its cards, by series."),
]);

const TOOLCHAIN: Shape = Record(&[
    must("kind", Word("toolchain kind", ToolchainKind::NAMES), "What sort of compiler it is."),
    may(
        "version",
        Version,
        "The release of LLVM, ROCm, CUDA, oneAPI or Xcode. `22` takes any 22.x.",
    ),
    may(
        "path",
        Text,
        "An install to use in place of the locked build: its folder, or its compiler.",
    ),
    may("flags", List(&Text), "Flags for every compile, one argument an item."),
    may(
        "libraries",
        List(&Text),
        "For rocm and cuda, the SDK's libraries that the engine links, such as `rocblas` or `cublas`.",
    ),
    may(
        "wheels",
        Either(&Text, &WHEELS),
        "For rocm, TheRock's wheels to install, whatever the machine has: their version, or these keys.",
    ),
]);

const WHEELS: Shape = Record(&[
    must(
        "version",
        Text,
        "Such as 10.2.0a20260930. `10.2` takes the newest release of that series, or else its newest nightly.",
    ),
    may(
        "index",
        Text,
        "Their package index, a URL or folder. Default: AMD's. `FATSHIP_ROCM_INDEX` overrides it.",
    ),
]);

const COMPONENT: Shape = Record(&[
    may(
        "sources",
        List(&Text),
        "Source files, or patterns with `*` and `**`. Each file becomes a fatbin.",
    ),
    may("include", List(&Text), "Folders to search for headers."),
    may("flags", List(&Text), "Compiler flags, one argument an item."),
    may("required", Flag, "Whether it is an error for an arch to go without it. Default: false."),
    may(
        "needs",
        List(&Word("capability", Capability::NAMES)),
        "What an arch must have; others are dropped.",
    ),
    may("exclude", Map(&Text, &Text), "Archs to drop, each with the reason."),
    may(
        "min_toolchain",
        Map(&Text, &Either(&Version, &Map(&Name, &Version))),
        "Archs to drop while the toolchain is below a version. To name a version for each toolchain or kind, write `{ rocm: \"7.14\" }`.",
    ),
    may("fallback", Name, "The component that serves the dropped archs."),
    may(
        "define",
        List(&Text),
        "Macros, `NAME` or `NAME=value`, for its sources and the engine while it is on.",
    ),
    may("libraries", List(&Text), "Libraries that the package needs while it is on."),
    may("toolchain", Name, "Its own toolchain, in place of the variant's."),
    may("wave", Number, "The wave size that its kernels must have, 32 or 64. Default: the arch's."),
    may(
        "memory",
        Number,
        "MiB that one compile may take, which limits how many run at once. Default: 1024.",
    ),
    may("cmake", CMAKE_COMPONENT, "What it is in a CMake engine, whose switch for it is `define`."),
]);

const VARIANT: Shape = Record(&[
    must("backend", Word("backend", Backend::NAMES), "The API that its engine computes with."),
    may("toolchain", Name, "Its compiler. Default: the first toolchain for the backend."),
    may(
        "platforms",
        List(&Word("platform", Platform::NAMES)),
        "Where it runs. Default: linux-x86_64.",
    ),
    may(
        "archs",
        List(&Text),
        "What it is compiled for. Required for hip and cuda, and refused elsewhere.",
    ),
    may("advertises", List(&Text), "Cards or series that it must cover."),
    may("components", List(&Name), "The only components that it has. Default: all."),
    may("requires", List(&Name), "Components that are required in this variant."),
    may("bundle", List(&BUNDLE), "More rules, as at the top level."),
    may("cmake", CMAKE_SETTINGS, "More settings for a CMake engine."),
    may("floors", FLOORS, "Its own floors, as at the top level."),
]);

const PLATFORM: Shape = Word("platform", Platform::NAMES);

const CI: Shape = Record(&[
    may("fatship", FATSHIP, "How jobs get fatship. Default: it is on each runner's `PATH`."),
    may(
        "runners",
        Map(&PLATFORM, &List(&Text)),
        "By platform, the labels of its runner. Default: GitHub's own.",
    ),
    may("native", List(&PLATFORM), "Platforms to build on their own runner, although Linux could."),
    may("gpus", List(&GPU_RUNNER), "Runners with a card, which smoke-test the packages for it."),
    may("gpu_label", Text, "The label that lets a pull request use them. Default: gpu."),
    may("branch", Text, "The default branch, whose builds fill the caches. Default: main."),
    may("rust", Text, "The Rust that jobs install with rustup. Default: the runner's."),
    may("test", List(&Text), "Bash commands that test a pull request."),
    may(
        "setup",
        Map(&PLATFORM, &List(&Text)),
        "By the runner's platform, bash commands to run before a build.",
    ),
    may(
        "attach",
        List(&Either(&Text, &PROGRAM)),
        "More files for each version's release: a path, or these keys.",
    ),
    may("repository", Text, "The OWNER/REPO to publish to. Default: the workflow's own."),
    may("attest", Flag, "Whether GitHub attests a release's files. Default: true."),
    may("release_cache", Flag, "Whether a release's builds read the caches. Default: true."),
]);

const FATSHIP: Shape = Record(&[
    may("cargo", Text, "Compile it from this package of the project's workspace."),
    may("download", Map(&PLATFORM, &DOWNLOAD), "Download it, by platform."),
]);

const DOWNLOAD: Shape =
    Record(&[must("url", Text, "The program's address."), must("sha256", Text, "Its hash.")]);

const GPU_RUNNER: Shape = Record(&[
    must("arch", Text, "Its card, or the card's arch."),
    must("runner", List(&Text), "Its labels."),
    may("platform", PLATFORM, "Default: linux-x86_64."),
]);

const PROGRAM: Shape = Record(&[
    must("cargo", Text, "A package of the project's workspace."),
    may(
        "bin",
        Text,
        "Its program, which is attached as `<bin>-<platform>`. Default: the package's name.",
    ),
    may("platforms", List(&PLATFORM), "What it is compiled for. Default: linux-x86_64."),
]);
