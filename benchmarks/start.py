"""How soon `semattn compare` and `semattn search` answer, beside importing transformers' BERT."""

import subprocess
import sys
import tempfile
from functools import partial

from common import race

import semattn
from semattn.extensions.study.datasets import banking77


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


if __name__ == "__main__":
    peer, shares = python("-c", "from transformers import BertModel"), []
    with tempfile.TemporaryDirectory() as folder:
        semattn.explore(banking77.sample("train", 1000)[0]).save(folder)
        for command in (["compare", "It came", "It never came"], ["search", folder, "lost card"]):
            ours, theirs = race(python("-m", "semattn", *command), peer, rounds=3)
            print(f"{command[0]} {ours:.2f} s, the import {theirs:.2f} s")
            shares.append(ours / theirs)
    print(f"ratio {1 / max(shares):.2f}")
