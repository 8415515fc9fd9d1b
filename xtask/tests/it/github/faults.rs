//! GitHub fails, and publishers race.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::time::{Duration, Instant};

use super::Hub;
use super::standin::{Fault, GitHub};
use crate::harness::Run;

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

/// Runs `work` while a client polls, and gives the sequences that it saw. Each poll must succeed.
fn while_polling(hub: &Hub, work: impl FnOnce()) -> Vec<u64> {
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let client = scope.spawn(|| {
            let mut seen = Vec::new();
            loop {
                let last = stop.load(Ordering::SeqCst);
                seen.push(hub.poll().unwrap().sequence);
                if last {
                    seen.dedup();
                    return seen;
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

fn fail_each_request_in_turn(fault: Fault, extra: &[&str], version: &str) {
    let hub = Hub::new();
    hub.release(&[&hub.cpu("1.0.0", "cpu")]).ok();
    let archives = [hub.cpu(version, "one"), hub.cpu(version, "two")];
    let args = [&["--retries", "0", &archives[0], &archives[1]], extra].concat();
    let outcome = |hub: &Hub| {
        let feed = hub.poll().unwrap();
        (hub.names(), hub.github.state().releases.len(), feed.sequence, feed.entries())
    };
    let start = hub.github.state().clone();
    hub.github.requests();
    hub.release(&args).ok();
    let (expected, count) = (outcome(&hub), hub.github.requests().len());
    assert!(count > 25, "{count}");

    for failing in 0..count {
        *hub.github.state() = start.clone();
        hub.github.before(move |index, _| (index == failing).then_some(fault));
        let seen = while_polling(&hub, || {
            hub.release(&args).fails(&["run the same command again"]);
            hub.release(&args).ok();
        });
        let requests = hub.github.requests();
        assert_eq!(seen, [1, 2], "{}", requests[failing]);
        assert_eq!(outcome(&hub), expected, "{}", requests[failing]);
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
fn any_request_may_be_refused_and_a_rerun_ends_in_the_same_release() {
    fail_each_request_in_turn(Fault::Refused, &[], "1.1.0");
}

#[test]
fn any_answer_may_be_lost_and_a_rerun_ends_in_the_same_addition() {
    fail_each_request_in_turn(Fault::Unanswered, &["--add"], "1.0.0");
}

#[test]
fn pitfall_28_an_upload_that_is_stored_but_answered_with_502_is_not_sent_again() {
    let hub = Hub::new();
    hub.release(&[&hub.cpu("1.0.0", "cpu")]).ok();
    ["one", "two", "three"].iter().for_each(|variant| drop(hub.cpu("1.1.0", variant)));
    fail_once(&hub.github, "three.zip", Fault::DoneButFailed);
    hub.release(&["--retries", "0", "packages/1.1.0"]).fails(&["502"]);
    assert_eq!(hub.names().into_keys().collect::<Vec<_>>(), ["feed-1", "v1.0.0"]);
    assert_eq!(hub.listed(), ["cpu-cpu"]);

    let shown = hub.release(&["--dry-run", "packages/1.1.0"]).ok().stdout;
    assert!(
        shown.contains("would continue the draft v1.1.0") && !shown.contains("three.zip ("),
        "{shown}"
    );
    hub.writes();
    hub.release(&["packages/1.1.0"]).ok();
    let archives: Vec<String> =
        hub.writes().into_iter().filter(|line| line.ends_with(".zip")).collect();
    assert!(archives.len() == 1 && archives[0].ends_with("two.zip"), "{archives:?}");
    assert_eq!(hub.listed(), ["cpu-one", "cpu-three", "cpu-two"]);
}

#[test]
fn pitfall_28_two_publishers_cannot_lose_each_others_packages() {
    let hub = Hub::new();
    hub.release(&[&hub.cpu("1.0.0", "cpu")]).ok();
    let archives = [hub.cpu("1.0.0", "one"), hub.cpu("1.0.0", "two")];
    // Both have made every check before either publishes anything.
    let (barrier, waiting) = (Barrier::new(2), Mutex::new(0));
    hub.github.before(move |_, line| {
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
    while_polling(&hub, || {
        let runs = std::thread::scope(|scope| {
            archives
                .each_ref()
                .map(|archive| scope.spawn(|| hub.release(&["--add", archive])))
                .map(|run| run.join().unwrap())
        });
        let mut lost: Vec<(Run, &String)> =
            runs.into_iter().zip(&archives).filter(|(run, _)| run.code != Some(0)).collect();
        assert_eq!(lost.len(), 1);
        let (run, archive) = lost.remove(0);
        run.fails(&["someone else has published feed-2"]);
        hub.writes();
        hub.release(&["--add", archive]).ok();
        assert!(hub.writes().iter().all(|line| !line.contains(".zip")));
    });
    let mut listed = hub.listed();
    listed.sort();
    assert_eq!(listed, ["cpu-cpu", "cpu-one", "cpu-two"]);
    assert!(hub.github.state().releases.iter().all(|release| !release.draft));
}

#[test]
fn passing_faults_are_got_over_in_one_run() {
    for (text, fault) in [
        ("POST /repos/acme/demo/releases", Fault::DoneButFailed),
        ("cpu.zip", Fault::Refused),
        ("cpu.zip", Fault::Garbled),
        ("cpu.zip.minisig", Fault::Garbled),
        ("cpu.zip", Fault::Silent),
        ("PATCH", Fault::Unanswered),
    ] {
        let hub = Hub::new();
        fail_once(&hub.github, text, fault);
        hub.release(&["--stall", "2", &hub.cpu("1.0.0", "cpu")]).ok().says(&["trying again"]);
        assert_eq!(hub.github.state().releases.len(), 2, "{fault:?}");
        hub.install().ok();
    }
}

#[test]
fn rate_limits_are_obeyed() {
    for fault in [Fault::Throttled, Fault::Exhausted(1)] {
        let hub = Hub::new();
        let times = Arc::new(Mutex::new(Vec::new()));
        let noted = times.clone();
        hub.github.before(move |_, line| {
            let mut times = noted.lock().unwrap();
            times.extend(line.ends_with(".zip").then(Instant::now));
            (line.ends_with(".zip") && times.len() == 1).then_some(fault)
        });
        hub.release(&["--retries", "0", &hub.cpu("1.0.0", "cpu")])
            .ok()
            .says(&["for GitHub's rate limit"]);
        let times = times.lock().unwrap();
        assert!(times[1] - times[0] >= Duration::from_secs(1));
        hub.install().ok();
    }
    let hub = Hub::new();
    fail_once(&hub.github, "POST", Fault::Exhausted(2970));
    hub.release(&[&hub.cpu("1.0.0", "cpu")])
        .fails(&["rate limit is used up", "again in 50 minutes"]);
}

#[test]
fn a_deleted_release_is_noticed() {
    let hub = Hub::new();
    let archive = hub.cpu("1.0.0", "cpu");
    hub.release(&[&archive]).ok();
    hub.github.state().releases.remove(0);
    hub.release(&["--renew", "--retries", "0"]).fails(&[
        "clients cannot use it",
        "linux-x86_64-cpu-cpu",
        "404",
    ]);
    hub.github.state().releases.clear();
    hub.release(&[&archive]).fails(&["v1.0.0 belongs to an immutable release", "new version"]);
}
