//! Finds the PCs that one feed serves and the next would not.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use fatship_gpu::{Arch, Backend, Catalog, Image, Platform, Target, Version, join};
use fatship_packaging::{Cpu, Floors};

use crate::PackageEntry;

/// What a package requires of a PC besides its card. `None` is no requirement, and sorts first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Requirements {
    /// The major version of CUDA that the driver must offer.
    cuda: Option<u32>,
    glibc: Option<Version>,
    glibcxx: Option<Version>,
    cpu: Option<Cpu>,
    macos: Option<Version>,
}

/// The images of one platform and backend, grouped by their requirements.
///
/// Even a feed with many packages has few such groups, which keeps the comparison quick.
type Offer<'a> = BTreeMap<Requirements, BTreeSet<&'a Image>>;

/// What a PC loses. The worse loss sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    /// No package is left, or none is left for a driver that had one.
    NoPackage,
    /// A package is left, but even the nearest one has these higher floors.
    HigherFloors(String),
}

/// Returns a line for each platform, backend and cause that loses something from `old` to `new`.
pub(super) fn between(
    old: &[PackageEntry],
    new: &[PackageEntry],
    catalog: &Catalog,
) -> Vec<String> {
    let chips = super::chips(catalog, old.iter().flat_map(|entry| &entry.archs));
    let mut new_offers = offers(new);
    let mut lines = Vec::new();
    for ((platform, backend), old_offer) in offers(old) {
        let new_offer = new_offers.remove(&(platform, backend)).unwrap_or_default();
        let mut losses = losses_by_chip(&old_offer, &new_offer, &chips, catalog);
        if losses.is_empty()
            && let Some(loss) = loss_of_backend(backend, &old_offer, &new_offer)
        {
            losses.insert(loss, vec![backend.to_string()]);
        }
        for (loss, losers) in losses {
            let condition = match loss {
                Loss::HigherFloors(floors) => format!(", on PCs below {floors}"),
                Loss::NoPackage if backend == Backend::Cuda => ", with some or all drivers".into(),
                Loss::NoPackage => String::new(),
            };
            lines.push(format!("{} on {platform}{condition}", join(losers)));
        }
    }
    lines
}

/// A package that is still to be built.
pub struct PlannedPackage {
    /// The platform that it is for.
    pub platform: Platform,
    /// The backend that it computes with.
    pub backend: Backend,
    /// The archs that its build is asked for.
    pub archs: Vec<Arch>,
}

/// Does what [`between`] does for packages that are not built, whose floors are taken to stay.
pub(super) fn planned(
    old: &[PackageEntry],
    planned: &[PlannedPackage],
    catalog: &Catalog,
) -> Vec<String> {
    let mut expected = Vec::new();
    for entry in old {
        let mut successors = planned.iter().collect::<Vec<_>>();
        successors.retain(|new| (new.platform, new.backend) == (entry.platform, entry.backend));
        if successors.is_empty() {
            continue;
        }
        let archs: BTreeSet<&Arch> = successors.iter().flat_map(|new| &new.archs).collect();
        let mut entry = PackageEntry { floors: Floors::default(), ..entry.clone() };
        // A build may give an arch another form, such as PTX, which serves more chips.
        entry.images.retain(|image| archs.iter().any(|arch| arch.base() == image.arch.base()));
        entry.images.extend(archs.into_iter().cloned().map(Image::from));
        expected.push(entry);
    }
    between(old, &expected, catalog)
}

fn offers(entries: &[PackageEntry]) -> BTreeMap<(Platform, Backend), Offer<'_>> {
    let mut offers = BTreeMap::<_, Offer>::new();
    for entry in entries {
        let offer = offers.entry((entry.platform, entry.backend)).or_default();
        if entry.images.is_empty() {
            offer.entry(Requirements::of(entry, None)).or_default();
        }
        for image in &entry.images {
            offer.entry(Requirements::of(entry, Some(image))).or_default().insert(image);
        }
    }
    offers
}

