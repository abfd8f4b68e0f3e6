"""Labels of every grammatical form, in the lines that sum a query up."""

import pytest

from query_server.language.english import agreeing, as_noun, as_predicate, plural, singular


@pytest.mark.parametrize(
    ("label", "one", "several"),
    [
        ("involved in", "is involved in", "are involved in"),
        ("founded by", "was founded by", "were founded by"),
        ("played by", "is played by", "are played by"),
        ("born in", "was born in", "were born in"),
        ("named after", "is named after", "are named after"),
        ("located in the region", "is located in the region", "are located in the region"),
        ("on chromosome", "is on chromosome", "are on chromosome"),
        ("similar to", "is similar to", "are similar to"),
        ("part of", "is part of", "are part of"),
        ("instance of", "is an instance of", "are instances of"),
        ("subclass of", "is a subclass of", "are subclasses of"),
        ("member of sports team", "is a member of sports team", "are members of sports team"),
        ("music by", "has music by", "have music by"),
        ("isa", "is a", "are"),
        ("directed", "directed", "directed"),
        ("acted in", "acted in", "acted in"),
        ("reports to", "reports to", "report to"),
        ("applies to", "applies to", "apply to"),
        ("causes", "causes", "cause"),
        ("negatively regulates", "negatively regulates", "negatively regulate"),
    ],
)
def test_a_label_becomes_a_predicate(label, one, several):
    assert (as_noun(label), as_predicate(label), agreeing(as_predicate(label), True)) == ("", one, several)


@pytest.mark.parametrize(
    "label", ["has function", "unmarried partner", "place of birth", "symptoms", "industry", "seed", "format"]
)
def test_a_noun_stays_one(label):
    assert as_noun(label) == label.removeprefix("has ")


def test_a_passive_label_reads_well_from_both_ends(open_graph):
    graph = open_graph([(f"gene {n}", "involved_in", f"process {n % 2}") for n in range(6)])

    def understood(edge, **more):
        condition = {"edges": [edge], **more}
        return graph.run({"columns": [{"variable": "A"}], "conditions": [condition]}).understood

    pinned = [{"variable": "x", "one_of": "process 1"}]
    assert understood(["A", "involved_in", "x"], tests=pinned) == ("Entities that are involved in process 1",)
    assert understood(["x", "involved_in", "A"], at_least=3) == (
        "Entities that at least 3 entities are involved in",
    )


_NOUNS = """superhero/superheroes photo/photos movie/movies city/cities key/keys status/statuses bus/buses
house/houses course/courses address/addresses box/boxes match/matches coach/coaches prize/prizes alias/aliases
person/people salesman/salesmen human/humans shelf/shelves diagnosis/diagnoses aircraft/aircraft series/series
ID/IDs Category/Categories order_line/order_lines place_of_birth/places_of_birth"""


@pytest.mark.parametrize("pair", _NOUNS.split())
def test_a_noun_has_both_numbers(pair):
    one, several = pair.replace("_", " ").split("/")
    assert [singular(one), singular(several), plural(one), plural(several)] == [one, one, several, several]
