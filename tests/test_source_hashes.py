"""An edit to code that computes numbers never meets an old result."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import semattn
from semattn import source_hashes
from semattn.files import PACKAGE, STUDY
from semattn.models.config import La, Transformer
from semattn.source_hashes import code_hash
from semattn.study import recorded_runs
from semattn.study.experiments.erasure import method_erasure
from semattn.study.lab import Lab
from semattn.text import arrays


def test_the_committed_hashes_are_up_to_date():
    listed = json.loads(source_hashes.FILE.read_text())
    unlisted = [
        n for g, files in source_hashes._LOADED.items() for n in files if n not in listed[g]
    ]
    edited = [*source_hashes.changed(), *source_hashes.edited_configs(), *unlisted]
    assert not edited, "Run semattn verify --write-hashes."


def test_a_hash_covers_what_code_does_and_nothing_else():
    plain = "def f(x):\n    return x.tanh() + 1"
    same = 'def f(x: int) -> int:\n    """Doc."""\n    return (x.tanh()\n        + 1)  # One.'
    assert code_hash(plain) == code_hash(same) == "b17b470783c0ae55"
    edits = [("tanh", "relu"), ("1", "1.0"), ("1", "'1'"), ("+", "-"), ("(x)", "(x=0)")]
    assert len({code_hash(plain.replace(*edit)) for edit in edits} | {code_hash(plain)}) == 6


def test_a_hash_leaves_out_the_wording_of_messages():
    code = 'if x > 1:\n    raise SemattnError(f"Too large: {x}.")\nwarn("Slow.")\nprogress(y, "A")'
    assert code_hash(code) == code_hash(code.replace("large", "big").replace('"A', '"B'))
    assert code_hash(code) == code_hash(code.replace("Slow", "Long"))
    assert code_hash(code) not in {code_hash(code.replace(*e)) for e in [("1", "2"), ("(y", "(z")]}


def test_every_declared_place_exists():
    places = [*" ".join(source_hashes.GROUPS.values()).split(), *source_hashes.NO_NUMBERS]
    assert [place for place in places if not (PACKAGE / place).exists()] == []


@pytest.fixture
def changed_by(tmp_path):
    """The groups and the config classes that count as changed in a copy of the package, after some
    files are written or edited there."""
    package = tmp_path / "semattn"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("*.safetensors", "*.pyc"))

    def changed(name, old, new):
        (path := package / name).parent.mkdir(exist_ok=True)
        content = path.read_bytes() if path.exists() else b""
        assert old in content
        path.write_bytes(content.replace(old, new, 1))
        code = "from semattn import source_hashes as s; print(*s.changed(), *s.edited_configs())"
        return subprocess.check_output(
            [sys.executable, "-c", code], cwd=tmp_path, text=True
        ).split()

    return changed


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("text/.ipynb_checkpoints/corpora-checkpoint.py", b"", b"x = 1", []),
        ("text/corpora copy.py", b"", b"x = 1", []),
        ("models/untitled.py", b"", b"x = 1", []),
        ("extensions/study/datasets/.DS_Store", b"", b"\0\0\1Bud1\xff\xfe", []),
        ("training/building.py", b"No model would use", b"Nothing would use", []),
        ("text/words.py", rb"\u0e00-\u0eff", b"", ["data"]),
        ("extensions/study/datasets/negation_phrases.tsv", b"no ", b"not ", ["evaluation"]),
        ("models/config.py", b"hops: int = 7", b"hops: int = 1", ["La"]),
    ],
)
def test_only_a_real_change_counts(changed_by, name, old, new, expected):
    assert changed_by(name, old, new) == expected


def test_a_new_module_counts_once_it_is_imported(changed_by, tmp_path):
    changed_by("models/mine.py", b"", b"SCALE = 1")
    changed_by("models/heads.py", b"import torch\n", b"import torch\nfrom . import mine\n")
    code = [sys.executable, "-c", "from semattn import source_hashes as s; print(s.changed())"]
    before = subprocess.check_output(code, cwd=tmp_path)
    assert changed_by("models/mine.py", b"1", b"2") == ["models"]
    assert subprocess.check_output(code, cwd=tmp_path) != before


@pytest.fixture
def edit(monkeypatch):
    """Acts as if a group had been edited before this process started."""
    return lambda group: monkeypatch.setattr(
        source_hashes, "_change", lambda name: "edited" if name == group else None
    )


@pytest.mark.parametrize(
    ("group", "retired"),
    [
        ("data", "La Transformer erasure"),
        ("models", "La Transformer erasure"),
        ("encoders", "Transformer erasure"),
        ("attribution", "erasure"),
        ("topics", ""),
        ("files", ""),
    ],
)
def test_an_edit_retires_only_what_depends_on_it(edit, group, retired):
    def keys():
        found = {k.__name__: recorded_runs.run.key({"config": k()}) for k in (La, Transformer)}
        return found | {"erasure": method_erasure.key({"configs": [La()]})}

    before = keys()
    edit(group)
    assert [name for name, key in keys().items() if key != before[name]] == retired.split()


def test_cached_features_follow_the_source(edit, empty_cache):
    def feature(value):
        return arrays.cached("features", lambda: {"x": np.array(value)})["x"]

    assert feature(1) == 1
    edit("data")
    assert feature(2) == feature(3) == 2
    edit("models")
    assert feature(4) == 1


def test_an_edit_names_its_cost_and_meets_no_shipped_weights(edit, lab, monkeypatch, said):
    def refuse(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Lab, "compute", refuse)
    edit("models")
    for ask in lambda: lab.train({"La": La()}, 5), lambda: lab.model("tree"):
        with pytest.raises(KeyboardInterrupt):
            ask()
    (line,) = said()
    assert line.startswith("5 of 5 runs need training. The package's code for models has changed.")
    assert line.endswith(" minutes.")


def test_an_edit_while_python_runs_asks_for_a_restart(lab, tmp_path, monkeypatch):
    assert not source_hashes.changed(["models"])
    (path := tmp_path / "models" / "tree.py").parent.mkdir()
    path.write_text("x = 1  # A comment.")
    source_hashes.changed()
    monkeypatch.setattr(source_hashes, "PACKAGE", tmp_path)
    monkeypatch.setitem(source_hashes._LOADED, "data", {})
    monkeypatch.setitem(source_hashes._LOADED, "models", {"models/tree.py": b"x = 1"})
    lab.train({"La": La()})
    path.write_text("x = 2")
    with pytest.raises(semattn.SemattnError, match="Restart the kernel"):
        lab.train({"La": La()})


@pytest.mark.slow
def test_a_real_edit_trains_anew_and_its_revert_brings_everything_back(small, tmp_path):
    package = tmp_path / "copy" / "semattn"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("*.safetensors", "*.pyc"))
    for path in PACKAGE / "shipped", PACKAGE / "extensions/shipped", STUDY / "data":
        shutil.rmtree(package.parent / path.relative_to(STUDY), ignore_errors=True)
        (package.parent / path.relative_to(STUDY)).symlink_to(path)
    script = f"""import json, semattn
