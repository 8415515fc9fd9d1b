//! An app that keeps its engine up to date and starts it on the right GPU.
//!
//! `cargo run -p fatship-updater --example embed -- FEED KEY.pub FOLDER`

use fatship_updater::{Error, Event, Pc, PublicKey, Updater};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [feed, key, folder] = args.as_slice() else {
        return Err("give a feed, a public key and a folder".into());
    };
    // A real app has its key built in: `include_str!("fatship.pub").parse()?`.
    let updater = Updater::new(feed, [PublicKey::load(key.as_ref())?], folder);
    let pc = Pc::probe();

    let mut progress = |event: Event| match event {
        Event::Downloading { done, total } if done < total => eprint!("{event}\r"),
        Event::DownloadingChanges { .. } => eprint!("{event}\r"),
        _ => eprintln!("{:40}", event.to_string()),
    };
    match updater.update(&pc, &mut progress) {
        Ok(outcome) => {
            for note in &outcome.notes {
                eprintln!("{note}");
            }
        }
        Err(Error::NothingFits(advice)) => eprintln!("{}", advice.join("\n")),
        // Being offline is no reason not to start the engine that is there.
        Err(error) => eprintln!("Not updated: {error}"),
    }

    let engine = updater.root().current()?.ok_or("no engine is installed")?;
    engine.command(&pc)?.arg("--selftest").status()?;
    Ok(())
}
