//! Makes packages and runs the engine in them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::standin::units::UNITS;

pub struct Package {
    pub folder: TempDir,
    pub env: Vec<(&'static str, OsString)>,
}

pub struct Run {
    pub code: Option<i32>,
    pub json: Value,
    pub log: String,
}

impl Package {
    /// The engine alone, on a PC with no GPU.
    pub fn bare() -> Self {
        let folder = TempDir::with_prefix_in("a b 测试 é ", env!("CARGO_TARGET_TMPDIR")).unwrap();
        let env = vec![("FATSHIP_SYSFS", folder.path().join("no-sysfs").into())];
        let package = Self { folder, env };
        // A copy would be open for writing while another test forks, and could then not be run.
        fs::hard_link(env!("CARGO_BIN_EXE_fatship-engine"), package.engine()).unwrap();
        package
    }

    /// A HIP package with these components, each for these archs. The first is the required one.
    pub fn hip(components: &[(&str, &[&str])]) -> Self {
        let package = Self::bare();
        let images =
            |archs: &[&str]| Vec::from_iter(archs.iter().map(|arch| json!({ "arch": arch })));
        let mut listed = Vec::new();
        for &(name, archs) in components {
            let mut units: Vec<_> = UNITS.iter().filter(|unit| unit.component == name).collect();
            units.dedup_by_key(|unit| unit.stem);
            let mut fatbins = Vec::new();
            for unit in units {
                let path = format!("kernels/{name}/{}.hipfb", unit.stem);
                package.write(&path, &bundle(archs, unit.kernels));
                fatbins.push(json!({ "path": path, "images": images(archs) }));
            }
            let required = listed.is_empty();
            let fallback = listed.first().map(|_| "core");
            listed.push(json!({
                "name": name, "required": required, "fallback": fallback, "fatbins": fatbins,
            }));
        }
        let archs = components[0].1;
        let manifest = json!({
            "schema": 1, "name": "test", "product": { "name": "engine", "version": "1.2.3" },
            "backend": "hip", "archs": archs, "images": images(archs), "components": listed,
            "a member of a later fatship": true,
        });
        package.write("manifest.json", manifest.to_string().as_bytes());
        package
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    fn engine(&self) -> PathBuf {
        self.path(format!("fatship-engine{}", env::consts::EXE_SUFFIX))
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(self.engine());
        command.args(arguments.split_whitespace()).env_clear().envs(self.env.clone());
        command
    }

    /// Runs with `--json`, and checks what holds for every document.
    pub fn run(&self, arguments: &str) -> Run {
        let output = self.command(arguments).arg("--json").output().unwrap();
        let code = output.status.code();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        let json: Value = serde_json::from_slice(&output.stdout).expect(&log);
        assert_eq!(json["schema"], 1);
        assert_eq!(json["error"].is_null(), code == Some(0), "{json:#}");
        Run { code, json, log }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.log);
        self
    }

    /// Checks for exit status 1 and a one-line error with all these words.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{}", self.log);
        let error = self.json["error"].as_str().unwrap();
        assert!(!error.contains('\n') && words.iter().all(|word| error.contains(word)), "{error}");
        assert_ne!(self.json["passed"], true);
        self
    }

    /// One member of each element of an array, as text.
    pub fn each(&self, array: &str, member: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        self.json[array].as_array().unwrap().iter().map(|element| text(&element[member])).collect()
    }
}

/// An offload bundle whose code objects are just the kernels' symbols. The stand-in reads no more
/// of them.
pub fn bundle(archs: &[&str], kernels: &[&str]) -> Vec<u8> {
    let code = kernels.join(".kd\0") + ".kd\0";
    let ids: Vec<_> = archs.iter().map(|arch| format!("hipv4-amdgcn-amd-amdhsa--{arch}")).collect();
    let offset = 32 + ids.iter().map(|id| 24 + id.len()).sum::<usize>();
    let number = |value: usize| (value as u64).to_le_bytes();
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &number(ids.len())].concat();
    for id in ids {
        bytes.extend([offset, code.len(), id.len()].map(number).concat());
        bytes.extend(id.bytes());
    }
    bytes.extend(code.bytes());
    bytes
}
