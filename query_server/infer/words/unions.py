"""Questions that ask the same of two tables, as "phones of customers and suppliers" does."""

from collections.abc import Iterator
from dataclasses import replace

from query_server.infer.words.context import Context
from query_server.infer.words.fields import Field
from query_server.infer.words.parts import Part
from query_server.infer.words.sketches import Sketch
from query_server.language.thesaurus import stem_of


def twin_sketches(context: Context, sketch: Sketch) -> Iterator[Sketch]:
    """The same sketch, for each table that the question names side by side with its own."""
    table, *others = sketch.tables
    if others or any(part.term.total or part.role in ("order", "relate") for part in sketch.parts):
        return
    for twin in context.side_by_side.get(table, ()):
        parts = [_in_table(context, part, twin) for part in sketch.parts]
        if all(parts):
            yield sketch._replace(parts=tuple(filter(None, parts)))


def _in_table(context: Context, part: Part, table: str) -> Part | None:
    own, fields = part.term.field, context.vocabulary.fields[table]
    if part.against or own.way or own.formula or (own.type == "entity" and not own.columns):
        return None
    alike = [each for each in fields if each.kind == own.kind and _gist(context, each) == _gist(context, own)]
    if not alike and (own.is_name or own.kind == "name"):
        alike = [context.vocabulary.tables[table]] * (part.role == "show")
    types = [column.type for column in own.columns]
    fitting = [each for each in alike if [column.type for column in each.columns] == types]
    return replace(part, term=part.term._replace(field=fitting[0])) if fitting else None


def _gist(context: Context, field: Field) -> set[str]:
    """The words of its name that are not its table's."""
    own, of_table = ({*map(stem_of, context.vocabulary.words(each))} for each in (field.name, field.table))
    return own - of_table
