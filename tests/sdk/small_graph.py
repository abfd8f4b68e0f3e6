"""A graph with few facts and some awkward names, for the SDK and the command."""

import gqbe

CAPITALS = {
    "France": "Paris",
    "Japan": "Tōkyō",
    "Peru": "Lima",
    "Italy": "Rome",
    "Kenya": "Nairobi",
    "Formula": "=1+1",
    "Markup": "[bold]<b>Loud",
    "Escape": "Wipe\x1b[2J\x9b1m",
    "Bar|land": 'Pipe, "Town"',
}
FANS = 1500
"""The band has a long name, so that the pairs of fan and band together pass 4 MiB."""


def build(folder):
    edges = [(country, "capital", city) for country, city in CAPITALS.items()]
    edges += [(country, "continent", "Europe") for country in ("France", "Italy")]
    edges += [(f"fan{number}", "follows", "Band") for number in range(FANS)]
    edges += [("paris_texas", "state", "Texas"), ("twin1", "state", "Texas"), ("twin2", "state", "Ohio")]
    names = {
        "paris_texas": "Paris",
        "twin1": "Springfield",
        "twin2": "Springfield",
        "Band": "Band" + " la" * 1000,
    }
    (folder / "names.tsv").write_text("".join(f"{entity}\t{name}\n" for entity, name in names.items()))
    gqbe.build(edges, folder / "index", names=folder / "names.tsv")
    return folder / "index"
