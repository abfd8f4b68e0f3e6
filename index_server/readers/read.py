"""Read every source into the staging tables."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from index_server.build.staging import Staging
from index_server.readers.options import ReadOptions
from index_server.readers.sink import Sink
from index_server.readers.source import Source
from index_server.readers.sqlite.database import read_sqlite


def read_sources(
    staging: Staging,
    sources: Sequence[Any],
    options: ReadOptions,
    on_progress: Callable[[int, int | None], None] = lambda done, total: None,
) -> None:
    for source in sources:
        if isinstance(source, str | Path) and str(source).endswith((".sqlite", ".db")):
            read_sqlite(Source(Path(source), None, lambda count: None), Sink(staging, options))
            continue
        if isinstance(source, str) or hasattr(source, "__fspath__"):
            rows = _read_tsv(source, 3)
        else:
            rows = pa.table(
                [pa.array(column, pa.string()) for column in zip(*source, strict=True)], list("abc")
            )
        staging.db.from_arrow(rows).insert_into("edges")
    for kind, path in (
        ("name", options.names),
        ("alias", options.aliases),
        ("description", options.descriptions),
    ):
        if path:
            texts = staging.db.from_arrow(_read_tsv(path, 2))
            texts.project(f"a, '{kind}', '', b, 0").insert_into("texts")


def _read_tsv(path: Any, width: int) -> pa.Table:
    names = list("abc"[:width])
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=names),
        pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
