"""Notes how a database holds each column's cells, and what the index does not keep of them."""

import re
from typing import Any

from gqbe_common.origins import CellsOrigin, Origins
from gqbe_common.values import WALL_CLOCK
from index_server.sources.relational.copies import Copies
from index_server.sources.relational.schema import Column, ForeignKey, Table

_MOST_PADDED = 64
_LONGEST_PADDED = 200
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_INTEGER = r"0|-?[1-9][0-9]{0,14}"
_TEXT_FORMS = {"integer": _INTEGER, "day": _DAY, "second": _DAY + r" [0-9]{2}:[0-9]{2}:[0-9]{2}"}
_NUMBER_FORMS = {"integer": r"-?[0-9]+", "real": r".*[.e].*", "both": r"-?[0-9]+|.*\.[0-9]*[1-9]"}
"""Python spells SQLite's floats with a point, even the whole ones."""
_MAY_BE_RESPELT = re.compile(r"(?i)[-+.0-9e]+|true|false")


def dangling_columns(table: Table, copies: Copies, origins: Origins) -> list[Column]:
    """Those of foreign keys with a value that no parent has, so that their edges do not give them whole."""

    def gives(key: ForeignKey, column: Column) -> bool:
        if len(key.columns) == 1 and origins.references[key.label(table)].is_intact:
            return True
        exact = copies.matches(key.columns, key.parent_columns, exactly=True)
        orphans = f"{copies.table(table)} ANTI JOIN {copies.table(key.parent, 'parent')} ON {exact}"
        return not copies.ask(f"SELECT 1 FROM {orphans} WHERE {copies.text(column)} <> '' LIMIT 1")

    own, narrowest_first = table.own_columns(), sorted(table.foreign_keys, key=lambda key: len(key.columns))
    return [
        column
        for column in table.columns
        if table.is_reference(column) and column not in own and not column.is_hidden
        if not any(gives(key, column) for key in narrowest_first if column in key.columns)
    ]


def describe_cells(table: Table, column: Column, copies: Copies, dialect: str) -> CellsOrigin:
    cell, text, sample = copies.cell(column), copies.text(column), copies.sample(column)

    def total(expression: str) -> Any:
        return copies.ask(f"SELECT {expression} FROM {copies.table(table)}")[0][0]

    def form(patterns: dict[str, str], sample: list[str]) -> str:
        likely = (name for name, each in patterns.items() if all(re.fullmatch(each, v) for v in sample[:20]))
        fits = "bool_and(regexp_full_match({}, '{}')) FILTER ({} IS NOT NULL) IS NOT false"
        return next((name for name in likely if total(fits.format(cell, patterns[name], text))), "")

    if column.storage not in ("text", "mixed"):
        is_typed_by_value = dialect == "sqlite" and column.storage == "number"
        return CellsOrigin(
            column.storage, column.affinity, form(_NUMBER_FORMS, []) if is_typed_by_value else ""
        )
    is_padded = f"{cell} <> coalesce({text}, '')"
    has_blanks, has_nulls, longest_padded, padded, has_offsets = total(
        f"""(bool_or({text} IS NULL AND {cell} IS NOT NULL), bool_or({cell} IS NULL),
        max(length({cell})) FILTER ({is_padded}),
        min(DISTINCT left({cell}, {_LONGEST_PADDED}), {_MOST_PADDED + 1}) FILTER ({is_padded}),
        bool_or(regexp_matches({cell}, '^{WALL_CLOCK} ?[-+](0[1-9]|1|00:?[1-9])')))"""
    )
    padded, shape = sorted(padded or ()), form(_TEXT_FORMS, sample)
    is_listed = len(padded) <= _MOST_PADDED and (longest_padded or 0) <= _LONGEST_PADDED
    value = f"coalesce(try_cast({text} AS DOUBLE)::VARCHAR, lower({text}))"
    return CellsOrigin(
        column.storage,
        column.affinity,
        "zoned" if has_offsets else shape,
        has_blanks=bool(has_blanks),
        has_nulls=bool(has_nulls),
        padded=padded if is_listed else None,
        has_twins=bool(padded)
        and total(f"count(DISTINCT {cell}) > count(DISTINCT {text}) + {bool(has_blanks):d}"),
        has_respellings=not shape
        and any(map(_MAY_BE_RESPELT.fullmatch, sample))
        and total(f"count(DISTINCT {text}) > count(DISTINCT {value})"),
        ignores=[str(flag.name).lower() for flag in column.ignores],
    )
