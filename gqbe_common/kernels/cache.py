"""Keeps the machine code of kernels on disk.

numba takes a kernel's code for fresh while the kernel's own file is unchanged, though the code also
holds helpers and constants from other files. So each kernel gets a folder that is named after all the
sources that it can depend on. Installations with the same sources share it. Each signature has a folder of
its own in there, so that processes which compile at once cannot mix up their files.
"""

import shutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numba
import numpy as np
from platformdirs import user_cache_path
from xxhash import xxh3_64, xxh3_64_hexdigest

from gqbe_common.kernels.sources import checksum_of_sources

_CHECKSUM_FILE = "checksum"
_KEEP_OTHER_VERSIONS_SECONDS = 30 * 24 * 3600

_compiling = threading.Lock()


def cache_folder() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("gqbe") / "kernels")


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether the function has been compiled for some signature."""
    with suppress(OSError):
        folder = _folder_of(function)
        return bool(folder and any(folder.glob(f"*/{_CHECKSUM_FILE}")))
    return False


class CachedCompiler:
    """Stands in for a dispatcher's `compile`, so that no state of the cache can fail a call."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._compile = dispatcher.compile

    def __call__(self, signature: Any) -> Any:
        with _compiling:
            return self._load_or_compile(signature)

    def _load_or_compile(self, signature: Any) -> Any:
        try:
            version = _folder_of(self._dispatcher.py_func)
            folder = version and version / xxh3_64_hexdigest(str(signature).encode())
            checksum = folder and _discard_if_damaged(folder)
        except OSError:
            folder = None
        if not folder:
            return self._compile(signature)
        self._cache_in(folder)
        try:
            entry_point = self._compile(signature)
        except OSError:  # The disk is full or read-only. The code is in memory by now.
            return self._compile(signature)
        except (ImportError, AttributeError):  # A saved signature names a class that is gone.
            shutil.rmtree(folder, ignore_errors=True)
            return self._compile(signature)
        with suppress(OSError):
            if (saved := _checksum(folder)) != checksum:
                (folder / _CHECKSUM_FILE).write_bytes(saved)
                _remove_old_versions(folder.parent)
        return entry_point

    def _cache_in(self, folder: Path) -> None:
        """The setting is put back, since the program may have numba functions of its own."""
        Locator.next_folder, theirs = folder, numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{Locator.__name__}"
        try:
            self._dispatcher.enable_caching()
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = theirs


class Locator:
    """Tells numba where a kernel's code lies. The methods are those that numba asks of a cache locator."""

    next_folder: ClassVar[Path]

    def __init__(self, folder: Path, source_file: str) -> None:
        self._folder = folder
        self._py_file = source_file  # numba names it when it warns that a kernel cannot be cached.

    @classmethod
    def from_function(cls, function: Callable[..., Any], source_file: str) -> "Locator":
        return cls(cls.next_folder, source_file)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return "code"


@cache
def _folder_of(function: Callable[..., Any]) -> Path | None:
    code = function.__code__
    if not (sources := checksum_of_sources(Path(code.co_filename))):
        return None
    compiler = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, numba.config.CPU_NAME
    version = xxh3_64_hexdigest(repr((sources, code.co_firstlineno, compiler)).encode())
    return cache_folder() / f"{function.__module__}.{function.__name__}" / version


def _discard_if_damaged(folder: Path) -> bytes:
    """Return the checksum of what is left. numba would run damaged code unchecked."""
    checksum = _checksum(folder)
    with suppress(FileNotFoundError):
        if (folder / _CHECKSUM_FILE).read_bytes() == checksum:
            return checksum
    for file in _numba_files(folder):
        file.unlink(missing_ok=True)
    return b""


def _checksum(folder: Path) -> bytes:
    checksum = xxh3_64()
    for file in _numba_files(folder):
        checksum.update(file.read_bytes())
    return checksum.digest()


def _numba_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.nb[ic]"))


def _remove_old_versions(folder: Path) -> None:
    for other in folder.parent.iterdir():
        if other.stat().st_mtime < time.time() - _KEEP_OTHER_VERSIONS_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
