//! An app that keeps its engine up to date and starts it on the right GPU.
//!
//! `cargo run -p fatship-updater --example embed -- FEED KEY.pub FOLDER`

use fatship_updater::{Event, Pc, PublicKey, Updater};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [feed, key, folder] = args.as_slice() else {
        return Err("give a feed, a public key and a folder".into());
    };

    // A real app has its key built in: `include_str!("fatship.pub").parse()?`.
    let updater = Updater::new(feed, [PublicKey::load(key.as_ref())?], folder);
    let pc = Pc::probe();
    let result = updater.update(&pc, &mut |event| {
        if let Event::Downloading { done, total } = event {
            eprint!("\r{done} of {total} bytes ");
        }
    });
    // Being offline is no reason not to start the engine that is there.
    if let Err(error) = result {
        eprintln!("not updated: {error}");
    }
    let engine = updater.root().current()?.ok_or("no engine is installed")?;
    engine.command(&pc)?.arg("--selftest").status()?;
    Ok(())
}
