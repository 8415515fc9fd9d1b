//! Which variants, archs and platforms the selectors ask for.

use std::cmp::Reverse;

use fatship_gpu::{Arch, Backend, Vendor, join};
use fatship_packaging::Digest;

use super::checks::can_compile;
use super::choice::{Choice, Selection};
use crate::matrix::{Matrix, Toolchain, Variant};
use crate::term::Problem;

/// Past this, a name made of archs is shortened, to keep paths within Windows' limit.
const MAX_NAME: usize = 48;

pub fn choose<'a>(
    matrix: &'a Matrix,
    selection: &Selection,
    problems: &mut Vec<Problem>,
) -> Vec<Choice<'a>> {
    let before = problems.len();
    let mut known = |what, wanted: &[String], names: Vec<&str>| {
        let unknown = wanted.iter().filter(|name| !names.contains(&name.as_str()));
        problems.extend(unknown.map(|name| Problem::unknown(what, name, names.iter().copied())));
    };
    known("variant", &selection.variants, matrix.variants.iter().map(|v| &*v.name).collect());
    known("component", &selection.require, matrix.components.iter().map(|c| &*c.name).collect());
    if problems.len() > before {
        return Vec::new();
    }

    let selector = Selector { matrix, selection };
    let mut choices = if selection.archs.is_empty() {
        selector.variants().map(|variant| selector.whole(variant)).collect()
    } else {
        let by_vendor = Vendor::ALL.iter().filter_map(|&vendor| selector.by_arch(vendor));
        by_vendor.filter_map(|choice| choice.map_err(|p| problems.push(p)).ok()).collect::<Vec<_>>()
    };
    choices.retain(|choice| !choice.platforms.is_empty());
    if choices.is_empty() && problems.len() == before {
        problems.push(match selection.platforms.as_slice() {
            [] => Problem::new("the matrix has no variants").help("add one under `variants`"),
            platforms => Problem::new(format!("no selected variant is for {}", join(platforms)))
                .help("add the platform to a variant's `platforms`, or pass --arch"),
        });
    }
    for choice in &mut choices {
        choice.archs.sort_by(|a, b| a.value.cmp(&b.value));
        choice.archs.dedup_by(|a, b| a.value == b.value);
    }
    choices
}

struct Selector<'a, 's> {
    matrix: &'a Matrix,
    selection: &'s Selection,
}

impl<'a> Selector<'a, '_> {
    fn variants(&self) -> impl Iterator<Item = &'a Variant> {
        let wanted = &self.selection.variants;
        self.matrix.variants.iter().filter(|v| wanted.is_empty() || wanted.contains(&v.name))
    }

    fn toolchain(&self, variant: &Variant) -> Option<&'a Toolchain> {
        let names = self.selection.toolchains.iter().chain(&variant.toolchain);
        let mut toolchains = names.filter_map(|name| self.matrix.toolchain(name));
        toolchains.find(|toolchain| toolchain.kind.backend() == variant.backend)
    }

    fn whole(&self, variant: &'a Variant) -> Choice<'a> {
        let wanted = &self.selection.platforms;
        let platforms =
            variant.platforms.iter().filter(|p| wanted.is_empty() || wanted.contains(p));
        Choice {
            name: variant.name.clone(),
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
            self.selection.archs.iter().filter(|a| a.vendor() == vendor).collect();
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
            name: name(&archs),
            variant,
            toolchain: self.toolchain(variant),
            archs: archs.into_iter().map(|arch| arch.clone().into()).collect(),
            platforms,
            advertises: &[],
        }))
    }

    /// The variant that lists the archs, else their families, else the backend's first.
    /// One whose toolchain compiles them all comes before all that.
    fn closest(&self, backend: Backend, archs: &[&Arch]) -> Option<&'a Variant> {
        let catalog = &self.matrix.catalog;
        let family = |arch: &Arch| catalog.info(arch).map(|info| &info.family);
        self.variants().filter(|variant| variant.backend == backend).min_by_key(|variant| {
            let count = |alike: &dyn Fn(&Arch, &Arch) -> bool| {
                archs
                    .iter()
                    .filter(|arch| variant.archs.iter().any(|v| alike(arch, &v.value)))
                    .count()
            };
            let compiles = |t| archs.iter().all(|arch| can_compile(catalog, t, arch));
            Reverse((
                self.toolchain(variant).is_none_or(compiles),
                count(&|a, b| a.base() == b.base()),
                count(&|a, b| family(a) == family(b)),
            ))
        })
    }
}

fn name(archs: &[&Arch]) -> String {
    let slugs: Vec<String> = archs.iter().map(|arch| arch.slug()).collect();
    let name = slugs.join("-");
    if name.len() <= MAX_NAME || slugs.len() == 1 {
        return name;
    }
    format!("{}-and-{}-{}", slugs[0], slugs.len() - 1, Digest::of(name.as_bytes()).short())
}