from semattn.models.config import La, Tai
from semattn.study.lab import Lab
from semattn.study.recorded_runs import run
lab, config = Lab("out/data/results", "cpu"), {small["tai"]!r}
print(json.dumps({{
    "scores": lab.train({{"": config}}, SEEDS).query("split == 'dev'").mse.tolist(),
    "vector": lab.model(config).encode("a dog").tolist(),
    "trained": len(lab.computed),
    "has ours": bool(lab.find(run, {{"config": La()}})),
    "labels": sorted(set(semattn.results("out").modified)),
}}))"""

    def run(seeds):
        command, env = [sys.executable, "-c", script.replace("SEEDS", seeds)], dict(os.environ)
        env["PYTHONPATH"] = str(package.parent)
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=env))

    def replace(name, old, new):
        text = (package / name).read_text()
        assert old in text
        (package / name).write_text(text.replace(old, new, 1))

    first, loss = run("1"), ("target * log_p).sum", "target * log_p).square().sum")
    replace("training/losses.py", *loss)
    edited = run("2")
    assert (edited["trained"], edited["has ours"]) == (2, False)
    assert edited["scores"][0] != first["scores"][0] and edited["vector"] != first["vector"]
    assert edited["labels"] == ["", "edited code for models"]
    replace("training/losses.py", *loss[::-1])
    replace("training/losses.py", "def mse", "# A comment.\ndef mse")
    for name in "show/plots.py", "extensions/exploration/discovery/labels.py":
        replace(name, "\n\n\n", "\n\nEDITED = True\n\n")
    assert run("1") == first | {"trained": 0, "labels": edited["labels"]} and first["has ours"]
