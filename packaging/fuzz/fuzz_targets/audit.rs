//! Audits any file: a program or library of each system, or an archive or wheel of them.
#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use fatship_gpu::{Backend, Catalog};
use fatship_packaging::Floors;
use fatship_packaging::build::{Repeated, audit};
use libfuzzer_sys::fuzz_target;

static INPUT: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("fatship-fuzz-{}", std::process::id())));

fuzz_target!(|data: &[u8]| {
    fs::write(&*INPUT, data).unwrap();
    let result = audit(&INPUT, Catalog::builtin(), |claims| {
        claims.backend.get_or_insert(Backend::Cpu);
        claims.policy.floors.glibc.get_or_insert_with(Floors::default_glibc);
    });
    fs::remove_file(&*INPUT).unwrap();
    let Ok(audit) = result else { return };
    assert!(audit.binaries <= audit.files);
    let groups = Repeated::group(&audit.findings);
    let grouped: usize = groups.iter().map(|group| 1 + group.other_files.len()).sum();
    assert_eq!(grouped, audit.findings.len());
});
