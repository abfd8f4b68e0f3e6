"""What a build must produce, worked out with sets and `sorted`."""

import re
from collections import Counter, defaultdict

from gqbe_common.graph import Kind


class PlainGraph:
    def __init__(self, edges, links, declared, texts):
        edges, links = set(edges), set(links)
        self.degrees = Counter(end for subject, _, target in edges for end in (subject, target))
        ids = {end for subject, _, target in edges | links for end in (subject, target)} | set(declared)
        self.entities = sorted(ids, key=lambda entity: (-self.degrees[entity], entity))
        number = {entity: position for position, entity in enumerate(self.entities)}

        texts = [text for text in texts if text[0] in ids]
        self.names, self.descriptions = _shown(texts, "name"), _shown(texts, "description")
        self.texts = {
            (
                number[entity],
                "alias" if kind == "name" and text != self.names[entity] else kind,
                attribute,
                text,
            )
            for entity, kind, attribute, text, _ in texts
            if kind != "alias" or text != self.names.get(entity) or attribute
        }

        holders = self._holders(texts)
        self.values = sorted(value for value in holders if len(holders[value]) > 1 or value[0] != Kind.WORD)
        facts = {
            (number[subject], (kind, label), number[target])
            for kind, rows in ((Kind.EDGE, edges), (Kind.LINK, links))
            for subject, label, target in rows
        } | {
            (number[entity], value[:2], node)
            for node, value in enumerate(self.values, len(ids))
            for entity in holders[value]
        }
        self.labels = sorted({label for _, label, _ in facts})
        runs = defaultdict(list)
        for subject, label, target in facts:
            runs[subject, 2 * self.labels.index(label)].append(target)
            runs[target, 2 * self.labels.index(label) + 1].append(subject)
        self.runs = {key: sorted(neighbours) for key, neighbours in sorted(runs.items())}

    def _holders(self, texts):
        holders = defaultdict(set)
        for entity, kind, attribute, text, _ in texts:
            if kind == "type":
                holders[Kind.TYPE, "type", text].add(entity)
            elif attribute:
                holders[Kind.VALUE, attribute, text].add(entity)
        for entity, description in self.descriptions.items():
            for word in re.findall(r"[^\W_]+", description.lower().replace("é", "e"))[:32]:
                holders[Kind.WORD, "description", word].add(entity)
        return holders


def _shown(texts, wanted_kind):
    ranked = sorted((rank, text, entity) for entity, kind, _, text, rank in texts if kind == wanted_kind)
    return {entity: text for _, text, entity in reversed(ranked)}
