//! The cards that one feed serves and the next would not.

use std::collections::BTreeSet;

use fatship_gpu::{Backend, Catalog, Platform, Version, join};

use crate::Entry;

/// A line for each platform and backend that loses something.
pub(super) fn between(old: &[Entry], new: &[Entry], catalog: &Catalog) -> Vec<String> {
    let kinds: BTreeSet<(Platform, Backend)> =
        old.iter().map(|entry| (entry.platform, entry.backend)).collect();
    let dropped = |&(platform, backend): &(Platform, Backend)| {
        let of_kind = |entry: &&Entry| (entry.platform, entry.backend) == (platform, backend);
        // The oldest driver that serves a card, by CUDA major: PCs with it must stay served.
        let floor = |entries: &[Entry], arch: &fatship_gpu::Arch| {
            let images = entries.iter().filter(of_kind).flat_map(|entry| &entry.images);
            let fitting = images.filter(|image| catalog.runs(image, &arch.clone().into()).is_ok());
            fitting
                .map(|image| {
                    image.min_api.as_ref().filter(|_| backend == Backend::Cuda).map(Version::major)
                })
                .min()
        };
        let is_lost = |arch: &&fatship_gpu::Arch| {
            floor(old, arch).is_some_and(|was| floor(new, arch).is_none_or(|is| is > was))
        };
        let known = catalog.archs().iter().map(|info| info.name.clone());
        let listed = old.iter().flat_map(|entry| &entry.archs).map(|arch| arch.base());
        let chips: BTreeSet<_> =
            known.chain(listed).filter(|arch| !catalog.is_generic(arch)).collect();
        let lost = chips.iter().filter(is_lost);
        let lost = join(lost.map(|arch| {
            match catalog.info(arch).and_then(|info| info.card_names().first().copied()) {
                Some(card) => format!("{arch} ({card})"),
                None => arch.to_string(),
            }
        }));
        match lost.is_empty() {
            false if backend == Backend::Cuda => {
                Some(format!("{lost} on {platform}, with some or all drivers"))
            }
            false => Some(format!("{lost} on {platform}")),
            true => (!new.iter().any(|entry| of_kind(&entry)))
                .then(|| format!("{backend} on {platform}")),
        }
    };
    kinds.iter().filter_map(dropped).collect()
}
