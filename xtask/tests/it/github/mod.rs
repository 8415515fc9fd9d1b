//! Releases to GitHub, against a stand-in.

mod channels;
mod checks;
mod faults;
mod git_data;
pub mod http;
mod releases;
mod reruns;
pub mod standin;

use std::collections::BTreeMap;
use std::path::Path;

use fatship_feed_gen::{Feed, PublicKey, Timestamp, Trust};
use fatship_updater::{Network, Source};
use serde_json::Value;

use crate::harness::Run;
use crate::shipping::Shop;
use standin::GitHub;

const TO: [&str; 2] = ["--to", "github:acme/demo"];

/// The feed that a new client with this key gets, if it can also reach every package.
fn poll(github: &GitHub, key: &Path) -> fatship_feed_gen::Result<Feed> {
    let address = format!("{}/acme/demo/releases/latest/download", github.url);
    let source = Source::new(&address, &Network::default())?;
    let mut trust = Trust::default();
    trust.add_keys([PublicKey::load(key)?]);
    let feed = trust.newest(&source, "stable", Timestamp::now())?.feed;
    feed.entries().iter().try_for_each(|entry| source.reaches(entry))?;
    Ok(feed)
}

/// A maintainer, and a repository with immutable releases.
struct Publisher {
    shop: Shop,
    github: GitHub,
}

impl std::ops::Deref for Publisher {
    type Target = Shop;

    fn deref(&self) -> &Shop {
        &self.shop
    }
}

impl Publisher {
    fn new() -> Self {
        let (github, Shop(project)) = (GitHub::start(), Shop::new());
        github.state().immutable = true;
        let project =
            github.env().iter().fold(project, |project, (name, value)| project.env(name, value));
        Self { shop: Shop(project), github }
    }

    /// Makes a package for the CPU.
    fn cpu(&self, version: &str, variant: &str) -> String {
        self.package(version, &format!("linux-x86_64-cpu-{variant}"), "", |_, _| {})
    }

    fn release_args<'a>(args: &[&'a str]) -> Vec<&'a str> {
        let key: &[&str] = if args.contains(&"--key") { &[] } else { &["--key", "a/fatship.key"] };
        [&["release"], &TO[..], key, args].concat()
    }

    fn release(&self, args: &[&str]) -> Run {
        self.run(&Self::release_args(args))
    }

    fn install(&self) -> Run {
        self.shop.install(TO[1])
    }

    /// The feed that a new client with key `a` gets.
    fn poll(&self) -> fatship_feed_gen::Result<Feed> {
        poll(&self.github, &self.dir.join("a/fatship.pub"))
    }

    /// The names of the live feed's packages.
    fn listed(&self) -> Vec<String> {
        self.poll()
            .unwrap()
            .entries()
            .into_iter()
            .map(|entry| entry.name.replace("linux-x86_64-", ""))
            .collect()
    }

    /// By tag, the names of the published assets.
    fn names(&self) -> BTreeMap<String, String> {
        let names = |assets: BTreeMap<String, _>| assets.into_keys().collect::<Vec<_>>().join(" ");
        self.github.published().into_iter().map(|(tag, assets)| (tag, names(assets))).collect()
    }

    /// What a release was created and updated with.
    fn fields(&self, tag: &str) -> Value {
        self.github
            .state()
            .releases
            .iter()
            .find(|release| release.tag == tag)
            .unwrap()
            .fields
            .clone()
    }

    /// The requests since the last call that could change something.
    fn writes(&self) -> Vec<String> {
        self.github.requests().into_iter().filter(|line| !line.starts_with("GET")).collect()
    }
}
