//! `fatship`, which is `cargo xtask` inside its own repository.

fn main() -> std::process::ExitCode {
    fatship::run()
}
