//! The engine's four actions. Each prints text or writes a JSON document.

use std::process::ExitCode;

use fatship_gpu::probe::{Diagnosis, Gpu, Runtime};
use fatship_gpu::{Arch, Backend, Catalog, device, join};
use serde::Serialize;
use serde_json::json;

use crate::bench::{self, Figure};
use crate::cli::Options;
use crate::error::{Error, Result, refusal_message};
use crate::output::Output;
use crate::package::Package;
use crate::selftest::{self, KernelCheck};
use crate::session::{self, Session};

pub fn version(mut out: Output) -> ExitCode {
    let name = env!("CARGO_PKG_NAME");
    let version = env!("CARGO_PKG_VERSION");
    out.line(format_args!("{name} {version}"));
    let mut body = json!({ "name": name, "version": version, "package": null });
    let result = Package::beside_engine().map(|package| {
        let Some(manifest) = package.manifest else { return };
        let name = manifest.name;
        let product = manifest.product;
        let archs = manifest.archs;
        let code = if archs.is_empty() { String::new() } else { format!(", for {}", join(&archs)) };
        out.line(format_args!("package {name} of {} {}{code}", product.name, product.version));
        body["package"] = json!({
            "name": name, "product": product, "backend": manifest.backend, "archs": archs,
        });
    });
    out.finish(&body, result)
}

/// A kernel's name, and the arch that the CPU emulates for it.
fn label(name: &str, emulates: Option<&str>) -> String {
    emulates.map_or(name.to_owned(), |arch| format!("{name} as {arch}"))
}

pub fn selftest(mut out: Output, options: &Options) -> ExitCode {
    #[derive(Default, Serialize)]
    struct SelftestReport {
        #[serde(flatten)]
        session: Session,
        passed: bool,
        kernels: Vec<KernelCheck>,
    }

    let mut report = SelftestReport::default();
    let result = report.session.open(options).and_then(|device| {
        report.kernels = selftest::run(&device, report.session.falls_back("fp8"), |outcome| {
            let KernelCheck { component, max_error, .. } = outcome;
            let name = label(&outcome.name, outcome.emulates);
            out.line(match &outcome.detail {
                None => format!("ok    {component:10}  {name:38}  error {max_error:.1e}"),
                Some(detail) => format!("FAIL  {component:10}  {name:38}  {detail}"),
            });
        });
        let total = report.kernels.len();
        let failed: Vec<&KernelCheck> =
            report.kernels.iter().filter(|outcome| !outcome.passed).collect();
        let Some(first) = failed.first() else {
            let device = report.session.device.as_ref().map_or("", |device| &device.name);
            out.line(format_args!("all {total} kernel checks passed on {device}"));
            return Ok(());
        };
        let name = label(&first.name, first.emulates);
        let detail = first.detail.clone().unwrap_or_default();
        Err(Error::Selftest { failed: failed.len(), total, name, detail })
    });
    report.passed = result.is_ok();
    out.finish(&report, result)
}

pub fn bench(mut out: Output, options: &Options) -> ExitCode {
    #[derive(Default, Serialize)]
    struct BenchReport {
        #[serde(flatten)]
        session: Session,
        figures: Vec<Figure>,
        /// The kernel whose wrong result ended the bench.
        wrong: Option<&'static str>,
    }

    let mut report = BenchReport::default();
    let result = report.session.open(options).and_then(|device| {
        out.line(format_args!(
            "{:32} {:15}     median        min        max unit    count",
            "kernel", "size"
        ));
        bench::run(&device, &mut report.figures, |figure| {
            let Figure { size, median, min, max, unit, count, .. } = figure;
            let name = label(figure.name, figure.emulates);
            let compared = match (figure.ratio, figure.baseline) {
                (Some(ratio), Some(baseline)) => format!("  {ratio:.2}x {baseline}"),
                _ => String::new(),
            };
            out.line(format_args!(
                "{name:32} {size:15} {median:10.2} {min:10.2} {max:10.2} \
                 {unit:7} {count:5}{compared}"
            ));
        })
    });
    if let Err(Error::Bench { name, .. }) = &result {
        report.wrong = Some(name);
    }
    out.finish(&report, result)
}

