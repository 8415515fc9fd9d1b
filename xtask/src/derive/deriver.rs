//! Decides whether a compile is looked up, derived or run.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use fatship_gpu::{Arch, Catalog};
use fatship_packaging::Digest;

use super::front_end::FrontEnd;
use super::labels;
use super::options::Options;
use super::output::{Origin, Output};
use super::proof::Proof;
use super::source;
use crate::cache::entry::StoredResult;
use crate::cache::key_of;
use crate::cache::store::{Compile, Compiled, NotStored, Record, Store};
use crate::cache::watch::Watch;
use crate::term::Problem;
use crate::util::jobs;

/// How many compiles are looked up in a shared cache at once.
const REMOTE_LOOKUPS: usize = 8;

/// A compile that may be one of device code.
pub trait Derivable: Compile {
    /// The arch, if it makes one code object.
    fn arch(&self) -> Option<&Arch>;

    /// Its key without the arch, which its siblings' compiles have too.
    fn class_key(&self) -> Result<Digest>;

    /// The hash of the programs that it runs.
    fn toolchain(&self) -> Result<Digest>;

    fn front_end(&self) -> Result<FrontEnd>;

    /// The inputs that are neither in its key nor in the compiler's list.
    fn unlisted_inputs(&self, _front_end: &FrontEnd) -> Vec<String> {
        Vec::new()
    }
}

/// A compile that has been preprocessed, so that a sibling's can be compared with it.
struct Candidate<'a> {
    arch: &'a Arch,
    front_end: FrontEnd,
    proof: Proof<'a>,
    text: Vec<u8>,
    /// The key of all that is known of it but its arch. The fingerprint covers the text too.
    class_key: Digest,
    fingerprint: Digest,
}

pub struct Deriver<'a> {
    pub store: Store<'a>,
    pub options: Options,
}

