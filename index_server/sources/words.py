"""The words in the name of a column or a property, however it is spelt."""

import re

PERIOD_WORD = (
    "jan(uary?|vier)?|feb(ruary?)?|mar(ch|s|zo)?|märz?|apr(il)?|ma[yi]|jun[eio]?|jul[yi]?|aug(ust)?"
    "|sep(t|temb(er|re))?|o[ck]t(ob(er|re))?|nov(emb(er|re))?|de[cz](ember)?|février|avril|juin|juillet|août"
    "|décembre|enero|febrero|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre"
    r"|[qh][1-4]|(week|wk|kw|fy)[-_ ]?\d+"
)
"""A month, a quarter or a week, as in the name of a file or a sheet."""

_WORD_STARTS = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "shelves": "shelf"}
_PLURAL = re.compile(r"(?<=.[^su])(?<!i)(?<!^ha)s$")
_ENDINGS = [(_PLURAL, ""), (re.compile(r"(?<=..)ie$"), "y"), (re.compile(r"(ss|us|x|ch|sh)e$"), r"\1")]


def split_words(name: str) -> list[str]:
    """`SupportRepID`, `support_rep_id` and `Support Rep Id` all give support, rep, id."""
    return re.findall(r"[^\W_]+", _WORD_STARTS.sub(" ", name).lower())


def squash(name: str) -> str:
    return "".join(split_words(name))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def singular(word: str) -> str:
    """One form for a noun and its plural. It need not be a word: `movies` and `movie` give `movy`."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word


def is_plural(word: str) -> bool:
    return word in _IRREGULAR or bool(_PLURAL.search(word))
