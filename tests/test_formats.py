"""What earlier releases stored must open. These fixtures are never written again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import semattn
from semattn.models.config import Tai
from semattn.study import recorded_runs
from semattn.study.lab import Lab

FIXTURES = Path(__file__).with_name("fixtures")


def test_a_record_of_format_1_is_found_by_its_config():
    config = Tai(epochs=1, limit=20, memory=4, hidden=4)
    record = Lab(FIXTURES / "record-1").find(recorded_runs.run, {"config": config})
    assert record["format"] == 1
    assert len(record["result"]["predictions"]["test"]) == 20


@pytest.mark.parametrize("kind", ["tai", "la", pytest.param("zhuang", marks=pytest.mark.slow)])
def test_a_model_of_format_1_gives_the_scores_that_it_gave(kind):
    expected = json.loads((FIXTURES / "model-1/scores.json").read_text())
    scores = semattn.load(FIXTURES / "model-1" / kind).similarity(*expected["pairs"])
    assert scores == pytest.approx(expected[kind], abs=1e-4)


def test_a_transformer_of_format_1_gives_the_scores_that_it_gave(monkeypatch):
    monkeypatch.chdir(FIXTURES / "model-1")  # Its encoder is the folder `bert`.
    expected = json.loads(Path("transformer-scores.json").read_text())
    model = semattn.load("transformer")
    scores = model.ceiling * model.similarity(*expected["pairs"])
    assert scores == pytest.approx(expected["scores"], abs=1e-4)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_exploration_opens_whole_and_can_be_searched(minilm, tmp_path, version):
    found = semattn.Exploration.load(stored := FIXTURES / f"exploration-{version}")
    found.save(tmp_path)
    for path in stored.glob("*.csv"):
        before, now = (pd.read_csv(p, dtype=str) for p in (path, tmp_path / path.name))
        pd.testing.assert_frame_equal(now[before.columns], before)
    assert found.search("it costs a lot", top=2)["id"].sort_values().tolist() == ["004", "005"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda b: b.replace(b'"format": 1', b'"format": 99'), "newer semattn"),
        ("model.json", lambda b: b.replace(b'"memory": 4', b'"memory": 5'), "do not fit"),
        ("model.json", lambda b: b[:40], "not a whole saved model"),
        ("weights.safetensors", lambda b: b[:-9], "not a whole saved model"),
    ],
)
def test_a_model_that_cannot_be_opened_says_why(tmp_path, name, change, message):
    folder = shutil.copytree(FIXTURES / "model-1/zhuang", tmp_path / "model")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(semattn.SemattnError, match=message):
        semattn.load(folder)


def test_saving_never_replaces_a_users_files(tree, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(semattn.SemattnError, match="new folder"):
        tree.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_model_notices_that_its_vector_file_has_changed(small, vector_file, tmp_path):
    recorded_runs.start(small["la"], "cpu")[0].save(tmp_path / "model")
    vector_file.write_text(vector_file.read_text().replace("dog", "wolf"))
    with pytest.raises(semattn.SemattnError, match="has changed"):
        semattn.load(tmp_path / "model")
