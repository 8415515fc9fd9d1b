//! The temporary files that killed writers leave.

use std::fs;

use fatship_packaging::atomic;

#[test]
fn a_write_removes_an_abandoned_temporary_file_but_no_open_one_and_none_of_the_users() {
    let dir = tempfile::tempdir().unwrap();
    let open = atomic::temporary(dir.path()).unwrap();
    let abandoned = dir.path().join(".fatship-tmpKilled");
    let mine = dir.path().join(".fatship-tmp.notes");
    fs::write(&abandoned, "half").unwrap();
    fs::write(&mine, "precious").unwrap();
    atomic::write(&dir.path().join("file"), b"whole").unwrap();
    assert!(open.path().exists() && mine.exists() && !abandoned.exists());
}
