//! Installing, updating and rolling back.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use fatship_updater::{Pc, PublicKey, Timestamp, Updater};

use super::server::{Fault, Server};
use super::{CPU, Shop, noise};
use crate::harness::{Run, build_own};
use crate::standin::{Fault as Gpu, RX_6600, RX_7800_XT, RYZEN_IGPU, StandIn};

fn updater(shop: &Shop) -> Updater {
    let key = PublicKey::load(&shop.dir.join("a/fatship.pub")).unwrap();
    let mut updater =
        Updater::new(shop.dir.join("site").to_str().unwrap(), [key], shop.dir.join("root"));
    updater.wish.backend = Some(fatship_gpu::Backend::Cpu);
    updater
}

fn no_gpu() -> Pc {
    Pc::described(fatship_gpu::Platform::host().unwrap(), &[""; 0]).unwrap()
}

#[test]
fn a_failing_engine_is_not_installed_and_a_withdrawal_goes_back() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0", 10, 10).install("site").ok();
    let broken = shop.package("1.5.0", CPU, "", |_, stage| {
        fs::write(stage.dir().join("engine"), "#!/bin/sh\nexit 0").unwrap()
    });
    shop.release(&[&broken]).ok();
    shop.install("site").fails(&["was not installed: its selftest failed"]);
    assert_eq!(shop.running(), "1.0.0");

    shop.release_cpu("2.0.0", 10, 10).install("site").ok();
    shop.copy("site", "older");
    shop.release(&["--withdraw", "1.5.0", "--reason", "does not start"]).ok();
    shop.release(&["--withdraw", "2.0.0", "--reason", "wrong results"]).ok();
    assert_eq!(
        shop.install("site").ok().json()["advice"],
        "Version 2.0.0 has been withdrawn: wrong results"
    );
    shop.install("older").fails(&["feed 3 is not newer than feed 5"]);
    assert_eq!(shop.running(), "1.0.0");
}

#[test]
fn an_expired_feed_or_no_network_never_stops_the_engine() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0", 10, 10);
    let end: Timestamp = shop.feed()["expires_at"].as_str().unwrap().parse().unwrap();
    let at = |time: Timestamp| {
        let mut updater = updater(&shop);
        updater.now = Some(time);
        updater.update(&no_gpu(), &mut |_| {}).map(drop).map_err(|error| error.to_string())
    };
    let late = end + Duration::from_secs(1);
    assert!(at(late).unwrap_err().contains(&format!("expired at {end}, and it is now {late}")));
    assert!(updater(&shop).root().current().unwrap().is_none());
    at(end).unwrap();
    assert!(at(late).is_err());
    shop.install("nowhere").fails(&["has no latest.json"]);
    assert_eq!(shop.running(), "1.0.0");

    let packages = shop.feed()["packages"].clone();
    fs::remove_dir_all(shop.dir.join("packages")).unwrap();
    shop.release(&["--renew", "--expires", "200"]).ok();
    assert_eq!((at(late), &shop.feed()["packages"]), (Ok(()), &packages));
    shop.release(&["--renew", "--expires", "3"]).ok();
    shop.run(&["verify", "--key", "a/fatship.pub", "site"]).ok().says(&["the feed expires at"]);
}

/// Changes one part in a hundred of a package of this size.
fn assert_small_change_is_small_download(total: usize) {
    let own = total / 100;
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    shop.release_cpu("1.0.0", total - own, own).install(&server.url).ok();
    let updated = shop.release_cpu("2.0.0", total - own, own).install(&server.url).ok().json();
    let (downloaded, size) =
        (updated["downloaded_bytes"].as_u64().unwrap(), shop.published().metadata().unwrap().len());
    println!("downloaded {downloaded} of {size} bytes");
    assert!(size > total as u64 && (own as u64..size / 20).contains(&downloaded), "{downloaded}");
    assert_eq!(shop.running(), "2.0.0");
}

#[test]
fn a_small_change_is_a_small_download() {
    assert_small_change_is_small_download(10_000_000);
}

#[test]
#[ignore = "slow: packs 200 MB twice"]
fn a_small_change_in_a_large_package_is_a_small_download() {
    assert_small_change_is_small_download(200_000_000);
}

#[test]
fn downloads_resume_retry_fall_back_and_go_through_a_proxy() {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    let size = || shop.published().metadata().unwrap().len();
    shop.release_cpu("1.0.0", 500_000, 1000);
    server.fail(Fault::Cut(1000), ".zip");
    shop.install(&server.url).fails(&["broke off"]);
    server.fail(Fault::Cut(200_000), ".zip");
    assert_eq!(shop.install(&server.url).ok().json()["downloaded_bytes"], size() - 1000);
    assert!(server.requests().iter().any(|request| request.ends_with(" 201000-")));

    shop.release_cpu("2.0.0", 500_000, 1000);
    server.fail(Fault::NoRanges, ".zip");
    assert_eq!(shop.install(&server.url).ok().json()["downloaded_bytes"], size());

    shop.release_cpu("3.0.0", 500_000, 1000);
    server.fail(Fault::BusyOnce, "feed-3.json");
    // Nothing is served at this address but through the proxy.
    let empty = Server::start(shop.dir.join("nothing"));
    let mut install = shop.fatship(&Shop::install_args(&empty.url, &["--backend", "cpu"]));
    Run::from(
        install
            .env("HTTP_PROXY", &server.url)
            .env_remove("NO_PROXY")
            .env_remove("no_proxy")
            .output()
            .unwrap(),
    )
    .ok();
    assert_eq!((shop.running().as_str(), empty.requests().len()), ("3.0.0", 0));
}

