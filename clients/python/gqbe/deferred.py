"""Lets a result from a server convert each of its fields when that is first read."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self


class Deferred:
    """A base for dataclasses with slots. Most callers read a result's answers and nothing else."""

    __slots__ = ("_message", "_readers")

    @classmethod
    def _defer(cls, readers: Mapping[str, Callable[[Any], Any]], message: Any) -> Self:
        record = object.__new__(cls)
        object.__setattr__(record, "_message", message)
        object.__setattr__(record, "_readers", readers)
        return record

    if not TYPE_CHECKING:  # A type checker would take any misspelt field for a dynamic one.

        def __getattr__(self, name):
            """Python comes here only for an empty slot or an unknown name."""
            if name not in self.__dataclass_fields__:
                return object.__getattribute__(self, name)
            value = self._readers[name](self._message)
            object.__setattr__(self, name, value)
            return value
