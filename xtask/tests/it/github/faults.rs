//! GitHub fails, and publishers race.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::time::{Duration, Instant};

use super::standin::{Fault, GitHub};
use super::{Publisher, poll};
use crate::harness::Run;
use crate::shipping::Shop;

/// Fails the first request that has this in it.
fn fail_once(github: &GitHub, text: &'static str, fault: Fault) {
    let done = AtomicBool::new(false);
    github.before(move |_, line| {
        (line.contains(text) && !done.swap(true, Ordering::SeqCst)).then_some(fault)
    });
}

/// Sets its flag when dropped, so that a failed assertion ends the other thread too.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// Runs `work` while a client polls. Each poll must succeed.
fn while_polling(publisher: &Publisher, work: impl FnOnce()) {
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let client = scope.spawn(|| {
            loop {
                let last = stop.load(Ordering::SeqCst);
                publisher.poll().unwrap();
                if last {
                    return;
                }
                std::thread::sleep(Duration::from_millis(10));
            }
        });
        let guard = Stop(&stop);
        work();
        drop(guard);
        client.join().unwrap()
    })
}

/// All that GitHub shows to a client: the latest release's tag, and the published assets.
type PublicState = (Option<String>, BTreeMap<String, BTreeMap<String, Vec<u8>>>);

/// A client that fetches the feed once in each state that GitHub shows to it.
struct Observer {
    github: GitHub,
    key: PathBuf,
    last_state: Option<PublicState>,
    /// From each poll, the feed's sequence or the error.
    seen: Vec<Result<u64, String>>,
}

impl Observer {
    fn new(publisher: &Publisher) -> Self {
        let key = publisher.dir.join("a/fatship.pub");
        Self { github: publisher.github.clone(), key, last_state: None, seen: Vec::new() }
    }

    fn poll_if_changed(&mut self) {
        let latest = self.github.state().latest.clone();
        let state = Some((latest, self.github.published()));
        if state != self.last_state {
            self.last_state = state;
            let feed = poll(&self.github, &self.key);
            self.seen.push(feed.map(|feed| feed.sequence).map_err(|error| error.to_string()));
            self.seen.dedup();
        }
    }
}

/// Spares each run the reading of the system's certificates, which plain HTTP does not need.
///
/// The HTTP client wants at least one. Nobody has this one's key.
fn with_one_root_certificate(publisher: Publisher) -> Publisher {
    const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----
MIIBNjCB6aADAgECAhQoYGO93wgqE7ZdXQHgRUDzSYZa7jAFBgMrZXAwETEPMA0G
A1UEAwwGdW51c2VkMB4XDTI2MTIyOTExMTcxM1oXDTI2MTIzMDExMTcxM1owETEP
MA0GA1UEAwwGdW51c2VkMCowBQYDK2VwAyEA4tVSTjy2lDBGqhIrpOfB7ryDxVCC
qaDRxVcYV8rcgNWjUzBRMB0GA1UdDgQWBBQr1yMspAm5M5fl9x1KjlI56CTm1TAf
BgNVHSMEGDAWgBQr1yMspAm5M5fl9x1KjlI56CTm1TAPBgNVHRMBAf8EBTADAQH/
MAUGAytlcANBABUl3PUXwf6sBBT0LXhVJ6cL3WkbTvT8Lsy+Kmj0yRrLV6zFfmfT
Zra6IFj2cxYJhTAGdD6YB5/WZEkRqK5a1AU=
-----END CERTIFICATE-----
";
    publisher.write("roots.pem", CERTIFICATE);
    let Publisher { shop: Shop(project), github } = publisher;
    let project = project.env("SSL_CERT_FILE", "roots.pem").env("SSL_CERT_DIR", "");
    Publisher { shop: Shop(project), github }
}

fn fail_each_request_in_turn(fault: Fault, extra: &[&str], version: &str) {
    let publisher = with_one_root_certificate(Publisher::new());
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    let archives = [publisher.cpu(version, "one"), publisher.cpu(version, "two")];
    let args = [&["--retries", "0", &archives[0], &archives[1]], extra].concat();
    let outcome = |publisher: &Publisher| {
        let feed = publisher.poll().unwrap();
        (publisher.names(), publisher.github.state().releases.len(), feed.sequence, feed.entries())
    };
    let start = publisher.github.state().clone();
    publisher.github.requests();
    publisher.release(&args).ok();
    let (expected, count) = (outcome(&publisher), publisher.github.requests().len());
    assert!(count > 25, "{count}");

    for failing in 0..count {
        *publisher.github.state() = start.clone();
        // Only a request changes GitHub, so looking before each one and at the end misses no state.
        let observer = Arc::new(Mutex::new(Observer::new(&publisher)));
        let in_hook = observer.clone();
        publisher.github.before(move |index, _| {
            in_hook.lock().unwrap().poll_if_changed();
            (index == failing).then_some(fault)
        });
        publisher.release(&args).fails(&["run the same command again"]);
        publisher.release(&args).ok();
        let mut observer = observer.lock().unwrap();
        observer.poll_if_changed();
        let requests = publisher.github.requests();
        assert_eq!(observer.seen, [Ok(1), Ok(2)], "{}", requests[failing]);
        assert_eq!(outcome(&publisher), expected, "{}", requests[failing]);
        // Only an upload that did not arrive is repeated.
        let is_archive = |line: &&String| line.starts_with("POST") && line.ends_with(".zip");
        let lost = fault == Fault::Refused && is_archive(&&requests[failing]);
        assert_eq!(
            requests.iter().filter(is_archive).count(),
            2 + usize::from(lost),
            "{requests:#?}"
        );
    }
}

