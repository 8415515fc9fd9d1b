//! Stands for the engine of a matrix that ships fatbins alone.

use anyhow::Result;

use super::interface::{Builder, Engine};
use crate::toolchain::install::Environments;

pub struct NoEngine;

impl Engine for NoEngine {
    fn open<'a>(&'a self, _: &'a Environments) -> Result<Box<dyn Builder + 'a>> {
        Ok(Box::new(Self))
    }
}

impl Builder for NoEngine {}
