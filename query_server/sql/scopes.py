"""The names that one SELECT can use: the columns of its tables, and those of the rows that enclose it."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from gqbe.errors import InvalidRequestError
from gqbe.results import LabelKind
from query_server.algebra.nodes import Attribute, Name, Step, call
from query_server.resolve.labels import unknown_label
from query_server.sql.joins import Reference, Source
from query_server.sql.parsing import SqlError, refuse
from query_server.sql.tables import Field, loose_key
from query_server.sql.terms import Term, is_whole


class Scope:
    def __init__(self, outer: "Scope | None", new_name: Callable[[str], str], is_loose: bool) -> None:
        """Where names are loose, as on a graph, spaces and underscores in them do not matter."""
        self.outer, self._new_name, self._is_loose = outer, new_name, is_loose
        self.sources: list[Source] = []
        self.shared: dict[str, list[Reference]] = {}
        """The columns that USING has made one, by their lower-case name. The first with a value counts."""
        self.using: dict[tuple[Source, str], bool] = {}
        """For each of those columns, whether a star shows the one in its place."""
        self.aliases: dict[str, exp.Expr] = {}
        self.windows: dict[str, exp.Expr] = {}
        self.is_grouped = False

    def field(self, source: Source, name: str) -> Field | None:
        fields = source.table.fields
        found = fields.get(name) or fields.get(name.lower())
        return fields.get(loose_key(name)) if found is None and self._is_loose else found

    def find(self, qualifier: str, name: str) -> list[Reference]:
        """In this scope alone. It gives several columns only where USING has made them one."""
        if qualifier:
            sources = [each for each in self.sources if each.alias == qualifier.lower()]
        elif shared := self.shared.get(name.lower()):
            return shared
        else:
            sources = self.sources
        found = [Reference(each, field) for each in sources if (field := self.field(each, name))]
        if len(found) > 1:
            one, other = (f"{each.source.alias:.60}.{name:.60}" for each in found[:2])
            raise SqlError(f"{name:.60} may be {one} or {other}. Say which")
        return found

    def chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def reference(self, node: exp.Expr) -> Reference | None:
        """The one column that a node names, here or further out."""
        if type(node) is not exp.Column or type(node.this) is not exp.Identifier:
            return None
        qualifier, name = node.table, node.this.this
        for scope in self.chain():
            if found := scope.find(qualifier, name):
                return found[0] if len(found) == 1 else None
            if not qualifier and name.lower() in scope.aliases:
                break
        return None

    def unknown(self, qualifier: str, name: str) -> InvalidRequestError:
        sources = [source for scope in self.chain() for source in scope.sources]
        if qualifier and not (sources := [each for each in sources if each.alias == qualifier.lower()]):
            aliases = [source.alias for scope in self.chain() for source in scope.sources]
            return unknown_label(qualifier, aliases, "FROM has no table")
        names = [field.name for source in sources for field in source.table.fields.values()]
        return unknown_label(
            name, names, f"{qualifier:.60} has no column" if qualifier else "There is no column"
        )

    def term(self, reference: Reference) -> Term:
        source, (name, term, label, reads, cast) = reference
        if parent := source.parents.get(label):
            theirs = parent.field.term
            if reads == "edge":
                return term.at(Name(parent.source.variable))
            if (term.kind, term.storage, term.whole) == (theirs.kind, theirs.storage, theirs.whole):
                # The parent's key is the same, and the index has it even where other rows refer to none.
                return self.term(parent)._replace(affinity=term.affinity)
        if reads == "attribute":
            value = Attribute(label, source.variable)
            term = term.at(call(cast, value) if cast else value)
            term = term._replace(whole=is_whole(term.value)) if term.form == "both" else term
        elif reads in ("edge", "value"):
            step = next((each for each in source.steps if each.label == label), None)
            if step is None:
                kind: LabelKind = "edge" if reads == "edge" else "value"
                source.steps.append(
                    step := Step(source.variable, label, self._new_name(name), False, True, kind)
                )
            term = term.at(Name(step.target))
        elif reads:
            term = term.at(call(reads, Name(source.variable)))
        return term.or_empty() if source.is_optional else term

    def starred(self, qualifier: str) -> Iterator[tuple[str, list[Reference]]]:
        """The name of each column that a star stands for, and what gives it."""
        sources = [each for each in self.sources if not qualifier or each.alias == qualifier.lower()]
        if not sources:
            raise self.unknown(qualifier, "*")
        for source in sources:
            if not source.table.starred:
                refuse("* on an index of an earlier version", "Build it again, or name the columns")
            for field in source.table.starred:
                name = field.name.lower()
                if qualifier or (source, name) not in self.using:
                    yield field.name, [Reference(source, field)]
                elif self.using[source, name]:
                    yield field.name, self.shared[name]
