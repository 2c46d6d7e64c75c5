"""Loads the compiled module, with the right C++ runtime and BLAS settings."""

import ctypes
import os
import resource
import sys
import sysconfig
from contextlib import suppress
from importlib import import_module

_LIBRARY_NAME = "libstdc++.so.6"
_THREADS_VARIABLE = "OPENBLAS_NUM_THREADS"


def _get_version(directory: str) -> list[int]:
    """Return the version suffix of the library in `directory`, or [] if it is absent."""
    path = os.path.realpath(os.path.join(directory, _LIBRARY_NAME))
    return [int(part) for part in path.split(".")[-3:] if part.isdigit() and os.path.exists(path)]


def _load_newer_runtime() -> None:
    """Load a conda environment's libstdc++, if it is newer than the system's.

    If the older one were loaded first, later imports such as PyTorch would lack symbols.
    """
    environment_directory = os.path.join(sys.base_prefix, "lib")
    if not _get_version(environment_directory):
        return
    system_directories = (
        f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}",
        "/usr/lib64",
        "/usr/lib",
    )
    if _get_version(environment_directory) > max(map(_get_version, system_directories)):
        with suppress(OSError):
            ctypes.CDLL(os.path.join(environment_directory, _LIBRARY_NAME))


def _load_without_blas_threads_if_limited() -> None:
    """Under a memory limit, keep OpenBLAS from starting its threads, which spanfit never uses.

    Each maps 128 MiB as it starts, and retries forever if it cannot.
    """
    limits = (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    if all(resource.getrlimit(limit)[0] == resource.RLIM_INFINITY for limit in limits):
        return
    import_module("numpy")  # NumPy's own BLAS keeps the user's setting.
    previous = os.environ.get(_THREADS_VARIABLE)
    os.environ[_THREADS_VARIABLE] = "1"
    try:
        import_module("._core", __package__)
    finally:
        del os.environ[_THREADS_VARIABLE]
        if previous is not None:
            os.environ[_THREADS_VARIABLE] = previous


_load_newer_runtime()
_load_without_blas_threads_if_limited()
