//! Runs Windows programs on another system.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use object::pe;
use object::write::pe::{NtHeaders, Writer};

use super::process;

const BOOT_LIMIT: Duration = Duration::from_secs(300);

/// Wine, and a prefix that is used for nothing else.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wine {
    /// The `wine` program.
    pub program: PathBuf,
    /// A folder for the prefix. It is set up on first use, which takes some seconds.
    pub prefix: PathBuf,
}

impl Wine {
    /// A command that runs `program` with a clean environment, after setting up the prefix if need
    /// be.
    pub fn command(&self, program: &Path, home: &Path) -> io::Result<Command> {
        fs_err::create_dir_all(&self.prefix)?;
        let guard = fs_err::File::create(self.prefix.join(".fatship-lock"))?;
        guard.file().lock()?;
        let ready = self.prefix.join(".fatship-ready");
        if !ready.exists() {
            let booted =
                process::run(self.base_command(home).args(["wineboot", "--init"]), BOOT_LIMIT)?;
            if !booted.status.is_some_and(|status| status.success()) {
                let prefix = self.prefix.display();
                let reason = booted.stderr.trim();
                return Err(io::Error::other(format!("Wine cannot set up {prefix}: {reason}")));
            }
            // Every Windows since 8 has this library, and Rust programs import it. Wine 8 lacks it.
            let library = self.prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
            if !library.exists() {
                fs_err::write(
                    library,
                    forwarder("bcryptprimitives.dll", "ProcessPrng", "advapi32.SystemFunction036")?,
                )?;
            }
            fs_err::write(ready, "")?;
        }
        let mut command = self.base_command(home);
        command.arg(program);
        Ok(command)
    }

    fn base_command(&self, home: &Path) -> Command {
        let mut command = process::clean(&self.program, home);
        command.env("WINEPREFIX", &self.prefix).env("WINEDEBUG", "-all,err+module");
        // This turns off the offers to install .NET and a browser, menu entries, and the debugger
        // window after a crash.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d");
        // Wine's server is found through the temporary folder, which must outlive this run.
        command.env_remove("TMPDIR");
        command
    }
}

/// Makes a DLL without code, whose only export forwards to a function of another DLL.
fn forwarder(dll: &str, export: &str, target: &str) -> io::Result<Vec<u8>> {
    const DIRECTORY: u32 = 40;
    // The strings follow the directory, one function address, one name address and one padded
    // ordinal.
    const STRINGS: u32 = DIRECTORY + 12;
    let strings = format!("{dll}\0{export}\0{target}\0");
    let mut bytes = Vec::new();
    let mut writer = Writer::new(true, 0x1000, 0x200, &mut bytes);
    writer.reserve_dos_header_and_stub();
    writer.reserve_nt_headers(16);
    writer.reserve_section_headers(1);
    let section = writer.reserve_edata_section(STRINGS + strings.len() as u32);

    let base = section.virtual_address;
    let dll_at = base + STRINGS;
    let export_at = dll_at + dll.len() as u32 + 1;
    let target_at = export_at + export.len() as u32 + 1;
    let tables = base + DIRECTORY;
    let words = [0, 0, 0, dll_at, 1, 1, 1, tables, tables + 4, tables + 8, target_at, export_at, 0];
    let data: Vec<u8> =
        words.into_iter().flat_map(u32::to_le_bytes).chain(strings.bytes()).collect();

    writer.write_dos_header_and_stub().map_err(io::Error::other)?;
    writer.write_nt_headers(NtHeaders {
        machine: pe::IMAGE_FILE_MACHINE_AMD64,
        time_date_stamp: 0,
        characteristics: pe::IMAGE_FILE_EXECUTABLE_IMAGE
            | pe::IMAGE_FILE_DLL
            | pe::IMAGE_FILE_LARGE_ADDRESS_AWARE,
        major_linker_version: 0,
        minor_linker_version: 0,
        address_of_entry_point: 0,
        image_base: 0x1_8000_0000,
        major_operating_system_version: 6,
        minor_operating_system_version: 0,
        major_image_version: 0,
        minor_image_version: 0,
        major_subsystem_version: 6,
        minor_subsystem_version: 0,
        subsystem: pe::IMAGE_SUBSYSTEM_WINDOWS_CUI,
        dll_characteristics: pe::IMAGE_DLLCHARACTERISTICS_NX_COMPAT,
        size_of_stack_reserve: 0x10_0000,
        size_of_stack_commit: 0x1000,
        size_of_heap_reserve: 0x10_0000,
        size_of_heap_commit: 0x1000,
    });
    writer.write_section_headers();
    writer.write_section(section.file_offset, &data);
    Ok(bytes)
}
