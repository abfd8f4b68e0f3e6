"""Labels as results show them, and as requests name them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from gqbe.errors import InvalidRequestError
from gqbe.results import Label, LabelKind
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.text.folding import fold
from query_server.resolve.matching import full_iri

_KINDS: tuple[LabelKind, ...] = get_args(LabelKind)


def describe_label(info: GraphInfo, label: int) -> Label:
    kind = 0
    while label >= info.kind_starts[kind + 1]:
        kind += 1
    return Label(info.label_ids[label], info.label_names[label], _KINDS[kind])


def find_label(
    info: GraphInfo, text: str, kinds: Sequence[Kind] = tuple(Kind), preferred: Kind = Kind.EDGE
) -> int:
    """The one label that an id or a name means. An RDF predicate can be both an edge and an attribute."""
    labels = [label for label in sorted(find_labels(info, [text])) if info.kind_of(label) in kinds]
    labels = [label for label in labels if info.kind_of(label) == preferred] or labels
    if len(labels) == 1:
        return labels[0]
    ids = [info.label_ids[label] for label in labels]
    problem = (
        f"fits several labels. Write one of: {', '.join(ids[:10])}" if ids else "is the wrong kind of label"
    )
    raise InvalidRequestError(f"{text!r:.80} {problem}.", text=text, suggestions=ids[:10])


def find_labels(info: GraphInfo, texts: Iterable[str]) -> set[int]:
    """The labels that have one of these ids or, in any letter case, names."""
    found: set[int] = set()
    for text in texts:
        ids, wanted = {text, full_iri(info, text)}, text.strip().casefold()
        labels = [label for each in ids for label in _positions(info.label_ids, each)] or [
            label
            for label, spellings in enumerate(zip(info.label_ids, info.label_names, strict=True))
            if wanted in map(str.casefold, spellings)
        ]
        if not labels:
            raise unknown_label(text, info.label_names)
        found.update(labels)
    return found


def _positions(texts: list[str], wanted: str) -> Iterator[int]:
    """The list searches itself many times as fast as a loop would."""
    position = -1
    for _ in range(texts.count(wanted)):
        yield (position := texts.index(wanted, position + 1))


def find_attributes(info: GraphInfo, texts: Iterable[str]) -> set[int]:
    """The attributes that have one of these ids or names, once folded."""
    attributes = [step >> 1 for step in info.steps_of(Kind.VALUE)[::2]] if texts else []
    found: set[int] = set()
    for text in texts:
        labels = [
            each
            for each in attributes
            if fold(text) in map(fold, (info.label_ids[each], info.label_names[each]))
        ]
        if not labels:
            raise unknown_label(
                text, [info.label_names[each] for each in attributes], "The graph has no attribute"
            )
        found.update(labels)
    return found


def unknown_label(
    text: str, names: Iterable[str], what: str = "The graph has no label"
) -> InvalidRequestError:
    from rapidfuzz import process, utils  # Only a mistake pays for the import.

    choices = list(dict.fromkeys(names))
    near = [name for name, _, _ in process.extract(text, choices, processor=utils.default_process, limit=3)]
    advice = f" The nearest are: {', '.join(near)}." if near else ""
    return InvalidRequestError(f"{what} {text!r:.80}.{advice}", text=text, suggestions=near)
