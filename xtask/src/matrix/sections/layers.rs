//! Settings that stack: the engine's own, then its backend's, its platform's and the variant's.

use std::str::FromStr;

use fatship_gpu::{Backend, Platform};

use crate::matrix::syntax::{Node, Reader};

/// The settings that stand under the engine's key.
#[derive(Debug)]
pub struct Layers<S> {
    own: S,
    backends: Vec<(Backend, S)>,
    platforms: Vec<(Platform, S)>,
}

impl<S> Layers<S> {
    /// Those that apply to a package, from the most general to the most specific.
    pub fn of<'a>(&'a self, backend: Backend, platform: Platform, variant: &'a S) -> Vec<&'a S> {
        let of_backend = self.backends.iter().filter(|(own, _)| *own == backend);
        let of_platform = self.platforms.iter().filter(|(own, _)| *own == platform);
        let mut layers = vec![&self.own];
        layers.extend(of_backend.map(|(_, settings)| settings));
        layers.extend(of_platform.map(|(_, settings)| settings));
        layers.push(variant);
        layers
    }
}

impl Reader<'_> {
    pub fn layers<S>(&mut self, engine: &Node, read: fn(&mut Self, &Node) -> S) -> Layers<S> {
        Layers {
            backends: self.settings_by_name(engine, "backends", read),
            platforms: self.settings_by_name(engine, "platforms", read),
            own: read(self, engine),
        }
    }

    /// The map at `key`, from backends or platforms to their settings.
    fn settings_by_name<T: FromStr, S>(
        &mut self,
        engine: &Node,
        key: &str,
        read: fn(&mut Self, &Node) -> S,
    ) -> Vec<(T, S)> {
        let mut settings = Vec::new();
        for (name, node) in engine.map(key) {
            if let Ok(name) = name.text().parse() {
                settings.push((name, read(self, node)));
            }
        }
        settings
    }

    /// The key of a variant or a component that is named after a kind of engine, which `tool` builds.
    ///
    /// It is refused unless the engine is of that kind.
    pub fn key_for_engine<'n>(
        &mut self,
        owner: &'n Node,
        kind: &str,
        tool: &str,
    ) -> Option<&'n Node> {
        let (key, node) = owner.entry(kind)?;
        if self.root.get("engine").and_then(|engine| engine.get(kind)).is_none() {
            let help = format!("add `engine: {{ {kind}: … }}`, or remove this key");
            self.refuse(key, format!("the engine is not built with {tool}"), help);
        }
        Some(node)
    }
}
