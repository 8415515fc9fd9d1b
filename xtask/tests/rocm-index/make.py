"""Makes a package index in the form of TheRock's, for Linux and Windows, from real parts.

Real: clang 22, set to the new offload driver; the device libraries; the headers and CMake packages
of HIP, hipBLAS and rocBLAS; and the Linux runtime.
Stand-ins: the Windows DLLs, and the BLAS libraries with their data, since no build that we can get
has gfx1032. Their functions all fail, as they would on a PC with no card.

Usage: make.py INDEX LLVM_PREFIX HIP_RUNTIME_PREFIX DEBIAN_USR
"""

import hashlib
import io
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

VERSION = "6.4.4"
CHIPS = ["gfx1030", "gfx1031", "gfx1032", "gfx1100", "gfx1201"]
WITH_HIPBLASLT = ["gfx1100", "gfx1201"]
LLVM_PROGRAMS = [
    "clang", "clang-linker-wrapper", "clang-offload-bundler", "lld", "llvm-objcopy", "llvm-offload-binary",
]
# clang 22 no longer defines the macro, which HIP 6.4's headers read.
CLANG_CONFIG = "--offload-new-driver\n-D__AMDGCN_WAVEFRONT_SIZE=32\n"
NO_DEVICE = 100

index, llvm, runtime, debian = (Path(arg).resolve() for arg in sys.argv[1:])


def run(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore_dangling_symlinks=True)
    else:
        shutil.copy(source, target)


def files_under(root: Path) -> list[Path]:
    return sorted(path for path in root.rglob("*") if not path.is_dir())


def copy_imports(binary: Path, source: Path, target: Path) -> None:
    """Copies the libraries that `binary` imports and `source` has, and theirs in turn."""
    for name in re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", binary)):
        if (source / name).exists() and not (target / name).exists():
            copy(source / name, target / name)
            copy_imports(source / name, source, target)


def msgpack(value: object) -> bytes:
    if isinstance(value, int):
        return bytes([value])
    if isinstance(value, str):
        return b"\xd9" + bytes([len(value)]) + value.encode()
    if isinstance(value, list):
        return bytes([0x90 + len(value)]) + b"".join(map(msgpack, value))
    assert isinstance(value, dict)
    return bytes([0x80 + len(value)]) + b"".join(msgpack(k) + msgpack(v) for k, v in value.items())


def kpack(chip: str) -> bytes:
    contents = {
        "format_version": 1,
        "gfx_arches": [chip],
        "compression_scheme": "none",
        "blobs": [{"offset": 64, "size": 8}],
        "toc": {"rocblas#0": {chip: {"type": "hsaco", "ordinal": 0, "original_size": 8}}},
    }
    return b"KPAK" + struct.pack("<IQ", 1, 72) + bytes(56) + msgpack(contents)


