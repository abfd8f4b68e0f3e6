import pytest

import gqbe
from tests.query_server.export import shop


@pytest.fixture(scope="package")
def plain_index(tmp_path_factory):
    """The shop, built from a list of edges and a table of nodes."""
    files = shop.write_plain(folder := tmp_path_factory.mktemp("plain"))
    gqbe.build(files.pop("source"), folder / "index", **files)
    return folder / "index"


@pytest.fixture(scope="package")
def plain(plain_index):
    with gqbe.open(plain_index) as graph:
        yield graph


@pytest.fixture(scope="package")
def shop_file(tmp_path_factory):
    return shop.write_sqlite(tmp_path_factory.mktemp("shop") / "shop.sqlite")


@pytest.fixture(scope="package")
def sample():
    with gqbe.open() as graph:
        yield graph
