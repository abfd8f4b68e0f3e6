"""Stages literals as texts, and records their datatypes."""

from gqbe_common.origins import LiteralOrigin
from index_server.sources.languages import rank_language
from index_server.sources.rdf.vocabulary import PREDICATE_RANKS, RDF, XSD, classify
from index_server.sources.sink import Sink

_NUMBER_TYPES = "decimal|double|float|.*[iI]nteger|.*([iI]nt|[lL]ong|[sS]hort|[bB]yte)"

# A literal keeps its spelling wherever the build can read that as its type.
_SPELL = rf"""
CREATE TEMP TABLE spelt AS
SELECT subject, predicate, language, datatype, text, text <> object AS is_altered FROM (
    SELECT *, CASE
        WHEN datatype = '' THEN trimmed
        WHEN datatype = '{XSD}boolean'
            THEN CASE trimmed WHEN '1' THEN 'true' WHEN '0' THEN 'false' ELSE trimmed END
        WHEN datatype = '{XSD}date' THEN regexp_replace(trimmed, '(Z|[-+]\d\d:\d\d)$', '')
        WHEN regexp_matches(trimmed, '^(\+|-?(0\d|\.))|\.$')
            AND regexp_full_match(datatype, '{XSD}({_NUMBER_TYPES})')
            THEN rtrim(regexp_replace(regexp_replace(trimmed, '^\+?(-?)', '\10'), '^(-?)0+(\d)', '\1\2'), '.')
        ELSE trimmed END AS text
    FROM (SELECT *, composed(trim(object, e' \t\n\r')) AS trimmed FROM literals));
DROP TABLE literals"""

_INSERT = f"""
INSERT INTO texts SELECT subject, kind, predicate, text, language_rank * {PREDICATE_RANKS} + predicate_rank
FROM spelt
JOIN (SELECT unnest(?::VARCHAR[]) AS predicate, unnest(?::VARCHAR[]) AS kind,
    unnest(?::INTEGER[]) AS predicate_rank) USING (predicate)
JOIN (SELECT unnest(?::VARCHAR[]) AS language, unnest(?::INTEGER[]) AS language_rank) USING (language)
WHERE text <> ''"""


def stage_literals(sink: Sink) -> None:
    """Replace the table `literals`, of statements whose objects are literals, by rows of `texts`."""
    sink.execute(_SPELL)
    predicates, languages = (
        sink.column(f"SELECT DISTINCT {name} FROM spelt") for name in ("predicate", "language")
    )
    if predicates:
        kinds, ranks = map(list, zip(*map(classify, predicates), strict=True))
        language_ranks = [rank_language(tag, sink.options.language) for tag in languages]
        sink.execute(_INSERT, [predicates, kinds, ranks, languages, language_ranks])
        _record_origins(sink)
    sink.execute("DROP TABLE spelt")


def _record_origins(sink: Sink) -> None:
    query = (
        "SELECT predicate, datatype, language <> '', bool_or(is_altered OR text = '') FROM spelt GROUP BY ALL"
    )
    for predicate, datatype, has_language, is_altered in sink.staging.db.execute(query).fetchall():
        datatype = datatype or (f"{RDF}langString" if has_language else f"{XSD}string")
        sink.staging.add_literals(predicate, LiteralOrigin([datatype], is_altered))
