"""A researcher's changes do what was asked, in a notebook of their own or in a copy of ours."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import nbformat
import pytest

import semattn
from semattn.cli import main
from semattn.models.config import La
from semattn.notebook import cells, parameters
from semattn.study import results
from semattn.study.lab import COMMITTED

BEGIN = """import pandas as pd
from semattn.models.config import La
from semattn.notebook import begin
lab, show = begin("mine", globals(), La)"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def notebook(*code):
        made = [nbformat.v4.new_code_cell(cell) for cell in ('out = "semattn-out"', BEGIN, *code)]
        made[0].metadata.tags = ["parameters"]
        kernel = {"name": "python3", "language": "python", "display_name": "Python"}
        nbformat.write(
            nbformat.v4.new_notebook(cells=made, metadata={"kernelspec": kernel}), "mine.ipynb"
        )
        return "mine.ipynb"

    return notebook


def papermill(path, *options):
    command = [sys.executable, "-m", "papermill", str(path), "done.ipynb", *options]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_path_runs_that_file_and_not_ours_of_the_same_name(tmp_path):
    copy = tmp_path / "11_train_your_own.ipynb"
    text = parameters.notebook_path("11").read_text()
    copy.write_text(text.replace('\\"Your model\\"', '\\"Edited in the copy\\"'))
    assert main(["run", str(copy), "--out", str(tmp_path / "out")]) == 0
    assert set(semattn.results(tmp_path / "out").name) == {"Edited in the copy"}


def test_a_whole_run_ends_with_the_overview_and_reports_a_refusal(
    write, tmp_path, monkeypatch, capsys
):
    def add(name, code):
        shutil.move(write(f"from pathlib import Path\n{code}"), tmp_path / "study" / name)

    for folder in ("study", "out"):
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(parameters, "NOTEBOOKS", tmp_path / "study")
    for n in (1, 2):
        add(f"0{n}_part.ipynb", f"Path(out, '{n}.part').write_text('{n}')")
    parts = "''.join(p.read_text() for p in sorted(Path(out).glob('*.part')))"
    add("00_overview.ipynb", f"Path(out, 'seen').write_text({parts})")
    assert main(["run", "--out", "out"]) == 0 and (tmp_path / "out/seen").read_text() == "12"
    add("02_part.ipynb", "lab.train(La())")
    assert main(["run", "--out", "out"]) == 1 and "A grid is a dict" in capsys.readouterr().err


def test_papermill_sets_a_field_and_trains_for_one_table_alone(write, small, tmp_path):
    path = write(
        f"model = lab.adjust({small['la']!r})",
        'show(lab.train({"first": model}), "first")',
        'show(lab.train({"second": model}, seeds=3), "second")',
    )
    done = papermill(path, "-p", "hops", "3", "-p", "only", "first")
    assert done.returncode == 0, done.stderr
    runs = semattn.results("semattn-out").query("split == 'dev'")
    assert runs[["name", "hops"]].to_numpy().tolist() == [["first", 3]]
    written = {file.name: file.read_text() for file in tmp_path.glob("semattn-out/figures/*")}
    assert written.keys() == {"first.csv", "first.tex"}
    assert all("Run with hops = 3." in text for text in written.values())
    assert "1 of 1 runs need training" in (tmp_path / "done.ipynb").read_text()


def test_papermill_stops_at_a_name_that_nothing_uses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(parameters.notebook_path("02"), tmp_path)
    done = papermill("02_tree_attention.ipynb", "-p", "hopz", "3")
    assert done.returncode and "no parameter 'hopz'. Did you mean hops?" in done.stderr
    assert not (tmp_path / "semattn-out").exists()


def test_one_of_las_tables_needs_no_other_tables_cells():
    code = cells.read(parameters.notebook_path("02"))
    kept = "\n".join(set(code) - cells.spare(code, {"la_results"}))
    assert kept.count("lab.train(") == 1 and "lab.scores(" not in kept


def test_every_output_can_be_made_alone():
    for path in parameters.NOTEBOOKS.glob("*.ipynb"):
        code = cells.read(path)
        for name in {name for cell in code for name in cells.outputs(cell)}:
            spare = cells.spare(code, {name})
            assert cells.inputs([c for c in code if c not in spare]) <= cells.inputs(code), name


def test_an_edited_step_is_computed_again_but_a_comment_costs_nothing(write, tmp_path):
    def run(body):
        path = write(
            f"from semattn.study.records import step\n@step()\ndef answer(lab):\n    {body}",
            'show(pd.DataFrame([lab.result(answer)]), "answer")',
        )
        assert main(["run", path, "--out", "out"]) == 0
        (record,) = tmp_path.glob("out/data/results/answer/*.json")
        return (tmp_path / "out/figures/answer.csv").read_text(), record.stat().st_mtime_ns

    first = run("return {'x': 41}")
    assert run("return {'x': 41}  # Is it?") == first
    assert "0: x,,41," in first[0] and "0: x,,42," in run("return {'x': 42}")[0]


def test_the_time_comes_from_the_records_of_like_runs():
    records = [json.loads(path.read_text()) for path in COMMITTED.glob("run/*.json")]
    config = next(r for r in records if r["config"]["config"]["kind"] == "La")["config"]["config"]

    def minutes(runs, jobs):
        return int(results.duration([config] * runs, [COMMITTED], "cpu", jobs).split()[2])

    assert 10 < minutes(10, 1) < 120 and minutes(10, 2) == pytest.approx(minutes(10, 1) / 2, abs=1)


def test_a_changed_field_forecasts_the_whole_notebook(lab, capsys, monkeypatch):
    monkeypatch.delenv("SEMATTN_QUIET", raising=False)
    lab.changes = {La: {"hops": 3}}
    lab.forecast(log := COMMITTED.parent / "runs" / "02_tree_attention.json")
    said = capsys.readouterr().err
    assert 20 < int(said.split("up to ")[1].split()[0]) < len(json.loads(log.read_text()))
    assert "hours" in said and "`only`" in said


def test_results_compares_output_folders(small, tmp_path):
    from semattn.study.lab import Lab

    for name, memory in {"narrow": 4, "wide": 12}.items():
        Lab(tmp_path / name / "data/results", "cpu").train(
            {"": replace(small["tai"], memory=memory)}
        )
    found = semattn.results(tmp_path / "narrow", tmp_path / "wide").query("split == 'test'")
    assert found.memory.tolist() == [4, 12] and found.pearson.nunique() == 2
    with pytest.raises(semattn.SemattnError, match="holds no runs"):
        semattn.results(tmp_path / "typo")
