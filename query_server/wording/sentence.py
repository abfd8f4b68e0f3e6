"""A query as a few plain lines. Two queries that give different rows get different lines.

`outline` folds the operators into what one sentence can hold, `tree` decides where each condition is said,
`phrases` words the terms, and `headline` puts them in order.
"""

from query_server.algebra.nodes import Relation
from query_server.language.english import capitalised
from query_server.schema.catalog import Catalog
from query_server.wording.headline import Headline
from query_server.wording.outline import Outliner
from query_server.wording.phrases import Context, Phrases, View
from query_server.wording.terms import Combination, Outline, Variable
from query_server.wording.titles import titles_of
from query_server.wording.tree import Tree, subject_of
from query_server.wording.vocabulary import Vocabulary

_COMBINED = {
    "union": "together with",
    "union_all": "followed by",
    "intersect": "that are also among",
    "except": "except",
}


def sentence(catalog: Catalog, relation: Relation) -> list[str]:
    vocabulary = Vocabulary(catalog)
    outliner = Outliner(vocabulary, titles_of)
    outline = outliner.outline(relation, {})
    vocabulary.learn_names(outliner.entities)
    return [capitalised(line) for line in _Speaker(vocabulary.names).lines(outline)]


def statement(catalog: Catalog, relation: Relation) -> str:
    """A relation's last column, which is a condition, in words such as "their price is below 5"."""
    vocabulary = Vocabulary(catalog)
    outliner = Outliner(vocabulary, titles_of)
    outline = outliner.outline(relation, {})
    vocabulary.learn_names(outliner.entities)
    return _Speaker(vocabulary.names).statement(outline)


class _Speaker:
    def __init__(self, names: dict[str, str]) -> None:
        self._context = Context(names, {}, self._inline)
        self._lists = 0

    def statement(self, outline: Outline) -> str:
        *_, condition = outline.columns.values()
        subject, is_per_subject = subject_of(outline)
        phrases = Phrases(self._context, Tree(outline, subject, outline.columns.values()))
        phrases.is_per_subject = is_per_subject
        return phrases.statement(condition, View(subject))

    def lines(self, outline: Outline | Combination, is_one: bool = False) -> list[str]:
        """Those of the results that it builds on come first."""
        if isinstance(outline, Combination):
            return [
                *self.lines(outline.left),
                f"{_COMBINED[outline.operator]} {self._inline(outline.right, True)}",
            ]
        if len(outline.sources) == len(outline.variables) == 1:
            ((row, source),) = outline.sources.items()
            row.noun = "result"
            earlier, own = self.lines(source), Headline(self._context, outline, is_one).lines()
            return (
                [*earlier, *own[1:]]
                if _only_passes_on(outline, row)
                else [*earlier, f"from these results, {own[0]}", *own[1:]]
            )
        lists = []
        for row, source in outline.sources.items():
            self._lists += 1
            row.noun = f"list {self._lists} row"
            lists.append(f"list {self._lists} is {self._inline(source, True)}")
        return [*Headline(self._context, outline, is_one).lines(), *lists]

    def _inline(self, outline: Outline | Combination, are_several: bool) -> str:
        first, *rest = self.lines(outline, not are_several)
        return f"{first} ({'; '.join(rest)})" if rest else first


def _only_passes_on(outline: Outline, row: Variable) -> bool:
    """Whether it shows an earlier result as it is, if perhaps sorted."""
    is_whole = list(outline.columns.values()) == list(row.attributes.values())
    is_top = outline.limit is not None and bool(outline.order)
    return is_whole and not (outline.conditions or outline.keys is not None or is_top or outline.is_distinct)
