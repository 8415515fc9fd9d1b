//! Names the command that builds a product.

/// The product that fatship's own repository ships. Only there is fatship `cargo xtask`.
const OWN_PRODUCT: &str = "fatship-engine";

/// How fatship is started in a product's source folder.
pub fn fatship_command(product: &str) -> &'static str {
    if product == OWN_PRODUCT { "cargo xtask" } else { "fatship" }
}
