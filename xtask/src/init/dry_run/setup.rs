//! What a dry run is given besides the project's scripts.

use std::collections::BTreeMap;

use fatship_gpu::Backend;

use super::system::System;

/// Cache variables, as `-D` gives them.
pub type Defines = BTreeMap<String, String>;

/// The build that one run imitates.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setup {
    pub system: System,
    /// The backends whose SDKs the project finds if it looks.
    pub sdks: Vec<Backend>,
    pub defines: Defines,
}
