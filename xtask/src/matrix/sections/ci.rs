//! The `ci` key: what the generated workflows run, and where.

use fatship_feed_gen::Repository;
use fatship_gpu::{Arch, Platform};

use super::ci_fatship::FATSHIP;
use super::ci_publishing::{Bucket, NIGHTLY, Nightly, S3};
use super::ci_text::is_word;
use crate::matrix::syntax::Shape::{self, Either, Flag, List, Map, Record, Text, Word};
use crate::matrix::syntax::yaml::Value;
use crate::matrix::syntax::{
    At, Node, PLATFORM, Reader, optional, parsed, parsed_list, placed, placed_path, required,
};

pub use super::ci_fatship::FatshipSource;
pub use super::ci_text::is_quotable;

const WORKFLOWS: &[&str] = &["build", "release", "nightly", "renew", "report"];

pub const CI: Shape = Record(&[
    optional("fatship", FATSHIP, "How jobs get fatship. Default: it is on each runner's `PATH`."),
    optional(
        "runners",
        Map(&PLATFORM, &List(&Text)),
        "By platform, the labels of its runner. Default: GitHub's own.",
    ),
    optional(
        "native",
        List(&PLATFORM),
        "Platforms to build on their own runner, although Linux could.",
    ),
    optional(
        "spread",
        List(&Text),
        "Variants that are too slow for one runner. Each class of their archs gets a job.",
    ),
    optional(
        "gpus",
        List(&GPU_RUNNER),
        "Runners with a card, which smoke-test the packages for it.",
    ),
    optional("gpu_label", Text, "The label that lets a pull request use them. Default: gpu."),
    optional(
        "branch",
        Text,
        "The default branch, whose builds fill the caches. Default: main or master.",
    ),
    optional("rust", Text, "The Rust that jobs install with rustup. Default: the runner's."),
    optional("test", List(&Text), "Bash commands that test a pull request."),
    optional(
        "setup",
        Map(&PLATFORM, &List(&Text)),
        "By the runner's platform, bash commands to run before a build.",
    ),
    optional(
        "attach",
        List(&Either(&Text, &PROGRAM)),
        "More files for each version's release: a path, or these keys.",
    ),
    optional("repository", Text, "The OWNER/REPO to publish to. Default: the workflow's own."),
    optional("s3", S3, "A bucket to publish to, in place of GitHub's releases."),
    optional(
        "nightly",
        Either(&Flag, &NIGHTLY),
        "Whether a workflow publishes a nightly when the source has changed, or these keys for it.",
    ),
    optional(
        "names",
        Map(&Word("workflow", WORKFLOWS), &Text),
        "By workflow, the name of its file. Default: its own, or with `fatship-` before it if that is taken.",
    ),
    optional("attest", Flag, "Whether GitHub attests a release's files. Default: true."),
    optional("release_cache", Flag, "Whether a release's builds read the caches. Default: true."),
]);

const GPU_RUNNER: Shape = Record(&[
    required("arch", Text, "Its card, or the card's arch."),
    required("runner", List(&Text), "Its labels."),
    optional("platform", PLATFORM, "Default: linux-x86_64."),
]);

const PROGRAM: Shape = Record(&[
    required("cargo", Text, "A package of the project's workspace."),
    optional(
        "bin",
        Text,
        "Its program, which is attached as `<bin>-<platform>`. Default: the package's name.",
    ),
    optional("platforms", List(&PLATFORM), "What it is compiled for. Default: linux-x86_64."),
]);

/// The `ci` section. No text in it holds `${{` or a control character, so a workflow can quote it.
#[derive(Debug)]
pub struct Ci {
    pub fatship: At<FatshipSource>,
    pub runners: Vec<(Platform, Vec<String>)>,
    pub native: Vec<Platform>,
    /// The names of the variants whose archs are compiled in jobs of their own.
    pub spread: Vec<At<String>>,
    pub gpus: Vec<GpuRunner>,
    pub gpu_label: String,
    pub branch: Option<String>,
    pub rust: Option<String>,
    pub test: Vec<String>,
    pub setup: Vec<(Platform, String)>,
    /// The files under `attach`.
    pub files: Vec<At<String>>,
    /// The programs under `attach`, one for each platform.
    pub programs: Vec<At<Program>>,
    pub repository: Option<String>,
    pub bucket: Option<Bucket>,
    pub nightly: Option<Nightly>,
    /// The file names that are chosen, by workflow.
    pub names: Vec<(String, String)>,
    pub attest: bool,
    pub release_cache: bool,
}

