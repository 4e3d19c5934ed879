"""Opening an encoder safely, exporting one, and ONNX Runtime against torch."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import semattn
from semattn import SemattnError
from semattn.extensions.inference.on_onnx import OnnxEncoder
from semattn.inference import model_of, storage
from semattn.study import recorded_runs
from semattn.text.vectors import unit

TEXTS = ["the dog runs", "a", "The woman isn't singing, and a cat sleeps.", "man eats the dog"]


def library(name, **options):
    with warnings.catch_warnings(action="ignore"):
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(str(name), device="cpu", **options)


def recipe(bert_folder, folder, modes, dense=False, **pooling):
    """A folder in the layout that the encoders on the hub have."""
    shutil.copytree(bert_folder, folder)
    files = {"1_Pooling": {"word_embedding_dimension": 16, "pooling_mode_mean_tokens": False}}
    files["1_Pooling"] |= {f"pooling_mode_{mode}": True for mode in modes} | pooling
    sizes = {"in_features": 16 * len(modes), "out_features": 5, "bias": True}
    files |= (
        {"2_Dense": sizes | {"activation_function": "torch.nn.modules.activation.Tanh"}}
        if dense
        else {}
    )
    for name, content in files.items():
        (folder / name).mkdir()
        (folder / name / "config.json").write_text(json.dumps(content))
    if dense:
        weights = torch.nn.Linear(16 * len(modes), 5).state_dict(prefix="linear.")
        save_file(weights, folder / "2_Dense/model.safetensors")
    kinds = {"": "Transformer"} | {name: name[2:] for name in files}
    modules = [
        {
            "idx": n,
            "name": str(n),
            "path": path,
            "type": f"sentence_transformers.models.{kinds[path]}",
        }
        for n, path in enumerate(kinds)
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    prompts = {"prompts": {"query": "a cat, ", "passage": "not "}, "default_prompt_name": "query"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    return folder


def test_a_module_that_we_cannot_run_is_refused(bert_folder, tmp_path):
    path = recipe(bert_folder, tmp_path / "odd", ["mean_tokens"]) / "modules.json"
    path.write_text(path.read_text().replace("models.Pooling", "models.LSTM"))
    with pytest.raises(SemattnError, match="LSTM"):
        semattn.load(tmp_path / "odd")


def saved_by_the_library(kind, bert_folder, folder):
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    torch.manual_seed(0)
    tokenizer, base = transformers.AutoTokenizer.from_pretrained(bert_folder), folder / "base"
    if kind == "T5":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
        model = transformers.T5Model(transformers.T5Config(vocab_size=len(tokenizer), **sizes))
    else:
        sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
        config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
        model = transformers.LlamaForCausalLM(config)
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    if kind == "chat":
        tokenizer.chat_template = "{% for m in messages %}a cat {{ m['content'] }}{% endfor %}"
    model.save_pretrained(base)
    tokenizer.save_pretrained(base)
    if kind in ("last token", "chat"):  # The library's own choice for a plain causal model.
        return base
    first = modules.Transformer(str(base if kind == "T5" else bert_folder))
    layers = {
        "residual": [first, modules.Pooling(16), modules.Dense(16, 16, use_residual=True)],
        "layer norm": [first, modules.Pooling(16), modules.LayerNorm(16)],
        "static": [modules.StaticEmbedding(tokenizer, embedding_dim=8), modules.Normalize()],
        "CNN": [first, modules.CNN(16, 4, [1]), modules.Pooling(4)],
    }.get(kind, [first, modules.Pooling(16), modules.Normalize()])
    size = 6 if kind == "truncated" else None
    encoder = SentenceTransformer(modules=layers, device="cpu", truncate_dim=size)
    encoder.save(str(folder / "saved"), create_model_card=False)
    return folder / "saved"


@pytest.mark.parametrize("renamed", ["", "encoder.layer.1.output.dense.bias"])
def test_a_checkpoint_whose_weight_names_do_not_match_is_refused(small, tmp_path, renamed):
    folder = shutil.copytree(small["transformer"].encoder, tmp_path / "bert")
    weights = load_file(folder / "model.safetensors")
    weights = {f"other.{n}" if n.startswith(renamed) else n: w for n, w in weights.items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(SemattnError, match=f"checkpoint lacks .* such as {renamed}"):
        semattn.load(folder)
    with pytest.raises(SemattnError, match="checkpoint lacks"):
        recorded_runs.start(replace(small["transformer"], encoder=str(folder)), "cpu")


def test_a_dense_layer_is_never_unpickled(bert_folder, tmp_path):
    dense = recipe(bert_folder, tmp_path / "old", ["mean_tokens"], dense=True) / "2_Dense"
    torch.save(load_file(dense / "model.safetensors"), dense / "pytorch_model.bin")
    assert semattn.load(dense.parent).encode("a").shape == (1, 5)
    (dense / "model.safetensors").unlink()
    with pytest.raises(SemattnError, match="nothing is unpickled"):
        semattn.load(dense.parent)


def test_an_encoders_own_code_is_never_run(bert_folder, tmp_path):
    path = recipe(bert_folder, tmp_path / "odd", ["mean_tokens"]) / "modules.json"
    path.write_text(path.read_text().replace("sentence_transformers.models.Pooling", "own.Pooling"))
    path.with_name("own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(SemattnError, match=r"own\.Pooling"):
        semattn.load(path.parent)
    assert not (tmp_path / "ran").exists()


def test_no_compiled_code_from_the_hub_is_switched_on(bert_folder, small, monkeypatch):
    """Newer versions of transformers switch it on unless they are told not to."""
    from transformers import PreTrainedModel

    asked, load = [], PreTrainedModel.from_pretrained.__func__

    def watched(kind, *args, **options):
        asked.append(options.get("use_kernels"))
        return load(kind, *args, **options)

    monkeypatch.setattr(PreTrainedModel, "from_pretrained", classmethod(watched))
    semattn.load(bert_folder)
    recorded_runs.start(small["transformer"], "cpu")
    assert len(asked) >= 2
    assert set(asked) == {False}


@pytest.fixture(params=["attention", "mean", "length"])
def tuned(fit, request, small, tmp_path):
    model = fit(replace(small["transformer"], pooling=request.param, epochs=1), "cpu")[0]
    model.save(tmp_path / "model")
    return model


def test_an_export_gives_the_same_vectors(tuned, tmp_path):
    tuned.export(tmp_path / "export")
    theirs = library(tmp_path / "export", trust_remote_code=tuned.config.pooling != "length")
    np.testing.assert_allclose(theirs.encode(TEXTS), tuned.encode(TEXTS), atol=1e-5)
    assert "semattn" not in (tmp_path / "export/modules.json").read_text()
    with pytest.raises(SemattnError, match="not empty"):
        tuned.export(tmp_path / "model")


def test_an_encoder_is_tuned_with_its_own_pooling_and_is_saved(fit, small, bert_folder, tmp_path):
    folder = recipe(bert_folder, tmp_path / "encoder", ["cls_token"], dense=True)
    model = fit(replace(small["transformer"], encoder=str(folder), pooling="own", epochs=1))[0]
    model.save(tmp_path / "model")
    model.export(tmp_path / "export")
    vectors = model.encode(TEXTS)
    assert not np.allclose(vectors, library(folder).encode(TEXTS), atol=1e-4)
    np.testing.assert_allclose(library(tmp_path / "export").encode(TEXTS), vectors, atol=1e-5)
    with torch.inference_mode():
        np.testing.assert_allclose(semattn.load(tmp_path / "model").encode(TEXTS), vectors, 1e-5)


def agree(quick, slow, texts):
    np.testing.assert_allclose(quick.encode(texts), slow.encode(texts), atol=2e-5)
    pairs = texts, texts[::-1]
    np.testing.assert_allclose(quick.similarity(*pairs), slow.similarity(*pairs), atol=1e-5)
    for by_length in (False, True):
        for a, b in zip(quick.attend(texts, by_length), slow.attend(texts, by_length), strict=True):
            assert a.words == b.words and a.weights == pytest.approx(b.weights, abs=1e-5)
    shares = [model.word_states(texts[-1:])[0].shares for model in (quick, slow)]
    np.testing.assert_allclose(*shares, atol=1e-5)


def test_onnx_runtime_agrees_with_torch(tuned, tmp_path):
    quick = OnnxEncoder(storage.read(tmp_path / "model"))
    agree(quick, tuned, [*TEXTS * 40, "a cat sleeps " * 100])


@pytest.mark.parametrize("name", ["faithful", "minilm", "multilingual"])
@pytest.mark.slow
def test_a_shipped_model_is_the_same_on_both(minilm, name):
    quick = semattn.load(name, "cpu")
    assert isinstance(quick, OnnxEncoder)
    agree(
        quick,
        model_of(quick.config, quick.parts),
        [*TEXTS, "ZU SPÄT", "快递  太慢 👍", "ﬁne… " * 70],
    )


def test_int8_is_close_and_is_refused_where_it_cannot_be_had(minilm):
    cosines = (
        unit(semattn.load("minilm", "cpu", int8=True).encode(TEXTS)) * unit(minilm.encode(TEXTS))
    ).sum(axis=1)
    assert 0.97 < cosines.min() < 0.99999
    with pytest.raises(SemattnError, match="int8"):
        semattn.load("tree", int8=True)


@pytest.mark.parametrize("command", ["compare", "explain"])
def test_a_command_on_short_texts_imports_nothing_heavy(minilm, command):
    code = f"import sys, semattn.cli as c; c.main([{command!r}, 'a b', 'c']); print(*sys.modules)"
    env = os.environ | {"PATH": ""}  # With no nvidia-smi in sight, torch is not asked for a GPU.
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=env).split()
    assert "onnxruntime" in loaded and not {"torch", "transformers", "spacy", "pandas"} & {*loaded}


def test_the_papers_part_imports_no_library_of_the_transformers(pair_file, vector_file, tmp_path):
    files = {"data": str(pair_file), "vectors": str(vector_file)}
    code = f"""if True:
        import sys
        from semattn.models.config import La
        from semattn.study.lab import Lab
        files = {files!r}
        config = La(**files, lowest=0, epochs=1, memory=4, hidden=4, sentence_size=4, limit=20)
        Lab({str(tmp_path / "lab")!r}, "cpu").model(config).explain("a dog", "the cat")
        print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch" in loaded and not {"tokenizers", "onnxruntime", "transformers"} & {*loaded}


