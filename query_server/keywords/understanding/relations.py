"""Which edges hold a word that names a relation, and at what weight."""

from collections.abc import Collection, Sequence

from gqbe_common.keyword_weights import POINTS
from query_server.keywords.understanding.lexicon import LabelPart
from query_server.keywords.understanding.parsing import Token
from query_server.keywords.understanding.sentence import Sentence
from query_server.language.word_classes import looks_inflected

_BY_NEARNESS = (0, 150, 300)
"""For the same stem, the same root and a synonym."""
_EARLIER_PART = 3 * POINTS
_UNASKED_WORD, _MOST_UNASKED = 6 * POINTS, 12 * POINTS
_WRONG_WAY = 8 * POINTS


def weigh_steps(
    sentence: Sentence,
    token: Token,
    parts: Sequence[tuple[LabelPart, int]],
    asked_roots: Collection[str],
    names: Sequence[Token],
) -> dict[int, int]:
    """The weight of a token on each step that holds it, for a tree that grows away from the `names`.

    A label weighs more for each of its words that is not among `asked_roots`, so "director" prefers a
    director to a casting director. It also weighs more the wrong way round: "who influenced Kant" and "who
    did Kant influence" ask for different edges.
    """
    sides = {name.start < token.start for name in names}
    weights: dict[int, int] = {}
    for part, nearness in parts:
        unasked = sum(root not in asked_roots for root in part.stems)
        weight = _BY_NEARNESS[nearness] + min(_UNASKED_WORD * unasked, _MOST_UNASKED)
        weight += _EARLIER_PART * (not part.is_last)
        wrong = [_name_is_subject(sentence, token, part, *sides)] if len(sides) == 1 else []
        for is_backward in (False, True):
            step, total = 2 * part.label + is_backward, weight + _WRONG_WAY * (is_backward in wrong)
            weights[step] = min(total, weights.get(step, total))
    return weights


def _name_is_subject(sentence: Sentence, token: Token, part: LabelPart, name_is_first: bool) -> bool:
    """Whether the query puts its name at the subject of the label."""
    after = sentence.word_after(token)
    is_verb = after != "of" and (looks_inflected(token.word) or after == "by" or sentence.is_verb(token))
    if not is_verb and not part.preposition:
        # The "director" of a film is the one who "directed" it.
        return part.is_last and not (part.is_verb and len(part.stems) == 1)
    acts = name_is_first != (after == "by") and (is_verb or after in ("of", part.preposition))
    return acts != (part.preposition == "by")
