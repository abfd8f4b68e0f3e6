"""The property graphs that an export runs on: one that holds any graph, and Neo4j's own import."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from gqbe.results import ValueType
from gqbe_common.origins import NodeOrigin, Origins
from query_server.export.cypher.terms import all_of, any_of, is_in, name, string, symbol
from query_server.wording.vocabulary import Vocabulary

_WHOLE_TYPES = ("int", "integer", "long", "short", "byte")


class Property(NamedTuple):
    """Where a node keeps an attribute."""

    read: str
    """An expression for its value or, if it `is_list`, for its values. They are strings or else numbers."""
    is_list: bool
    holds_numbers: bool = False

    @property
    def as_list(self) -> str:
        return self.read if self.is_list else f"[item IN [{self.read}] WHERE item IS NOT NULL]"


class AnyGraph:
    """A node has an `id`, a `description`, and lists of strings for its `types` and for each attribute."""

    def relationship(self, label: str) -> str:
        return name(symbol(label))

    def types(self, node: str) -> str:
        return f"{node}.types"

    def has_type(self, node: str, type: str) -> str:
        return f"{string(type)} IN {self.types(node)}"

    def property(self, node: str, key: str, kind: ValueType) -> Property:
        return Property(f"{node}.{name(symbol(key))}", is_list=True)

    def shown(self, node: str, shows: str) -> str:
        """Its "name", "id" or "description"."""
        return f"{node}.description" if shows == "description" else f"{node}.id"

    def is_among(self, node: str, ids: Sequence[str]) -> str:
        return is_in(f"{node}.id", map(string, ids))


class Imported(AnyGraph):
    def __init__(self, origins: Origins, vocabulary: Vocabulary) -> None:
        self._spaces, self._properties = list(origins.nodes.values()), origins.properties
        self._vocabulary = vocabulary

    def relationship(self, label: str) -> str:
        return name(label)

    def types(self, node: str) -> str:
        lists = [f"coalesce({self._as_list(node, key)}, [])" for key in self._keys("type")]
        return " + ".join([f"labels({node})", *lists])

    def has_type(self, node: str, type: str) -> str:
        return super().has_type(node, type) if self._keys("type") else f"{node}:{name(type)}"

    def property(self, node: str, key: str, kind: ValueType) -> Property:
        stored = self._properties[key].type if key in self._properties else "mixed"
        # A list keeps its floats in four bytes, so those are read by their spelling.
        is_number = stored == "float" or stored.removesuffix("[]") in (*_WHOLE_TYPES, "double")
        if is_number and kind == "number":
            return Property(f"{node}.{name(key)}", stored.endswith("[]"), holds_numbers=True)
        if stored.endswith("[]") or stored == "mixed":
            return Property(self._as_list(node, key), is_list=True)
        return Property(self._as_text(f"{node}.{name(key)}", stored), is_list=False)

    def shown(self, node: str, shows: str) -> str:
        """A node with no name is shown by its id."""
        texts = [] if shows == "id" else self._texts(node, shows)
        if shows != "description":
            ids = [keys for space in self._spaces for keys in _id_properties(space)]
            parts = ([f"toString({node}.{name(key)})" for key in keys] for keys in ids if keys)
            texts += dict.fromkeys(" + '/' + ".join(each) for each in parts)
        return _first_of(texts) or ("null" if shows == "description" else f"elementId({node})")

    def is_among(self, node: str, ids: Sequence[str]) -> str:
        tests = []
        for space in self._spaces:
            own = [each for each in ids if self._space_of(each) is space]
            for keys in _id_properties(space) if own else ():
                others = [each for each in self._spaces if each is not space and keys in _id_properties(each)]
                is_clear = keys and not any(
                    set(each.labels) & set(space.labels) or not space.labels for each in others
                )
                labels = (
                    [any_of(f"{node}:{name(each)}" for each in space.labels)]
                    if self._spaces[1:] and space.labels
                    else []
                )
                spelt = [(each, _id_values(space, keys, each)) for each in own]
                if is_clear and len(keys) == 1:
                    tests.append(
                        all_of([is_in(f"{node}.{name(keys[0])}", [id for _, (id,) in spelt]), *labels])
                    )
                    continue
                for entity, values in spelt:
                    same = [f"{node}.{name(key)} = {value}" for key, value in zip(keys, values, strict=False)]
                    tests.append(
                        all_of([*same, *labels, *([] if is_clear else self._is_called(node, entity, keys))])
                    )
        return any_of(tests)

    def _is_called(self, node: str, id: str, keys: list[str]) -> list[str]:
        """Where an import keeps no id, or not its space, only the name tells a node."""
        texts = self._texts(node, "name")
        if not texts:
            return [] if keys else ["false"]
        self._vocabulary.learn_names({id})
        called = string(self._vocabulary.names.get(id, id))
        return [f"{_first_of(texts + [called] * bool(keys))} = {called}"]

    def _space_of(self, id: str) -> NodeOrigin | None:
        fitting = [space for space in self._spaces if id.startswith(space.prefix)]
        return max(fitting, key=lambda space: len(space.prefix), default=None)

    def _keys(self, gives: str) -> list[str]:
        return [
            each.name
            for each in sorted(self._properties.values(), key=lambda each: each.rank)
            if each.gives == gives
        ]

    def _texts(self, node: str, gives: str) -> list[str]:
        stored = [(key, self._properties[key].type) for key in self._keys(gives)]
        return [
            f"head({self._as_list(node, key)})"
            if kind.endswith("[]")
            else self._as_text(f"{node}.{name(key)}", kind)
            for key, kind in stored
        ]

    def _as_text(self, value: str, stored: str) -> str:
        return f"nullIf(trim({value}), '')" if stored == "string" else f"toString({value})"

    def _as_list(self, node: str, key: str) -> str:
        return f"[item IN [] + {node}.{name(key)} WHERE trim(toString(item)) <> '' | trim(toString(item))]"


def _id_properties(space: NodeOrigin) -> list[list[str]]:
    return [space.id_properties, *space.other_id_properties]


def _id_values(space: NodeOrigin, keys: list[str], id: str) -> list[str]:
    own = id.removeprefix(space.prefix)
    if len(keys) > 1:
        return [string(unquote(part)) for part in own.split("/")]
    return [str(int(own)) if space.id_type in _WHOLE_TYPES and own.lstrip("+-").isdecimal() else string(own)]


def _first_of(texts: list[str]) -> str:
    return f"coalesce({', '.join(texts)})" if len(texts) > 1 else "".join(texts)
