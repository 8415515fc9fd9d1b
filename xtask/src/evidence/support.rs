//! The support page: for each card, its package on each system, the evidence, and who has tested it.

use std::collections::BTreeSet;

use anyhow::Result;
use fatship_feed_gen::release::{Ledger, Standing};
use fatship_feed_gen::report::{AcceptedReport, CardReport, Figure, Origin, VulkanReport};
use fatship_feed_gen::{Feed, Level, PackageEntry};
use fatship_gpu::{Arch, Backend, Catalog, Platform};
use serde_json::{Value, json};

use crate::installer::scripts;
use crate::term;
use crate::util::template::{Language, Template};

/// The most reports that are shown for one arch on one system.
const MAX_REPORTS: usize = 10;
/// The most packages that are shown for one arch on one system.
const MAX_PACKAGES: usize = 10;
/// The most benchmark figures that are shown for one report.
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

/// Whether a text is the page that [`forwarder`] gives, of this fatship or an earlier one.
pub fn is_forwarder(text: &str) -> bool {
    text.contains("<code>support-N.html</code>")
}

/// Whether a text is the page in either form.
pub fn is_page(text: &str) -> bool {
    let is_markdown = text.starts_with("# Cards that ") && text.contains("\n## Reference cards\n");
    let is_html = text.contains(" run on my card?</title>");
    is_markdown || is_html
}

