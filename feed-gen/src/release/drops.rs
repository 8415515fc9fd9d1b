//! The PCs that one feed serves and the next would not.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use fatship_gpu::{Arch, Backend, Catalog, Image, Platform, Target, Version, join};
use fatship_packaging::Cpu;

use crate::Entry;

/// A line for each platform, backend and cause that loses something.
pub(super) fn between(old: &[Entry], new: &[Entry], catalog: &Catalog) -> Vec<String> {
    let chips = super::chips(catalog, old.iter().flat_map(|entry| &entry.archs));
    let (new, nothing, mut lines) = (offers(new), Offer::new(), Vec::new());
    for ((platform, backend), was) in offers(old) {
        let is = new.get(&(platform, backend)).unwrap_or(&nothing);
        let mut lost = BTreeMap::<Loss, Vec<String>>::new();
        for chip in &chips {
            let [was, is] = [&was, is].map(|offer| serving(offer, chip, catalog));
            if let Some(loss) = loss(&was, &is) {
                lost.entry(loss).or_default().push(with_card(chip, catalog));
            }
        }
        // A backend without archs, such as the CPU, serves every PC that meets its floors.
        if lost.is_empty() {
            let [was, is] = [&was, is].map(|offer| Vec::from_iter(offer.keys()));
            let whole = loss(&was, &is).filter(|_| backend.vendor().is_none() || is.is_empty());
            lost.extend(whole.map(|loss| (loss, vec![backend.to_string()])));
        }
        lines.extend(lost.into_iter().map(|(loss, what)| {
            let whom = match loss {
                Loss::Below(floors) => format!(", on PCs below {floors}"),
                Loss::Package if backend == Backend::Cuda => ", with some or all drivers".into(),
                Loss::Package => String::new(),
            };
            format!("{} on {platform}{whom}", join(what))
        }));
    }
    lines
}

/// What a package asks of a PC besides its card. `None` asks least.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Needs {
    /// The driver's CUDA major.
    cuda: Option<u32>,
    glibc: Option<Version>,
    glibcxx: Option<Version>,
    cpu: Option<Cpu>,
}

impl Needs {
    fn of(entry: &Entry, image: Option<&Image>) -> Self {
        let api = image.and_then(|image| image.min_api.as_ref());
        Self {
            cuda: api.filter(|_| entry.backend == Backend::Cuda).map(Version::major),
            glibc: entry.floors.glibc.clone(),
            glibcxx: entry.floors.glibcxx.clone(),
            cpu: entry.floors.cpu.filter(|cpu| *cpu > Cpu::V1),
        }
    }

    /// Its floors that are higher than in `was`.
    fn raised_from(&self, was: &Self) -> Vec<String> {
        fn raised<T: Ord + Display>(what: &str, is: &Option<T>, was: &Option<T>) -> Option<String> {
            is.as_ref().filter(|_| is > was).map(|is| format!("{what} {is}"))
        }
        let floors = [
            raised("glibc", &self.glibc, &was.glibc),
            raised("libstdc++", &self.glibcxx, &was.glibcxx),
            raised("CPU level", &self.cpu, &was.cpu),
        ];
        floors.into_iter().flatten().collect()
    }
}

/// The images of one platform and backend, by what they need. Many packages come to few of these.
type Offer<'a> = BTreeMap<Needs, BTreeSet<&'a Image>>;

fn offers(entries: &[Entry]) -> BTreeMap<(Platform, Backend), Offer<'_>> {
    let mut offers = BTreeMap::<_, Offer>::new();
    for entry in entries {
        let offer = offers.entry((entry.platform, entry.backend)).or_default();
        if entry.images.is_empty() {
            offer.entry(Needs::of(entry, None)).or_default();
        }
        for image in &entry.images {
            offer.entry(Needs::of(entry, Some(image))).or_default().insert(image);
        }
    }
    offers
}

/// What a PC with this chip must meet one of.
fn serving<'a>(offer: &'a Offer, chip: &Arch, catalog: &Catalog) -> Vec<&'a Needs> {
    let target = Target::from(chip.clone());
    let runs = |image: &&Image| catalog.runs(image, &target).is_ok();
    offer.iter().filter(|(_, images)| images.iter().any(runs)).map(|(needs, _)| needs).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    /// No package is left, or none for a driver that had one.
    Package,
    /// The nearest package has these higher floors.
    Below(String),
}

/// The worst that befalls a PC which just met one of `was`.
fn loss(was: &[&Needs], is: &[&Needs]) -> Option<Loss> {
    let of_pc = |pc: &&Needs| {
        let loadable = is.iter().filter(|needs| needs.cuda <= pc.cuda);
        match loadable.map(|needs| needs.raised_from(pc)).min_by_key(Vec::len) {
            None => Some(Loss::Package),
            Some(floors) => (!floors.is_empty()).then(|| Loss::Below(floors.join(" or "))),
        }
    };
    was.iter().filter_map(of_pc).min()
}

fn with_card(chip: &Arch, catalog: &Catalog) -> String {
    match catalog.info(chip).and_then(|info| info.card_names().first().copied()) {
        Some(card) => format!("{chip} ({card})"),
        None => chip.to_string(),
    }
}
