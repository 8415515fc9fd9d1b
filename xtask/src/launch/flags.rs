//! The compiler flags that the launcher knows. Each list is a string of words between spaces.

/// Flags that make the compiler write no other file, and read none that it does not list.
const PLAIN: &str = "-c -w -g -g0 -g1 -g2 -g3 -ggdb -gline-tables-only -gcodeview -pedantic -pedantic-errors -pthread -pipe \
    -nogpuinc -nogpulib -nohipwrapperinc -nostdinc -nostdinc++ -nobuiltininc -Qunused-arguments --hip-link \
    --offload-compress --no-offload-compress --offload-new-driver --no-offload-new-driver -Wa,-mbig-obj --no-default-config -fno-gpu-rdc -fno-lto";
/// Flags like [`PLAIN`], with a value joined on.
const PREFIXES: &str = "-B -D -U -I -O -W -m -std= -stdlib= -isystem -iquote -idirafter -gdwarf- --sysroot= --target= --driver-mode= \
    --gcc-toolchain= --gcc-install-dir= --rocm-path= --hip-path= --hip-version= --hip-device-lib-path= --rocm-device-lib-path= \
    --gpu-max-threads-per-block= --offload-compression-level= -cuid= -unwindlib= --rtlib=";
/// Flags like [`PLAIN`], with the value in the next argument.
const WITH_VALUE: &str =
    "-B -D -U -I -isystem -iquote -idirafter -include -imacros -isysroot --sysroot -target";
/// Flags like [`PLAIN`], by their name after `-f` or `-fno-` and before any `=`.
const FEATURES: &str = "PIC pic PIE pie visibility visibility-inlines-hidden exceptions cxx-exceptions rtti strict-aliasing common \
    omit-frame-pointer function-sections data-sections stack-protector stack-protector-strong stack-protector-all \
    stack-clash-protection cf-protection plt semantic-interposition asynchronous-unwind-tables unwind-tables wrapv \
    fast-math finite-math-only unsafe-math-optimizations math-errno trapping-math signed-zeros associative-math reciprocal-math \
    approx-func honor-infinities honor-nans fp-contract fp-model denormal-fp-math unroll-loops vectorize slp-vectorize \
    inline-functions builtin permissive signed-char unsigned-char sized-deallocation ms-extensions ms-compatibility \
    ms-runtime-lib declspec delayed-template-parsing gpu-flush-denormals-to-zero cuda-flush-denormals-to-zero \
    gpu-approx-transcendentals gpu-default-stream gpu-defer-diag gpu-inline-threshold hip-new-launch-api hip-kernel-arg-name \
    hip-fp32-correctly-rounded-divide-sqrt offload-uniform-block use-cuid file-prefix-map debug-prefix-map macro-prefix-map \
    color-diagnostics diagnostics-color ansi-escape-codes diagnostics-absolute-paths message-length error-limit \
    template-depth template-backtrace-limit constexpr-depth constexpr-steps bracket-depth";
/// What may follow `-mllvm`, after its dashes, and `-Xclang`.
const FOR_LLVM: &str = "amdgpu- enable-post-misched inline-threshold unroll- lsr- greedy-";
const FOR_CLANG: &str = "-fallow-half-arguments-and-returns -fcuda-allow-variadic-functions -flto-visibility-public-std \
    -fno-pch-timestamp --dependent-lib=";
/// Flags with which the driver itself writes something, or makes no object.
const UNCACHEABLE: &str = "-E -S -v -### -fsyntax-only -save-temps --save-temps -gen-cdb- -print- --print- --version --help";
/// Keeps the command line, and so the names of temporary files, out of debug information for Windows.
pub const NO_COMMAND_LINE: &str = "-gno-codeview-command-line";
const SOURCE_EXTENSIONS: &str = "hip cu cpp cc cxx c";
const ARCH_FLAGS: &str = "--offload-arch= --amdgpu-target= --cuda-gpu-arch=";

/// Whether `word` is one of the words of `list`.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The rest of `word` after the first of `prefixes` that it starts with.
pub fn strip_any_prefix<'a>(prefixes: &str, word: &'a str) -> Option<&'a str> {
    prefixes.split(' ').find_map(|prefix| word.strip_prefix(prefix))
}

pub fn has_any_prefix(prefixes: &str, word: &str) -> bool {
    strip_any_prefix(prefixes, word).is_some()
}

/// Each argument as `(previous, argument)`. The first one has an empty string before it.
pub fn with_previous(args: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let args = args.iter().map(String::as_str);
    std::iter::once("").chain(args.clone()).zip(args)
}

/// The list of archs, if this is a flag that names archs.
pub fn archs_of(flag: &str) -> Option<&str> {
    strip_any_prefix(ARCH_FLAGS, flag)
}

/// Whether this is a known flag whose value is the next argument.
pub fn takes_value(flag: &str) -> bool {
    is_among(WITH_VALUE, flag)
}

pub fn has_source_extension(arg: &str) -> bool {
    arg.rsplit_once('.').is_some_and(|(_, extension)| is_among(SOURCE_EXTENSIONS, extension))
}

/// Whether a compile with this flag cannot be cached, even as a whole.
pub fn is_uncacheable(flag: &str) -> bool {
    // A name of one letter, such as `-E`, must match exactly. A longer one may be a prefix.
    let matches = |name: &str| flag == name || (name.len() > 2 && flag.starts_with(name));
    flag.starts_with("-M") || UNCACHEABLE.split(' ').any(matches)
}

/// Whether a compile with this flag can be split.
pub fn is_known(flag: &str) -> bool {
    if is_among(PLAIN, flag) || flag == NO_COMMAND_LINE {
        return true;
    }
    if let Some(feature) = flag.strip_prefix("-f") {
        let name = feature.trim_start_matches("no-").split('=').next().unwrap_or_default();
        return is_among(FEATURES, name);
    }
    if flag.starts_with("-mllvm") {
        return flag.strip_prefix("-mllvm=").is_some_and(is_known_llvm_option);
    }
    // These can pass any option on to another program.
    let is_open_ended = has_any_prefix("-Wp, -Wa, -Wl, -module", flag);
    !is_open_ended && has_any_prefix(PREFIXES, flag)
}

/// Whether a compile can be split that has `value` after `-x`, `-mllvm`, `-Xclang` or `-Xarch_…`.
pub fn is_known_value(flag: &str, value: &str) -> bool {
    match flag {
        "-x" => ["hip", "c++"].contains(&value),
        "-mllvm" => is_known_llvm_option(value),
        "-Xclang" => has_any_prefix(FOR_CLANG, value),
        _ => is_known(value),
    }
}

/// An option that holds a path is not known, since no depfile would list that file.
fn is_known_llvm_option(option: &str) -> bool {
    let rest = strip_any_prefix(FOR_LLVM, option.trim_start_matches('-'));
    rest.is_some_and(|rest| !rest.contains(['/', '\\']))
}
