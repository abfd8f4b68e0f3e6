"""The graphs that benchmarks run on: a folder of sources each, built once for a run."""

import tarfile
from dataclasses import dataclass
from pathlib import Path

import gqbe

SOURCES = "sources"
"""The subfolder that holds a generated graph, beside its tasks."""


@dataclass(frozen=True)
class Dataset:
    folder: Path
    """It holds `edges.tsv.gz` and perhaps names, aliases and descriptions, or one other source."""
    work: Path
    """Where its indexes go. One that is there already is used as it is."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def edges(self) -> Path:
        return self.folder / "edges.tsv.gz"

    def index(self, shards: int = 1) -> Path:
        index = self.work / f"{self.name}-{shards}"
        if not index.exists():
            tables = sorted(self.folder.glob("*.tsv.gz"))
            gqbe.build(tables or sorted(self.folder.glob("*.sqlite")), index, shards=shards)
        return index


def sqlite_files(folder: Path, scratch: Path) -> list[Path]:
    """Those of a folder and of its tar archives, which are unpacked into `scratch`."""
    for path in folder.glob("*.tar*"):
        with tarfile.open(path) as archive:
            archive.extractall(scratch, filter="data")
    return sorted([*folder.glob("*.sqlite"), *scratch.rglob("*.sqlite")])
