"""Which source files a kernel's machine code can depend on, and their checksum."""

import re
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from gqbe_common.kernels.registry import registry

PACKAGES = ("gqbe_common", "index_server", "query_server")

# Parsing the files in full would add a tenth to a command's time.
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))")


class _Source(NamedTuple):
    checksum: str
    imports: set[Path]
    changed_while_running: bool


@cache
def checksum_of_sources(file: Path) -> str | None:
    """Covers a module and all that it imports from this project, directly or not.

    It is None if one of them changed after this process began, which may then hold other code.
    """
    sources = [_read(each) for each in imported_files(file)]
    if any(source.changed_while_running for source in sources):
        return None
    return xxh3_128_hexdigest("".join(sorted(source.checksum for source in sources)).encode())


def imported_files(file: Path) -> set[Path]:
    """The file itself is among them."""
    found, waiting = {file}, [file]
    while waiting:
        new = _read(waiting.pop()).imports - found
        found |= new
        waiting += new
    return found


@cache
def _read(file: Path) -> _Source:
    content = file.read_bytes()
    imports = set()
    for origin, names, module in _IMPORT.findall("\n" + content.decode()):
        if imported := _file_of(origin or module):
            imports.add(imported)
            if imported.stem == "__init__":  # What comes from a package may be a module.
                imports.update(filter(None, (_file_of(f"{origin}.{n}") for n in re.findall(r"\w+", names))))
    checksum = xxh3_128_hexdigest(file.name.encode() + content)
    return _Source(checksum, imports, registry.started < file.stat().st_ctime <= time.time())


@cache
def _file_of(module: str) -> Path | None:
    package, *inner = module.split(".")
    if package not in PACKAGES or not (spec := find_spec(package)) or not spec.origin:
        return None
    path = Path(spec.origin).parent.joinpath(*inner)
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)
