"""All that is known of the earlier formats. Neither way of opening them writes to their folder.

Format 2 lacks only what large tables need, so its arrays serve as they are. Format 1 has no nodes for the
values that do not repeat, so it is built again from its own edges and texts, once, into the cache folder.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gqbe.errors import BuildError, SnapshotError
from gqbe_common.kept_index import kept_index
from index_server.store.pages import PAGE
from index_server.store.snapshot.manifest import VERSION, Manifest
from index_server.store.snapshot.part import Part
from index_server.store.snapshot.summary import encode_facts

_ADDED: dict[str, NDArray[Any]] = {
    "Cards.symbol_starts": np.zeros(1, np.int64),
    "Cards.symbols": np.empty(0, np.uint8),
}
_NARROWED = ("Cards.starts", "Facts.entity_starts", "Keys.starts")


class OldPart(Part):
    """Gives an earlier format's arrays as today's. Of format 1, it gives only those that a build reads."""

    def array(self, name: str) -> NDArray[Any]:
        array: NDArray[Any]
        if name.endswith("_pages"):
            array = np.arange(0, len(super().array(name.replace("_pages", "_starts"))), PAGE, dtype=np.int32)
        else:
            array = _ADDED[name] if name in _ADDED else super().array(name)
        if name in _NARROWED and array[-1] < 1 << 31:
            array = array.astype(np.int32)
        elif name == "Summary.facts":
            facts = json.loads(array.tobytes())
            count = len(facts["label_ids"])
            by_label = dict.fromkeys(
                ("typed_counts", "value_types", "value_means", "names_entities"), [0] * count
            )
            array = encode_facts(
                **by_label | {"step_types": [""] * 2 * count, "origins": "{}", "columns": ""} | facts
            )
        array.flags.writeable = False  # As a snapshot's are, so that a kernel is compiled once for both.
        return array


def rebuilt_copy(folder: Path, manifest: Manifest) -> Path | None:
    """The index to read in place of one whose arrays cannot serve."""
    if manifest.version > 1:
        return None
    try:
        return kept_index(
            f"{manifest.snapshot_id}-as-{VERSION}", ["index_server.build", str(folder.absolute())]
        )
    except (BuildError, OSError) as error:
        raise SnapshotError(
            f"The index {folder} has format 1, and cannot be converted here: {str(error).rstrip('.')}. "
            "On a host with all of its shards and the whole of gqbe, run: gqbe build OLD --out NEW"
        ) from None
