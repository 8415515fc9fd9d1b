//! What an app can do with the library alone.

use fatship_updater::{Backend, Error, Pc, Platform, one_gpu};

use crate::shop::Shop;

fn pc(gpus: &[&str]) -> Pc {
    Pc::described(Platform::host().unwrap(), gpus).unwrap()
}

#[test]
fn the_docs_show_the_example_that_is_compiled() {
    let (_, program) = include_str!("../../examples/embed.rs").split_once("\n\n").unwrap();
    assert!(
        include_str!("../../../docs/guides/embed-the-updater.md")
            .contains(&format!("```rust\n{program}```"))
    );
}

#[test]
#[allow(deprecated)]
fn the_former_names_still_work() {
    use fatship_updater::{Wish, cli, pick, report};
    let output = cli::Report { ok: true, text: String::new(), json: Default::default() };
    assert!(output.ok);
    assert!(pick(&[], &pc(&[]), &Wish::default()).entry.is_none());
    assert!(report::Repository::named("acme/demo").is_some());
    let error = Error::Root { root: "engine".into(), problem: "it is full".into() };
    assert_eq!(error.to_string(), "engine: it is full");
    assert_eq!(Error::NoReport("no GPU".into()).to_string(), "no report was written: no GPU");
}

#[test]
fn the_engine_starts_on_the_card_that_it_covers() {
    let shop = Shop::new();
    let pc = pc(&["gfx1036", "RX 6800"]);
    shop.publish(|draft| draft.release(&[shop.package("1.0.0", &["gfx1030"], |_| {})], false));
    let engine = shop.updater().update(&pc, &mut |_| {}).unwrap().engine;
    assert_eq!(engine.env(&pc).unwrap().set["ROCR_VISIBLE_DEVICES"], "1");
    assert_eq!(engine.command(&pc).unwrap().output().unwrap().stdout, b"ok 1.0.0 on 1\n");

    let other_card = engine.env(&self::pc(&["RX 6600"])).unwrap_err();
    assert!(matches!(other_card, Error::NothingFits(_)));
    assert!(other_card.to_string().contains("`fatship build --arch gfx1032`"), "{other_card}");
}

#[test]
fn when_nothing_fits_each_alternative_does() {
    let shop = Shop::new();
    let pc = pc(&["gfx1036", "RX 6600"]);
    let packages = [&["gfx1036"][..], &[]].map(|archs| shop.package("1.0.0", archs, |_| {}));
    shop.publish(|draft| draft.release(&packages, false));
    let mut updater = shop.updater();
    let error = updater.update(&pc, &mut |_| {}).unwrap_err();
    let Error::NothingFits(advice) = &error else { panic!("{error}") };
    assert_eq!(error.to_string(), advice.join("\n"));
    assert_eq!(error.problem(), advice[0]);
    assert_eq!(error.fix().unwrap(), advice[1..].join("\n"));
    assert!(advice[0].contains("package has code for RX 6600 (gfx1032)"), "{advice:?}");
    assert!(advice[1].contains("source folder, run `fatship build --arch gfx1032`"), "{advice:?}");
    let backends = updater.pick(&pc).unwrap().alternatives.into_iter().map(|preferences| {
        updater.wish = preferences;
        updater.update(&pc, &mut |_| {}).unwrap().engine.manifest.backend
    });
    assert_eq!(Vec::from_iter(backends), [Backend::Hip, Backend::Cpu]);
}

#[test]
fn a_text_names_one_device_or_says_why_not() {
    for (text, expected) in [
        ("Radeon RX 6600", "gfx1032"),
        ("gfx90a:xnack-", "gfx90a:xnack-"),
        ("gfx1999", "gfx1999"),
        ("8.6", "sm_86"),
        ("compute_86", "sm_86"),
        ("sm_90a", "sm_90"),
    ] {
        assert_eq!(one_gpu(text).unwrap().0.to_string(), expected);
    }
    for (text, words) in [
        ("RX 6000", "it stands for gfx1030"),
        ("RX 66000", "did you mean"),
        ("gfx11-generic", "not a device"),
        ("native,gfx1030", "name one card or arch"),
    ] {
        let error = one_gpu(text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        let described = Pc::described(Platform::LinuxX86_64, &[text]).unwrap_err();
        assert!(matches!(described, Error::NotOneGpu(_)));
        assert_eq!(described.to_string(), error);
    }
}

#[test]
fn an_integrated_gpus_engine_keeps_updating_beside_an_intel_card() {
    let shop = Shop::new();
    let release = |version| {
        let hip = shop.package(version, &["gfx1151"], |_| {});
        let sycl = shop.package(version, &[], |manifest| {
            manifest.backend = Backend::Sycl;
            manifest.name = manifest.name.replace("cpu", "sycl");
        });
        shop.publish(|draft| draft.release(&[hip, sycl], false));
    };
    let mut pc = pc(&["Radeon 8060S"]);
    pc.machine.intel_cards.push("Intel Arc A310".into());
    release("1.0.0");
    let advice = shop.updater().update(&pc, &mut |_| {}).unwrap_err().to_string();
    let mut first = shop.updater();
    first.wish.package = Some(advice.split_once("add --package ").unwrap().1.to_owned());
    first.update(&pc, &mut |_| {}).unwrap();

    release("2.0.0");
    assert_eq!(shop.updater().pick(&pc).unwrap().entry.unwrap().backend, Backend::Hip);
    let outcome = shop.updater().update(&pc, &mut |_| {}).unwrap();
    assert_eq!(outcome.engine.manifest.product.version, "2.0.0");
    let offer = "This PC also has an Intel Arc A310. To use it instead, add --backend sycl";
    assert_eq!(outcome.notes, [offer]);
}
