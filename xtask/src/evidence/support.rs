//! The support page: for each card, its package on each system, the evidence, and who has tested it.

use std::collections::BTreeSet;

use anyhow::Result;
use fatship_feed_gen::release::{Ledger, Standing};
use fatship_feed_gen::report::{AcceptedReport, Origin};
use fatship_feed_gen::{Feed, Level, PackageEntry};
use fatship_gpu::{Arch, Catalog, Platform};
use serde_json::{Value, json};

use crate::term;
use crate::util::template::{Language, Template};

/// Under each arch and system, the best first.
const MAX_REPORTS: usize = 10;
const MAX_PACKAGES: usize = 10;
const MAX_FIGURES: usize = 40;

pub struct Page {
    pub html: String,
    pub markdown: String,
}

/// A page that never changes, and leads to the newest feed's.
pub fn forwarder() -> String {
    include_str!("../../templates/support/forward.html")
        .replace("SCRIPT", include_str!("../../templates/support/forward.js"))
}

/// `base` goes before the address of a package that is in the feed's folder.
pub fn render(
    feed: &Feed,
    reports: &[AcceptedReport],
    base: &str,
    catalog: &Catalog,
) -> Result<Page> {
    let entries: Vec<PackageEntry> =
        feed.entries().iter().map(PackageEntry::with_experimental).collect();
    let own: Vec<&AcceptedReport> =
        reports.iter().filter(|filed| filed.report.package.product.name == feed.product).collect();
    let ledger = Ledger::new(own.iter().copied(), &entries, feed.reports.as_ref(), catalog);
    let (for_cards, others): (Vec<&PackageEntry>, Vec<&PackageEntry>) =
        entries.iter().partition(|entry| entry.backend.vendor().is_some());
    let platforms: BTreeSet<Platform> = for_cards
        .iter()
        .map(|entry| entry.platform)
        .chain(own.iter().map(|filed| filed.report.package.platform))
        .collect();
    let view = View { entries: for_cards, ledger, catalog, base };

    let known =
        catalog.archs().iter().filter(|info| !info.cards.is_empty()).map(|info| info.name.clone());
    let listed =
        entries.iter().flat_map(|entry| &entry.archs).filter(|arch| !arch.is_ptx()).map(Arch::base);
    let chips: BTreeSet<Arch> = known
        .chain(listed)
        .chain(own.iter().map(|filed| filed.arch.clone()))
        .filter(|arch| !catalog.is_generic(arch))
        .collect();
    let mut chips: Vec<Value> = chips.iter().map(|arch| view.chip(arch, &platforms)).collect();
    chips.sort_by_key(|chip| chip["covered"] == false);

    let values = json!({
        "product": feed.product,
        "version": feed.version,
        "sequence": feed.sequence,
        "date": feed.generated_at.strftime("%F").to_string(),
        "platforms": platforms,
        "chips": chips,
        "others": others.iter().map(|entry| view.package(entry, None)).collect::<Vec<_>>(),
        "style": include_str!("../../templates/support/page.css"),
        "script": include_str!("../../templates/support/search.js"),
    });
    let render = |name, text, language| Template::parse(name, text, language)?.render(&values);
    Ok(Page {
        html: render(
            "support.html",
            include_str!("../../templates/support/page.html"),
            Language::Html,
        )?,
        markdown: render(
            "support.md",
            include_str!("../../templates/support/page.md"),
            Language::Markdown,
        )?,
    })
}

struct View<'a> {
    entries: Vec<&'a PackageEntry>,
    ledger: Ledger<'a>,
    catalog: &'a Catalog,
    base: &'a str,
}

