//! Advice names the command that builds the product that it is about.

use fatship_updater::{Pc, Platform};

use crate::shop::Shop;

#[test]
fn only_the_users_of_fatships_own_engine_are_told_about_cargo_xtask() {
    for (product, command) in [("whisper", "fatship"), ("fatship-engine", "cargo xtask")] {
        let shop = Shop::new();
        let package =
            shop.package("1.0.0", &["gfx1030"], |manifest| manifest.product.name = product.into());
        shop.publish(|draft| draft.release(&[package], false));
        let pc = Pc::described(Platform::host().unwrap(), &["RX 7600"]).unwrap();
        let advice = shop.updater().pick(&pc).unwrap().advice.join("\n");
        assert!(advice.ends_with(&format!("run `{command} build --arch gfx1102`.")), "{advice}");
    }
}
