//! Zip, tar and tar.gz.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus {
    fatship_fatbin_fuzz::read_if(
        data.starts_with(b"PK") || data.starts_with(b"\x1f\x8b") || data.get(257) == Some(&b'u'),
        data,
    )
});