#[derive(Default, Serialize)]
struct DeviceList {
    backend: Option<Backend>,
    devices: Vec<ListedDevice>,
    /// The index of the device that the other actions would use.
    chosen: Option<usize>,
    runtimes: Vec<Runtime>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct ListedDevice {
    index: usize,
    #[serde(flatten)]
    gpu: Gpu,
    /// The package's image that would run on it.
    image: Option<Arch>,
    /// Why the package would not run on it.
    refusal: Option<String>,
    /// Why its runtime does not see it.
    diagnosis: Option<Diagnosis>,
}

pub fn list_devices(mut out: Output, options: &Options) -> ExitCode {
    let mut list = DeviceList::default();
    let result = fill_list(&mut list, options);
    if list.backend == Some(Backend::Cpu) {
        out.line("the cpu backend uses the CPU and no GPU");
    }
    for runtime in &list.runtimes {
        out.line(format_args!("{runtime}: {} device(s)", runtime.devices.len()));
    }
    for ListedDevice { index, gpu, image, refusal, diagnosis } in &list.devices {
        let kind = if gpu.integrated { "integrated" } else { "discrete" };
        let code = image.as_ref().map_or(String::new(), |image| format!(", runs {image} code"));
        let chosen = if list.chosen == Some(*index) { ", chosen" } else { "" };
        out.line(format_args!("{index}: {gpu}, {kind}{code}{chosen}"));
        if let Some(problem) = refusal.clone().or(diagnosis.as_ref().map(Diagnosis::to_string)) {
            out.line(format_args!("   {problem}"));
        }
    }
    if list.devices.is_empty() && list.backend.is_none() && result.is_ok() {
        out.line("this PC has no AMD or NVIDIA GPU");
    }
    for note in &list.notes {
        out.line(format_args!("note: {note}"));
    }
    out.finish(&list, result)
}

/// Fails if the package has no device to run on, because an empty list with exit status 0 would
/// look like success.
fn fill_list(list: &mut DeviceList, options: &Options) -> Result<()> {
    let package = Package::beside_engine()?;
    // An engine outside a package can still say what the PC has.
    list.backend = match package.manifest {
        Some(_) => Some(package.backend(options.backend)?),
        None => options.backend,
    };
    if list.backend == Some(Backend::Cpu) {
        return Ok(());
    }
    let backends = list.backend.map_or(vec![Backend::Hip, Backend::Cuda], |backend| vec![backend]);
    let catalog = Catalog::builtin();
    let machine = package.probe(backends.clone());
    for (index, gpu) in backends.into_iter().flat_map(|backend| machine.gpus_for(backend)) {
        let fit = package.manifest.as_ref().map(|manifest| {
            let choice = machine.choose_gpu(&manifest.catalog(), index, &manifest.images);
            choice.map_err(|refusal| refusal_message(&manifest.product.name, &refusal))
        });
        let (image, refusal) = match fit {
            Some(Ok(choice)) => (Some(choice.image.arch), None),
            Some(Err(message)) => (None, Some(message)),
            None => (None, None),
        };
        let diagnosis = machine.diagnose(catalog, gpu);
        list.devices.push(ListedDevice { index, gpu: gpu.clone(), image, refusal, diagnosis });
    }
    list.runtimes = machine.runtimes.clone();
    list.notes = machine.notes.clone();
    let Some(manifest) = &package.manifest else { return Ok(()) };
    let choice = session::choose(&machine, manifest, options.device)?;
    list.chosen = Some(choice.index);
    match machine.diagnose(catalog, &choice.gpu) {
        Some(diagnosis) => Err(device::Error::Unseen(diagnosis).into()),
        None => Ok(()),
    }
}