impl Deriver<'_> {
    /// The stored result, if there is one that may be used.
    pub fn cached(&self, compile: &impl Compile) -> Option<Output> {
        let Options { derives, verifies } = self.options;
        let is_acceptable = |result: &StoredResult| {
            result.revoked_by.is_none() || (derives && !verifies && !self.has_revoked(result))
        };
        let record = self.store.get(compile.key(), &compile.scope(), is_acceptable)?;
        Some(Output::of(record, Origin::Cached))
    }

    /// [`Self::cached`] for several compiles. Only a shared cache is worth waiting for in parallel.
    pub fn all_cached<C: Compile + Sync>(&self, compiles: &[C]) -> Vec<Option<Output>> {
        let workers = if self.store.has_remote() { REMOTE_LOOKUPS } else { 1 };
        jobs::run(compiles, workers, |compile| self.cached(compile))
    }

    /// Whether a result was derived in a class that has been turned off since.
    pub fn is_revoked(&self, output: &Output) -> bool {
        output.result.as_ref().is_ok_and(|result| self.has_revoked(result))
    }

    fn has_revoked(&self, result: &StoredResult) -> bool {
        result.revoked_by.is_some_and(|note| self.store.disk.note::<String>(note).is_some())
    }

    /// Derives or compiles, and stores the result.
    pub fn make<C: Derivable>(&self, compile: &C) -> Result<Result<Output, C::Failure>> {
        let watch = Watch::begin(&compile.scope());
        let has_siblings = |arch: &&Arch| !Catalog::builtin().siblings(arch).is_empty();
        let Some(arch) = compile.arch().filter(has_siblings) else {
            return self.compile(compile, &watch, None, |_| Origin::Compiled(None));
        };
        let refused = |why: anyhow::Error| Origin::Compiled(Some(why.to_string()));
        let candidate = match self.examine(compile, arch) {
            Ok(candidate) => candidate,
            Err(why) => return self.compile(compile, &watch, None, |_| refused(why)),
        };
        let (sibling, derived) = match self.derive(compile, &candidate) {
            Ok(found) => found,
            Err(why) => return self.compile(compile, &watch, Some(&candidate), |_| refused(why)),
        };

        let is_wanted = candidate.proof.wants(&derived.code, candidate.class_key);
        if !is_wanted && !self.options.verifies {
            if self.store.put_if_steady(compile, &derived, &watch) {
                return Ok(Ok(Output::of(derived, Origin::Derived)));
            }
            return self.compile(compile, &watch, None, |_| refused(anyhow!(NotStored::Changed)));
        }
        self.compile(compile, &watch, Some(&candidate), |real| {
            // A compile that is not stored may have read other content than its sibling's.
            let Some(real) = real else {
                return refused(anyhow!(NotStored::Changed));
            };
            if real.code != derived.code {
                let source = compile.scope().source;
                return Origin::Refuted(candidate.proof.refute(&sibling, source));
            }
            candidate.proof.confirm(&real.code, candidate.class_key);
            if is_wanted {
                return refused(anyhow!("it is compiled both ways, to prove the toolchain"));
            }
            Origin::Derived
        })
    }

    /// Does `work` on each item, and gives the results in order. `names` has each item's source and arch.
    ///
    /// The first arch of each source and class goes first, so that its siblings find its code.
    pub fn in_turns<'a, T: Sync, S: Eq + Hash, R: Send>(
        &self,
        items: &[T],
        names: impl Iterator<Item = (S, Option<&'a Arch>)>,
        workers: usize,
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        let mut classes = HashSet::new();
        let mut turns = [Vec::new(), Vec::new()];
        for (index, (source, arch)) in names.enumerate() {
            let class = arch.and_then(|arch| Catalog::builtin().siblings(arch).first());
            let waits = self.options.derives && class.is_some() && !classes.insert((source, class));
            turns[usize::from(waits)].push(index);
        }
        let mut results = Vec::new();
        for turn in turns {
            let workers = workers.min(turn.len());
            results.extend(jobs::run(turn, workers, |index| (index, work(&items[index]))));
        }
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Fails under `--verify` if a result shows that deriving would have given other code.
    pub fn check(&self, origin: &Origin) -> Result<(), Problem> {
        match origin {
            Origin::Refuted(why) if self.options.verifies => Err(Problem::new(why.clone()).help(
                "build again, which compiles all that was derived in this class; and report this",
            )),
            _ => Ok(()),
        }
    }

    /// Preprocesses the source. An error says why the compile has nothing to do with its siblings'.
    fn examine<'a>(&'a self, compile: &impl Derivable, arch: &'a Arch) -> Result<Candidate<'a>> {
        ensure!(self.options.derives, "deriving is turned off");
        let proof = Proof::new(&self.store, compile.toolchain()?, arch)?;
        proof.check_class()?;
        let front_end = compile.front_end()?;
        ensure!(!front_end.has_debug_information(), "it has debug information");
        let scope = compile.scope();
        let class = Catalog::builtin().siblings(arch);
        let arguments = front_end.portable(scope.roots, arch);
        let class_key = key_of(&(class, compile.class_key()?, arguments))?;
        let Compiled { code: mut text, diagnostics, listing } = front_end.preprocess()?;
        source::remove_own_macros(&mut text, arch);
        let read: Vec<String> = listing.read.iter().map(|file| scope.roots.mask(file)).collect();
        let text_hash = source::hash(&text, scope.roots);
        let diagnostics = retarget(&diagnostics, arch, "");
        let fingerprint = key_of(&(class_key, text_hash, read, diagnostics))?;
        Ok(Candidate { arch, front_end, proof, text, class_key, fingerprint })
    }

    /// The sibling, and its code with other labels. An error says why there is none.
    fn derive(&self, compile: &impl Derivable, candidate: &Candidate) -> Result<(Arch, Record)> {
        let Candidate { arch, front_end, proof, .. } = candidate;
        let scope = compile.scope();
        let Some(donor) = self.store.get(candidate.fingerprint, &scope, |_| true) else {
            let results = self.store.disk.results(candidate.class_key);
            let other =
                results.into_iter().find_map(|result| self.store.load(result, &scope, None));
            match other.map(|other| labels::arch_of(&other.code)).transpose()? {
                Some(other) => bail!("its preprocessed text differs from that for {other}"),
                None => bail!("no sibling has been compiled"),
            }
        };
        let sibling = labels::arch_of(&donor.code)?;
        ensure!(sibling.base() != arch.base(), "no sibling has been compiled");
        source::check(&candidate.text, [&sibling, arch])?;
        let code = labels::relabel(&donor.code, &sibling, arch)?;
        proof.check_pair(front_end, &sibling)?;

        let Record { mut result, mut inputs, .. } = donor;
        let unlisted = compile.unlisted_inputs(front_end);
        if !unlisted.is_empty() {
            Arc::make_mut(&mut inputs).add(&scope, &unlisted, &self.store.hashes)?;
            result.inputs = self.store.disk.put_object(&inputs.to_bytes(scope.roots)?);
        }
        result.object = self.store.disk.put_object(&code);
        result.diagnostics = retarget(&result.diagnostics, &sibling, &arch.base().to_string());
        result.revoked_by = Some(proof.refutation);
        Ok((sibling, Record { result, code, inputs }))
    }

    /// Runs the compiler. `origin` is given the result if that was stored.
    fn compile<C: Compile>(
        &self,
        compile: &C,
        watch: &Watch,
        candidate: Option<&Candidate>,
        origin: impl FnOnce(Option<&Record>) -> Origin,
    ) -> Result<Result<Output, C::Failure>> {
        Ok(compile.run()?.map(|compiled| {
            let record = self.store.put(compile, &compiled, watch);
            if let (Ok(record), Some(candidate)) = (&record, candidate) {
                self.store.list_under(candidate.fingerprint, record, &compile.scope());
                self.store.disk.add_result(candidate.class_key, &record.result);
            }
            let origin = origin(record.as_ref().ok());
            let Compiled { code, diagnostics, listing } = compiled;
            let result = record.map(|record| record.result);
            Output { code, diagnostics, read: listing.read, result, origin }
        }))
    }
}

/// clang's messages, with another processor in the line that counts them.
fn retarget(diagnostics: &str, from: &Arch, to: &str) -> String {
    const BEFORE: &str = " when compiling for ";
    diagnostics.replace(&format!("{BEFORE}{}", from.base()), &format!("{BEFORE}{to}"))
}
