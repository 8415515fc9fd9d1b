//! Publishing to a real S3 server: failures, other publishers, headers and memory.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use fatship_feed_gen::{Error, Feed, PublicKey, Timestamp, Trust};
use fatship_packaging::build::Role;
use fatship_updater::{Network, Source};

use super::bucket::{Bucket, Fate, curl};
use super::{CPU, offered};
use crate::harness::Run;
use crate::harness::stores::SECRET;
use crate::shipping::{Shop, noise};

/// This takes two parts.
const LARGE: usize = 9 << 20;

struct Publisher {
    shop: Shop,
    bucket: Bucket,
}

impl Publisher {
    fn new() -> Self {
        let bucket = Bucket::start();
        Self { shop: Shop(Shop::new().0.envs(bucket.variables())), bucket }
    }

    fn package(&self, version: &str, name: &str, size: usize) -> String {
        self.shop.package(version, name, "", |_, stage| {
            stage.add("data", Role::Data, noise(name, size).as_slice()).unwrap();
        })
    }

    fn release(&self, prefix: &str, args: &[&str]) -> Run {
        let to = format!("s3://site/{prefix}");
        let run =
            self.shop.run(&[&["release", "--to", &to, "--key", "a/fatship.key"], args].concat());
        assert!(!run.stderr.contains(SECRET), "{}", run.stderr);
        run
    }

    /// The feed that a new client gets, once it has reached each of its packages.
    fn poll(&self, prefix: &str) -> fatship_feed_gen::Result<Feed> {
        let source = Source::new(&self.bucket.url(prefix), &Network::default())?;
        let mut trust = Trust::default();
        trust.add_keys([PublicKey::load(&self.shop.dir.join("a/fatship.pub"))?]);
        let feed = trust.newest(&source, "stable", Timestamp::now())?.feed;
        feed.entries().iter().try_for_each(|entry| source.reaches(entry))?;
        Ok(feed)
    }

    /// The bucket's files, but for those whose names have a feed's number, which a rerun may raise.
    fn unnumbered(&self, prefix: &str) -> BTreeMap<String, u64> {
        let mut files = self.bucket.files(prefix);
        files.retain(|name, _| !name.starts_with("feed-") && !name.starts_with("support-"));
        files
    }

