"""The attributes of each type. A value follows from its entity's number, so none has to be kept."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.synthetic.naming import Naming, word
from benchmarks.synthetic.world import OBJECT_SKEW, World, chances, power_law
from gqbe_common.kernels.arrays import Floats, Int64s

_LAST_DAY = np.datetime64("2025-12-31")
_MEAN_AGE_IN_DAYS = 4_000
_MOST_GROUPS = 2_000
_MOST_VISITS = 1_000_000
_WORDS_OF_A_SLOGAN, _WORDS_OF_A_DESCRIPTION = 3, 9


class Attribute(NamedTuple):
    name: str
    members: range
    share: float
    """Of the members that have a value. The best known have one more often."""
    spell: Callable[[Floats], pa.Array]
    """From chances to values. Numbers and dates rise with their chances."""
    salt: int

    def is_held_by(self, entities: Int64s) -> np.ndarray:
        share = self.share + (1 - self.share) * (1.0 + entities - self.members.start) ** -0.5
        return np.asarray(chances(entities, self.salt // 2) < share)

    def of(self, entities: Int64s) -> pa.Array:
        """The values of entities that have one."""
        return self.spell(chances(entities, self.salt))

    def column(self, entities: Int64s) -> pa.Array:
        """A text for each entity, which is empty if it has no value."""
        is_held = self.is_held_by(entities)
        texts = self.of(entities[is_held]).cast(pa.string())
        return texts.take(pa.array(is_held.cumsum() - 1, mask=~is_held)).fill_null("")


class Attributes(NamedTuple):
    cost: Attribute
    visits: Attribute
    day: Attribute
    group: Attribute
    slogan: Attribute
    description: Attribute


def attributes_by_type(world: World, naming: Naming) -> dict[range, Attributes]:
    by_type = {}
    for number, members in enumerate(world.types):
        group_count = int(4 * (_MOST_GROUPS / 4) ** world.rng.random())
        groups = pa.array(f"{word(group).capitalize()}ck" for group in range(group_count))
        kinds: list[tuple[float, Callable[[Floats], pa.Array]]] = [
            (0.4, _costs),
            (0.1, _visits),
            (0.3, _days),
            (0.4, partial(_groups, groups)),
            (0.02, partial(_texts, naming, _WORDS_OF_A_SLOGAN)),
            (0.01, partial(_texts, naming, _WORDS_OF_A_DESCRIPTION)),
        ]
        names = [*(f"{word(number)}q_{field}" for field in Attributes._fields[:-1]), "description"]
        by_type[members] = Attributes._make(
            Attribute(name, members, share, spell, int(world.rng.integers(2**63)))
            for name, (share, spell) in zip(names, kinds, strict=True)
        )
    return by_type


def _costs(uniform: Floats) -> pa.Array:
    """Log-logistic, with two decimals: most lie near 50, and a few are thousands of times that."""
    return pa.array(np.round(1 + 50 * (uniform / (1 - uniform)) ** 0.6, 2))


def _visits(uniform: Floats) -> pa.Array:
    return pa.array(np.minimum(1 / (1 - uniform), _MOST_VISITS).astype(np.int64))


def _days(uniform: Floats) -> pa.Array:
    """Recent days are the commonest."""
    return pa.array(_LAST_DAY + (_MEAN_AGE_IN_DAYS * np.log(uniform + 1e-9)).astype("timedelta64[D]"))


def _groups(groups: pa.Array, uniform: Floats) -> pa.Array:
    return groups.take(power_law(uniform, len(groups), OBJECT_SKEW))


def _texts(naming: Naming, word_count: int, uniform: Floats) -> pa.Array:
    seeds = (uniform * 2**53).astype(np.int64)
    words = (naming.common_words(chances(seeds, place)) for place in range(word_count))
    return pc.ascii_lower(pc.binary_join_element_wise(*words, " "))
