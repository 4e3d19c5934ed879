"""`semattn verify` passes on the committed records, and can fail."""

import json
import shutil
from dataclasses import replace
from functools import partial

import pytest

from semattn import source_hashes
from semattn.cli import main
from semattn.estimates import Estimate
from semattn.files import STUDY
from semattn.models.config import La, Tai
from semattn.notebook import verify
from semattn.study import ledger, rechecks, recorded_runs, results, store, verification
from semattn.training import losses

SAMPLE = verification.sample()


@pytest.mark.corpus
@pytest.mark.parametrize(
    "task", SAMPLE, ids=lambda task: getattr(task, "__name__", 0) or task.args[0]
)
def test_the_sample_agrees_with_the_records(task, lab, minilm):
    checks = task(lab)
    assert checks and [check for check in checks if not check.agrees] == []


@pytest.fixture
def one_run(small, tmp_path, monkeypatch):
    """A study of one small run, whose record's path it gives. The sample is that run."""
    config = small["tai"]
    store.Store(tmp_path / "committed", "cpu").result(recorded_runs.run, config=config)
    monkeypatch.setattr(store, "COMMITTED", tmp_path / "committed")
    monkeypatch.setattr(verify.cores, "available", lambda: 1)
    sample = [partial(verification.whole_run, "Small", config), verification.stated_scores]
    monkeypatch.setattr(verification, "sample", lambda: sample)
    monkeypatch.setattr(verification, "collapsed", lambda result: False)
    monkeypatch.setattr(source_hashes, "FILE", shutil.copy(source_hashes.FILE, tmp_path / "hashes"))
    return next(tmp_path.glob("committed/run/*.json"))


def test_a_changed_loss_is_caught_and_writes_no_hashes(one_run, monkeypatch, capsys):
    current = source_hashes.FILE.read_text()
    source_hashes.changed()  # Before the file is emptied.
    source_hashes.FILE.write_text("{}")
    with monkeypatch.context() as edited:
        edited.setitem(losses.LOSSES, "kld", losses.mse)
        assert main(["verify", "--device", "cpu", "--write-hashes"]) == 1
    assert "DIFFERS" in capsys.readouterr().out and source_hashes.FILE.read_text() == "{}"
    assert main(["verify", "--device", "cpu", "--write-hashes"]) == 0
    assert source_hashes.FILE.read_text() == current


@pytest.mark.parametrize("in_sample", [True, False])
def test_a_tampered_record_is_caught(one_run, capsys, in_sample):
    record = json.loads(one_run.read_text())
    record["result"]["metrics"]["test"]["pearson"] += 0.05
    one_run.with_stem(one_run.stem if in_sample else "other").write_text(json.dumps(record))
    assert main(["verify", "--device", "cpu"]) == 1
    out, error = capsys.readouterr()
    (line, *_) = (line for line in out.splitlines() if line.startswith("DIFFERS"))
    assert f"{record['result']['metrics']['test']['pearson']:.4f}" in line and "disagree" in error


def test_a_missing_record_fails_the_check(one_run):
    shutil.move(one_run, one_run.with_stem("other"))
    assert main(["verify", "--device", "cpu"]) == 1


def test_the_cost_comes_before_any_training(monkeypatch, capsys, tmp_path):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(verify.execution, "run", interrupt)
    assert main(["verify", "05", "--device", "cpu", "--out", str(tmp_path)]) == 130
    assert " hours on one thread" in capsys.readouterr().out


@pytest.mark.corpus
def test_a_notebook_is_computed_again_and_its_claims_compared(tmp_path, capsys):
    assert main(["verify", "01", "--device", "cpu", "--out", str(tmp_path)]) == 0
    assert "The claim sick-sizes" in capsys.readouterr().out
    assert len(list(tmp_path.glob("data/results/*/*.json"))) == 2
    path = tmp_path / ledger.FOLDER / "01_data.json"
    path.write_text(path.read_text().replace('"ours": 0.0', '"ours": 7.0'))
    assert [check.agrees for check in verify._claims("01_data", tmp_path)] == [False]


