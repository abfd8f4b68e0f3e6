"""The chart in the docs: the default ranking beside the hand-written SQL."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.speed.timing import Timing


def draw_chart(timings: Mapping[str, Mapping[str, Timing]], path: Path) -> None:
    """A group of bars for each graph, with a bar for each way of asking."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.add_subplot()
    ways = list(dict.fromkeys(way for by_way in timings.values() for way in by_way))
    width = 0.8 / len(ways)
    for place, way in enumerate(ways):
        bars = [
            (i + place * width, by_way[way]) for i, by_way in enumerate(timings.values()) if way in by_way
        ]
        tails = [[0.0] * len(bars), [timing.p95 - timing.p50 for _, timing in bars]]
        heights = [timing.p50 for _, timing in bars]
        axes.bar([x for x, _ in bars], heights, width, yerr=tails, label=way, error_kw={"elinewidth": 0.8})
    axes.set_xticks([i + 0.4 - width / 2 for i in range(len(timings))], list(timings))
    axes.set(yscale="log", ylabel="milliseconds (bar p50, line to p95)", ylim=(0.1, None))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(ways), frameon=False)
    figure.savefig(path, dpi=110)
