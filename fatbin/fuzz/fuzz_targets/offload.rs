//! LLVM offload binaries and bitcode.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus {
    fatship_fatbin_fuzz::read_if(
        data.starts_with(b"\x10\xff\x10\xad") || data.starts_with(b"BC"),
        data,
    )
});
