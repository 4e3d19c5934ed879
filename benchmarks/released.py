"""`semattn explore` beside its last release, which is taken from this repository's history.

Both run as whole processes, from one CSV file, with their defaults. They take turns on Banking77's
10,003 training texts, and each keeps its best of three, or of the number that is given.

`--drafts` compares their drafts of labelled product reviews instead, on the test products. A topic
stands for the commonest aspect of its texts.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from semattn.extensions.study.datasets import banking77, product_reviews
from semattn.files import STUDY

RELEASE = "bce7ca0d9959cb3109b170cf88a7dc3397000149"


def explore(tree, texts, scratch):
    """The seconds by the clock and of the processor, and the table of the texts."""
    source, out = scratch / "input.csv", Path(tempfile.mkdtemp(dir=scratch))
    pd.DataFrame({"text": texts}).to_csv(source, index=False)
    command = [sys.executable, "-m", "semattn", "explore", source, "--out", out, "--device", "cpu"]
    env, before, start = os.environ | {"PYTHONPATH": str(tree)}, os.times(), time.perf_counter()
    subprocess.run(command, cwd=tree, env=env, check=True, stdout=subprocess.DEVNULL)
    seconds, used = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
    return seconds, used, pd.read_csv(out / "texts.csv", dtype=str, keep_default_na=False)


def speed(trees, scratch, rounds):
    texts, truth = banking77.sample("train", None)
    runs, best = {name: [] for name in trees}, {}
    for some in [texts[:50]] + [texts] * rounds:  # The first round downloads and compiles.
        for name, tree in trees.items():
            print(f"{name}, {len(some):,} texts", file=sys.stderr)
            runs[name].append(explore(tree, some, scratch))
    for name, (_, *timed) in runs.items():
        seconds, used, tables = zip(*timed, strict=True)
        best[name], nmi = (
            (min(seconds), min(used)),
            banking77.match(tables[0].cluster, truth)["nmi"],
        )
        print(f"{name}: {min(seconds):.1f} s, {min(used):.1f} s of processor time, NMI {nmi:.4f}")
    clock, processor = np.divide(best["released"], best["ours"])
    print(f"ratio {clock:.2f}, and {processor:.2f} in processor time")


def drafts(trees, scratch):
    singles, pairs = (product_reviews.coded_answers("test", count) for count in (1, 2))
    for name, tree in trees.items():
        rows = []
        for start in range(0, 500, 100):
            some = singles[start : start + 100].reset_index()
            table = explore(tree, some.answer, scratch)[2]
            labels = pd.Series(table.topic.unique())
            measures = product_reviews.draft_quality(table.topic, some.codes)
            rows.append(measures | {"one phrase": 1 - labels.str.contains(",|“").mean()})
        print(f"{name}, five files of 100 answers:\n{pd.DataFrame(rows).mean().round(3).to_dict()}")
        table = explore(tree, pairs.answer, scratch)[2]
        found = [[topic for topic in cell.split("; ") if topic] for cell in table["topics"]]
        print(
            f"{name}, answers of two sentences:\n{product_reviews.draft_match(found, pairs.codes)}"
        )


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        archive = subprocess.check_output(["git", "archive", RELEASE, "semattn"], cwd=STUDY)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(scratch / "released", filter="data")
        trees = {"released": scratch / "released", "ours": STUDY}
        if "--drafts" in sys.argv:
            drafts(trees, scratch)
        else:
            speed(trees, scratch, int(sys.argv[1]) if sys.argv[1:] else 3)


if __name__ == "__main__":
    main()
