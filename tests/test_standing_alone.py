"""The study runs with the extensions' folder deleted, and none of their libraries."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from semattn import optional
from semattn.cli import main
from semattn.files import PACKAGE, STUDY
from semattn.notebook import execution
from tests.same_outputs import same

#: Python runs this module when it starts, so it reaches every kernel and worker. scikit-learn
#: itself needs threadpoolctl.
BLOCKER = f"""import sys
sys.modules.update(dict.fromkeys({set(optional.LIBRARIES) - {"threadpoolctl"}}))"""


@pytest.fixture
def alone(tmp_path):
    """Runs Python on such a copy."""
    root = tmp_path / "copy"
    shutil.copytree(PACKAGE, root / "semattn", ignore=shutil.ignore_patterns("extensions", "*.pyc"))
    shutil.copytree(STUDY / "notebooks", root / "notebooks")
    (root / "data").symlink_to(STUDY / "data")
    (root / "sitecustomize.py").write_text(BLOCKER)
    env = os.environ | {"PYTHONPATH": str(root)}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert str(root) in python("-c", "import semattn; print(semattn.__file__)").stdout
    return python


@pytest.mark.slow
def test_the_papers_notebooks_run_and_write_the_committed_tables(alone, tmp_path):
    done = alone("-m", "semattn", "run", "--out", "out")
    assert done.returncode == 0, done.stderr
    assert "Left out: the notebooks 09_beyond_the_papers, 10_" in done.stderr
    ran = {path.stem for path in tmp_path.glob("out/notebooks/*.ipynb")}
    assert ran == {path.stem for path in execution.paths_of([])} - {*optional.NOTEBOOKS}
    assert not (tmp_path / "out/data/results").exists()
    written = [path.name for path in tmp_path.glob("out/figures/*")]
    assert "zhuang_table4.csv" in written
    assert [
        n for n in written if not same(STUDY / "figures" / n, tmp_path / "out/figures" / n)
    ] == []


@pytest.mark.corpus
def test_both_papers_models_train_and_are_audited(alone):
    done = alone(
        "-c",
        """import json, semattn
from semattn.models.config import La, Zhuang
from semattn.study.lab import Lab
tiny = {"limit": 20, "epochs": 1, "memory": 8}
grid = {"La": La.as_released(**tiny), "GRU": Zhuang.as_written(**tiny)}
grid["Cosine"] = La(**tiny, head="cosine", loss="pcc")
lab, pair, found = Lab("results", "cpu"), ("The old dog runs", "A cat is sleeping"), {}
for name, config in grid.items():
    lab.model(config).save(name)
    model = semattn.load(name)
    found[name] = [model.compare(*pair).score, len(semattn.audit(model, [pair]))]
print(json.dumps(found))""",
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert list(found) == ["La", "GRU", "Cosine"]
    assert all(0 <= score <= 1 and methods > 5 for score, methods in found.values())


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setattr(optional, "is_installed", lambda: False)


@pytest.mark.parametrize(
    "command",
    [
        "compare a b",
        "compare a b --model intfloat/e5-small-v2",
        "explain a b --model tree",
        "explore answers.csv --out out",
        "search out late",
        "run 09",
        "verify 14",
        "verify --write-hashes",
    ],
)
def test_a_command_that_needs_the_extra_says_what_to_install(without_the_extra, command, capsys):
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith('pip install "semattn[extensions]"')


def test_a_call_that_needs_the_extra_says_what_to_install(without_the_extra, tree, lab, small):
    import semattn

    for call in (
        semattn.load,
        lambda: semattn.explore,
        lambda: tree.explain("A dog", "A cat"),
        lambda: lab.train({"": small["transformer"]}),
    ):
        with pytest.raises(semattn.SemattnError, match=r"semattn\[extensions\]"):
            call()


def test_verify_does_the_papers_part_and_says_what_it_left_out(
    without_the_extra, monkeypatch, capsys
):
    from semattn.notebook import verify
    from semattn.study import verification

    assert not any("MiniLM" in str(task) for task in verification.sample())
    monkeypatch.setattr(verify, "_sample", lambda *_: [verification.Check("A score", 1, 1, 0)])
    assert main(["verify", "--device", "cpu"]) == 0
    assert "Left out: the checks of the transformers" in capsys.readouterr().err
