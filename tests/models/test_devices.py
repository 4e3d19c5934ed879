import os
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import semattn
from semattn.cli import main
from semattn.models import devices, predict
from semattn.study import device_check, recorded_runs
from semattn.training import loop

KINDS = "tai", "la", "zhuang", "transformer"
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device.")


def length(left, right):
    return len(left)


class OneDevice(TorchDispatchMode):
    """Fails any operation that mixes devices, as CUDA would. The meta device lets some pass."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
        assert len({t.device for t in tensors if t.dim()}) <= 1, f"{func} mixes devices"
        if func is torch.ops.aten._local_scalar_dense.default and tensors[0].dtype == torch.bool:
            return False  # transformers asks if it may skip the mask, and meta holds no values.
        return func(*args, **kwargs or {})


def test_the_check_for_mixed_devices_can_fail():
    with OneDevice(), pytest.raises(AssertionError, match="mixes devices"):
        torch.ones(3, device="meta").index_select(0, torch.tensor([0]))


@pytest.mark.parametrize(
    ("kind", "loss"), [*product(KINDS[:3], ["nll", "kld"]), *product(KINDS, ["mse", "pcc"])]
)
def test_no_tensor_stays_behind_on_the_cpu(small, kind, loss):
    config = replace(small[kind], loss=loss, penalty=0.1)
    if kind == "zhuang":
        config = replace(config, features=length)
    model, on_cpu = recorded_runs.start(config, "cpu")
    trainer = loop.Trainer(model.network.to("meta").train(), config, on_cpu.train, on_cpu.dev)
    with OneDevice():
        assert trainer.step(np.arange(10)).is_meta
        assert predict.encode(model.network, trainer.dev.texts).is_meta


@pytest.mark.parametrize("kind", KINDS)
def test_a_gpus_large_batches_give_the_same_vectors(small, kind, monkeypatch):
    model, trainer = recorded_runs.start(small[kind], "cpu")
    found, batches = [], predict.by_length
    for tokens in (20, 32_768):
        monkeypatch.setattr(predict, "by_length", lambda lengths, _, n=tokens: batches(lengths, n))
        found.append(predict.encode(model.network, trainer.train.texts))
    torch.testing.assert_close(*found)


@pytest.mark.parametrize("name", ["cuda", "cuda:1", "mps"])
def test_an_absent_device_is_a_clear_error(name, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert devices.choose("auto").type == "cpu"
    with pytest.raises(semattn.SemattnError, match=f"no {name} device"):
        devices.choose(name)


def test_a_second_gpu_can_be_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert devices.choose("cuda:1") == torch.device("cuda", 1)


@pytest.mark.parametrize(
    ("started", "name", "env", "warns"),
    [
        (True, "cuda", {}, True),
        (False, "cuda", {}, False),
        (True, "cpu", {}, False),
        (True, "cuda", {"CUBLAS_WORKSPACE_CONFIG": ":16:8"}, False),
        (True, "cuda", {"SEMATTN_DETERMINISTIC": "0"}, False),
    ],
)
def test_a_workspace_that_comes_too_late_is_warned_of(
    started, name, env, warns, monkeypatch, recwarn
):
    monkeypatch.setattr(os, "environ", dict(env))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: started)
    devices.choose(name)
    assert ["CUBLAS_WORKSPACE_CONFIG" in str(each.message) for each in recwarn] == [True] * warns
    assert os.environ == (env if started else {"CUBLAS_WORKSPACE_CONFIG": ":4096:8"})


def test_a_users_own_float32_precision_breaks_nothing_and_is_restored():
    """In a process of its own, since torch cannot forget that this setting was used."""
    code = """if True:
        import numpy as np, pytest, torch
        from semattn.models import devices, gru
        cudnn, cpu = torch.backends.cudnn, torch.device("cpu")
        torch.backends.fp32_precision, cudnn.conv.fp32_precision = "ieee", "ieee"
        cudnn.rnn.fp32_precision = "tf32"
        pytest.raises(RuntimeError, lambda: cudnn.allow_tf32)
        batch = gru.Chains([[0, 1]]).batch(np.arange(1), cpu)
        with devices.training_mode(cpu):
            gru.packed(torch.nn.GRU(3, 2), torch.ones(2, 3), batch)
        with devices.training_mode(torch.device("cuda")):
            assert cudnn.rnn.fp32_precision == "ieee"
        assert cudnn.rnn.fp32_precision == "tf32"
    """
    subprocess.run(
        [sys.executable, "-c", code], check=True, env=os.environ | {"SEMATTN_DETERMINISTIC": "0"}
    )


def test_the_check_passes_a_device_that_agrees_and_fails_one_that_does_not(
    small, monkeypatch, capsys
):
    monkeypatch.setattr(device_check, "MODELS", {"Tiny": small["transformer"]})
    assert main(["check", "--device", "cpu"]) == 0 and "Tiny: agrees" in capsys.readouterr().out
    seeds, honest = iter([0, 1]), device_check.outcome
    monkeypatch.setattr(
        device_check, "outcome", lambda c, d: honest(replace(c, seed=next(seeds)), d)
    )
    assert main(["check", "--device", "cpu"]) == 1 and "DIFFERS" in capsys.readouterr().out


@cuda
def test_cuda_scores_match_the_cpu(tree):
    pair = ["A man is playing a guitar"], ["A dog runs. It is fast."]
    on_gpu = semattn.load("tree", "cuda").similarity(*pair)
    np.testing.assert_allclose(on_gpu, tree.similarity(*pair), atol=1e-4)


@cuda
@pytest.mark.parametrize("kind", KINDS)
def test_cuda_training_matches_the_cpu_and_repeats(fit, small, kind, monkeypatch):
    monkeypatch.setenv("SEMATTN_PRECISION", "float32")
    dropouts = [name for name in vars(small[kind]) if name.endswith("dropout")]
    config = replace(small[kind], **dict.fromkeys(dropouts, 0))  # Devices draw different masks.
    cpu, first, second = (fit(config, d)[1].curve for d in ("cpu", "cuda", "cuda"))
    assert first == second
    assert [p["loss"] for p in first] == pytest.approx([p["loss"] for p in cpu], abs=0.01)
