//! What a source's preprocessed text says: whether it is the same for two siblings, and whether it
//! could tell them apart all the same.

use anyhow::{Result, ensure};
use fatship_gpu::Arch;
use fatship_packaging::Digest;
use memchr::memmem;

use crate::cache::c_text::{
    has_word, is_word_byte, line_length, line_start, quoted_length, word_places,
};
use crate::cache::roots::Roots;

pub const ISA_VERSION: &str = "__oclc_ISA_version";
const PROCESSOR_IS: &str = "__builtin_amdgcn_processor_is";
const ASM_WORDS: [&str; 3] = ["asm", "__asm", "__asm__"];
/// The assembler's symbols that hold the processor, and the directives that could test or spell one.
const ASM_DIRECTIVES: [&str; 6] = [".amdgcn", ".option", ".if", ".macro", ".irp", ".altmacro"];

/// The macros that clang defines to name a processor.
fn own_macros(arch: &Arch) -> [String; 3] {
    [format!("__{}__", arch.base()), "__amdgcn_processor__".into(), "__amdgcn_target_id__".into()]
}

/// Removes clang's definitions of those macros.
pub fn remove_own_macros(text: &mut Vec<u8>, arch: &Arch) {
    for name in own_macros(arch) {
        if let Some(start) = memmem::find(text, format!("\n#define {name} ").as_bytes()) {
            let length = memchr::memchr(b'\n', &text[start + 1..]).unwrap_or_default();
            text.drain(start..=start + length);
        }
    }
}

/// The text's hash, without the folders in its line markers.
pub fn hash(text: &[u8], roots: &Roots) -> Digest {
    let mut portable = Vec::with_capacity(text.len());
    let mut from = 0;
    let markers = memmem::find_iter(text, b"\n# ").map(|newline| newline + 1);
    for marker in std::iter::once(0).chain(markers) {
        let line = &text[marker..];
        let line = &line[..line_length(line)];
        let Some(open) = memchr::memchr(b'"', line) else { continue };
        let Some(close) = memchr::memrchr(b'"', line).filter(|close| *close > open) else {
            continue;
        };
        if let Ok(path) = str::from_utf8(&line[open + 1..close]) {
            portable.extend_from_slice(&text[from..=marker + open]);
            portable.extend_from_slice(roots.mask(path).as_bytes());
            from = marker + close;
        }
    }
    portable.extend_from_slice(&text[from..]);
    Digest::of(&portable)
}

/// Fails if the text can tell two siblings apart in a way that the preprocessor does not settle.
pub fn check(text: &[u8], pair: [&Arch; 2]) -> Result<()> {
    for name in pair.into_iter().flat_map(own_macros) {
        // In code it has been expanded, so this is a `#pragma`, or a macro that one may use.
        ensure!(!has_word(text, &name), "one of its macros or pragmas uses `{name}`");
    }
    let in_code = |word| word_places(text, word).filter(|&at| !is_in_directive(text, at));
    ensure!(in_code(ISA_VERSION).next().is_none(), "it reads `{ISA_VERSION}`");
    let names = pair.map(|arch| arch.base().to_string());
    for at in in_code(PROCESSOR_IS) {
        // A question about a third processor has the same answer for both.
        let asked = first_operand(&text[at + PROCESSOR_IS.len()..]);
        ensure!(asked.is_some_and(|name| !names.contains(&name)), "it calls `{PROCESSOR_IS}`");
    }
    for word in ASM_WORDS {
        for at in in_code(word) {
            let rest = &text[at + word.len()..];
            let is_plain =
                !is_statement(rest) || first_operand(rest).is_some_and(is_plain_assembly);
            ensure!(is_plain, "its assembly may test the processor");
        }
    }
    Ok(())
}

/// Whether a place is in a line marker or a `#define`, or in a pragma.
fn is_in_directive(text: &[u8], at: usize) -> bool {
    text[line_start(text, at)..].starts_with(b"#")
}

/// Whether what follows the word `asm` is its operands, with or without qualifiers before them.
fn is_statement(text: &[u8]) -> bool {
    after_qualifiers(text).starts_with(b"(")
}

fn after_qualifiers(mut text: &[u8]) -> &[u8] {
    loop {
        text = skip_space(text);
        match text.iter().position(|byte| !is_word_byte(*byte)) {
            Some(length @ 1..) => text = &text[length..],
            _ => return text,
        }
    }
}

/// Skips white space and directives.
fn skip_space(mut text: &[u8]) -> &[u8] {
    text = text.trim_ascii_start();
    while text.starts_with(b"#") {
        text = text[line_length(text)..].trim_ascii_start();
    }
    text
}

/// The value of the first operand in parentheses, or `None` unless it is made of simple strings.
fn first_operand(text: &[u8]) -> Option<String> {
    let mut rest = skip_space(after_qualifiers(text).strip_prefix(b"(")?);
    let mut value = String::new();
    while rest.starts_with(b"\"") {
        let length = quoted_length(rest);
        let literal = str::from_utf8(rest.get(1..length - 1)?).ok()?;
        value += &literal.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"");
        rest = skip_space(&rest[length..]);
    }
    // Any other escape could spell anything.
    let is_whole = matches!(rest.first(), Some(b')' | b':')) && !value.contains('\\');
    is_whole.then_some(value)
}

fn is_plain_assembly(assembly: String) -> bool {
    // An intrinsic's name, such as `llvm.amdgcn.is.shared`, is no symbol of the assembler's.
    let text = assembly.to_lowercase().replace("llvm.amdgcn", "");
    !assembly.contains(ISA_VERSION)
        && !ASM_DIRECTIVES.iter().any(|directive| text.contains(directive))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tells_apart(text: &str) -> bool {
        check(text.as_bytes(), [&Arch::amd("gfx1030"), &Arch::amd("gfx1032")]).is_err()
    }

    #[test]
    fn what_the_preprocessor_does_not_settle_is_found() {
        for text in [
            r#"if (__builtin_amdgcn_processor_is("gfx1032"))"#,
            r#"if (__builtin_amdgcn_processor_is ("gfx10" "30"))"#,
            r#"if (__builtin_amdgcn_processor_is(name))"#,
            r#"extern const int __oclc_ISA_version;"#,
            r#"extern const int v asm("__oclc_" "ISA_version");"#,
            r#"asm volatile("s_nop 0\n.if X\n.endif");"#,
            "__asm__ __volatile__ (\"s_nop .amd\"\n# 3 \"k.h\"\n\"gcn.gfx_generation_stepping\" ::);",
            r#"asm("s_nop \056option.machine_version_stepping");"#,
            r#"asm(R"(s_nop 0)");"#,
            r#"asm((spell()));"#,
            "#pragma clang section text=__amdgcn_processor__",
        ] {
            assert!(tells_apart(text), "{text}");
        }
    }

    #[test]
    fn usual_headers_and_kernels_pass() {
        for text in [
            r#"if (__builtin_amdgcn_processor_is("gfx942"))"#,
            "#define REDIRECT(name) __asm__ (NAME (#name))",
            r#"bool is_shared(FP) asm("llvm.amdgcn.is.shared");"#,
            r#"__asm (".globl _ZSt21ios_base_library_initv");"#,
            r#"asm volatile("v_dot2_f32_f16 %0, %1, %2, %0\n\t" : "+v"(sum) : "v"(a), "v"(b));"#,
            "# 1 \"/usr/include/asm (old)/errno.h\" 1\nconst char* s = \"asm\";",
        ] {
            assert!(!tells_apart(text), "{text}");
        }
    }
}