#[test]
#[ignore = "slow: installs over 200 times"]
fn killed_at_200_points_or_run_twice_at_once_it_leaves_a_working_engine() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0", 2_000_000, 300_000).install("site").ok();
    shop.release_cpu("2.0.0", 2_000_000, 300_000).copy("root", "start");
    let args = Shop::install_args("site", &["--backend", "cpu", "--gpu", "gfx1030"]);
    let start =
        || shop.fatship(&args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    // The span of the delays follows the length of a run, so that a tenth of them come after the switch.
    let (mut span, mut switched, mut midway) = (0.05, 0, 0);
    for (round, random) in noise("kills", 200).into_iter().enumerate() {
        shop.copy("start", "root");
        let mut install = start();
        std::thread::sleep(Duration::from_secs_f64(span * (0.3 + 0.7 * f64::from(random) / 255.0)));
        install.kill().unwrap();
        install.wait().unwrap();
        let new = shop.running() == "2.0.0";
        switched += usize::from(new);
        midway +=
            usize::from(!new && fs::read_dir(shop.dir.join("root/engines")).unwrap().count() > 1);
        span *= if new { 0.8 } else { 1.025 };
        if round % 10 == 0 {
            shop.run(&args).ok();
            assert_eq!(
                (
                    shop.running().as_str(),
                    fs::read_dir(shop.dir.join("root/engines")).unwrap().count()
                ),
                ("2.0.0", 2)
            );
        }
    }
    assert!(
        switched > 0 && midway > 0,
        "{switched} kills came after the switch, and {midway} during the work"
    );

    for _ in 0..10 {
        shop.copy("start", "root");
        let changed = [start(), start()].map(|install| {
            Run::from(install.wait_with_output().unwrap()).ok().json()["changed"] == true
        });
        assert!(changed[0] != changed[1]);
        assert_eq!(shop.running(), "2.0.0");
    }
}

#[test]
fn the_real_engine_is_tested_on_the_card_before_the_switch() {
    let shop = Shop::new();
    let built = build_own(&shop, &["--arch", "gfx1101"]);
    shop.release(&[built["packages"][0]["archive"].as_str().unwrap()]).ok();
    let install_on = |pc: StandIn| {
        let _ = fs::remove_dir_all(shop.dir.join("root"));
        let dir = tempfile::tempdir().unwrap();
        let mut install = shop.fatship(&Shop::install_args("site", &[]));
        Run::from(install.envs(pc.install(dir.path())).output().unwrap())
    };

    let pc = StandIn::new(&[RYZEN_IGPU, RX_7800_XT]);
    let installed = install_on(pc.clone()).ok().json();
    assert_eq!(installed["selftest"]["device"], "AMD Radeon RX 7800 XT");
    assert_eq!(installed["env"]["ROCR_VISIBLE_DEVICES"], "1");
    let installed = install_on(pc.clone().with_fault(Gpu::BlindBesideIntegrated)).ok().json();
    assert_eq!(installed["selftest"]["evidence"], "verified");
    install_on(pc.with_fault(Gpu::WrongResult)).fails(&["checks are wrong"]);
    install_on(StandIn::new(&[RX_7800_XT]).with_fault(Gpu::Blind)).fails(&["but HIP does not"]);
}

#[test]
fn a_bundled_runtime_that_sees_nothing_gives_way_to_the_systems() {
    let shop = Shop::new();
    let built = build_own(&shop, &["--arch", "gfx1032"]);
    let old = StandIn { version: (6, 1), ..StandIn::new(&[RX_6600]).with_fault(Gpu::Blind) };
    let archive = shop.package("1.0.0", "linux-x86_64-hip-rdna2", "gfx1032", |manifest, stage| {
        let mut real = fatship_packaging::Package::open(
            built["packages"][0]["archive"].as_str().unwrap().as_ref(),
        )
        .unwrap();
        real.unpack(stage.dir()).unwrap();
        fs::remove_file(stage.dir().join("manifest.json")).unwrap();
        (manifest.engine, manifest.components) =
            (real.manifest().engine.clone(), real.manifest().components.clone());
        manifest.policy.hip_runtime = Some(fatship_packaging::HipRuntime::Bundled);
        old.write_runtime(&stage.dir().join("lib"));
    });
    shop.release(&[&archive]).ok();
    let variables = StandIn::new(&[RX_6600]).install(&shop.dir.join("pc"));
    let project =
        variables.into_iter().fold(shop.0, |project, (name, value)| project.env(name, value));
    let advice = project.run(&Shop::install_args("site", &[])).ok().json()["advice"].to_string();
    assert!(
        advice.contains(
            "The bundled HIP runtime sees no card here, so the engine uses the system's, 6.4"
        ),
        "{advice}"
    );
}
