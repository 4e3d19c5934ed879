import os
import string

import nltk
import numpy as np
import pytest

import semattn
from semattn.errors import Unavailable
from semattn.files import cache_folder
from semattn.study.lab import Lab
from semattn.text.download import fetch, sources

WORDS = ["dog", "cat", "man", "woman", "runs", "sleeps", "eats", "sings", "the", "a", "not"]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests start from an empty cache, unless SEMATTN_CACHE names one. Workers share it.
    NLTK's data is copied from the usual cache, which `make test-all` fills."""
    os.environ.setdefault("NLTK_DATA", usual := str(cache_folder() / "nltk_data"))
    nltk.data.path.append(usual)
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ.setdefault("SEMATTN_CACHE", str(base / "cache"))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMATTN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def corpora_in_reach(own_cache):
    try:
        for name in sources():
            fetch(name)
    except Unavailable as error:
        if os.environ.get("SEMATTN_MIRROR"):
            raise
        pytest.skip(f"No corpus is in reach. {error}")


@pytest.fixture(scope="session")
def minilm():
    """The model "minilm". Its tests skip only if the hub itself does not answer."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    from semattn.models.config import MINILM

    try:
        return semattn.load("minilm", "cpu")
    except Unavailable:
        try:
            get_hf_file_metadata(hf_hub_url(MINILM, "config.json"))
        except Exception as error:
            pytest.skip(f"The model hub is out of reach. {error}")
        raise


@pytest.hookimpl(tryfirst=True)  # Before -m chooses by the markers.
def pytest_collection_modifyitems(items):
    # The long tests go first, so that no worker is left alone with one at the end. Those that
    # verify records lead, since one of them builds the LSA spaces. The two that would only wait for
    # that come later.
    def leads(name):
        return "sample_agrees" in name and "KLD" not in name and "GRU" not in name

    items.sort(key=lambda item: (not item.get_closest_marker("corpus"), not leads(item.name)))
    for item in items:
        if item.get_closest_marker("corpus"):
            item.fixturenames.insert(0, "corpora_in_reach")
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def tree():
    return semattn.load("tree", "cpu")


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "results", "cpu")


@pytest.fixture
def fit(tmp_path):
    """Trains a config with no record, and gives its model and its trainer."""
    from semattn.inference import model_of
    from semattn.study.datasets import splits
    from semattn.training import fitting

    def fitted(config, device="cpu"):
        parts, trainer = fitting.fit(config, splits(config), device, tmp_path / "checkpoint")
        (tmp_path / "checkpoint").unlink()
        return model_of(config, parts), trainer

    return fitted


@pytest.fixture
def pair_file(tmp_path):
    """Made-up pairs, scored by how many of their two main words agree."""
    random, lines = np.random.default_rng(0), ["left,right,score"]
    for a, b, c, d in random.integers(4, size=(200, 4)):
        left, right = f"the {WORDS[a]} {WORDS[4 + b]}", f"a {WORDS[c]} {WORDS[4 + d]}"
        lines.append(f"{left},{right},{2.5 * (int(a == c) + int(b == d))}")
    (tmp_path / "pairs.csv").write_text("\n".join(lines))
    return tmp_path / "pairs.csv"


@pytest.fixture
def vector_file(tmp_path):
    table = np.random.default_rng(0).normal(size=(len(WORDS), 8)).round(3)
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(WORDS, table, strict=True)]
    (tmp_path / "vectors.txt").write_text("\n".join(lines))
    return tmp_path / "vectors.txt"


@pytest.fixture(scope="session")
def bert_folder(tmp_path_factory):
    """A tiny BERT with random weights. It knows WORDS, and spells out any other."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    pieces = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters, *".,'"])
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=2, initializer_range=0.1, **sizes)
    folder = tmp_path_factory.mktemp("bert")
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder


@pytest.fixture
def small(pair_file, vector_file, bert_folder):
    """A model of each kind that trains in a moment, with no corpus."""
    from semattn.models.config import La, Tai, Transformer, Zhuang

    shared = {"data": str(pair_file), "vectors": str(vector_file), "lowest": 0, "epochs": 3}
    shared |= {"batch_size": 20, "memory": 8, "hidden": 16}
    return {
        "tai": Tai(**shared),
        "la": La(**shared, sentence_size=12, second_hidden=8, hops=2, learning_rate=0.05),
        "zhuang": Zhuang(**shared, dimensions=8, features="none", learning_rate=0.01, dropout=0.1),
        "transformer": Transformer(
            data=str(pair_file), lowest=0, encoder=str(bert_folder), rank=2, epochs=3, batch_size=20
        ),
    }


@pytest.fixture
def said(capsys, monkeypatch):
    """The lines that were said to the user since it was last called."""
    monkeypatch.delenv("SEMATTN_QUIET", raising=False)
    return lambda: capsys.readouterr().err.splitlines()
