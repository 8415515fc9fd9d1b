//! The shared cache: a folder, real nginx and a real S3 server, and stores that are down, slow or damaged.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::cmake::launched;
use crate::harness::stores::{SECRET, StoreServer};
use crate::harness::{KERNEL, Project, Run, SMALL, tally};

const STORE: &str = "FATSHIP_REMOTE_CACHE";
const WRITE: &str = "FATSHIP_REMOTE_CACHE_WRITE";
const BUILD: [&str; 4] = ["build", "--json", "--arch", "gfx1030"];

fn with(project: Project, variables: &[(&str, String)]) -> Project {
    variables.iter().fold(project, |project, (name, value)| project.env(name, value))
}

/// A project with an empty cache, in a new folder.
fn reader(store: impl AsRef<std::ffi::OsStr>) -> Project {
    Project::in_folder("other user", SMALL).env(STORE, store)
}

/// A folder that has the entry of [`BUILD`].
fn warm_folder() -> tempfile::TempDir {
    let store = tempfile::tempdir().unwrap();
    assert_eq!(
        reader(store.path()).env(WRITE, "1").tally(&["build", "--arch", "gfx1030"]),
        [1, 0, 0]
    );
    store
}

fn files_in(dir: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(dir).into_iter().map(|entry| entry.unwrap().into_path());
    entries.filter(|path| path.is_file()).collect()
}

/// Asserts that a command has succeeded with one warning about the store, which has these words.
#[track_caller]
fn warns_once(run: Run, words: &str) -> Run {
    assert_eq!(run.stderr.matches("warning: the shared cache").count(), 1, "{}", run.stderr);
    assert!(!run.stderr.contains(SECRET), "{}", run.stderr);
    run.ok().says(&[words])
}

#[test]
fn a_folder_is_read_only_unless_told_otherwise_and_fills_the_local_cache() {
    let store = warm_folder();
    let before = files_in(store.path()).len();
    let project = reader(store.path());
    assert_eq!(project.counts("gfx1030,gfx1100"), (1, 1));
    assert_eq!(files_in(store.path()).len(), before);
    let project = project.env(STORE, "");
    assert_eq!(project.counts("gfx1030,gfx1100"), (0, 2));

    // A writer also sends what it has in its own cache.
    assert_eq!(project.env(STORE, store.path()).env(WRITE, "true").counts("gfx1100"), (0, 1));
    let project = reader(store.path());
    assert_eq!(project.counts("gfx1100"), (0, 1));
    assert_eq!(project.write("k/gain.h", "#define GAIN 7\n").counts("gfx1030"), (1, 0));
}

#[test]
fn a_writer_sends_again_what_the_store_has_dropped() {
    let store = tempfile::tempdir().unwrap();
    let writer = reader(store.path()).env(WRITE, "1");
    writer.counts("gfx1030");
    fs::remove_dir_all(store.path().join("cas")).unwrap();
    assert_eq!(writer.counts("gfx1030"), (0, 1));
    assert_eq!(reader(store.path()).counts("gfx1030"), (0, 1));
}

#[test]
fn a_sibling_is_derived_from_another_machines_code() {
    let store = tempfile::tempdir().unwrap();
    let user = || reader(store.path()).env("FATSHIP_DERIVE", "1").env(WRITE, "1");
    user().counts("gfx1030");
    // This machine first proves its own toolchain.
    assert_eq!(user().tally(&["build", "-j1", "--arch", "gfx1031,gfx1032"]), [1, 0, 1]);
    assert_eq!(user().tally(&["build", "--arch", "gfx1032"]), [0, 1, 0]);
    assert_eq!(user().tally(&["build", "--arch", "gfx1032", "--no-derive"]), [1, 0, 0]);
}

