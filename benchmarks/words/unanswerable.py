"""Questions that their database cannot answer. The public collections have none.

Without them the model would learn that a word which matches nothing is harmless. Each is a real question with
one word from some other database's names, so the model learns where such a word matters and not which it is.
"""

import random
import re
from collections.abc import Collection, Sequence

from query_server.language import cues
from query_server.language.thesaurus import stem_of, stems_of

_WORD = re.compile(r"[A-Za-z]{3,}")
_NARROWING = ("with a {}", "with {}", "that have a {}", "that are {}", "in the {}", "who have {}")
_GROUPING = ("by {}", "per {}", "for each {}", "and {}", "with their {}")


def plain_words(names: Collection[str]) -> list[str]:
    """The words of some names that say nothing by themselves about a query."""
    words = {word.lower() for name in names for word in re.findall(r"[A-Z]?[a-z]{3,}", name)}
    return sorted(words - cues.CUES - cues.FUNCTION_WORDS - cues.FILLERS - cues.PERIODS.keys())


def spoilt(words: str, sql: str, tables: Sequence[str], foreign: str, chance: random.Random) -> str | None:
    """The question with a foreign word in place of a column or a value, or as a further demand."""
    of_tables = {stem for table in tables for stem in stems_of(table)}
    needed = {stem for name in re.findall(r"\w+", sql) if not name.isupper() for stem in stems_of(name)}
    found = [each for each in _WORD.finditer(words) if plain_words([each[0]])]
    nouns = [each for each in found if stem_of(each[0].lower()) in of_tables]
    others = [each for each in found if stem_of(each[0].lower()) in needed - of_tables]
    options = [f"{words[: each.start()]}{foreign} {words[each.start() :]}" for each in nouns[:1]]
    for each in chance.sample(others, min(2, len(others))):
        spelling = foreign.title() if each[0].istitle() and each.start() else foreign
        options.append(words[: each.start()] + spelling + words[each.end() :])
    if len(words.split()) < 9:
        options.append(f"{words.rstrip('.? ')} {chance.choice(_NARROWING + _GROUPING).format(foreign)}")
    return chance.choice(options) if options else None
