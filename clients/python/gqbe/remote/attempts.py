"""One request's attempts: its deadline, its retries, and what a failure means."""

import math
import time
from typing import Any

from google.rpc import status_pb2

from gqbe.errors import DeadlineExceededError, Error, UnavailableError, error_type
from gqbe.messages import from_status
from gqbe.remote.endpoint import Endpoint

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5
_FOREVER = 1e8
"""gRPC takes a timeout much longer than this for one that has passed."""


class Attempts:
    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self._endpoint = endpoint
        timeout = endpoint.timeout if timeout is None else timeout
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._give_up_at: float | None = None
        self._pause = _FIRST_PAUSE

    def time_left(self) -> float | None:
        left = self._deadline - time.monotonic()
        if left <= 0:  # gRPC would round that up to a millisecond, in which a reply can come.
            raise DeadlineExceededError("No time was left for the call. Allow more.")
        return left if left < _FOREVER else None

    def pause_after(self, failure: Any) -> float:
        """How long to wait before the next attempt. Raises the failure's error if there is to be none."""
        error = _error(failure, self._endpoint)
        now = time.monotonic()
        if self._give_up_at is None:
            self._give_up_at = min(self._deadline, now + self._endpoint.retry_seconds)
        pause, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        if not isinstance(error, UnavailableError) or now + pause >= self._give_up_at:
            raise error from None
        return pause


def _error(failure: Any, endpoint: Endpoint) -> Error:
    for key, value in failure.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            return from_status(status_pb2.Status.FromString(value))
    code, details = failure.code().name, failure.details()
    if code == "UNAVAILABLE":
        tls = "trusts this client and is trusted by it" if endpoint.credentials else "does not need TLS"
        return UnavailableError(
            f"Cannot reach {endpoint.address}. Check that the server is running and {tls}. ({details})"
        )
    if code == "DEADLINE_EXCEEDED":
        return DeadlineExceededError(
            f"{endpoint.address} did not answer in time. Allow more, or ask for less."
        )
    if code == "UNIMPLEMENTED":
        return Error(f"{endpoint.address} does not answer this call. Check that it is a gqbe query server.")
    if code == "RESOURCE_EXHAUSTED" and "larger than max" in details:
        code, details = "INVALID_ARGUMENT", f"The request is too large. Send less in one call. ({details})"
    return error_type("", code)(details or code)
