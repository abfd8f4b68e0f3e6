"""The kinds of English word that keyword search tells apart. Other languages get stems and stop words."""

import re
from functools import lru_cache

from gqbe_common.text.languages import ENGLISH, stem_words
from query_server.language.english import singular


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
PREPOSITIONS = _words("about as at between by for from in into of on to with")
AUXILIARIES = _words("can did do does will would")
REQUESTS = _words("display find get give list look please search see show tell want")
"""These ask for an answer where they open a query."""
NAMING = _words("called named titled")

_ORDINARY = (
    _words(
        """after again ago along already always among another anybody anyone anything appear around ask away
    back became because become before began begin belong best better big biggest bought bring brought
    build built buy came come connect connection contain current detail done during either else even
    ever everybody everyone everything exist far feature few first flow found gave given go gone got
    happen held here hold include info information inside involve item just keep kept kind knew know
    known large largest last least led left less let lie like link long made main make many may maybe
    mean meet mention met might more most much must near need never next no not now off often once one
    only other out over own paid part pay people perform person place play put ran really record relate
    relation relationship result run said same sang saw say seen sell send sent shall sing since sold
    somebody someone something sort spend spent still stuff such sung take taken thank thing think
    through together told too took under until up upon use very via way well went whether while within
    without work yet"""
    )
    | REQUESTS
)
_MAKERS = _words(
    """actor actress agent architect artist author band brand company composer creator customer
    designer developer director employee ensemble group human maker manufacturer member musician orchestra
    organisation organization painter people performer person photographer producer publisher singer studio
    supplier team user vendor writer"""
)
MAKING = _words(
    """authored built composed created designed developed directed made painted performed played produced
    published recorded released sung written"""
)
ASKING = _words(
    """average cheapest count except excluding fewer fewest highest least less lowest many more most never no
    not over sum than top total under without"""
)
"""These negate, compare or count, which a search cannot."""
_INFLECTED = re.compile(r"[a-z]{3,}(?:ed|ing)|[a-z]{4,}ly")
_PAST_FORMS = _words("born bought built led made sang sold spoken sung taught won written wrote")
_DERIVED = re.compile(r"(?<=...)(?:([bdglmnpt])\1er|i?er|or|ist|ion|e|i)$")

# A search puts these in a word's place unweighed, so they are closer in meaning than the thesaurus's.
_SYNONYMS = [
    line.split()
    for line in """actor actress cast star
    artist band musician singer
    author write written wrote
    award prize
    birth birthday birthplace born
    border adjoin neighbor neighbour
    child children daughter kid son
    citizen citizenship nationality
    cost price
    customer client buyer
    death dead die
    education educated graduate study
    employee staff
    father parent
    film movie
    flight fly
    job occupation profession
    language speak spoken
    live residence
    manager boss report supervisor
    marriage married husband spouse wife
    mother parent
    people person
    population inhabitant
    song track
    supplier vendor
    win won""".splitlines()
]


def is_ordinary(word: str) -> bool:
    """Whether a folded word is so common in questions that it is seldom meant as a name."""
    return word in _ORDINARY or singular(word) in _ORDINARY


def is_maker(word: str) -> bool:
    """Whether a folded word names a type of those by whom things are made or done."""
    return word in _MAKERS or singular(word) in _MAKERS


def looks_inflected(word: str) -> bool:
    """Whether a folded word has the form of a participle or an adverb."""
    return word in _PAST_FORMS or bool(_INFLECTED.fullmatch(word))


@lru_cache(1 << 14)
def root_of(word: str) -> str:
    """What "direct", "directed" and "director" share. It is too coarse for any words but a schema's."""
    (stem,) = stem_words([word], ENGLISH)
    return _DERIVED.sub(lambda ending: ending[1] or "", stem)


def synonyms_of(word: str) -> list[str]:
    return _SYNONYMS_BY_ROOT.get(root_of(word), [])


_SYNONYMS_BY_ROOT: dict[str, list[str]] = {}
for _group in _SYNONYMS:
    for _word in _group:
        _SYNONYMS_BY_ROOT.setdefault(root_of(_word), []).extend(each for each in _group if each != _word)
