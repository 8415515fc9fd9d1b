//! Reads a compiler's command line. Only one whose every flag is known is split; others are cached whole.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_packaging::Digest;

use super::outcome::Done;
use crate::cache::depfile;
use crate::util::files;
use crate::util::process::{self, Tool};

const MAX_RESPONSE_FILE: u64 = 16 << 20;
const MAX_RESPONSE_DEPTH: usize = 8;

/// Flags that make the compiler write no other file, and read none that it does not list.
const PLAIN: &str = "-c -w -g -g0 -g1 -g2 -g3 -ggdb -gline-tables-only -pedantic -pedantic-errors -pthread -pipe \
    -nogpuinc -nogpulib -nohipwrapperinc -nostdinc -nostdinc++ -nobuiltininc -Qunused-arguments --hip-link \
    --offload-compress --no-offload-compress --offload-new-driver --no-offload-new-driver -Wa,-mbig-obj --no-default-config -fno-gpu-rdc -fno-lto";
/// The same, with a value joined on.
const PREFIXES: &str = "-D -U -I -O -W -m -std= -stdlib= -isystem -iquote -idirafter -gdwarf- --sysroot= --target= --driver-mode= \
    --gcc-toolchain= --gcc-install-dir= --rocm-path= --hip-path= --hip-version= --hip-device-lib-path= --rocm-device-lib-path= \
    --gpu-max-threads-per-block= --offload-compression-level= -cuid= -unwindlib= --rtlib=";
/// The same, with the value in the next argument.
const WITH_VALUE: &str =
    "-D -U -I -isystem -iquote -idirafter -include -imacros -isysroot --sysroot -target";
/// The same, after `-f` or `-fno-`, and before any `=`.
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
const SOURCE_ENDINGS: &str = "hip cu cpp cc cxx c";
const ARCH_FLAGS: &str = "--offload-arch= --amdgpu-target= --cuda-gpu-arch=";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn after<'a>(prefixes: &str, word: &'a str) -> Option<&'a str> {
    prefixes.split(' ').find_map(|prefix| word.strip_prefix(prefix))
}

pub enum Request {
    Hip(Box<Compile>),
    /// HIP that must go to the compiler as it is, and why.
    Uncacheable(String),
    /// CUDA, plain C++ or a link.
    Other,
}

/// One HIP source to one object.
#[derive(Default)]
pub struct Compile {
    /// Without those for the output and the depfile.
    args: Vec<String>,
    pub source: PathBuf,
    pub output: PathBuf,
    /// How many archs may be compiled at once.
    pub workers: usize,
    /// Why it cannot be split, if it cannot.
    pub unsplittable: Option<String>,
    depfile: Depfile,
    /// Whether it came in a response file, and so may be too long for a command line.
    long: bool,
}

#[derive(Default)]
struct Depfile {
    wanted: bool,
    phony: bool,
    path: Option<PathBuf>,
    targets: Vec<String>,
}

pub fn read(compiler: &Path, given: &[OsString]) -> Request {
    let words: Vec<String> = given.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let expanded = expand(&words, MAX_RESPONSE_DEPTH);
    let args = expanded.as_ref().unwrap_or(&words);
    let says_hip = |arg: &String| {
        arg == "-xhip"
            || arg.ends_with(".hip")
            || after(ARCH_FLAGS, arg).is_some_and(|archs| !archs.starts_with("sm_"))
    };
    let is_hip = files::name_of(compiler).starts_with("hipcc")
        || args.iter().any(says_hip)
        || args.windows(2).any(|pair| pair == ["-x", "hip"]);
    if !is_hip {
        return Request::Other;
    }
    let compile = match &expanded {
        _ if given.iter().any(|arg| arg.to_str().is_none()) => {
            Err("an argument that is not Unicode".into())
        }
        None => Err("a response file that cannot be read".into()),
        Some(args) => parse(args),
    };
    match compile {
        Ok(compile) => Request::Hip(Box::new(Compile { long: *args != words, ..compile })),
        Err(why) => Request::Uncacheable(why),
    }
}

