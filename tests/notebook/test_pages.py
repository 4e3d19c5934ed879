"""The functions and classes that the notebooks define."""

from dataclasses import replace
from importlib.machinery import ModuleSpec
from math import log

import numpy as np
import pytest
import torch

import semattn
from semattn import optional
from semattn.inference import untrained
from semattn.models.config import La, Zhuang
from semattn.models.heads import Prediction
from semattn.models.predict import predict
from semattn.notebook import begin, cells, parameters
from semattn.study import page_parts, recorded_runs
from semattn.study.lab import Lab
from semattn.study.store import COMMITTED
from semattn.training.losses import LOSSES
from tests.notebook.pages import la_parts, page, zhuang_parts


def test_the_table_of_stand_ins_lists_just_the_pages_definitions():
    la, zhuang = la_parts(page("02")), zhuang_parts(losses := page("05"))
    wanted = {page_parts.hash_of(la[part]): getattr(La(), part) for part in la}
    wanted |= {page_parts.hash_of(zhuang[part]): getattr(Zhuang(), part) for part in zhuang}
    wanted |= {page_parts.hash_of(getattr(losses, n)): n for n in ("nll", "mse", "kld", "pcc")}
    assert wanted == page_parts.STAND_INS


def test_las_page_has_the_packages_weights_loss_and_gradients(small, monkeypatch):
    """Both draw the same initial weights, and only their dropout masks would differ."""
    monkeypatch.setenv("SEMATTN_PRECISION", "float32")
    config = replace(small["la"], dropout=0, attention_dropout=0, penalty=0.1)
    fast, ours = recorded_runs.start(config, "cpu")
    plain, theirs = recorded_runs.start(replace(config, **la_parts(page("02"))), "cpu")
    texts = ["the dog runs", "a man and the woman sing , and the cat eats not a dog " * 3, "cat"]
    np.testing.assert_allclose(plain.encode(texts), fast.encode(texts), atol=1e-5)
    for one, other in zip(plain.attend(texts), fast.attend(texts), strict=True):
        np.testing.assert_allclose(one.hops, other.hops, atol=1e-6)
    torch.testing.assert_close(theirs.step(np.arange(40)), ours.step(np.arange(40)))
    for one, other in zip(plain.network.parameters(), fast.network.parameters(), strict=True):
        torch.testing.assert_close(one.grad.flatten(), other.grad.flatten(), atol=1e-7, rtol=1e-3)


def test_las_page_drops_out_where_the_package_does(small):
    def dropped(config):
        found, (_, trainer) = [], recorded_runs.start(config, "cpu")
        for module in trainer.network.modules():
            if isinstance(module, torch.nn.Dropout):
                module.register_forward_hook(lambda m, x, _: found.append((m.p, x[0].shape[-1])))
        trainer.step(np.arange(10))
        return found

    config = replace(small["la"], penalty=0.1)
    assert dropped(config) == dropped(replace(config, **la_parts(page("02"))))


def test_zhuang_and_changs_page_gives_the_packages_scores(small):
    def lengths(left, right):
        return [len(left) / 10, len(right) / 10]

    config = replace(small["zhuang"], features=lengths)
    _, fast = recorded_runs.start(config, "cpu")
    _, plain = recorded_runs.start(replace(config, **zhuang_parts(page("05"))), "cpu")
    ours = fast.network.requires_grad_(False)
    for weight in ours.parameters():  # Untrained weights give all pairs nearly one score.
        weight.mul_(3)
    weights = [ours.encoder.table, *ours.encoder.torch_weights()]
    weights += [*ours.attention.parameters(), *ours.head.parameters()]
    for target, weight in zip(plain.network.parameters(), weights, strict=True):
        target.data.copy_(weight)
    expected = predict(ours, fast.dev)
    assert np.ptp(expected) > 0.1
    np.testing.assert_allclose(predict(plain.network, plain.dev), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["nll", "mse", "kld", "pcc"])
def test_a_pages_loss_is_the_packages(name):
    torch.manual_seed(0)
    log_p, gold = torch.randn(50, 6).log_softmax(dim=1), 5 * torch.rand(50)
    given = Prediction(log_p.exp() @ torch.arange(6.0), log_p), gold, 0
    torch.testing.assert_close(getattr(page("05"), name)(*given), LOSSES[name](*given))


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("", "", []),
        ("class Squash(nn.Module):", 'class Squash(nn.Module):\n    """Mine."""', []),
        ("self.dropout(H)).tanh()", "self.dropout(H)).relu()", ["attention"]),
        ("u.tanh()", "u.relu()", ["encoder"]),
        ("(left - right).abs()", "(left - right).square()", ["head"]),
        ("- scores).abs()", "- scores).square()", ["loss"]),  # In a helper of the loss.
    ],
)
def test_only_an_edited_part_takes_the_packages_place(lab, old, new, edited):
    config = lab.edited(La.as_released(), **la_parts(page("02", old, new)))
    assert list(config.own_parts) == edited and (config == La.as_released()) == (not edited)


