"""Runs cases.yaml in every language, against a real server with TLS and a token."""

import re
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message_factory import GetMessageClass

from clients.conformance.driver import Driver
from clients.conformance.projects import BUILDERS
from clients.conformance.stage import TOKEN
from gqbe.v1 import query_pb2

CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text(encoding="utf-8"))
METHODS = query_pb2.DESCRIPTOR.services_by_name["QueryService"].methods_by_name
RESTARTS = [case for case in CASES if case.get("server") == "restarted"]
USUAL_CONNECTION = {"address": "localhost:$port", "caCert": "$ca", "token": "$token"}


@pytest.mark.parametrize(
    ("language", "case"),
    [
        pytest.param(language, case, id=f"{language}-{case['name']}")
        for language in BUILDERS
        for case in CASES
        if language in case.get("languages", BUILDERS) and case not in RESTARTS
    ],
)
def test_case(language, case, projects, drivers, stage):
    with ExitStack() as stack:
        driver = drivers[language]
        if "environment" in case:
            driver = stack.enter_context(Driver(projects[language], **stage.resolve(case["environment"])))
        if case.get("server") == "frozen":
            stage.server.process.send_signal(signal.SIGSTOP)
            stack.callback(stage.server.process.send_signal, signal.SIGCONT)
        reply = driver.ask(command_of(case, stage))
    check(reply, case, stage)


@pytest.mark.parametrize("case", RESTARTS, ids=lambda case: case["name"])
def test_a_call_made_while_the_server_is_down_succeeds_once_it_is_back(case, drivers, stage):
    command = command_of(case, stage)
    for driver in drivers.values():
        check(driver.ask(command), case, stage)
    stage.server.kill()
    for driver in drivers.values():
        driver.send(command)
    gave_up = [language for language, driver in drivers.items() if driver.has_replied(within_seconds=0.2)]
    stage.server.restart()
    replies = [driver.receive() for driver in drivers.values()]
    assert not gave_up
    for reply in replies:
        check(reply, case, stage)


def test_a_request_past_the_servers_size_limit_is_the_callers_mistake(language, drivers, stage):
    case = {"call": "search", "request": {"text": "x" * (17 << 20)}}
    error = drivers[language].ask(command_of(case, stage))["error"]
    assert_holds(error, {"type": "INVALID_REQUEST", "message": {"matches": "too large"}})


def command_of(case, stage):
    settings = USUAL_CONNECTION | case.get("connect", {})
    connect = stage.resolve({name: value for name, value in settings.items() if value is not None})
    passed_on = ("call", "request", "then", "timeoutMs", "cancelAfterMs")
    return {"connect": connect} | {name: case[name] for name in passed_on if name in case}


def check(reply, case, stage):
    if "error" in case:
        assert "error" in reply
        assert_holds(reply["error"], case["error"] | {"type": case["error"]["reason"]})
        assert TOKEN not in reply["error"]["message"]
        return
    assert "response" in reply, reply["error"]
    method = case["call"].title()
    response = ParseDict(reply["response"], GetMessageClass(METHODS[method].output_type)())
    fields = fields_of(response)
    assert_holds(fields, case.get("response", {}))
    assert {name: len(fields[name]) for name in case.get("count", {})} == case.get("count", {})
    assert response.ByteSize() >= case.get("bytesOver", 0)
    # Whatever the case leaves unsaid must still be just what the server sends.
    same = fields == fields_of(stage.ask_bare_stub(method, request_of(case)))
    assert same, "the response differs from the bare stub's"


def request_of(case):
    fields = case.get("request", {})
    tables = {"examples", "confirmed", "counterExamples", "rows"} & fields.keys()
    fields = fields | {name: [{"cells": row} for row in fields[name]] for name in tables}
    return ParseDict(fields, GetMessageClass(METHODS[case["call"].title()].input_type)())


def fields_of(response):
    fields = MessageToDict(response, always_print_fields_with_no_presence=True)
    fields.pop("stats", None)  # Its times differ from call to call.
    return fields


def assert_holds(actual, expected):
    """Objects may have more fields than expected; lists may not have more entries."""
    match expected:
        case {"matches": str(pattern)}:
            assert re.search(pattern, actual)
        case dict():
            for name, value in expected.items():
                assert_holds(actual[name], value)
        case list():
            assert len(actual) == len(expected), actual
            for pair in zip(actual, expected, strict=True):
                assert_holds(*pair)
        case _:
            assert actual == expected
