"""Picks the name and the description that an id shows, and gives each entity its texts."""

from duckdb import DuckDBPyConnection

from index_server.build.queries import count_rows

# Most ids have one name. Only the others are ranked, which costs far more than counting.
_CHOOSE_SHOWN = """
CREATE TABLE shown AS
    WITH contested AS (
        SELECT id, kind FROM texts WHERE kind IN ('name', 'description') GROUP BY ALL HAVING count(*) > 1)
    SELECT id, kind, text FROM texts ANTI JOIN contested USING (id, kind)
    WHERE kind IN ('name', 'description')
    UNION ALL
    SELECT id, kind, text FROM texts SEMI JOIN contested USING (id, kind)
    QUALIFY row_number() OVER (PARTITION BY id, kind ORDER BY rank, text) = 1;
CREATE VIEW shown_names AS SELECT id, text AS name FROM shown WHERE kind = 'name';
CREATE VIEW shown_descriptions AS SELECT id, text AS description FROM shown WHERE kind = 'description';
"""

_ATTACH_TEXTS = """
CREATE TABLE entity_texts AS
    SELECT DISTINCT number, attribute, text,
        CASE WHEN kind = 'name' AND text <> name THEN 'alias'::text_kind ELSE kind END AS kind
    FROM texts JOIN nodes USING (id) WHERE kind <> 'alias' OR text IS DISTINCT FROM name;
"""

_SIDE_TEXTS = {"name": "names", "alias": "aliases", "description": "descriptions"}


def choose_shown_texts(db: DuckDBPyConnection) -> None:
    db.execute(_CHOOSE_SHOWN)


def attach_texts(db: DuckDBPyConnection) -> list[str]:
    """Replace the table `texts` by `entity_texts`. Returns warnings."""
    db.execute(_ATTACH_TEXTS)
    offered, attached = (
        {kind for (kind,) in db.execute(f"SELECT DISTINCT kind FROM {table}").fetchall()}
        for table in ("texts", "entity_texts")
    )
    warnings = [
        f"None of the {_SIDE_TEXTS[kind]} belongs to an entity. Are their ids written as in the edges?"
        for kind in sorted((offered - attached) & _SIDE_TEXTS.keys())
        if not count_rows(db, f"texts WHERE kind = '{kind}' AND id IN (SELECT id FROM nodes)")
    ]
    db.execute("DROP TABLE texts")
    return warnings
