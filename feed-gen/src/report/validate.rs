//! Decides whether a report can count as evidence, and for which arch.

use fatship_gpu::{Arch, Catalog};

use super::CardReport;
use crate::{ReportProblem, Result};

impl CardReport {
    /// The arch that this report is evidence for, whether it passed or failed.
    ///
    /// The error says why it is evidence for no arch.
    pub fn evidence_arch(&self, catalog: &Catalog) -> Result<Arch> {
        let backend = self.package.backend;
        let (Some(card), Some(vendor)) = (&self.gpu, backend.vendor()) else {
            return Err(ReportProblem::RanOnCpu.into());
        };
        let is_chip =
            |arch: &Arch| arch.vendor() == vendor && !arch.is_ptx() && !catalog.is_generic(arch);
        let Some(arch) = self.arch().filter(is_chip) else {
            return Err(ReportProblem::NoChip { backend }.into());
        };
        if let Some(ran_as) = card.override_arch.clone() {
            return Err(ReportProblem::Overridden { arch, ran_as }.into());
        }
        if let Some(pci_id) = &card.pci_id {
            check_pci_id(pci_id, &arch, catalog)?;
        }
        if self.code.digest().is_none() {
            return Err(ReportProblem::NoCode { arch }.into());
        }
        self.check_verdict()?;
        Ok(arch)
    }

    /// Refuses a report that claims a pass although a kernel has failed.
    pub(super) fn check_verdict(&self) -> Result<()> {
        if self.passed && self.kernels.iter().any(|check| !check.passed) {
            return Err(ReportProblem::PassedWithFailedKernel.into());
        }
        Ok(())
    }

    /// The former name of [`Self::evidence_arch`].
    #[deprecated(note = "renamed to `evidence_arch`")]
    pub fn speaks_for(&self, catalog: &Catalog) -> Result<Arch> {
        self.evidence_arch(catalog)
    }
}

/// Refuses the PCI id of another vendor or chip. A device that the catalog lacks is accepted.
fn check_pci_id(pci_id: &str, reported: &Arch, catalog: &Catalog) -> Result<()> {
    let (vendor_id, device_id) = parse_pci_id(pci_id).ok_or(ReportProblem::MalformedPciId)?;
    let vendor = reported.vendor();
    let actual = if vendor_id == vendor.pci_id() {
        match catalog.by_pci(vendor, device_id) {
            Some(info) if info.name != *reported => Some(info.name.clone()),
            _ => return Ok(()),
        }
    } else {
        None
    };
    let reported = reported.clone();
    Err(ReportProblem::PciIdMismatch { vendor_id, device_id, actual, reported }.into())
}

/// Reads `1002:73FF` as the vendor's id and the device's.
fn parse_pci_id(text: &str) -> Option<(u16, u16)> {
    let (vendor, device) = text.split_once(':')?;
    let vendor = u16::from_str_radix(vendor, 16).ok()?;
    let device = u16::from_str_radix(device, 16).ok()?;
    Some((vendor, device))
}
