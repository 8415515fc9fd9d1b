//! Gets the results of passes: from the store, from a sibling's code, or from the compiler.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::keyed::{KeyedPass, Shared};
use super::outcome::PassFailure;
use super::passes::Pass;
use super::slots::Slots;
use crate::derive::{Derivable, Deriver, Output};

/// Runs the passes of one compile.
pub struct Runner<'a> {
    pub deriver: &'a Deriver<'a>,
    pub shared: Shared<'a>,
    pub slots: &'a Slots,
}

impl Runner<'_> {
    pub fn run(&self, pass: &Pass) -> Result<Result<Output, PassFailure>> {
        let outcome = self.run_all(std::slice::from_ref(pass), 1)?;
        Ok(outcome.map(|mut outputs| outputs.swap_remove(0)))
    }

    /// Runs `workers` passes at a time. As with the plain compiler, the first that fails ends it.
    pub fn run_all(
        &self,
        passes: &[Pass],
        workers: usize,
    ) -> Result<Result<Vec<Output>, PassFailure>> {
        let keyed = passes
            .iter()
            .map(|pass| KeyedPass::new(&self.shared, pass))
            .collect::<Result<Vec<_>>>()?;
        let mut outputs = self.deriver.all_cached(&keyed);
        // A pass may turn a class off, after which those that were derived in it are compiled.
        for _ in 0..2 {
            if let Some(failed) = self.make_missing(&keyed, &mut outputs, workers)? {
                return Ok(Err(failed.with_warnings_of(outputs.iter().flatten())));
            }
        }
        let mut outputs: Vec<Output> = outputs.into_iter().flatten().collect();
        for (output, pass) in outputs.iter_mut().zip(keyed) {
            output.read.extend(pass.named);
        }
        Ok(Ok(outputs))
    }

    /// Makes each output that is missing or revoked. Returns the first failure.
    fn make_missing(
        &self,
        passes: &[KeyedPass],
        outputs: &mut [Option<Output>],
        workers: usize,
    ) -> Result<Option<PassFailure>> {
        let is_missing = |index: &usize| match &outputs[*index] {
            Some(output) => self.deriver.is_revoked(output),
            None => true,
        };
        let missing: Vec<usize> = (0..passes.len()).filter(is_missing).collect();
        let names = missing.iter().map(|&index| ((), passes[index].arch()));
        let has_failed = AtomicBool::new(false);
        let outcomes = self.deriver.in_turns(&missing, names, workers, |&index| {
            let _slot = self.slots.take();
            if has_failed.load(Ordering::Relaxed) {
                return None;
            }
            let outcome = self.deriver.make(&passes[index]);
            if !matches!(outcome, Ok(Ok(_))) {
                has_failed.store(true, Ordering::Relaxed);
            }
            Some((index, outcome))
        });
        for (index, outcome) in outcomes.into_iter().flatten() {
            match outcome? {
                Ok(output) => outputs[index] = Some(output),
                Err(failed) => return Ok(Some(failed)),
            }
        }
        Ok(None)
    }
}
