"""The words by which a question asks for a total, an order, a comparison or an absence."""


def _list(text: str) -> list[str]:
    return text.split()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _each(meanings: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


PUNCTUATION = frozenset(",.?;:()")
ARTICLES = _words("a an the all every their its his her 's any some this that these those")
FUNCTION_WORDS = ARTICLES | _words(
    """about across after also among and are as at be been before being between both but by can could did do
    does during each either for from had has have having he him how i if in into is it me my of on one ones
    or our out per please she should so than them then there they to us was we well were what when where
    whether which while who whom whose will with within would you your"""
)
FILLERS = _words(
    """according alone along altogether appear associate available belong calculate call come compute
    correspond currently data database determine display ever exist fetch find get give happen identify
    include indicate info involve know let list locate made make mention need now occur only order output
    overall present print provide record relate report respective respectively result retrieve return same see
    select show showing specify state store such table take tell together use value want whole"""
)
"""A question loses nothing if no part of its query uses these."""

NEGATIONS = _words("not no never without except excluding neither nor none non lack lacks lacking outside")
DISTINCT = _words("different distinct unique various")
EACH = _words("each per every by")
EVERYTHING = _words("information info details data everything columns fields attributes")
SORTING = _words(
    """order ordered ordering sort sorted sorting ascending descending alphabetical alphabetically alphabetic
    lexicographic lexicographical lexicographically rank ranked arrange arranged increasing decreasing
    chronological chronologically asc desc"""
)
FALLING = _words("descending decreasing desc reverse reversed")
RISING = _words("ascending increasing asc")

HIGHEST = _words(
    """most highest largest greatest biggest maximum max maximal top best longest tallest heaviest latest last
    newest recent oldest eldest richest wealthiest farthest furthest fastest deepest widest hottest warmest
    priciest dearest busiest commonest strongest"""
)
LOWEST = _words(
    """least lowest smallest fewest minimum min minimal bottom worst shortest lightest earliest first youngest
    cheapest poorest nearest slowest coldest rarest weakest"""
)
SUPERLATIVES = HIGHEST | LOWEST
HIGHER = _words(
    """more higher larger greater bigger longer taller heavier later newer older above over exceed exceeds
    exceeding exceeded after beyond better faster deeper wider dearer >"""
)
LOWER = _words(
    """less lower smaller fewer shorter lighter earlier younger cheaper below under before prior worse slower
    <"""
)
COMPARATIVES = HIGHER | LOWER
OF_AGE = _words("old older oldest eldest young younger youngest")
"""The older something is, the earlier its date."""
OF_MERIT = _words("best better top worst worse bottom")
"""The better something is, the lower its rank."""
FREQUENT = _words("common commonly frequent frequently popular often times commonest rarest busiest")

TOTALS = (
    _each(
        {
            "count": "many number numbers count counts frequency amount",
            "sum": "total sum much combined summed aggregate",
            "mean": "average averages mean avg",
            "median": "median",
        }
    )
    | dict.fromkeys(HIGHEST - {"top"}, "greatest")
    | dict.fromkeys(LOWEST - {"bottom"}, "least")
)
RELATING = _each(
    {
        "share": "share proportion fraction percentage percent %",
        "ratio": "ratio divided",
        "difference": "difference gap minus",
        "running": "running cumulative",
    }
)
PERIODS = _each(
    {
        "year": "year years yearly annual annually",
        "quarter": "quarter quarters quarterly",
        "month": "month months monthly",
        "week": "week weeks weekly",
        "day": "day days daily",
        "weekday": "weekday weekdays",
        "hour": "hour hours hourly",
    }
)
PARTS_OF_TEXTS = _each(
    {
        "starts_with": "start starts starting started begin begins beginning prefix",
        "ends_with": "end ends ending ended suffix",
        "contains": """contain contains containing contained include includes including substring letter word
            string character like phrase mention mentions mentioning""",
    }
)
_MEASURES: dict[str, dict[str, float]] = {
    "time": {"millisecond": 0.001, "ms": 0.001, "second": 1, "minute": 60, "hour": 3_600, "day": 86_400},
    "length": {"cm": 0.01, "meter": 1, "metre": 1, "km": 1_000, "kilometer": 1_000, "kilometre": 1_000},
    "mass": {"gram": 1, "kg": 1_000, "kilogram": 1_000, "tonne": 1_000_000},
    "data": {"byte": 1, "kb": 1e3, "kilobyte": 1e3, "mb": 1e6, "megabyte": 1e6, "gb": 1e9, "gigabyte": 1e9},
}
UNITS = {name: (measure, size) for measure, sizes in _MEASURES.items() for name, size in sizes.items()}
MISSING = _words("null missing empty blank unknown")

NUMBERS = {
    word: float(value)
    for words in (
        "zero one two three four five six seven eight nine ten eleven twelve",
        "- once twice thrice",
        "- single",
        "- - multiple",
        "- - several",
    )
    for value, word in enumerate(words.split())
    if word != "-"
} | {"fifteen": 15.0, "twenty": 20.0, "thirty": 30.0, "forty": 40.0, "fifty": 50.0, "hundred": 100.0}
SCALES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
ORDINALS = {
    word: float(value) for value, word in enumerate(_list("first second third fourth fifth sixth seventh"), 1)
}
_MONTHS = _list("january february march april may june july august september october november december")
MONTHS = {spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3])}
OF_TIME = OF_AGE | _words(
    "when recent recently latest earliest first last newest date year earlier later before after"
)

ADDITIVE = _words(
    """amount attendance bonus budget click cost count duration expense fee freight goal hour impression
    income loss minute number payment point population profit quantity revenue sale sold spend stock tax total
    unit value view visit volume vote win"""
)
"""A column with such a word in its name is summed where a question does not say how to total it."""
INTENSIVE = _words(
    """age average depth discount grade height latitude level longitude margin percent percentage price rank
    rate rating ratio score speed temperature weight"""
)
"""The sum of such a column means little."""
CLAUSES = _words(
    """of for whose that which who what with without by in from than where when have has had each per and or
    between order ordered sorted how did do does are is . ?"""
)
"""The nearest of these before a word tells much about what the word is for."""

CUES = frozenset(
    {
        *NEGATIONS,
        *DISTINCT,
        *SORTING,
        *SUPERLATIVES,
        *COMPARATIVES,
        *FREQUENT,
        *TOTALS,
        *RELATING,
        *PARTS_OF_TEXTS,
    }
)
