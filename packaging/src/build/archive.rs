//! Writes the zip. Its bytes depend on the manifest and the files' content alone.

use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use crate::Manifest;

/// From here a member gets 64-bit sizes, with room for data that deflate makes larger.
const LARGE: u64 = 0xf000_0000;

/// Archives the manifest, first, and the files that it lists, which are in `dir`.
pub fn write_archive(manifest: &Manifest, dir: &Path, out: impl Write + Seek) -> io::Result<()> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(6))
        .last_modified_time(DateTime::DEFAULT)
        .system(System::Unix);
    let mut zip = ZipWriter::new(BufWriter::new(out));
    zip.start_file(Manifest::PATH, options.unix_permissions(0o644))?;
    zip.write_all(&serde_json::to_vec_pretty(manifest)?)?;
    for file in &manifest.files {
        let mode = if file.executable { 0o755 } else { 0o644 };
        zip.start_file(&file.path, options.unix_permissions(mode).large_file(file.size >= LARGE))?;
        io::copy(&mut fs_err::File::open(dir.join(&file.path))?, &mut zip)?;
    }
    zip.finish()?.flush()
}