/// Renders the page. `base` goes before the address of a package that is in the feed's folder.
pub fn render(
    feed: &Feed,
    reports: &[AcceptedReport],
    on_vulkan: &[VulkanReport],
    base: &str,
    catalog: &Catalog,
) -> Result<Page> {
    let entries: Vec<PackageEntry> =
        feed.entries().iter().map(PackageEntry::with_experimental).collect();
    let own_reports: Vec<&AcceptedReport> =
        reports.iter().filter(|filed| filed.report.package.product.name == feed.product).collect();
    let ledger = Ledger::new(own_reports.iter().copied(), &entries, feed.reports.as_ref(), catalog);
    let (for_cards, others): (Vec<&PackageEntry>, Vec<&PackageEntry>) =
        entries.iter().partition(|entry| entry.backend.vendor().is_some());
    let mut fallback = Vec::new();
    for backend in feed.fallback() {
        fallback.extend(others.iter().filter(|entry| entry.backend == backend));
    }
    let platforms: BTreeSet<Platform> = for_cards
        .iter()
        .chain(&fallback)
        .map(|entry| entry.platform)
        .chain(own_reports.iter().map(|filed| filed.report.package.platform))
        .collect();
    let page_values = PageValues { entries: for_cards, fallback, ledger, catalog, base };

    let chips = shown_chips(&entries, &own_reports, catalog);
    let mut chips: Vec<Value> =
        chips.iter().map(|arch| page_values.chip(arch, &platforms)).collect();
    // The chips that have a package come first.
    chips.sort_by_key(|chip| chip["covered"] == false);
    let others: Vec<Value> = others.iter().map(|entry| page_values.package(entry, None)).collect();

    let values = json!({
        "product": feed.product,
        "fatship": fatship_updater::fatship_command(&feed.product),
        "version": feed.version,
        "sequence": feed.sequence,
        "date": feed.generated_at.strftime("%F").to_string(),
        "platforms": platforms,
        "chips": chips,
        "others": others,
        "installer": scripts::lines(feed),
        "updater": feed.installer.as_ref().map_or("fatship-update".into(), |own| format!("{} self", own.command)),
        "other_cards": platforms.iter().filter_map(|platform| page_values.other_cards(*platform)).collect::<Vec<_>>(),
        "vulkan": vulkan_results(feed, &entries, on_vulkan),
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

/// What is known of each Vulkan device: the project's own tests, and then owners' reports.
fn vulkan_results(feed: &Feed, entries: &[PackageEntry], reports: &[VulkanReport]) -> Vec<Value> {
    const MAX_VULKAN_REPORTS: usize = 200;
    let mut results = Vec::new();
    for entry in entries {
        for device in entry.verified_vulkan_devices() {
            let facts = [format!("version {}", entry.version)];
            results.push(json!({ "device": device, "package": entry.name, "level": "verified", "result": "verified", "facts": facts }));
        }
    }
    let own = reports.iter().rev().map(|filed| &filed.report);
    for report in
        own.filter(|report| report.package.product.name == feed.product).take(MAX_VULKAN_REPORTS)
    {
        let (level, result) = if report.passed {
            ("built", "passed for an owner")
        } else {
            ("failed", "failed for an owner")
        };
        let mut facts = report_facts(report);
        facts.extend(report.package.self_built.then(|| "self-built".to_owned()));
        facts.push("the owner's word; its code was not compared".to_owned());
        let device = report.gpu.as_ref().map(|gpu| &gpu.name);
        results.push(json!({ "device": device, "package": report.package.name, "level": level, "result": result, "facts": facts }));
    }
    results
}

/// The chips that the page lists: each that has a known card, a package or a report.
fn shown_chips(
    entries: &[PackageEntry],
    reports: &[&AcceptedReport],
    catalog: &Catalog,
) -> BTreeSet<Arch> {
    let with_cards = catalog.archs().iter().filter(|info| !info.cards.is_empty());
    let packaged = entries.iter().flat_map(|entry| &entry.archs).filter(|arch| !arch.is_ptx());
    let mut chips: BTreeSet<Arch> = with_cards.map(|info| info.name.clone()).collect();
    chips.extend(packaged.map(Arch::base));
    chips.extend(reports.iter().map(|filed| filed.arch.clone()));
    chips.retain(|arch| !catalog.is_generic(arch));
    chips
}

/// Makes the values that the page's templates show.
struct PageValues<'a> {
    entries: Vec<&'a PackageEntry>,
    /// The packages that a PC falls back to, in order.
    fallback: Vec<&'a PackageEntry>,
    ledger: Ledger<'a>,
    catalog: &'a Catalog,
    base: &'a str,
}

impl PageValues<'_> {
    fn chip(&self, arch: &Arch, platforms: &BTreeSet<Platform>) -> Value {
        let info = self.catalog.info(arch);
        let systems: Vec<Value> =
            platforms.iter().map(|platform| self.system(arch, *platform)).collect();
        let untested = systems.iter().filter(|system| system["needs_tester"] == true);
        let needs_tester: Vec<&Value> = untested.map(|system| &system["platform"]).collect();
        let is_amd = arch.vendor() == fatship_gpu::Vendor::Amd;
        let maker = if is_amd { "AMD Radeon Instinct" } else { "NVIDIA GeForce Tesla" };
        json!({
            "arch": arch,
            "maker": maker,
            "family": info.map(|info| &info.family),
            "cards": info.map(|info| info.card_names()).unwrap_or_default(),
            "series": info.iter().flat_map(|info| info.cards.keys()).collect::<Vec<_>>(),
            "covered": systems.iter().any(|system| system["packages"][0].is_object()),
            "needs_tester": needs_tester,
            "systems": systems,
        })
    }

    /// One chip on one platform: its packages and its reports.
    fn system(&self, arch: &Arch, platform: Platform) -> Value {
        let occurs = self.catalog.info(arch).is_none_or(|info| info.occurs_on(platform));
        let serving = if occurs { self.packages_serving(arch, platform) } else { Vec::new() };
        let has_package = !serving.is_empty();
        let has_default = serving.iter().any(|entry| entry.trial_for(arch).is_none());
        let is_proven = serving.iter().any(|entry| {
            entry.level_for(Some(arch)) >= Level::Reported && entry.trial_for(arch).is_none()
        });
        let packages: Vec<Value> = serving
            .iter()
            .take(MAX_PACKAGES)
            .map(|entry| self.package(entry, Some(arch)))
            .collect();

        let reports = self.ledger.reports(platform, arch);
        // Reports on the current code come first, then failures before passes, then the newest.
        let mut sorted: Vec<_> = reports.iter().rev().collect();
        sorted
            .sort_by_key(|(filed, standing)| (*standing != Standing::Current, filed.report.passed));
        let shown: Vec<Value> = sorted
            .iter()
            .take(MAX_REPORTS)
            .map(|(filed, standing)| report_values(filed, *standing, has_package))
            .collect();
        json!({
            "platform": platform,
            "occurs": occurs,
            "packages": packages,
            "fallback": if occurs && !has_default { self.fallback_on(platform, false) } else { Vec::new() },
            "needs_tester": has_package && !is_proven,
            "reports": shown,
            "more_reports": reports.len().saturating_sub(MAX_REPORTS),
        })
    }

    /// What a card with no package of its own gets: the first of these that works on its PC.
    fn fallback_on(&self, platform: Platform, may_be_intel: bool) -> Vec<Value> {
        let mut own: Vec<&PackageEntry> = self.fallback.clone();
        own.retain(|entry| {
            entry.platform == platform && (may_be_intel || entry.backend != Backend::Sycl)
        });
        // Which of a backend's packages a PC gets depends on its CPU, so the most modest is shown.
        let position = |backend| self.fallback.iter().position(|entry| entry.backend == backend);
        own.sort_by_key(|entry| (position(entry.backend), entry.floors.cpu));
        own.dedup_by_key(|entry| entry.backend);
        own.iter().map(|entry| self.package(entry, None)).collect()
    }

    fn other_cards(&self, platform: Platform) -> Option<Value> {
        let fallback = self.fallback_on(platform, true);
        (!fallback.is_empty()).then(|| json!({ "platform": platform, "fallback": fallback }))
    }

    /// The packages of a platform that have code for a chip, the best first.
    fn packages_serving(&self, arch: &Arch, platform: Platform) -> Vec<&PackageEntry> {
        let fit = |entry: &PackageEntry| {
            let (_image, fit) = self.catalog.best(&entry.images, &arch.clone().into()).ok()?;
            Some(fit)
        };
        let mut serving = self.entries.clone();
        serving.retain(|entry| entry.platform == platform && fit(entry).is_some());
        serving.sort_by_cached_key(|entry| {
            (
                entry.trial_for(arch).is_some(),
                entry.gaps_on(arch).len(),
                fit(entry),
                std::cmp::Reverse(entry.level_for(Some(arch))),
                entry.size,
            )
        });
        serving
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
        let same_code_arch = match arch {
            Some(arch) if level == Level::SameCode => self.ledger.same_code_arch(entry, arch),
            _ => None,
        };
        // The page names the code that the chip runs, unless that is the chip's own machine code.
        let code = image.map(|image| &image.arch);
        let other_code = code.filter(|code| Some(&code.base()) != arch || code.is_ptx());
        json!({
            "name": entry.name,
            "backend": entry.backend,
            "url": escape_link(&url),
            "size": term::size(entry.size),
            "level": level,
            "twin": same_code_arch,
            "via": other_code,
            "driver": image.and_then(|image| image.min_driver.as_ref()),
            "needs": entry.needs(),
            "trial": arch.and_then(|arch| entry.trial_for(arch)),
            "gaps": arch.map(|arch| entry.gaps_on(arch)).unwrap_or_default(),
            "failing": arch.map_or(0, |arch| entry.failing_on(arch)),
        })
    }
}

/// Percent-encodes the characters that would end a link in Markdown, such as spaces and brackets.
fn escape_link(url: &str) -> String {
    let mut escaped = String::new();
    for character in url.chars() {
        if " ()<>|\"`\\".contains(character) || character.is_ascii_control() {
            escaped += &format!("%{:02X}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn report_values(filed: &AcceptedReport, standing: Standing, has_package: bool) -> Value {
    let report = &filed.report;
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
    let figures: Vec<Value> = report.figures.iter().take(MAX_FIGURES).map(figure_values).collect();
    json!({
        "card": report.gpu.as_ref().map(|gpu| &gpu.name),
        "passed": report.passed,
        "standing": standing,
        "summary": report.summary,
        "facts": report_facts(report),
        "figures": figures,
    })
}

/// Short phrases on the card, the system and the package that a report was made with.
fn report_facts(report: &CardReport) -> Vec<String> {
    let system = &report.system;
    let memory_mib = report.gpu.as_ref().and_then(|gpu| gpu.memory_mib);
    let facts = [
        memory_mib.map(|mib| format!("{} GiB", mib.div_ceil(1024))),
        system.os.clone(),
        system.driver.as_ref().map(|driver| format!("driver {driver}")),
        system.runtime.as_ref().map(|runtime| format!("runtime {runtime}")),
        Some(format!("version {}", report.package.product.version)),
        Some(report.created_at.strftime("%F").to_string()),
    ];
    facts.into_iter().flatten().collect()
}

fn figure_values(figure: &Figure) -> Value {
    json!({
        "name": figure.name,
        "unit": figure.unit,
        "median": rounded(figure.median),
        "min": rounded(figure.min),
        "max": rounded(figure.max),
        "count": figure.count,
    })
}

/// A number with three significant digits, or with every digit before the point if there are more.
fn rounded(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e9).contains(&size) => format!("{number:.2e}"),
        size => {
            let decimals = (2.0 - size.log10().floor()).max(0.0) as usize;
            format!("{number:.decimals$}")
        }
    }
}
