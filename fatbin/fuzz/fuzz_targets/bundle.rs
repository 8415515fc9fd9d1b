//! Offload bundles, plain and compressed.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus {
    fatship_fatbin_fuzz::read_if(
        data.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") || data.starts_with(b"CCOB"),
        data,
    )
});
