"""Says what tells entities of one name apart."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from gqbe.results import Entity
from gqbe_common.graph import GraphInfo, Kind
from gqbe_common.kernels.arrays import int32s
from gqbe_common.probes.adjacency import Neighbourhood
from query_server.cluster.reader import GraphReader
from query_server.cluster.rounds import Rounds, ask
from query_server.resolve.entities import entity_rounds

_MOST_FACTS = 2


def tell_apart(reader: GraphReader, nodes: Sequence[int], entities: list[Entity]) -> list[Entity]:
    return reader.run(telling_rounds(reader.info, nodes, entities))


def telling_rounds(info: GraphInfo, nodes: Sequence[int], entities: list[Entity]) -> Rounds[list[Entity]]:
    """The nodes' entities. A namesake without a description gets one, from the facts that the others lack."""
    names = Counter(
        entity.name for node, entity in zip(nodes, entities, strict=True) if node < info.entity_count
    )
    vague = [
        i
        for i, entity in enumerate(entities)
        if names[entity.name] > 1 and nodes[i] < info.entity_count and not entity.description
    ]
    if not vague:
        return entities
    keys = int32s([nodes[i] for i in vague])
    around = yield from ask(Neighbourhood(keys, info.steps_through(Kind.VALUE), 1))
    facts = [
        [
            (step, end)
            for step, end in zip(around.steps.row(i).tolist(), around.neighbours.row(i).tolist(), strict=True)
            if step not in info.steps_of(Kind.TYPE) and not info.names_entities[step >> 1]
        ]
        for i in range(len(vague))
    ]
    uses = Counter(fact for own in facts for fact in own)
    # What an entity points to says more than what points to it, and a name more than a number.
    telling = [
        sorted(own, key=lambda fact: (uses[fact], fact[0] & 1, info.value_types[fact[0] >> 1]))[:_MOST_FACTS]
        for own in facts
    ]
    ends = yield from entity_rounds(info, int32s([end for own in telling for _, end in own]))
    for i, own, start in zip(vague, telling, accumulate(map(len, telling), initial=0), strict=False):
        said = (
            f"{info.label_names[step >> 1]}{' of' if step & 1 else ':'} {end.name}"
            for (step, _), end in zip(own, ends[start:], strict=False)
        )
        entities[i] = entities[i]._replace(description="; ".join(said))
    return entities
