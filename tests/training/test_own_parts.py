"""A researcher's own losses, encoders, attention and heads."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

import semattn
from semattn.models.config import Zhuang
from semattn.study.lab import Lab
from semattn.study.recorded_runs import run
from semattn.training import loop
from tests.notebook.pages import la_parts, page, zhuang_parts

SOURCE = """
from torch import nn

DELTA = 0.5

def huber(prediction, gold, lowest):
    return nn.functional.huber_loss(prediction.score, gold, delta=DELTA)

class Bag(nn.Module):
    def __init__(self, inputs, size):
        super().__init__()
        self.layer = nn.Linear(inputs, size)

    def forward(self, x, mask):
        return self.layer(x).tanh()
"""


@pytest.fixture
def own(small, tmp_path):
    """A config with the definitions of a script, which no other process can import."""

    def config(source=SOURCE):
        script = tmp_path / f"script{len(list(tmp_path.glob('*.py')))}.py"
        script.write_text(source)
        namespace = {"__name__": "__main__"}
        exec(compile(source, str(script), "exec"), namespace)
        return replace(small["zhuang"], loss=namespace["huber"], encoder=namespace["Bag"])

    return config


def test_the_key_covers_the_code_and_its_constants_but_no_comment(own):
    def key(old="", new=""):
        return run.key({"config": own(SOURCE.replace(old, new))})

    assert key() == key("class Bag", "# A bag of words.\nclass Bag")
    assert len({key(), key("0.5", "1.0"), key("tanh", "relu")}) == 3


@pytest.mark.slow
def test_jobs_and_dask_train_the_users_own_code(own, lab, small, tmp_path):
    from distributed import LocalCluster

    grid = {"own": own(), "La": replace(small["la"], penalty=0.1, **la_parts(page("02")))}
    here, gru = lab.train(grid, 2), lab.train({"gru": small["zhuang"]})
    assert here.parameters[0] < gru.parameters[0]
    assert Lab(tmp_path / "jobs", "cpu", jobs=2).train(grid, 2).equals(here)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster:
        far = Lab(tmp_path / "dask", "cpu", scheduler=cluster.scheduler_address)
        assert far.train(grid, 2).equals(here)


def test_another_process_opens_the_model_only_if_it_trusts_the_code(own, lab, tmp_path):
    model = lab.model(own())
    model.save(tmp_path / "model")
    code = """import semattn
for options in {}, {"trust_code": "false"}:
    try:
        semattn.load("model", **options)
    except semattn.SemattnError as error:
        print(error)
print(semattn.load("model", "cpu", trust_code=1).encode("a dog runs").tolist())"""
    done = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    refusal, again, vectors = done.splitlines()
    assert "trust_code=True" in refusal and again == refusal
    np.testing.assert_allclose(json.loads(vectors), model.encode("a dog runs"), atol=1e-6)


def test_an_own_encoder_sees_each_texts_words_in_order(own, lab):
    model = lab.model(own())
    encoder, texts = model.network.encoder, ["the dog eats a cat", "man sings"]
    batch = model.reader.read(texts).texts.batch(np.arange(2), torch.device("cpu"))
    rows = [model.reader.row[word] for word in " ".join(texts).split()]
    expected = encoder.own.layer(encoder.table[rows]).tanh()
    torch.testing.assert_close(encoder(encoder.embed(batch), batch), expected)


def test_a_setting_that_no_model_would_use_is_refused(lab, small):
    @dataclass(frozen=True, kw_only=True)
    class Wider(Zhuang):
        kernel: int = 3

    with pytest.raises(semattn.SemattnError, match="No model would use kernel"):
        lab.train({"": Wider(**vars(small["zhuang"]))})
    with pytest.raises(semattn.SemattnError, match="encoder must be one of"):
        Zhuang(encoder="convolution")


def with_page_parts(small, paper, old="", new=""):
    if paper == "la":
        return replace(small["la"], penalty=0.1, **la_parts(page("02", old, new)))
    edited = page("05", old, new)
    return replace(small["zhuang"], loss=edited.pcc, **zhuang_parts(edited))


@pytest.mark.parametrize("paper", ["la", "zhuang"])
def test_a_model_of_own_parts_is_saved_drawn_and_audited(lab, small, paper, tmp_path, monkeypatch):
    model, pair = lab.model(with_page_parts(small, paper)), ("the dog runs", "a cat eats the dog")
    model.save(tmp_path / "model")
    monkeypatch.setattr("semattn.custom.KNOWN", {})  # As in another process.
    with pytest.raises(semattn.SemattnError, match="trust_code"):
        lab.model(str(tmp_path / "model"))
    opened = replace(lab, trust_code=True).model(str(tmp_path / "model"))
    assert opened.compare(*pair).score == pytest.approx(model.similarity(*pair)[0])
    assert opened.compare(*pair).right.weights.sum() == pytest.approx(1)
    assert semattn.audit(opened, [pair, pair[::-1]]).change.notna().all()


@pytest.mark.parametrize(
    ("paper", "old", "new", "message"),
    [
        ("la", "inf).softmax(-1)", "inf).softmax(-1).mT", r"attention, .*\[texts, hops, words\]"),
        ("la", ".masked_fill(~mask[:, None], -torch.inf)", "", "gives weight to padding"),
        ("la", "c.tanh(), c ", "c.tanh() ", r"encoder, TreeCell, must give two .*\[nodes, size\]"),
        ("la", "c.tanh(), c ", "c.tanh(), f ", r"encoder, TreeCell, .*\[nodes, size\]"),
        ("la", "(F.mT)[..., 0]", "(F.mT)", r"squash, Squash, .*\[texts, sentence_size\]"),
        ("la", ".log_softmax(dim=-1)", "", "head, Head, must give log-probabilities"),
        ("la", "config.lowest + 1", "config.lowest", r"head, Head, .*\[pairs, classes\]"),
        ("la", "nn.Linear(3 * size, c", "nn.Linear(2 * size, c", "head, Head, failed on inputs"),
        ("la", "size, config):", "size):", r"made as SelfAttention\(size, config\)"),
        ("la", ".sum(dim=1).mean()", ".sum(dim=1)", r"loss, kl_loss, .*shape \[\]"),
        ("zhuang", "size // 2", "size", r"encoder, Encoder, .*\[texts, words, size\]"),
        ("zhuang", "inf).softmax(-1)", "inf).softmax(-1)[:, 0]", r"\[texts, hops, words\]"),
    ],
)
def test_a_faulty_part_is_named_before_any_run_trains(
    lab, small, pair_file, monkeypatch, paper, old, new, message
):
    pair_file.write_text(pair_file.read_text().replace("the dog", "not the dog"))  # Lengths vary.
    monkeypatch.setattr(loop.Trainer, "run_epoch", lambda trainer: pytest.fail("It trained."))
    with pytest.raises(semattn.SemattnError, match=message):
        lab.train({"ours": small["tai"], "mine": with_page_parts(small, paper, old, new)})


def test_an_own_loss_is_calibrated_only_if_it_leaves_the_scale_free(small, fit):
    losses = page("05")
    lines = {
        name: fit(replace(small["zhuang"], loss=getattr(losses, name)))[0].network.calibration
        for name in ("nll", "mse", "kld", "pcc")
    }
    assert [name for name, line in lines.items() if line.tolist() != [1, 0]] == ["pcc"]
