"""`semattn explore` on 10,000 and on 100,000 distinct texts: time, memory, and a search.

No public set here is so large. Each text is a Banking77 question, with the last two words of
another question of the same intent in place of its own. Give a folder to keep the results.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import semattn
from semattn.extensions.study.datasets import banking77

QUERIES = "late delivery of my card", "charged twice", "zzxqy", "how do I close the account?"


def variations(count):
    texts, truth = banking77.sample("train", None)
    words = pd.Series(texts).str.split().tolist()
    peers, found = pd.Series(truth).groupby(truth).indices, {}
    random = np.random.default_rng(0)
    while len(found) < count:
        i = random.integers(len(texts))
        found[" ".join(words[i][:-2] + words[random.choice(peers[truth[i]])][-2:])] = truth[i]
    return list(found), list(found.values())


def measure(count, folder):
    (texts, truth), source, out = variations(count), folder / f"{count}.csv", folder / str(count)
    pd.DataFrame({"text": texts}).to_csv(source, index=False)
    start = time.perf_counter()
    command = [sys.executable, "-m", "semattn", "explore", source, "--out", out]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    seconds = time.perf_counter() - start
    assert status == 0
    found, times = semattn.Exploration.load(out), []
    found.search("The first search loads the model.")
    for query in QUERIES * 5:
        start = time.perf_counter()
        found.search(query)
        times.append(1000 * (time.perf_counter() - start))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(
        f"{count:,} texts: {seconds:.0f} s, {peak:.2f} GB, "
        f"NMI {banking77.match(found.texts['cluster'].fillna(0), truth)['nmi']:.3f}, "
        f"search {np.median(times):.0f} ms (at most {max(times):.0f}), "
        f"report {(out / 'report.html').stat().st_size / 1e6:.1f} MB"
    )
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        folder.mkdir(parents=True, exist_ok=True)
        small, large = (measure(count, folder) for count in (10_000, 100_000))
    print(f"ratio {large / small:.1f}")
