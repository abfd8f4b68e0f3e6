"""Keys for which the evidence is too weak to add them, so that the user is asked."""

from collections.abc import Iterator

from index_server.sources.relational.copies import Copies
from index_server.sources.relational.keys.by_values import CODE, WHOLE_NUMBER, own_keys, referring_values
from index_server.sources.relational.keys.identity import is_called_own_key
from index_server.sources.relational.keys.names import column_name, is_role, likeness_to_table, table_words
from index_server.sources.relational.schema import Column, ForeignKey, Table

_VALUES_TRIED = 50
_LEAST_HELD = 0.8
_LEAST_HELD_FOR_A_NAME = 0.5
_LEAST_COVERED = 0.8
_LEAST_NUMBERS = 3


def likely_keys(
    free: list[tuple[Table, Column]],
    identities: dict[Table, list[Column]],
    referenced: set[Table],
    copies: Copies,
) -> Iterator[tuple[Table, ForeignKey]]:
    """For each column, the likeliest of the tables that hold its values. One that nothing refers to leads."""
    tried = {
        (table, column): values[:_VALUES_TRIED]
        for table, column in free
        if [column] != identities[table]
        and not is_called_own_key(table, column)
        and not column_name(column.bare_name).says_amount
        and (values := referring_values(column, copies))
        and (all(map(WHOLE_NUMBER.fullmatch, values)) or all(map(CODE.match, values)))
    }
    asked = sorted({value for values in tried.values() for value in values})
    parents = {
        parent: (key, copies.held(key, asked)) for parent, key in own_keys(identities).items() if asked
    }
    for (table, column), values in tried.items():
        name, count = column_name(column.bare_name), len(referring_values(column, copies))
        is_code = not all(map(WHOLE_NUMBER.fullmatch, values))
        ranked = []
        for parent, (target, held) in parents.items():
            likeness = likeness_to_table(name, table_words(parent.bare_name))
            share, covered = (
                len(held.intersection(values)) / len(values),
                count / max(copies.row_counts[parent], 1),
            )
            is_lonely = parent not in referenced and parent is not table
            # Small numbers fit any ids, so they must be called ids or use nearly all of an unused table's.
            fills_it = is_lonely and count >= _LEAST_NUMBERS and covered >= _LEAST_COVERED and share == 1
            is_copy = copies.is_unique(column) and not (is_code and parent is not table)
            is_hinted = (is_code and count > 1) or likeness or (name.says_id and is_lonely) or fills_it
            is_hinted = is_hinted or (parent is table and is_role(name, ("user",), is_own_table=True))
            if is_hinted and not is_copy and share >= (_LEAST_HELD_FOR_A_NAME if likeness else _LEAST_HELD):
                ranked.append(((likeness, is_lonely, share, covered), ForeignKey([column], parent, [target])))
        if ranked:
            yield table, max(ranked, key=lambda each: each[0])[1]
