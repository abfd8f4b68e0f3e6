"""Ids, and names made of words whose frequencies follow a power law."""

import math
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.synthetic.world import TYPE_LABEL, World, chances, power_law
from gqbe_common.kernels.arrays import Floats, Int64s

_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprtvz" for vowel in "aeiou"]
_GIVEN_NAME_SKEW = 0.9
_FAMILY_NAME_SKEW = 0.5


class Naming:
    """A name is a common word and a rarer one. Many entities share a name."""

    def __init__(self, world: World) -> None:
        self._count = world.entity_count
        # Multiples of the stride shuffle the entities, so that an id says nothing of type or fame.
        self._stride = next(n for n in count(int(0.618 * self._count)) if math.gcd(n, self._count) == 1)
        self._words = pc.ascii_capitalize(pa.array(map(word, range(int(4 * self._count**0.7)))))
        self._given_salt, self._family_salt = world.rng.integers(2**63, size=2).tolist()
        self._singled_out: dict[int, str] = {}

    def ids(self, entities: Int64s) -> pa.Array:
        numbers = pa.array(entities * self._stride % self._count)
        return pc.binary_join_element_wise("e", numbers.cast(pa.string()), "")

    def id(self, entity: int) -> str:
        return f"e{entity * self._stride % self._count}"

    def names(self, entities: Int64s) -> pa.Array:
        drawn = power_law(chances(entities, self._family_salt), len(self._words), _FAMILY_NAME_SKEW)
        family = self._words.take(drawn)
        if (is_singled_out := np.isin(entities, list(self._singled_out))).any():
            own = [self._singled_out[entity] for entity in entities[is_singled_out].tolist()]
            family = pc.replace_with_mask(family, pa.array(is_singled_out), pa.array(own))
        given = self.common_words(chances(entities, self._given_salt))
        return pc.binary_join_element_wise(given, family, " ")

    def name(self, entity: int) -> str:
        return str(self.names(np.array([entity]))[0])

    def common_words(self, uniform: Floats) -> pa.Array:
        return self._words.take(power_law(uniform, len(self._words) // 10, _GIVEN_NAME_SKEW))

    def single_out(self, entity: int) -> list[str]:
        """The words of an entity's name, the last of which no other name has from now on."""
        self._singled_out.setdefault(entity, word(len(self._words) + len(self._singled_out)).capitalize())
        return self.name(entity).lower().split()


def label_id(label: int) -> str:
    return "type" if label == TYPE_LABEL else f"has_{word(label)}x"


def word(number: int) -> str:
    """Each number has its own word, of two syllables or more."""
    number += len(_SYLLABLES)
    syllables = []
    while number:
        number, digit = divmod(number, len(_SYLLABLES))
        syllables.append(_SYLLABLES[digit])
    return "".join(syllables)
