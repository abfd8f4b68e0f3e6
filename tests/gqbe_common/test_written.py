import pytest

from gqbe_common.written.dates import read_compact_date, read_date, read_serial_date, read_time
from gqbe_common.written.numbers import read_number


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("12", "12", "12"),
        ("1,234", "1234", "1.234"),
        ("1.250", "1.250", "1250"),
        ("0.125", "0.125", None),
        ("$1,200.00", "1200.00", None),
        ("-$15.00", "-15.00", None),
        ("$-15.00", "-15.00", None),
        ("($45.50)", "-45.50", None),
        ("$ (45.50)", "-45.50", None),
        ("45.50-", "-45.50", None),
        ("1\u202f200,50\u00a0€", None, "1200.50"),
        ("CHF 1’200.50", "1200.50", None),
        ("₹12,34,567", "1234567", None),
        ("−1.234.567", None, "-1234567"),
        ("12.5%", "0.125", None),
        ("(8,0 %)", None, "-0.080"),
        (".5", "0.5", None),
        ("2,5E+15", None, "2.5E+15"),
        ("１２", "12", "12"),
        *(
            (text, None, None)
            for text in ("", "$", ".", "(5", "--5", "2019-", "1,23,4", "$5%", "1e999", "5 kg")
        ),
    ],
)
def test_numbers(text, with_point, with_comma):
    found = [read_number(text, mark) for mark in ".,"]
    assert [each and each.plain for each in found] == [with_point, with_comma]


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-14", "2024/3/14", "2024年3月14日", "14.03.2024", "14. 3. 2024", "14.03.24", "14/3/24"),
        *("14-Mar-24", "14MAR2024", "March 14, 2024", "Mar. 14 '24", "Thursday, 14th of March 2024"),
        "2024-Mar-14",
    ],
)
def test_days(text):
    assert read_date(text, "day first").plain == "2024-03-14"


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2024", "2024-01-01 00:00:00", "2025-01-01 00:00:00"),
        ("December 2024", "2024-12-01 00:00:00", "2025-01-01 00:00:00"),
        ("Mar-24", "2024-03-01 00:00:00", "2024-04-01 00:00:00"),
        ("2024-03", "2024-03-01 00:00:00", "2024-04-01 00:00:00"),
        ("3/4/65", "1965-03-04 00:00:00", "1965-03-05 00:00:00"),
        ("3/4/2024 12:05 AM", "2024-03-04 00:05:00", "2024-03-04 00:06:00"),
        ("4 March 2024 at 8pm", "2024-03-04 20:00:00", "2024-03-04 20:01:00"),
        ("2024-03-04T19:30:05+02:00", "2024-03-04 19:30:05", "2024-03-04 19:30:06"),
    ],
)
def test_a_date_is_a_period(text, start, end):
    period = read_date(text, "month first")
    assert (str(period.start), str(period.end)) == (start, end)


@pytest.mark.parametrize(
    "text", ["1.2.10", "31/02/2024", "14 March", "May", "3/4", "2024-03-04 25:00", "0000"]
)
def test_what_is_no_date(text):
    assert read_date(text, "day first") is None


def test_numbers_that_may_be_dates():
    assert read_compact_date("20240210").plain == read_serial_date("45332").plain == "2024-02-10"
    assert read_serial_date("45332.75").plain == "2024-02-10 18:00:00"
    assert read_compact_date("20241310") is None


def test_times():
    texts = ["8:30", "8:30 PM", "12 a.m.", "08:30:15", "8", "24:00", "2:1"]
    assert [str(read_time(text)) for text in texts] == [
        *("08:30:00", "20:30:00", "00:00:00", "08:30:15"),
        *["None"] * 3,
    ]
