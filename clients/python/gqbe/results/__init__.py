"""What a graph answers. Each record mirrors a message in `protos/gqbe/v1/query.proto`.

Records that a result holds by the hundred are named tuples, which cost a third of a frozen dataclass.
"""

from gqbe.entities import Attribute, Edge, Entity, Label, LabelKind, ValueType
from gqbe.results.blocks import ColumnBlock, RowBlock, TableRows
from gqbe.results.browsing import (
    AttributeSummary,
    BuildReport,
    InfoResult,
    LabelCount,
    LabelSummary,
    LookupResult,
    SchemaResult,
    ShowResult,
    Suggestion,
    TypeSummary,
)
from gqbe.results.cells import Cell, TableRow
from gqbe.results.editing import Edit, EditableColumn, EditableCondition, EditResult, OfferedField
from gqbe.results.parts import Column, Reading, Stage, Stats
from gqbe.results.query_graph import (
    Condition,
    ExportResult,
    QueryEdge,
    QueryGraph,
    QueryNode,
    QueryTest,
    Row,
    Shows,
)
from gqbe.results.ranked import Answer, Binding, Example, QueryResult
from gqbe.results.rows import Alternative, FilledRow, FillResult, Phrase, ReportResult, TableResult
from gqbe.results.trees import SearchResult, TermMatch, Tree, TreeEdge

__all__ = [
    "Alternative",
    "Answer",
    "Attribute",
    "AttributeSummary",
    "Binding",
    "BuildReport",
    "Cell",
    "Column",
    "ColumnBlock",
    "Condition",
    "Edge",
    "Edit",
    "EditResult",
    "EditableColumn",
    "EditableCondition",
    "Entity",
    "Example",
    "ExportResult",
    "FillResult",
    "FilledRow",
    "InfoResult",
    "Label",
    "LabelCount",
    "LabelKind",
    "LabelSummary",
    "LookupResult",
    "OfferedField",
    "Phrase",
    "QueryEdge",
    "QueryGraph",
    "QueryNode",
    "QueryResult",
    "QueryTest",
    "Reading",
    "ReportResult",
    "Row",
    "RowBlock",
    "SchemaResult",
    "SearchResult",
    "ShowResult",
    "Shows",
    "Stage",
    "Stats",
    "Suggestion",
    "TableResult",
    "TableRow",
    "TableRows",
    "TermMatch",
    "Tree",
    "TreeEdge",
    "TypeSummary",
    "ValueType",
]
