//! The install scripts, the command that they leave, and falling back to another backend.

mod command;
mod fallback;
mod folder;
mod powershell;
mod script;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fatship_packaging::build::Role;
use fatship_packaging::{Engine, Run as SmokeRun, Smoke};

use crate::harness::{Run, SMALL, fatship_update};
use crate::shipping::Shop;
use crate::shipping::server::Server;
use crate::standin::{Card, StandIn};
use crate::vulkan::standin_loader;

const CPU: &str = "linux-x86_64-cpu-plain";
const VULKAN: &str = "linux-x86_64-vulkan-any";
const HIP: &str = "linux-x86_64-hip-amd";
const NOBODY: u32 = 65534;

/// A maintainer whose matrix has an installer, and the server that has their site.
struct Publisher {
    shop: Shop,
    server: Server,
}

impl Publisher {
    fn new() -> Self {
        let shop = Shop::new();
        let server = Server::start(shop.dir.join("site"));
        let publisher = Self { shop, server };
        publisher.set_installer(&publisher.server.url, &[("linux-x86_64", &fatship_update())]);
        publisher
    }

    fn set_installer(&self, url: &str, updaters: &[(&str, &Path)]) {
        let updaters: serde_json::Map<_, _> = updaters
            .iter()
            .map(|(platform, file)| (platform.to_string(), file.to_str().into()))
            .collect();
        let installer =
            serde_json::json!({ "url": url, "fallback": ["vulkan", "cpu"], "updater": updaters });
        self.shop.matrix(&format!("{SMALL}\ninstaller: {installer}"));
    }

    /// A package whose engine says what it is, and whose test fails if `works` is false.
    fn package(&self, version: &str, name: &str, archs: &str, works: bool) -> String {
        self.shop.package(version, name, archs, |manifest, stage| {
            let script = format!(
                r#"#!/bin/sh
case $1 in
test) echo "{}: {archs} $VK_STANDIN_DEVICES" ;;
exit) exit "$2" ;;
wait) echo $$; exec sleep 60 ;;
cat) exec cat ;;
*) printf '%s|' {} {version} "$ROCR_VISIBLE_DEVICES$DEVICE" "$@" ;;
esac
"#,
                if works { "right" } else { "wrong" },
                manifest.backend,
            );
            stage.add("main", Role::Program, script.as_bytes()).unwrap();
            let run = |expect: &[&str]| SmokeRun {
                args: vec!["test".into()],
                expect: expect.iter().map(|text| text.to_string()).collect(),
            };
            let gpu = run(&["right", if archs.is_empty() { "{device}" } else { "{arch}" }]);
            let mut engine = Engine::new(
                "main".into(),
                Smoke::Command { start: run(&["right"]), gpu: Some(gpu) },
            );
            engine.vulkan_device = Some("DEVICE".into());
            manifest.engine = Some(engine);
        })
    }

    /// Releases working packages, each a name and its archs.
    fn release(&self, version: &str, packages: &[(&str, &str)]) {
        for (name, archs) in packages {
            self.package(version, name, archs, true);
        }
        self.shop.release(&[&format!("packages/{version}")]).ok();
    }

    fn line(&self) -> String {
        format!("curl -fsSL {}/install.sh | dash", self.server.url)
    }

    /// How many requests for archives have come since the last call.
    fn archive_requests(&self) -> usize {
        self.server.requests().iter().filter(|request| request.contains(".zip")).count()
    }
}

/// A user who is not root, with an empty home folder, on a PC with no GPU.
struct User {
    pc: tempfile::TempDir,
    home: PathBuf,
    env: Vec<(&'static str, OsString)>,
}

impl User {
    fn new() -> Self {
        let pc = tempfile::tempdir().unwrap();
        fs::set_permissions(pc.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let home = pc.path().join("a user's home");
        fs::create_dir(&home).unwrap();
        fs::copy(standin_loader().join("libvulkan.so.1"), pc.path().join("libvulkan.so.1"))
            .unwrap();
        let mut env = vec![
            ("HOME", home.clone().into()),
            ("PATH", format!("{}/.local/bin:/usr/bin:/bin", home.display()).into()),
            ("LD_LIBRARY_PATH", pc.path().into()),
        ];
        let probes = ["FATSHIP_SYSFS", "FATSHIP_HIP_RUNTIME", "FATSHIP_CUDA_DRIVER"];
        env.extend(probes.map(|name| (name, "/nonexistent".into())));
        let user = Self { pc, home, env };
        if user.is_made_by_root() {
            std::os::unix::fs::chown(&user.home, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        user
    }

    fn is_made_by_root(&self) -> bool {
        self.pc.path().metadata().unwrap().uid() == 0
    }

    fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    /// Gives the PC AMD cards with a HIP runtime, and Vulkan's devices.
    fn with_cards(mut self, cards: &[Card], vulkan: &str) -> Self {
        self.env.extend(StandIn::new(cards).install(&self.pc.path().join("amd")));
        self.with("VK_STANDIN_DEVICES", vulkan)
    }

    fn command(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).env_clear().envs(self.env.iter().cloned());
        command.current_dir(&self.home).stdin(Stdio::null());
        if self.is_made_by_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn types(&self, script: &str) -> Run {
        self.command(script).output().unwrap().into()
    }

    #[track_caller]
    fn sees(&self, script: &str) -> String {
        self.types(script).ok().stdout
    }

    /// The files and links in the home folder.
    fn files(&self) -> String {
        self.sees("find . ! -type d | sort")
    }
}
