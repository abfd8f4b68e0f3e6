from datetime import date

import pytest

from query_server.language.figures import read_figures
from query_server.language.question import Question

A_WEDNESDAY = date(2024, 5, 15)


def figures(text):
    question = Question(text)
    return list(read_figures(question.texts, [word.is_capital for word in question.words], A_WEDNESDAY))


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("over $1,250.50", 1250.5),
        ("at least twelve", 12),
        ("above 2.5 million", 2.5e6),
        ("under 40k", 4e4),
        ("below -3", -3),
        ("order no. 17", 17),
    ],
)
def test_numbers_are_read_as_people_type_them(text, number):
    assert [each.number for each in figures(text)] == [number]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("in 2019", "2019-01-01", "2020-01-01"),
        ("in March 2020", "2020-03-01", "2020-04-01"),
        ("on the 4th of July, 2021", "2021-07-04", "2021-07-05"),
        ("on 2021/7/4", "2021-07-04", "2021-07-05"),
        ("in Q4 2023", "2023-10-01", "2024-01-01"),
        ("in the second quarter of 2023", "2023-04-01", "2023-07-01"),
        ("sales yesterday", "2024-05-14", "2024-05-15"),
        ("sales this week", "2024-05-13", "2024-05-20"),
        ("sales last month", "2024-04-01", "2024-05-01"),
        ("sales last quarter", "2024-01-01", "2024-04-01"),
        ("sales last year", "2023-01-01", "2024-01-01"),
        ("in the last year", "2023-05-16", "2024-05-16"),
        ("in the past 30 days", "2024-04-16", "2024-05-16"),
    ],
)
def test_a_date_stands_for_its_whole_period(text, start, end):
    (figure,) = figures(text)
    assert [each.date().isoformat() for each in figure.period] == [start, end]


@pytest.mark.parametrize("text", ["what was the last year with a sale", "who may apply", "Formula_1 races"])
def test_other_words_are_no_figures(text):
    assert figures(text) == []
