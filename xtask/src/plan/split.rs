//! Divides a variant with `split: true` into one package for each arch.

use super::choice::Choice;

/// One choice for each part, or the choice itself if its variant is not split.
pub fn parts(whole: Choice) -> Vec<Choice> {
    if !whole.variant.split {
        return vec![whole];
    }
    let mut parts: Vec<Choice> = Vec::new();
    for arch in &whole.archs {
        let name = whole.variant.part_name(&arch.value, &whole.archs);
        match parts.iter_mut().find(|part| part.name == name) {
            Some(part) => part.archs.push(arch.clone()),
            None => parts.push(Choice {
                name: name.clone(),
                name_in_matrix: name,
                archs: vec![arch.clone()],
                platforms: whole.platforms.clone(),
                ..whole
            }),
        }
    }
    parts
}