/// With each `@file` replaced by its words.
fn expand(args: &[String], depth: usize) -> Option<Vec<String>> {
    let each = args.iter().map(|arg| {
        let Some(file) = arg.strip_prefix('@') else { return Some(vec![arg.clone()]) };
        let text = files::read_text(file.as_ref(), MAX_RESPONSE_FILE).ok()?;
        // Clang and a shell agree on quotes, but not on comments, nor on every backslash.
        let plain = text.replace("\\\"", "").replace("\\ ", "");
        if plain.contains(['\\', '#'])
            || (plain != text && text.contains('\''))
            || (text.contains("\\ ") && (cfg!(windows) || text.contains('"')))
        {
            return None;
        }
        expand(&shlex::split(&text)?, depth.checked_sub(1)?)
    });
    each.collect::<Option<Vec<_>>>().map(|parts| parts.concat())
}

fn parse(args: &[String]) -> Result<Compile, String> {
    let mut compile = Compile { workers: 1, ..Compile::default() };
    let (mut sources, mut output, mut has_arch) = (Vec::new(), None, false);
    let mut rest = args.iter().map(String::as_str);
    while let Some(arg) = rest.next() {
        let mut value = || rest.next().ok_or_else(|| format!("`{arg}` with no value"));
        let mut joined = |flag: &str| if arg == flag { value() } else { Ok(&arg[flag.len()..]) };
        let depfile = &mut compile.depfile;
        match arg {
            "-MD" | "-MMD" => depfile.wanted = true,
            "-MP" => depfile.phony = true,
            _ if arg.starts_with("-MF") => depfile.path = Some(joined("-MF")?.into()),
            _ if arg.starts_with("-MT") => depfile.targets.push(joined("-MT")?.into()),
            _ if arg.starts_with("-MQ") => depfile.targets.push(depfile::escape(joined("-MQ")?)),
            _ if arg.starts_with("-o")
                && !arg.starts_with("-objc")
                && !arg.starts_with("-offload") =>
            {
                output = Some(joined("-o")?)
            }
            "-x" | "-mllvm" | "-Xclang" | "-Xarch_host" | "-Xarch_device" => {
                let next = value()?;
                let known = match arg {
                    "-x" => ["hip", "c++"].contains(&next),
                    "-mllvm" => is_for_llvm(next),
                    "-Xclang" => after(FOR_CLANG, next).is_some(),
                    _ => is_known(next),
                };
                if !known {
                    compile.unsplittable.get_or_insert(format!("`{arg} {next}`"));
                }
                compile.args.extend([arg.into(), next.into()]);
            }
            _ if is_among(WITH_VALUE, arg) => compile.args.extend([arg.into(), value()?.into()]),
            _ => {
                if let Some(count) = after("-parallel-jobs= --offload-jobs=", arg) {
                    compile.workers = count.parse().unwrap_or(1).max(1);
                    continue;
                } else if let Some(archs) = after(ARCH_FLAGS, arg) {
                    if archs.split(',').any(|arch| arch.parse::<fatship_gpu::Arch>().is_err()) {
                        compile.unsplittable.get_or_insert(format!("`{arg}`"));
                    }
                    has_arch = true;
                } else if !arg.starts_with('-') {
                    sources.push(arg);
                } else if arg != "-xhip" && !is_known(arg) {
                    let why = format!("`{}`", arg.split('=').next().unwrap_or(arg));
                    if is_uncacheable(arg) {
                        return Err(why);
                    }
                    compile.unsplittable.get_or_insert(why);
                }
                compile.args.push(arg.into());
            }
        }
    }
    // What follows an unknown flag may be its value.
    if compile.unsplittable.is_some() {
        sources.retain(|arg| {
            arg.rsplit_once('.').is_some_and(|(_, end)| is_among(SOURCE_ENDINGS, end))
        });
    }
    let (&[source], true) = (sources.as_slice(), args.iter().any(|arg| arg == "-c")) else {
        return Err("not one source to one object".into());
    };
    if !has_arch {
        compile.unsplittable.get_or_insert("no arch is named".into());
    }
    // An unknown flag may change the output's default name.
    if let Some(why) = compile.unsplittable.take_if(|_| output.is_none()) {
        return Err(why);
    }
    compile.source = source.into();
    compile.output = output.map_or_else(
        || Path::new(&files::name_of(source.as_ref())).with_extension("o"),
        PathBuf::from,
    );
    if compile.output == Path::new("-")
        || compile.output.metadata().is_ok_and(|output| !output.is_file())
    {
        return Err("an output that is no file".into());
    }
    Ok(compile)
}

