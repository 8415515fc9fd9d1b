//! What `walk` tells of the members of each container.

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
fn odd_names_twins_and_links_pass_through() {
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
    let (bytes, mut links) = (gzip(&builder.into_inner().unwrap()), Vec::new());
    walk_region((&bytes).into(), "", |member| links.push(member.link.unwrap())).unwrap();
    assert_eq!(links, [Link::Hard("target".into()), Link::Symbolic("target".into())]);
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