#[derive(Debug)]
pub struct GpuRunner {
    pub arch: At<Arch>,
    pub platform: Platform,
    pub labels: Vec<String>,
}

/// A program of the project's workspace, for one platform.
#[derive(Debug)]
pub struct Program {
    pub package: String,
    pub bin: String,
    pub platform: Platform,
}

impl Program {
    /// Its name in a release.
    pub fn asset(&self) -> String {
        format!("{}-{}{}", self.bin, self.platform, self.platform.exe_suffix())
    }
}

impl Ci {
    /// The labels of a platform's runner.
    pub fn runner(&self, platform: Platform) -> Vec<String> {
        self.own_runner(platform).unwrap_or_else(|| {
            let label = match platform {
                Platform::LinuxX86_64 => "ubuntu-24.04",
                Platform::LinuxAarch64 => "ubuntu-24.04-arm",
                Platform::WindowsX86_64 => "windows-2022",
                Platform::MacosArm64 => "macos-15",
            };
            vec![label.to_owned()]
        })
    }

    pub fn own_runner(&self, platform: Platform) -> Option<Vec<String>> {
        self.runners.iter().find(|(own, _)| *own == platform).map(|(_, labels)| labels.clone())
    }
}

impl Reader<'_> {
    pub fn ci(&mut self, root: &Node) -> Ci {
        let absent = Node { span: 0..0, value: Value::Null };
        let node = root.get("ci").unwrap_or(&absent);
        let mut word = |key, more, help| self.word(node.get(key)?, more, help);
        let gpu_label = word("gpu_label", " :/", "write a label such as `gpu` or `ci: gpu`");
        let branch = word("branch", "/", "write a branch's name, such as `main`");
        let rust = word("rust", "", "write a toolchain that rustup knows, such as \"1.89.0\"");
        let mut runners = Vec::new();
        for (key, labels) in node.map("runners") {
            let platform = key.text().parse().ok();
            let labels = self.labels(key, labels);
            runners.extend(platform.zip(labels));
        }
        let mut setup = Vec::new();
        for (key, commands) in node.map("setup") {
            let platform: Option<Platform> = key.text().parse().ok();
            for command in commands.items() {
                let command = self.quotable(command);
                setup.extend(platform.zip(command));
            }
        }
        let (files, programs) = self.attachments(node);
        let fatship = match node.get("fatship") {
            Some(source) => self.fatship_source(source),
            None => FatshipSource::Installed.into(),
        };
        Ci {
            fatship,
            runners,
            native: parsed_list(node, "native"),
            spread: self.spread(node),
            gpus: self.gpus(node),
            gpu_label: gpu_label.unwrap_or_else(|| "gpu".into()),
            branch,
            rust,
            test: node.list("test").iter().filter_map(|command| self.quotable(command)).collect(),
            setup,
            files,
            programs,
            repository: node.get("repository").and_then(|name| self.repository(name)),
            bucket: self.ci_bucket(node),
            nightly: self.ci_nightly(node),
            names: self.workflow_names(node),
            attest: parsed(node, "attest").unwrap_or(true),
            release_cache: parsed(node, "release_cache").unwrap_or(true),
        }
    }

    fn spread(&mut self, node: &Node) -> Vec<At<String>> {
        let mut names = Vec::new();
        for name in node.list("spread") {
            if self.reference("variant", name).is_some() {
                names.push(placed(name));
            }
        }
        names
    }

    fn labels(&mut self, owner: &Node, list: &Node) -> Option<Vec<String>> {
        const HELP: &str = "write its labels, as in `ubuntu-24.04` or `[self-hosted, rx6600]`";
        if list.items().is_empty() {
            self.refuse(owner, "this runner has no label", HELP);
            return None;
        }
        Some(list.items().iter().filter_map(|label| self.word(label, " :/=+@", HELP)).collect())
    }

    fn repository(&mut self, node: &Node) -> Option<String> {
        let name = Repository::named(node.text());
        if name.is_none() {
            self.refuse(node, format!("`{}` is not a repository", node.text()), "write OWNER/REPO");
        }
        name.map(|name| name.to_string())
    }

    fn workflow_names(&mut self, node: &Node) -> Vec<(String, String)> {
        const HELP: &str = "write a file's name, such as `packages.yml`";
        let mut names = Vec::new();
        for (workflow, file) in node.map("names") {
            let Some(name) = self.word(file, "", HELP) else { continue };
            if !name.ends_with(".yml") && !name.ends_with(".yaml") {
                self.refuse(file, format!("GitHub would not run `{name}`"), HELP);
            }
            names.push((workflow.text().to_owned(), name));
        }
        names
    }

    fn gpus(&mut self, node: &Node) -> Vec<GpuRunner> {
        let mut runners = Vec::new();
        for entry in node.list("gpus") {
            if let Some(runner) = self.gpu_runner(entry, &runners) {
                runners.push(runner);
            }
        }
        runners
    }

    /// Reads one item of `gpus`, which must not have the chip and platform of an `earlier` one.
    fn gpu_runner(&mut self, entry: &Node, earlier: &[GpuRunner]) -> Option<GpuRunner> {
        let name = entry.get("arch")?;
        let runner = entry.get("runner")?;
        let platform = parsed(entry, "platform").unwrap_or(Platform::LinuxX86_64);
        let archs = self.archs(name, None);
        let labels = self.labels(entry, runner);
        if archs.is_empty() && !name.text().trim().is_empty() {
            // Reading the archs has reported what is wrong with the name.
            return None;
        }
        // `8.6` stands for machine code and its PTX, and is still one card.
        let is_chip =
            |arch: &&At<Arch>| !arch.value.is_ptx() && !self.catalog.is_generic(&arch.value);
        let chips: Vec<&At<Arch>> = archs.iter().filter(is_chip).collect();
        let [arch] = chips[..] else {
            let message = format!("`{}` is not the arch of one card", name.text());
            let help = "name the runner's card or its arch, as in `RX 6600` or `gfx1032`";
            self.refuse(name, message, help);
            return None;
        };
        let chip = arch.value.base();
        if earlier.iter().any(|gpu| gpu.platform == platform && gpu.arch.value.base() == chip) {
            let message = format!("{} has two runners for {platform}", arch.value);
            self.refuse(name, message, "give both machines one label, and list it once");
            return None;
        }
        Some(GpuRunner { arch: arch.clone(), platform, labels: labels? })
    }

    /// Reads `attach` into its plain files and its programs.
    fn attachments(&mut self, node: &Node) -> (Vec<At<String>>, Vec<At<Program>>) {
        let mut files = Vec::new();
        let mut programs = Vec::new();
        let mut asset_names = Vec::new();
        for entry in node.list("attach") {
            if let Some(package) = entry.get("cargo") {
                for program in self.attached_programs(entry, package) {
                    asset_names.push((program.asset(), entry));
                    programs.push(At { value: program, span: Some(entry.span.clone()) });
                }
            } else if entry.pairs().is_empty() && self.quotable(entry).is_some() {
                let path = placed_path(entry);
                let name = path.value.rsplit('/').next().unwrap_or_default();
                asset_names.push((name.to_owned(), entry));
                files.push(path);
            }
        }
        self.check_asset_names(&asset_names);
        (files, programs)
    }

    /// The program that an item of `attach` names, once for each of its platforms.
    fn attached_programs(&mut self, entry: &Node, package: &Node) -> Vec<Program> {
        let Some(package) = self.cargo_name(package) else { return Vec::new() };
        let bin = entry.get("bin").and_then(|bin| self.cargo_name(bin));
        let bin = bin.unwrap_or_else(|| package.clone());
        let mut platforms: Vec<Platform> = parsed_list(entry, "platforms");
        if platforms.is_empty() {
            platforms.push(Platform::LinuxX86_64);
        }
        let program = |platform| Program { package: package.clone(), bin: bin.clone(), platform };
        platforms.into_iter().map(program).collect()
    }

    /// Refuses names that GitHub would change, and names that differ only in case or not at all.
    fn check_asset_names(&mut self, names: &[(String, &Node)]) {
        for (index, (name, entry)) in names.iter().enumerate() {
            if !is_word(name, "") || name.ends_with('.') {
                let message = format!("GitHub would rename the file `{name}`");
                self.refuse(entry, message, "name it with letters, digits, `-`, `_` and `.`");
            } else if names[..index].iter().any(|(other, _)| other.eq_ignore_ascii_case(name)) {
                self.refuse(entry, format!("`{name}` is attached twice"), "remove or rename one");
            }
        }
    }
}
