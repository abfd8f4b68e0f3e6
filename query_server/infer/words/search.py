"""From a question to the queries that it probably means. This is the outline of the method.

1. *Mentions* are the words that name a table, a column or a value.
2. Each *part* that they may stand for, such as a column, a total or a condition, gets a score.
3. The likeliest sets of parts are *sketches*, and each gets a score as a whole.
4. The likeliest sketches are assembled and run. Each *reading* is then scored with its result, against the
   chance that none of them is right. Readings that lack a given row drop out.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gqbe.errors import InvalidRequestError
from gqbe.results import Row
from gqbe_common.kernels.arrays import UInt64s
from gqbe_common.values import text_code
from query_server.algebra.nodes import Relation, walk
from query_server.execute.evaluate import Evaluator
from query_server.execute.frames import Frame
from query_server.execute.labels import BudgetError, Labels
from query_server.execute.vectors import Stored
from query_server.infer.words.context import WELL_NAMED, Context
from query_server.infer.words.examples import Examples
from query_server.infer.words.formulas import formula_mentions
from query_server.infer.words.mentions import field_mentions
from query_server.infer.words.network import Model, Network
from query_server.infer.words.parts import HEADS, Part, against_no_part
from query_server.infer.words.proposals import propose
from query_server.infer.words.sketches import (
    Likeliest,
    Sketch,
    explained_words,
    likeliest_sketches,
    sketch_features,
    steps,
)
from query_server.infer.words.trees import Forest
from query_server.infer.words.values import through_own_link, value_mentions
from query_server.infer.words.variants import Variant, variants
from query_server.infer.words.vocabulary import vocabulary_of
from query_server.language.question import Question, positions
from query_server.schema.catalog import Catalog

_MOST_RUN, _MOST_RUN_FOR_ROWS = 12, 40
_NEGLIGIBLE = 0.02
"""A sketch is not run if it is this much less likely than those that have given rows."""
_HEAD_NUMBERS = {head: number for number, head in enumerate(HEADS)}


@dataclass(eq=False, slots=True)
class Reading:
    sketch: Sketch
    variant: Variant
    worked_out: tuple[Evaluator, Frame]
    features: list[str]
    probability: float = 0.0

    @property
    def frame(self) -> Frame:
        return self.worked_out[1]


class Search:
    def __init__(
        self,
        catalog: Catalog,
        words: str,
        header: Sequence[str] = (),
        rows: Sequence[Row] = (),
        refused: Sequence[Row] = (),
        ignored: Collection[int] = (),
    ) -> None:
        question, vocabulary = Question(words, header), vocabulary_of(catalog)
        fields, named = field_mentions(question, vocabulary), 0
        fields += formula_mentions(question, catalog, fields)
        for mention in fields:
            named |= mention.mask * (mention.score >= WELL_NAMED)
        question.figures = [each for each in question.figures if not (each.month and each.mask & named)]
        values = value_mentions(question, vocabulary, Labels(catalog), named)
        values = [through_own_link(question, each, fields) for each in values]
        self.context = Context(catalog, vocabulary, question, fields, values)
        self.parts: list[Part] = propose(self.context)
        self.examples, self.forest = Examples(self.context, rows, refused), Forest(self.context)
        self.past_budget: BudgetError | None = None
        self.ignored_words: list[str] = []
        """The negations, comparisons and numbers that the likeliest sketch had no use for."""
        self._ignored_labels = {catalog.info.label_ids[label] for label in ignored}
        self._frames: dict[Relation, tuple[Evaluator, Frame] | None] = {}

    def readings(self, model: Model) -> list[Reading]:
        """Likeliest first. What their probabilities leave is the chance that none is right."""
        self.score_parts(model.parts)
        sketches = self.sketches()
        logits = model.sketches.score([features for _, features in sketches])
        found: list[Reading] = []
        chances, fruitful = np.exp(logits - np.logaddexp.reduce(logits, initial=-math.inf)), 0.0
        most = _MOST_RUN_FOR_ROWS if self.examples.rows else _MOST_RUN
        for place in np.argsort(-chances, kind="stable").tolist():
            if chances[place] < _NEGLIGIBLE * fruitful or len(self._frames) >= most * (1 if fruitful else 2):
                break
            own = list(self.run(*sketches[place]))
            fruitful += chances[place] * any("rows:none" not in each.features for each in own)
            for reading in own:
                reading.features += of_sketch(logits[place], logits.max())
            found += own
        logits = model.readings.score([each.features for each in found])
        for reading, logit in zip(found, logits - np.logaddexp.reduce(logits, initial=0.0), strict=True):
            reading.probability = math.exp(logit)
        return sorted(found, key=lambda each: -each.probability)

    def score_parts(self, network: Network) -> None:
        logits = network.score(
            [part.features for part in self.parts], [_HEAD_NUMBERS[part.head] for part in self.parts]
        )
        for part, logit in zip(self.parts, against_no_part(self.parts, logits).tolist(), strict=True):
            part.logit = logit

    def sketches(self) -> list[tuple[Sketch, list[str]]]:
        """With their features. Those that ignore a negation, a comparison or a number are left out.

        So are those that ignore what a fragment groups by, unless all do.
        """
        context, found, grouped = self.context, list[Sketch](), list[Sketch]()
        needed = context.vital_words | context.grouping_words
        for sketch in likeliest_sketches(context, self.parts, self.examples.options(self.parts)):
            if trees := self.forest.trees(sketch.tables):
                unexplained = ~explained_words(context, sketch, trees[0]) if needed else 0
                lost = context.vital_words & unexplained
                found += [sketch] * (not lost)
                grouped += [sketch] * (not needed & unexplained)
                self.ignored_words = self.ignored_words or [
                    context.question.spelling(at, at) for at in positions(lost)
                ]
        found = grouped if grouped and context.is_fragment and not self.examples.width else found
        likeliest, given = Likeliest.among(self.parts), f"given:{min(3, len(self.examples.rows))}"
        trees = [self.forest.trees(each.tables)[0] for each in found]
        return [
            (each, [*sketch_features(context, tree, each, found[0].score, likeliest), given])
            for each, tree in zip(found, trees, strict=True)
        ]

    def run(self, sketch: Sketch, features: list[str]) -> Iterator[Reading]:
        """Its readings that have the given rows."""
        examples = self.examples
        for variant in variants(self.context, self.forest, sketch, bool(examples.width)):
            if not (worked_out := self._work_out(variant.relation)):
                continue
            frame = worked_out[1]
            if examples.agree_with(frame):
                own = [*features, *variant.features, *_of_result(frame, len(examples.rows))]
                yield Reading(sketch, variant, worked_out, own)

    def _work_out(self, relation: Relation) -> tuple[Evaluator, Frame] | None:
        if self._ignored_labels and any(
            getattr(each, "label", "") in self._ignored_labels for each in walk(relation)
        ):
            return None
        if relation not in self._frames:
            evaluator = Evaluator(Labels(self.context.catalog))
            try:
                self._frames[relation] = evaluator, evaluator.relation(relation)
            except BudgetError as error:
                self._frames[relation], self.past_budget = None, error
            except InvalidRequestError:
                self._frames[relation] = None
        return self._frames[relation]


def row_keys(frame: Frame) -> UInt64s:
    """A hash of each row. It is the same for the same cells, in any order and from any table."""
    keys = np.zeros(frame.size, np.uint64)
    for cells in frame.columns.values():
        if isinstance(cells, Stored) and cells.type == "entity":
            codes = cells.nodes + 0.5
        elif cells.type == "text":
            spelt = cells.spelt()
            codes = spelt.spread([text_code(text) for text in spelt.texts])
        else:
            codes = cells.numbers().round(8) + 0.0
        mixed = np.where(codes == codes, codes, np.inf).view(np.uint64)
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        keys += mixed ^ mixed >> np.uint64(29)
    return keys


def rows_key(frame: Frame) -> int:
    """The same for results that have the same set of rows."""
    return hash(frozenset(row_keys(frame).tolist()))


def of_sketch(logit: float, best_logit: float) -> list[str]:
    return steps("sketch", 1.5 * (logit + 8), 24) + steps("sketch behind", 2 * (best_logit - logit), 12)


def _of_result(frame: Frame, given: int) -> list[str]:
    if not frame.size:
        return ["rows:none"]
    features = [f"rows:{min(frame.size, 4)}", *steps(f"size {given}", 2 * math.log(frame.size), 20)]
    for cells in frame.columns.values():
        empty = np.count_nonzero(cells.are_empty())
        features += [f"empty cells:{empty == frame.size}"] * bool(empty)
        if cells.type == "number" and frame.size == 1 and cells.numbers()[0] in (0, 1):
            features.append(f"number:{cells.numbers()[0]} {type(cells).__name__}")
    return features