#[test]
fn a_damaged_store_costs_one_warning_and_a_writer_repairs_it() {
    let store = warm_folder();
    let archive = |project: &Project| fs::read(project.archive(&["--arch", "gfx1030"])).unwrap();
    let good = archive(&reader(store.path()));
    for (index, file) in files_in(store.path()).into_iter().enumerate() {
        let mut bytes = fs::read(&file).unwrap();
        bytes[100] ^= 1;
        fs::write(&file, bytes).unwrap();
        if index == 0 {
            // Far past every limit.
            fs::File::options().write(true).open(&file).unwrap().set_len(1 << 40).unwrap();
        }
        let project = reader(store.path()).env(WRITE, "1");
        let built = warns_once(project.run(&BUILD), "has a damaged entry");
        assert_eq!(tally(&built.json()), [1, 0, 0]);
        assert!(archive(&project) == good);
    }
    assert_eq!(reader(store.path()).counts("gfx1030"), (0, 1));
}

/// A server that gives each request this answer after a pause. Returns its address, and its count of requests.
fn server(pause: Duration, answer: &'static str) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://me:{SECRET}@{}/x?token={SECRET}", listener.local_addr().unwrap());
    let requests = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&requests);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            count.fetch_add(1, Ordering::Relaxed);
            std::thread::spawn(move || {
                let _ = stream.read(&mut [0; 4096]);
                std::thread::sleep(pause);
                let _ = write!(
                    stream,
                    "HTTP/1.1 {answer}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"
                );
            });
        }
    });
    (address, requests)
}

#[test]
fn a_store_that_is_down_or_refuses_costs_one_warning() {
    let closed = format!("http://me:{SECRET}@127.0.0.1:1");
    let (refusing, requests) = server(Duration::ZERO, "503 Service Unavailable");
    for (store, why) in
        [(&*closed, "cannot reach"), (&refusing, "503"), ("missing", "no such folder")]
    {
        warns_once(reader(store).env(WRITE, "0").run(&BUILD), why);
    }
    assert_eq!(requests.load(Ordering::Relaxed), 1);
    let (echoing, _) = server(Duration::ZERO, "302 Found\r\nlocation: http://[ x?token=sesame");
    warns_once(reader(echoing).run(&BUILD), "gives no valid answer");
    warns_once(reader("matrix.yaml/store").env(WRITE, "1").run(&BUILD), "Not a directory");
}

