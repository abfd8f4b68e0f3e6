"""The words and marks for yes, for no, for a total, and for a value that is missing."""

TRUE_WORDS = ("true", "yes", "y", "t", "ja", "wahr", "oui", "vrai", "sí", "si", "sim", "verdadero", "✓", "✔")
FALSE_WORDS = ("false", "no", "n", "f", "nein", "nee", "falsch", "non", "faux", "não", "falso", "✗", "✘")

TOTAL = (
    "(grand |sub[- ]?)?totals?|sum|(zwischen|gesamt)?summe|(ins)?gesamt(ergebnis)?|totale|totaal|suma|somme"
)
"""A pattern for what a row of totals is called."""

MISSING_ANYWHERE = (
    *("NULL", "null", "(null)", "\\N", "N/A", "n/a", "NaN", "<NA>"),
    *("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
)
"""No name is spelt like these."""
_MISSING_AMONG_VALUES = {
    *map(str.lower, MISSING_ANYWHERE),
    *("na", "n.a.", "n.a", "none", "nil", "nat", "missing", "(blank)", "k.a."),
    *("-", "--", "---", "–", "—", "?", ".", "..", "...", "…", "0000-00-00", "0000-00-00 00:00:00"),
}


def read_truth(text: str) -> bool | None:
    word = text.lower()
    return True if word in TRUE_WORDS else False if word in FALSE_WORDS else None


def is_missing(text: str) -> bool:
    """Whether it stands for no value among numbers or dates. Among texts, NA may be Namibia."""
    return text.lower() in _MISSING_AMONG_VALUES
