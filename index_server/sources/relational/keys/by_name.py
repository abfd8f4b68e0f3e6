"""Keys that a column's name proposes, and that its values bear out."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from index_server.sources.relational.copies import Copies
from index_server.sources.relational.keys.by_values import referring_values
from index_server.sources.relational.keys.identity import claim, is_called_own_key, may_be_key
from index_server.sources.relational.keys.names import (
    Likeness,
    Name,
    column_name,
    is_role,
    likeness_to_column,
    likeness_to_table,
    table_words,
)
from index_server.sources.relational.naming import holds_words
from index_server.sources.relational.schema import Column, ForeignKey, Table

LEAST_SHARE = 0.95
"""Of a column's different values, the share that its parent must hold."""
_LEAST_SHARE_FOR_AN_EVIDENT_NAME = 0.5


class _Candidate(NamedTuple):
    likeness: Likeness
    parent: Table
    target: Column


class NamedKeys:
    def __init__(
        self, identities: dict[Table, list[Column]], copies: Copies, warn: Callable[[str], None]
    ) -> None:
        self._identities = identities
        self._copies = copies
        self._warn = warn
        self._targets = {table: self._possible_targets(table) for table in identities}
        self._candidates = cache(self._candidates_anywhere)

    def find(self, table: Table, column: Column) -> ForeignKey | None:
        name = column_name(column.bare_name)
        own = [each for each in self._candidates_in(table, name, is_own=True) if each.target is not column]
        candidates = [*(each for each in self._candidates(name) if each.parent is not table), *own]
        # A column that is named after a table means no other, even where its values do not fit.
        meant = [each for each in candidates if each.likeness == Likeness.TABLE]
        fitting = [
            ((each.likeness, share, *self._preference(table, column, each)), each)
            for each in meant or candidates
            if self._may_refer(table, column, each) and (share := self._fit(table, column, each))
        ]
        if fitting:
            _, best = max(fitting, key=lambda fit: fit[0])
            return ForeignKey([column], best.parent, [best.target])
        for _, parent, target in meant[:1]:
            is_expected = column_name(column.bare_name).says_id and is_called_own_key(parent, target)
            if is_expected and parent is not table and self._copies.sample(column):
                cause = (
                    "too few of its values are there"
                    if self._is_key(parent, target)
                    else "that is not unique"
                )
                self._warn(f"{table.describe([column])} is no key to {parent.describe([target])}: {cause}")
        return None

    def _possible_targets(self, table: Table) -> list[Column]:
        """Whether those that are not declared are unique is asked only once a name points at them."""
        words = table_words(table.bare_name)
        targets = [key[0] for key in (self._identities[table], *table.unique_keys) if len(key) == 1]
        for column in table.columns:
            name = column_name(column.bare_name)
            is_own = claim(table, column) == Likeness.TABLE or name.words in (("name",), ("title",))
            if is_own or (name.says_key and name.stem[: len(words)] == words):
                targets.append(column)
        return list(dict.fromkeys(targets))

    def _candidates_anywhere(self, name: Name) -> list[_Candidate]:
        return [each for parent in self._targets for each in self._candidates_in(parent, name, is_own=False)]

    def _candidates_in(self, parent: Table, name: Name, *, is_own: bool) -> Iterator[_Candidate]:
        words = table_words(parent.bare_name)
        to_table, as_role = likeness_to_table(name, words), is_role(name, words, is_own)
        for target in self._targets[parent]:
            likeness = max(to_table, likeness_to_column(name, column_name(target.bare_name)))
            if as_role and likeness < Likeness.QUALIFIED and [target] == self._identities[parent]:
                likeness = Likeness.ROLE
            if likeness:
                yield _Candidate(likeness, parent, target)

    def _may_refer(self, table: Table, column: Column, candidate: _Candidate) -> bool:
        likeness, parent, target = candidate
        name = column_name(column.bare_name)
        if parent is table:
            is_other_row = likeness == Likeness.ROLE or (likeness == Likeness.QUALIFIED and name.says_key)
            return is_other_row and [target] == self._identities[table]
        if is_called_own_key(table, column):
            return False
        if [column] == self._identities[table] and not self._is_owner(candidate, table, column):
            return False
        if likeness < Likeness.SAME_COLUMN and parent.find([column.name]) not in ([], [target]):
            return False  # It has such a column too, so both refer to some third table.
        if name.says_id or likeness == Likeness.ROLE or holds_words(self._copies.sample(column)):
            return True
        if likeness == Likeness.SAME_COLUMN or column_name(target.bare_name).words == name.words:
            return not name.says_amount
        if name.says_amount or _refers_back(parent, table):
            return False
        return likeness >= Likeness.QUALIFIED or name.says_key

    def _is_owner(self, candidate: _Candidate, table: Table, column: Column) -> bool:
        """Of two tables with one key, the parent is the one that it is named after, or else the larger."""
        likeness, parent, target = candidate
        ours, theirs = claim(table, column), claim(parent, target)
        if likeness < Likeness.QUALIFIED or ours or theirs:
            return likeness >= Likeness.QUALIFIED and theirs > ours
        sizes, order = self._copies.row_counts, list(self._identities)
        return (sizes[parent], order.index(table)) > (sizes[table], order.index(parent))

    def _is_key(self, parent: Table, target: Column) -> bool:
        return [target] in (self._identities[parent], *parent.unique_keys) or may_be_key(target, self._copies)

    def _fit(self, table: Table, column: Column, candidate: _Candidate) -> float:
        """The share of the column's values that the parent holds, or 0 if that is too little."""
        likeness, parent, target = candidate
        if not self._is_key(parent, target):
            return 0
        says_key, is_identity = column_name(column.bare_name).says_key, [target] == self._identities[parent]
        if not self._copies.sample(column):  # It gives no edge and no text, so a wrong guess costs nothing.
            return float(says_key and is_identity and likeness >= Likeness.QUALIFIED)
        is_evident = says_key and is_identity and likeness >= Likeness.SAME_COLUMN
        is_evident &= [column] != self._identities[table]  # Two tables' own ids overlap by chance.
        # A flag of 0 and 1 would fit any ids.
        may_say_none = says_key or len(referring_values(column, self._copies)) > 2
        share = self._copies.share_held([column], [target], may_say_none=may_say_none)
        return share if share >= (_LEAST_SHARE_FOR_AN_EVIDENT_NAME if is_evident else LEAST_SHARE) else 0

    def _preference(self, table: Table, column: Column, candidate: _Candidate) -> tuple[int, ...]:
        _, parent, target = candidate
        return (
            self._copies.catalogues[parent] is self._copies.catalogues[table],
            parent.schema == table.schema,
            likeness_to_column(column_name(column.bare_name), column_name(target.bare_name)),
            claim(parent, target),
            parent is table,
            len(set(table_words(table.bare_name)).intersection(table_words(parent.bare_name))),
            [target] == self._identities[parent],
            self._copies.row_counts[parent],
        )


def _refers_back(parent: Table, table: Table) -> bool:
    """If each member has a `club_id`, then a club's `member` is their number."""
    names = (column_name(column.bare_name) for column in parent.columns)
    return any(name.says_key and name.stem == table_words(table.bare_name) for name in names)
