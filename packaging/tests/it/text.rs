//! Text files read the same in every encoding that editors save.

use std::io;

use encoding_rs::WINDOWS_1252;
use fatship_packaging::{FileError, text};

fn read(bytes: &[u8]) -> io::Result<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    text::read(file.path(), 1 << 20)
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    let (bytes, _, had_errors) = WINDOWS_1252.encode(text);
    assert!(!had_errors, "{text}");
    bytes.into_owned()
}

#[test]
fn every_encoding_and_line_end_gives_the_same_text() {
    // Without a region, the detector takes the samples from "naïve" on for other encodings.
    let samples = [
        "plain",
        "café",
        "José Muñoz",
        "Größe",
        "“quoted”",
        "it’s – so…",
        "€5 © ™",
        "São João",
        "a\u{a0}b",
        "naïve",
        "œuvre",
        "5 µs",
        "±3°",
        "così",
        "Æ",
    ];
    for sample in samples {
        let expected = format!("schema: 1\nreason: {sample}\n");
        for line_end in ["\n", "\r\n", "\r"] {
            let saved = expected.replace('\n', line_end);
            let with_mark = format!("\u{feff}{saved}");
            for (encoding, bytes) in [
                ("UTF-8", saved.clone().into_bytes()),
                ("UTF-8 with a mark", with_mark.clone().into_bytes()),
                ("UTF-16LE", utf16(&with_mark, u16::to_le_bytes)),
                ("UTF-16BE", utf16(&with_mark, u16::to_be_bytes)),
                ("UTF-16LE without a mark", utf16(&saved, u16::to_le_bytes)),
                ("UTF-16BE without a mark", utf16(&saved, u16::to_be_bytes)),
                ("Windows-1252", windows_1252(&saved)),
            ] {
                assert_eq!(read(&bytes).unwrap(), expected, "{encoding}, {line_end:?}");
            }
        }
    }
}

#[test]
fn any_one_character_of_windows_1252_is_enough() {
    let upper_half: Vec<u8> = (0x80..=0xff).collect();
    let (characters, _) = WINDOWS_1252.decode_without_bom_handling(&upper_half);
    let mut misread = Vec::new();
    for character in characters.chars().filter(|character| !character.is_control()) {
        for template in ["# _\na: b\n", "a: x_y\n", "a: _b\n", "a: B_", "a: 5 _s\n"] {
            let expected = template.replace('_', &character.to_string());
            if read(&windows_1252(&expected)).unwrap() != expected {
                misread.push(expected);
            }
        }
    }
    assert!(misread.is_empty(), "{misread:?}");
}

#[test]
fn a_long_file_is_read_whole() {
    let ascii = "# filler\n".repeat(10_000);
    let late_accent = format!("{ascii}a: café\n");
    assert_eq!(read(&windows_1252(&late_accent)).unwrap(), late_accent);
    // The detector's sample ends in the middle of one of these characters.
    let chinese = "测".repeat(30_000);
    assert_eq!(read(chinese.as_bytes()).unwrap(), chinese);
    assert_eq!(read(b"").unwrap(), "");
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    for bytes in [b"\x7fELF\0\0\0".to_vec(), b"\xff\xfea\0b".to_vec()] {
        let error = read(&bytes).unwrap_err();
        let refusal = FileError::inside(&error).unwrap();
        assert!(refusal.problem().ends_with("is not a text file"), "{refusal}");
        assert_eq!(refusal.fix().unwrap(), "save it as UTF-8");
    }
}

#[test]
fn markdown_is_escaped_and_links_are_broken() {
    for (plain, escaped) in [
        ("sm_86 _x_ *|<a>&\n", r"sm_86 \_x\_ \*\|&lt;a&gt;&amp; "),
        ("@me #1 GH-2 a-b", "@<!---->me #<!---->1 GH-<!---->2 a-b"),
        ("http://www.x.y a:b", "http:<!---->//www<!---->.x.y a:b"),
    ] {
        assert_eq!(text::markdown(plain), escaped);
    }
}
