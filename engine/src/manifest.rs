//! The part of a package's `manifest.json` that the engine needs.

use std::borrow::Cow;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

use fatship_gpu::{Arch, Backend, Catalog, DeclaredArch, Image};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const FILE: &str = "manifest.json";
const SCHEMA: u64 = 1;

#[derive(Debug, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub product: Product,
    pub backend: Backend,
    #[serde(default)]
    pub archs: Vec<Arch>,
    /// The images that every required fatbin has.
    #[serde(default)]
    pub images: Vec<Image>,
    #[serde(default)]
    declared_archs: Vec<DeclaredArch>,
    #[serde(default)]
    pub components: Vec<Component>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Product {
    pub name: String,
    pub version: String,
}

#[derive(Debug, Deserialize)]
pub struct Component {
    pub name: String,
    #[serde(default)]
    pub required: bool,
    #[serde(default)]
    pub fallback: Option<String>,
    #[serde(default)]
    pub fatbins: Vec<Fatbin>,
}

#[derive(Debug, Deserialize)]
pub struct Fatbin {
    /// Relative to the package's folder.
    pub path: PathBuf,
    #[serde(default)]
    pub images: Vec<Image>,
}

impl Manifest {
    /// The built-in catalog, with the archs that the package declares.
    pub fn catalog(&self) -> Cow<'static, Catalog> {
        Catalog::builtin().with_declared(&self.declared_archs)
    }

    /// The manifest in a folder, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct SchemaOnly {
            schema: u64,
        }

        let path = folder.join(FILE);
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(source) => return Err(Error::Read { path, source }),
        };
        let damaged = |problem: String| Error::Damaged { path: path.clone(), problem };
        // The schema is read alone first: a newer manifest may not parse as this one.
        let SchemaOnly { schema } =
            serde_json::from_slice(&bytes).map_err(|e| damaged(e.to_string()))?;
        if schema > SCHEMA {
            return Err(Error::Schema { path, schema, known: SCHEMA });
        }
        let manifest: Self = serde_json::from_slice(&bytes).map_err(|e| damaged(e.to_string()))?;
        for fatbin in manifest.components.iter().flat_map(|component| &component.fatbins) {
            if !fatbin.path.components().all(|part| matches!(part, path::Component::Normal(_))) {
                return Err(damaged(format!("{} lies outside the package", fatbin.path.display())));
            }
        }
        Ok(Some(manifest))
    }
}
