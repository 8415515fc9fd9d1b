//! Finds GPUs on Windows, among the PCI devices that Device Manager lists with or without a driver.
#![allow(unsafe_code)]

use std::ptr;

use windows_sys::Win32::Devices::DeviceAndDriverInstallation::{
    CM_DRP_ADDRESS, CM_DRP_BUSNUMBER, CM_DRP_COMPATIBLEIDS, CM_DRP_DEVICEDESC, CM_DRP_HARDWAREID,
    CM_GETIDLIST_FILTER_ENUMERATOR, CM_GETIDLIST_FILTER_PRESENT, CM_Get_DevNode_Registry_PropertyW,
    CM_Get_Device_ID_List_SizeW, CM_Get_Device_ID_ListW, CM_LOCATE_DEVNODE_NORMAL,
    CM_Locate_DevNodeW, CR_SUCCESS,
};

use super::device_ids::{gpu_of_ids, intel_card_of_ids};
use super::{Machine, PciAddress};
use crate::Catalog;

pub(super) fn read(catalog: &Catalog, machine: &mut Machine) {
    let list = match pci_instances() {
        Ok(list) => list,
        Err(code) => {
            machine.notes.push(format!("Windows does not list its PCI devices (error {code})"));
            return;
        }
    };
    for instance in list.split_inclusive(|&unit| unit == 0).filter(|id| id.len() > 1) {
        let mut node = 0;
        // SAFETY: the list ends in a NUL, so each of its pieces does.
        if unsafe { CM_Locate_DevNodeW(&mut node, instance.as_ptr(), CM_LOCATE_DEVNODE_NORMAL) }
            != CR_SUCCESS
        {
            continue;
        }
        let text = |which| String::from_utf16_lossy(&property(node, which));
        let number = |which| <[u16; 2]>::try_from(property(node, which)).ok();
        let ids = text(CM_DRP_HARDWAREID) + &text(CM_DRP_COMPATIBLEIDS);
        let name = text(CM_DRP_DEVICEDESC);
        let name = name.trim_end_matches('\0');
        machine.intel_cards.extend(intel_card_of_ids(catalog, &ids, name));
        let Some(mut gpu) = gpu_of_ids(catalog, &ids, name) else { continue };
        // The address has the function in its low half and the device in its high half.
        if let (Some([bus, _]), Some([_, device])) =
            (number(CM_DRP_BUSNUMBER), number(CM_DRP_ADDRESS))
        {
            gpu.pci_address = Some(PciAddress { domain: 0, bus: bus as u8, device: device as u8 });
        }
        machine.gpus.push(gpu);
    }
    machine.gpus.sort_by_key(|gpu| gpu.pci_address);
}

/// The instance ids of the PCI devices that are plugged in, each ending in a NUL.
fn pci_instances() -> Result<Vec<u16>, u32> {
    let filter: Vec<u16> = "PCI\0".encode_utf16().collect();
    let flags = CM_GETIDLIST_FILTER_ENUMERATOR | CM_GETIDLIST_FILTER_PRESENT;
    let checked = |code| if code == CR_SUCCESS { Ok(()) } else { Err(code) };
    let mut len = 0;
    // SAFETY: the filter ends in a NUL, and `len` is writable.
    checked(unsafe { CM_Get_Device_ID_List_SizeW(&mut len, filter.as_ptr(), flags) })?;
    let mut list = vec![0; len as usize + 1];
    // SAFETY: the list has room for the `len` units that the call may write.
    checked(unsafe { CM_Get_Device_ID_ListW(filter.as_ptr(), list.as_mut_ptr(), len, flags) })?;
    Ok(list)
}

/// A property in 16-bit units; empty if the device lacks it.
fn property(node: u32, which: u32) -> Vec<u16> {
    let mut value = vec![0u16; 4096];
    let mut bytes = size_of_val(&value[..]) as u32;
    // SAFETY: the buffer is as long as `bytes` says, and the type may be left out.
    let code = unsafe {
        CM_Get_DevNode_Registry_PropertyW(
            node,
            which,
            ptr::null_mut(),
            value.as_mut_ptr().cast(),
            &mut bytes,
            0,
        )
    };
    value.truncate(if code == CR_SUCCESS { bytes as usize / 2 } else { 0 });
    value
}
