"""The pretrained encoder, against the library's own way of running it."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import semattn
from semattn.extensions.encoders import lora, pretrained
from semattn.extensions.explaining import alignment
from semattn.models.layers import mixed_precision
from semattn.study import recorded_runs
from semattn.text.vectors import unit
from semattn.training.loop import linked

TEXTS = ["the dog runs", "a", "The woman isn't singing, and a cat sleeps." * 2, "man eats"] * 3


@pytest.fixture
def trained(fit, small):
    return fit(small["transformer"])[0]


def test_untrained_it_is_the_librarys_model_with_mean_pooling(small, bert_folder):
    model, tokenizer = pretrained.load(str(bert_folder))
    with torch.no_grad():
        means = [model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0) for text in TEXTS]
    ours = recorded_runs.start(small["transformer"], "cpu")[0].encode(TEXTS)
    np.testing.assert_allclose(unit(ours), unit(np.array(means)), atol=1e-5)


def test_batches_on_threads_of_their_own_give_each_text_its_vector(trained):
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        together = trained.encode(TEXTS * 60)
        with ThreadPoolExecutor(1) as later:
            assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == 3
    finally:
        torch.set_num_threads(threads)
    alone = np.concatenate([trained.encode(text) for text in TEXTS])
    np.testing.assert_allclose(together, np.tile(alone, (60, 1)), atol=1e-5)


def test_a_long_text_is_the_sum_of_its_windows(small):
    model = recorded_runs.start(small["transformer"], "cpu")[0]
    halves = ["the dog runs " * 40, "a cat sleeps " * 40]
    whole = model.encode("".join(halves))[0]
    np.testing.assert_allclose(whole, model.encode(halves).mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_buckets_hold_every_window_once_with_the_longest_first(seed):
    lengths = np.random.default_rng(seed).geometric(0.08, 60)
    groups = lora.buckets(lengths)
    assert sorted(np.concatenate(groups)) == list(range(60))
    assert all(lengths[group[0]] == lengths[group].max() for group in groups)
    assert sum(len(g) * lengths[g[0]] for g in groups) < 0.6 * 60 * lengths.max()


@pytest.mark.parametrize("rows", [3, 600])
def test_both_forms_of_the_update_are_w_plus_ba(rows):
    torch.manual_seed(0)
    layer, x = lora.LowRank(torch.nn.Linear(5, 4), 2).eval(), torch.randn(1, rows, 5)
    torch.nn.init.normal_(layer.B)
    expected = x @ (layer.frozen.weight + layer.B @ layer.A).T + layer.frozen.bias
    torch.testing.assert_close(layer(x), expected)


def test_the_update_trains_alike_in_bfloat16():
    torch.manual_seed(0)
    layer = lora.LowRank(torch.nn.Linear(384, 384).requires_grad_(False), 4)
    x, probe = torch.randn(2, 3, 7, 384)
    torch.nn.init.normal_(layer.B, std=0.1)
    found = []
    for mixed in (True, False):
        with mixed_precision(mixed):
            y = layer(x.requires_grad_())
        found.append([y, *torch.autograd.grad(y, [x, layer.A, layer.B], probe)])
    assert all((a - b).norm() < 0.01 * b.norm() for a, b in zip(*found, strict=True))
    assert not torch.equal(found[0][0], found[1][0]), "bfloat16 was never used"


def test_pieces_go_back_to_the_words_as_typed(minilm):
    (words, owners), (mixed, own) = minilm.subwords.aligned(["Cost <5, isn't", "ok 我喜欢"])
    assert [words[i].text for i in owners] == ["Cost", "<", "5", ",", "is", "n't", "n't"]
    assert [mixed[i].text for i in own] == ["ok", "我", "喜欢", "喜欢"]


@pytest.mark.parametrize("text", ["\u200b", "cut \ud83d", "[SEP]"])
def test_an_odd_text_still_has_weights(small, text):
    weights = recorded_runs.start(small["transformer"], "cpu")[0].weights(text)
    assert sum(weight for _, weight in weights) == pytest.approx(1)


def test_training_changes_only_the_update_and_saves_only_that(small, trained, tmp_path):
    untrained = recorded_runs.start(small["transformer"], "cpu")[0]
    before, after = untrained.network.state_dict(), trained.network.state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    trained.save(tmp_path / "model")
    assert changed | {"calibration"} == set(load_file(tmp_path / "model/weights.safetensors"))
    assert not any("frozen" in name or "embeddings" in name for name in changed)
    np.testing.assert_allclose(
        semattn.load(tmp_path / "model").encode(TEXTS), trained.encode(TEXTS)
    )


def test_linked_pairs_give_the_gradient_of_plain_ones(small):
    gradients = []
    for most in (None, 8):
        model, trainer = recorded_runs.start(replace(small["transformer"], linked=most), "cpu")
        trainer.step(np.arange(30))
        gradients.append([w.grad for w in model.network.parameters() if w.requires_grad])
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_linked_order_follows_shared_texts():
    left, right = np.array([0, 2, 1, 4, 3]), np.array([1, 3, 5, 0, 6])
    assert linked(left, right, np.arange(5), most=8).tolist() == [0, 3, 2, 1, 4]
    assert linked(left, right, np.arange(5), most=2).tolist() == [0, 3, 1, 4, 2]


@pytest.mark.parametrize("kind", ["transformer", "la", "la with relu"])
def test_the_alignment_sums_to_the_cosine(fit, small, kind):
    config = small[kind.split()[0]]
    if kind != "transformer":
        config = replace(config, head="cosine", loss="mse", squash_relu="relu" in kind)
    model, pair = (
        fit(config)[0],
        ("The dog isn't a cat. It runs", "a man sleeps " * 50),
    )
    found, (a, b) = model.compare(*pair), unit(model.encode(pair))
    assert found.alignment.shape == (len(found.left.words), 150)
    assert found.alignment.sum() == pytest.approx(a @ b, abs=1e-5)
    drawn, labels = alignment.folded(found.alignment.T, ["word"] * 150)
    assert drawn.sum() == pytest.approx(a @ b, abs=1e-5) and labels[-1] == "(133 more)"
    assert "image/png" in found._repr_mimebundle_()[0]


def test_half_an_emoji_is_compared_as_a_replacement_character(trained):
    cut, mended = (trained.compare(f"the dog {end}", "a cat") for end in ("\ud83d", "\ufffd"))
    assert cut.left.text == mended.left.text
    np.testing.assert_array_equal(cut.alignment, mended.alignment)


def test_a_pair_head_has_no_alignment(tree):
    assert tree.compare("A dog", "A cat").alignment is None


def test_compare_marks_the_words_that_matter_to_the_pair(minilm):
    found = minilm.compare("A man is slicing a tomato", "The cook is cutting vegetables")
    assert {"slicing", "tomato"} <= {word for word, level in found.left.spans() if level}


def test_a_model_notices_that_its_transformer_has_changed(small, bert_folder, tmp_path):
    folder = shutil.copytree(bert_folder, tmp_path / "bert")
    recorded_runs.start(replace(small["transformer"], encoder=str(folder)), "cpu")[0].save(
        tmp_path / "ours"
    )
    weights = {name: w + 0.01 for name, w in load_file(folder / "model.safetensors").items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(semattn.SemattnError, match="has changed"):
        semattn.load(tmp_path / "ours")


@pytest.mark.parametrize("lost", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_folder_that_is_not_whole_is_named(bert_folder, tmp_path, lost):
    folder = shutil.copytree(bert_folder, tmp_path / "bert")
    (folder / lost).unlink()
    with pytest.raises(semattn.SemattnError, match="not the folder of a transformer"):
        pretrained.load(str(folder))


def test_with_the_hub_out_of_reach_the_message_points_to_the_tree(tmp_path):
    with socket.socket() as closed:  # A loopback port of our own, where nothing listens.
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        kept = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        env = kept | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "SEMATTN_QUIET": "1"}
        env |= {"no_proxy": "127.0.0.1"}
        command = [sys.executable, "-m", "semattn", "compare", "a dog", "a cat"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
    *before, line = done.stderr.splitlines()
    assert all("Retry" in each or "refused" in each for each in before)  # Newer clients try again.
    assert done.returncode == 1 and "out of reach" in line and '"tree"' in line
