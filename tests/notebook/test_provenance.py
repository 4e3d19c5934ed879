"""A notebook's first output says where its numbers come from."""

from pathlib import Path

import nbformat
import pytest

from semattn import source_hashes
from semattn.cli import main
from semattn.models.config import La, Tai
from semattn.notebook import begin, provenance
from semattn.progress import duration
from semattn.study import store
from semattn.study.recorded_runs import run


def opening_line(path, *options):
    assert main(["run", path, *options, "--out", "out"]) == 0
    (output,) = nbformat.read(Path("out/notebooks", path), 4).cells[2].outputs
    return output.data["text/plain"]


def test_it_counts_what_was_read_and_trained_and_names_a_change(write, small):
    path = write(
        f"mine = lab.adjust({small['la']!r})",
        'lab.train({"Ours": La()}, 3)',
        'lab.train({"Mine": mine})',
        declared='device = "cpu"',
    )
    assert opening_line(path, "-p", "hops", "1") == (
        "Loaded saved results. Computed 1 training run on cpu. "
        "Run with hops = 1. The headings and the prose describe the published study."
    )


def test_records_from_the_cpu_are_never_passed_off_as_a_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr("semattn.models.devices.choose", lambda name: None)
    lab, show = begin("02_tree_attention", {"out": str(tmp_path), "device": "cuda"}, La)
    lab.train({"": lab.adjust(La())})
    assert provenance.describe(lab) == (
        "Loaded saved results. Nothing was trained. To compute it all on cuda, set rerun to true."
    )
    assert show.stamp == ""


def test_an_edit_to_the_package_is_named_with_its_cost(small, tmp_path, monkeypatch, said):
    monkeypatch.setattr(source_hashes, "_change", lambda group: "edited" * (group == "models"))
    lab, show = begin("02_tree_attention", {"out": str(tmp_path)}, La)
    assert "code for models has changed" in (line := said()[0]) and " hours " in line
    show(lab.train({"Tai, as written": small["tai"]}).set_index("name"), "scores")
    written = (tmp_path / "figures/scores.tex").read_text()
    assert "Run with edited code for models." in written and "as written" not in written
    assert "edited code for models. The headings" in provenance.describe(lab)


def test_a_notebook_says_its_total_before_it_trains(tmp_path, said):
    lab, _ = begin("02_tree_attention", {"out": str(tmp_path), "seeds": 6}, La)
    runs = provenance.foreseen(lab, {"seeds": (5, 6)})
    assert La.as_released(seed=5) not in runs, "a record of notebook 08 has it"
    assert Tai(seed=5) in runs and {config.seed for config in runs} == {5}
    (line,) = said()
    assert f"about {len(runs)} runs in all, which take about" in line


def test_a_grid_says_its_time_before_it_trains(lab, monkeypatch, said):
    def refuse(*_):
        raise KeyboardInterrupt

    seconds = store.committed(run, {"config": La()})["seconds"]
    monkeypatch.setattr(type(lab), "compute", refuse)
    with pytest.raises(KeyboardInterrupt):
        lab.train({"Mine": La(hops=2, epochs=8)}, 4)
    assert said() == [
        f"4 of 4 runs need training. On one thread, that takes about {duration(seconds)}."
    ]
