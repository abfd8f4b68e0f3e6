"""A query as a few plain lines. Two queries that give different rows get different lines.

`outline` folds the operators into what one sentence can hold, `tree` decides where each condition is said,
`nouns`, `phrases` and `clauses` word the parts, and `headline` puts them in order.
"""

from query_server.algebra.nodes import Expression, Relation
from query_server.language.english import capitalised
from query_server.schema.catalog import Catalog
from query_server.wording.clauses import Phrases
from query_server.wording.headline import Headline
from query_server.wording.nouns import Context, View, view_as
from query_server.wording.outline import Outliner, Scope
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
    speaker = Speaker(catalog)
    return speaker.sentence(speaker.outline(relation))


def statement(catalog: Catalog, relation: Relation) -> str:
    """A relation's last column, which is a condition, in words such as "their price is below 5"."""
    speaker = Speaker(catalog)
    outline = speaker.outline(relation)
    *_, condition = outline.columns.values()
    subject, is_per_subject = subject_of(outline)
    phrases = Phrases(speaker.context, Tree(outline, subject, outline.columns.values()))
    phrases.is_per_subject = is_per_subject
    return phrases.statement(condition, View(subject))


class Speaker:
    def __init__(self, catalog: Catalog) -> None:
        self.vocabulary = Vocabulary(catalog)
        self.outliner = Outliner(self.vocabulary, titles_of)
        self.context = Context(self.vocabulary.names, {}, self._inline)
        self._lists = 0

    def outline(self, relation: Relation) -> Outline:
        outline = self.outliner.outline(relation, {})
        self.vocabulary.learn_names(self.outliner.entities)
        return outline

    def statement(self, condition: Expression, scope: Scope, about: Variable, name: str) -> str:
        """One condition by itself, on a variable that goes by a name."""
        term = self.outliner.term(condition, scope)
        return Phrases(self.context, Tree(Outline(), about)).statement(term, view_as(about, name))

    def sentence(self, outline: Outline) -> list[str]:
        return [capitalised(line) for line in self.lines(outline)]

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
            earlier, own = self.lines(source), Headline(self.context, outline, is_one).lines()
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
        return [*Headline(self.context, outline, is_one).lines(), *lists]

    def _inline(self, outline: Outline | Combination, are_several: bool) -> str:
        first, *rest = self.lines(outline, not are_several)
        return f"{first} ({'; '.join(rest)})" if rest else first


def _only_passes_on(outline: Outline, row: Variable) -> bool:
    """Whether it shows an earlier result as it is, if perhaps sorted."""
    is_whole = list(outline.columns.values()) == list(row.attributes.values())
    is_top = outline.limit is not None and bool(outline.order)
    return is_whole and not (outline.conditions or outline.keys is not None or is_top or outline.is_distinct)
