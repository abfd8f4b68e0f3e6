"""The core of a query: a tree of steps over variables. Its matches are the candidates for rows."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from gqbe_common.graph import GraphInfo
from gqbe_common.kernels.arrays import Int64s
from gqbe_common.kernels.compiling import kernel

ENTITY = -1
"""In place of a label, for a variable that stands for entities."""


class Hop(NamedTuple):
    """A step between two variables."""

    source: int
    step: int
    target: int

    def backwards(self) -> "Hop":
        return Hop(self.target, self.step ^ 1, self.source)


Path = tuple[Hop, ...]


class Core:
    """The first variables are the columns. Paths may share hops, and one column alone needs no path."""

    def __init__(
        self,
        info: GraphInfo,
        columns: int,
        paths: Sequence[Path],
        optional: Collection[int] = (),
        is_format_1: bool = False,
    ) -> None:
        self._info = info
        self.optional = frozenset(optional)
        """The variables that a match may lack. So it may all those beyond them."""
        self.is_format_1 = is_format_1
        """It has a graph pattern's meaning: all of its entities differ, and a total counts every match."""
        self.columns = columns
        self.paths = tuple(paths)
        self.width = max(
            [columns, *[max(source, target) + 1 for path in paths for source, _, target in path]]
        )
        self.hops_from: list[list[Hop]] = [[] for _ in range(self.width)]
        self.labels = [ENTITY] * self.width
        """For each variable, the label whose values it stands for, or `ENTITY`."""
        for path in paths:
            for hop in path:
                if hop not in self.hops_from[hop.source]:
                    self.hops_from[hop.source].append(hop)
                    self.hops_from[hop.target].append(hop.backwards())
                    if info.leads_to_value(hop.step & -2):
                        self.labels[hop.source if hop.step & 1 else hop.target] = hop.step >> 1

        self.entry_steps = [
            min([step for _, step, end in hops if end not in optional], key=info.step_keys.item, default=None)
            for hops in self.hops_from
        ]
        """For each variable, the rarest step that its nodes must have."""
        self.populations = [
            info.entity_count if step is None else int(info.step_keys[step]) for step in self.entry_steps
        ]
        self.variables = [variable for variable, hops in enumerate(self.hops_from) if hops] or [0]
        """All but the columns that show more of another column's variable."""
        shown = [variable for variable in self.variables if variable < columns]
        self.anchor = max(shown or self.variables, key=self.populations.__getitem__)
        """The column with the fewest rows to a node. Scans follow it, and so it breaks ties first."""
        self.size = self._estimate_size(info) if paths else float(info.entity_count)

    @cached_property
    def types(self) -> list[str]:
        """For each variable, the type of all its entities. Empty if there is none."""
        step_types = self._info.step_types
        return [next(filter(None, [step_types[hop.step] for hop in hops]), "") for hops in self.hops_from]

    @cached_property
    def apart(self) -> list[tuple[int, int]]:
        """The pairs of variables whose entities differ: the ends of a path that goes out and back alike."""
        pairs = combinations([each for each in self.variables if self.labels[each] == ENTITY], 2)
        if self.is_format_1:
            return list(pairs)
        if all(len({hop.step for hop in hops}) == len(hops) for hops in self.hops_from):
            return []
        routes = ((pair, [hop.step for hop in self.route(*pair)]) for pair in pairs)
        return [pair for pair, steps in routes if steps == [step ^ 1 for step in reversed(steps)]]

    def with_optional(self, variables: Collection[int]) -> "Core":
        return self if variables == self.optional else Core(self._info, self.columns, self.paths, variables)

    def is_to_one(self, hop: Hop) -> bool:
        """A step back is not, since newer data may give it more ends."""
        info = self._info
        return not hop.step & 1 and info.label_edges.item(hop.step >> 1) == info.step_keys.item(hop.step)

    def determined_by(self, variables: Collection[int]) -> set[int]:
        """Those at which two matches agree if they agree at these."""
        known = list(variables)
        for source in known:
            known += [
                hop.target
                for hop in self.hops_from[source]
                if hop.target not in known and self.is_to_one(hop)
            ]
        return set(known)

    def levels(self, variable: int) -> list[list[Hop]]:
        """The hops that lead away from a variable, by their distance from it."""
        levels, reached = [], {variable}
        level = self.hops_from[variable]
        while level:
            levels.append(level)
            reached.update([hop.target for hop in level])
            level = [
                hop for last in level for hop in self.hops_from[last.target] if hop.target not in reached
            ]
        return levels

    def route(self, source: int, target: int) -> Path:
        arrivals = {hop.target: hop for level in self.levels(source) for hop in level}
        hops: Path = ()
        while target != source:
            hops, target = (arrivals[target], *hops), arrivals[target].source
        return hops

    def owner(self, variable: int) -> int:
        """The entity variable that has this value, or the variable itself."""
        return variable if self.labels[variable] == ENTITY else self.hops_from[variable][0].target

    def rows_per_node(self, variable: int) -> float:
        return max(1.0, self.size / max(1, self.populations[variable]))

    def _estimate_size(self, info: GraphInfo) -> float:
        first, *others = (hop for level in self.levels(self.anchor) for hop in level)
        size = float(info.label_edges[first.step >> 1])
        known = {first.source: first.step, first.target: first.step ^ 1}
        for hop in others:
            size *= onward_fanout(
                info.label_edges, info.step_keys, info.step_pairs, known[hop.source], hop.step
            )
            known[hop.target] = hop.step ^ 1
        return size


def label_after(info: GraphInfo, step: int) -> int:
    """The label of the values that a step leads to, or `ENTITY`."""
    return step >> 1 if info.leads_to_value(step) else ENTITY


def fanout(info: GraphInfo, step: int) -> float:
    """How many neighbours by a step its keys have, on average."""
    return int(info.label_edges[step >> 1]) / max(1, int(info.step_keys[step]))


@kernel
def onward_fanout(label_edges: Int64s, step_keys: Int64s, step_pairs: Int64s, known: int, step: int) -> float:
    """How many neighbours by `step` a node has, on average over the edges that leave it by `known`.

    This is the textbook estimate, raised by the lesser skew of the two steps, as hubs tend to be hubs of
    both. It is exact when the steps are the same.
    """
    known_skew = step_pairs[known] / label_edges[known >> 1] * step_keys[known] / label_edges[known >> 1]
    skew = step_pairs[step] / label_edges[step >> 1] * step_keys[step] / label_edges[step >> 1]
    return float(label_edges[step >> 1] / max(step_keys[known], step_keys[step]) * min(known_skew, skew))
