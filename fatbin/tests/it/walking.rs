//! `walk` reports the members of each kind of container.

use std::fs;
use std::io::{Cursor, Read, Seek, SeekFrom};

use fatship_fatbin::{Container, Link, Member, walk, walk_region};
use zip::CompressionMethod;

use crate::write::*;

fn describe(member: Member) -> String {
    format!("{} {:?} {}", member.path, member.link, member.content().unwrap().len())
}

#[test]
fn containers_are_known_by_content_and_give_the_same_bytes() {
    // Larger than what is kept in memory.
    let big: Vec<u8> = (0..5u32 << 20).map(|i| (i >> 12) as u8).collect();
    let members = [("lib/big", &big[..]), ("empty", b"")];
    let folder = tempfile::tempdir().unwrap();
    for (bytes, container) in [
        (zip(CompressionMethod::STORE, &members), Container::Zip),
        (zip(CompressionMethod::DEFLATE, &members), Container::Zip),
        (tar(&members), Container::Tar),
        (gzip(&tar(&members)), Container::TarGz),
    ] {
        let path = folder.path().join("misnamed.so");
        fs::write(&path, bytes).unwrap();
        let mut expected = members.iter();
        let walked = walk(&path, |member| {
            let (name, data) = expected.next().unwrap();
            assert_eq!((&*member.path, member.mode), (*name, Some(0o755)));
            let mut reader = member.content().unwrap().reader();
            // The end first, and then back, as a reader of ELF files does.
            for at in [data.len().saturating_sub(5000), data.len() / 3, 0] {
                let mut part = Vec::new();
                reader.seek(SeekFrom::Start(at as u64)).unwrap();
                reader.by_ref().take(9000).read_to_end(&mut part).unwrap();
                assert_eq!(part, data[at..data.len().min(at + 9000)]);
            }
            member.verify().unwrap();
        });
        assert_eq!((walked.unwrap(), expected.len()), (container, 0));
    }
}

#[test]
fn odd_names_duplicates_and_links_pass_through() {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    writer.add_directory("folder", options).unwrap();
    for name in ["../up", "/root", "C:\\con\x1b", "twin1", "twin2"] {
        writer.start_file(name, options).unwrap();
    }
    writer.add_symlink("link", "../target", options).unwrap();
    let mut bytes = writer.finish().unwrap().into_inner();
    while let Some(at) = bytes.windows(5).position(|name| name == b"twin2") {
        bytes[at + 4] = b'1';
    }
    let mut seen = Vec::new();
    walk_region((&bytes).into(), "", |member| seen.push(describe(member))).unwrap();
    let link = r#"link Some(Symbolic("../target")) 0"#;
    let twin = "twin1 None 0";
    assert_eq!(seen, ["../up None 0", "/root None 0", "C:\\con\x1b None 0", twin, twin, link]);

    let mut builder = tar::Builder::new(Vec::new());
    for kind in [tar::EntryType::Link, tar::EntryType::Fifo, tar::EntryType::Symlink] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(0);
        builder.append_link(&mut header, "link", "target").unwrap();
    }
    let bytes = gzip(&builder.into_inner().unwrap());
    let mut links = Vec::new();
    walk_region((&bytes).into(), "", |member| links.push(member.link.unwrap())).unwrap();
    assert_eq!(links, [Link::Hard("target".into()), Link::Symbolic("target".into())]);
}

/// The path and the size of each member, whose checksum must be right.
fn members_of(bytes: &Vec<u8>) -> Vec<(String, u64)> {
    let mut members = Vec::new();
    let walked = walk_region(bytes.into(), "", |member| {
        members.push((member.path.clone(), member.content().unwrap().len()));
        member.verify().unwrap();
    });
    assert_eq!(walked.unwrap(), Container::Zip);
    members
}

fn end_record(count: u64, directory_size: u64, directory_offset: u64) -> Vec<u8> {
    let record = [(0x0605_4b50, 4), (0, 4), (count, 2), (count, 2)];
    [fields(&record), fields(&[(directory_size, 4), (directory_offset, 4), (0, 2)])].concat()
}

