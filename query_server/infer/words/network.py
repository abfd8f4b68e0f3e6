"""A small neural network over named features: one hidden layer, and an output for each sort of input."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gqbe_common.kernels.arrays import Floats

Singles = NDArray[np.float32]


class Network(NamedTuple):
    numbers: dict[str, int]
    """Of the features, from 1. Row 0 of `inputs` is for those that it does not know, and is all zeros."""
    inputs: Singles
    """For each feature, what it adds to the hidden layer."""
    outputs: Singles
    """For each head: a weight for each hidden unit."""
    biases: Singles
    """For each head, what it adds to the hidden layer."""

    def score(self, examples: Sequence[Sequence[str]], heads: Sequence[int] | int = 0) -> Floats:
        """The first hidden unit is not cut off at zero, so the network includes a linear model."""
        if not examples:
            return np.empty(0)
        found = np.fromiter(map(self.numbers.get, chain.from_iterable(examples), repeat(0)), np.intp)
        starts = np.cumsum([0, *map(len, examples[:-1])])
        hidden = np.add.reduceat(self.inputs.take(found, axis=0), starts) + self.biases[heads]
        np.maximum(hidden[:, 1:], 0, out=hidden[:, 1:])
        scores: Floats = (hidden * self.outputs[heads]).sum(axis=1, dtype=np.float64)
        return scores


class Model(NamedTuple):
    parts: Network
    sketches: Network
    readings: Network

    def arrays(self) -> dict[str, Any]:
        stored: dict[str, Any] = {}
        for name, network in self._asdict().items():
            stored[f"{name}.features"] = np.frombuffer("\n".join(network.numbers).encode(), np.uint8)
            stored |= {
                f"{name}.{field}": getattr(network, field).astype(np.float16) for field in Network._fields[1:]
            }
        return stored

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> "Model":
        def network(name: str) -> Network:
            features = stored[f"{name}.features"].tobytes().decode().split("\n")
            weights = [stored[f"{name}.{field}"].astype(np.float32) for field in Network._fields[1:]]
            return Network({feature: number for number, feature in enumerate(features, 1)}, *weights)

        return cls(*map(network, cls._fields))


@cache
def fitted_model() -> Model:
    """`python -m benchmarks.words` writes it."""
    with files(__package__).joinpath("weights.npz").open("rb") as file:
        return Model.from_arrays(np.load(file))
