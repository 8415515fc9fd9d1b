//! Warns of what may keep a picked package from running well.

use fatship_feed_gen::PackageEntry;
use fatship_gpu::probe::Choice;
use fatship_gpu::{Backend, Catalog, printable};
use fatship_packaging::HipRuntime;

use super::{how_to_get_package, nvidia_driver_for};
use crate::Pc;

/// Returns a line for each warning about a package on the GPU that was chosen for it.
pub fn caveats(
    product: &str,
    entry: &PackageEntry,
    choice: Option<&Choice>,
    pc: &Pc,
) -> Vec<String> {
    let mut lines = Vec::new();
    let Some(choice) = choice else { return lines };
    let uses_system_runtime = entry.hip_runtime != Some(HipRuntime::Bundled);

    if pc.probed
        && uses_system_runtime
        && let Some(diagnosis) = pc.machine.diagnose(Catalog::builtin(), &choice.gpu)
    {
        lines.push(diagnosis.to_string());
    }
    if choice.overridden
        && let Some(real_arch) = &choice.gpu.arch
    {
        let fix = how_to_get_package(product, real_arch);
        lines.push(format!("This rests on HSA_OVERRIDE_GFX_VERSION, a workaround. {fix}"));
    }
    // If the PC's driver or runtime is unknown, the pick could not check it, so the user must.
    if uses_system_runtime
        && choice.target.api.is_none()
        && let Some(minimum) = &choice.image.min_api
    {
        lines.push(match entry.backend {
            Backend::Cuda => format!("It needs {}.", nvidia_driver_for(minimum, pc)),
            _ => format!("Its code for this card needs HIP runtime {minimum} or newer."),
        });
    }

    let arch = &choice.target.arch;
    let chip = arch.base();
    for gap in entry.gaps_on(arch) {
        let reason = printable::line(gap.reason.trim_end());
        lines.push(format!("On {chip} it does without {}: {reason}", gap.library));
    }
    let failures = entry.failing_on(arch);
    if failures > 0 {
        lines.push(format!("Reports of this code failing on {chip}: {failures}."));
    }
    if entry.trial_for(arch).is_some() {
        lines.push(format!(
            "Its code for {chip} is experimental. `report` tells the maintainer how it runs."
        ));
    }
    lines
}
