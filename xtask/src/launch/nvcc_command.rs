//! Reads nvcc's command line. A compile is cached only if every one of its flags is known.

use std::path::{Path, PathBuf};

use super::flags::{self, is_among};

/// The flags that say what is made, each group with the extension of its default output.
const PHASES: [(&str, &str); 4] = [
    ("-c --compile -dc --device-c -dw --device-w", if cfg!(windows) { "obj" } else { "o" }),
    ("-ptx --ptx", "ptx"),
    ("-cubin --cubin", "cubin"),
    ("-fatbin --fatbin", "fatbin"),
];
/// Flags that make nvcc write no other file, and read none that it does not list.
const PLAIN: &str = "-w -g -G -m64 -lineinfo --generate-line-info --debug --device-debug --disable-warnings -use_fast_math \
    --use_fast_math --expt-relaxed-constexpr -expt-relaxed-constexpr --expt-extended-lambda -expt-extended-lambda \
    --extended-lambda -extended-lambda -allow-unsupported-compiler --allow-unsupported-compiler --restrict -restrict \
    -Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets -Wno-deprecated-declarations --extra-device-vectorization \
    -forward-unknown-to-host-compiler --forward-unknown-to-host-compiler --resource-usage -res-usage \
    --no-compress -no-compress";
/// Flags like [`PLAIN`], with a value after `=` or in the next argument.
const WITH_VALUE: &str = "-x --x -std --std -arch --gpu-architecture -code --gpu-code -gencode --generate-code -D --define-macro \
    -U --undefine-macro -I --include-path -isystem --system-include -include --pre-include -O --optimize -t --threads \
    -default-stream --default-stream -maxrregcount --maxrregcount -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt \
    -fmad --fmad -rdc --relocatable-device-code -Werror --Werror -diag-suppress --diag-suppress -diag-warn --diag-warn \
    -diag-error --diag-error -ftemplate-depth --ftemplate-depth -ftemplate-backtrace-limit --ftemplate-backtrace-limit \
    -split-compile --split-compile -compress-mode --compress-mode -frandom-seed --frandom-seed -cudart --cudart \
    -static-global-template-stub --static-global-template-stub";
/// Flags like [`PLAIN`], with a value joined on.
const JOINED: &str = "-D -U -I -O -ffile-prefix-map=";
/// Flags whose value is options for one of nvcc's own programs.
const FOR_OWN_PROGRAMS: &str = "-Xptxas --ptxas-options -Xcudafe -Xfatbin";
/// Flags whose value is options for the host compiler.
const FOR_HOST_COMPILER: &str = "-Xcompiler --compiler-options";
const HOST_COMPILER: &str = "-ccbin --compiler-bindir";
const OUTPUT_FILE: &str = "-o --output-file";
const OUTPUT_FOLDER: &str = "-odir --output-directory";

/// A compile of one source to one file.
pub struct NvccCommand {
    /// The arguments, without those that name the output.
    pub args: Vec<String>,
    pub source: String,
    pub output: PathBuf,
    /// The host compiler, if a flag names one.
    pub host_compiler: Option<String>,
}

impl NvccCommand {
    /// Returns `None` for any other command, and for a compile that cannot be cached.
    pub fn read(given: &[String]) -> Option<Self> {
        let mut args = Vec::new();
        let mut sources = Vec::new();
        let mut extensions = Vec::new();
        let mut output = None;
        let mut folder = None;
        let mut host_compiler = None;
        let mut remaining = given.iter();
        while let Some(arg) = remaining.next() {
            let (flag, joined) = match arg.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (arg.as_str(), None),
            };
            if !arg.starts_with('-') {
                sources.push(arg.clone());
            } else if let Some((_, extension)) = PHASES.iter().find(|(of, _)| is_among(of, arg)) {
                extensions.push(*extension);
            } else if takes_value(flag) {
                let value = joined.or_else(|| remaining.next().map(String::as_str))?;
                if is_among(OUTPUT_FILE, flag) {
                    output = Some(PathBuf::from(value));
                } else if is_among(OUTPUT_FOLDER, flag) {
                    folder = Some(Path::new(value));
                } else if is_known_value(flag, value) {
                    args.extend([flag.to_owned(), value.to_owned()]);
                } else {
                    return None;
                }
                if is_among(HOST_COMPILER, flag) {
                    host_compiler = Some(value.to_owned());
                }
                continue;
            } else if !is_among(PLAIN, arg) && !flags::has_any_prefix(JOINED, arg) {
                return None;
            }
            args.push(arg.clone());
        }

        let [source] = <[String; 1]>::try_from(sources).ok()?;
        let [extension] = extensions[..] else { return None };
        let name = Path::new(Path::new(&source).file_name()?).with_extension(extension);
        let output = match (output, folder) {
            (Some(output), None) => output,
            (None, folder) => folder.unwrap_or(Path::new("")).join(name),
            (Some(_), Some(_)) => return None,
        };
        let is_file =
            output != Path::new("-") && output.metadata().ok().is_none_or(|m| m.is_file());
        (is_file && flags::has_source_extension(&source)).then_some(Self {
            args,
            source,
            output,
            host_compiler,
        })
    }
}

fn takes_value(flag: &str) -> bool {
    let lists = [
        WITH_VALUE,
        FOR_OWN_PROGRAMS,
        FOR_HOST_COMPILER,
        HOST_COMPILER,
        OUTPUT_FILE,
        OUTPUT_FOLDER,
    ];
    lists.iter().any(|list| is_among(list, flag))
}

fn is_known_value(flag: &str, value: &str) -> bool {
    let mut options = value.split([',', ' ']).filter(|option| !option.is_empty());
    if is_among(FOR_HOST_COMPILER, flag) {
        return options.all(|option| flags::is_known(option) && !option.ends_with("=native"));
    }
    if is_among(FOR_OWN_PROGRAMS, flag) {
        // No depfile would list a file that they name.
        return !value.contains(['/', '\\', '.']);
    }
    value != "native"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(command: &str) -> Option<String> {
        let args: Vec<String> = command.split(' ').map(str::to_owned).collect();
        NvccCommand::read(&args)
            .map(|command| command.output.display().to_string().replace('\\', "/"))
    }

    #[test]
    fn the_output_is_the_one_that_nvcc_would_write() {
        for (command, expected) in [
            (
                "-gencode=arch=compute_90a,code=sm_90a --ptx --output-directory out -O3 src/a.b.cu",
                "out/a.b.ptx",
            ),
            ("-cubin -arch sm_86 -DN=1 -Iinclude src/k.cu", "k.cubin"),
            ("-c -o k.o --default-stream per-thread -Xcompiler -fPIC,-O2 k.cu", "k.o"),
        ] {
            assert_eq!(output(command).as_deref(), Some(expected), "{command}");
        }
    }

    #[test]
    fn a_command_whose_result_depends_on_more_is_not_read() {
        for command in [
            "--version",
            "--lib -o a.a k.o",
            "-ptx a.cu b.cu",
            "-ptx -c k.cu",
            "-ptx -arch=native k.cu",
            "-c -MD k.cu",
            "-c --keep k.cu",
            "-c --options-file flags k.cu",
            "-c -Xcompiler -march=native k.cu",
            "-c -Xcompiler -save-temps k.cu",
            "-c -Xptxas --options-file=flags.txt k.cu",
            "-ptx k.cu -o -",
            "-ptx k.cu -o",
        ] {
            assert_eq!(output(command), None, "{command}");
        }
    }
}
