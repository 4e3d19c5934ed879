"""The command line, and reruns through papermill."""

import hashlib
import json
import subprocess
import sys

import pytest

import semattn
from semattn.cli import main
from semattn.files import STUDY
from semattn.notebook import execution, parameters

#: Small enough for CI. Each notebook takes those that it has.
TINY = dict.fromkeys(["seeds", "ablation_seeds", "added_seeds", "tree_seeds", "trials"], "1")
TINY |= {
    "epochs": "1",
    "limit": "20",
    "rates": "1e-4",
    "size": "30",
    "audited": "30",
    "clusters": "3",
}
TINY |= {"device": "cpu", "memory": "16", "sentence_size": "20"}
NOTEBOOKS = sorted(parameters.NOTEBOOKS.glob("*.ipynb"))


def committed():
    files = [p for name in ("figures", "notebooks", "data") for p in (STUDY / name).rglob("*.*")]
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files if path.is_file()}


def test_help_imports_nothing_heavy():
    code = "import sys, semattn.cli as c; c.parser().format_help(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numpy", "spacy", "matplotlib"} & set(loaded)


def test_compare(capsys, tree):
    assert main(["compare", "A man sings", "A man is singing", "--model", "tree"]) == 0
    shown = capsys.readouterr().out
    assert "[[" in shown.splitlines()[0] and "\033" not in shown
    assert f"similarity {tree.similarity('A man sings', 'A man is singing')[0]:.2f}" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("02 -p seedss 3", "Did you mean seeds?"),
        ("02 -p hops many", "hops must be a whole number"),
        ("02 -p pooling max", "There is no pooling 'max'"),
        ("05 -p hops 3", "There is no parameter 'hops'"),
        ("02 -p only la_result", "Did you mean la_results?"),
        ("./02_tree_attention.ipynb", "There is no notebook at"),
        ("02 -p seeds three", "seeds must be a whole number"),
        ("02 -p seeds 0", "at least 1"),
        ("02 -p rerun maybe", "true or false"),
        ("02 -p device cdua", "Did you mean cuda?"),
        ("02_tree_atention", "Did you mean 02_tree_attention?"),
    ],
)
def test_run_refuses_a_mistake_before_any_work(tmp_path, capsys, arguments, message):
    assert main(["run", *arguments.split(), "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "out").exists()


def test_text_is_read_as_it_was_meant():
    assert parameters.convert("rerun", "false", False) is False
    assert parameters.convert("rates", "[1e-4, 0.01]", [0.1]) == [0.0001, 0.01]
    assert parameters.convert("epochs", "None", None) is None
    assert parameters.convert("about", 42, "dog") == "42"


def test_other_parameters_never_overwrite_the_committed_results(capsys):
    before = committed()
    assert main(["run", "01", "-p", "sentence", "Dogs run", "--out", str(STUDY)]) == 1
    assert "another output folder" in capsys.readouterr().err
    assert committed() == before


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_committed_notebook_is_clean_and_was_run(path):
    text = path.read_text()
    counts = [c["execution_count"] for c in json.loads(text)["cells"] if c["cell_type"] == "code"]
    assert counts == list(range(1, len(counts) + 1)), "nbval skips a cell that has no count"
    assert "injected-parameters" not in text and str(STUDY) not in text


def tiny_search_models(bert_folder, folder):
    """The parameters of notebook 14, for models that read only the start of a text."""
    from tests.extensions.encoders.test_library import encoder, reranker

    for make in encoder, reranker:
        make(bert_folder).save(str(folder / make.__name__), create_model_card=False)
    models = {"encoder": "encoder", "second_encoder": "encoder", "reranker": "reranker"}
    return {name: str(folder / place) for name, place in models.items()}


@pytest.mark.corpus
@pytest.mark.parametrize("path", NOTEBOOKS[2:], ids=lambda path: path.stem)
def test_a_notebook_reruns_at_a_tiny_size(path, tmp_path, request):
    if path.stem[:2] in ("09", "10"):
        request.getfixturevalue("minilm")  # These need the model hub.
    before, (_, own) = committed(), execution.taken(path, {})
    given = {name: TINY[name] for name in TINY if name in own}
    if path.stem[:2] == "09":  # It trains many transformers.
        given |= {"encoder": str(request.getfixturevalue("bert_folder")), "frozen_layers": "1"}
    if path.stem[:2] == "14":
        given |= tiny_search_models(request.getfixturevalue("bert_folder"), tmp_path)
    execution.run([path.name], given, tmp_path)
    made = [json.loads(p.read_text()) for p in tmp_path.glob("data/results/*/*.json")]
    assert made and committed() == before
    results = [record["result"] for record in made if record["step"] == "run"]
    assert all(len(result["predictions"]["dev"]) == 20 for result in results)
    assert all(len(result["curve"]) <= 2 for result in results)  # Some train twice as long.
    written = [*tmp_path.glob("figures/*.tex"), *tmp_path.glob("figures/*.csv")]
    assert all("Run with" in file.read_text() for file in written)
    for file in tmp_path.glob("data/claims/*.json"):
        assert all("no verdict" in c["verdict"] for c in json.loads(file.read_text())["claims"])


@pytest.mark.parametrize("paper", ["la", "zhuang"])
@pytest.mark.slow
def test_plain_papermill_trains_on_a_users_files(paper, pair_file, vector_file, tmp_path):
    given = {"paper": paper, "pairs": pair_file.name, "vectors": vector_file.name, "epochs": "2"}
    options = [part for name, value in given.items() for part in ("-p", name, value)]
    command = [sys.executable, "-m", "papermill", parameters.notebook_path("train_your_own")]
    subprocess.run([*command, "done.ipynb", *options], cwd=tmp_path, check=True)
    model = semattn.load(tmp_path / "semattn-out" / "model")
    assert model.config.epochs == 2 and model.config.vectors == str(vector_file)
    assert len({*model.similarity(["the dog runs"] * 2, ["a dog runs", "a cat eats"])}) == 2


@pytest.mark.slow
def test_the_notebook_explores_a_users_file(minilm, tmp_path):
    rows = ["id;Answer", "1;It cost $5 to $10", "2;", "3;The driver was late", "4;a_b & c%"]
    (tmp_path / "answers.csv").write_text("\n".join(rows))
    execution.run(["10"], {"file": str(tmp_path / "answers.csv")}, tmp_path / "out")
    found = semattn.Exploration.load(tmp_path / "out/exploration")
    assert found.texts["id"].tolist() == ["1", "2", "3", "4"]


@pytest.mark.slow
def test_a_transformer_is_tuned_on_a_users_pairs_and_joins_the_leaderboard(
    pair_file, bert_folder, lab, tmp_path, corpora_in_reach
):
    from semattn.extensions.study.experiments import systems

    given = {"paper": "transformer", "pairs": pair_file, "encoder": bert_folder, "epochs": 1}
    execution.run(["11"], {name: str(value) for name, value in given.items()}, tmp_path / "out")
    model = semattn.load(folder := str(tmp_path / "out/model"))
    assert model.config.pooling == "length" and model.similarity("a dog", "a dog") == pytest.approx(
        1
    )
    for entrant in folder, model.config:
        found = lab.result(
            systems.pair_scores, **systems.identified(entrant), tests=["sick"], limit=30
        )
        assert -1 <= found["sick"]["pearson"][0] <= 1
