"""Numbers and names the labels, and names the attributes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyarrow as pa

from gqbe_common.graph import Kind
from gqbe_common.text.folding import name_from_id
from index_server.build.limits import check_labels

Label = tuple[int, str]
"""A `Kind` and an id. Labels are numbered in this order."""

TYPE_LABEL: Label = (Kind.TYPE, "type")
WORD_LABEL: Label = (Kind.WORD, "description")

_PATH_OWNER = re.compile(r"(?=/)[^.]*/(?P<owner>[^/.]+)/[^/.]+(?:$|\./)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Naming(NamedTuple):
    labels: list[Label]
    label_names: list[str]
    attributes: list[tuple[str, str]]
    """The name and the id of each, in the order in which an entity lists them. The first is empty."""


def name_labels(labels: Collection[Label], attributes: Iterable[str], given: dict[str, str]) -> Naming:
    """`given` has the names from the sources."""
    check_labels(len(labels))
    ordered, attributes = sorted(labels), {"", *attributes}
    unnamed = [id for id in {*(id for _, id in labels), *attributes} if not given.get(id)]
    names = given | readable_names(unnamed) | {"": ""}
    label_names = [id if (kind, id) in (TYPE_LABEL, WORD_LABEL) else names[id] for kind, id in ordered]
    return Naming(ordered, label_names, sorted((names[id], id) for id in attributes))


def strings(texts: Iterable[str]) -> pa.Array:
    return pa.array(list(texts), pa.string())


def readable_names(labels: list[str]) -> dict[str, str]:
    """Paths that end alike are told apart by the part before: "actor film" and "director film"."""
    names = {label: readable_name(label) for label in labels}
    uses = Counter(names.values())
    for label, name in names.items():
        if uses[name] > 1 and (path := _PATH_OWNER.match(label)):
            owner = name_from_id(path["owner"])
            names[label] = name if name.startswith(owner) else f"{owner} {name}"
    return names


def readable_name(label: str) -> str:
    """`wasBornIn` is "was born in", and the path `/film/actor/roles./film/role/film` is "roles: film"."""
    if label.startswith("/"):
        hops = dict.fromkeys(name_from_id(hop.rpartition("/")[2]) for hop in label.split("./"))
        return ": ".join(filter(None, hops)) or label
    words = _WORD_START.split(name_from_id(label))
    return " ".join(word.lower() if word.istitle() and len(words) > 1 else word for word in words)
