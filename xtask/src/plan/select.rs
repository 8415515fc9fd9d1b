//! Which variants, archs and platforms the selectors ask for.

use std::cmp::Reverse;

use fatship_gpu::{Arch, Backend, Vendor, join};
use fatship_packaging::Digest;

use super::checks::{self, can_compile};
use super::choice::{Choice, Selection};
use super::split;
use crate::matrix::{Matrix, Toolchain, Variant};
use crate::term::Problem;

/// Past this, a name made of archs is shortened, to keep paths within Windows' limit.
const MAX_NAME: usize = 48;

/// The variants to build: those that are selected, or under `--arch`, one for each vendor.
pub fn choose<'a>(
    matrix: &'a Matrix,
    selection: &Selection,
    problems: &mut Vec<Problem>,
) -> Vec<Choice<'a>> {
    let problems_before = problems.len();
    let mut check_names = |what, wanted: &[String], names: Vec<&str>| {
        let unknown = wanted.iter().filter(|name| !names.contains(&name.as_str()));
        problems.extend(unknown.map(|name| Problem::unknown(what, name, names.iter().copied())));
    };
    let parts: Vec<String> = matrix.variants.iter().flat_map(Variant::part_names).collect();
    let variants = matrix.variants.iter().map(|variant| &variant.name).chain(&parts);
    check_names("variant", &selection.variants, variants.map(String::as_str).collect());
    let components = matrix.components.iter().map(|component| &*component.name).collect();
    check_names("component", &selection.require, components);
    for variant in matrix.variants.iter().filter(|variant| parts.contains(&variant.name)) {
        let message = format!("`{}` is also the name of a part of a split variant", variant.name);
        problems.push(Problem::new(message).help("rename one of them").at(variant.span.clone()));
    }
    if problems.len() > problems_before {
        return Vec::new();
    }

    let selector = Selector { matrix, selection };
    let mut choices = Vec::new();
    if selection.archs.is_empty() {
        choices.extend(selector.variants().map(|variant| selector.whole(variant)));
    } else {
        for &vendor in Vendor::ALL {
            match selector.by_arch(vendor) {
                Some(Ok(choice)) => choices.push(choice),
                Some(Err(problem)) => problems.push(problem),
                None => {}
            }
        }
    }
    choices.retain(|choice| !choice.platforms.is_empty());
    if choices.is_empty() && problems.len() == problems_before {
        problems.push(match selection.platforms.as_slice() {
            [] => Problem::new("the matrix has no variants").help("add one under `variants`"),
            platforms => Problem::new(format!("no selected variant is for {}", join(platforms)))
                .help("add the platform to a variant's `platforms`, or pass --arch"),
        });
    }
    let mut chosen = Vec::new();
    for mut choice in choices {
        choice.archs.sort_by(|a, b| a.value.cmp(&b.value));
        choice.archs.dedup_by(|a, b| a.value == b.value);
        // It is the whole variant that must cover what it advertises.
        problems.extend(checks::advertised(matrix, &choice));
        chosen.extend(selector.parts(choice));
    }
    chosen
}

struct Selector<'a, 's> {
    matrix: &'a Matrix,
    selection: &'s Selection,
}

