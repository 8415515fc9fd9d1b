//! Small writers for each format, and short ways to read them back.

use std::io::{Cursor, Write};

use fatship_fatbin::{Detail, Error, Result, Scan, walk_region};
use fatship_gpu::{Catalog, join};
use flate2::Compression;
use md5::{Digest, Md5};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

pub const GFX1030: u32 = 0x36;
pub const GFX1032: u32 = 0x38;

pub fn scan(bytes: &Vec<u8>) -> Result<Scan> {
    fatship_fatbin::scan(bytes.into(), Catalog::builtin())
}

/// The archs, as `a, b`.
#[track_caller]
pub fn archs(bytes: &Vec<u8>) -> String {
    join(scan(bytes).unwrap().archs())
}

/// All that `inspect --kernels` reads: each member's scan, and every error.
pub fn read_all(bytes: &Vec<u8>) -> (Vec<(String, Scan)>, Vec<Error>) {
    let mut scans = Vec::new();
    let mut errors = Vec::new();
    let walked = walk_region(bytes.into(), "file", |member| {
        let (scan, own) = member.salvage(Catalog::builtin(), Detail::Kernels);
        scans.push((member.path.clone(), scan));
        if own.is_empty() { errors.extend(member.verify().err()) } else { errors.extend(own) }
    });
    errors.extend(walked.err());
    (scans, errors)
}

/// Numbers, each with its width in bytes.
pub fn fields(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, width)| value.to_le_bytes().into_iter().take(width)).collect()
}

pub fn patched(mut bytes: Vec<u8>, at: usize, value: u64, width: usize) -> Vec<u8> {
    bytes[at..at + width].copy_from_slice(&value.to_le_bytes()[..width]);
    bytes
}

fn len(bytes: &[u8]) -> u64 {
    bytes.len() as u64
}

/// A shared object. Sections whose names start with `.note` are notes.
pub fn elf(machine: u16, abi: u8, flags: u32, sections: &[(&str, &[u8])]) -> Vec<u8> {
    let mut names = b"\0".to_vec();
    let mut offsets = Vec::new();
    for (name, _) in sections {
        offsets.push(len(&names));
        names.extend(name.bytes().chain([0]));
    }
    let mut file = vec![0; 64];
    let mut table = vec![0; 64];
    for ((name, data), at) in
        sections.iter().chain([&("", &names[..])]).zip(offsets.into_iter().chain([0]))
    {
        let kind = if name.starts_with(".note") { 7 } else { 1 };
        table.extend(fields(&[
            (at, 4),
            (kind, 4),
            (0, 8),
            (0, 8),
            (len(&file), 8),
            (len(data), 8),
        ]));
        table.extend([0; 24]);
        file.extend(*data);
    }
    let count = len(&table) / 64;
    let header = [
        b"\x7fELF\x02\x01\x01\x40".to_vec(),
        fields(&[(abi.into(), 8), (3, 2), (machine.into(), 2), (1, 4), (0, 8), (0, 8)]),
        fields(&[(len(&file), 8), (flags.into(), 4), (64, 6), (64, 2), (count, 2), (count - 1, 2)]),
    ];
    file[..64].copy_from_slice(&header.concat());
    [file, table].concat()
}

pub fn host(sections: &[(&str, &[u8])]) -> Vec<u8> {
    elf(62, 0, 0, sections)
}

/// A DLL whose sections are padded with bytes that are not zero.
pub fn pe(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = patched([&b"MZ"[..], &[0; 62], b"PE\0\0\x64\x86", &[0; 18]].concat(), 60, 64, 4);
    file[70] = sections.len() as u8;
    let mut at = 512;
    for (name, data) in sections {
        file.extend(name.bytes().chain([0; 8]).take(8));
        file.extend(fields(&[(len(data), 8), (len(data) + 16, 4), (at, 4), (0, 8), (0, 8)]));
        at += len(data) + 16;
    }
    file.resize(512, 0);
    file.extend(sections.iter().flat_map(|(_, data)| [data, &[0xcc; 16][..]].concat()));
    file
}

