from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gqbe_common.text.tokens import find_words, hash_word, split_words
from index_server.build.bulk_folding import as_ragged, fold_all, split_all
from query_server.keywords.understanding.parsing import parse_query

texts = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("aB1 _-+é東京ก"), max_size=12)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Côte d’Ivoire", ["cote", "d", "ivoire"]),
        ("ethnic_group G-30", ["ethnic", "group", "g", "30"]),
        ("STRASSE Straße", ["strasse", "strasse"]),
        ("iPhone手机。", ["iphone", "手", "机"]),
        ("नई दिल्ली", ["नई", "दिल्ली"]),
        ("서울 특별시", list("서울특별시")),
        ("C++, C#, C++11 and a+b", ["c++", "c#", "c++", "11", "and", "a", "b"]),
        ("AB- pre- -5 to 3-5", ["ab-", "pre", "-5", "to", "3", "5"]),
        ("2021-03-04T19:30+01:00", ["2021", "03", "04", "19", "30", "01", "00"]),
        ("?! …", []),
    ],
)
def test_words_are_folded_and_split(text, words):
    assert split_words(text) == words


@given(st.lists(texts, max_size=5))
def test_the_index_splits_texts_as_queries_do(batch):
    expected, column = list(map(split_words, batch)), pa.array(batch, pa.string())
    assert split_all(column).to_pylist() == expected
    starts, _, hashes = find_words(*as_ragged(fold_all(column)))
    assert [hashes[start:end].tolist() for start, end in pairwise(starts)] == [
        list(map(hash_word, words)) for words in expected
    ]


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ('"Tom Hanks" film', [("", "tom hanks"), ("", "film")]),
        ("“Tom Hanks”", [("", "tom hanks")]),
        ('city:paris river:"rio grande"', [("city", "paris"), ("river", "rio grande")]),
        ("Star Wars: Episode", [("", "star"), ("", "wars"), ("", "episode")]),
        ("Ann's 19:30 show?", [("", "ann"), ("", "s"), ("", "19 30"), ("", "show")]),
        ('12" vinyl', [("", "12"), ("", "vinyl")]),
        ('AC/DC & city:""', [("", "ac dc"), ("", "city")]),
    ],
)
def test_a_query_has_words_phrases_and_hints(query, terms):
    assert [(" ".join(term.hint), " ".join(term.words)) for term in parse_query(query)] == terms
