"""Keeps secrets out of a table of nodes. It is read in one pass, so each batch is judged by itself."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from index_server.sources.secrets.names import bears_out, suspicion_of
from index_server.sources.secrets.texts import MAY_HOLD_SECRET, masked
from index_server.sources.sink import Sink
from index_server.sources.tabular.layout import NodeLayout

_SAMPLE_ROWS = 200


def without_secrets(
    batches: Iterable[pa.Table], layout: NodeLayout, table: str, sink: Sink
) -> Iterator[pa.Table]:
    stem = Path(table).name.split(".")[0]
    columns = {
        f"c{text.column}": text.attribute for text in layout.texts if text.column not in layout.id.columns
    }
    for cell, attribute in list(columns.items()):
        kept = {text for text in sink.options.include if text.lower() == f"{stem}.{attribute}".lower()}
        sink.staging.included |= kept
        if kept or not attribute:
            del columns[cell]
    secret: set[str] = set()
    for batch in batches:
        for cell, attribute in columns.items():
            cells, advice = batch[cell], f"To keep it, give --include {stem}.{attribute}"
            if cell in secret or _are_secrets(attribute, cells):
                secret.add(cell)
                sink.warn(f"{table}: left out as a secret: {attribute}. {advice}.")
                cells = pa.repeat("", len(cells))
            elif (safe := _masked(cells)) is not None:
                sink.warn(f"{table}: secrets in some cells of {attribute} are masked. {advice}.")
                cells = safe
            batch = batch.set_column(batch.column_names.index(cell), cell, cells)
        yield batch


def _are_secrets(name: str, cells: pa.ChunkedArray) -> bool:
    values = cells.filter(pc.not_equal(cells, ""))[:_SAMPLE_ROWS].to_pylist()
    return bool(values) and bears_out(suspicion_of(name), values)


def _masked(cells: pa.ChunkedArray) -> pa.Array | None:
    """None if no cell holds a secret."""
    is_suspect = pc.match_substring_regex(cells, MAY_HOLD_SECRET).fill_null(False).combine_chunks()
    old = cells.filter(is_suspect).to_pylist()
    new = [masked(text, lambda _: "[secret]") for text in old]
    return None if new == old else pc.replace_with_mask(cells, is_suspect, pa.array(new, cells.type))