def test_an_edit_that_cannot_be_honoured_is_refused(lab, tmp_path):
    parts = la_parts(page("02", "(left - right).abs()", "(left - right).square()"))
    with pytest.raises(semattn.SemattnError, match="nonlinearity = tanh would have no effect"):
        lab.edited(La(nonlinearity="tanh"), **parts)
    with pytest.raises(semattn.SemattnError, match="overwrite the committed"):
        Lab(COMMITTED).edited(La(), **parts)
    with pytest.raises(semattn.SemattnError, match="while its weight, penalty, is 0"):
        lab.edited(La(), **la_parts(page("02", ").square().sum(dim=(-2", ").abs().sum(dim=(-2")))
    lab, _ = begin("mine", {"out": str(tmp_path)}, La)
    lab.changes = {La: {"head": "cosine"}}
    with pytest.raises(semattn.SemattnError, match="cannot both apply"):
        lab.edited(lab.adjust(La()), **parts)
    assert lab.edited(lab.adjust(La()), **la_parts(page("02"))).head == "cosine"


def test_attention_decides_what_lda_sees():
    topics = page("04")

    def top(weights):
        return topics.lda_topics([topics.attention_counts(["a", "b"], weights)] * 5, 1, 1, 0)

    assert topics.attention_counts(["a", "b", "a"], [1, 2, 3]) == {"a": 2, "b": 1}
    assert (top([0.9, 0.1]), top([0.1, 0.9])) == ([["a"]], [["b"]])


def test_coherence_and_diversity_by_hand():
    topics = page("04")
    reference = [{"a", "b", "d"}, {"a", "b"}, {"c", "d"}, {"b"}]
    found = [topics.coherence_of([topic], reference) for topic in ("ab", "ac", "ad")]
    assert found == pytest.approx([log(4 / 3) / log(2), -1, 0])
    assert topics.diversity_of(["ab", "bc"]) == 0.75


@pytest.mark.parametrize("found", ["the package", "a clone's folder", "nothing"])
def test_each_notebooks_first_cell_installs_what_it_needs_if_that_is_missing(found, monkeypatch):
    origins = {"the package": "semattn/__init__.py", "a clone's folder": None}
    spec = ModuleSpec("semattn", None, origin=origins[found]) if found in origins else None
    monkeypatch.setattr("importlib.util.find_spec", lambda name: spec)
    for path in parameters.NOTEBOOKS.glob("*.ipynb"):
        asked = []
        monkeypatch.setattr("subprocess.run", lambda c, check, asked=asked: asked.append(c[-1]))
        exec(cells.read(path)[0], {})
        wanted = "..[extensions]" if path.stem in optional.NOTEBOOKS else ".."
        assert asked == ([] if found == "the package" else [wanted])


def test_las_assembled_model_scores_and_learns_as_the_packages(monkeypatch):
    monkeypatch.setenv("SEMATTN_PRECISION", "float32")
    sizes = {"memory": 8, "sentence_size": 12, "hidden": 6, "second_hidden": 6}
    config, shown = La(**sizes, dropout=0, attention_dropout=0), page("02")
    fast, plain = untrained(config, [], "cpu"), shown.LaModel(config)
    parts = [getattr(fast.network, name) for name in ("encoder", "attention", "squash", "head")]
    weights = torch.nn.ModuleList(parts).parameters()
    for target, weight in zip(plain.parameters(), weights, strict=True):
        target.data.copy_(weight.view_as(target))
    pair = "The old dog chased a cat. It ran.", "Dogs run"
    torch.testing.assert_close(plain.encode(pair[0])[0], torch.tensor(fast.encode(pair[0])[0]))
    assert plain(*pair).score.item() == pytest.approx(1 + 4 * fast.similarity(*pair)[0], abs=1e-5)
    optimizer = torch.optim.SGD(plain.parameters(), 0.01)
    first, second = (shown.training_step(plain, optimizer, *pair, 4.0) for _ in range(2))
    assert second < first


def test_zhuang_and_changs_assembled_model_ignores_padding_and_learns():
    torch.manual_seed(0)
    shown = page("05")
    plain = shown.ZhuangModel(Zhuang.as_written(memory=4, dimensions=5, hidden=6), 9, features=2)
    padded = plain.encode(torch.tensor([[1, 2, -1], [3, 4, 5]]))
    torch.testing.assert_close(padded[:1], plain.encode(torch.tensor([[1, 2]])))
    batch = *torch.randint(9, [2, 10, 4]), torch.rand(10, 2), 5 * torch.rand(10)
    optimizer = torch.optim.SGD(plain.parameters(), 0.001)
    first, second = (shown.training_step(plain, optimizer, *batch) for _ in range(2))
    assert second < first
