//! An arch on which a package does without a library.

use fatship_packaging::OptionalLibrary;
use serde_json::{Value, json};

use super::Shop;
use crate::bundle::{LINUX, engine_for};
use crate::harness::manifest;
use crate::sdk::{elf, prebuilt};

#[test]
fn an_arch_that_an_optional_library_lacks_is_shown_in_feed_pick_and_page() {
    let optional = "bundle: { optional: { rocblas: { rdna2: prompts are <b>slower } } }";
    let shop = Shop(prebuilt(LINUX, "gfx1030, gfx1032", optional));
    elf(&shop, "sdk/lib/librocblas.so.4", "", &[]);
    shop.write("sdk/lib/rocblas/library/lazy_gfx1030.dat", "x");
    engine_for(&shop, "gfx1030,gfx1032", &["sdk/lib/librocblas.so.4"]);
    shop.run(&["keygen", "--no-password", "--out", "a"]).ok();
    shop.release(&[]).ok().says(&["on gfx1032 it does without rocblas: prompts are"]);

    let gaps =
        json!([{ "library": "rocblas", "arch": "gfx1032", "reason": "prompts are <b>slower" }]);
    assert_eq!(shop.feed()["packages"][0]["gaps"], gaps);
    let picked = shop.pick(&["--gpu", "RX 6600"]).ok().json();
    assert_eq!(picked["gaps"], gaps);
    assert_eq!(picked["advice"], "On gfx1032 it does without rocblas: prompts are <b>slower");
    assert_eq!(shop.pick(&["--gpu", "RX 6800"]).ok().json()["gaps"], json!([]));

    shop.run(&["support", "--feed", "site", "--key", "a/fatship.pub"]).ok();
    let (markdown, html) = (shop.read("support.md"), shop.read("support.html"));
    let told: Vec<&str> = markdown.lines().filter(|row| row.contains("without rocblas")).collect();
    assert!(matches!(told[..], [row] if row.starts_with("| gfx1032")), "{markdown}");
    assert_eq!(html.matches("without rocblas").count(), 1);
    assert!(html.contains("prompts are &lt;b&gt;slower") && !markdown.contains(" <b>"));

    shop.write("sdk/lib/rocblas/library/lazy_gfx1032.dat", "x");
    assert_eq!(manifest(&shop.archive(&[]))["gaps"], Value::Null);
}

#[test]
fn the_support_page_lists_a_package_without_the_gap_first() {
    let shop = Shop::new();
    shop.package("1.0.0", "linux-x86_64-hip-exact", "gfx1030 gfx1032", |manifest, _| {
        let (library, reason) = ("rocblas".into(), "it has no data".into());
        manifest.gaps = vec![OptionalLibrary { library, arch: "gfx1032".parse().unwrap(), reason }];
    });
    shop.release_all("1.0.0", &[("linux-x86_64-hip-whole", "gfx10-3-generic")]);

    shop.run(&["support", "--feed", "site", "--key", "a/fatship.pub"]).ok();
    let page = shop.read("support.md");
    let row = page.lines().find(|row| row.starts_with("| gfx1032")).unwrap();
    assert!(row.find("hip-whole").unwrap() < row.find("hip-exact").unwrap(), "{row}");
}
