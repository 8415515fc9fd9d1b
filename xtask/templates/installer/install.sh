#!/bin/sh
# Installs the package that fits this PC, for this user alone. It needs no root.
# Options follow `sh -s --`, as in: curl -fsSL ADDRESS | sh -s -- --backend cpu
# Written by fatship, which replaces it at each release.

# The shell reads up to the closing brace before it runs anything, so a part of this file does nothing.
{
set -eu

# VALUES

fail() {
    printf 'error: %s\n' "$1" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

platform() {
    case "$(uname -s) $(uname -m)" in
    "Linux x86_64") echo linux-x86_64 ;;
    "Linux aarch64" | "Linux arm64") echo linux-aarch64 ;;
    "Darwin arm64") echo macos-arm64 ;;
    *) uname -sm ;;
    esac
}

# download ADDRESS FILE
download() {
    if has curl; then
        curl --fail --silent --show-error --location --globoff --retry 3 --max-filesize "$size" --output "$2" "$1"
    elif has wget; then
        wget -q -O "$2" "$1"
    else
        fail "this needs curl or wget; install one"
    fi
}

hash_of() {
    if has sha256sum; then
        sha256sum <"$1"
    elif has shasum; then
        shasum -a 256 <"$1"
    else
        fail "the download cannot be checked without sha256sum or shasum; install one"
    fi
}

choose_updater "$(platform)" || fail "$product has no installer for $(platform); $other_systems"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
updater=$work/fatship-update

printf 'Fetching the installer of %s (%s)\n' "$product" "$size_in_words" >&2
download "$address" "$updater" || fail "cannot download $address; try again"
found=$(hash_of "$updater")
[ "${found%% *}" = "$sha256" ] ||
    fail "$address does not have the hash that this script gives, so nothing was installed; try again, and tell the maintainer if it stays so"

chmod +x "$updater"
"$updater" --version >/dev/null ||
    fail "the installer does not start; it needs glibc 2.28 on Linux, and a TMPDIR in which programs may run"
setup "$@" </dev/null
}
