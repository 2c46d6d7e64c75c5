"""Bundles a wheel's shared libraries and their licences: bundle_wheel.py WHEEL DIRECTORY."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GCC_RUNTIME = "GPL-3.0-or-later WITH GCC-exception-3.1"
#: The licence of each library that may be bundled, by Debian's source package. Any other stops the
#: build, so that someone reads its licence first.
LICENCES = {
    ("flac", "libFLAC"): "BSD-3-Clause",
    ("fmtlib", "libfmt"): "MIT",
    ("gcc", "libgfortran"): GCC_RUNTIME,
    ("gcc", "libquadmath"): "LGPL-2.1-or-later",
    ("highway", "libhwy"): "Apache-2.0",
    ("lapack", "liblapacke"): "BSD-3-Clause",
    ("lapack", "libtmglib"): "BSD-3-Clause",
    ("libogg", "libogg"): "BSD-3-Clause",
    ("libsndfile", "libsndfile"): "LGPL-2.1-or-later",
    ("libvorbis", "libvorbis"): "BSD-3-Clause",
    ("libvorbis", "libvorbisenc"): "BSD-3-Clause",
    ("mpg123", "libmpg123"): "LGPL-2.1-only",
    ("muparserx", "libmuparserx"): "BSD-2-Clause",
    ("openblas", "libblas"): "BSD-3-Clause",
    ("openblas", "liblapack"): "BSD-3-Clause",
    ("openblas", "libopenblasp"): "BSD-3-Clause",
    ("opus", "libopus"): "BSD-3-Clause",
    ("tomlplusplus", "libtomlplusplus"): "MIT",
}
#: Libraries whose code is compiled in, so that no file shows them.
COMPILED_IN = {
    "libcli11-dev": "BSD-3-Clause",
    "libeigen3-dev": "MPL-2.0",
    "libfast-float-dev": "Apache-2.0 OR MIT",
    "nlohmann-json3-dev": "MIT",
}
MP3_ENCODER = "libmp3lame.so.0"


def run_command(
    *command: str | Path, stdin: str | None = None, env: dict[str, str] | None = None
) -> str:
    """Return what a command prints. Show its messages only if it fails."""
    result = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def find_single_file(directory: Path, pattern: str) -> Path:
    (path,) = directory.glob(pattern)
    return path


def unpack(wheel: Path, directory: Path) -> Path:
    run_command("wheel", "unpack", wheel, "--dest", directory)
    return find_single_file(directory, "*")


def get_library_stem(library: Path) -> str:
    """libopenblasp from libopenblasp-r0.3.21.so, with or without auditwheel's hash."""
    return re.split(r"[-.]", library.name)[0]


def list_system_libraries(program: Path) -> dict[str, Path]:
    files = [Path(path).resolve() for path in re.findall(r"=> (/\S+)", run_command("ldd", program))]
    return {get_library_stem(file): file for file in files}


def write_empty_mp3_encoder(sndfile: Path, directory: Path) -> None:
    """libsndfile links LAME, a file of which is under the GPL. It calls LAME only to write MP3,
    and spanfit writes no sound, so the wheel carries a library with the names and no code."""
    names = re.findall(r"U (\w*(?:lame|id3tag)\w*)", run_command("nm", "-D", "-u", sndfile))
    source = "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names)
    flags = ["-xc", "-shared", "-fPIC", f"-Wl,-soname,{MP3_ENCODER}"]
    run_command("gcc", *flags, "-", "-o", directory / MP3_ENCODER, stdin=source)


def keep_command_native(root: Path) -> None:
    """auditwheel puts a Python launcher in the command's place. Put the command back, and let it
    find the libraries wherever an installer puts packages, seen from where it puts scripts."""
    command = find_single_file(root, "*.data/scripts/spanfit")
    find_single_file(root, "*.scripts/spanfit").replace(command)
    find_single_file(root, "*.scripts").rmdir()
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    layouts = [f"lib/{python}/site-packages", f"lib64/{python}/site-packages"]
    layouts += [f"lib/{python}/dist-packages", "."]  # Debian's Python, and pip's --target.
    search = ":".join(f"$ORIGIN/../{layout}/spanfit.libs" for layout in layouts)
    run_command("patchelf", "--force-rpath", "--set-rpath", search, command)


def find_owning_package(file: Path) -> str:
    """The package of a file, which dpkg may know under /lib or /usr/lib."""
    return run_command("dpkg-query", "--search", f"*{str(file).removeprefix('/usr')}").split(":")[0]


def find_source_package(package: str) -> tuple[str, str]:
    name, version = run_command(
        "dpkg-query", "-Wf", "${source:Package} ${source:Version}", package
    ).split()
    return name, version


def add_licences(root: Path, system: dict[str, Path]) -> None:
    import nanobind

    directory = find_single_file(root, "*.dist-info") / "licenses" / "bundled"
    directory.mkdir()
    parts = [(package, package, licence) for package, licence in COMPILED_IN.items()]
    for library in sorted((root / "spanfit.libs").iterdir()):
        original = system[get_library_stem(library)]
        if get_library_stem(library) == get_library_stem(Path(MP3_ENCODER)):
            if b"LAME" in library.read_bytes():
                sys.exit(f"{library.name} is the system's LAME, which must not be bundled")
            continue
        package = find_owning_package(original)
        key = re.sub(r"-\d+$", "", find_source_package(package)[0]), get_library_stem(library)
        if key not in LICENCES:
            sys.exit(f"{original} would be bundled. Read its licence, and add {key} to LICENCES.")
        parts.append((library.name, package, LICENCES[key]))

    lines = ["Part\tLicence\tText\tSource package, as `apt-get source` takes it"]
    for part, package, licence in parts:
        source, version = find_source_package(package)
        shutil.copy(f"/usr/share/doc/{package}/copyright", directory / source)
        lines.append(f"{part}\t{licence}\t{source}\t{source}={version}")
    shutil.copy(
        find_single_file(Path(nanobind.__file__).parents[1], "nanobind-*/**/LICENSE"),
        directory / "nanobind",
    )
    lines.append(f"nanobind\tBSD-3-Clause\tnanobind\tnanobind {nanobind.__version__}, from PyPI")
    lines.append(f"{MP3_ENCODER}\tBSD-3-Clause\t../LICENSE\tspanfit's own: it holds none of LAME")
    (directory / "INDEX.tsv").write_text("\n".join(lines) + "\n")
    # Debian's texts cite these in place of quoting them.
    for name in ("Apache-2.0", "GPL-3", "LGPL-2", "LGPL-2.1", "MPL-2.0"):
        shutil.copy(f"/usr/share/common-licenses/{name}", directory)


def bundle(wheel: Path, output: Path, scratch: Path) -> None:
    system = list_system_libraries(
        find_single_file(unpack(wheel, scratch / "plain"), "*.data/scripts/spanfit")
    )
    write_empty_mp3_encoder(system["libsndfile"], scratch)
    search = os.environ | {"LD_LIBRARY_PATH": str(scratch)}
    run_command(
        "auditwheel", "repair", "--zip-compression-level=0", "-w", scratch, wheel, env=search
    )
    root = unpack(find_single_file(scratch, "*.whl"), scratch / "repaired")
    keep_command_native(root)
    add_licences(root, system)
    output.mkdir(parents=True, exist_ok=True)
    print(run_command("wheel", "pack", root, "--dest-dir", output), end="")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        bundle(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary))