#[test]
#[ignore = "slow: waits for a server, and builds with CMake"]
fn a_store_that_hangs_or_crawls_is_given_up_for_the_whole_build() {
    for (pause, why, most) in
        [(600_000, "has not answered within 3 seconds", 3), (1200, "too slow", 3)]
    {
        let (address, requests) = server(Duration::from_millis(pause), "404 Not Found");
        let project = launched("project", "gfx1030, gfx1100, gfx1201", "").env(STORE, address);
        let project = project.env("FATSHIP_REMOTE_CACHE_TIMEOUT", "");
        warns_once(project.run(&["build", "-j1"]), why);
        assert!(requests.load(Ordering::Relaxed) <= most);
    }
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn launchers_of_another_build_tool_warn_once_between_them() {
    let (address, requests) = server(Duration::ZERO, "500 Internal Server Error");
    let project = reader(address);
    project.write("k.hip", format!("{}{KERNEL}", crate::cmake::LAUNCH));
    let launch = |arch| {
        project.run(&[
            "launch",
            "clang++-22",
            "-nogpuinc",
            "-nogpulib",
            "-Iinclude",
            arch,
            "-c",
            "k.hip",
        ])
    };
    warns_once(launch("--offload-arch=gfx1030"), "500");
    assert_eq!(launch("--offload-arch=gfx1100").ok().stderr, "");
    assert_eq!(requests.load(Ordering::Relaxed), 1);
}

#[test]
fn an_address_that_names_no_store_is_refused_without_its_password() {
    for address in [
        "ftp://me:sesame@host",
        "http://me:sesame/1@host",
        "http://me:1/sesame@host",
        "s3://",
        "me:sesame@host/x",
    ] {
        let refused = reader(address).run(&BUILD).fails(&["FATSHIP_REMOTE_CACHE names no store"]);
        assert!(!(refused.stderr + &refused.stdout).contains(SECRET));
    }
    reader("store")
        .env("FATSHIP_REMOTE_CACHE_TIMEOUT", "3s")
        .run(&BUILD)
        .fails(&["whole number of seconds"]);
    reader("store")
        .env(WRITE, "please")
        .run(&BUILD)
        .fails(&["FATSHIP_REMOTE_CACHE_WRITE is `please`"]);
}

/// A CMake engine, whose build notes the variables of a custom command and of its C compiler.
fn engine(folder: &str, server: &StoreServer) -> Project {
    let project = launched(folder, "gfx1030, gfx1032, gfx1100", "").env("FATSHIP_DERIVE", "1");
    let seen = project.dir.join("seen").display().to_string();
    project.script("cc", &format!("env >> '{seen}'\nexec cc \"$@\""));
    project.edit("matrix.yaml", "defines: {", "defines: { CMAKE_C_COMPILER: '{matrix}/cc',");
    let custom = "add_custom_target(custom ALL ${CMAKE_SOURCE_DIR}/cc --version)\ninstall(";
    project.edit("CMakeLists.txt", "install(", custom);
    with(project, &server.variables)
}

/// Gives a project another home folder, and another install of each toolchain, which it makes itself.
fn as_another_user(project: Project) -> Project {
    let home = project.dir.with_file_name("home");
    let toolchains = Path::new(env!("CARGO_TARGET_TMPDIR")).join("other-toolchains");
    project.env("HOME", home).env("FATSHIP_TOOLCHAINS", toolchains)
}

fn assert_another_user_compiles_nothing(server: &StoreServer) {
    let archives = |run: &Run| {
        let packages = run.json()["packages"].as_array().unwrap().clone();
        let paths = packages.iter().map(|package| package["archive"].as_str().unwrap());
        paths.map(|path| fs::read(path).unwrap()).collect::<Vec<_>>()
    };
    let components = |folder| with(Project::in_folder(folder, SMALL), &server.variables);
    for (writer, reader, args, units) in [
        (components("first"), components("second"), &["--arch", "gfx1030,sm_86"][..], 2),
        (engine("first", server), engine("second", server), &[], 6),
    ] {
        let args = [&["build", "--json"], args].concat();
        let writer = writer.env(WRITE, "1");
        let cold = writer.run(&args).ok();
        let reader = as_another_user(reader);
        let warm = reader.run(&args).ok().says(&["the locked build"]);
        assert_eq!(tally(&warm.json()), [0, units, 0], "{}{}", cold.stderr, warm.stderr);
        assert!(archives(&warm) == archives(&cold));

        assert!(!(cold.stderr + &warm.stderr).contains(SECRET));
        assert!(units == 2 || writer.read("seen").contains("FATSHIP_LAUNCH_COUNTS"));
        for file in [files_in(&writer.dir), files_in(&writer.cache())].concat() {
            let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
            assert!(!text.contains(SECRET), "{}", file.display());
        }
    }
}

#[test]
#[ignore = "needs nginx in FATSHIP_TEST_NGINX"]
fn nginx_serves_another_user() {
    let server = StoreServer::nginx();
    assert_another_user_compiles_nothing(&server);
    let wrong = server.variables[0].1.replace("open", "shut");
    warns_once(reader(wrong).run(&BUILD), "401");
}

#[test]
#[ignore = "needs SeaweedFS in FATSHIP_TEST_WEED"]
fn an_s3_server_serves_another_user() {
    let server = StoreServer::s3();
    assert_another_user_compiles_nothing(&server);
    for (name, value, why) in [
        ("AWS_SECRET_ACCESS_KEY", "wrong", "SignatureDoesNotMatch"),
        (STORE, "s3://other-bucket", "NoSuchBucket"),
    ] {
        warns_once(with(reader(""), &server.variables).env(name, value).run(&BUILD), why);
    }
}
