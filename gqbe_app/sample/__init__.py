"""The sample graph: well-known facts on companies, universities, cities and films, written by a model."""

import hashlib
import secrets
from functools import cache
from pathlib import Path

from gqbe.errors import BuildError
from gqbe_common.kept_index import kept_index
from gqbe_common.kernels.sources import checksum_of_sources

TEXTS = ("names", "aliases", "descriptions")
TABLES = ("edges", "people", "organisations", "films", "places", "topics")
SOURCES = {part: Path(__file__).with_name(f"{part}.tsv") for part in (*TABLES, *TEXTS)}


@cache
def sample_index() -> Path:
    """The sample's index, built on first use and kept in the user's cache folder.

    Its name covers the data and the code that builds it, so an upgrade never meets a stale one.
    """
    code = checksum_of_sources(Path(__file__).parents[1] / "build.py") or secrets.token_hex()
    digest = hashlib.sha256(b"\0".join([code.encode(), *(each.read_bytes() for each in SOURCES.values())]))
    try:
        return kept_index(f"sample-{digest.hexdigest()[:16]}", [__name__])
    except BuildError as error:
        raise BuildError(f"Cannot build the sample graph: {error}") from None
