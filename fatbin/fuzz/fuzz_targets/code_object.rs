//! AMD code objects and their kernel metadata.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus {
    fatship_fatbin_fuzz::read_if(data.get(18..20) == Some(&[224, 0]), data)
});
