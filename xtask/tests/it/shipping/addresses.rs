//! The forms of a feed's address, and what is said when something else is there.

use std::fs;

use super::Shop;
use super::server::Server;

#[test]
fn what_stands_in_place_of_a_feeds_file_is_named() {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("served"));
    shop.release_cpu("1.0.0", 10, 10);
    let large_page = format!("\n<html>{}</html>", "Sign in. ".repeat(10_000));
    for (file, content, words) in [
        ("latest.json", &b"<!DOCTYPE html><title>Sign in</title>"[..], "is a web page; check"),
        ("latest.json", large_page.as_bytes(), "is a web page"),
        ("latest.json", b"\x1f\x8b\x08\0\0\0", "is compressed with gzip"),
        ("latest.json", b"", "is empty"),
        ("latest.json", b"Access denied", "it is not a JSON object"),
        ("feed-1.json", b"<?xml version=\"1.0\"?><Error/>", "is a web page"),
        ("feed-1.json", b"version https://git-lfs.github.com/spec/v1", "is a pointer of Git LFS"),
        ("feed-1.json.minisig", large_page.as_bytes(), "is a web page"),
    ] {
        shop.copy("site", "served");
        shop.write(&format!("served/{file}"), content);
        shop.install(&server.url).fails(&[file, words]);
    }
    shop.copy("site", "served");
    shop.write("served/latest.json", format!("\u{feff}{}", shop.read("site/latest.json")));
    shop.install(&server.url).ok();
}

#[test]
fn a_file_address_is_a_folder_and_any_other_scheme_is_refused_by_name() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0", 10, 10).copy("site", "my site");
    let dir = shop.dir.display();
    for address in
        [format!("file://{dir}/my%20site"), format!("FILE://localhost{dir}/site/latest.json")]
    {
        shop.install(&address).ok();
        shop.run(&["verify", "--key", "a/fatship.pub", &address]).ok();
    }
    for (address, scheme) in [("s3://bucket/site", "s3://"), ("file://site", "file://")] {
        let words = [&format!("cannot be read from this {scheme} address"), "https://"];
        shop.install(address).fails(&words);
    }
    let verify = |address| shop.run(&["verify", "--key", "a/fatship.pub", address]);
    verify("file://site").fails(&["cannot be read from this file:// address"]);
    verify("s3://bucket/site").fails(&["no credentials", "AWS_ACCESS_KEY_ID"]);
}

#[test]
fn verify_reads_a_feed_and_its_packages_from_a_server() {
    let shop = Shop::new();
    let server = Server::start(shop.dir.join("site"));
    shop.release_cpu("1.0.0", 10, 10);
    let verify = |address: &str| shop.run(&["verify", "--key", "a/fatship.pub", address]);
    assert_eq!(verify(&server.url).ok().stdout, verify("site/latest.json").ok().stdout);
    shop.run(&["verify", "--key", "a/fatship.pub", "site/latest.json", "--channel", "stable"]).ok();
    verify(&format!("{}/1.0.0/SHA256SUMS", server.url)).fails(&["the address of one file"]);
    fs::write(shop.published(), "other").unwrap();
    verify(&server.url).fails(&["cpu.zip does not have the hash that was signed"]);
}
