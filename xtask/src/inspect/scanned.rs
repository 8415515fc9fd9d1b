//! One file that was read.

use fatship_fatbin::Scan;

/// A file that has device code, or points to some.
pub struct File {
    pub path: String,
    pub scan: Scan,
}
