//! An app can match on a refusal, and show its problem and its fix apart.

use std::fs;

use fatship_gpu::{Catalog, Platform};
use fatship_packaging::build::{Bundle, Claims, Role, Stage};
use fatship_packaging::{Error, FileError, Manifest, text};

#[track_caller]
fn assert_fix(error: &Error, fix: &str) {
    assert_eq!(error.fix().as_deref(), Some(fix));
    assert!(!error.problem().contains(fix), "{}", error.problem());
    assert_eq!(error.to_string(), format!("{}; {fix}", error.problem()));
}

#[test]
fn the_bundler_says_which_library_is_missing_and_which_place_is_taken() {
    let dir = tempfile::tempdir().unwrap();
    let mut bundle =
        Bundle::new(Platform::WindowsX86_64, Claims::default(), &[], Catalog::builtin());

    let error = bundle.add_library("rocblas").unwrap_err();
    assert!(matches!(&error, Error::LibraryNotFound { name, .. } if name == "rocblas"));
    assert_fix(&error, "correct the name, or add its folder to `search`");

    for name in ["first", "second"] {
        fs::write(dir.path().join(name), name).unwrap();
    }
    bundle.add("data", &dir.path().join("first"), false).unwrap();
    let error = bundle.add("data", &dir.path().join("second"), false).unwrap_err();
    assert!(matches!(&error, Error::PlaceTaken { place, .. } if place == "data"));
    assert_fix(&error, "leave one out, or give it another place");
}

#[test]
fn a_reserved_name_and_a_folder_without_a_manifest_have_a_fix() {
    let dir = tempfile::tempdir().unwrap();
    let error = Stage::new(dir.path()).add("Manifest.json", Role::Data, &b""[..]).unwrap_err();
    assert!(matches!(error, Error::Member { .. }));
    assert_fix(&error, "rename yours");

    let error = Manifest::read(dir.path()).unwrap_err();
    assert!(matches!(error, Error::NotUnpacked { .. }));
    assert_fix(&error, "unpack the package and name that folder");
}

#[test]
fn a_refusal_inside_an_io_error_keeps_its_fix() {
    let dir = tempfile::tempdir().unwrap();
    let error = text::read(dir.path(), 1024).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::IsADirectory);
    assert!(matches!(FileError::inside(&error), Some(FileError::IsFolder { .. })));
    assert_fix(&error.into(), "name the file in it");
}
