"""Answers any request from a set of shards. Every interface ends here."""

from pkgutil import resolve_name
from typing import Any

from gqbe import requests
from gqbe_common.probes.protocol import Call, ShardSet
from query_server.cluster.reader import Budget, GraphReader
from query_server.limits import check_request

# Named rather than imported, so that a command loads only the search that it runs.
_HANDLERS: dict[type, str] = {
    requests.QueryRequest: "query_server.answers.ranked:query",
    requests.TableRequest: "query_server.answers.table:table",
    requests.ReportRequest: "query_server.browse.report:report",
    requests.RunRequest: "query_server.answers.run:run",
    requests.EditRequest: "query_server.answers.edit:edit",
    requests.FillRequest: "query_server.fill.fill:fill",
    requests.SearchRequest: "query_server.keywords.search:search",
    requests.LookupRequest: "query_server.resolve.lookup:lookup",
    requests.ShowRequest: "query_server.browse.show:show",
    requests.InfoRequest: "query_server.browse.info:info",
    requests.SchemaRequest: "query_server.schema.summary:schema",
    requests.ExportRequest: "query_server.export.export:export",
}
_loaded: dict[type, Any] = {}


def answer(request: requests.Request, shards: ShardSet, call: Call, budget: Budget) -> Any:
    """The result of the type that belongs to the request. It blocks, and is safe in many threads."""
    check_request(request)
    kind = type(request)
    if kind not in _loaded:
        _loaded[kind] = resolve_name(_HANDLERS[kind])
    return _loaded[kind](GraphReader(shards, call, budget), request)