pub fn ar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = b"!<arch>\n".to_vec();
    for (name, data) in members {
        file.extend(format!("{name:48}{:<10}`\n", data.len()).bytes().chain(data.iter().copied()));
        file.resize(file.len().next_multiple_of(2), b'\n');
    }
    file
}

pub fn text(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmp::encode::write_str(&mut bytes, text).unwrap();
    bytes
}

pub fn number(number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmp::encode::write_uint(&mut bytes, number).unwrap();
    bytes
}

pub fn list(items: &[Vec<u8>]) -> Vec<u8> {
    [vec![0x90 + items.len() as u8], items.concat()].concat()
}

pub fn map(pairs: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let pairs = pairs.iter().map(|(key, value)| [&text(key)[..], value].concat());
    [vec![0x80 + pairs.len() as u8]].into_iter().chain(pairs).flatten().collect()
}

pub fn with_metadata(flags: u32, metadata: &[u8]) -> Vec<u8> {
    let note = [&fields(&[(7, 4), (len(metadata), 4), (32, 4)]), &b"AMDGPU\0\0"[..], metadata];
    elf(224, 4, flags, &[(".note", &note.concat())])
}

/// A code object with one kernel, `scale`, of 256 bytes of LDS.
pub fn code_object(flags: u32) -> Vec<u8> {
    let kernel = map(&[(".name", text("scale")), (".group_segment_fixed_size", number(256))]);
    with_metadata(flags, &map(&[("amdhsa.kernels", list(&[kernel]))]))
}

pub fn bundle_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut table =
        [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &fields(&[(entries.len() as u64, 8)])].concat();
    let mut at = 32 + entries.iter().map(|(id, _)| 24 + id.len() as u64).sum::<u64>();
    for (id, data) in entries {
        table.extend(fields(&[(at, 8), (len(data), 8), (id.len() as u64, 8)]));
        table.extend(id.bytes());
        at += len(data);
    }
    table.extend(entries.iter().flat_map(|(_, data)| *data));
    table
}

/// A bundle whose IDs name no target, with a code object for each of these `e_flags`.
pub fn bundle(flags: &[u32]) -> Vec<u8> {
    let objects: Vec<Vec<u8>> = flags.iter().map(|&flags| code_object(flags)).collect();
    bundle_of(
        &objects.iter().map(|code| ("hipv4-amdgpu-amd-amdhsa-", &code[..])).collect::<Vec<_>>(),
    )
}

pub fn ccob(version: u64, zstd: bool, bundle: &[u8]) -> Vec<u8> {
    let stream = if zstd {
        zstd::encode_all(bundle, 1).unwrap()
    } else {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bundle).unwrap();
        encoder.finish().unwrap()
    };
    let sizes = match version {
        1 => fields(&[(len(bundle), 4)]),
        2 => fields(&[(24 + len(&stream), 4), (len(bundle), 4)]),
        _ => fields(&[(32 + len(&stream), 8), (len(bundle), 8)]),
    };
    let start = fields(&[(version, 2), (zstd.into(), 2)]);
    [&b"CCOB"[..], &start, &sizes, &Md5::digest(bundle)[..8], &stream].concat()
}

