//! The support page names the command that builds its product.

use super::Shop;

#[test]
fn another_products_support_page_never_mentions_cargo_xtask() {
    let shop = Shop::new();
    shop.release_all("1.0.0", &[("linux-x86_64-hip-rdna2", "gfx1030")]);
    shop.run(&["support", "--feed", "site", "--key", "a/fatship.pub"]).ok();
    for page in [shop.read("support.md"), shop.read("support.html")] {
        assert!(page.contains("fatship build --arch gfx1032") && !page.contains("xtask"), "{page}");
    }
}
