//! ELF, PE and COFF files and static archives, with all that their sections hold.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus {
    fatship_fatbin_fuzz::read_if(
        [&b"\x7fELF"[..], b"MZ", b"!<", b"\x64\x86", b"\0\0"].iter().any(|m| data.starts_with(m)),
        data,
    )
});
