//! Tells from a build's command lines which compiles go through the launcher.

use fatship_gpu::Arch;

use super::flags::archs_of;

fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split([' ', '"', '\''])
}

fn is_launched(command: &str) -> bool {
    words(command).any(|word| word == "launch")
}

/// The AMD archs that a command names, if it starts the launcher.
pub fn archs_in(command: &str) -> Vec<Arch> {
    if !is_launched(command) {
        return Vec::new();
    }
    let names = words(command).filter_map(archs_of).flat_map(|list| list.split(','));
    names.filter_map(|name| name.parse().ok()).filter(|arch| matches!(arch, Arch::Amd(_))).collect()
}

/// Whether any of these commands, one to a line, compiles for a GPU without the launcher.
pub fn has_unlaunched_device_code(commands: &str) -> bool {
    commands.lines().any(|command| {
        !is_launched(command)
            && words(command).any(|word| word == "-c")
            && words(command).any(|word| archs_of(word).is_some())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compile_without_the_launcher_counts() {
        let usual = "fatship launch clang++ --offload-arch=gfx1030 -c k.hip\nclang++ --offload-arch=gfx1030 k.o\n";
        assert!(!has_unlaunched_device_code(usual));
        assert!(has_unlaunched_device_code("cd b && hipcc --offload-arch=gfx1030 -c k.hip"));
    }
}
