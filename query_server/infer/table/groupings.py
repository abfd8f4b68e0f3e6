"""Walks outward from the examples' groups, and notes each total that gives their cells."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gqbe.results import Shows
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import Flags, Floats, Int32s, Int64s, join_fields, sum_by, take_lists
from gqbe_common.kernels.hash_table import group_rows, number_keys
from gqbe_common.probes.adjacency import Neighbourhood
from gqbe_common.probes.values import ReadCodes
from gqbe_common.values import ValueType
from query_server.cluster.following import follow
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.execute.match.rows import Rows, group_by
from query_server.infer.readings import Cell
from query_server.infer.shapes import LOG_HOP_PRIOR, Shape, ShapeFinder
from query_server.infer.table.candidates import locate, matches_of
from query_server.infer.table.path_priors import is_key
from query_server.query.core import ENTITY, fanout, label_after
from query_server.query.model import Column, Numbers, Query

_PRIORS: dict[Shows, float] = {
    "count": 0.4,
    "distinct_count": 0.04,
    "sum": 0.13,
    "mean": 0.1,
    "least": 0.04,
    "greatest": 0.06,
}
_LOG_OF_A_KEY = math.log(0.02)
"""Nobody adds up ids."""
_LOG_OF_ONE_ROW = math.log(0.05)
"""A total over one row, or the mean of equal values, in every example is more likely the plain value."""
_MOST_GROUPS_OF_A_ROW = 8
_ANY_STEPS = 3
_FEW_SOURCES = 8_192
_LOOKED_AT = 128
_UNLIKELY, _MOST_UNLIKELY_ENDS = 3, 75_000
_FAR_OFF = 0.6
"""As a share of their sum. So two numbers may differ by a factor of four."""


class Total(NamedTuple):
    """A total of the nodes that some steps lead to from a variable of a tree."""

    variable: int
    steps: Numbers
    shows: Shows
    log_prior: float
    examples: frozenset[int]
    """Those whose cells it gives."""


class Grouping:
    """The search for the totals in some columns, by the groups that a shape of the other columns makes."""

    def __init__(
        self, reader: GraphReader, finder: ShapeFinder, keyed: Shape, columns: Sequence[int]
    ) -> None:
        self.keyed, self.columns = keyed, columns
        self.totals: list[list[Total]] = [[] for _ in columns]
        self.near_misses: list[Total] = []
        """For a lone column: totals that a condition on their rows might bring to its cells."""
        self.lacked_room = False
        self._reader, self._finder = reader, finder
        self._examples: list[int] = []
        """For each group."""
        self._paths: list[tuple[int, Numbers]] = []
        """A variable of the tree, and steps from there."""
        self._ends: Int32s = np.empty((0, 3), np.int32)
        """Rows of a path, a group, and a node that the path leads to from the group."""
        self._multiples: Floats = np.empty(0)
        """How many matches lead to each of those."""

    def start(self) -> Rounds[None]:
        """Finds the examples' groups, and the entities at the shape's own variables."""
        finder, keyed = self._finder, self.keyed
        shown = [
            Column(i, "count") if i in self.columns else each for i, each in enumerate(keyed.query.columns)
        ]
        query = Query(keyed.query.core, tuple(shown))
        matches = yield from matches_of(self._reader, query, finder.rows)
        firsts, groups = group_by(matches, query.key_variables())
        _, variables = keyed.tree.to_core(self._reader.info, finder.width)
        parts = [self._ends]
        for example, row in enumerate(finder.rows):
            for group in locate(query, Rows(matches[firsts], {}), row, with_totals=False)[
                :_MOST_GROUPS_OF_A_ROW
            ]:
                nodes = matches[groups == group][:, variables]
                part = np.broadcast_arrays(np.arange(len(variables)), len(self._examples), nodes)
                parts.append(np.stack(part, axis=2, dtype=np.int32).reshape(-1, 3))
                self._examples.append(example)
        if len(set(self._examples)) >= finder.least:
            ends = np.concatenate(parts)
            self._reach([(each, ()) for each in range(len(variables))], ends, np.ones(len(ends)))
            self._multiples[:] = 1  # Each record counts once, however many ways join it to the keys.
            self._note_totals(np.empty(0))

    def step_on(self, usable_steps: Flags, values_only: bool, room: int) -> Rounds[None]:
        """Takes every step from the entities that were reached, as far as there is room for the ends."""
        info = self._reader.info
        is_entity = self._ends[:, 2] < info.entity_count
        self._ends, self._multiples = self._ends[is_entity], self._multiples[is_entity]
        if not len(self._ends):
            return
        usable = usable_steps.copy()
        usable[0 if values_only else info.steps_through(Kind.LINK) : info.steps_through(Kind.TYPE)] = False
        if len(self._ends) > _FEW_SOURCES or not (yield from self._take_all_steps(usable, room)):
            yield from self._take_likely_steps(usable, room)
        if len(self._ends):
            self._note_totals((yield from ask(ReadCodes(self._ends[:, 2].copy()))).codes)

    def _goes_on(self, path: int, step: int) -> bool:
        """A path never turns back, nor follows the tree. A fourth step must lead to many, as those before."""
        variable, steps = self._paths[path]
        if not steps:
            return not any(hop[:2] == (variable, step) for hop in self.keyed.tree.hops)
        is_far = len(steps) >= _ANY_STEPS and not self._reader.info.leads_to_value(step)
        return step != steps[-1] ^ 1 and (not is_far or all(each & 1 for each in (*steps, step)))

    def _longer(self, path: int, step: int) -> tuple[int, Numbers]:
        variable, steps = self._paths[path]
        return variable, (*steps, step)

    def _take_all_steps(self, usable: Flags, room: int) -> Rounds[bool]:
        """In one round. It takes none if some entity has more neighbours than its share of the room."""
        limit, step_end = max(1, room // len(self._ends)), self._reader.info.steps_through(Kind.VALUE)
        (starts, run_steps), (_, counts), (_, reached) = yield from ask(
            Neighbourhood(self._ends[:, 2].copy(), step_end, limit)
        )
        # A run is the neighbours of one node by one step.
        origins = np.arange(len(self._ends)).repeat(np.diff(starts))
        keys, numbers = number_keys(self._ends[origins, 0].astype(np.int64) << 32 | run_steps)
        pairs = [(key >> 32, key & 0xFFFFFFFF) for key in keys.tolist()]
        is_wanted = np.array([usable[pair[1]] and self._goes_on(*pair) for pair in pairs], np.bool_)[numbers]
        if counts[is_wanted].max(initial=0) > limit:
            return False
        runs = np.arange(len(counts)).repeat(np.minimum(counts, limit))
        kept = np.flatnonzero(is_wanted[runs])
        runs = runs[kept]
        ends = np.stack((numbers[runs], self._ends[origins[runs], 1], reached[kept]), axis=1)
        self._reach([self._longer(*pair) for pair in pairs], ends, self._multiples[origins[runs]])
        return True

    def _take_likely_steps(self, usable: Flags, room: int) -> Rounds[None]:
        """From many entities: the steps that a few of them have, the most promising first."""
        info, paths = self._reader.info, self._ends[:, 0]
        sources = {
            path: np.flatnonzero(paths == path) for path in np.flatnonzero(np.bincount(paths)).tolist()
        }
        few = np.concatenate([own[:: len(own) // _LOOKED_AT + 1] for own in sources.values()])
        (starts, steps), _, _ = yield from ask(
            Neighbourhood(self._ends[few, 2], info.steps_through(Kind.VALUE), 0)
        )
        pairs = sorted(set(zip(paths[few].repeat(np.diff(starts)).tolist(), steps.tolist(), strict=True)))
        options = sorted(
            (promise, len(sources[path]) * fanout(info, step), path, step)
            for path, step in pairs
            if usable[step] and self._goes_on(path, step)
            if (promise := self._promise(sources[path], step)) is not None
        )
        longer, parts = list[tuple[int, Numbers]](), [(self._ends[:0], self._multiples[:0])]
        for promise, size, path, step in options:
            if self._reader.out_of_time():
                break
            if size > (room if promise < _UNLIKELY else min(room, _MOST_UNLIKELY_ENDS)):
                self.lacked_room |= promise < _UNLIKELY
                continue
            nodes, places = number_keys(self._ends[sources[path], 2])
            lists, is_whole = yield from follow(info, nodes, step, room)
            if is_whole:
                firsts, reached = take_lists(*lists, places.astype(np.int64))
                origins = sources[path].repeat(np.diff(firsts))
                ends = np.column_stack(
                    (np.full(len(origins), len(longer), np.int32), self._ends[origins, 1], reached)
                )
                parts.append((ends, self._multiples[origins]))
                longer.append(self._longer(path, step))
                room -= len(ends)
        self._reach(longer, *join_fields(parts))

    def _promise(self, sources: Int64s, step: int) -> int | None:
        """The lower the better. An attribute's mean tells about how large its totals are."""
        info, label = self._reader.info, step >> 1
        if not info.leads_to_value(step):
            return 1 if step & 1 else 2
        if info.value_types[label] not in (ValueType.NUMBER, ValueType.DATE):
            cells = [row[column] for row in self._finder.rows for column in self.columns]
            may_count = any(span.low <= info.step_keys[step ^ 1] for cell in cells for span in cell.spans)
            return _UNLIKELY if may_count else None
        counts = sum_by(self._ends[sources, 1], self._multiples[sources], len(self._examples))
        mean, is_number = info.value_means[label], info.value_types[label] == ValueType.NUMBER
        for column in self.columns:
            cells = [self._finder.rows[example][column] for example in self._examples]
            numbers = np.array([cell.spans[0].low if cell.spans else np.nan for cell in cells])
            fitting = [sum(label in cell.values for cell in cells)]
            for expected in (mean * counts, mean) if is_number else ():
                fitting.append(int((abs(numbers - expected) <= _FAR_OFF * abs(numbers + expected)).sum()))
            if max(fitting) >= self._finder.least:
                return 0
        return _UNLIKELY

    def _reach(self, paths: list[tuple[int, Numbers]], ends: Int32s, multiples: Floats) -> None:
        firsts, groups = group_rows(ends, 3)
        self._paths, self._ends, self._multiples = paths, ends[firsts], sum_by(groups, multiples, len(firsts))

    def _note_totals(self, codes: Floats) -> None:
        info = self._reader.info
        labels = np.array([label_after(info, steps[-1]) if steps else ENTITY for _, steps in self._paths])
        is_single = sum_by(self._ends[:, 0], self._multiples, len(labels)) <= len(self._examples)
        is_alike = np.bincount(self._ends[:, 0], minlength=len(labels)) <= len(self._examples)
        for shows, totals in self._take_totals(info, labels, codes).items():
            is_plain = is_alike if shows in ("mean", "least", "greatest") else is_single
            for found, column in zip(self.totals, self.columns, strict=True):
                cells = [self._finder.rows[example][column] for example in self._examples]
                fits, may_fit = _compare(shows, totals, cells)
                found += self._giving(shows, labels, fits, is_plain)
                if len(self.columns) == 1 and shows in ("count", "sum"):
                    self.near_misses += self._giving(
                        shows, labels, may_fit & ~fits.all(axis=1, keepdims=True), is_single
                    )

    def _take_totals(self, info: GraphInfo, labels: Int32s, codes: Floats) -> dict[Shows, Floats]:
        """Each a matrix of paths by groups. A least or a greatest value is its node."""
        paths, groups, nodes = self._ends.T
        slots, shape = paths * len(self._examples) + groups, (len(self._paths), len(self._examples))

        def add_up(numbers: Floats) -> Floats:
            return sum_by(slots, numbers, shape[0] * shape[1]).reshape(shape)

        totals: dict[Shows, Floats] = {
            "count": np.where((labels == ENTITY)[:, None], add_up(self._multiples), np.nan),
            "distinct_count": add_up(np.ones(len(slots))),
        }
        if len(codes):
            is_typed = (nodes < info.typed_ends[labels[paths]]) & (nodes >= info.entity_count)
            counts = add_up(self._multiples * is_typed)
            is_number = (counts > 0) & (info.value_types[labels] == ValueType.NUMBER)[:, None]
            totals["sum"] = np.where(
                is_number, add_up(np.where(is_typed, codes, 0) * self._multiples), np.nan
            )
            totals["mean"] = totals["sum"] / np.maximum(counts, 1)
            totals["least"], totals["greatest"] = np.full(shape, np.nan), np.full(shape, np.nan)
            np.fmin.at(totals["least"].ravel(), slots[is_typed], nodes[is_typed].astype(np.float64))
            np.fmax.at(totals["greatest"].ravel(), slots[is_typed], nodes[is_typed].astype(np.float64))
        return totals

    def _giving(self, shows: Shows, labels: Int32s, fits: Flags, is_single: Flags) -> Iterator[Total]:
        info = self._reader.info
        for path in (fits.sum(axis=1) >= self._finder.least).nonzero()[0].tolist():
            examples = frozenset(self._examples[group] for group in np.flatnonzero(fits[path]).tolist())
            (variable, steps), label = self._paths[path], int(labels[path])
            log_prior = math.log(_PRIORS[shows]) + LOG_HOP_PRIOR * (len(steps) - (label != ENTITY))
            if label != ENTITY and is_key(info.label_names[label]):
                log_prior += _LOG_OF_A_KEY
            if is_single[path] and shows != "count":
                log_prior += _LOG_OF_ONE_ROW
            # A count that ends in a step to one is the count of where that step starts.
            is_repeat = shows == "count" and steps and fanout(info, steps[-1]) == 1
            if len(examples) >= self._finder.least and not is_repeat:
                yield Total(variable, steps, shows, log_prior, examples)


def _compare(shows: Shows, totals: Floats, cells: Sequence[Cell]) -> tuple[Flags, Flags]:
    """Which totals are their groups' cells, and which could be if they were taken over fewer rows."""
    if shows in ("least", "greatest"):
        meant = [[node for label in cell.values for node in cell.nodes(label)] for cell in cells]
        fits = np.stack([(totals[:, [group]] == own).any(axis=1) for group, own in enumerate(meant)], axis=1)
        return fits, np.zeros_like(fits)
    lows, highs = np.array([spans[0][2:] if (spans := cell.spans) else (np.nan, np.nan) for cell in cells]).T
    fits = (lows <= totals) & (totals < highs)
    is_nothing = np.isnan(totals) if shows in ("sum", "mean") else totals == 0
    fits &= ~is_nothing
    if shows != "mean":
        # Having nothing gives a 0, but it takes another example to say of what.
        fits |= is_nothing & (lows <= 0) & (highs > 0) & fits.any(axis=1, keepdims=True)
    return fits, (lows <= totals) & (lows > 0)
