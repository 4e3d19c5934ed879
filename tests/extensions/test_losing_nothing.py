"""Faults that could cost a user their work, their time or their memory."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import semattn
from semattn import SemattnError
from semattn.cli import main
from semattn.extensions.encoders import subwords
from semattn.extensions.exploration import folder as saved
from semattn.files import cache_folder
from semattn.models.config import La, Transformer, Zhuang
from semattn.study import recorded_runs
from semattn.study.lab import Lab
from semattn.text import parsing, words

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_training_that_diverges_stops_and_leaves_nothing(small, lab):
    config = replace(small["zhuang"], loss="mse", learning_rate=1e30, weight_decay=1e30)
    with pytest.raises(SemattnError, match="diverged in epoch 1"):
        lab.train({"wild": config})
    key = recorded_runs.run.key({"config": config})
    assert not list(lab.folder.rglob("*.json"))
    assert not [*cache_folder().glob(f"models/{key}"), *cache_folder().glob(f"checkpoints/{key}*")]


KILLED = """
import os, signal, sys
from pathlib import Path
from semattn.files import together

def dying(move):
    def method(path, target):
        if not next(left):
            os.kill(os.getpid(), signal.SIGKILL)
        return move(path, target)
    return method

folder, new, moves = sys.argv[1:]
left = iter(range(int(moves), -1, -1))
Path.rename, Path.replace = dying(Path.rename), dying(Path.replace)
with together(Path(folder)) as draft:
    for path in Path(new).iterdir():
        (draft / path.name).write_bytes(path.read_bytes())
"""


@pytest.mark.parametrize("moves", range(6))
def test_a_killed_save_leaves_the_old_exploration_or_the_new(tmp_path, moves):
    found = semattn.Exploration.load(FIXTURES / "exploration-1").rename({1: "old"})
    found.save(tmp_path / "out")
    found.rename({1: "new"}).save(tmp_path / "new")
    command = [sys.executable, "-c", KILLED, tmp_path / "out", tmp_path / "new", str(moves)]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    label = semattn.Exploration.load(tmp_path / "out").topics["topic"][0]
    assert label == ("new" if moves else "old") and not saved.edited(tmp_path / "out")
    found.save(tmp_path / "out")
    assert sorted(os.listdir(tmp_path / "out")) == sorted(os.listdir(tmp_path / "new"))  # noqa: PTH208


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(
    small, tmp_path, monkeypatch, said
):
    def refused(**_):  # Permissions would not stop root.
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", refused)
    for command in (["explore", "missing.csv"], ["run", "01"]):
        assert main([*command, "--out", str(tmp_path / "a/b")]) == 1
        assert said() == [f"semattn: Cannot write to {tmp_path / 'a/b'}: Permission denied."]
    with pytest.raises(SemattnError, match="Cannot write"):
        Lab(tmp_path / "a/b").train({"tai": small["tai"]})
    assert all(line.startswith("Read pairs.csv") for line in said())


def test_a_tilde_is_the_home_folder(tree, small, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tempfile.mkdtemp(dir=tmp_path))
    tree.save("~/model")
    semattn.Exploration.load(FIXTURES / "exploration-1").save("~/found")
    assert semattn.load("~/model").config == tree.config and semattn.Exploration.load("~/found")
    assert Lab("~/lab").folder == tmp_path / "lab" and not list(Path().iterdir())
    assert replace(small["la"], data="~/pairs.csv") == small["la"]


def damaged(value, random):
    """A copy of some JSON, with one part lost or of another type or value."""
    if isinstance(value, dict | list) and value and random.random() < 0.85:
        value = value.copy()
        key = random.choice(list(value)) if isinstance(value, dict) else random.integers(len(value))
        if random.random() < 0.1:
            del value[key]
        else:
            value[key] = damaged(value[key], random)
        return value
    return [None, "x", -7, 0, 99, 1.5, [], {}, True, [[1]]][random.integers(10)]


@pytest.mark.parametrize(
    "kind", ["exploration-1", "exploration-2", "exploration-3", "model-1/zhuang"]
)
def test_damaged_json_works_or_is_named(tmp_path, kind):
    folder = Path(shutil.copytree(FIXTURES / kind, tmp_path / "folder"))
    path, refusals = folder / ("model.json" if "model" in kind else "exploration.json"), 0
    whole = json.loads(path.read_bytes())
    for seed in range(60):
        path.write_text(json.dumps(damaged(whole, np.random.default_rng(seed))))
        try:
            if "model" in kind:
                semattn.load(folder, "cpu").encode("a dog")
            else:
                semattn.Exploration.load(folder).save(tmp_path / str(seed))
        except SemattnError as error:
            refusals += path.name in str(error) or "newer" in str(error)
    assert refusals > 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: La(hops="3"), "hops must be a whole number"),
        (lambda: La(hops=0), "hops must be at least 1"),
        (lambda: La(epochs=2.5), "epochs must be a whole number"),
        (lambda: Zhuang(learning_rate=float("nan")), "learning_rate must be a number"),
        (lambda: Transformer(encoder=None), "encoder must be text"),
        (lambda: La().with_seeds("3"), "seeds must be"),
        (lambda: Lab("x").train([La()]), "dict of configs"),
        (lambda: semattn.load(None), "and not NoneType"),
        (lambda: semattn.load("tree", device=0), "device must be"),
        (lambda: semattn.load("tree").save(3), "3 is not a path"),
        (lambda: semattn.load("tree").encode(b"a dog"), "not a string"),
        (lambda: semattn.explore(["a"], model=3), "3 is not a path"),
        (lambda: semattn.explore(["a"], sheet="A"), "only to a file"),
        (lambda: semattn.Exploration.load(None), "None is not a path"),
        (lambda: semattn.results(3), "3 is not a path"),
    ],
)
def test_a_wrong_type_or_value_is_named(call, message):
    with pytest.raises(SemattnError, match=message):
        call()


def test_a_number_of_any_type_gives_the_same_config():
    assert repr(La(hops=np.int64(7), epochs=32.0, penalty=0)) == repr(La())


def test_the_parser_takes_a_bounded_batch(monkeypatch):
    nlp, sizes = parsing.english(), []
    monkeypatch.setattr(parsing, "BATCH", 1000)
    monkeypatch.setattr(nlp, "pipe", lambda docs: sizes.append(sum(map(len, docs))) or docs)
    assert len(parsing.parse(["a dog " * 50] * 40)) == 40
    assert max(sizes) == 400 and sum(sizes) == 4000


@pytest.mark.parametrize("unit", ["!", "快递太慢了"])
def test_a_long_run_is_read_in_bounded_steps(unit, monkeypatch):
    """spaCy's time is quadratic in a run, so it must never see a long one."""
    text, rules, seen = unit * (30_000 // len(unit)), parsing._rules(), []
    monkeypatch.setattr(
        rules, "tokenizer", lambda part, own=rules.tokenizer: seen.append(len(part)) or own(part)
    )
    for found in parsing.tokenize.__wrapped__(text), words.split(text):
        assert "".join(word.text for word in found) == text
    assert max(seen) == parsing.LONGEST_RUN
    found = words.split(text)
    assert subwords.joined(text, found, [(n, n + 1) for n in range(len(text))]) == found