impl View<'_> {
    fn chip(&self, arch: &Arch, platforms: &BTreeSet<Platform>) -> Value {
        let info = self.catalog.info(arch);
        let systems: Vec<Value> =
            platforms.iter().map(|platform| self.system(arch, *platform)).collect();
        let wanted = systems
            .iter()
            .filter(|system| system["needs_tester"] == true)
            .map(|system| &system["platform"]);
        json!({
            "arch": arch,
            "maker": if arch.vendor() == fatship_gpu::Vendor::Amd { "AMD Radeon Instinct" } else { "NVIDIA GeForce Tesla" },
            "family": info.map(|info| &info.family),
            "cards": info.map(|info| info.card_names()).unwrap_or_default(),
            "series": info.iter().flat_map(|info| info.cards.keys()).collect::<Vec<_>>(),
            "covered": systems.iter().any(|system| system["packages"][0].is_object()),
            "needs_tester": wanted.collect::<Vec<_>>(),
            "systems": systems,
        })
    }

    fn system(&self, arch: &Arch, platform: Platform) -> Value {
        let fit = |entry: &PackageEntry| {
            Some(self.catalog.best(&entry.images, &arch.clone().into()).ok()?.1)
        };
        let occurs = self.catalog.info(arch).is_none_or(|info| info.occurs_on(platform));
        let mut serving: Vec<&PackageEntry> = self
            .entries
            .iter()
            .copied()
            .filter(|entry| occurs && entry.platform == platform && fit(entry).is_some())
            .collect();
        serving.sort_by_cached_key(|entry| {
            (
                entry.trial_for(arch).is_some(),
                entry.gaps_on(arch).len(),
                fit(entry),
                std::cmp::Reverse(entry.level_for(Some(arch))),
                entry.size,
            )
        });
        let is_proven = |entry: &&PackageEntry| {
            entry.level_for(Some(arch)) >= Level::Reported && entry.trial_for(arch).is_none()
        };
        let reports = self.ledger.reports(platform, arch);
        // The newest first, but none that bears on today's code is pushed out by one that does not.
        let mut shown: Vec<_> = reports.iter().rev().collect();
        shown
            .sort_by_key(|(filed, standing)| (*standing != Standing::Current, filed.report.passed));
        json!({
            "platform": platform,
            "occurs": occurs,
            "packages": serving.iter().take(MAX_PACKAGES).map(|entry| self.package(entry, Some(arch))).collect::<Vec<_>>(),
            "needs_tester": !serving.is_empty() && !serving.iter().any(is_proven),
            "reports": shown.iter().take(MAX_REPORTS).map(|(filed, standing)| report(filed, *standing, !serving.is_empty())).collect::<Vec<_>>(),
            "more_reports": reports.len().saturating_sub(MAX_REPORTS),
        })
    }

    fn package(&self, entry: &PackageEntry, arch: Option<&Arch>) -> Value {
        let level = entry.level_for(arch);
        let image = arch
            .and_then(|arch| self.catalog.best(&entry.images, &arch.clone().into()).ok())
            .map(|(image, _)| image);
        let url = if entry.is_elsewhere() {
            entry.url.clone()
        } else {
            format!("{}{}", self.base, entry.url)
        };
        json!({
            "name": entry.name,
            // In Markdown, a space or a bracket would end the address.
            "url": url.chars().map(|c| if " ()<>|\"`\\".contains(c) || c.is_ascii_control() { format!("%{:02X}", u32::from(c)) } else { c.into() }).collect::<String>(),
            "size": term::size(entry.size),
            "level": level,
            "twin": arch.filter(|_| level == Level::SameCode).and_then(|arch| self.ledger.same_code_arch(entry, arch)),
            "via": image.map(|image| &image.arch).filter(|code| Some(&code.base()) != arch || code.is_ptx()),
            "driver": image.and_then(|image| image.min_driver.as_ref()),
            "trial": arch.and_then(|arch| entry.trial_for(arch)),
            "gaps": arch.map(|arch| entry.gaps_on(arch)).unwrap_or_default(),
            "failing": arch.map_or(0, |arch| entry.failing_on(arch)),
        })
    }
}

fn report(filed: &AcceptedReport, standing: Standing, has_package: bool) -> Value {
    let (report, system) = (&filed.report, &filed.report.system);
    let built_with =
        fatship_gpu::join(report.package.toolchains.iter().map(|toolchain| &toolchain.compiler));
    let standing = match (standing, filed.accepted.origin) {
        (Standing::Current, _) => "on this build".to_owned(),
        (Standing::OtherBuild, _) if has_package => "on an earlier build".to_owned(),
        (Standing::OtherBuild, _) => "on a build that is not published".to_owned(),
        (_, Origin::OtherCompiler) => {
            format!("on a self-build from another compiler, {built_with}")
        }
        _ => "on a self-build whose code is not the project's".to_owned(),
    };
    let figure = |figure: &fatship_feed_gen::report::Figure| {
        let [median, min, max] = [figure.median, figure.min, figure.max].map(rounded);
        json!({ "name": figure.name, "unit": figure.unit, "median": median, "min": min, "max": max, "count": figure.count })
    };
    let facts = [
        (
            "",
            report
                .gpu
                .as_ref()
                .and_then(|gpu| gpu.memory_mib)
                .map(|mib| format!("{} GiB", mib.div_ceil(1024))),
        ),
        ("", system.os.clone()),
        ("driver ", system.driver.clone()),
        ("runtime ", system.runtime.clone()),
        ("version ", Some(report.package.product.version.clone())),
        ("", Some(report.created_at.strftime("%F").to_string())),
    ];
    json!({
        "card": report.gpu.as_ref().map(|gpu| &gpu.name),
        "passed": report.passed,
        "standing": standing,
        "summary": report.summary,
        "facts": facts.into_iter().filter_map(|(label, text)| Some(format!("{label}{}", text?))).collect::<Vec<_>>(),
        "figures": report.figures.iter().take(MAX_FIGURES).map(figure).collect::<Vec<_>>(),
    })
}

/// Three digits, or all of a whole number's.
fn rounded(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e9).contains(&size) => format!("{number:.2e}"),
        size => format!("{number:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}
