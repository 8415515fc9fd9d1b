//! Gets the program that ships. A new kind of engine is a file or folder here, and a line in [`of`].

pub mod cargo;
mod cmake;
mod contents;
mod cpu_floor;
mod interface;
mod native;
mod none;
mod prebuilt;

pub use contents::Contents;
pub use interface::{Builder, Built, Engine, PackageBuild};
pub use native::tools::OLDEST_CMAKE;

use crate::matrix::{EngineKind, Matrix};

pub fn of(matrix: &Matrix) -> Box<dyn Engine + '_> {
    match matrix.engine.as_ref().map(|engine| &engine.kind) {
        Some(EngineKind::Cargo(settings)) => Box::new(cargo::Cargo { matrix, settings }),
        Some(EngineKind::Cmake(settings)) => Box::new(cmake::Cmake { matrix, settings }),
        Some(EngineKind::Prebuilt(settings)) => Box::new(prebuilt::Prebuilt { matrix, settings }),
        None => Box::new(none::NoEngine),
    }
}
