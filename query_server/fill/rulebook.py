"""Which rules a table needs, and which of them fills each gap of a row."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from query_server.cluster.reader import GraphReader
from query_server.fill.contexts import find_contexts
from query_server.fill.examples import Examples
from query_server.fill.field_rule import learn_field_rules
from query_server.fill.learn import Learner, PathRule
from query_server.fill.query_rule import QueryRule
from query_server.fill.rule import Rule
from query_server.infer.paths import LONGEST_PATH, Paths
from query_server.query.core import ENTITY, fanout

_MOST_SOURCES = 6
"""Of a row's full columns, and of its empty ones."""
_FAR_SOURCES = 2
"""For long paths and for totals."""

_ONE_CHOICE = 1.25
_FEW_CHOICES = 4
_LOG_CHAIN = -1.5
"""What it costs to fill a cell from one that is itself still to be filled."""
_LOG_SETTLED = -5.0
"""A rule that is likelier than this ends the search for longer paths."""


class Gaps(NamedTuple):
    """The columns in which a row has cells, and those that are still to be filled."""

    full: frozenset[int]
    empty: frozenset[int]


class Rulebook:
    def __init__(
        self, reader: GraphReader, examples: Examples, gaps: Collection[Gaps], ignored: Collection[int]
    ) -> None:
        self._reader, self._examples, self._gaps = reader, examples, gaps
        self._learner = Learner(reader, examples, ignored)
        self._table = self._learner.table(range(len(examples.rows[0])))
        self._readable = set(self._table.readable)
        self._sources = sorted(self._table.readable, key=self._vagueness)
        self._pairs = self._needed_pairs()
        self._rules: dict[int, dict[int, Rule]] = defaultdict(dict)
        """By target, and then by source."""
        self._lacking_contexts: dict[Rule, PathRule] = {}
        self._add(reader.run(learn_field_rules(reader.info, examples, self._pairs, ignored)))
        rounds = self._table.path_rounds(links=True)
        if self._unsettled() & self._readable:
            self._add_path_rules(next(rounds))
        self._learn_totals()
        if len(self._readable) > 1 and (columns := self._unsettled() & self._readable):
            self._learn_long_paths(columns, rounds)

    def next_rules(self, gaps: Gaps) -> list[Rule]:
        """The rules that start from a row's cells. A gap waits where a cell still to come will say more."""
        rules = [rule for rule in self._plan(gaps) if rule.source in gaps.full]
        # Two choices that are made at once might not belong together.
        choosing = [rule for rule in rules if rule.evidence.choices > _ONE_CHOICE]
        rules = [rule for rule in rules if rule not in choosing[1:]]
        for rule in rules:
            if learnt := self._lacking_contexts.pop(rule, None):
                learnt.rule.contexts = find_contexts(self._learner, learnt, self._sources[:_MOST_SOURCES])
        return rules

    def _plan(self, gaps: Gaps) -> list[Rule]:
        """Prim's algorithm: again and again, the best rule from a cell that is known to one that is not."""

        def merit(rule: Rule) -> float:
            return rule.evidence.log_odds + _LOG_CHAIN * (rule.source not in gaps.full)

        usable = (rule for target in gaps.empty for rule in self._rules[target].values())
        rules, known, plan = sorted(usable, key=lambda rule: -merit(rule)), set(gaps.full), []
        while rule := next(
            (each for each in rules if each.source in known and each.target not in known), None
        ):
            plan.append(rule)
            known.add(rule.target)
        return plan

    def _vagueness(self, column: int) -> float:
        """How many entities share a cell, on average. A name counts as less than any value."""
        labels = self._table.labels[column]
        return 0 if ENTITY in labels else min(fanout(self._reader.info, 2 * each + 1) for each in labels)

    def _needed_pairs(self) -> list[tuple[int, int]]:
        targets: dict[int, set[int]] = defaultdict(set)
        for gaps in self._gaps:
            for columns in gaps:
                for source in islice((each for each in self._sources if each in columns), _MOST_SOURCES):
                    targets[source] |= gaps.empty - {source}
        return [(source, target) for source in self._sources for target in sorted(targets[source])]

    def _learn_long_paths(self, columns: set[int], rounds: Iterator[Paths | None]) -> None:
        """Those between many columns are too many to list, so a new search has only the few that matter."""
        table = self._table
        columns.update([each for each in self._sources if each not in columns][:_FAR_SOURCES])
        if columns != self._readable:
            table = self._learner.table(columns)
            rounds = islice(table.path_rounds(links=True), 1, None)
        while not self._reader.out_of_time() and (paths := next(rounds, None)) and table.search:
            self._add_path_rules(paths)
            is_far = table.search.is_thorough or table.search.length == LONGEST_PATH
            if not self._unsettled(-math.inf) & self._readable or (is_far and any(self._rules.values())):
                return
            # Where even the paths that all examples have are too vague, those behind hubs would be as well.
            if is_far and all(
                self._is_joined(paths, target) for target in self._unsettled(-math.inf) & self._readable
            ):
                return

    def _is_joined(self, paths: Paths, target: int) -> bool:
        sources = [source for source, other in self._pairs if other == target]
        likeliest = next(paths.likeliest_first(sources, [target]), None) if sources else None
        return likeliest is not None and likeliest.support == len(self._examples.known(target))

    def _add_path_rules(self, paths: Paths | None) -> None:
        for source, target in self._pairs:
            if not paths or self._reader.out_of_time():
                return
            if target in self._readable and (learnt := self._learner.path_rule(paths, source, target)):
                # The new search has weighed the shorter paths too.
                if self._rules[target].get(source) in self._lacking_contexts:
                    del self._rules[target][source]
                self._add([learnt.rule])
                self._lacking_contexts[learnt.rule] = learnt

    def _learn_totals(self) -> None:
        """For columns of numbers, unless an attribute near at hand gives them."""
        for target in sorted(self._unsettled(-1.0)):
            numbers = sum(bool(row[target].spans) for row in self._examples.rows)
            if 2 * numbers < max(1, len(self._examples.having(target))):
                continue
            for pair in [pair for pair in self._pairs if pair[1] == target][:_FAR_SOURCES]:
                is_explained = any(self._is_beyond_chance(rule) for rule in self._rules[target].values())
                if not is_explained and not self._reader.out_of_time():
                    self._add([self._learner.total_rule(*pair)])

    def _is_beyond_chance(self, rule: Rule) -> bool:
        """Small numbers agree by chance, so it takes three of them, or two long ones with no other choice."""
        fitting, odd, _, choices = rule.evidence
        cells = [self._examples.rows[each][rule.target].text for each in fitting]
        if len(cells) == 2 and all(sum(map(str.isdigit, cell.strip("0."))) > 2 for cell in cells):
            return not odd and choices <= _ONE_CHOICE
        return len(cells) > 2 and not odd and choices < _FEW_CHOICES

    def _unsettled(self, log_odds: float = _LOG_SETTLED) -> set[int]:
        """The columns that have no rule which is so likely, or that some row's cells do not lead to."""
        unsettled: set[int] = set()
        for gaps in self._gaps:
            unsettled |= gaps.empty - {rule.target for rule in self._plan(gaps)}
        targets = {target for _, target in self._pairs}
        return unsettled | {
            each
            for each in targets
            if not any(_is_settled(rule, log_odds) for rule in self._rules[each].values())
        }

    def _add(self, rules: Iterable[Rule | None]) -> None:
        for rule in filter(None, rules):
            known = self._rules[rule.target].get(rule.source)
            if not known or rule.evidence.log_odds > known.evidence.log_odds:
                self._rules[rule.target][rule.source] = rule


def _is_settled(rule: Rule, log_odds: float) -> bool:
    """Nothing longer beats a single step that every example has."""
    is_direct = not isinstance(rule, QueryRule) or rule.query.core.width == 2
    return rule.evidence.log_odds > log_odds or (is_direct and not rule.evidence.odd - {0})
