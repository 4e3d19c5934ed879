"""A researcher's changes do what was asked, in a notebook of their own or in a copy of ours."""

import json
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest
from jupyter_client.provisioning import LocalProvisioner
from papermill import execute_notebook

import semattn
from semattn.cli import main
from semattn.models.config import La
from semattn.notebook import cells, execution, parameters, skipping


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


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, kernels listen on TCP ports.")
def test_a_kernel_starts_though_another_program_takes_the_port_picked_for_it(
    write, tmp_path, monkeypatch
):
    launch = LocalProvisioner.launch_kernel

    async def launch_late(self, *args, **options):
        with suppress(OSError):
            rival.bind(("127.0.0.1", self.connection_info["shell_port"]))
            rival.listen()
        return await launch(self, *args, **options)

    monkeypatch.setattr(LocalProvisioner, "launch_kernel", launch_late)
    with socket.socket() as rival:
        assert main(["run", write("print('answer', 6 * 7)"), "--out", "out"]) == 0
    assert "answer 42" in (tmp_path / "out/notebooks/mine.ipynb").read_text()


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


def run_for(output, code, skippable):
    roots = [place for place, cell in enumerate(code) if output in cells.outputs(cell)]
    return [code[place] for place in sorted(skipping.needed(code, roots, skippable))]


def test_one_of_las_tables_needs_no_other_tables_cells():
    path = parameters.notebook_path("02")
    kept = "\n".join(run_for("la_penalty", cells.read(path), skipping.tagged(path)))
    assert "penalties = " in kept and not re.search("ablations = |main = |unstated = ", kept)


def test_every_output_can_be_made_alone():
    for path in parameters.NOTEBOOKS.glob("*.ipynb"):
        code = cells.read(path)
        for name in {name for cell in code for name in cells.outputs(cell)}:
            assert cells.inputs(run_for(name, code, skipping.tagged(path))) <= cells.inputs(code), (
                name
            )


def test_only_skips_a_tagged_cell_and_says_so_and_runs_any_other(write, tmp_path):
    path = write(
        "df = pd.DataFrame({'x': [1.0, None]}, ['kept', 'dropped'])  # skippable",
        "raise ValueError  # skippable",
        "df.dropna(inplace=True)",
        'show(df, "other")',
        'show(df, "wanted")',
    )
    assert main(["run", path, "-p", "only", "wanted", "--out", "out"]) == 0
    assert "dropped" not in (tmp_path / "out/figures/wanted.tex").read_text()
    assert not (tmp_path / "out/figures/other.tex").exists()
    assert (tmp_path / "out/notebooks/mine.ipynb").read_text().count("Skipped, since") == 1


@pytest.mark.parametrize("runner", ["semattn", "papermill's API"])
def test_only_is_quick_on_a_copy_of_our_notebook(tmp_path, runner):
    copy = shutil.copy(parameters.notebook_path("02"), tmp_path)
    given, out = {"only": "la_penalty"}, tmp_path / "semattn-out"
    if runner == "semattn":
        execution.run([copy], given, out)
    else:
        execute_notebook(copy, tmp_path / "done.ipynb", given, cwd=tmp_path, progress_bar=False)
    used = json.loads((out / "data/runs/02_tree_attention.json").read_text())
    assert [path.name for path in out.glob("figures/*.csv")] == ["la_penalty.csv"]
    assert "Signed difference" not in used.values() and "0.01" in used.values()


def test_a_changed_model_is_not_called_as_released(write, small, tmp_path, capsys):
    path = write(
        f"from semattn.models.config import Tai\nmodel = lab.adjust({small['la']!r})",
        'runs = lab.train({"La, as released": model}).set_index("name")  # skippable',
        f'show(lab.train({{"Tai, as written": {small["tai"]!r}}}), "tai")  # skippable',
        'show(runs, "la", "The model as released.")',
    )
    assert main(["run", path, "-p", "hops", "3", "--out", "out"]) == 0
    la = (tmp_path / "out/figures/la.tex").read_text()
    assert "Tai, as written" in set(semattn.results("out").name)
    assert "hops = 3" in la and "as released" not in la and la.count("modified from") > 1


def test_a_rerun_of_several_notebooks_computes_a_shared_step_once(write, tmp_path):
    step = """from semattn.study.records import step
@step()
def shared(lab):
    with open("log", "a") as file:
        return {"written": file.write("x")}
lab.result(shared)"""
    paths = [shutil.move(write(step, declared="rerun = False"), f"{n}.ipynb") for n in "ab"]
    for expected in ("x", "xx"):
        assert main(["run", *paths, "-p", "rerun", "true", "--out", "out"]) == 0
        assert (tmp_path / "log").read_text() == expected


def test_papermills_other_ways_to_run_a_copy_with_only(write, tmp_path):
    path = write('show(pd.Series([1]), "first")', 'show(pd.Series([2]), "second")')
    done = papermill(path, "--inject-paths", "-p", "only", "first", "-p", "out", "2026.10")
    assert done.returncode == 0, done.stderr
    assert "-r keeps it as typed" in (tmp_path / "done.ipynb").read_text()
    execute_notebook(path, "done.ipynb", {"only": "first", "out": "api"}, progress_bar=False)
    braces = shutil.move(path, "mine {1}.ipynb")
    assert main(["run", braces, "-p", "only", "first", "--out", "braces"]) == 0
    for out in ("2026.1", "api", "braces"):
        assert {file.stem for file in tmp_path.glob(f"{out}/figures/*")} == {"first"}


def test_header_none_is_a_value_and_not_the_lack_of_one():
    assert parameters.convert("header", "none", None) == "none"
    assert parameters.convert_field("header", "none", La) == "none"
    assert parameters.convert("sheet", "none", None) is None


def test_only_finds_a_table_in_a_timed_cell(write, tmp_path):
    path = write(
        "%%time\nwanted = pd.Series([1])  # skippable",
        "%%time\nraise ValueError  # skippable",
        '%%time\nshow(wanted, "wanted")',
    )
    assert main(["run", path, "-p", "only", "wanted", "--out", "out"]) == 0
    assert (tmp_path / "out/figures/wanted.csv").exists()


@pytest.mark.parametrize("runner", ["semattn", pytest.param("papermill", marks=pytest.mark.slow)])
def test_a_killed_rerun_goes_on_and_takes_none_of_our_records(write, tmp_path, runner):
    step = """import os
from semattn.notebook import step
from semattn.study.recorded_runs import run
@step()
def logged(lab, letter):
    with open("log", "a") as file:
        return {"written": file.write(letter)}
lab.result(logged, letter="a")
assert not lab.find(run, {"config": La()})"""
    kill = 'if os.path.exists("kill"):\n    os.remove("kill")\n    os.kill(os.getpid(), 9)'
    path = write(step, kill, 'lab.result(logged, letter="b")', declared="rerun = False")

    def command(*options):
        if runner == "papermill":
            return papermill(path, *options).returncode
        semattn = [sys.executable, "-m", "semattn", "run", path, *options]
        return subprocess.run(semattn, capture_output=True).returncode

    for goes_on_with, log in [(["-p", "rerun", "true"], "ab"), ([], "abab")]:
        (tmp_path / "kill").touch()
        assert command("-p", "rerun", "true") != 0
        assert command(*goes_on_with) == 0
        assert (tmp_path / "log").read_text() == log
