import pytest

from gqbe_common.machine import usable_bytes, usable_cores


@pytest.mark.parametrize(
    ("files", "is_limited"),
    [
        ({"cpu.max": "50000 100000\n", "memory.max": "1000000\n"}, True),
        ({"cpu.max": "max 100000\n", "memory.max": "max\n"}, False),
        (
            {
                "cpu/cpu.cfs_quota_us": "100000\n",
                "cpu/cpu.cfs_period_us": "100000\n",
                "memory/memory.limit_in_bytes": "1000000\n",
            },
            True,
        ),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_the_limits_of_a_container_count(tmp_path, files, is_limited):
    whole = usable_cores(tmp_path), usable_bytes(tmp_path)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert (usable_cores(tmp_path), usable_bytes(tmp_path)) == ((1, 10**6) if is_limited else whole)
