"""Adds one version of a small ROCm to a package index, in the form that TheRock's has.

`rocm` is an sdist with an extra for each chip. The compiler is in `core`, each device wheel lays
its data over `libraries`, and `rocm-sdk` makes the `devel` tree from links on first use.

Usage: index.py INDEX VERSION CLANG ROCBLAS SETUPTOOLS_FOLDER CHIP...
"""

import io
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

index, version, clang, rocblas, setuptools, *chips = sys.argv[1:]

ROCM_SDK = """
import sys
from pathlib import Path

def main():
    site = Path(__file__).parent
    devel = site / "_rocm_sdk_devel"
    for part in site / "_rocm_sdk_core", site / "_rocm_sdk_libraries":
        for file in filter(Path.is_file, part.rglob("*")):
            link = devel / file.relative_to(part)
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.exists():
                link.symlink_to(file)
    if sys.argv[1:] == ["path", "--root"]:
        print(devel)
"""


def place(project: str, file: str) -> Path:
    folder = Path(index, project)
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "index.html", "a") as page:
        page.write(f'<a href="{file}">{file}</a>\n')
    return folder / file


def wheel(project: str, files: dict[str, str | bytes]) -> None:
    stem = f"{project.replace('-', '_')}-{version}"
    info = {
        "METADATA": f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    files |= {f"{stem}.dist-info/{name}": text for name, text in info.items()}
    with zipfile.ZipFile(place(project, f"{stem}-py3-none-any.whl"), "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100755 << 16
            archive.writestr(member, content)


wheel("rocm-sdk-core", {
    "_rocm_sdk_core/lib/llvm/bin/clang": Path(clang).read_bytes(),
    "_rocm_sdk_core/lib/llvm/amdgcn/bitcode/ocml.bc": "",
    "_rocm_sdk_core/include/hip/hip_runtime.h": "",
})
wheel("rocm-sdk-libraries", {"_rocm_sdk_libraries/lib/librocblas.so.5": Path(rocblas).read_bytes()})
wheel("rocm-sdk-devel", {"rocm_sdk_devel/__init__.py": ""})
for chip in chips:
    data = f"_rocm_sdk_libraries/lib/rocblas/library/TensileLibrary_lazy_{chip}.dat"
    wheel(f"rocm-sdk-device-{chip}", {data: version})

extras = ["libraries", "devel"] + [f"device-{chip}" for chip in chips]
settings = {
    "name": "rocm",
    "version": version,
    "py_modules": ["rocm_sdk"],
    "install_requires": [f"rocm-sdk-core=={version}"],
    "extras_require": {extra: [f"rocm-sdk-{extra}=={version}"] for extra in extras},
    "entry_points": {"console_scripts": ["rocm-sdk = rocm_sdk:main"]},
}
sources = {
    "setup.py": f"import setuptools\nsetuptools.setup(**{settings!r})\n",
    "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n',
    "rocm_sdk.py": ROCM_SDK,
}
with tarfile.open(place("rocm", f"rocm-{version}.tar.gz"), "w:gz") as archive:
    for name, text in sources.items():
        member = tarfile.TarInfo(f"rocm-{version}/{name}")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text.encode()))

if not Path(index, "setuptools").exists():
    file = next(Path(setuptools).glob("setuptools-*.whl"))
    shutil.copy(file, place("setuptools", file.name))
