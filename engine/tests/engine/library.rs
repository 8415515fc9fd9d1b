//! `fatship_gpu::device` as another program uses it. The test is here for the stand-in runtime.
#![allow(unsafe_code)]

use fatship_gpu::device::Device;
use fatship_gpu::probe::Probe;
use fatship_gpu::{Arch, Backend, Catalog};

use crate::harness::Package;
use crate::standin::{RX_6600, StandIn};

#[test]
fn a_program_loads_a_fatbin_and_gets_its_result_back() {
    let package = Package::hip(&[("core", &["gfx1032"])]);
    let env = StandIn::new(&[RX_6600]).install(&package.path("pc")).into_iter().collect();
    let sysfs = package.path("pc/sys");
    let backends = vec![Backend::Hip];
    let machine = Probe { env, sysfs, backends, kfd_device: None, ..Probe::host() }.run();
    let images = [Arch::amd("gfx1032").into()];
    let choice = machine.choose(Catalog::builtin(), Backend::Hip, &images).unwrap();
    assert!(!machine.needs_restart(&choice));

    let device = Device::open(&machine, &choice).unwrap();
    let module = device.load(&package.path("kernels/core/softmax.hipfb")).unwrap();
    let error = module.kernel("saxpy").unwrap_err().to_string();
    assert!(error.contains("softmax.hipfb has no kernel saxpy"), "{error}");
    let x = device.upload(&[3f32; 8]).unwrap();
    let y = device.upload(&[0f32; 8]).unwrap();
    // SAFETY: the kernel takes two matrices and their width, and a block for each row.
    unsafe { module.kernel("softmax_f32").unwrap().launch(2, 256, &[&x, &y, &4i32]).unwrap() };
    assert_eq!(y.download().unwrap(), [0.25; 8]);
    assert!(device.upload::<u8>(&[]).unwrap().download().unwrap().is_empty());
}
