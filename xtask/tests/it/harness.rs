//! A project in a temporary folder, and the binary run in it.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

pub mod shared;
#[cfg(target_os = "linux")]
pub mod stores;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

use shared::{Memo, with_known_hashes};

pub const HEAD: &str = "schema: 1\nproduct: { name: demo, version: 1.0.0 }\n";

/// One component of one kernel, and no engine.
pub const SMALL: &str = r#"toolchains:
  llvm: { kind: llvm, version: "22" }
  cuda12: { kind: cuda, version: "12.9" }
  cuda13: { kind: cuda, version: "13.0" }
components:
  core: { sources: [k/*.hip], include: [include], required: true }
variants:
  rdna2: { backend: hip, archs: [gfx1030, gfx1031] }
  cuda12: { backend: cuda, toolchain: cuda12, archs: [sm_61, sm_86] }
  cuda13: { backend: cuda, toolchain: cuda13, archs: [sm_120] }
"#;

pub const KERNEL: &str = r#"#include "gain.h"
extern "C" __attribute__((global)) void scale(float* x) { x[0] *= GAIN; }
"#;

/// A script that commits all of a folder to git.
pub const COMMIT: &str = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm a";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The updater's program, which `cargo test --workspace` has built beside fatship.
pub fn fatship_update() -> PathBuf {
    let name = format!("fatship-update{}", std::env::consts::EXE_SUFFIX);
    let path = Path::new(env!("CARGO_BIN_EXE_fatship")).with_file_name(name);
    assert!(path.is_file(), "run the tests with --workspace, which builds fatship-update");
    path
}

pub struct Project {
    root: tempfile::TempDir,
    pub dir: PathBuf,
    env: Vec<(OsString, OsString)>,
}

impl Project {
    /// A project with this matrix after [`HEAD`], a kernel, the repository's lock and an empty cache.
    pub fn new(matrix: &str) -> Self {
        Self::in_folder("project", matrix)
    }

    pub fn in_folder(name: &str, matrix: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let project = Self { dir: root.path().join(name), root, env: Vec::new() };
        project
            .matrix(matrix)
            .write("k/scale.hip", KERNEL)
            .write("include/gain.h", "#define GAIN 2\n");
        project.write("fatship.lock", fs::read(repository().join("fatship.lock")).unwrap());
        // An empty sysfs and no runtimes, so that the tests do the same on a PC with a GPU.
        let (cache, nothing) =
            (project.dir.with_extension("cache"), project.root.path().join("nothing"));
        let project = project.env("FATSHIP_LAUNCH_CACHER", "none");
        // The tests of deriving turn it on. It would change the others' counts, and slow them down.
        let project = project.env("FATSHIP_DERIVE", "0").env("FATSHIP_REMOTE_CACHE", "");
        // A busy machine must not pass for a slow store.
        let project = project.env("FATSHIP_REMOTE_CACHE_TIMEOUT", "120");
        // No test may reach AMD's index, which is the default.
        let project = project.env("FATSHIP_ROCM_INDEX", &nothing);
        // Nor may one reach Amazon, or a store of whoever runs the tests.
        let project = project.env("AWS_ENDPOINT_URL", "http://127.0.0.1:1");
        let project = project.env("AWS_ENDPOINT_URL_S3", "").env("AWS_ACCESS_KEY_ID", "");
        let project = project.env("AWS_SESSION_TOKEN", "");
        let project = project.env("VK_DRIVER_FILES", &nothing);
        let probes = ["FATSHIP_SYSFS", "FATSHIP_HIP_RUNTIME", "FATSHIP_CUDA_DRIVER"];
        probes
            .into_iter()
            .fold(project.env("FATSHIP_CACHE", cache), |project, name| project.env(name, &nothing))
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn envs(self, variables: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        variables.into_iter().fold(self, |project, (name, value)| project.env(name, value))
    }

    /// Runs git as a user with no settings, and gives what it prints.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.command("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-c", "protocol.file.allow=always"]);
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(args);
        Run::from(git.output().unwrap()).ok().stdout.trim().to_owned()
    }

    /// Commits all of a folder, which becomes a repository if it is none. Gives the commit's hash.
    pub fn commit(&self, dir: &str) -> String {
        self.git(&["init", "--quiet", "--initial-branch=master", dir]);
        self.git(&["-C", dir, "add", "--all"]);
        self.git(&["-C", dir, "commit", "--quiet", "--allow-empty", "--message=a"]);
        self.git(&["-C", dir, "rev-parse", "HEAD"])
    }

    pub fn cache(&self) -> PathBuf {
        self.dir.with_extension("cache")
    }

    pub fn matrix(&self, matrix: &str) -> &Self {
        self.write("matrix.yaml", format!("{HEAD}{matrix}"))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Replaces text that must be in the file.
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(from), "{path} has no {from}");
        self.write(path, text.replace(from, to))
    }

    /// Adds the entries of an example's lock, so that they are not solved again.
    pub fn add_lock_of(&self, example: &str) -> &Self {
        let lock = repository().join("examples").join(example).join("fatship.lock");
        let text = fs::read_to_string(lock).unwrap();
        let entries = &text[text.find("[[environment]]").unwrap()..];
        self.write("fatship.lock", self.read("fatship.lock") + entries)
    }

    /// Writes a shell script, and gives its path.
    pub fn script(&self, path: &str, body: &str) -> String {
        // `install` makes the script. If this process did, a child that another test starts at that
        // moment would inherit the open file, and running it would fail with "text file busy".
        self.write(&format!("{path}.text"), format!("#!/bin/sh\n{body}\n"));
        let path = self.dir.join(path).to_str().unwrap().to_owned();
        run("install", &["-m", "755", &format!("{path}.text"), &path]);
        path
    }

    /// A `clang` that runs `body`, and then the real one, when it is asked to compile a unit.
    pub fn wrapped_clang(&self, body: &str) -> String {
        let real = clang().display().to_string();
        self.script(
            "tools/clang",
            &format!("case \"$*\" in *-dependency-file*) {body};; esac\nexec '{real}' \"$@\""),
        )
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).envs(self.env.iter().cloned()).env("NO_COLOR", "1");
        // When these tests run under Actions, their errors are not the job's.
        if !self.env.iter().any(|(name, _)| name == "GITHUB_ACTIONS") {
            command.env_remove("GITHUB_ACTIONS");
        }
        command
    }

    pub fn fatship(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_fatship"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.output(&mut self.fatship(args))
    }

    /// Runs a command that came from [`Self::fatship`].
    pub fn output(&self, command: &mut Command) -> Run {
        with_known_hashes(&self.cache(), || command.output().unwrap().into())
    }

    /// The JSON of a command that must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).ok().json()
    }

    /// Builds for these archs, and gives the counts of compiled and cached units.
    pub fn counts(&self, archs: &str) -> (u64, u64) {
        let report = self.json(&["build", "--arch", archs]);
        (report["compiled"].as_u64().unwrap(), report["cached"].as_u64().unwrap())
    }

    /// The counts of compiled, cached and derived units of a command that must succeed.
    pub fn tally(&self, args: &[&str]) -> [u64; 3] {
        tally(&self.json(args))
    }

    /// Runs a shell script in the project's folder, which must succeed.
    pub fn shell(&self, script: &str) -> &Self {
        Run::from(self.command("sh").args(["-ec", script]).output().unwrap()).ok();
        self
    }

    /// Builds one package, and gives its archive.
    pub fn archive(&self, args: &[&str]) -> PathBuf {
        self.json(&[&["build"], args].concat())["packages"][0]["archive"].as_str().unwrap().into()
    }

    pub fn dist(&self) -> Vec<String> {
        let entries = fs::read_dir(self.dir.join("dist")).into_iter().flatten();
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts exit status 1, with each of these in the error.
    #[track_caller]
    pub fn fails(self, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        self.says(words)
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in:\n{}", self.stderr);
        }
        self
    }

    /// Like [`Self::says`], for words on either stream.
    #[track_caller]
    pub fn shows(self, words: &[&str]) -> Self {
        let all = format!("{}{}", self.stderr, self.stdout);
        for word in words {
            assert!(all.contains(word), "no `{word}` in:\n{all}");
        }
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The output of another program, which must succeed.
#[track_caller]
pub fn run(program: impl AsRef<OsStr>, args: &[&str]) -> String {
    let output = Command::new(&program).args(args).output();
    Run::from(output.unwrap_or_else(|error| panic!("{:?}: {error}", program.as_ref()))).ok().stdout
}

/// The locked clang, installed if it was not.
pub fn clang() -> PathBuf {
    static CLANG: LazyLock<PathBuf> = LazyLock::new(|| {
        let project = Project::new(SMALL);
        project.counts("gfx1030");
        let report = project.json(&["doctor", "--arch", "gfx1030"]);
        report["toolchains"][0]["candidates"][0]["path"].as_str().unwrap().into()
    });
    CLANG.clone()
}

pub fn member(archive: &Path, name: &str) -> Vec<u8> {
    let mut zip = zip::ZipArchive::new(fs::File::open(archive).unwrap()).unwrap();
    let mut bytes = Vec::new();
    zip.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn manifest(archive: &Path) -> Value {
    serde_json::from_slice(&member(archive, "manifest.json")).unwrap()
}

pub fn tally(report: &Value) -> [u64; 3] {
    ["compiled", "cached", "derived"].map(|name| report[name].as_u64().unwrap())
}

/// A JSON list of strings as `a b c`.
pub fn words(list: &Value) -> String {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The item of a JSON list that has this name.
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap()
}

/// Builds from the repository's own matrix into the project's folder.
pub fn build_own(project: &Project, args: &[&str]) -> Value {
    try_build_own(project, args).ok().json()
}

/// [`build_own`] for a build that may fail.
pub fn try_build_own(project: &Project, args: &[&str]) -> Run {
    let matrix = repository().join("matrix.yaml");
    let mut command = project.fatship(&[
        "build",
        "--json",
        "--out",
        "dist",
        "--matrix",
        matrix.to_str().unwrap(),
    ]);
    // The repository's kernels are the same for every test, so they share one cache.
    command.args(args).env("FATSHIP_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.output().unwrap().into()
}

/// A package's files as `a b c`, without the manifest and the SBOM.
pub fn files(archive: &Path) -> String {
    let manifest = manifest(archive);
    let paths = manifest["files"].as_array().unwrap().iter().map(|f| f["path"].as_str().unwrap());
    paths.filter(|path| *path != "sbom.cdx.json").collect::<Vec<_>>().join(" ")
}

/// The path of an example's matrix.
pub fn example(name: &str) -> String {
    repository().join("examples").join(name).join("matrix.yaml").display().to_string()
}

/// The real engine's package, built on a PC with no GPU, in a folder of the project.
pub fn engine(project: &Project, arch: &str) -> &'static str {
    static PACKAGES: Memo<String, Vec<u8>> = Memo::new();
    let package = PACKAGES.get_or_make(arch.to_owned(), || {
        let builder = Project::new("");
        let built = build_own(&builder, &["--arch", arch]);
        fs::read(built["packages"][0]["archive"].as_str().unwrap()).unwrap()
    });
    project.write("engine.zip", package);
    "engine.zip"
}

/// The fatbin of [`KERNEL`] for these AMD archs.
pub fn fatbin(archs: &str) -> Vec<u8> {
    static FATBINS: Memo<String, Vec<u8>> = Memo::new();
    FATBINS.get_or_make(archs.to_owned(), || {
        let builder = Project::new(SMALL);
        member(&builder.archive(&["--arch", archs]), "kernels/core/scale.hipfb")
    })
}

/// Makes the project's commands see a pretend PC's cards and runtime.
#[cfg(target_os = "linux")]
pub fn on(project: Project, pc: crate::standin::StandIn) -> Project {
    let variables = pc.install(&project.dir.join("pc"));
    variables.into_iter().fold(project, |project, (name, value)| project.env(name, value))
}
