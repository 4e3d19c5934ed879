"""Programs that were written against the first release keep working."""

import json
import shutil
from pathlib import Path

import papermill
import pytest

import semattn
from semattn.cli import main

RELEASED = sorted((Path(__file__).parent / "fixtures" / "notebooks-1").glob("*.ipynb"))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_notebook_runs_from_the_records(path, tmp_path):
    copy = shutil.copy(path, tmp_path)
    papermill.execute_notebook(copy, tmp_path / "done.ipynb", cwd=tmp_path, progress_bar=False)
    shown = (tmp_path / "done.ipynb").read_text()
    assert "Run with" not in shown, "a default that has since changed is not the reader's change"
    assert not (tmp_path / "semattn-out/data/results").exists()
    cells = json.loads(shown)["cells"]
    assert all(c["outputs"] for c in cells if "".join(c["source"]).startswith("show"))


def test_a_released_notebook_takes_its_parameters(pair_file, vector_file, tmp_path):
    given = {"pairs": pair_file, "vectors": vector_file, "epochs": 1}
    options = [str(part) for name, value in given.items() for part in ("-p", name, value)]
    copy = shutil.copy(RELEASED[11], tmp_path)
    assert main(["run", str(copy), *options, "--out", str(tmp_path / "out")]) == 0
    assert semattn.load(tmp_path / "out/model").config.epochs == 1


def test_the_released_manuals_examples(lab, small):
    from semattn.models.config import Zhuang
    from semattn.study import runs, tracks

    assert lab.result(runs.run, config=small["tai"])["metrics"].keys() == {"dev", "test"}
    assert runs.trained(lab, small["tai"]).config == small["tai"]
    assert len(tracks.score_tracks(lab, runs.seeded(Zhuang(), 3))["Primary"]["pearson"]) == 3
