from dataclasses import replace

import numpy as np
import pytest
import torch

import semattn
from semattn.files import cache_folder
from semattn.models.config import La, Tai, Zhuang
from semattn.study import datasets, runs
from semattn.study.lab import COMMITTED, Lab
from semattn.text.features import adapt
from semattn.training import loop

KINDS = "tai", "la", "zhuang", "transformer"


def first_epoch_agrees(trained, recorded):
    """Retrain the first epoch of one config, and compare it with the record of another."""
    record = Lab(COMMITTED).find(runs.run, {"config": recorded})["result"]["curve"][0]
    _, trainer = runs.start(trained, "cpu")
    trainer.run_epoch()
    found = trainer.curve[0]
    close = found["loss"] == pytest.approx(record["loss"], rel=0.025)
    return close and found["pearson"] == pytest.approx(record["pearson"], abs=0.015)


@pytest.mark.corpus
@pytest.mark.parametrize("config", [Tai(), La(), Zhuang()], ids=KINDS[:3])
def test_committed_records_are_not_stale(config):
    assert first_epoch_agrees(config, config)


@pytest.mark.corpus
def test_a_stale_record_would_be_noticed():
    assert not first_epoch_agrees(La(weight_decay=0.002), La())


def test_the_rate_halves_every_five_epochs():
    assert [loop.rate_factor(Zhuang(), e) for e in (0, 4.99, 5, 14.5)] == [1, 1, 0.5, 0.25]


@pytest.mark.parametrize("kind", KINDS)
def test_training_learns_and_keeps_the_best_epoch(lab, small, kind):
    config = replace(small[kind], epochs=40)
    result = lab.result(runs.run, config=config)
    scores = [point["pearson"] for point in result["curve"]]
    assert result["curve"][-1]["loss"] < result["curve"][0]["loss"] - 0.1
    assert result["best_epoch"] == 1 + np.argmax(scores)
    assert result["metrics"]["dev"]["pearson"] == pytest.approx(max(scores), abs=1e-4)


def test_the_penalty_is_trained_on_only_when_asked(small):
    def spread(weight):
        model, _ = runs.fit(replace(small["la"], penalty=weight, epochs=8), "cpu")
        A = model.attend(["the dog runs"])[0].hops
        return ((A @ A.T - np.eye(2)) ** 2).sum()

    assert spread(1.0) < 0.8 * spread(0.0)


def test_the_pearson_loss_is_calibrated_and_features_reach_the_head(lab, small):
    def shared_words(left, right):
        return len({*left.split()} & {*right.split()})

    config = replace(small["zhuang"], features=adapt(shared_words), encoder="none", epochs=10)
    found = lab.result(runs.run, config=config)["metrics"]["test"]
    assert found["pearson"] > 0.95 and found["mse"] < 0.3


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_run_resumes_and_ends_the_same(small, kind, monkeypatch):
    whole, unbroken = runs.fit(small[kind], "cpu")
    epochs, run_epoch = [], loop.Trainer.run_epoch

    def dies_once(trainer):
        epochs.append(len(trainer.curve))
        if epochs == [0, 1, 2]:
            raise KeyboardInterrupt
        run_epoch(trainer)

    monkeypatch.setattr(loop.Trainer, "run_epoch", dies_once)
    with pytest.raises(KeyboardInterrupt):
        runs.fit(small[kind], "cpu")
    resumed, trainer = runs.fit(small[kind], "cpu")
    assert epochs == [0, 1, 2, 2]
    assert trainer.curve == unbroken.curve
    torch.testing.assert_close(resumed.network.learned(), whole.network.learned(), rtol=0, atol=0)


def test_a_damaged_checkpoint_or_cached_model_is_named_and_rebuilt(lab, small, capsys):
    key = runs.run.key({"config": small["tai"]})
    checkpoint = cache_folder() / "checkpoints" / f"{key}.npz"
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    checkpoint.write_bytes(b"PK\x03\x04 and no more")
    first = runs.trained(lab, small["tai"]).encode("a dog")
    assert f"{checkpoint} is damaged" in capsys.readouterr().err
    (cache_folder() / "models" / key / "weights.safetensors").write_bytes(b"")
    np.testing.assert_array_equal(runs.trained(lab, small["tai"]).encode("a dog"), first)
    assert f"{key} is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_recorded_scores(lab, small, kind, tmp_path):
    recorded = lab.result(runs.run, config=small[kind])["predictions"]["test"]
    runs.trained(lab, small[kind]).save(tmp_path / "model")
    lefts, rights, *_ = zip(*datasets.splits(small[kind])["test"], strict=True)
    scores = semattn.load(tmp_path / "model", "cpu").similarity(lefts, rights)
    np.testing.assert_allclose(5 * scores, np.clip(recorded, 0, 5), atol=1e-3)
