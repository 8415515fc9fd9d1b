#!/usr/bin/env python3
"""Has the released programs write the files in this folder. README.md says what each one is.

usage: make.py CHECKOUT

CHECKOUT is the released commit, after `cargo build --workspace`. This needs faketime and g++.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = Path(sys.argv[1]).resolve()

MATRIX = """schema: 1
product: { name: demo, version: 1.0.0 }
engine:
  prebuilt: { path: out, program: engine }
  smoke: { expect: ready, gpu: { expect: "{arch}" } }
  bench:
    program: engine
    figures: [{ name: "{step}", unit: ms, line: '(?<step>\\w+) took (?<value>[0-9.]+) ms' }]
toolchains: { llvm: { kind: llvm, version: "22" } }
components:
  core: { sources: [scale.hip], required: true }
  extra: { sources: [scale.hip], define: EXTRA, exclude: { gfx1032: no support }, fallback: core }
variants:
  rdna2: { backend: hip, platforms: [linux-x86_64], archs: [gfx1030, gfx1032] }
  cpu: { backend: cpu, platforms: [linux-x86_64] }
evidence: { feed: site, key: test-key/fatship.pub, experimental: { gfx1032: 1 } }
"""
KERNEL = 'extern "C" __attribute__((global)) void scale(float* x) { x[0] *= 2; }\n'
ENGINE = "#!/bin/sh\necho 'engine 1.0.0 is ready for gfx1032; nothing took 1 ms'\n"

SIGN = "--key test-key/fatship.key"
FEED = "--feed site --key test-key/fatship.pub"
HIP_PACKAGE = "dist/demo-1.1.0-linux-x86_64-hip-rdna2.zip"

# These run in this order, in a copy of the finished project. The tests run them again.
JSON_COMMANDS = [
    "fatship init new",
    "fatship plan",
    "fatship plan --arch gfx0",
    "fatship plan --matrix scale.hip",
    "fatship lock",
    "fatship build --out again",
    "fatship doctor --offline",
    f"fatship inspect {HIP_PACKAGE}",
    f"fatship audit {HIP_PACKAGE}",
    f"fatship audit {HIP_PACKAGE} --arch gfx1100",
    f"fatship smoke {HIP_PACKAGE}",
    "fatship keygen --no-password --out new-key",
    f"fatship sign {SIGN} again",
    f"fatship feed {SIGN} --to new-site again",
    "fatship publish --to new-site dist/release",
    f"fatship release {SIGN} --to site --renew --dry-run",
    f"fatship release {SIGN} --to site --renew",
    "fatship verify --key test-key/fatship.pub site",
    "fatship report add report.json",
    f"fatship support {FEED} --out page",
    "fatship ci matrix",
    "fatship ci generate",
    "fatship launch --stats",
    "fatship cache",
    "fatship cache prune",
    *(
        f"{program} {command}"
        for program in ["fatship", "fatship-update"]
        for command in [
            f"pick {FEED} --gpu gfx1032",
            f"pick {FEED} --gpu gfx1100",
            f"install {FEED} --backend cpu --root new-{program}",
            "status --root installed",
            "rollback --root installed",
            f"report --file {HIP_PACKAGE}",
        ]
    ),
    "fatship-update doctor",
]


def run(project: Path, line: str, check: bool = True, **variables: str) -> str:
    """Runs a command on a PC with no GPU, unless the variables lead to one."""
    nothing = str(project.parent / "nothing")
    unset = ["FATSHIP_SYSFS", "FATSHIP_HIP_RUNTIME", "FATSHIP_CUDA_DRIVER", "FATSHIP_ROCM_INDEX"]
    env = os.environ | dict.fromkeys(unset, nothing) | variables
    env["FATSHIP_CACHE"] = str(project.parent / "cache")
    env["PATH"] = f"{CHECKOUT}/target/debug:{env['PATH']}"
    done = subprocess.run(
        shlex.split(line), cwd=project, env=env, check=check, stdout=subprocess.PIPE, text=True
    )
    return done.stdout


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def stand_in_card(folder: Path) -> dict[str, str]:
    """Makes the tests' stand-in for an AMD card, and gives the variables that lead to it."""
    node = "simd_count 56\ngfx_target_version 100302\nvendor_id 4098\nlocation_id 768\ndomain 0\n"
    write(folder / "devices/virtual/kfd/kfd/topology/nodes/1/properties", node)
    card = "gfx1032 gfx10-3-generic 0 3 A stand-in, not a real card"
    write(folder / "standin.conf", f"60400000 None\n{card}\n")
    write(folder / "entries.cpp", '#include "standin.h"\nconst Entry kEntries[] = {{}};\n')
    source = CHECKOUT / "engine/tests/standin"
    sources = [source / "runtime.cpp", source / "fibers.cpp", folder / "entries.cpp"]
    includes = [f"-I{source}", f"-I{CHECKOUT}/engine/cpu"]
    runtime = folder / "libamdhip64.so.6"
    compiler = ["g++", "-std=c++17", "-shared", "-fPIC"]
    subprocess.run([*compiler, *includes, *sources, "-o", runtime], check=True)
    # A report shows the home folder as `~`, which keeps the runtime's real path out of it.
    return {"FATSHIP_SYSFS": str(folder), "FATSHIP_HIP_RUNTIME": str(runtime), "HOME": str(folder)}


