import copy
import pickle
from dataclasses import asdict
from typing import get_args, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gqbe
from gqbe import requests
from gqbe.messages import from_message, from_parts, from_status, to_message, to_parts, to_status
from gqbe.results import Answer
from gqbe.v1 import query_pb2
from tests.sdk.records import ADA, RESULT_TYPES, founders, values_of

RECORD_TYPES = [*get_args(requests.Request), *RESULT_TYPES]


@pytest.mark.parametrize("kind", RECORD_TYPES)
@settings(max_examples=15)
@given(data=st.data())
def test_a_record_survives_the_wire(kind, data):
    record = data.draw(values_of(kind))
    message = to_message(record)
    received = from_message(type(message).FromString(message.SerializeToString()))
    assert received == record
    fields = [field.name for field in message.DESCRIPTOR.fields if field.name != "blocks"]
    assert fields == list(get_type_hints(kind))


def test_a_received_result_acts_like_any_other_before_it_is_read():
    for use in (repr, hash, asdict, copy.copy, lambda result: pickle.loads(pickle.dumps(result))):
        assert use(from_message(to_message(founders()))) == use(founders())
    assert not hasattr(from_message(to_message(founders())), "answer")


def test_an_unset_field_takes_its_default_and_a_zero_stays():
    assert from_message(query_pb2.QueryRequest()) == requests.QueryRequest(())
    assert from_message(query_pb2.ShowRequest()).page_size == 100
    assert from_message(to_message(requests.QueryRequest((), k=0))).k == 0


@pytest.mark.parametrize("message", [query_pb2.QueryRequest(ranking=9), query_pb2.ExportRequest()])
def test_an_unknown_or_missing_choice_is_refused(message):
    with pytest.raises(gqbe.InvalidRequestError, match="must be one of"):
        from_message(message)


@pytest.mark.parametrize("count", [1, 200])
def test_parts_stay_small_and_join_up(count):
    result = founders(*[Answer((ADA, ADA), float(n), (0,)) for n in range(count)])
    parts = list(to_parts(result, part_bytes=1000))
    assert max(part.ByteSize() for part in parts) < 1100
    assert from_parts(parts) == result


@pytest.mark.parametrize("kind", [gqbe.Error, *gqbe.Error.__subclasses__()])
def test_an_error_survives_the_wire(kind):
    status = to_status(kind("Which Adá?", text="Adá", candidates=[ADA], suggestions=["Ada"]))
    error = from_status(status)
    assert (type(error), str(error), error.text) == (kind, "Which Adá?", "Adá")
    assert (error.candidates, error.suggestions) == ((ADA,), ("Ada",))


def test_a_status_can_be_read_with_our_proto_alone():
    status = query_pb2.ErrorStatus.FromString(to_status(gqbe.UnknownNameError("No.")).SerializeToString())
    details = {detail.type_url: detail.value for detail in status.details}
    detail = query_pb2.ErrorDetail.FromString(details["type.googleapis.com/gqbe.v1.ErrorDetail"])
    assert (status.code, status.message, detail.reason) == (5, "No.", "UNKNOWN_NAME")
