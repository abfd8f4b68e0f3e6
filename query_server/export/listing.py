"""What an export takes from the index, where a graph language has no way to work it out."""

import math
import re
from collections.abc import Sequence

from gqbe.errors import InvalidRequestError
from gqbe_common.kernels.arrays import int32s
from gqbe_common.text.tokens import split_words
from query_server.algebra.nodes import Expression, Match, Name, Project, call, filtered
from query_server.execute.evaluate import evaluate
from query_server.execute.labels import Labels
from query_server.resolve.naming import read_nodes
from query_server.schema.catalog import Catalog

MAX_LISTED = 10_000
"""How many ids or values one list of an export may have."""

_PLAIN_WORD = re.compile("[a-z0-9]+")
_FEW_WORDS = 24
"""Well below the number of a description's words that a build reads."""


def check_length(count: int) -> None:
    if count > MAX_LISTED:
        raise InvalidRequestError(
            f"This export would list {count:,} ids or values, and can list {MAX_LISTED:,}. "
            'Narrow the query, or export it as "json" and run it in gqbe.'
        )


def entities(catalog: Catalog, name: str, type: str, *conditions: Expression) -> dict[str, str]:
    """The id and the name of each entity of a type that meets some conditions."""
    found = _fields(catalog, name, type, conditions, "text")
    check_length(len(found))
    return found


def values(catalog: Catalog, label: int, only_strays: bool = False) -> list[str]:
    """Strays are those that are not of the label's type, such as "unknown" among numbers."""
    info = catalog.info
    nodes = range(
        (info.typed_ends if only_strays else info.value_starts)[label], info.value_starts[label + 1]
    )
    return _texts(catalog, nodes)


def spellings(catalog: Catalog, label: int, numbers: list[float]) -> list[str]:
    """How a label's values that equal these numbers are spelt."""
    ends = Labels(catalog).locate(
        label, [each for number in numbers for each in (number, math.nextafter(number, math.inf))]
    )
    return _texts(
        catalog,
        [node for first, end in zip(ends[::2], ends[1::2], strict=True) for node in range(first, end)],
    )


def _texts(catalog: Catalog, nodes: Sequence[int]) -> list[str]:
    check_length(len(nodes))
    return [each.name for each in catalog.reader.run(read_nodes(int32s(nodes)))]


def can_search(catalog: Catalog, name: str, has_word: Expression, word: str) -> bool:
    """Whether a search of descriptions will do for a word. It folds no accents, and reads to the end."""
    texts = _fields(catalog, name, "", (has_word,), "description").values()
    if len(texts) > MAX_LISTED:
        return bool(_PLAIN_WORD.fullmatch(word))
    return bool(texts) and all(
        word in _PLAIN_WORD.findall(text.lower()) and len(split_words(text)) <= _FEW_WORDS for text in texts
    )


def _fields(
    catalog: Catalog, name: str, type: str, conditions: tuple[Expression, ...], field: str
) -> dict[str, str]:
    columns = tuple((each, call(each, Name(name))) for each in ("id", field))
    rows = evaluate(catalog, Project(filtered(Match(name, type), conditions), columns)).rows()
    return {str(id): str(text or "") for id, text in rows}
