"""python -m benchmarks.words FOLDER [--work DIR]

Fits the weights by which questions in words are read, and writes them into the product.

Each of the three networks learns from what the one before it says about databases that this did not see.
The figures that are printed come from such folds too. The weights that are written have seen everything.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.words.corpus import Asked, Corpus
from benchmarks.words.stages import Trial, fit_parts, fit_rankers, try_questions
from gqbe_common.kernels.arrays import Floats
from query_server.infer.words.decision import MOST_TABLES
from query_server.infer.words.network import Model

SURE = 0.9


def ranked_tables(trial: Trial, logits: Floats) -> list[tuple[float, bool]]:
    """The probability of each different result, and whether it is right. Likeliest first."""
    chances: dict[tuple[int, bool], float] = defaultdict(float)
    odds = np.exp(logits - np.logaddexp.reduce(logits, initial=0.0)).tolist()
    for tried, chance in zip(trial.readings, odds, strict=True):
        chances[tried.rows, tried.is_right] += chance
    return sorted([(chance, right) for (_, right), chance in chances.items()], key=lambda each: -each[0])


def report(questions: Sequence[Asked], trials: Sequence[Trial], logits: Sequence[Floats]) -> None:
    figures: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for asked, trial, scores in zip(questions, trials, logits, strict=True):
        tables, own = ranked_tables(trial, scores) or [(0.0, False)], figures[asked.collection]
        chance, is_right = tables[0]
        if not asked.answers:
            own["unanswerable_over_half"].append(chance > 0.5)
            own["unanswerable_sure"].append(chance >= SURE)
            continue
        own[asked.form].append(is_right)
        own["sure"].append(chance >= SURE)
        own["sure_right"] += [is_right] * (chance >= SURE)
        if asked.form == "words":
            own["listed"].append(any(right for _, right in tables[:MOST_TABLES]))
            own["among_all"].append(any(right for _, right in tables))
    for collection, own in sorted(figures.items()):
        print(
            collection, *(f"{name} {np.mean(own[name]):.3f}" for name in sorted(own) if own[name]), sep=" | "
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "folder", type=Path, help="with tasks/NAME.asked.jsonl.gz and data/NAME/databases.tar.xz"
    )
    parser.add_argument("--work", type=Path, help="keeps the indexes, and the weights without each fold")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = args.work or Path(temporary)
        corpus = Corpus(args.folder, work)
        parts = fit_parts(corpus)
        trials = try_questions(corpus, parts)
        sketches, readings, logits = fit_rankers(corpus.questions, trials)
        models = list(map(Model, parts, sketches, readings))
        for fold, model in enumerate(models[:-1]):
            np.savez_compressed(work / f"weights-{fold}.npz", **model.arrays())
        np.savez_compressed(str(files("query_server.infer.words") / "weights.npz"), **models[-1].arrays())
        report(corpus.questions, trials, logits)


if __name__ == "__main__":
    main()
