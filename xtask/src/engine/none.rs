//! Stands for the engine of a matrix that ships fatbins alone.

use anyhow::Result;

use super::contents::Contents;
use super::interface::{Builder, Built, Engine, PackageBuild};
use crate::compile::Context;
use crate::plan::Package;
use crate::toolchain::host::Host;
use crate::toolchain::install::Environments;

pub struct NoEngine;

impl Engine for NoEngine {
    fn open<'a>(&'a self, _: &'a Environments) -> Result<Box<dyn Builder + 'a>> {
        Ok(Box::new(Self))
    }
}

impl Builder for NoEngine {
    fn configure<'a>(
        &'a self,
        _: &'a Context<'a>,
        _: &'a Package<'a>,
        _: &Host,
        _: &Contents,
    ) -> Result<Box<dyn PackageBuild + 'a>> {
        Ok(Box::new(NothingToBuild))
    }
}

pub struct NothingToBuild;

impl PackageBuild for NothingToBuild {
    fn finish(&mut self, _: &mut Contents) -> Result<Built> {
        Ok(Built::default())
    }
}
