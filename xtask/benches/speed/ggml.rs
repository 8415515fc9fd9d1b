//! ggml's GPU sources, with `fatship launch` and with ccache as CMake's launcher.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::measure::{FATSHIP, command, compare, json};
use crate::project::{Built, Project, Selection, first_sources};
use crate::stores::StoreServer;

const TWO: &str = "gfx1030;gfx1100";
const THREE: &str = "gfx1030;gfx1100;gfx1032";
/// Those of llama.cpp's release for Windows.
const TWENTY: &str = "gfx1010;gfx1011;gfx1012;gfx1030;gfx1031;gfx1032;gfx1033;gfx1034;gfx1035;gfx1036;\
    gfx1100;gfx1101;gfx1102;gfx1103;gfx1150;gfx1151;gfx1152;gfx1153;gfx1200;gfx1201";

const MMQ: &str = "template-instances/mmq-instance-q4_0.cu";
/// The four of the first twenty sources that take longest.
const LARGE: [&str; 4] = ["binbcast.cu", "conv3d.cu", "convert.cu", "cpy.cu"];

/// A sibling of an arch that is built already, and then an arch that has none there.
pub fn add_an_arch(dir: &Path) -> Result<()> {
    let project = hip_project(dir)?;
    let sources = &first_sources(20)?;
    side_by_side(&project, "20 sources, 2 archs, cold", sources, TWO)?;
    side_by_side(&project, "20 sources, adding gfx1032", sources, THREE)?;
    side_by_side(&project, "20 sources, adding gfx1201", sources, &format!("{THREE};gfx1201"))?;
    Ok(())
}

/// The caches are empty here too, so the time includes the toolchain's proof.
pub fn add_to_one_large_source(dir: &Path) -> Result<()> {
    let project = hip_project(dir)?;
    side_by_side(&project, "mmq, 2 archs, cold", &[MMQ.into()], TWO)?;
    side_by_side(&project, "mmq, adding gfx1032", &[MMQ.into()], THREE)
}

pub fn twenty_archs(dir: &Path) -> Result<()> {
    side_by_side(
        &hip_project(dir)?,
        "4 large sources, 20 archs, cold",
        &LARGE.map(String::from),
        TWENTY,
    )
}

pub fn twenty_archs_of_small_sources(dir: &Path) -> Result<()> {
    side_by_side(&hip_project(dir)?, "4 small sources, 20 archs, cold", &first_sources(4)?, TWENTY)
}

/// One user fills a store, and another with an empty cache, in another folder, reads it.
pub fn shared_cache(dir: &Path) -> Result<()> {
    let selection = Selection { language: "HIP", sources: &first_sources(20)?, archs: TWO };
    let launcher = format!("{FATSHIP};launch");
    let cold = hip_project(&dir.join("alone"))?.build("tree", &launcher, selection)?;
    for (name, start) in [("nginx", StoreServer::nginx as fn() -> _), ("S3", StoreServer::s3)] {
        let server = start();
        let variables = server.variables.iter().map(|(name, value)| (*name, value.into()));
        // The writer has the first user's cache, from which it fills the store.
        let mut writer = Project::new(dir.join(format!("{name}-writer")))?;
        writer.variables.extend(variables.clone());
        writer.variables.push(("FATSHIP_REMOTE_CACHE_WRITE", "1".into()));
        writer.variables.push(("FATSHIP_CACHE", dir.join("alone/fatship-cache").into()));
        writer.build("tree", &launcher, selection)?;

        let mut reader = Project::new(dir.join(format!("{name}-reader")))?;
        reader.variables.extend(variables);
        let warm = reader.build("tree", &launcher, selection)?;
        show(&format!("20 sources from {name}, beside a cold build"), &warm, &cold);
        ensure!(show_counts(&reader)? == 0, "device code was compiled");
        warm.check_against(&cold)?;
    }
    Ok(())
}

/// Which of the two caches serves nvcc better. "fatship" is its launcher with ccache behind it.
pub fn nvcc(dir: &Path) -> Result<()> {
    let mut project = Project::new(dir.to_owned())?;
    let socket = dir.join("sccache.socket");
    project.variables.extend([
        ("SCCACHE_DIR", dir.join("sccache").into()),
        ("SCCACHE_SERVER_UDS", socket.into()),
    ]);
    let sources = &first_sources(4)?;
    let steps = [
        ("4 sources, 2 archs, cold", "86-real;89-real"),
        ("the same in another tree", "86-real;89-real"),
        ("adding sm_90", "86-real;89-real;90-real"),
    ];
    let result = steps.iter().enumerate().try_for_each(|(step, (what, archs))| {
        let selection = Selection { language: "CUDA", sources, archs };
        let ours =
            project.build(&format!("ours-{step}"), &format!("{FATSHIP};launch"), selection)?;
        show(what, &ours, &project.build(&format!("sccache-{step}"), "sccache", selection)?);
        Ok(())
    });
    command(dir, "sccache", &["--stop-server"]).envs(project.variables).output()?;
    result
}

/// Also says which offload driver is measured, since the launcher's work differs between them.
fn hip_project(dir: &Path) -> Result<Project> {
    let clang =
        std::env::var("HIPCXX").context("set HIPCXX to the clang++ of ROCm 6.1 or newer")?;
    let flags = std::env::var("HIPFLAGS").unwrap_or_default();
    let mut driver =
        command(Path::new("."), &clang, &["-###", "-c", "-xhip", "--offload-arch=gfx1030"]);
    let steps = driver.args(flags.split_whitespace()).arg("/dev/null").output()?.stderr;
    let is_new = String::from_utf8_lossy(&steps).contains("clang-linker-wrapper");
    println!("  with clang's {} offload driver", if is_new { "new" } else { "old" });
    Project::new(dir.to_owned())
}

/// Builds a new tree with each launcher. Their caches hold what the earlier trees have left.
fn side_by_side(project: &Project, what: &str, sources: &[String], archs: &str) -> Result<()> {
    let selection = Selection { language: "HIP", sources, archs };
    let count = archs.split(';').count();
    let ours = project.build(&format!("ours-{count}"), &format!("{FATSHIP};launch"), selection)?;
    let peer = project.build(&format!("peer-{count}"), "ccache", selection)?;
    show(what, &ours, &peer);
    compare("    CPU time, without that step", ours.cpu, peer.cpu);
    show_counts(project)?;
    ours.check_against(&peer)?;
    println!(
        "      the library loads, and its device code equals the plain compiler's byte for byte"
    );
    Ok(())
}

fn show(what: &str, ours: &Built, peer: &Built) {
    compare(what, ours.build, peer.build);
    compare(
        "    with CMake's configure step",
        ours.build + ours.configure,
        peer.build + peer.configure,
    );
}

/// Shows and resets the launcher's counts. Returns how many device passes it has compiled.
fn show_counts(project: &Project) -> Result<u64> {
    let counts = json(&project.dir, &["launch", "--stats", "--zero"])?;
    let [compiled, cached, derived] = ["compiled", "cached", "derived"].map(|name| &counts[name]);
    println!("      device passes: {compiled} compiled, {cached} cached, {derived} derived");
    compiled.as_u64().context("the launcher has no counts")
}
