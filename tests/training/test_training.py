from dataclasses import replace

import numpy as np
import pytest
import torch

import semattn
from semattn.files import cache_folder
from semattn.models.config import MPNET, La, Transformer, Zhuang
from semattn.study import datasets, recorded_runs
from semattn.study.lab import Lab
from semattn.study.store import COMMITTED
from semattn.text.corpora import Pair
from semattn.training import fitting, loop
from semattn.training.loop import rate_factor

KINDS = "tai", "la", "zhuang", "transformer"


@pytest.mark.corpus
def test_mpnet_is_tuned_though_its_layers_have_other_names(minilm):
    model, trainer = recorded_runs.start(Transformer(encoder=MPNET, limit=8, epochs=1), "cpu")
    trainer.run_epoch()
    added = [w for name, w in model.network.learned().items() if name.endswith(".B")]
    assert len(added) >= 12 and all(w.any() for w in added)


def test_each_schedule_is_its_authors():
    assert [rate_factor(La.as_released(), e) for e in (14.9, 15, 30)] == [1, 0.01, 0.01**2]
    assert [rate_factor(Zhuang(), e) for e in (0, 4.99, 5, 14.5)] == [1, 1, 0.5, 0.25]


@pytest.mark.parametrize("kind", KINDS)
def test_training_learns_and_keeps_the_best_epoch(lab, small, kind):
    config = replace(small[kind], epochs=40)
    result = lab.result(recorded_runs.run, config=config)
    scores = [point["pearson"] for point in result["curve"]]
    assert result["curve"][-1]["loss"] < result["curve"][0]["loss"] - 0.1
    assert result["best_epoch"] == 1 + np.argmax(scores)
    assert result["metrics"]["dev"]["pearson"] == pytest.approx(max(scores), abs=1e-4)


def test_the_penalty_is_trained_on_only_when_asked(fit, small):
    def spread(weight):
        model, _ = fit(replace(small["la"], penalty=weight, epochs=8))
        A = model.attend(["the dog runs"])[0].hops
        return ((A @ A.T - np.eye(2)) ** 2).sum()

    assert spread(1.0) < 0.8 * spread(0.0)


def test_the_pearson_loss_is_calibrated_and_features_reach_the_head(lab, small):
    def shared_words(left, right):
        return len({*left.split()} & {*right.split()})

    config = replace(small["zhuang"], features=shared_words, encoder="none", epochs=10)
    found = lab.result(recorded_runs.run, config=config)["metrics"]["test"]
    assert found["pearson"] > 0.95 and found["mse"] < 0.3


def die_in_the_third_epoch(monkeypatch):
    """Returns a list that gathers each epoch that is begun from now on."""
    epochs, run_epoch = [], loop.Trainer.run_epoch

    def dies_once(trainer):
        epochs.append(len(trainer.curve))
        if epochs == [0, 1, 2]:
            raise KeyboardInterrupt
        run_epoch(trainer)

    monkeypatch.setattr(loop.Trainer, "run_epoch", dies_once)
    return epochs


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_run_resumes_and_ends_the_same(fit, small, kind, monkeypatch):
    whole, unbroken = fit(small[kind])
    epochs = die_in_the_third_epoch(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        fit(small[kind])
    resumed, trainer = fit(small[kind])
    assert epochs == [0, 1, 2, 2]
    assert trainer.curve == unbroken.curve
    torch.testing.assert_close(resumed.network.learned(), whole.network.learned(), rtol=0, atol=0)


def test_a_damaged_checkpoint_or_cached_model_is_named_and_rebuilt(lab, small, capsys):
    key = recorded_runs.run.key({"config": small["tai"]})
    checkpoint = cache_folder() / "checkpoints" / f"{key}.safetensors"
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    checkpoint.write_bytes(b"PK\x03\x04 and no more")
    first = recorded_runs.trained(lab, small["tai"]).encode("a dog")
    assert f"{checkpoint} is damaged" in capsys.readouterr().err
    (weights,) = cache_folder().glob(f"models/{key}-*/weights.safetensors")
    weights.write_bytes(b"")
    np.testing.assert_array_equal(recorded_runs.trained(lab, small["tai"]).encode("a dog"), first)
    assert f"The weights of {key} are not here" in capsys.readouterr().err


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_recorded_scores(lab, small, kind, tmp_path):
    recorded = lab.result(recorded_runs.run, config=small[kind])["predictions"]["test"]
    recorded_runs.trained(lab, small[kind]).save(tmp_path / "model")
    lefts, rights, *_ = zip(*datasets.splits(small[kind])["test"], strict=True)
    model = semattn.load(tmp_path / "model", "cpu")
    scores = model.ceiling * model.similarity(lefts, rights)
    np.testing.assert_allclose(5 * scores, np.clip(recorded, 0, 5), atol=1e-3)


def test_a_rerun_never_resumes_an_older_checkpoint(lab, small, monkeypatch):
    config, epochs = replace(small["tai"], seed=7), die_in_the_third_epoch(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        lab.train({"killed": config})
    Lab(lab.folder, "cpu", rerun=True).train({"again": config})
    assert epochs == [0, 1, 2, 0, 1, 2]


def test_the_last_epoch_is_scored_beside_the_best(lab, small):
    result = lab.result(recorded_runs.run, config=replace(small["tai"], learning_rate=2, epochs=8))
    last = result["curve"][-1]["pearson"]
    assert result["last"]["metrics"]["dev"]["pearson"] == pytest.approx(last, abs=1e-4)
    assert last < result["metrics"]["dev"]["pearson"]


def test_transfer_starts_from_the_other_runs_weights(lab, small, pair_file):
    config = replace(small["tai"], transfer=str(pair_file), epochs=10)
    first = lab.curves({"moved": config, "source": datasets.source_of(config)})
    moved, source = first.query("epoch == 1").pearson
    assert moved > source + 0.1


def test_the_written_sizes_are_the_winners_of_the_declared_search():
    paper = Zhuang.as_written()
    sizes = [(hidden, units) for hidden in (50, 200, 1000) for units in (100, 400)]
    grid = {(h, a): replace(paper, hidden=h, attention_units=a) for h, a in sizes}
    dev = Lab(COMMITTED).train(grid, by=["hidden", "units"]).query("split == 'dev'")
    assert sizes[dev.pearson.round(3).argmax()] == (paper.hidden, paper.attention_units)


def test_scores_outside_the_models_scale_are_refused():
    pairs = [Pair("a dog", "a cat", 0.0), Pair("a dog", "the dog", 5.0)]
    with pytest.raises(semattn.SemattnError, match=r"from 0 to 5, and this model's from 1 to 5"):
        fitting.start(La(data="stsb"), {"train": pairs, "dev": pairs}, "cpu")