    /// Fails each request of a release in turn, and runs it again, while a client polls.
    fn fail_each_request(&self, name: &str, fate: Fate, earlier: &[String], args: &[&str]) {
        let prepare = |prefix: &str| {
            self.bucket.before(|_, _| Fate::Passed);
            for archive in earlier {
                self.release(prefix, &[archive]).ok();
            }
            self.bucket.requests();
        };
        prepare(name);
        self.release(name, args).ok();
        let requests = self.bucket.requests();
        let expected = (self.poll(name).unwrap().entries(), self.unnumbered(name));
        assert!(requests.len() > 15, "{requests:#?}");

        for (failing, request) in requests.iter().enumerate() {
            let prefix = format!("{name}-{failing}");
            prepare(&prefix);
            let before = self.poll(&prefix).ok().map(|feed| feed.entries());
            self.bucket.before(move |index, _| if index == failing { fate } else { Fate::Passed });
            let is_done = AtomicBool::new(false);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    while !is_done.load(Ordering::Relaxed) {
                        match self.poll(&prefix).map(|feed| feed.entries()) {
                            Err(Error::Missing { file, .. }) if before.is_none() => {
                                assert_eq!(file, "latest.json")
                            }
                            seen => {
                                let seen = seen.unwrap();
                                assert!(seen == expected.0 || Some(seen) == before, "{request}");
                            }
                        }
                        std::thread::sleep(std::time::Duration::from_millis(5));
                    }
                });
                let failed = self.release(&prefix, &[args, &["--retries", "0"]].concat());
                let rerun = self.release(&prefix, args);
                is_done.store(true, Ordering::Relaxed);
                failed.fails(&["run the same command again"]);
                rerun.ok();
            });
            let found = (self.poll(&prefix).unwrap().entries(), self.unnumbered(&prefix));
            assert_eq!(found, expected, "{request}");
            self.shop.run(&["verify", "--key", "a/fatship.pub", &self.bucket.url(&prefix)]).ok();
        }
    }
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_rerun_after_any_failed_request_gives_the_same_release_and_clients_see_only_whole_feeds() {
    let publisher = Publisher::new();
    let large = publisher.package("1.3", CPU, LARGE);
    let earlier = ["1.0", "1.1", "1.2"].map(|version| publisher.package(version, CPU, 10));
    let small = publisher.package("1.4", CPU, 10);
    for (name, fate) in [("refused", Fate::Refused(500)), ("unanswered", Fate::Unanswered)] {
        publisher.fail_each_request(&format!("first-{name}"), fate, &[], &[&large]);
        publisher.fail_each_request(name, fate, &earlier, &[&small, "--keep", "2"]);
    }
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_lost_answer_is_retried_and_an_interrupted_upload_sends_only_the_missing_part() {
    let publisher = Publisher::new();
    let bucket = &publisher.bucket;
    let archive = publisher.package("1.0+b7", CPU, LARGE);
    bucket.before(|_, request| {
        if request.query("partNumber") == "2" { Fate::Refused(503) } else { Fate::Passed }
    });
    publisher.release("resumed", &[&archive, "--retries", "0"]).fails(&["503"]);
    bucket.requests();

    // The first answer to each of the writes that decide a release is lost.
    let answered = Mutex::new(Vec::new());
    bucket.before(move |_, request| {
        let line = format!("{} {}", request.method, request.path);
        let decides =
            line.starts_with("POST") || (line.starts_with("PUT") && line.contains(".json"));
        let mut answered = answered.lock().unwrap();
        if !decides || answered.contains(&line) {
            return Fate::Passed;
        }
        answered.push(line);
        Fate::Unanswered
    });
    publisher.release("resumed", &[&archive]).ok().says(&["Resuming", "trying again"]);
    let parts: Vec<String> =
        bucket.requests().into_iter().filter(|line| line.contains(".zip ")).collect();
    assert_eq!(parts, ["PUT /site/resumed/1.0_b7/demo-1.0_b7-linux-x86_64-cpu-cpu.zip 2"]);
    publisher.shop.install(&bucket.url("resumed")).ok();

    for (file, header) in [
        ("latest.json", "cache-control: no-cache"),
        ("feed-1.json", "cache-control: public, max-age=31536000, immutable"),
        ("support.html", "content-type: text/html"),
        ("1.0_b7/demo-1.0_b7-linux-x86_64-cpu-cpu.zip", "immutable"),
    ] {
        let head = curl(&["--head", &format!("{}/{file}", bucket.url("resumed"))]).to_lowercase();
        assert!(head.contains(header), "{file}: {head}");
    }
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_publisher_who_is_overtaken_at_any_write_loses_no_package_of_the_other() {
    let publisher = Publisher::new();
    let [first, slow, quick] = ["first", "slow", "quick"]
        .map(|name| publisher.package("1.0", &format!("linux-x86_64-cpu-{name}"), 10));
    publisher.release("race", &[&first]).ok();
    publisher.bucket.requests();
    publisher.release("race", &[&slow, "--add"]).ok();
    let requests = publisher.bucket.requests();

    for (held, request) in requests.iter().enumerate().filter(|(_, line)| line.starts_with("PUT")) {
        let prefix = format!("race-{held}");
        publisher.release(&prefix, &[&first]).ok();
        publisher.bucket.requests();
        let (arrive, arrived) = mpsc::channel();
        let (resume, resumed) = mpsc::channel();
        let resumed = Arc::new(Mutex::new(resumed));
        publisher.bucket.before(move |index, _| {
            if index == held && arrive.send(()).is_ok() {
                let _ = resumed.lock().unwrap().recv();
            }
            Fate::Passed
        });
        let overtaken = std::thread::scope(|scope| {
            let slow = scope.spawn(|| publisher.release(&prefix, &[&slow, "--add"]));
            arrived.recv_timeout(std::time::Duration::from_secs(60)).expect(request);
            let quick = publisher.release(&prefix, &[&quick, "--add"]);
            resume.send(()).unwrap();
            quick.ok();
            slow.join().unwrap()
        });
        publisher.bucket.before(|_, _| Fate::Passed);
        let names =
            || publisher.poll(&prefix).unwrap().entries().into_iter().map(|entry| entry.name);
        assert_eq!(overtaken.code, Some(1), "{request}: {}", overtaken.stderr);
        assert!(names().any(|name| name.ends_with("quick")), "{request}");
        publisher.release(&prefix, &[&slow, "--add"]).ok();
        assert_eq!(names().count(), 3, "{request}");
    }
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_publisher_who_takes_a_slow_one_for_killed_leaves_no_feed_that_would_undo_its_release() {
    let publisher = Publisher::new();
    publisher.release("slow", &[&publisher.package("1.0", CPU, 10)]).ok();
    let next = publisher.package("2.0", CPU, 10);
    let added = publisher.package("1.0", "linux-x86_64-cpu-more", 10);
    let (arrive, arrived) = mpsc::channel();
    publisher.bucket.before(move |_, request| {
        if request.method == "PUT" && request.path.ends_with("latest.json") {
            let (resume, resumed) = mpsc::channel::<()>();
            let _ = arrive.send(resume);
            let _ = resumed.recv();
        }
        Fate::Passed
    });
    std::thread::scope(|scope| {
        let wait = || arrived.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        let slow = scope.spawn(|| publisher.release("slow", &[&next]));
        let slow_is_held = wait();
        let other = scope.spawn(|| publisher.release("slow", &[&added, "--add"]));
        let other_is_held = wait();
        publisher.bucket.before(|_, _| Fate::Passed);
        drop(slow_is_held);
        let slow = slow.join().unwrap();
        drop(other_is_held);
        slow.ok();
        other.join().unwrap().fails(&["has changed"]);
    });
    publisher.release("slow", &["--renew"]).ok();
    assert_eq!(publisher.poll("slow").unwrap().version.as_deref(), Some("2.0"));
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_bucket_gets_every_check_and_a_wrong_setting_is_named() {
    let publisher = Publisher::new();
    let Publisher { shop, bucket } = &publisher;
    let archive = publisher.package("1.0", CPU, 10);
    publisher
        .release("checks", &[&archive, "--dry-run"])
        .ok()
        .shows(&["would write s3://site/checks/latest.json"]);
    assert!(bucket.files("checks").is_empty());
    let published = publisher.release("checks", &[&archive]).ok();
    assert!(!published.stderr.contains("warning"), "{}", published.stderr);

    let unsound = shop.package("1.1", "linux-x86_64-hip-amd", "gfx1030", |_, _| {});
    publisher.release("checks", &[&unsound]).fails(&["--allow-findings"]);
    publisher.release("checks", &[&unsound, "--allow-findings"]).fails(&["would drop cpu"]);
    publisher.release("checks", &[&publisher.package("0.9", CPU, 10)]).fails(&["older than"]);
    publisher.release("checks", &[&publisher.package("1.0", CPU, 20)]).fails(&["other bytes"]);
    let renew =
        |to: &str, key: &str| shop.fatship(&["release", "--renew", "--to", to, "--key", key]);
    shop.output(&mut renew("s3://site/checks", "b/fatship.key")).fails(&["is signed by key"]);
    shop.output(&mut renew("s3://absent/checks", "a/fatship.key"))
        .fails(&["NoSuchBucket", "create the bucket"]);
    shop.output(&mut renew("s3://user:word@site", "a/fatship.key"))
        .fails(&["write s3://BUCKET/PREFIX"]);
    shop.output(renew("s3://site/checks", "a/fatship.key").env("AWS_SECRET_ACCESS_KEY", "other"))
        .fails(&["403", "check AWS_ACCESS_KEY_ID"]);

    // The steps on their own: the second needs no key.
    let archive = publisher.package("1.1", CPU, 10);
    let to = ["--to", "s3://site/checks"];
    shop.run(
        &[&["feed", &archive, "--key", "a/fatship.key", "--channel", "nightly"], &to[..]].concat(),
    )
    .ok();
    shop.run(&[&["publish"], &to[..]].concat()).ok();
    assert_eq!(offered(shop, &bucket.url("checks"), "nightly"), "1.1");

    bucket.before(|_, request| {
        let is_conditional = !request.header("if-none-match").is_empty();
        if is_conditional { Fate::Refused(501) } else { Fate::Passed }
    });
    publisher.release("checks", &[&archive]).ok().says(&["no conditional writes"]);
    assert_eq!(offered(shop, &bucket.url("checks"), "stable"), "1.1");
}

#[test]
#[ignore = "slow: .ci/long runs it"]
fn uploading_1_5_gb_stays_under_128_mb() {
    const SIZE: usize = 1_500_000_000;
    let publisher = Publisher::new();
    let archive = publisher.package("1.0", CPU, SIZE);
    let mut timed = publisher.shop.command("/usr/bin/time");
    timed.args([
        "--format=%M",
        "--output=peak",
        env!("CARGO_BIN_EXE_fatship"),
        "release",
        &archive,
    ]);
    timed.args(["--to", "s3://site/large", "--key", "a/fatship.key"]);
    Run::from(timed.output().unwrap()).ok();

    let kib: u64 = publisher.shop.read("peak").trim().parse().unwrap();
    println!("peak: {kib} KiB");
    assert!(kib < 125_000, "{kib} KiB");
    assert!(publisher.poll("large").unwrap().entries()[0].size > SIZE as u64);
    publisher.shop.run(&["verify", "--key", "a/fatship.pub", &publisher.bucket.url("large")]).ok();
}