/// Entries of kind, arch, flags and payload. Flag 0x8000 compresses the payload.
pub fn fatbin(entries: &[(u64, u64, u64, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for &(kind, sm, flags, payload) in entries {
        let packed = (flags & 0x8000 != 0).then(|| zstd::encode_all(payload, 1).unwrap());
        let (exact, expanded) =
            packed.as_ref().map_or((0, 0), |packed| (len(packed), len(payload)));
        let mut stored = packed.unwrap_or(payload.to_vec());
        stored.resize(stored.len().next_multiple_of(8), 0);
        body.extend(fields(&[(kind, 2), (0x101, 2), (64, 4), (len(&stored), 8), (exact, 8)]));
        body.extend(fields(&[(7, 2), (8, 2), (sm, 4), (0, 8), (flags, 8), (0, 8), (expanded, 8)]));
        body.extend(stored);
    }
    [fields(&[(0xba55_ed50, 4), (1, 2), (16, 2), (len(&body), 8)]), body].concat()
}

pub fn cubin(abi: u8, flags: u32) -> Vec<u8> {
    elf(190, abi, flags, &[(".text.scale", b"code")])
}

/// An offload binary of version 2, with entries of flags, arch and image.
pub fn offload(entries: &[(u64, &str, &[u8])]) -> Vec<u8> {
    let mut table = Vec::new();
    let mut rest = Vec::new();
    let start = 32 + 40 * entries.len() as u64;
    for &(flags, arch, image) in entries {
        let at = start + len(&rest);
        rest.extend(fields(&[(at + 16, 8), (at + 21, 8)]));
        rest.extend(format!("arch\0{arch}\0").bytes());
        table.extend(fields(&[(1, 2), (4, 2), (flags, 4), (at, 8), (1, 8)]));
        table.extend(fields(&[(start + len(&rest), 8), (len(image), 8)]));
        rest.extend(image);
    }
    let header =
        [(0xad10_ff10, 4), (2, 4), (start + len(&rest), 8), (32, 8), (entries.len() as u64, 8)];
    [fields(&header), table, rest].concat()
}

/// An archive with a gfx1030 code object under each key.
pub fn kpack(zstd: bool, keys: &[&str]) -> Vec<u8> {
    let code = code_object(GFX1030);
    let frame = zstd::encode_all(&code[..], 1).unwrap();
    let mut body = Vec::new();
    let mut blobs = Vec::new();
    let mut toc = Vec::new();
    for (ordinal, key) in keys.iter().enumerate() {
        let entry = [
            ("type", text("hsaco")),
            ("ordinal", number(ordinal as u64)),
            ("original_size", number(len(&code))),
        ];
        toc.push((*key, map(&[("gfx1030", map(&entry))])));
        blobs.push(map(&[("offset", number(64 + len(&body))), ("size", number(len(&code)))]));
        body.extend(if zstd {
            [fields(&[(len(&frame), 4)]), frame.clone()].concat()
        } else {
            code.clone()
        });
    }
    let mut contents = vec![("format_version", number(1)), ("toc", map(&toc))];
    if zstd {
        body.splice(..0, fields(&[(keys.len() as u64, 4)]));
        contents.extend([("zstd_offset", number(64)), ("zstd_size", number(len(&body)))]);
    } else {
        contents.push(("blobs", list(&blobs)));
    }
    contents.push(("compression_scheme", text(if zstd { "zstd-per-kernel" } else { "none" })));
    [b"KPAK".to_vec(), fields(&[(1, 4), (64 + len(&body), 8)]), vec![0; 48], body, map(&contents)]
        .concat()
}

pub fn kpack_marker() -> Vec<u8> {
    let paths = list(&[text("../.kpack/blas_@GFXARCH@.kpack")]);
    map(&[("kernel_name", text("lib/libblas.so")), ("kpack_search_paths", paths)])
}

pub fn split_wrappers(count: u64) -> Vec<u8> {
    (0..count).flat_map(|index| fields(&[(0x4b50_4948, 4), (1, 4), (0, 8), (index, 8)])).collect()
}

pub fn zip(method: CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, data) in members {
        let options = SimpleFileOptions::default().compression_method(method);
        zip.start_file(*name, options.system(zip::System::Unix).unix_permissions(0o755)).unwrap();
        zip.write_all(data).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, data) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(len(data));
        header.set_mode(0o755);
        tar.append_data(&mut header, name, *data).unwrap();
    }
    tar.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
