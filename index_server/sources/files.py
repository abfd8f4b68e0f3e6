"""Which files a build reads, and what for."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gqbe.errors import BuildError
from index_server.sources.contents import holds_data
from index_server.sources.formats import SUFFIXES
from index_server.sources.options import FilePath, ReadOptions
from index_server.sources.source import Span, plain_name, topic
from index_server.store.snapshot.manifest import MANIFEST, PART_FOLDER

_PAPERWORK = re.compile(
    r".*\.md|(read_?me[^.]*|licen[sc]e(-[^.]*)?|copying|copyright|notice|changelog|citation|requirements)"
    r"(\.(txt|rst|html|pdf|cff))?"
)
_VAGUE_SUFFIXES = ("", ".dat", ".data", ".json", ".xml", ".out", ".list", ".cites")
_LITTER = re.compile(r"\.|~\$|(_SUCCESS|__MACOSX|__pycache__)$|_(committed|started)_\d")
"""Hidden files, and what Excel, Spark, macOS and Python leave."""
_JOURNALS = ("-wal", "-shm", "-journal", ".wal")
_MOST_LISTED = 50
_UNKNOWN = "no known format"
_SIDE_FILE = re.compile(r"((entity|node|relation|label)[-_.])?(?P<kind>name|alias|description)(s|es)\.\w+")


@dataclass(frozen=True)
class File:
    path: Path | None
    """None is standard input."""
    kind: str | None = None
    """For a side file, the kind of text that it holds."""
    is_found: bool = False
    """Whether it was found in a folder, not named by the user."""
    span: Span | None = None
    """The part to read, if not all."""
    rdf_number: int | None = None
    """For a file of a piece, its place among all of the build's RDF files."""

    @property
    def real_path(self) -> Path | None:
        return self.path and self.path.resolve()

    @property
    def size(self) -> int | None:
        if self.span:
            return self.span.end - self.span.start
        return self.path.stat().st_size if self.path and self.path.is_file() else None


def list_files(paths: Sequence[FilePath], options: ReadOptions, warn: Callable[[str], None]) -> list[File]:
    given = {"name": options.names, "alias": options.aliases, "description": options.descriptions}
    side_files = [File(_locate(path), kind) for kind, path in given.items() if path]
    files: list[File] = []
    for path in map(_locate, paths):
        if path and path.is_dir():
            files += _list_folder(path, options, warn)
        elif path and len(paths) > 1 and _is_paperwork(path, options):
            warn(f"{path} is not data, and is not read.")
        else:
            files.append(File(path))
    if sum(file.path is None for file in files + side_files) > 1:
        raise BuildError("Standard input can be read only once.")

    # A file that is given twice, or also as a side file, is read once.
    side_paths = {file.real_path for file in side_files}
    sources = {file.real_path: file for file in files if file.real_path not in side_paths}.values()
    return [replace(file, kind=_side_kind(file)) if len(files) > 1 else file for file in sources] + side_files


def _locate(given: FilePath) -> Path | None:
    if given == "-":
        return None
    if re.match(r"\w+://", str(given)):
        address = re.sub(r"(?<=//)[^/]*@|[?#].*", "", str(given))  # These parts may hold a token.
        raise BuildError(f"{address} is an address, and a build fetches no files. Download it first.")
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's own fails on a name such as ~old.csv)
    if not str(given) or not os.path.exists(path):  # noqa: PTH110 (Path's own fails on a very long name)
        raise BuildError(f"There is no file or folder {str(given)[:300]!r}.")
    return path


def _list_folder(folder: Path, options: ReadOptions, warn: Callable[[str], None]) -> list[File]:
    files, left_out = [], defaultdict(list)
    for path in _walk(folder):
        if reason := _reason_to_leave(path, options):
            left_out[reason].append(str(path.relative_to(folder)))
        else:
            files.append(File(path, is_found=True))
    notes = {
        reason: ", ".join(names[:_MOST_LISTED])
        + f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
        for reason, names in left_out.items()
    }
    if not files:
        advice = f" To read {notes[_UNKNOWN]}, give --format." if _UNKNOWN in notes else ""
        raise BuildError(f"The folder {folder} holds no file of a known format.{advice}")
    if notes:
        warn(
            f"{folder}: not read: "
            + "; ".join(f"{names} ({reason})" for reason, names in notes.items())
            + "."
        )
    return files


def _walk(folder: Path) -> Iterator[Path]:
    """The files, and the folders that are not entered."""
    try:
        paths = sorted(folder.iterdir(), key=_header_first)
    except OSError as error:
        raise BuildError(f"Cannot read {folder}: {error.strerror}.") from None
    for path in paths:
        if path.is_dir() and not (_LITTER.match(path.name) or path.is_symlink() or is_index(path)):
            yield from _walk(path)
        elif not path.name.endswith(_JOURNALS):  # They are part of their database.
            yield path


def _reason_to_leave(path: Path, options: ReadOptions) -> str | None:
    if _LITTER.match(path.name):
        return "hidden or temporary"
    if path.is_dir():
        return "a link to a folder" if path.is_symlink() else "an index"
    if _is_paperwork(path, options):
        return "not data"
    suffix = plain_name(path).suffix
    if options.format or (holds_data(path, options) if suffix in _VAGUE_SUFFIXES else suffix in SUFFIXES):
        return None
    return _UNKNOWN


def _is_paperwork(path: Path, options: ReadOptions) -> bool:
    """A `citation.txt` may say how to cite the data, or be the data."""
    return bool(_PAPERWORK.fullmatch(path.name.lower())) and not (
        path.suffix.lower() in ("", ".txt") and holds_data(path, options)
    )


def is_index(folder: Path) -> bool:
    """Whether a folder has a manifest beside a snapshot's folders, of which some may be missing."""
    has_manifest = os.path.exists(folder / MANIFEST)  # noqa: PTH110 (as in `_locate`)
    return has_manifest and any(PART_FOLDER.fullmatch(entry.name) for entry in folder.iterdir())


def _header_first(path: Path) -> tuple[str, bool, str]:
    """`movies_header.csv` sorts before `movies.csv` and `movies_part1.csv`."""
    return topic(path), topic(path) == plain_name(path).stem, path.name


def _side_kind(file: File) -> str | None:
    name = _SIDE_FILE.fullmatch(plain_name(file.path).name) if file.path else None
    return name["kind"] if name else None
