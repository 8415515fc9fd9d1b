//! What the bundler finds on the build machine.

use std::fs;

use fatship_gpu::Platform;
use fatship_packaging::build::find_library;

#[test]
fn the_newest_library_is_found_by_number() {
    let dir = tempfile::tempdir().unwrap();
    for name in ["libcufft.so.9", "libcufft.so.11", "libcufft.so.10"] {
        fs::write(dir.path().join(name), "").unwrap();
    }
    let found = find_library(&[dir.path().into()], Platform::LinuxX86_64, "cufft");
    assert_eq!(found, Some(dir.path().join("libcufft.so.11")));
}

#[cfg(unix)]
#[test]
fn each_link_out_of_a_folder_is_named_once() {
    use fatship_packaging::build::{Bundle, Claims};
    let dir = tempfile::tempdir().unwrap();
    let at = |path: &str| dir.path().canonicalize().unwrap().join(path);
    for file in ["real/own", "secret", "models/a", "models/b"] {
        fs::create_dir_all(at(file).parent().unwrap()).unwrap();
        fs::write(at(file), "").unwrap();
    }
    for (link, target) in
        [("out", "real"), ("out/alias", "own"), ("out/key", "../secret"), ("out/data", "../models")]
    {
        std::os::unix::fs::symlink(target, at(link)).unwrap();
    }
    let catalog = fatship_gpu::Catalog::builtin();
    let mut bundle = Bundle::new(Platform::LinuxX86_64, Claims::default(), &[], catalog);
    assert_eq!(bundle.add("", &at("out"), false).unwrap(), 5);
    assert_eq!(
        Vec::from_iter(bundle.links_out_of(&at("out"))),
        [(at("out/data"), at("models")), (at("out/key"), at("secret"))]
    );
}
