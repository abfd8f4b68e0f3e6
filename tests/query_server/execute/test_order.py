import numpy as np
import pytest

from query_server.execute.ordering import order_of


@pytest.mark.parametrize("seed", range(20))
def test_packed_rows_sort_as_plain_ones_with_empty_cells_last(seed):
    random = np.random.default_rng(seed)
    count = random.choice([5, 600, 3000])
    columns = []
    for _ in range(random.integers(1, 6)):
        nodes = random.integers(-1, random.choice([0, 3, 1000, 2**31 - 1]), random.choice([2, 50, count]))
        columns.append(random.choice([*nodes, -1][: -1 if seed % 2 else None], count).astype(np.int32))
    plain = sorted(range(count), key=lambda row: [(each[row] < 0, each[row]) for each in columns])
    assert order_of(columns).tolist() == plain