#[test]
#[ignore = "slow: releases twice for each request"]
fn any_request_may_be_refused_and_a_rerun_ends_in_the_same_release() {
    fail_each_request_in_turn(Fault::Refused, &[], "1.1.0");
}

#[test]
#[ignore = "slow: releases twice for each request"]
fn any_answer_may_be_lost_and_a_rerun_ends_in_the_same_addition() {
    fail_each_request_in_turn(Fault::Unanswered, &["--add"], "1.0.0");
}

#[test]
fn an_upload_that_is_stored_but_answered_with_502_is_not_sent_again() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    ["one", "two", "three"].iter().for_each(|variant| drop(publisher.cpu("1.1.0", variant)));
    fail_once(&publisher.github, "three.zip", Fault::DoneButFailed);
    publisher.release(&["--retries", "0", "packages/1.1.0"]).fails(&["502"]);
    assert_eq!(publisher.names().into_keys().collect::<Vec<_>>(), ["feed-1", "v1.0.0"]);
    assert_eq!(publisher.listed(), ["cpu-cpu"]);

    let shown = publisher.release(&["--dry-run", "packages/1.1.0"]).ok().stdout;
    assert!(
        shown.contains("would continue the draft v1.1.0") && !shown.contains("three.zip ("),
        "{shown}"
    );
    publisher.writes();
    publisher.release(&["packages/1.1.0"]).ok();
    let archives: Vec<String> =
        publisher.writes().into_iter().filter(|line| line.ends_with(".zip")).collect();
    assert!(archives.len() == 1 && archives[0].ends_with("two.zip"), "{archives:?}");
    assert_eq!(publisher.listed(), ["cpu-one", "cpu-three", "cpu-two"]);
}

#[test]
fn two_publishers_cannot_lose_each_others_packages() {
    let publisher = Publisher::new();
    publisher.release(&[&publisher.cpu("1.0.0", "cpu")]).ok();
    let archives = [publisher.cpu("1.0.0", "one"), publisher.cpu("1.0.0", "two")];
    // Both have made every check before either publishes anything.
    let (barrier, waiting) = (Barrier::new(2), Mutex::new(0));
    publisher.github.before(move |_, line| {
        let is_early = || {
            let mut waiting = waiting.lock().unwrap();
            *waiting += 1;
            *waiting <= 2
        };
        if line.starts_with("PATCH") && is_early() {
            barrier.wait();
        }
        None
    });
    while_polling(&publisher, || {
        let runs = std::thread::scope(|scope| {
            archives
                .each_ref()
                .map(|archive| scope.spawn(|| publisher.release(&["--add", archive])))
                .map(|run| run.join().unwrap())
        });
        let mut lost: Vec<(Run, &String)> =
            runs.into_iter().zip(&archives).filter(|(run, _)| run.code != Some(0)).collect();
        assert_eq!(lost.len(), 1);
        let (run, archive) = lost.remove(0);
        run.fails(&["someone else has published feed-2"]);
        publisher.writes();
        publisher.release(&["--add", archive]).ok();
        assert!(publisher.writes().iter().all(|line| !line.contains(".zip")));
    });
    let mut listed = publisher.listed();
    listed.sort();
    assert_eq!(listed, ["cpu-cpu", "cpu-one", "cpu-two"]);
    assert!(publisher.github.state().releases.iter().all(|release| !release.draft));
}

#[test]
fn transient_faults_are_retried_in_one_run() {
    for (text, fault) in [
        ("POST /repos/acme/demo/releases", Fault::DoneButFailed),
        ("cpu.zip", Fault::Refused),
        ("cpu.zip", Fault::Garbled),
        ("cpu.zip.minisig", Fault::Garbled),
        ("cpu.zip", Fault::Silent),
        ("PATCH", Fault::Unanswered),
    ] {
        let publisher = Publisher::new();
        fail_once(&publisher.github, text, fault);
        publisher
            .release(&["--stall", "2", &publisher.cpu("1.0.0", "cpu")])
            .ok()
            .says(&["trying again"]);
        assert_eq!(publisher.github.state().releases.len(), 2, "{fault:?}");
        publisher.install().ok();
    }
}

#[test]
fn rate_limits_are_obeyed() {
    for fault in [Fault::Throttled, Fault::Exhausted(1)] {
        let publisher = Publisher::new();
        let times = Arc::new(Mutex::new(Vec::new()));
        let noted = times.clone();
        publisher.github.before(move |_, line| {
            let mut times = noted.lock().unwrap();
            times.extend(line.ends_with(".zip").then(Instant::now));
            (line.ends_with(".zip") && times.len() == 1).then_some(fault)
        });
        publisher
            .release(&["--retries", "0", &publisher.cpu("1.0.0", "cpu")])
            .ok()
            .says(&["for GitHub's rate limit"]);
        let times = times.lock().unwrap();
        assert!(times[1] - times[0] >= Duration::from_secs(1));
        publisher.install().ok();
    }
    let publisher = Publisher::new();
    fail_once(&publisher.github, "POST", Fault::Exhausted(2970));
    publisher
        .release(&[&publisher.cpu("1.0.0", "cpu")])
        .fails(&["rate limit is used up", "again in 50 minutes"]);
}

#[test]
fn a_deleted_release_is_noticed() {
    let publisher = Publisher::new();
    let archive = publisher.cpu("1.0.0", "cpu");
    publisher.release(&[&archive]).ok();
    publisher.github.state().releases.remove(0);
    publisher.release(&["--renew", "--retries", "0"]).fails(&[
        "clients cannot use it",
        "linux-x86_64-cpu-cpu",
        "404",
    ]);
    publisher.github.state().releases.clear();
    publisher
        .release(&[&archive])
        .fails(&["v1.0.0 belongs to an immutable release", "new version"]);
}
