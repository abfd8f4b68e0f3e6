"""The tables in which readers leave facts for the builder. Ids and texts are final; rows may repeat."""

import duckdb

from index_server.sources.columns import StagedColumns
from index_server.sources.findings import Findings

SCHEMA = """
CREATE TABLE edges (subject VARCHAR, label VARCHAR, object VARCHAR);

-- Steps over a database's link rows, from one referenced row to another. They do not count as edges.
CREATE TABLE links (subject VARCHAR, label VARCHAR, object VARCHAR);

-- Entities that exist even if no edge touches them, such as a database's rows.
CREATE TABLE declared (id VARCHAR);

-- Text about an entity or a label; text about any other id is dropped. Of an id's names, and of its
-- descriptions, the one of lowest rank (then the least) is shown, and its other names are aliases.
-- `attribute` is the id of the column or predicate, and is empty where there is none.
-- The build takes an attribute's type from its texts. So what a source holds as a number, a date or a
-- boolean is spelt 1234.5 or 1e-07, 2021-03-04 or 2021-03-04 19:30:00 (or as ISO 8601), true or false.
-- A 'key' is a value that only queries can read: it is neither searched nor shown with its entity.
CREATE TYPE text_kind AS ENUM ('name', 'alias', 'description', 'type', 'value', 'key');
CREATE TABLE texts (id VARCHAR, kind text_kind, attribute VARCHAR, text VARCHAR, rank INTEGER);

-- What an entity with no name is shown by, one for each at most. It is not searched.
CREATE TABLE captions (id VARCHAR, caption VARCHAR);

-- Names for labels and attributes alone. They outrank the names in `texts`.
CREATE TABLE label_names (id VARCHAR, name VARCHAR);

-- What waits for the conclusions: ids such as 1.0, the names of numbered rows, and RDF's blank nodes.
CREATE TABLE float_ids (place VARCHAR, spelling VARCHAR, usual VARCHAR);
CREATE TABLE numbered_nodes (id BIGINT, name VARCHAR, source VARCHAR);
CREATE TABLE with_blanks (file INTEGER, position BIGINT,
    subject VARCHAR, predicate VARCHAR, object VARCHAR, language VARCHAR, datatype VARCHAR);

-- Unicode's NFC. DuckDB's own function drops what follows a NUL.
CREATE MACRO composed(text) AS CASE WHEN strlen(text) = length(text) THEN text WHEN contains(text, chr(0))
    THEN array_to_string([nfc_normalize(part) FOR part IN string_split(text, chr(0))], chr(0))
    ELSE nfc_normalize(text) END;
"""

FACT_TABLES = ("edges", "links", "declared", "texts", "captions", "label_names")
WAITING_TABLES = ("float_ids", "numbered_nodes", "with_blanks")


class Staging(Findings):
    """A database with the tables of `SCHEMA`, and what else the readers found."""

    def __init__(self, db: duckdb.DuckDBPyConnection) -> None:
        super().__init__()
        self.db = db
        self.columns = StagedColumns()

    def findings(self) -> Findings:
        """Without the database, so that they can go to another process."""
        return Findings(
            **{name: value for name, value in vars(self).items() if name not in ("db", "columns")}
        )