impl<'a> Selector<'a, '_> {
    fn variants(&self) -> impl Iterator<Item = &'a Variant> {
        self.matrix.variants.iter().filter(|variant| self.selection.has(variant))
    }

    /// The selected parts of a split variant, or else the choice as it is.
    fn parts(&self, choice: Choice<'a>) -> Vec<Choice<'a>> {
        let mut parts = split::parts(choice);
        if self.selection.archs.is_empty() {
            parts.retain(|part| {
                self.selection.names(&part.variant.name) || self.selection.names(&part.name)
            });
            return parts;
        }
        for part in &mut parts {
            let archs: Vec<&Arch> = part.archs.iter().map(|arch| &arch.value).collect();
            part.name = name_for_archs(&archs);
        }
        parts
    }

    /// The first toolchain for the variant's backend: of those that the user chose, or else its own.
    fn toolchain(&self, variant: &Variant) -> Option<&'a Toolchain> {
        let names = self.selection.toolchains.iter().chain(&variant.toolchain);
        let mut toolchains = names.filter_map(|name| self.matrix.toolchain(name));
        toolchains.find(|toolchain| toolchain.kind.backend() == variant.backend)
    }

    /// A variant with all its archs, for those of its platforms that are selected.
    fn whole(&self, variant: &'a Variant) -> Choice<'a> {
        let wanted = &self.selection.platforms;
        let platforms = variant
            .platforms
            .iter()
            .filter(|platform| wanted.is_empty() || wanted.contains(platform));
        Choice {
            name: variant.name.clone(),
            name_in_matrix: variant.name.clone(),
            variant,
            toolchain: self.toolchain(variant),
            archs: variant.archs.clone(),
            platforms: platforms.copied().collect(),
            advertises: &variant.advertises,
        }
    }

    /// One package of just the vendor's selected archs, if there are any.
    fn by_arch(&self, vendor: Vendor) -> Option<Result<Choice<'a>, Problem>> {
        let mut archs: Vec<&Arch> =
            self.selection.archs.iter().filter(|arch| arch.vendor() == vendor).collect();
        archs.sort();
        archs.dedup();
        let first = archs.first()?;
        let backend = vendor.backend();
        let Some(variant) = self.closest(backend, &archs) else {
            let problem = Problem::new(format!(
                "{first} needs a {backend} variant, and none is selected or in the matrix"
            ));
            return Some(Err(problem.help(format!("add a variant with `backend: {backend}`"))));
        };
        let mut platforms = self.selection.platforms.clone();
        platforms.sort();
        platforms.dedup();
        if platforms.is_empty() {
            platforms.push(self.selection.host.unwrap_or(variant.platforms[0]));
        }
        Some(Ok(Choice {
            name: name_for_archs(&archs),
            name_in_matrix: variant.name.clone(),
            variant,
            toolchain: self.toolchain(variant),
            archs: archs.into_iter().map(|arch| arch.clone().into()).collect(),
            platforms,
            advertises: &[],
        }))
    }

    /// The variant whose settings suit these archs best. Of equally good ones, it is the first.
    ///
    /// What counts most is that its toolchain compiles them all, then how many of them it lists,
    /// and then how many of their families.
    fn closest(&self, backend: Backend, archs: &[&Arch]) -> Option<&'a Variant> {
        let catalog = &self.matrix.catalog;
        let family = |arch: &Arch| catalog.info(arch).map(|info| &info.family);
        self.variants().filter(|variant| variant.backend == backend).min_by_key(|variant| {
            let compiles_all = self.toolchain(variant).is_none_or(|toolchain| {
                archs.iter().all(|arch| can_compile(catalog, toolchain, arch))
            });
            let same_chips = count_listed(variant, archs, |a, b| a.base() == b.base());
            let same_families = count_listed(variant, archs, |a, b| family(a) == family(b));
            Reverse((compiles_all, same_chips, same_families))
        })
    }
}

/// How many of `archs` are like one that the variant lists.
fn count_listed(
    variant: &Variant,
    archs: &[&Arch],
    are_alike: impl Fn(&Arch, &Arch) -> bool,
) -> usize {
    let is_listed = |arch: &Arch| variant.archs.iter().any(|listed| are_alike(arch, &listed.value));
    archs.iter().filter(|arch| is_listed(arch)).count()
}

/// The name of a package of just these archs.
fn name_for_archs(archs: &[&Arch]) -> String {
    let slugs: Vec<String> = archs.iter().map(|arch| arch.slug()).collect();
    let name = slugs.join("-");
    if name.len() <= MAX_NAME || slugs.len() == 1 {
        return name;
    }
    format!("{}-and-{}-{}", slugs[0], slugs.len() - 1, Digest::of(name.as_bytes()).short())
}
