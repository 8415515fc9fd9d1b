//! A year in the life of a product, in each kind of destination.

use serde_json::Value;

use super::bucket::Bucket;
use crate::github::standin::GitHub;
use crate::harness::{Project, Run, named, run};
use crate::shipping::Shop;

const MATRIX: &str = r#"schema: 1
product: { name: demo, version: { from: git } }
engine: { prebuilt: { path: out, program: engine }, smoke: { expect: month } }
toolchains: { llvm: { kind: llvm, version: "22" } }
components: { core: { sources: [k/*.hip], include: [include], required: true } }
variants:
  cpu: { backend: cpu }
  amd: { backend: hip, archs: [gfx1030] }
"#;

const STABLE: [&str; 2] = ["--channel", "stable"];

struct Product {
    project: Project,
    /// What the maintainer publishes to, and what clients read.
    to: String,
    feed: String,
    /// The folder of the key that signs.
    key: &'static str,
    /// Each client's folder and channel.
    clients: Vec<(String, &'static str)>,
}

impl Product {
    fn release(&self, args: &[&str]) -> Run {
        let key = format!("{}/fatship.key", self.key);
        self.project.run(&[&["release", "--json", "--to", &self.to, "--key", &key], args].concat())
    }

    /// Commits a month's work and releases it as a nightly. Gives its version.
    fn nightly(&self, month: u32) -> String {
        self.project.script("out/engine", &format!("echo month {month}"));
        self.project.commit(".");
        let released = self.release(&["--channel", "nightly", "--keep", "3"]).ok();
        assert!(!released.stderr.contains("warning"), "{}", released.stderr);
        released.json()["version"].as_str().unwrap().to_owned()
    }

    /// Installs or updates with only the first key. Gives what the engine then prints.
    fn update(&self, root: &str, channel: &str, pc: &[&str]) -> String {
        let from = ["install", "--feed", &self.feed, "--key", "a/fatship.pub", "--root", root];
        let installed = self.project.json(&[&from[..], &["--channel", channel], pc].concat());
        let engine = self.project.dir.join(installed["path"].as_str().unwrap()).join("engine");
        run(engine, &[]).trim().to_owned()
    }

    /// Adds a client that updates now, and then not again until the year's end.
    #[track_caller]
    fn client(&mut self, channel: &'static str, month: u32) {
        let root = format!("../client-{}", self.clients.len());
        assert_eq!(self.update(&root, channel, &["--backend", "cpu"]), format!("month {month}"));
        self.clients.push((root, channel));
    }

    fn live_through_a_year(&mut self) {
        let project = &self.project;
        project.write("matrix.yaml", MATRIX).write(".gitignore", "/a\n/b\n/c\n/dist\n");
        project.commit(".");
        project.git(&["tag", "v1.0.0"]);
        let first = self.nightly(1);
        assert!(first.starts_with("1.0.0-1-g"), "{first}");
        self.client("nightly", 1);

        let tested = self.release(&["--channel", "nightly"]).ok().says(&["Unchanged"]).json();
        self.nightly(2);
        self.project.shell("rm -r dist");
        let promoted = self.release(&["--promote", &first]).ok().json();
        assert_eq!((&promoted["channel"], &promoted["compiled"]), (&"stable".into(), &Value::Null));
        for name in ["linux-x86_64-cpu-cpu", "linux-x86_64-hip-amd"] {
            let [before, after] = [&tested, &promoted].map(|feed| named(&feed["packages"], name));
            assert_eq!(
                (&after["sha256"], &after["evidence"]),
                (&before["sha256"], &before["evidence"])
            );
        }
        assert_eq!(
            named(&promoted["packages"], "linux-x86_64-cpu-cpu")["evidence"]["cpu"],
            "verified"
        );
        self.client("stable", 1);

        self.project.git(&["tag", "v1.1.0"]);
        assert_eq!(self.release(&STABLE).ok().json()["version"], "1.1.0");
        self.client("stable", 2);
        self.project.shell("rm -r dist");
        self.release(&["--channel", "stable", "--add", "--arch", "RX 6600"]).ok();
        self.client("stable", 2);
        self.project.edit("matrix.yaml", "[gfx1030]", "[gfx1030, gfx1032]");
        for month in 3..=5 {
            self.nightly(month);
        }
        self.client("nightly", 5);

        self.release(&["--key", "b/fatship.key", "--retire-key", "a/fatship.pub"]).ok();
        self.release(&["--renew", "--channel", "nightly"]).fails(&["retired"]);
        self.key = "b";
        self.client("stable", 2);
        self.client("nightly", 5);

        self.nightly(6);
        let good = self.nightly(7);
        self.release(&["--promote", &good, "--keep", "2"]).ok().says(&["1 version will go"]);
        self.client("stable", 7);
        self.release(&["--renew"]).ok();
        let bad = self.nightly(8);
        self.release(&["--promote", &bad, "--keep", "1"]).ok().says(&["will go: 1.1.0"]);
        self.client("stable", 8);
        for month in 9..=12 {
            self.nightly(month);
        }
        self.client("nightly", 12);

        // The nightlies have long been pruned of the version that stable goes back to.
        self.project.shell("rm -r dist");
        let withdrawn = self
            .release(&["--channel", "stable", "--withdraw", &bad, "--reason", "wrong results"])
            .ok();
        assert_eq!(withdrawn.json()["version"], good);
        self.client("stable", 7);
        self.release(&["--renew", "--keep", "1", "--channel", "stable"]).ok();
        self.release(&["--promote", &first]).fails(&["has been pruned"]);

        self.clients.extend([("../new".into(), "stable"), ("../new-nightly".into(), "nightly")]);
        for (root, channel) in &self.clients {
            let month = if *channel == "stable" { "month 7" } else { "month 12" };
            assert_eq!(self.update(root, channel, &["--backend", "cpu"]), month, "{root}");
        }
        assert_eq!(self.update("../card", "stable", &["--gpu", "RX 6600"]), "month 7");
        for address in [&self.to, &self.feed] {
            for channel in ["stable", "nightly"] {
                self.project
                    .run(&["verify", "--key", "a/fatship.pub", "--channel", channel, address])
                    .ok();
            }
        }
    }
}

fn live(variables: Vec<(&'static str, String)>, to: &str, feed: &str) -> Project {
    let project = Shop::new().0.envs(variables);
    let mut product =
        Product { project, to: to.into(), feed: feed.into(), key: "a", clients: Vec::new() };
    product.live_through_a_year();
    product.project
}

#[test]
#[ignore = "slow: makes twenty releases"]
fn in_a_folder() {
    let project = live(Vec::new(), "../site", "../site");
    let archives = glob::glob(&format!("{}/../site/**/*.zip", project.dir.display())).unwrap();
    // Three nightlies and one stable version are left, each with two packages.
    assert_eq!(archives.count(), 8);
}

#[test]
#[ignore = "slow: makes twenty releases"]
fn on_github() {
    let github = GitHub::start();
    github.state().immutable = true;
    live(github.env(), "github:acme/demo", "github:acme/demo");
    let assets = github.published().into_values().flat_map(|assets| assets.into_keys());
    assert_eq!(assets.filter(|name| name.ends_with(".zip")).count(), 8);
}

#[test]
#[ignore = "needs SeaweedFS"]
fn in_a_bucket() {
    let bucket = Bucket::start();
    live(bucket.variables(), "s3://site/a year", &bucket.url("a year"));
    assert_eq!(bucket.files("a year").keys().filter(|name| name.ends_with(".zip")).count(), 8);
}
