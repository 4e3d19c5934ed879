"""Awkward texts: time at one size and at ten times that, and the tree model's memory."""

import time

from common import peak_memory

import semattn

if __name__ == "__main__":
    tree, ratios = semattn.load("tree", "cpu"), []
    tree.encode([f"Text {n}. " + "A man is walking his dog in the park. " * 79 for n in range(300)])
    print(f"300 texts of 3,000 characters with the tree model: peak {peak_memory()}")
    for name, unit in [("tree", "!"), ("minilm", "!"), ("multilingual", "快递太慢了，")]:
        model, seconds = semattn.load(name, "cpu"), []
        for size in (300, 3000, 30_000):  # The first only loads what is needed.
            start = time.process_time()
            model.summarize(unit * (size // len(unit)))
            seconds.append(time.process_time() - start)
        print(f"{name}, {unit}: {seconds[1]:.2f} s for 3,000, {seconds[2]:.2f} s for 30,000")
        ratios.append(seconds[2] / seconds[1])
    print(f"ratio {max(ratios):.1f}")
