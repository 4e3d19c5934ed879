"""Training with the classes of notebooks 02 and 05, as after an edit, beside the package's own.

Each side takes the same 20 batches on one thread, in the precision that training would use. Set
SEMATTN_PRECISION=float32 to give both sides the same.
"""

import ast
import sys
import tempfile
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from common import race

from semattn.models.config import La, Zhuang
from semattn.models.devices import precision, training_mode
from semattn.notebook import cells, parameters
from semattn.study import recorded_runs

LA = {"attention": "SelfAttention", "squash": "Squash", "head": "Head", "encoder": "TreeCell"}
ZHUANG = {"attention": "Attention", "head": "Head", "encoder": "Encoder"}
#: Pair features cost no time in a step, and minutes to compute.
MODELS = [("02", La.as_released(), LA), ("05", Zhuang.as_written(features="none"), ZHUANG)]


def classes_of(notebook, folder):
    code = ast.parse("\n".join(cells.read(parameters.notebook_path(notebook))))
    kept = [n for n in code.body if isinstance(n, ast.Import | ast.ImportFrom | ast.ClassDef)]
    Path(folder, f"page{notebook}.py").write_text("\n".join(map(ast.unparse, kept)))
    return import_module(f"page{notebook}")


def steps(config):
    _, trainer = recorded_runs.start(replace(config, limit=20 * config.batch_size), "cpu")
    trainer.network.train()
    batches = np.random.default_rng(0).permutation(len(trainer.train.gold)).reshape(20, -1)
    return lambda: [trainer.step(rows) for rows in batches]


if __name__ == "__main__":
    cpu = torch.device("cpu")
    print(f"precision: {precision(cpu)}")
    with tempfile.TemporaryDirectory() as folder, training_mode(cpu):
        sys.path.append(folder)
        for notebook, config, parts in MODELS:
            page, fast = classes_of(notebook, folder), steps(config)
            for part, name in parts.items():
                ours, own = race(fast, steps(replace(config, **{part: getattr(page, name)})), 3)
                times = f"{50 * own:.0f} ms a step, and ours {50 * ours:.0f} ms"
                print(f"{type(config).__name__}, own {part}: {times}, ratio {own / ours:.2f}")
