"""A notebook's first output says where its numbers come from."""

from pathlib import Path

import nbformat

from semattn import source_hashes
from semattn.cli import main
from semattn.models.config import La
from semattn.notebook import begin, provenance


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
        "Read from records: 3 training runs, made on cpu. Recorded now: 1 training run, made on "
        "cpu. Run with hops = 1. The headings and the prose describe the published study."
    )


def test_records_from_the_cpu_are_never_passed_off_as_a_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr("semattn.models.devices.choose", lambda name: None)
    lab, show = begin("02_tree_attention", {"out": str(tmp_path), "device": "cuda"}, La)
    lab.train({"": lab.adjust(La())})
    assert provenance.describe(show.changes) == (
        "Read from records: 1 training run, made on cpu. Recorded now: nothing. "
        "To compute it all on cuda, set rerun to true."
    )
    assert show.stamp == ""


def test_an_edit_to_the_package_is_named_with_its_cost(small, tmp_path, monkeypatch, said):
    monkeypatch.setattr(source_hashes, "_change", lambda group: "edited" * (group == "models"))
    lab, show = begin("02_tree_attention", {"out": str(tmp_path)}, La)
    assert "code for models has changed" in (line := said()[0]) and " hours " in line
    show(lab.train({"Tai, as written": small["tai"]}).set_index("name"), "scores")
    written = (tmp_path / "figures/scores.tex").read_text()
    assert "Run with edited code for models." in written and "as written" not in written
    assert "edited code for models. The headings" in provenance.describe(show.changes)
