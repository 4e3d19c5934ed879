"""Every number comes from the code and the settings that its label names."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import semattn
from semattn import source_hashes
from semattn.cli import main
from semattn.models.config import La, Tai, Zhuang
from semattn.notebook import begin, execution, parameters
from semattn.study.recorded_runs import run
from tests.notebook.pages import la_parts, page

SCORES = pd.Series({"La, as released": 0.5})


def caption_of(show):
    show(SCORES, "table", "The model as released.")
    return (show.out / "figures/table.tex").read_text()


def test_an_edited_default_is_modified_and_retires_no_other_model(small, tmp_path, monkeypatch):
    monkeypatch.setattr(source_hashes, "edited_configs", lambda: {"La"})
    lab, show = begin("02_tree_attention", {"out": str(tmp_path)}, La, Tai)
    lab.train({"La, as released": small["la"], "Tai, as written": Tai()})
    assert "as released" not in (text := caption_of(show)) and "edited defaults of La" in text
    assert dict(semattn.results(tmp_path)[["name", "modified"]].to_numpy()) == {
        "La, modified from the released code": "edited defaults of La",
        "Tai, as written": "",
    }
    assert len(lab.computed) == 1


def test_a_preset_that_is_retyped_on_the_page_is_modified(tmp_path):
    lab, show = begin("02_tree_attention", namespace := {"out": str(tmp_path)}, La)
    namespace["released"] = lab.adjust(La.as_released(hops=3))
    assert "as released" not in (text := caption_of(show)) and "hops = 3" in text
    namespace["released"] = lab.adjust(La.as_released())
    assert "as released" in (text := caption_of(show)) and "Run with" not in text


def test_jobs_that_share_a_folder_keep_their_labels(write, small):
    path = write(f'lab.train({{"La, as released": lab.adjust({small["la"]!r})}})')
    for hops in "13":
        assert main(["run", path, "-p", "hops", hops, "--out", "out"]) == 0
    runs = semattn.results("out").query("split == 'dev'")
    assert sorted(runs.modified) == ["hops = 1", "hops = 3"]
    assert set(runs.name) == {"La, modified from the released code"}


def test_a_caption_names_an_overwritten_loss(tmp_path):
    _, show = begin("05_loss_comparison", namespace := {"out": str(tmp_path)}, Zhuang)
    namespace |= vars(page("05"))
    assert "Run with" not in caption_of(show)
    namespace["pcc"] = page("05", "1e-8", "1e-2").pcc
    assert "Run with the edited pcc." in caption_of(show)


def test_a_caption_names_the_present_edit_alone(tmp_path):
    lab, show = begin("02_tree_attention", namespace := {"out": str(tmp_path)}, La)
    edits = {"SelfAttention": ("H)).tanh()", "H)).relu()"), "TreeCell": ("u.tanh()", "u.relu()")}
    for name, edit in edits.items():
        namespace |= vars(edited := page("02", *edit))
        lab.edited(La.as_released(), **la_parts(edited))
        assert f"Run with the edited {name}." in caption_of(show)


def test_a_variant_cannot_pass_for_a_published_model(tmp_path, small):
    lab, show = begin("mine", {"out": str(tmp_path)}, La)
    mine = replace(small["la"], attention=page("02").SelfAttention)
    for ask in (
        lambda: lab.train({"La, as released": mine}),
        lambda: lab.variants({"As written": La(hops=1)}),
        lambda: show.variants({"La": small["la"]}, {"La": mine}, 1, "mine"),
    ):
        with pytest.raises(semattn.SemattnError, match="names a published model"):
            ask()


def test_a_variant_takes_the_parameters_and_keeps_its_own_fields(tmp_path):
    lab, _ = begin("mine", {"out": str(tmp_path)}, La)
    lab.changes = {La: {"epochs": 3, "hops": 5}}
    found = lab.variants({"One hop": La.as_released(hops=1)})
    assert found == {"One hop": La.as_released(hops=1, epochs=3)}


def test_a_collapsed_run_has_one_score_and_is_flagged(tmp_path, small, capsys):
    lab, _ = begin("mine", {"out": str(tmp_path)}, La)
    lab.train(grid := {"Mine": small["tai"]})
    path = lab.folder / f"{run.key({'config': small['tai']})}.json"
    record = json.loads(path.read_text())
    record["result"]["predictions"]["dev"] = [3.001, 3.0] * 10  # All that rounding has left.
    path.write_text(json.dumps(record))
    lab, show = begin("mine", {"out": str(tmp_path)}, La)
    capsys.readouterr()
    assert lab.scores(grid).item().value == lab.train(grid).query("split == 'dev'").pearson.item()
    assert capsys.readouterr().err.count("Mine, seed 0, collapsed") == 1
    assert "Collapsed to a constant: Mine (seed 0)." in caption_of(show)


def test_a_name_goes_to_its_latest_code_alone(tmp_path, small):
    lab, _ = begin("mine", {"out": str(tmp_path)}, La)
    for function in "relu", "sigmoid":
        attention = page("02", "H)).tanh()", f"H)).{function}()").SelfAttention
        latest = lab.train({"Mine": replace(small["la"], attention=attention)})
    runs = semattn.results(tmp_path)
    assert runs[runs.name == "Mine"].pearson.tolist() == latest.pearson.tolist()
    assert runs.name.str.contains("earlier").sum() == len(latest)
    for hops in 1, 3:
        latest = lab.train(lab.variants({"Wide": replace(small["la"], hops=hops)}))
    runs = semattn.results(tmp_path).query("name == 'Wide'")
    assert runs.pearson.tolist() == latest.pearson.tolist() and "hops = 3" in runs.modified.iloc[0]


VARIANTS = {
    "02": ("la_results", "H)).tanh()", '# "One hop": La', '"One hop": La', ["One hop"]),
    "05": (
        "zhuang_table4",
        "self.W(x).tanh()",
        'losses = {"PCC": pcc,',
        'def twice(*given):\n    return 2 * mse(*given)\nlosses = {"Twice": twice, "PCC": pcc,',
        ["Twice"],
    ),
}


@pytest.mark.corpus
@pytest.mark.parametrize("notebook", VARIANTS)
def test_a_first_look_trains_the_main_table_with_each_idea_under_its_name(tmp_path, notebook):
    (table, edited, old, new, names), ours = VARIANTS[notebook], parameters.notebook_path(notebook)
    paper, out = table.split("_")[0], tmp_path / "out"
    text = ours.read_text().replace(edited, edited.replace("tanh", "relu"))
    old = json.dumps(old)[1:-1]
    assert old in text
    (copy := tmp_path / ours.name).write_text(text.replace(old, json.dumps(new)[1:-1]))
    given = {"only": f"{table}, {paper}_edited", "seeds": "1", "epochs": "1", "limit": "20"}
    execution.run([str(copy)], given | {"memory": "16"}, out)

    runs, names = (
        semattn.results(out),
        [*names, "La, modified" if paper == "la" else "PCC, modified"],
    )
    for file in f"{table}.csv", f"{paper}_edited.csv", f"{paper}_edited_faithfulness.csv":
        assert all(name in (out / "figures" / file).read_text() for name in names)
    assert "the edited" in (out / f"figures/{table}.tex").read_text()
    assert (out / f"figures/{paper}_edited_attention.png").exists() and {*names} <= {*runs.name}
    assert (runs.attention.notna() == runs.modified.str.contains("attention = ")).all()
    assert runs.key.nunique() == {"la": 4, "zhuang": 10}[paper], "no other table's runs"

    given = {"model": str(out / f"{paper}_edited"), "trust_code": "true", "size": "20"}
    execution.run(["07", "08"], given | {"only": "zhuang_table5,attention_top_word"}, out)
    for file in "zhuang_table5.csv", "attention_top_word.csv":
        assert "Your model" in (out / "figures" / file).read_text()
