//! Hosts that answer a request for a range badly.

use std::fs;

use super::Shop;
use super::server::{Fault, Server};

const BAD_HOSTS: [Fault; 15] = [
    Fault::DropsRanges,
    Fault::RefusesRanges(500),
    Fault::RefusesRanges(503),
    Fault::RefusesRanges(501),
    Fault::RefusesRanges(416),
    Fault::RefusesRanges(403),
    Fault::FixesRanges(0, 0),
    Fault::FixesRanges(0, 1000),
    Fault::FixesRanges(0, 5000),
    Fault::CutsRanges,
    Fault::CallsRangesWhole,
    Fault::PageForRanges,
    Fault::ShiftsRanges(-300),
    Fault::ShiftsRanges(300),
    Fault::MislabelsRanges,
];

#[test]
fn a_partial_download_is_finished_whatever_the_host_does_with_a_range() {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    shop.release_cpu("1.0.0", 20_000, 10);
    let size = shop.published().metadata().unwrap().len();
    for fault in BAD_HOSTS {
        server.fail(Fault::Cut(1000), ".zip");
        shop.install(&server.url).fails(&["broke off"]);
        server.fail(fault, ".zip");
        let installed = shop.install(&server.url).ok().json();
        assert_eq!(shop.running(), "1.0.0", "{fault:?}");
        if fault == Fault::ShiftsRanges(-300) {
            assert_eq!(installed["downloaded_bytes"], size - 700);
        }
        fs::remove_dir_all(shop.dir.join("root")).unwrap();
    }
}

#[test]
fn a_partial_download_outlasts_a_host_that_sends_less_or_a_page() {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    shop.release_cpu("1.0.0", 20_000, 10);
    server.fail(Fault::Cut(1000), ".zip");
    shop.install(&server.url).fails(&["broke off"]);
    server.fail(Fault::Cut(0), ".zip");
    shop.install(&server.url).fails(&["broke off"]);
    server.fail(Fault::Page, ".zip");
    shop.install(&server.url).fails(&["ends after"]);
    server.fail(Fault::None, ".zip");
    let size = shop.published().metadata().unwrap().len();
    assert_eq!(shop.install(&server.url).ok().json()["downloaded_bytes"], size - 1000);
}

#[test]
fn an_update_takes_the_whole_archive_from_such_a_host() {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    shop.release_cpu("1.0.0", 100_000, 10).install(&server.url).ok();
    shop.copy("root", "before");
    shop.release_cpu("2.0.0", 100_000, 10);
    for fault in BAD_HOSTS {
        shop.copy("before", "root");
        server.fail(fault, ".zip");
        shop.install(&server.url).ok();
        assert_eq!(shop.running(), "2.0.0", "{fault:?}");
    }
}
