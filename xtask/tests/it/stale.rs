//! Changes after which a cache could give old code. Each result is compared with the plain compiler's.

mod random;

use std::fs;

use object::{Object, ObjectSection};

use crate::harness::{Project, SMALL, clang, member};

const CLANG: &str = "clang++-22";
const FLAGS: &str = "-x hip -nogpuinc -nogpulib --offload-arch=gfx1032 -cuid=k -c";

/// The data of an object's host and device code, or `None` if it was not made.
pub fn content(project: &Project, object: &str) -> Option<Vec<Vec<u8>>> {
    let path = project.dir.join(object);
    let bytes = fs::read(&path).ok()?;
    fs::remove_file(path).unwrap();
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*bytes).unwrap();
    Some(file.sections().map(|section| section.data().unwrap().to_vec()).collect())
}

/// Asserts that the launcher makes what the plain compiler makes. Returns whether that is an object.
#[track_caller]
fn launch(project: &Project, args: &[&str]) -> bool {
    let args: Vec<&str> =
        FLAGS.split(' ').chain(args.iter().copied()).chain(["-o", "k.o"]).collect();
    let launched = project.run(&[&["launch", CLANG], &args[..]].concat());
    let ours = content(project, "k.o");
    project.command(CLANG).args(&args).output().unwrap();
    assert!(ours == content(project, "k.o"), "the objects differ\n{}", launched.stderr);
    ours.is_some()
}

fn host_passes_compiled(project: &Project) -> u64 {
    project.json(&["launch", "--stats", "--zero"])["host_compiled"].as_u64().unwrap()
}

fn with_source(source: &str) -> Project {
    let project = Project::new("");
    project.write("k.hip", format!("{source}\nint x = V;\n"));
    project
}

/// Defines `V` by whether a condition holds.
fn by_condition(condition: &str) -> String {
    format!("#if {condition}\n#define V 2\n#else\n#define V 1\n#endif")
}

/// Gives `V` another value if it is included twice.
const ONCE: &str = "#pragma once\n#ifdef V\n#undef V\n#define V 2\n#else\n#define V 1\n#endif\n";