def test_a_retrained_run_is_compared_with_its_committed_record(tmp_path):
    record = store.committed(recorded_runs.run, {"config": Tai()})
    record["result"]["metrics"]["dev"]["pearson"] -= 0.05
    for name, content in {
        "results/run/new.json": record | {"source": {"models": "edited"}},
        "runs/02_tree_attention.json": {"run/new": "Tai"},
    }.items():
        (path := tmp_path / "data" / name).parent.mkdir(parents=True)
        path.write_text(json.dumps(content))
    (check,) = verify._runs("02_tree_attention", tmp_path)
    assert check.recorded - check.new == pytest.approx(0.05) and not check.agrees


@pytest.mark.slow
def test_a_fault_in_a_notebooks_analysis_is_caught(tmp_path):
    """This copy of notebook 03 reads the attention in the wrong order."""
    name, measure = "03_attention_figures", "beyond_chance(row, runs.summaries)"
    source = (STUDY / "notebooks" / f"{name}.ipynb").read_text("utf-8")
    faulty = source.replace(measure, "beyond_chance(row, runs.postorder)")
    (copy := tmp_path / f"{name}.ipynb").write_text(faulty, "utf-8")
    verify.execution.run([str(copy)], {}, tmp_path / "out")
    verdicts = {check.what: check.agrees for check in verify._claims(name, tmp_path / "out")}
    assert verdicts == {"The claim la-example-order": True, "The claim la-printed-summaries": False}


def test_an_unstable_claim_may_move_by_half_the_range_of_its_seeds():
    def tolerance(values):
        return ledger.Claim("", Estimate.over_seeds(values)).row("", False)["tolerance"]

    assert tolerance([0.870, 0.871, 0.872]) == 0.005
    assert tolerance([0.60, 0.65, 0.72]) == 0.06


def test_a_seed_that_failed_to_learn_does_not_widen_a_tolerance():
    """Seed 1 of this model failed to learn. Its other seeds score from 0.839 to 0.845."""
    config = La.as_released(data="pool", lowest=0)
    assert verification.run_check("", replace(config, seed=1), 0.0).agrees
    assert verification.run_check("", config, 0.84).agrees
    assert not verification.run_check("", config, 0.80).agrees


def test_a_fall_to_half_the_score_is_caught_in_every_committed_run():
    for path in sorted((store.COMMITTED / "run").glob("*.json")):
        record = json.loads(path.read_text(encoding="utf-8"))
        if score := verification.dev_score(record["result"]):
            assert not verification.run_check("", results.config_of(record), score / 2).agrees, path


def test_the_cost_counts_the_models_that_evaluations_train():
    runs, evaluations = results.committed_seconds("03_attention_figures")
    released = La.as_released().with_seeds(3)
    recorded = [store.committed(recorded_runs.run, {"config": c})["seconds"] for c in released]
    assert sorted(runs) == sorted(recorded) and evaluations


def test_a_recheck_grows_its_table_and_catches_a_fault(one_run, small, tmp_path, monkeypatch):
    config = small["tai"]
    about = {"key": recorded_runs.run.key({"config": config}), "notebook": "02", "name": "Small"}
    monkeypatch.setattr(rechecks, "configs", lambda: {config: about})

    def status(out):
        return main(["verify", "configs", "--device", "cpu", "--out", str(tmp_path / out)])

    assert status("first") == 0
    (row,) = rechecks.read(tmp_path / "first").to_dict("records")
    assert row["recorded"] == row["new"] != 0 and row["processor"]
    monkeypatch.setitem(losses.LOSSES, "kld", lambda *given: -losses.kld(*given))
    assert status("first") == 0  # Its row is there, so nothing is trained.
    assert status("second") == 1


def test_the_committed_rechecks_are_of_the_committed_records():
    configs = {about["key"]: config for config, about in rechecks.configs().items()}
    table = rechecks.read(STUDY)
    assert sorted(table.key) == sorted(configs)
    for row in table.itertuples():
        check = verification.run_check("", configs[row.key], row.new)
        expected = check.recorded, check.tolerance
        assert (row.recorded, row.tolerance) == pytest.approx(expected, abs=0.0001), row.name
