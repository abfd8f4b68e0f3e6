"""The parts of names that say nothing of keys: an export's stamp, and a prefix that all columns share."""

import re
from collections import Counter
from collections.abc import Sequence

from index_server.sources.relational.keys.names import column_name, table_words
from index_server.sources.relational.schema import Table
from index_server.sources.words import PERIOD_WORD

_STAMP = rf"\d+(t\d+)?z?|{PERIOD_WORD}|v\d+|\(\d+\)|export(ed)?|dump|extract|final|latest|- copy|rows"
_STAMPS = re.compile(rf"(?i)^(\d+[-_. ]+|export[-_ ]|copy of )+|(\d{{4,}})?([-_. ]({_STAMP}))*$")
_PREFIX = re.compile(r"[^\W_]{1,3}_")


def note_bare_names(tables: Sequence[Table]) -> None:
    """`customers_20240501` is `customers`, unless another table is too. `o_custkey` is `custkey`."""
    bare = {table: _STAMPS.sub("", table.own_name) or table.own_name for table in tables}
    uses = Counter(map(table_words, bare.values()))
    for table in tables:
        if uses[table_words(bare[table])] == 1:
            table.unstamped_name = bare[table]
        prefix = _PREFIX.match(table.columns[0].name) if len(table.columns) > 1 else None
        if prefix and all(_is_prefixed(column.name, prefix[0]) for column in table.columns):
            for column in table.columns:
                column.prefix = prefix[0]


def _is_prefixed(name: str, prefix: str) -> bool:
    """In `job_id`, the first word says whose id it is."""
    return name.startswith(prefix) and bool(column_name(name.removeprefix(prefix)).stem)
