//! The settings of a package's CMake build that are known before any compiler is found.

use std::collections::BTreeMap;

use fatship_gpu::arch_lists;
use serde::Serialize;

use crate::matrix::source::Source;
use crate::matrix::{At, Files};

#[derive(Default, Serialize)]
pub struct CmakePlan<'a> {
    /// Cache variables. `{compiler}` and `{matrix}` are still to be filled in.
    pub defines: BTreeMap<String, String>,
    /// If there are none, the project's default ones are built.
    #[serde(serialize_with = "values")]
    pub targets: Vec<At<String>>,
    /// If there are none, what the project installs is shipped.
    #[serde(skip)]
    pub files: Vec<&'a Files>,
    #[serde(skip)]
    pub inputs: BTreeMap<&'a str, &'a Source>,
    #[serde(skip)]
    pub folder: Option<&'a At<String>>,
}

impl CmakePlan<'_> {
    pub fn has_toolchain_file(&self) -> bool {
        self.defines.contains_key("CMAKE_TOOLCHAIN_FILE")
    }

    /// Whether the matrix chooses a C or C++ compiler other than the GPU's.
    pub fn names_host_compiler(&self) -> bool {
        let mut named = ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER"]
            .iter()
            .filter_map(|name| self.defines.get(*name));
        named.any(|compiler| compiler != "{compiler}")
    }

    /// Whether the user's matrix sets this variable, as opposed to fatship setting it for every project.
    pub fn is_set_by_matrix(&self, name: &str) -> bool {
        let is_standard = ["CMAKE_", "FATSHIP_", "CUDA_TOOLKIT_ROOT_DIR"]
            .iter()
            .any(|start| name.starts_with(start))
            || arch_lists::HIP_VARIABLES.contains(&name);
        self.defines.contains_key(name) && !is_standard
    }
}

pub(super) fn values<S: serde::Serializer>(list: &[At<String>], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(list.iter().map(|item| &item.value))
}
