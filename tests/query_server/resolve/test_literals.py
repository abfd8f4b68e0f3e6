import pytest

from gqbe_common.values import ValueType
from query_server.resolve.literals import number_spans, read_spans, time_spellings


@pytest.mark.parametrize(
    ("text", "meant", "not_meant"),
    [
        ("1000.3000000000011", 1000.3, 1000.3001),
        ("1071.3699999999985", 1071.37, 1071.36),
        ("18.399999618530273", 18.4, 18.4001),
        ("18.4", 18.44, 18.46),
        ("1200", 1200.4, 1203),
        ("12,000", 12_340, 12_600),
        ("1000000", 1_020_000, 1_200_000),
        ("$1.2M", 1_234_567, 1_300_000),
        ("about 45k", 45_200, 46_000),
        ("(45.50)", -45.5, 45.5),
        ("12.5%", 0.1251, 0.126),
        ("12.5%", 12.5, 1.25),
        ("1.250 €", 1250, 125),
        ("123456789012345", 123456789012345, 123456789012346),
    ],
)
def test_a_cell_stands_for_the_numbers_that_people_would_write_so(text, meant, not_meant):
    def fits(number):
        return any(span.rounded_low <= number < span.rounded_high for span in number_spans(text))

    assert fits(meant)
    assert not fits(not_meant)


@pytest.mark.parametrize(
    ("text", "value_type", "count"),
    [
        ("1,234", ValueType.NUMBER, 2),
        ("1.234", ValueType.NUMBER, 1),
        ("0e999", ValueType.NUMBER, 1),
        ("03/04/21", ValueType.DATE, 2),
        ("20240210", ValueType.DATE, 1),
        ("9999-12-31", ValueType.DATE, 1),
        ("Yes", ValueType.BOOLEAN, 1),
        ("Yes", ValueType.TEXT, 0),
    ],
)
def test_the_ways_to_read_a_text(text, value_type, count):
    assert len(read_spans(text, value_type)) == count


def test_a_time_is_sought_in_each_spelling():
    assert time_spellings("8:30 am") == ["08:30:00", "08:30", "8:30:00", "8:30"]
