"""A parameter that is given several times."""

import pandas as pd
import pytest

import semattn
from semattn.cli import main
from semattn.notebook import sweeps


def test_each_value_runs_and_one_table_and_plot_compare_them(write, small, tmp_path):
    grid = f'{{"La, as released": lab.adjust({small["la"]!r}), "Tai": {small["tai"]!r}}}'
    path = write(f"from semattn.models.config import Tai\nlab.train({grid}, 2)")
    assert main(["run", path, "-p", "hops", "1", "-p", "hops", "3", "--out", "out"]) == 0
    table = pd.read_csv("out/figures/sweep.csv", comment="#").set_index("item").ours
    plotted = pd.read_csv("out/figures/sweep.data.csv", comment="#")
    assert (
        not table.index.str.contains("Tai").any() and (tmp_path / "out/figures/sweep.png").exists()
    )
    for hops in 1, 3:
        runs = semattn.results(f"out/hops={hops}").query("kind == 'La' and split == 'dev'")
        assert set(runs.hops) == {hops} and set(runs.modified) == {f"hops = {hops}"}
        assert set(runs.name) == {"La, modified from the released code"}
        assert table[f"{hops}: Development, La"] == pytest.approx(runs.pearson.mean(), abs=1e-5)
        assert (plotted.x - runs.pearson.mean()).abs().min() < 1e-3


def test_without_training_runs_the_claims_are_compared(write, tmp_path):
    claim = 'show.claims(own=[Claim("Twice", Estimate.exact(2 * size), id="twice")])'
    path = write(
        f"from semattn.notebook import Claim, Estimate\n{claim}", declared="size = 10\nseeds = 1"
    )
    options = "-p size 20 -p size 30 -p seeds 2 --out out"
    assert main(["run", path, *options.split()]) == 0
    assert "Run with seeds = 2." in (tmp_path / "out/figures/sweep.caption.txt").read_text()
    assert pd.read_csv("out/figures/sweep.csv", comment="#").ours.dropna().tolist() == [40, 60]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p hops 1 -p hops many", "hops must be a whole number"),
        ("-p hops 1 -p hops 1", "Give each value once"),
        ("-p jobs 1 -p jobs 2", "takes one value"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(tmp_path, capsys, arguments, message):
    assert main(["run", "02", *arguments.split(), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_lists_and_only_collect_their_values():
    given = [("rates", "0.1"), ("rates", "0.2"), ("only", "a"), ("only", "b")]
    assert sweeps._split(["05"], given) == ({"rates": ["0.1", "0.2"], "only": "a,b"}, {})
