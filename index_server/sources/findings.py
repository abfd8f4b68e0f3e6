"""What readers find beside the rows that they stage. The findings of pieces of a build add up."""

from dataclasses import dataclass, field
from pathlib import Path

from gqbe_common.origins import LiteralOrigin, Origins

_BAD_LINES_SHOWN = 5


@dataclass
class Findings:
    skipped: int = 0
    warnings: list[str] = field(default_factory=list)
    found_keys: list[str] = field(default_factory=list)
    included: set[str] = field(default_factory=set)
    """The texts of --include that named a column in a table of nodes."""
    prefixes: dict[str, str] = field(default_factory=dict)
    origins: Origins = field(default_factory=Origins)

    # The rest serves the conclusions that need all sources.
    skip_warnings: list[str] = field(default_factory=list)
    has_rdf: bool = False
    has_text_edges: bool = False
    has_labelled_edges: bool = False
    has_unicode_ids: bool = False
    unexplained: Path | None = None
    """A file in a folder that may hold names as well as edges."""
    relations: set[str] = field(default_factory=set)
    """The labels that the names of files gave."""
    whole_columns: dict[str, bool | None] = field(default_factory=dict)
    """For each column of ids, whether all end in `.0`; or None if some are not whole numbers."""

    # About the rows that are no longer in the staging tables.
    has_unusual_ids: bool = False
    has_entities: bool = False
    labels: set[str] = field(default_factory=set)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def warn_of_skipped(self, message: str) -> None:
        if len(self.skip_warnings) < _BAD_LINES_SHOWN:
            self.skip_warnings.append(message)
            self.warn(message)

    def add_literals(self, predicate: str, origin: LiteralOrigin) -> None:
        known = self.origins.literals.get(predicate, LiteralOrigin([]))
        self.origins.literals[predicate] = LiteralOrigin(
            sorted({*known.datatypes, *origin.datatypes}), known.altered or origin.altered
        )

    def add(self, piece: "Findings") -> None:
        """Take in those of the next piece, which has no keys and no origins but those of literals."""
        self.skipped += piece.skipped
        for message in piece.warnings:
            (self.warn_of_skipped if message in piece.skip_warnings else self.warn)(message)
        self.prefixes = piece.prefixes | self.prefixes
        for predicate, origin in piece.origins.literals.items():
            self.add_literals(predicate, origin)
        self.has_rdf |= piece.has_rdf
        self.has_text_edges |= piece.has_text_edges
        self.has_labelled_edges |= piece.has_labelled_edges
        self.has_unicode_ids |= piece.has_unicode_ids
        self.has_unusual_ids |= piece.has_unusual_ids
        self.has_entities |= piece.has_entities
        self.unexplained = piece.unexplained or self.unexplained
        self.included |= piece.included
        self.relations |= piece.relations
        self.labels |= piece.labels
        for place, state in piece.whole_columns.items():
            known = self.whole_columns.get(place, True)
            self.whole_columns[place] = None if None in (known, state) else known and state
