//! The `doctor` command of `fatship-update`.

use std::path::PathBuf;

use clap::Args;
use fatship_gpu::Catalog;
use serde_json::json;

use super::Report;
use crate::doctor::Examination;
use crate::{Result, Root};

/// The arguments of `fatship-update doctor`.
#[derive(Args)]
pub struct DoctorArgs {
    /// Also try the runtime that this install folder's engine has, and say whether it covers a GPU
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Also try the runtime that is bundled in this folder, of any engine
    #[arg(long, value_name = "DIR", conflicts_with = "root")]
    engine: Option<PathBuf>,
}

impl DoctorArgs {
    /// Examines this PC.
    pub fn run(&self) -> Report {
        Report::of(self.examine())
    }

    fn examine(&self) -> Result<Report> {
        let installed =
            self.root.as_ref().map(|root| Root::new(root).current()).transpose()?.flatten();
        // On Windows a bundled runtime is beside the program; elsewhere it is under the package's root.
        let folder = installed.as_ref().map(|engine| {
            engine
                .program()
                .filter(|_| cfg!(windows))
                .map_or(engine.path.clone(), |program| program.with_file_name(""))
        });
        let examination = Examination::new(folder.as_deref().or(self.engine.as_deref()));
        let mut rows = examination.rows();
        let manifest = installed
            .as_ref()
            .map(|engine| &engine.manifest)
            .filter(|manifest| manifest.backend.vendor().is_some());
        let verdict = manifest.map(|manifest| {
            // The runtime that was probed is the one that the engine would load, bundled or not.
            examination.machine.choose(Catalog::builtin(), manifest.backend, &manifest.images)
        });
        let ok = match &verdict {
            Some(verdict) => verdict.as_ref().is_ok_and(|choice| choice.gpu.ordinal.is_some()),
            None => {
                examination.machine.gpus.iter().all(|gpu| gpu.ordinal.is_some() || !gpu.visible)
                    && examination.diagnoses.len() < examination.machine.gpus.len().max(1)
            }
        };
        let verdict = verdict.map(|verdict| {
            verdict.map_or_else(
                |refusal| crate::advice::refusal(&refusal),
                |choice| format!("has code for {}; start it with {}", choice.gpu, choice.env),
            )
        });
        rows.extend(verdict.clone().map(|verdict| ("engine", verdict)));
        let mut json = json!(examination);
        json["engine"] = json!(verdict);
        Ok(Report::new(ok, rows.into_iter().map(|(label, text)| format!("{label:8} {text}")), json))
    }
}
