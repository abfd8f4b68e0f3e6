"""Reads sources, and gives what was staged as plain Python values."""

from dataclasses import dataclass

import duckdb

from gqbe_common.origins import Origins
from index_server.sources.options import ReadOptions
from index_server.sources.read import list_sources, read_sources
from index_server.sources.staging import SCHEMA, Staging


@dataclass
class Staged:
    edges: set
    links: set
    declared: set
    texts: set
    label_names: dict
    skipped: int
    warnings: list
    prefixes: dict
    origins: Origins

    def shown(self, id, kind="name"):
        ranked = [
            (rank, text) for owner, its_kind, _, text, rank in self.texts if (owner, its_kind) == (id, kind)
        ]
        return min(ranked)[1] if ranked else None

    def texts_of(self, id):
        return {(kind, attribute, text) for owner, kind, attribute, text, _ in self.texts if owner == id}

    def has_warning(self, *words):
        return any(all(word in warning for word in words) for warning in self.warnings)


_DB = duckdb.connect(config={"threads": 1})


def stage(*sources, on_progress=lambda done, total: None, **options):
    with _DB.cursor() as db:
        db.execute(f"BEGIN; {SCHEMA}")  # Closing the cursor rolls it all back.
        staging = Staging(db)
        read_sources(staging, list_sources(sources, ReadOptions(**options)), on_progress)
        edges, links, declared, texts, label_names = (
            set(db.execute(f"FROM {table}").fetchall())
            for table in ("edges", "links", "declared", "texts", "label_names")
        )
    ids = {id for (id,) in declared}
    return Staged(
        edges,
        links,
        ids,
        texts,
        dict(label_names),
        staging.skipped,
        staging.warnings,
        staging.prefixes,
        staging.origins,
    )


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def stage_files(folder, files, **options):
    return stage(*(write(folder, name, content) for name, content in files.items()), **options)
