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
]);

const PRODUCT: Shape = Record(&[
    must("name", Name, "The start of each archive's name."),
    must("version", Text, "The product's version, such as 0.1.0."),
]);

const ENGINE: Shape = Record(&[
    may("cargo", CARGO, "Build a Rust program."),
    may(
        "prebuilt",
        Either(&Text, &PREBUILT),
        "Take a folder that your own scripts built: its path, or these keys.",
    ),
    may(
        "smoke",
        Either(&Word("smoke test", &["selftest", "none"]), &SMOKE),
        "How it is tested: `selftest` (the default for `cargo`), `none` (for `prebuilt`), or these keys.",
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
    ARGS,
    EXPECT,
    may(
        "gpu",
        Record(&[ARGS, EXPECT]),
        "A run that shows it computing on the card, whose arch `{arch}` stands for in `expect`.",
    ),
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

const FLOORS: Shape = Record(&[
    may("glibc", Version, "Default: 2.28."),
    may(
        "glibcxx",
        Version,
        "libstdc++'s symbol version, such as 3.4.30. Default: that of distributions with this glibc.",
    ),
    may("cpu", Word("CPU level", Cpu::NAMES), "Default: x86-64."),
]);

const CARGO: Shape = Record(&[
    must("package", Text, "The package to build."),
    may("bin", Text, "Which of its programs to ship, if it has several."),
    may("path", Text, "A folder in its workspace. Default: the matrix's folder."),
    may("features", List(&Text), "Cargo features to turn on."),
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
    may("version", Version, "The release of LLVM, ROCm or CUDA. `22` takes any 22.x."),
    may(
        "path",
        Text,
        "An install to use in place of the locked build: its folder, or its compiler.",
    ),
    may("flags", List(&Text), "Flags for every compile, one argument an item."),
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
    may("floors", FLOORS, "Its own floors, as at the top level."),
]);
