import pytest

import gqbe
from gqbe.errors import NotConnectedError
from gqbe_common.kernels.compiling import kernel


def test_examples_are_called_unconnected_only_by_a_search_that_compiled_nothing(monkeypatch):
    fresh_kernel, attempts = kernel(eval("lambda: 0")), []

    def compile_then_fail(*_):
        attempts.append(fresh_kernel())
        raise NotConnectedError(f"Attempt {len(attempts)}")

    monkeypatch.setattr("gqbe_app.local.answer", compile_then_fail)
    with gqbe.open() as graph, pytest.raises(NotConnectedError, match="Attempt 2"):
        graph.query([("Paris", "Tokyo")])