#[test]
#[ignore = "needs Debian's clang 22"]
fn each_change_to_what_an_include_finds_is_noticed() {
    let wrapped = format!("#define HAS(x) __has_include(x)\n{}", by_condition("HAS(\"o.h\")"));
    let both = "#include \"a.h\"\n#include \"b.h\"";
    for (source, flags, before, change) in [
        (&*by_condition("__has_include( \\\n /* new */ \"o.h\")"), "", ":", "touch o.h"),
        (&wrapped, "", "touch o.h", "rm o.h"),
        (
            "#include <v.h>",
            "--sysroot=root -I=/a -Ib",
            "mkdir root b; echo '#define V 1' > b/v.h",
            "mkdir root/a; echo '#define V 2' > root/a/v.h",
        ),
        (both, "", "ln -s a.h b.h", "rm b.h; cp a.h b.h"),
        (both, "", "cp a.h b.h", "ln -f a.h b.h"),
        (
            "#include \"a\tb.h\"",
            "",
            "touch a b.h; cp a.h 'a\tb.h'",
            "echo '#define V 3' > 'a\tb.h'",
        ),
    ] {
        let project = with_source(source);
        project.write("a.h", ONCE).shell(before);
        let args: Vec<&str> = flags.split_whitespace().chain(["k.hip"]).collect();
        assert!(launch(&project, &args) && launch(&project, &args), "{source}");
        assert!(launch(project.shell(change), &args), "{source}");
        assert_eq!(host_passes_compiled(&project), 2, "{source}");
    }
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn what_cannot_be_watched_is_not_cached() {
    let spelled = format!("#define NAME <o.h>\n{}", by_condition("__has_include(NAME)"));
    let with_macro = |name| format!("#define V 1\nconst char* when = {name};");
    for source in [spelled, with_macro("__TIMESTAMP__"), with_macro("__DATE__")] {
        let project = with_source(&source);
        for _ in 0..2 {
            let args =
                [&["launch", CLANG, "k.hip"], &FLAGS.split(' ').collect::<Vec<_>>()[..]].concat();
            project.run(&args).ok();
        }
        assert_eq!(host_passes_compiled(&project), 2, "{source}");
    }
    let project = with_source(&with_macro("__DATE__")).env("SOURCE_DATE_EPOCH", "1");
    assert!(launch(&project, &["k.hip"]) && launch(&project, &["k.hip"]));
    assert_eq!(host_passes_compiled(&project), 1);
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn another_folder_gets_nothing_that_depends_on_the_first() {
    for source in [
        "#define V 1\nconst wchar_t* name = L\"\" __FILE__;",
        "#define V sizeof __FILE__",
        "#include CONFIG",
        "#include \"~/v.h\"",
    ] {
        let first = with_source("");
        let second = Project::in_folder("a longer name", "").env("FATSHIP_CACHE", first.cache());
        let folder = first.dir.to_str().unwrap();
        for project in [&first, &second] {
            project.write("k.hip", format!("{}\nint x = V;\n", source.replace('~', folder)));
            project.write("v.h", "#define V 1\n");
            let config = format!("-DCONFIG=\"{folder}/v.h\"");
            let path = project.dir.join("k.hip");
            let define = if source.contains("CONFIG") { &config } else { "-DNONE" };
            assert!(launch(project, &[define, path.to_str().unwrap()]), "{source}");
            first.write("v.h", "#define V 2\n");
        }
    }
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn a_response_file_is_bytes() {
    let project = with_source("#define V 1\nconst char* text = TEXT;");
    for bytes in [&b"'-DTEXT=\"caf\xe9\"'"[..], "\u{feff}'-DTEXT=\"café\"'\r\n".as_bytes()] {
        assert!(launch(project.write("args", bytes), &["-w", "@args", "k.hip"]));
    }
    assert_eq!(host_passes_compiled(&project), 1);
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn debug_information_for_windows_names_the_real_object_and_is_cached() {
    let project = with_source("#define V 1");
    let command = format!(
        "launch --verify {CLANG} {FLAGS} -g --target=x86_64-pc-windows-msvc k.hip -o real.o"
    );
    for _ in 0..2 {
        project.run(&command.split(' ').collect::<Vec<_>>()).ok();
    }
    assert_eq!(host_passes_compiled(&project), 1);
    let object =
        String::from_utf8_lossy(&fs::read(project.dir.join("real.o")).unwrap()).into_owned();
    assert!(object.contains("real.o") && !object.contains("host.o"));
}

#[test]
fn a_link_or_folder_that_is_swapped_during_the_compile_is_not_cached() {
    for (before, swap) in [
        ("mv include a; ln -s a include", "ln -sfn b include"),
        (":", "mv include a; mv b include"),
    ] {
        let project = Project::new(SMALL);
        project.write("b/gain.h", "#define GAIN 9\n").shell(before);
        let real = clang().display().to_string();
        let body = format!("'{real}' \"$@\"; [ -e swapped ] || {{ {swap}; }}; : > swapped; exit");
        let args = ["build", "--arch", "gfx1030", "--toolchain", &project.wrapped_clang(&body)];
        assert_eq!([(); 3].map(|()| project.tally(&args)[0]), [1, 1, 0], "{swap}");
    }
}

#[test]
#[ignore = "slow: compiles with nvcc"]
fn a_header_that_gcc_skips_as_a_copy_is_watched_too() {
    let project = Project::new(SMALL);
    project.write("include/gain.h", "#include \"a.h\"\n#include \"b.h\"\n#define GAIN V\n");
    project.write("include/a.h", ONCE).shell("ln -s a.h include/b.h");
    let code = || member(&project.archive(&["--arch", "sm_86"]), "kernels/core/scale.fatbin");
    let once = code();
    assert_eq!(project.counts("sm_86"), (0, 1));
    project.shell("rm include/b.h; cp include/a.h include/b.h; touch -d 2001-01-01 include/b.h");
    assert!(code() != once);
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn a_path_that_is_split_or_hashed_into_the_object_binds_it_to_its_folder() {
    let project = with_source("#include <v.h>");
    let source = "#include <v.h>\nnamespace { int own = V; }\nint* shown = &own;\n";
    for folder in ["../one", "../two"] {
        project
            .write(&format!("{folder}/v.h"), "enum { V = 1 };")
            .write(&format!("{folder}/k.hip"), source);
        let folder = project.dir.join(folder).canonicalize().unwrap().display().to_string();
        let mapped = format!("-ffile-prefix-map={}=.", project.dir.display());
        let windows = format!("--target=x86_64-pc-windows-msvc {folder}/k.hip");
        for flags in [format!("-g {mapped} k.hip"), windows] {
            let command = format!("launch --verify {CLANG} {FLAGS} -I{folder} {flags}");
            project.run(&command.split(' ').collect::<Vec<_>>()).ok();
        }
    }
    assert_eq!(host_passes_compiled(&project), 4);
}
