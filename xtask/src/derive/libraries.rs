//! Whether the device libraries do the same for two siblings.
//!
//! They read the processor's number from `__oclc_ISA_version`, and compare it with constants.
//! Every such comparison is worked out here for both numbers, in the libraries' text as LLVM IR.

use memchr::memmem;

use super::source::ISA_VERSION;
use crate::cache::c_text::{line_start, word_places};

/// The value that the library for one processor gives to `__oclc_ISA_version`.
pub fn isa_version(library: &str) -> Option<i32> {
    let line = library.lines().find(|line| line.starts_with(&format!("@{ISA_VERSION} = ")))?;
    line.split_once(" i32 ")?.1.split(',').next()?.trim().parse().ok()
}

/// Whether a library takes the same paths for both versions. What is not understood does not.
pub fn is_same_for(library: &str, versions: [i32; 2]) -> bool {
    word_places(library.as_bytes(), ISA_VERSION).all(|at| {
        let (start, line) = line_at(library, at);
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "=", "external", ..] => name.starts_with('@'),
            [result, "=", "load", "i32,", ..] => {
                are_uses_same(function_around(library, start), result, versions)
            }
            _ => false,
        }
    })
}

/// Whether everything that a function does with a value is the same for both of its `values`.
fn are_uses_same(function: &str, name: &str, values: [i32; 2]) -> bool {
    if values[0] == values[1] {
        return true;
    }
    memmem::find_iter(function.as_bytes(), name).all(|at| {
        let (start, line) = line_at(function, at);
        let words: Vec<&str> = line.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            _ if words[0] == name || !is_operand(function, at, name) => true,
            ["switch", "i32", ..] => {
                let [first, second] = values.map(|value| case_of(&function[start..], value));
                first == second
            }
            [result, "=", "freeze", ..] => are_uses_same(function, result, values),
            [result, "=", ref operation @ .., "i32", operand, constant] if operand == name => {
                match values.map(|value| evaluate(operation, value, constant.parse().ok()?)) {
                    [Some(first), Some(second)] => are_uses_same(function, result, [first, second]),
                    _ => false,
                }
            }
            _ => false,
        }
    })
}

/// Whether the name at `at` is whole, and not the start of a longer one.
fn is_operand(function: &str, at: usize, name: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._-$".contains(c);
    !function[at + name.len()..].starts_with(is_in_name)
}

/// The result of an instruction such as `add nsw` or `icmp ult`.
fn evaluate(operation: &[&str], value: i32, constant: i32) -> Option<i32> {
    let unsigned = value.cast_unsigned().cmp(&constant.cast_unsigned());
    let is_true = match *operation {
        ["add", ..] => return Some(value.wrapping_add(constant)),
        ["and"] => return Some(value & constant),
        ["or", ..] => return Some(value | constant),
        ["sdiv" | "udiv"] if value >= 0 && constant > 0 => return Some(value / constant),
        ["icmp", .., "eq"] => value == constant,
        ["icmp", .., "ne"] => value != constant,
        ["icmp", .., "slt"] => value < constant,
        ["icmp", .., "sgt"] => value > constant,
        ["icmp", .., "ult"] => unsigned.is_lt(),
        ["icmp", .., "ugt"] => unsigned.is_gt(),
        _ => return None,
    };
    Some(is_true.into())
}

/// The label to which the `switch` at the start of a text jumps, or `None` for its default.
fn case_of(switch: &str, value: i32) -> Option<&str> {
    let mut cases = switch.lines().skip(1).take_while(|line| !line.contains(']'));
    cases.find_map(|line| line.trim().strip_prefix(&format!("i32 {value}, label ")))
}

/// The line that holds `at`, and where it starts.
fn line_at(text: &str, at: usize) -> (usize, &str) {
    let start = line_start(text.as_bytes(), at);
    (start, text[start..].lines().next().unwrap_or_default())
}

fn function_around(library: &str, at: usize) -> &str {
    let bytes = library.as_bytes();
    let start = memmem::rfind(&bytes[..at], b"\ndefine ").unwrap_or(0);
    let end = memmem::find(&bytes[at..], b"\n}").map_or(bytes.len(), |end| at + end);
    &library[start..end]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(body: &str) -> bool {
        let library = format!(
            "@{ISA_VERSION} = external constant i32\ndefine i32 @f() {{\n  \
             %1 = load i32, ptr addrspace(4) @{ISA_VERSION}, align 4\n  {body}\n}}\n"
        );
        is_same_for(&library, [10300, 10302])
    }

    #[test]
    fn a_test_that_both_pass_or_both_fail_is_the_same() {
        for body in [
            "%2 = icmp sgt i32 %1, 10999\n  ret i32 %10",
            "%2 = freeze i32 %1\n  %3 = add nsw i32 %2, -9400\n  %4 = icmp ult i32 %3, 600",
            "%2 = and i32 %1, -3\n  ret i32 %2",
            "switch i32 %1, label %3 [\n    i32 10300, label %2\n    i32 10302, label %2\n  ]",
        ] {
            assert!(is_same(body), "{body}");
        }
    }

    #[test]
    fn any_other_use_tells_them_apart() {
        for body in [
            "%2 = icmp eq i32 %1, 10302\n  br i1 %2, label %3, label %4",
            "%2 = add i32 %1, -10301\n  %3 = icmp ult i32 %2, 6\n  ret i1 %3",
            "switch i32 %1, label %3 [\n    i32 10302, label %2\n  ]",
            "%2 = call i32 @g(i32 %1)",
            "ret i32 %1",
            "store ptr addrspace(4) @__oclc_ISA_version, ptr %0",
        ] {
            assert!(!is_same(body), "{body}");
        }
    }
}
