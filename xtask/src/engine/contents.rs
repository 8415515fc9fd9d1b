//! The files that one package is to hold, as far as they are known.

use std::path::PathBuf;

use fatship_gpu::{Os, join};
use fatship_packaging::Smoke;
use fatship_packaging::build::{Bundle, Claims};

use crate::matrix::{At, Matrix};
use crate::plan::Package;
use crate::term::Problem;

pub struct Contents<'a> {
    matrix: &'a Matrix,
    package: &'a Package<'a>,
    pub bundle: Bundle<'a>,
    /// The main program's place in the package.
    pub program: Option<String>,
    /// The folders that libraries are taken from, in order.
    pub roots: Vec<PathBuf>,
}

impl<'a> Contents<'a> {
    pub fn new(matrix: &'a Matrix, package: &'a Package<'a>, roots: Vec<PathBuf>) -> Self {
        let enabled = package.components.iter().filter(|component| component.enabled);
        let dropped = enabled.flat_map(|component| &component.dropped);
        let mut claims = Claims::default();
        claims.archs = package.archs.clone();
        claims.policy = package.policy.clone();
        claims.partly = dropped.map(|dropped| dropped.arch.clone()).collect();
        let bundle = Bundle::new(package.platform, claims, &roots, &matrix.catalog);
        Self { matrix, package, bundle, program: None, roots }
    }

    pub fn set_program(&mut self, place: String) {
        self.bundle.set_engine(&place);
        self.program = Some(place);
    }

    /// Settles the main program: the named one, or else the only one.
    ///
    /// `owner` is what messages call the engine's files, and `unclear` completes the error for
    /// several programs with its help and its place.
    pub fn choose_program(
        &mut self,
        named: Option<&At<String>>,
        owner: &str,
        unclear: impl FnOnce(Problem) -> Problem,
    ) -> Result<(), Problem> {
        if let Some(name) = named {
            self.set_program(self.find_program(name, owner)?);
            return Ok(());
        }
        let programs = self.bundle.programs();
        if let [only] = programs[..] {
            self.set_program(only.to_owned());
            return Ok(());
        }
        // A smoke test runs the main program, and Windows libraries go beside it.
        let has_test =
            self.matrix.engine.as_ref().is_some_and(|engine| engine.smoke != Smoke::None);
        let is_for_windows = self.package.platform.os() == Os::Windows;
        if has_test || (is_for_windows && !programs.is_empty()) {
            let message =
                format!("cannot tell the main program of {owner} among [{}]", join(programs));
            return Err(unclear(Problem::new(message)));
        }
        Ok(())
    }

    /// The place of a program that the matrix names, with or without `.exe`.
    pub fn find_program(&self, name: &At<String>, owner: &str) -> Result<String, Problem> {
        let name = self.package.fill(name);
        let path = name.value.trim_start_matches("./");
        let places = [format!("{path}{}", self.package.platform.exe_suffix()), path.to_owned()];
        places.into_iter().find(|place| self.bundle.has(place)).ok_or_else(|| {
            let programs = self.bundle.programs();
            let mut help = format!("its programs are: {}", join(&programs));
            if programs.len() == 1 {
                help += "; a package's only program needs no name, so you may remove this key";
            }
            Problem::new(format!("{owner} has no `{path}`")).help(help).at(name.span.clone())
        })
    }
}