fn is_uncacheable(flag: &str) -> bool {
    let is_it = |name: &str| flag == name || (name.len() > 2 && flag.starts_with(name));
    flag.starts_with("-M") || UNCACHEABLE.split(' ').any(is_it)
}

fn is_for_llvm(option: &str) -> bool {
    after(FOR_LLVM, option.trim_start_matches('-')).is_some_and(|rest| !rest.contains(['/', '\\']))
}

fn is_known(flag: &str) -> bool {
    match flag.strip_prefix("-f") {
        _ if is_among(PLAIN, flag) => true,
        Some(feature) => is_among(
            FEATURES,
            feature.trim_start_matches("no-").split('=').next().unwrap_or_default(),
        ),
        None if flag.starts_with("-mllvm") => flag.strip_prefix("-mllvm=").is_some_and(is_for_llvm),
        // These hand anything at all to another program.
        None => after("-Wp, -Wa, -Wl, -module", flag).is_none() && after(PREFIXES, flag).is_some(),
    }
}

impl Compile {
    /// The compiler with its arguments, and an id for the unit.
    pub fn tool(&self, compiler: &Path, scratch: &Path) -> Result<Tool> {
        let mut args = self.args.clone();
        if !args.iter().any(|arg| after("-cuid= -fuse-cuid=none", arg).is_some()) {
            args.push(format!("-cuid={}", self.id()?));
        }
        // The driver then names its temporary files in a folder that is ours to remove.
        let tool = Tool::new(compiler).temporaries_in(scratch);
        if !self.long {
            return Ok(tool.args(args));
        }
        let (file, quoted) = (
            scratch.join("args"),
            args.iter()
                .map(|arg| format!("\"{}\"\n", arg.replace('\\', "\\\\").replace('"', "\\\""))),
        );
        fs_err::write(&file, quoted.collect::<String>())?;
        Ok(tool.arg(process::flag("@", &file)))
    }

    /// Clang's own id changes with the arch list and the folder. Two units of one program must differ in it.
    fn id(&self) -> Result<String> {
        let output = self.output.strip_prefix(std::env::current_dir()?).unwrap_or(&self.output);
        let names = format!(
            "{} {} {}",
            output.display(),
            files::name_of(&self.source),
            Digest::of_file(&self.source)?
        );
        // One source is often compiled twice, with other macros.
        let is_macro = |arg: &str| after("-D -U -include", arg).is_some();
        let pairs = [""].into_iter().chain(self.args.iter().map(String::as_str)).zip(&self.args);
        let macros = pairs.filter(|(before, arg)| {
            is_among("-D -U -include", before) || (is_macro(arg) && !before.starts_with("-Xarch"))
        });
        let names = macros.fold(names, |names, (_, arg)| format!("{names} {arg}"));
        Ok(Digest::of(names.as_bytes()).to_string()[..16].to_owned())
    }

    /// Lists what any pass read. The plain compiler leaves out what only some arch reads.
    pub fn write_depfile(&self, passes: &[Done]) -> Result<()> {
        let Depfile { wanted: true, phony, path, targets } = &self.depfile else {
            return Ok(());
        };
        let read = passes.iter().flat_map(|pass| &pass.read);
        let name = |path: &Path| depfile::escape(&path.to_string_lossy());
        let headers: BTreeSet<String> =
            read.map(|file| name(file)).filter(|file| *file != name(&self.source)).collect();

        let targets = if targets.is_empty() { name(&self.output) } else { targets.join(" ") };
        let mut text = format!("{targets}: {}", name(&self.source));
        headers.iter().for_each(|header| text += &format!(" \\\n  {header}"));
        text += "\n";
        headers.iter().filter(|_| *phony).for_each(|header| text += &format!("{header}:\n"));
        Ok(fs_err::write(path.clone().unwrap_or_else(|| self.output.with_extension("d")), text)?)
    }
}
