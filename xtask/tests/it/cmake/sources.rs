//! Sources that are fetched by their hash.

use std::io::{Read, Write};

use fatship_packaging::Digest;

use super::{cpu, files};
use crate::harness::{Project, Run};

/// Moves the project's source into `demo-1/engine` of an archive, and gives the archive's hash.
fn pack(project: &Project, command: &str, archive: &str) -> String {
    let script = format!(
        "mkdir -p demo-1/engine && mv CMakeLists.txt main.c include demo-1/engine && {command} && rm -r demo-1"
    );
    Run::from(project.command("sh").args(["-c", &script]).output().unwrap()).ok();
    Digest::of_file(&project.dir.join(archive)).unwrap().to_string()
}

#[test]
fn an_archive_is_downloaded_once_and_only_with_its_hash() {
    let project = cpu("SOURCE");
    project.write("demo-1/engine/LICENSE", "terms");
    let hash = pack(&project, "tar czf demo.tar.gz demo-1", "demo.tar.gz");
    let bytes = std::fs::read(project.dir.join("demo.tar.gz")).unwrap();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, wrong) =
        (format!("http://{}/demo.tar.gz", server.local_addr().unwrap()), "a".repeat(64));
    // It answers twice: for the wrong hash, and for the right one.
    std::thread::spawn(move || {
        for mut stream in server.incoming().take(2).flatten() {
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", bytes.len()).unwrap();
            stream.write_all(&bytes).unwrap();
        }
    });
    let source = format!("source: {{ url: '{url}', sha256: {wrong}, path: engin }}");
    project.edit("matrix.yaml", "SOURCE", &source);
    project.edit("matrix.yaml", "variants:", "bundle: { licenses: LICENSE }\nvariants:");

    project.run(&["build", "--offline"]).fails(&["is not fetched, and --offline was given"]);
    project
        .run(&["build"])
        .fails(&[&format!("has the SHA-256 {hash}, not {wrong}"), "matrix.yaml:3"]);
    project.edit("matrix.yaml", &wrong, &hash);
    project.run(&["build"]).fails(&["there is no folder `engin`", "which has [engine]"]);
    project.edit("matrix.yaml", "engin }", "engine }");
    assert_eq!(files(&project.archive(&[])), "bin/demo licenses/demo/LICENSE");
}

#[test]
fn a_file_that_is_no_archive_is_refused() {
    let hash = Digest::of(b"text");
    let project = cpu(&format!("source: {{ url: notes, sha256: {hash} }}"));
    project.run(&["build"]).fails(&["cannot read", "notes"]);
    project.write("notes", "text").run(&["build"]).fails(&["neither a zip nor a tar.gz"]);
}

#[test]
#[ignore = "needs pip and zip"]
fn pip_fetches_an_input_from_the_users_index() {
    let project = cpu("INPUTS").env("PIP_NO_INDEX", "1");
    let (info, wheel) = ("demo-1.dist-info", "demo-1-py3-none-any.whl");
    project.write(&format!("{info}/METADATA"), "Metadata-Version: 2.1\nName: demo\nVersion: 1\n");
    project.write(&format!("{info}/WHEEL"), "Wheel-Version: 1.0\nTag: py3-none-any\n");
    let hash = pack(&project, &format!("zip -qr {wheel} demo-1 {info}"), wheel);
    let inputs =
        format!("inputs: {{ INNER: {{ pip: demo==2, sha256: {hash}, path: demo-1/engine }} }}");
    project.edit("matrix.yaml", "INPUTS", &inputs);
    project
        .write("CMakeLists.txt", format!("{}add_subdirectory(${{INNER}} inner)", super::PROJECT));
    let index = project.dir.clone();
    let project = project.env("PIP_FIND_LINKS", index);

    project.run(&["build"]).fails(&["pip cannot fetch demo==2"]);
    project.edit("matrix.yaml", "demo==2", "demo==1");
    assert_eq!(files(&project.archive(&[])), "bin/demo");
}
