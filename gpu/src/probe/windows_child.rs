//! Makes a waiting parent on Windows behave as if its child had replaced it.
#![allow(unsafe_code)]

use std::os::windows::io::AsRawHandle;
use std::process::Child;
use std::ptr;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};

/// While this lives, the child ends if this process is killed.
pub struct Job(HANDLE);

/// Leaves Ctrl-C to the child, which the console tells too, and ties the child to this process.
///
/// If Windows refuses either, the child runs all the same.
pub fn stand_in_for(child: &Child) -> Job {
    extern "system" fn ignore(_: u32) -> i32 {
        1
    }
    // SAFETY: the handler does nothing, and the calls take a null job as a failure.
    let job = unsafe {
        SetConsoleCtrlHandler(Some(ignore), 1);
        let job = CreateJobObjectW(ptr::null(), ptr::null());
        AssignProcessToJobObject(job, child.as_raw_handle());
        Job(job)
    };
    job.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
    job
}

impl Job {
    fn limit(&self, flags: u32) {
        // SAFETY: the struct is plain data, and the call gets its true size.
        unsafe {
            let mut limits: JOBOBJECT_EXTENDED_LIMIT_INFORMATION = std::mem::zeroed();
            limits.BasicLimitInformation.LimitFlags = flags;
            let size = size_of_val(&limits) as u32;
            let limits = (&raw const limits).cast();
            SetInformationJobObject(self.0, JobObjectExtendedLimitInformation, limits, size);
        }
    }
}

/// What the child has started, such as a server in the background, may then go on.
impl Drop for Job {
    fn drop(&mut self) {
        self.limit(0);
    }
}