/// The names of the chips that lose something, grouped by what they lose.
fn losses_by_chip(
    old: &Offer,
    new: &Offer,
    chips: &BTreeSet<Arch>,
    catalog: &Catalog,
) -> BTreeMap<Loss, Vec<String>> {
    let mut losses = BTreeMap::<Loss, Vec<String>>::new();
    for chip in chips {
        let old = requirements_for(old, chip, catalog);
        let new = requirements_for(new, chip, catalog);
        if let Some(loss) = worst_loss(&old, &new) {
            losses.entry(loss).or_default().push(name_with_card(chip, catalog));
        }
    }
    losses
}

/// What a backend loses as a whole. One without archs, such as the CPU, has no chip to name.
fn loss_of_backend(backend: Backend, old: &Offer, new: &Offer) -> Option<Loss> {
    let has_archs = backend.vendor().is_some();
    if has_archs && !new.is_empty() {
        return None;
    }
    let old: Vec<&Requirements> = old.keys().collect();
    let new: Vec<&Requirements> = new.keys().collect();
    worst_loss(&old, &new)
}

/// The requirements of each group that has code for this chip. A PC must meet one of them.
fn requirements_for<'a>(offer: &'a Offer, chip: &Arch, catalog: &Catalog) -> Vec<&'a Requirements> {
    let target = Target::from(chip.clone());
    offer
        .iter()
        .filter(|(_, images)| images.iter().any(|image| catalog.runs(image, &target).is_ok()))
        .map(|(requirements, _)| requirements)
        .collect()
}

/// The most that a PC which met one of the old requirements loses under the new ones.
fn worst_loss(old: &[&Requirements], new: &[&Requirements]) -> Option<Loss> {
    old.iter().filter_map(|pc| loss_of_pc(pc, new)).min()
}

/// What a PC that has exactly `pc`, and nothing newer, loses under the new requirements.
fn loss_of_pc(pc: &Requirements, new: &[&Requirements]) -> Option<Loss> {
    let for_its_driver = new.iter().filter(|requirements| requirements.cuda <= pc.cuda);
    let unmet = for_its_driver.map(|requirements| requirements.floors_above(pc));
    match unmet.min_by_key(Vec::len) {
        None => Some(Loss::NoPackage),
        Some(floors) if floors.is_empty() => None,
        Some(floors) => Some(Loss::HigherFloors(floors.join(" or "))),
    }
}

fn name_with_card(chip: &Arch, catalog: &Catalog) -> String {
    match catalog.info(chip).and_then(|info| info.card_names().first().copied()) {
        Some(card) => format!("{chip} ({card})"),
        None => chip.to_string(),
    }
}

impl Requirements {
    fn of(entry: &PackageEntry, image: Option<&Image>) -> Self {
        let cuda = match (entry.backend, image) {
            (Backend::Cuda, Some(image)) => image.min_api.as_ref().map(Version::major),
            _ => None,
        };
        Self {
            cuda,
            glibc: entry.floors.glibc.clone(),
            glibcxx: entry.floors.glibcxx.clone(),
            // Every x86-64 CPU has the first level.
            cpu: entry.floors.cpu.filter(|cpu| *cpu > Cpu::V1),
            macos: entry.min_macos.clone(),
        }
    }

    /// Names each floor that is higher than in `old`.
    fn floors_above(&self, old: &Self) -> Vec<String> {
        let floors = [
            raised_floor("glibc", &self.glibc, &old.glibc),
            raised_floor("libstdc++", &self.glibcxx, &old.glibcxx),
            raised_floor("CPU level", &self.cpu, &old.cpu),
            // An entry that an older fatship wrote has no such floor, and so nothing to compare.
            raised_floor("macOS", &self.macos, &old.macos).filter(|_| old.macos.is_some()),
        ];
        floors.into_iter().flatten().collect()
    }
}

fn raised_floor<T: Ord + Display>(what: &str, new: &Option<T>, old: &Option<T>) -> Option<String> {
    match new {
        Some(floor) if new > old => Some(format!("{what} {floor}")),
        _ => None,
    }
}
