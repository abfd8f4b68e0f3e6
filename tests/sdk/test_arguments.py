import numpy as np
import pandas as pd
import pytest

import gqbe
from gqbe import arguments, batches
from gqbe.results import Answer, Cell, FilledRow, FillResult, Stage, Stats
from tests.sdk.records import ADA, ENGINES

PAIR = (("ada", "engines"),)


@pytest.mark.parametrize(
    ("given", "rows"),
    [
        ([("ada", "engines")], PAIR),
        ([["ada", "engines"]], PAIR),
        (("ada", "engines"), PAIR),
        ("ada | engines", PAIR),
        (["ada|engines"], PAIR),
        (iter([(ADA, ENGINES)]), PAIR),
        ([Answer((ADA, ENGINES), 1.0, ())], PAIR),
        (np.array([["ada", "engines"]]), PAIR),
        (pd.DataFrame({"who": ["ada"], "what": ["engines"]}), PAIR),
        ("Paris", (("Paris",),)),
        (["Paris", "Rome"], (("Paris",), ("Rome",))),
        (ADA, (("ada",),)),
        (r"AC\|DC | Sydney", (("AC|DC", "Sydney"),)),
        ([("AC|DC",)], (("AC|DC",),)),
        ([(7157, "x")], (("7157", "x"),)),
    ],
)
def test_rows_come_in_many_shapes(given, rows):
    assert arguments.rows(given, "examples") == rows


def test_blanks_come_in_many_shapes():
    table = pd.DataFrame(
        {"film": ["Up", "Jaws", "Rocky"], "year": [2009, None, None], "by": ["?", " ", None]}
    )
    assert arguments.rows_to_fill(table, "rows") == (
        ("Up", "2009", ""),
        ("Jaws", "", ""),
        ("Rocky", "", ""),
    )


@pytest.mark.parametrize(
    "given",
    [5, b"ada", {"ada": "engines"}, [None], [("ada", None)], [{"ada", "engines"}], [[["ada"]]], ["\ud800"]],
)
def test_other_shapes_are_refused(given):
    with pytest.raises(gqbe.InvalidRequestError, match="examples"):
        arguments.rows(given, "examples")


def test_a_text_by_itself_is_not_a_list_of_letters():
    assert arguments.texts("born in", "ignore_labels") == ("born in",)


def test_a_long_table_is_cut_by_rows_and_by_size():
    assert [len(batch) for batch in batches.cut((("a", ""),) * 25_000)] == [10_000, 10_000, 5_000]
    assert [len(batch) for batch in batches.cut((("a" * 3998, ""),) * 150)] == [100, 50]


def test_examples_are_drawn_from_all_over_a_table():
    examples, rows = batches.split_table([(str(n), "x") for n in range(5000)] + [("a", ""), ("", "")])
    assert (len(examples), examples[-1], rows) == (1000, ("4995", "x"), (("a", ""),))


def test_batches_join_into_one_result():
    def part(text, reason):
        return FillResult(
            (FilledRow((Cell(text),)),), ("A is B",), not reason, reason, Stats(2, stages=(Stage("x", 1),))
        )

    joined = batches.join([part("a", ""), part("b", "no time")])
    assert [row.cells[0].text for row in joined.rows] == ["a", "b"]
    assert (joined.understood, joined.exact, joined.inexact_reason) == (("A is B",), False, "no time")
    assert joined.stats == Stats(4, stages=(Stage("x", 2),))