/// A zip with one empty member. `size` is what its directory entry gives for both of its sizes.
fn zip_with_entry(name: &[u8], size: u64, extra: &[u8]) -> Vec<u8> {
    let local = [&b"PK\x03\x04"[..], &[0; 26]].concat();
    let lengths = [(size, 4), (size, 4), (name.len() as u64, 2), (extra.len() as u64, 2)];
    let entry = [&b"PK\x01\x02"[..], &[0; 16], &fields(&lengths), &[0; 14], name, extra].concat();
    let end = end_record(1, entry.len() as u64, local.len() as u64);
    [local, entry, end].concat()
}

#[test]
fn a_zips_directory_is_found_behind_a_comment_a_prefix_and_zip64_records() {
    let plain = zip(CompressionMethod::DEFLATE, &[("a", b"text")]);
    let end = plain.len() - 22;
    let start = plain.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap();

    let comment = end_record(9, 999, 1);
    let commented = [patched(plain.clone(), end + 20, comment.len() as u64, 2), comment].concat();
    let prefix = zip(CompressionMethod::STORE, &[("other", b"")]);
    let zip64 = [
        plain[..end].to_vec(),
        fields(&[(0x0606_4b50, 4), (44, 8), (45, 2), (45, 2), (0, 8), (1, 8), (1, 8)]),
        fields(&[((end - start) as u64, 8), (start as u64, 8)]),
        fields(&[(0x0706_4b50, 4), (0, 4), (end as u64, 8), (1, 4)]),
        end_record(0xffff, 0xffff_ffff, 0xffff_ffff),
    ]
    .concat();
    let prefixed = [prefix.clone(), plain].concat();
    let prefixed_zip64 = [prefix, zip64.clone()].concat();
    for bytes in [commented, prefixed, zip64, prefixed_zip64] {
        assert_eq!(members_of(&bytes), [("a".to_owned(), 4)]);
    }
    assert_eq!(members_of(&end_record(0, 0, 0)), []);
}

#[test]
fn a_zip_entrys_old_names_and_extra_fields_are_read() {
    let unicode_path = |of_name: &[u8]| {
        let mut checksum = flate2::Crc::new();
        checksum.update(of_name);
        [fields(&[(0x7075, 2), (8, 2), (1, 1), (checksum.sum().into(), 4)]), "测".into()].concat()
    };
    let zip64_sizes = fields(&[(1, 2), (16, 2), (0, 8), (0, 8)]);
    for (bytes, path) in [
        (zip_with_entry(b"caf\x82\xb0\xe1\xff", 0, b""), "café░ß\u{a0}"),
        (zip_with_entry(b"?", 0, &unicode_path(b"?")), "测"),
        (zip_with_entry(b"renamed", 0, &unicode_path(b"?")), "renamed"),
        (zip_with_entry(b"large", 0xffff_ffff, &zip64_sizes), "large"),
    ] {
        assert_eq!(members_of(&bytes), [(path.to_owned(), 0)]);
    }
}

#[test]
#[cfg(unix)]
fn a_folder_is_walked_in_order_without_following_links_or_opening_pipes() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("b")).unwrap();
    for name in ["c", "b/x", "a"] {
        fs::write(path(name), name).unwrap();
    }
    std::os::unix::fs::symlink("..", path("b/loop")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(path("pipe")).status().unwrap().success());
    let mut seen = Vec::new();
    assert_eq!(
        walk(folder.path(), |member| seen.push(describe(member))).unwrap(),
        Container::Folder
    );
    assert_eq!(seen, ["a None 1", r#"b/loop Some(Symbolic("..")) 0"#, "b/x None 3", "c None 1"]);
    let refusal = walk(&path("pipe"), |_| unreachable!()).unwrap_err();
    assert_eq!(refusal.to_string(), "it is neither a file nor a folder");
}
