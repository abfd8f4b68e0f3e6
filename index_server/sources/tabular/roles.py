"""What the cells of a table tell where its header does not: whether it has one, and which are the labels."""

import re
from collections import Counter
from collections.abc import Sequence
from math import prod

from index_server.sources.tabular.headers import LABEL_COLUMNS
from index_server.sources.tabular.table import Row
from index_server.sources.words import split_words

_ENOUGH_ROWS = 4
_MANY_ROWS = 20
_UNLIKELY = 0.002
_ROLE_WORDS = {*LABEL_COLUMNS, "role", "verb", "action", "link", "edge", "connection"}
_COLUMN_NOUNS = """
    id key code name title node entity item term concept source target parent child person people user
    friend follower followee member customer employee manager student author actor director artist company
    employer organization organisation team group school course city town country place location product
    category movie film book paper album song drug gene protein disease tag"""
_NODE_WORDS = set(_COLUMN_NOUNS.split())
_COLUMN_WORDS = {*_NODE_WORDS, *_ROLE_WORDS, "value", "weight", "score", "rating", "year", "date"}
_NAME = re.compile(r"[^\W\d][\w.-]{0,39}( \w+){0,2}")
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_MEASURE = re.compile(r"[-+$€£]?[0-9][-0-9.,:/ ]*[%€]?")
_PREDICATE = re.compile(r"[a-z_/<].*|[A-Z]+_[A-Z_]+|P\d+")


def is_header(first: Row, others: Sequence[Row]) -> bool:
    """Whether the first row plainly names the columns."""
    if not others or any(cell == row[place] for row in others for place, cell in enumerate(first)):
        return False
    if first[0].startswith("#") and first[0] != "#" and not any(row[0].startswith("#") for row in others):
        return True
    if not _are_names(first, others):
        return False
    if len(first) == 3 and _last_word(first[1]) in ("predicate", "relation", "relationship"):
        return True
    known = sum(is_column_name(cell) and not _is_numbered(cell, others) for cell in first)
    unlike = _unlike_columns(first, others)
    if known >= 2 or (known and any(unlike)) or (len(first) > 2 and all(unlike)):
        return True
    return len(others) >= _MANY_ROWS and all(row[0].isdecimal() and row[-1].isdecimal() for row in others)


def may_be_header(first: Row, others: Sequence[Row]) -> bool:
    """Whether the first row is unlike the others, and the only one with no cell in common with another."""
    uses = Counter(cell for row in others for cell in set(row))
    if not _are_names(first, others) or any(all(uses[cell] == 1 for cell in row) for row in others):
        return False
    # How often a row would have only cells that no other row has.
    chance = prod(
        (1 + sum(uses[row[place]] == 1 for row in others)) / (1 + len(others)) for place in range(len(first))
    )
    is_plain = all(map(str.isalpha, first)) and len({cell[0].isupper() for cell in first}) == 1
    return any(_unlike_columns(first, others)) or (is_plain and chance < _UNLIKELY)


def label_column(header: Row, rows: Sequence[Row]) -> int | None:
    """Which of three columns under an unknown header holds the labels, if names and cells agree on one."""
    counts = [len({row[place] for row in rows}) for place in range(3)]
    named = [place for place, name in enumerate(header) if _last_word(name) in _ROLE_WORDS]
    reads_as_labels = [
        sum(bool(_PREDICATE.fullmatch(row[place])) for row in rows) > len(rows) / 2 for place in range(3)
    ]
    if named == [1]:
        return 1
    place = named[0] if len(named) == 1 else 1
    if counts[place] > min(counts) or any(map(str.isdecimal, (row[place] for row in rows))):
        return None
    if len(named) == 1:
        stands_out = counts.count(counts[place]) == 1 or reads_as_labels == [
            other == place for other in range(3)
        ]
        return place if stands_out else None
    return 1 if not named and reads_as_labels[1] and _last_word(header[1]) not in _COLUMN_WORDS else None


def has_weights(rows: Sequence[Row], is_edge_list: bool) -> bool:
    """Whether three columns are two of nodes and one of numbers. A suffix may say `is_edge_list`."""
    if not all(_NUMBER.fullmatch(row[2]) for row in rows):
        return False
    middle_holds_nodes = bool({row[1] for row in rows} & {row[0] for row in rows})
    are_numbered_triples = all(row[1].isdecimal() and row[2].isdecimal() for row in rows)
    return middle_holds_nodes and (is_edge_list or not are_numbered_triples)


def has_measures(header: Row, rows: Sequence[Row]) -> bool:
    """Whether two columns are things and a number or a date of each, as under `product,price`."""
    return (
        _last_word(header[1]) not in _NODE_WORDS
        and all(_MEASURE.fullmatch(row[1]) for row in rows if row[1])
        and not all(_MEASURE.fullmatch(row[0]) for row in rows)
    )


def has_labels_elsewhere(rows: Sequence[Row]) -> bool:
    """Whether the second of three columns looks like nodes, and another like labels or weights."""
    first, middle, last = ({row[place] for row in rows} for place in range(3))
    for nodes, few in ((first, last), (last, first)):
        if len(middle) > max(2 * len(few), 10) and len(middle & nodes) > len(middle) / 4:
            return True
    if len(rows) < _ENOUGH_ROWS or len(last) > len(rows) / 2 or len(last) >= len(middle):
        return False
    if not all(_PREDICATE.fullmatch(cell) or _NUMBER.fullmatch(cell) for cell in last):
        return False
    are_words = not any(map(_NUMBER.fullmatch, last))
    return len(middle) >= max(3 * len(last), 10) or (are_words and not any(map(_PREDICATE.fullmatch, middle)))


def _are_names(first: Row, others: Sequence[Row]) -> bool:
    cells = {cell for row in others for cell in row}
    return len(set(first)) == len(first) and all(
        _NAME.fullmatch(name) and name not in cells for name in first
    )


def is_column_name(cell: str) -> bool:
    words = split_words(cell.rstrip("0123456789"))
    return bool(words and _COLUMN_WORDS.issuperset(words)) or (
        len(words) == 2 and words[1] in ("id", "name", "code")
    )


def _last_word(name: str) -> str:
    return next(reversed(split_words(name.rstrip("0123456789"))), "")


def _is_numbered(cell: str, others: Sequence[Row]) -> bool:
    """Whether `user1` stands above `user2`."""
    stem = cell.rstrip("0123456789")
    return stem != cell and any(other.startswith(stem) for row in others for other in row)


def _unlike_columns(first: Row, others: Sequence[Row]) -> list[bool]:
    """For each column, whether its cells share a trait that its first one lacks, or the other way round."""
    traits = (r"^[A-Z]", r"\d", r"[:/]")
    return [
        len(others) >= _ENOUGH_ROWS
        and any(
            all(bool(re.search(trait, row[place])) != bool(re.search(trait, cell)) for row in others)
            for trait in traits
        )
        for place, cell in enumerate(first)
    ]