def test_capitals_mean_what_ordinary_case_does(minilm):
    model, texts = semattn.load("multilingual", "cpu"), ["Der Zug kam zu spät", "The food was cold"]
    plain, shouted = (unit(model.encode(each)) for each in (texts, [*map(str.upper, texts)]))
    assert (plain * shouted).sum(axis=1).min() > 0.97
    assert [word for word, _ in model.weights("DER ZUG KAM")] == ["DER", "ZUG", "KAM"]


def test_a_model_says_once_that_it_cannot_read_and_calls_no_two_such_texts_the_same(minilm, said):
    model, lefts, rights = semattn.load(device="cpu"), ["พัสดุมาช้า"], ["ราคาแพง"]
    model.encode(["The café was cold", "Great 👍 thanks a lot"])
    assert not said()
    model.encode("배송이 늦었어요")
    assert model.similarity(lefts, rights).tolist() == [0]
    (line,) = said()
    assert "cannot read" in line and '"multilingual"' in line
    assert semattn.load("multilingual", "cpu").similarity(lefts, rights).max() < 0.8 and not said()


def test_an_exploration_warns_once_though_it_asks_two_models(minilm, said):
    semattn.explore(["배송이 늦었어요", "직원이 친절해요"], device="cpu")
    assert sum("cannot read" in line for line in said()) == 1
