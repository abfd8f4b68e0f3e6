"""Makes the calls on standard input with the Python client. The protocol is in ../../README.md."""

import json
import re
import sys
import time
from datetime import date, datetime
from functools import cache

import grpc
from google.protobuf.json_format import MessageToDict, ParseDict

import gqbe
from gqbe.messages import from_message, to_message
from gqbe.v1 import query_pb2, query_pb2_grpc


def keywords(fields):
    return {re.sub("[A-Z]", r"_\g<0>", name).lower(): value for name, value in fields.items()}


def as_json(record):
    return MessageToDict(to_message(record))


def word(enum_name):
    return enum_name.rpartition("_")[2].lower()


@cache
def connect(settings):
    options = keywords(json.loads(settings))
    for given, name in (("timeout_ms", "timeout"), ("retry_ms", "retry_seconds")):
        if given in options:
            options[name] = options.pop(given) / 1000
    return gqbe.connect(**options)


@cache
def bare_stub(address):
    return query_pb2_grpc.QueryServiceStub(grpc.insecure_channel(address))


def perform(command):
    graph = connect(json.dumps(command["connect"]))
    request = keywords(command["request"])
    if "timeoutMs" in command:
        request["timeout"] = command["timeoutMs"] / 1000
    if "ranking" in request:
        request["ranking"] = word(request["ranking"])
    match command["call"]:
        case "connect":
            return {}
        case "lookup":
            return {"entities": list(map(as_json, graph.lookup(**request)))}
        case "export":
            query = from_message(ParseDict(request["query"], query_pb2.QueryGraph()))
            return {"text": graph.export(query, word(request["format"]))}
        case "table" | "query" if "then" in command:
            return follow_up(graph, getattr(graph, command["call"])(**request), command["then"])
        case "table" if "words" in request:
            return as_json(graph.ask(**request))
        case "run" if "sql" not in request:
            query = request.pop("saved", None) or from_message(
                ParseDict(request.pop("query"), query_pb2.QueryGraph())
            )
            return as_json(graph.run(query, **request))
        case "timeClient":
            return repeat(lambda: graph.query(**request), command["repeat"])
        case "timeStub":
            stub = bare_stub(command["connect"]["address"])
            rows = [{"cells": row} for row in request["examples"]]
            message = query_pb2.QueryRequest(examples=rows, k=request["k"])
            return repeat(lambda: stub.Query(message), command["repeat"])
        case method:
            return as_json(getattr(graph, method)(**request))


def follow_up(graph, result, then):
    match then:
        case "values":
            return [[typed(cell.value) for cell in row.cells] for row in result.rows]
        case "again":
            return as_json(
                graph.table([[cell.value for cell in result.rows[0].cells]], confirmed=result.rows[1:])
            )
        case "run":
            ran = graph.run(result.query)
            return {"rows": as_json(ran)["rows"], "text": graph.export(ran, "sql")}
    return {"text": graph.export(result, word(then))}


def typed(value):
    if isinstance(value, date):
        return {"moment": datetime.fromisoformat(value.isoformat()).isoformat()}
    return value


def repeat(query, count):
    seconds = []
    for _ in range(count):
        start = time.perf_counter()
        # Both sides convert lazily, so the time includes reading the answers.
        _ = [(answer.score, [entity.name for entity in answer.entities]) for answer in query().answers]
        seconds.append(time.perf_counter() - start)
    return seconds


for line in sys.stdin:
    try:
        reply = {"response": perform(json.loads(line))}
    except gqbe.Error as error:
        detail = {"text": error.text, "suggestions": error.suggestions, "reason": error.reason}
        detail["candidates"] = list(map(as_json, error.candidates))
        reply = {"error": detail | {"type": type(error).reason, "message": str(error)}}
    print(json.dumps(reply), flush=True)
