"""A rule in words."""

from gqbe_common.graph import GraphInfo, Kind
from query_server.language.english import plural, singular, words
from query_server.query.clauses import relation_of
from query_server.query.core import ENTITY, Core
from query_server.query.describing import describe, edge_sentence
from query_server.query.model import Query
from query_server.query.wording import Wording


def rule_sentence(info: GraphInfo, query: Query, source: str, target: str) -> str:
    """Such as "A directed B", with the letters of the table's columns."""
    core, wording = query.core, Wording(info, query, {})
    if query.columns[1].is_total:
        return f"{target} is the {_total(info, query, wording)} for {source}"
    if core.width == 2 and core.labels[0] == ENTITY != core.labels[1]:
        return f"{target} is the {info.label_names[core.labels[1]]} of {source}"
    if core.width == 3 and core.labels[0] != ENTITY and core.owner(0) == 2 and (wanted := _noun(info, core)):
        owner = wording.nouns.subject(2) if wording.nouns.types[2] else "the entity"
        return f"{target} is the {wanted} of {owner} whose {info.label_names[core.labels[0]]} is {source}"
    nouns = [source, target, *map(wording.nouns.subject, range(2, core.width))]
    path = core.paths[0]
    if len(path) > 1 or not relation_of(info, path[0].step).is_noun:
        return " and ".join(wording.of_hop(hop, nouns.__getitem__) for hop in path)
    return edge_sentence(nouns, describe(info, query, {}).conditions[0].edges)


def _noun(info: GraphInfo, core: Core) -> str:
    """What the target is of the third variable, if one noun says that."""
    if core.labels[1] != ENTITY:
        return info.label_names[core.labels[1]]
    ((_, step, _),) = core.route(2, 1)
    name, is_noun, _ = relation_of(info, step)
    return name if is_noun and not step & 1 and info.kind_of(step >> 1) == Kind.EDGE else ""


def _total(info: GraphInfo, query: Query, wording: Wording) -> str:
    shows, label, owner = query.columns[1].shows, query.core.labels[1], query.core.owner(1)
    if shows in ("count", "distinct_count") or not wording.nouns.types[owner]:
        return wording.nouns.titles()[1]
    return (
        f"{shows} of {info.label_names[label]} over the {plural(singular(words(wording.nouns.types[owner])))}"
    )
