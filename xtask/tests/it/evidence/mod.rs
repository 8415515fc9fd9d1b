//! Owners' reports, what they count for, and the support page. The cards are stand-ins.

mod add;
mod levels;
mod story;
mod text;

use serde_json::Value;

use crate::harness::{Project, Run};
use crate::standin::{Card, RX_6600, StandIn};

const RX_6800: Card = Card {
    name: "AMD Radeon RX 6800",
    arch: "gfx1030",
    kfd_version: 100_300,
    pci_id: 0x73bf,
    ..RX_6600
};

/// Real kernels, beside an engine that only prints that it ran.
const MATRIX: &str = r#"engine:
  prebuilt: { path: out, program: engine }
  smoke: { expect: ready, gpu: { expect: "{arch}" } }
toolchains: { llvm: { kind: llvm, version: "22" } }
components: { core: { sources: [k/*.hip], include: [include], required: true } }
variants:
  rdna2: { backend: hip, archs: [gfx1030, gfx1032] }
evidence:
  feed: site
  key: keys/fatship.pub
"#;

/// A project whose maintainer has no card.
struct Maintainer(Project);

impl std::ops::Deref for Maintainer {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Maintainer {
    fn new(more: &str) -> Self {
        let project = Project::new(&format!("{MATRIX}{more}"));
        project.write("out/engine", "#!/bin/sh\necho ready on gfx1030 or gfx1032\n");
        Self::with_key(project)
    }

    fn with_key(project: Project) -> Self {
        project.run(&["keygen", "--no-password", "--out", "keys"]).ok();
        Self(project)
    }

    /// Runs fatship on a PC with this card.
    fn on(&self, card: Card, args: &[&str]) -> Run {
        self.output(&mut self.command_on(card, args))
    }

    fn command_on(&self, card: Card, args: &[&str]) -> std::process::Command {
        let mut command = self.fatship(args);
        command.envs(StandIn::new(&[card]).install(&self.dir.with_file_name(card.arch)));
        command
    }

    /// The report that an owner of this card gets from a self-build.
    fn report(&self, card: Card) -> Value {
        self.on(card, &["report", "--out", "owner"]).ok();
        serde_json::from_str(&self.read("owner/report.json")).unwrap()
    }

    fn add(&self, report: &Value, args: &[&str]) -> Run {
        self.write("sent.json", report.to_string());
        self.run(&[&["report", "add", "sent.json"], args].concat())
    }

    fn release(&self, args: &[&str]) -> Run {
        self.run(&[&["release", "--key", "keys/fatship.key", "--to", "site"], args].concat())
    }

    fn release_version(&self, old: &str, new: &str) {
        self.edit("matrix.yaml", &format!("version: {old}"), &format!("version: {new}"));
        self.release(&[]).ok();
    }

    fn pick(&self, gpu: &str, args: &[&str]) -> Run {
        self.run(
            &[
                &["pick", "--feed", "site", "--key", "keys/fatship.pub", "--json", "--gpu", gpu],
                args,
            ]
            .concat(),
        )
    }

    fn level(&self, gpu: &str) -> Value {
        self.pick(gpu, &["--experimental"]).ok().json()["evidence"].clone()
    }

    /// The newest file whose name is `start`, a feed's number and `end`.
    fn newest(&self, start: &str, end: &str) -> String {
        let pointer: Value = serde_json::from_str(&self.read("site/latest.json")).unwrap();
        self.read(&format!("site/{start}-{}.{end}", pointer["sequence"]))
    }

    #[track_caller]
    fn assert_page_has(&self, words: &[&str]) {
        let page = self.newest("support", "md");
        words.iter().for_each(|word| assert!(page.contains(word), "no `{word}` in:\n{page}"));
    }
}

/// The report with one member changed.
fn with(report: &Value, pointer: &str, value: impl Into<Value>) -> Value {
    let mut report = report.clone();
    *report.pointer_mut(pointer).unwrap() = value.into();
    report
}

/// An issue as GitHub renders the form.
fn issue(report: &str) -> String {
    format!("### Report\n\n```json\n{}\n```\n\n### Notes\n\n_No response_", report.trim())
}
