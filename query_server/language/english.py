"""Just enough English to put a schema's names into sentences."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[_\s]+")
_PREPOSITION = "(?:in|of|to|by|at|for|with|from|on|as|after|into|under|within|near|than|against|before)"
_PARTICIPLE = "(?:[a-z]{2,}[^e]ed|used|born|known|written|made|built|held|found|sold|spoken|set|given|split)"
_FINITE = re.compile(
    r"(?:[a-z]+ly )?(?:is|was|has|had|are|can|may|won|wrote|[a-z]+(?:ulate|ize|ifie)s"
    r"|(?:know|own|like|play|hold|use|contain|encode|cause|treat|inhibit|activate|bind|affect|border|follow"
    r"|include|require|produce|manage|teache|speak|employ|cite|precede|replace|prevent|love|sell|expresse)s"
    # Verbs that take no object are not passive before a preposition.
    r"|(?:act|studi|liv|di|work|play|starr|graduat|appear|participat|compet|serv|perform|belong|contribut"
    rf"|originat|resid|mov|result|occurr|collaborat|invest|vot|happen)ed(?= {_PREPOSITION}\b(?<!by))"
    rf"|(?:[a-z]+[^su]s|went|fought|sang|led|grew up)(?= {_PREPOSITION}$)(?! of)"
    rf"|(?:{_PARTICIPLE}|bought|led|taught|met)$)(?: .*)?"
)
_PASSIVE = re.compile(rf"(?:(?:[a-z]+ly )?{_PARTICIPLE} )?{_PREPOSITION}\b.*")
_ONE_OF_MANY = re.compile(r"(?:member|instance|subclass|kind) of .*|.* of")
_OF_THE_PAST = ("born", "educated", "founded", "formed", "established", "built", "buried", "raised", "killed")
_HAS = re.compile("^has (?:(?:the|an?|its) )?")
_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have", "lies": "lie", "does": "do", "goes": "go"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_IRREGULAR: dict[str, str] = dict(
    re.findall(
        r"(\w+)/(\w+)",
        """analysis/analyses child/children criterion/criteria diagnosis/diagnoses foot/feet half/halves
        hypothesis/hypotheses knife/knives leaf/leaves life/lives mouse/mice person/people quiz/quizzes
        shelf/shelves thesis/theses tooth/teeth wife/wives wolf/wolves""",
    )
)
_SINGULARS = {several: one for one, several in _IRREGULAR.items()}
_UNCHANGING = re.compile(
    r".*(?:craft|data|ware)|equipment|fish|info|information|media|news|personnel|series|sheep|species|staff"
)
_MAN = re.compile(r"(|wo|chair|sales|bats|crafts|sports|police|fire|business|spokes|fresh|gentle)m[ae]n")
_TAKES_ES = re.compile(
    r".*(?:s|x|z|sh|(?<!te)(?<!epo)(?<!monar)ch|hero|echo|potato|tomato|veto|volcano|torpedo)"
)
_ENDS_IN_E = re.compile(
    r".*(?:movie|cookie|rookie|calorie|zombie|selfie|goalie|[^su](?<!alia)(?<!atla)(?<!bia)se|[aeo]use|[^zt]ze)"
    r"|[dlpt]ie|(?:ab|exc|f)?use|cache|niche|headache"
)
_ENDS_IN_S = re.compile(r".*(?:ss|us|sis|itis|alias|atlas|bias|canvas)|axis|gas|lens|physics|tennis|.?.")
_QUALIFIED = re.compile(r"(.+?)( (?:of|in|for|per|by|to|at|on) .+| \(.*)")


@lru_cache(4096)
def words(name: str) -> str:
    """`UnitPrice` is "unit price". Abbreviations keep their capitals."""
    parts = [part for part in _WORD_START.split(name) if part]
    is_shouted = name.isupper() and len(name) > 4
    return " ".join(part if part.isupper() and not is_shouted else part.lower() for part in parts) or name


@lru_cache(4096)
def as_predicate(label: str) -> str:
    """What follows a singular subject: "directed", "is located in". Empty for a noun, or "has" and one."""
    if label.startswith("has ") and not re.search(rf" {_PREPOSITION}$", label):
        return ""
    if _FINITE.fullmatch(label):
        return label
    if label in ("isa", "a"):
        return "is a"
    if _PASSIVE.fullmatch(label):
        return f"{'was' if label.startswith(_OF_THE_PAST) else 'is'} {label}"
    if _ONE_OF_MANY.fullmatch(label):
        return f"is {label if label.startswith(('part ', 'capital ')) else so_many(label, 1, None)}"
    if re.search(rf" {_PREPOSITION}$", label):
        return label if ":" in label else f"{'has' if label.endswith(' by') else 'is'} {label}"
    return ""


def as_noun(label: str) -> str:
    """The noun that a label is, or that it says something has. Empty for a verb such as "directed"."""
    return "" if as_predicate(label) else _HAS.sub("", label)


@lru_cache(4096)
def singular(noun: str) -> str:
    return _with_head(noun, _singular_word)


@lru_cache(4096)
def plural(noun: str) -> str:
    """A noun that is plural already stays as it is."""
    return _with_head(noun, _plural_word)


def is_plural(word: str) -> bool:
    return singular(word) != word


def _with_head(noun: str, change: Callable[[str], str]) -> str:
    """Changes the word that takes the number, as in "places of birth", and keeps its capitals."""
    qualified = _QUALIFIED.fullmatch(noun)
    start, space, head = (qualified[1] if qualified else noun).rpartition(" ")
    changed = change(head.lower())
    cased = "".join(old if old.lower() == new else new for old, new in zip(head, changed, strict=False))
    return start + space + cased + changed[len(cased) :] + (qualified[2] if qualified else "")


def _singular_word(word: str) -> str:
    if word in _SINGULARS or _MAN.fullmatch(word):
        return _SINGULARS.get(word, word[:-2] + "an")
    if not word.endswith("s") or _UNCHANGING.fullmatch(word) or _ENDS_IN_S.fullmatch(word):
        return word
    if _ENDS_IN_E.fullmatch(word[:-1]):
        return word[:-1]
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith("es") and _TAKES_ES.fullmatch(word[:-2]) else word[:-1]


def _plural_word(word: str) -> str:
    if (
        _UNCHANGING.fullmatch(word)
        or _singular_word(word) != word
        or re.search(r"[^a-z]$|^$|..[^e]ed$", word)
    ):
        return word
    if word in _IRREGULAR or _MAN.fullmatch(word):
        return _IRREGULAR.get(word, word[:-2] + "en")
    return re.sub(r"(?<![aeiou])y$", "ie", word) + ("es" if _TAKES_ES.fullmatch(word) else "s")


def agreeing(predicate: str, is_plural: bool) -> str:
    if not is_plural:
        return predicate
    if one := re.fullmatch(r"is an? (.+?)( of\b.*)", predicate):
        return f"are {plural(one[1])}{one[2]}"
    parts = predicate.removesuffix(" a" * (predicate == "is a")).split(" ")
    place = int(len(parts) > 1 and parts[0].endswith("ly"))
    bare = re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|(?<!s)s$", "", re.sub("(?<=..)ies$", "y", parts[place]))
    parts[place] = _PLURAL_VERBS.get(parts[place], bare)
    return " ".join(["their" if part == "its" else part for part in parts])


def so_many(noun: str, at_least: int, at_most: int | None) -> str:
    """Such as "an order", "no order" or "at least 3 orders"."""
    if at_most == 0:
        return f"no {noun}"
    if (at_least, at_most) == (1, None) and noun.startswith("other "):
        return f"an{noun}"
    if (at_least, at_most) == (1, None):
        return f"{'an' if re.match('[aeio]|u(?!ni|s)', noun) else 'a'} {noun}"
    if at_most is None:
        count = f"at least {at_least}"
    elif at_least == at_most:
        count = f"exactly {at_most}"
    else:
        count = f"{at_least} to {at_most}" if at_least else f"at most {at_most}"
    return f"{count} {noun if count.endswith(' 1') else plural(noun)}"


def ordinal(number: int) -> str:
    return _ORDINALS[number - 1] if 0 < number <= len(_ORDINALS) else f"no. {number}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(parts: Sequence[str], conjunction: str) -> str:
    """Such as "a, b or c"."""
    return f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}" if len(parts) > 1 else "".join(parts)
