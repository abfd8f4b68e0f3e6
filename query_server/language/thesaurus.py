"""Words that stand for each other, from `thesaurus.txt`."""

from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from gqbe_common.text.folding import fold
from gqbe_common.text.languages import ENGLISH, stem_words
from query_server.language.english import singular, words


class Thesaurus(NamedTuple):
    """Synonyms and hints lead from a stem to stems."""

    synonyms: dict[str, set[str]]
    hints: dict[str, list[str]]
    abbreviations: dict[str, list[str]]
    spellings: dict[str, list[str]]
    words: set[str]


@lru_cache(1 << 16)
def stem_of(word: str) -> str:
    return stem_words([singular(word)], ENGLISH)[0]


def stems_of(name: str) -> set[str]:
    return {stem_of(word) for word in fold(words(name)).split()}


@cache
def thesaurus() -> Thesaurus:
    found = Thesaurus(defaultdict(set), defaultdict(list), {}, {}, set())
    for line in files(__package__).joinpath("thesaurus.txt").read_text("utf-8").splitlines():
        sign, entries = line[:1], line[1:].split()
        if sign == "=":
            found.words.update(entries)
            for word in entries:
                found.synonyms[stem_of(word)].update(map(stem_of, entries))
        elif sign == ":":
            found.abbreviations[entries[0]] = entries[1:]
        elif sign == ">":
            for word in entries[: entries.index(">")]:
                found.hints[stem_of(word)] += map(stem_of, entries[entries.index(">") + 1 :])
        elif sign == "@":
            spellings = [each.strip() for each in line[1:].split("|")]
            for each in spellings:
                found.spellings.setdefault(each, []).extend(spellings)
    return found._replace(synonyms=dict(found.synonyms), hints=dict(found.hints))