class Sdk:
    """The folders of one system's wheels."""

    def __init__(self, root: Path, windows: bool) -> None:
        self.root = root
        self.windows = windows
        self.core = root / "_rocm_sdk_core"
        self.libraries = root / "_rocm_sdk_libraries"
        self.devel = root / "_rocm_sdk_devel"
        self.loadable = "bin" if windows else "lib"
        # By library, its file for the loader.
        self.files: dict[str, str] = {}

    def stand_in(self, name: str, file: Path, functions: Iterable[str], source: str = "", *flags: str) -> None:
        """Builds a library of `source` and failing functions, and what a linker needs for it."""
        functions = sorted(set(functions))
        stubs = [f"int {function}(void) {{ return {NO_DEVICE}; }}" for function in functions
                 if not re.search(rf"\b{function}\(", source)]
        file.parent.mkdir(parents=True, exist_ok=True)
        (self.devel / "lib").mkdir(parents=True, exist_ok=True)
        self.files[name] = file.name
        if self.windows:
            compiler = ["x86_64-w64-mingw32-gcc", "-s", "-Wl,--export-all-symbols,--no-insert-timestamp"]
            self.import_library(file.name, functions, self.devel / f"lib/{name}.lib")
        else:
            compiler = ["cc", "-fPIC", "-nostdlib", f"-Wl,-soname,{file.name},-rpath,$ORIGIN"]
            (self.devel / f"lib/lib{name}.so").symlink_to(file.name)
        run(*compiler, "-shared", "-xc", "-", "-xnone", "-o", file, *flags, text="\n".join([source, *stubs]))

    def import_library(self, dll: str, functions: list[str], target: Path) -> None:
        definition = self.root / "exports.def"
        write(definition, "\n".join([f"LIBRARY {dll}", "EXPORTS", *functions]))
        run(llvm / "bin/llvm-dlltool", "-m", "i386:x86-64", "-d", definition, "-l", target)

    def add_linux_compiler(self) -> None:
        folder = self.core / "lib/llvm"
        for name in LLVM_PROGRAMS:
            program = next(path for path in [llvm / f"bin/{name}-22", llvm / f"bin/{name}"] if path.exists())
            copy(program, folder / "bin" / name)
            copy_imports(program, llvm / "lib", folder / "lib")
        for alias, name in [("clang++", "clang"), ("ld.lld", "lld")]:
            copy(folder / "bin" / name, folder / "bin" / alias)
        for name in ["clang.cfg", "clang++.cfg"]:
            write(folder / "bin" / name, CLANG_CONFIG)
        copy(llvm / "lib/clang/22/include", folder / "lib/clang/22/include")
        for pattern in ["libclang_rt.builtins*", "clang_rt.crt*"]:
            for file in (llvm / "lib/clang/22/lib").rglob(pattern):
                copy(file, folder / file.relative_to(llvm))
        copy(llvm / "lib/amdgcn/bitcode", folder / "amdgcn/bitcode")
        (self.devel / "bin").mkdir(parents=True)
        (self.devel / "bin/amdclang++").symlink_to("../lib/llvm/bin/clang++")
        (self.devel / "llvm").symlink_to("lib/llvm")

    def add_linux_runtime(self) -> None:
        name = self.files["amdhip64"] = "libamdhip64.so.6"
        copy(runtime / "lib" / name, self.core / "lib" / name)
        copy_imports(runtime / "lib" / name, runtime / "lib", self.core / "lib")
        (self.devel / "lib").mkdir(parents=True)
        (self.devel / "lib/libamdhip64.so").symlink_to(name)
        for package in ["amd_comgr", "hsa-runtime64"]:
            write(self.devel / f"lib/cmake/{package}/{package}-config.cmake", "")

    def add_windows_compiler(self) -> None:
        """AMD compiles the device libraries for Windows with a 16-bit wchar_t."""
        folder = self.core / "lib/llvm/amdgcn/bitcode"
        folder.mkdir(parents=True)
        for library in (llvm / "lib/amdgcn/bitcode").glob("*.bc"):
            text = run(llvm / "bin/llvm-dis", library, "-o", "-")
            text = text.replace('!"wchar_size", i32 4', '!"wchar_size", i32 2')
            run(llvm / "bin/llvm-as", "-o", folder / library.name, text=text)
        for program in ["bin/hipcc.exe", "bin/hipconfig.exe", "lib/llvm/bin/clang.exe"]:
            write(self.core / program, "")

    def add_windows_runtime(self) -> None:
        """Like AMD's, it imports the Visual C++ runtime and opens comgr by name."""
        symbols = run("nm", "--dynamic", "--defined-only", runtime / "lib/libamdhip64.so.6")
        functions = re.findall(r" T ((?:__)?hip\w+)", symbols)
        self.import_library("VCRUNTIME140.dll", ["__telemetry_main_invoke_trigger"], self.root / "vc.lib")
        source = Path(__file__).with_name("runtime.c").read_text()
        flags = ["-Wl,-u,__imp___telemetry_main_invoke_trigger", str(self.root / "vc.lib")]
        self.stand_in("amdhip64", self.core / "bin/amdhip64_7.dll", functions, source, *flags)
        self.stand_in("amd_comgr", self.core / "bin/amd_comgr0702.dll", ["amd_comgr_get_version"])

    def add_blas(self) -> None:
        """hipBLAS imports rocBLAS, which imports hipBLASLt and has its code in kpack archives."""
        marker = msgpack({"kernel_name": "rocblas", "kpack_search_paths": ["../.kpack/blas_lib_@GFXARCH@.kpack"]})
        section = '.kpackrf,\\"dr\\"' if self.windows else '.rocm_kpack_ref,\\"a\\"'
        split = f'__asm__(".section {section}\\n.byte {",".join(map(str, marker))}\\n.text");'
        chain = [
            ("hipblaslt", "libhipblaslt.dll", "libhipblaslt.so.0", "hipblasLtCreate", ""),
            ("rocblas", "rocblas.dll", "librocblas.so.4", "rocblas_initialize", split),
            ("hipblas", "libhipblas.dll", "libhipblas.so.2", "hipblasCreate", ""),
        ]
        call, imported = "", []
        for name, dll, so, entry, source in chain:
            headers = "".join(path.read_text() for path in (debian / "include" / name).rglob("*.h"))
            functions = re.findall(rf"_EXPORT\s+[\w *]+?\s*\b({name}\w+)\s*\(", headers)
            file = self.libraries / self.loadable / (dll if self.windows else so)
            self.stand_in(name, file, [entry, *functions], source + call, *imported)
            call = f"int {entry}(void); int calls_{name}(void) {{ return {entry}(); }}"
            imported = [str(file)]
            write(self.libraries / f"share/doc/{name}/LICENSE.md", "A stand-in.")

    def add_headers_and_cmake_packages(self) -> None:
        """Debian keeps the packages one folder deeper than AMD, and they name its libraries."""
        copy(debian / "include/hip", self.core / "include/hip")
        copy(debian / "share/hip/version", self.core / "share/hip/version")
        for name in ["hipblas", "hipblas-common", "rocblas"]:
            copy(debian / "include" / name, self.devel / "include" / name)
        packages = debian / "lib/x86_64-linux-gnu/cmake"
        climb = 'get_filename_component(_IMPORT_PREFIX "${_IMPORT_PREFIX}" PATH)\n'
        for package in ["hip", "hip-lang", "hipblas", "hipblas-common", "rocblas"]:
            for file in (packages / package).glob("*.cmake"):
                location = r'IMPORTED_LOCATION_(\w+) "\S+/lib(\w+)\.so\S*"\s+IMPORTED_SONAME_\w+ \S+'
                text = re.sub(location, self.imported_location, file.read_text())
                text = re.sub(r"(?i)list\(APPEND _\w*import_check_files.*", "", text)
                text = text.replace("lib/x86_64-linux-gnu", "lib").replace("/../../../../", "/../../../")
                write(self.devel / "lib/cmake" / package / file.name, text.replace(climb, "", 1))

    def imported_location(self, found: re.Match[str]) -> str:
        config, name = found.groups()
        location = f'IMPORTED_LOCATION_{config} "${{_IMPORT_PREFIX}}/{self.loadable}/{self.files[name]}"'
        if self.windows:
            return f'{location} IMPORTED_IMPLIB_{config} "${{_IMPORT_PREFIX}}/lib/{name}.lib"'
        return f'{location} IMPORTED_SONAME_{config} "{self.files[name]}"'

    def publish(self, project: str, members: dict[str, Path | bytes]) -> None:
        stem = f"{project.replace('-', '_')}-{VERSION}"
        wheel = index / project / f"{stem}-py3-none-{'win_amd64' if self.windows else 'linux_x86_64'}.whl"
        wheel.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.writestr(f"{stem}.dist-info/METADATA", f"Name: {project}\nVersion: {VERSION}\n")
            for name, content in members.items():
                if isinstance(content, Path):
                    archive.write(content, name)
                else:
                    archive.writestr(name, content)
        with open(wheel, "rb") as file, open(wheel.with_name("index.html"), "a") as page:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            page.write(f'<a href="{wheel.name}#sha256={digest}">{wheel.name}</a><br/>\n')

    def publish_all(self) -> None:
        for name, part in [("core", self.core), ("libraries", self.libraries)]:
            files = files_under(part)
            self.publish(f"rocm-sdk-{name}", {str(file.relative_to(self.root)): file for file in files})
            for file in files:
                link = self.devel / file.relative_to(part)
                link.parent.mkdir(parents=True, exist_ok=True)
                # AMD makes the Windows wheels on Windows, so their links have backslashes.
                target = os.path.relpath(file, link.parent)
                link.symlink_to(target.replace("/", "\\") if self.windows else target)
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:xz", preset=0) as archive:
            archive.add(self.devel, self.devel.name)
        self.publish("rocm-sdk-devel", {"rocm_sdk_devel/_devel.tar.xz": packed.getvalue()})
        for chip in CHIPS:
            self.publish_device(chip)

    def publish_device(self, chip: str) -> None:
        data = {f".kpack/blas_lib_{chip}.kpack": kpack(chip)}
        for library in ["rocblas", "hipblaslt"] if chip in WITH_HIPBLASLT else ["rocblas"]:
            data[f"{self.loadable}/{library}/library/TensileLibrary_lazy_{chip}.dat"] = b"A stand-in."
        links = [{"relpath": path, "target": "../" * (path.count("/") + 1) + f"{self.libraries.name}/{path}"}
                 for path in data]
        data[f".devel_links/{chip}.json"] = json.dumps({"version": VERSION, "links": links}).encode()
        members: dict[str, Path | bytes] = {f"{self.libraries.name}/{path}": data[path] for path in data}
        self.publish(f"rocm-sdk-device-{chip}", members)


for is_windows in [False, True]:
    with tempfile.TemporaryDirectory() as work:
        sdk = Sdk(Path(work), is_windows)
        if is_windows:
            sdk.add_windows_compiler()
            sdk.add_windows_runtime()
        else:
            sdk.add_linux_compiler()
            sdk.add_linux_runtime()
        sdk.add_blas()
        sdk.add_headers_and_cmake_packages()
        sdk.publish_all()
