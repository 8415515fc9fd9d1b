//! CUDA fatbins, cubins and PTX.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus {
    fatship_fatbin_fuzz::read_if(
        data.starts_with(b"\x50\xed") || data.starts_with(b"/") || data.get(18) == Some(&190),
        data,
    )
});