def release_and_install(project: Path) -> None:
    shutil.rmtree(project / "dist", ignore_errors=True)
    run(project, "fatship build --locked")
    # A feed lasts ten years at most, so it is signed by a clock that is far ahead.
    run(project, f"faketime 2190-01-01 fatship release {SIGN} --to site --expires 3650 dist")
    run(project, f"fatship-update install {FEED} --backend cpu --root installed")


def make_project(project: Path, card: dict[str, str]) -> None:
    write(project / "matrix.yaml", MATRIX)
    write(project / "scale.hip", KERNEL)
    write(project / "out/engine", ENGINE)
    run(project, "fatship lock")
    run(project, "fatship keygen --no-password --out test-key")
    (project / "test-key/.gitignore").unlink()
    release_and_install(project)

    run(project, f"fatship-update report {FEED}", **card)
    (project / "report.md").unlink()
    run(project, "fatship report add report.json")

    write(project / "matrix.yaml", MATRIX.replace("1.0.0", "1.1.0"))
    write(project / "out/engine", ENGINE.replace("1.0.0", "1.1.0"))
    release_and_install(project)
    run(project, f"fatship sign {SIGN} dist")


def flags(project: Path, command: str) -> Iterator[str]:
    """A line for a command and for each below it, with the flags. `=` marks one with a value."""
    text = run(project, f"{command} --help")
    options = re.findall(r"^ {2,6}(?:(-\w), )?(--[\w-]+)( <)?", text, re.MULTILINE)
    names = [name + ("=" if value else "") for *pair, value in options for name in pair if name]
    yield f"{command}: {' '.join(names)}\n"
    listed = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listed, re.MULTILINE):
        if name != "help":
            yield from flags(project, f"{command} {name}")


def members(value: object, path: str = "") -> Iterator[str]:
    """Each member's path and type, such as `.packages[].name string`."""
    types = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    if path:
        yield f"{path} {types.get(type(value), 'number')}"
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from members(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from members(item, f"{path}[]")


def json_members(project: Path, card: dict[str, str]) -> Iterator[str]:
    for command in JSON_COMMANDS:
        variables = card if "report --file" in command else {}
        output = json.loads(run(project, f"{command} --json", check=False, **variables))
        yield "\n".join([command, *sorted(set(members(output)))]) + "\n"


def without_descriptions(schema: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in schema.items() if key != "description"}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        card = stand_in_card(Path(scratch, "card"))
        make_project(project, card)
        run(project, "fatship init ../init --name demo")
        for name in ["project", "init"]:
            shutil.rmtree(HERE / name, ignore_errors=True)
            shutil.copytree(Path(scratch, name), HERE / name)

        lines = [*flags(project, "fatship"), *flags(project, "fatship-update")]
        write(HERE / "flags.txt", "".join(lines))
        schema = json.loads(run(project, "fatship schema"), object_hook=without_descriptions)
        write(HERE / "matrix.schema.json", json.dumps(schema, separators=(",", ":")) + "\n")
        write(HERE / "json-members.txt", "\n".join(json_members(project, card)))


main()
