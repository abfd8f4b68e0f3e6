"""Just enough English to put a schema's names into sentences."""

import re
from collections.abc import Sequence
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
_IRREGULAR = {
    "person": "people",
    "child": "children",
    "staff": "staff",
    "series": "series",
    "species": "species",
}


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
    head, space, last = noun.rpartition(" ")
    known = next((one for one, several in _IRREGULAR.items() if several == last), None)
    plain = re.sub(r"(?<=ss|ch|sh|us)es$|(?<=x)es$|(?<![sui])s$", "", re.sub(r"(?<![vk])ies$", "y", last))
    return head + space + (known or (last[:-1] if last.endswith("ouses") else plain))


@lru_cache(4096)
def plural(noun: str) -> str:
    head, space, last = noun.rpartition(" ")
    regular = re.sub(r"(?<![aeiou])y$", "ie", last) + ("es" if last.endswith(("s", "x", "ch", "sh")) else "s")
    return head + space + _IRREGULAR.get(last, regular)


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
    if (at_least, at_most) == (1, None):
        return f"{'an' if re.match('[aeio]|u(?!ni|s)', noun) else 'a'} {noun}"
    if at_most is None:
        count = f"at least {at_least}"
    elif at_least == at_most:
        count = f"exactly {at_most}"
    else:
        count = f"{at_least} to {at_most}" if at_least else f"at most {at_most}"
    return f"{count} {noun if count.endswith(' 1') else plural(noun)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(parts: Sequence[str], conjunction: str) -> str:
    """Such as "a, b or c"."""
    return f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}" if len(parts) > 1 else "".join(parts)
