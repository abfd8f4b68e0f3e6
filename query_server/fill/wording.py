"""A rule in words."""

from query_server.language.english import plural
from query_server.query.core import ENTITY
from query_server.query.model import Query
from query_server.query.sketch import Sketch
from query_server.resolve.labels import describe_label
from query_server.schema.catalog import Catalog
from query_server.wording.vocabulary import link_words, noun_of


def rule_sentence(catalog: Catalog, query: Query, source: str, target: str) -> str:
    """Such as "A directed B", with the letters of the table's columns."""
    core, info, sketch = query.core, catalog.info, Sketch(catalog, query, {})
    if query.columns[1].is_total:
        over = noun_of(sketch.types[core.owner(1)]) if "count" not in query.columns[1].shows else ""
        return f"{target} is the {sketch.titles()[1]}{f' of the {plural(over)}' * bool(over)} for {source}"
    if core.width == 2 and core.labels[0] == ENTITY != core.labels[1]:
        return f"{target} is the {info.label_names[core.labels[1]]} of {source}"
    if core.width == 3 and core.labels[0] != ENTITY and core.owner(0) == 2:
        role = sketch.speaker.vocabulary.role(core.route(2, 1)[0].step)
        if role.is_possessive:
            wanted = role.name if core.labels[1] == ENTITY else info.label_names[core.labels[1]]
            owner = sketch.subject(2) if sketch.types[2] else "the entity"
            return f"{target} is the {wanted} of {owner} whose {info.label_names[core.labels[0]]} is {source}"
    nouns = [source, target, *map(sketch.subject, range(2, core.width))]
    hops = [hop.backwards() if hop.step & 1 else hop for hop in core.paths[0]]
    return " and ".join(
        nouns[start] + link_words(describe_label(info, step >> 1)) + nouns[end] for start, step, end in hops
    )
