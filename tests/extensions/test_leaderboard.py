"""Notebook 09's times come from one machine, and its leaderboard takes a reader's encoders."""

import json

import pandas as pd
import pytest

from semattn.extensions.study.experiments import systems
from semattn.files import STUDY
from semattn.notebook import execution

SPEED = ": Texts a second"


def only_result(folder, step):
    (path,) = (folder / "data" / "results" / step).glob("*.json")
    return json.loads(path.read_text())["result"]


def leaderboard(folder):
    cells = pd.read_csv(folder / "figures" / "leaderboard.csv").set_index("item").ours.dropna()
    return cells.rename(lambda item: item.removeprefix("Measured here, "))


def check_speeds_are_one_records(folder):
    shown = {item: value for item, value in leaderboard(folder).items() if item.endswith(SPEED)}
    recorded = only_result(folder, "encoding_speeds")
    assert shown == pytest.approx({name + SPEED: each for name, each in recorded.items()}, rel=0.05)
    return list(recorded)


def test_the_leaderboards_speeds_come_from_one_record():
    assert len(check_speeds_are_one_records(STUDY)) == 15


def test_the_times_to_score_all_pairs_come_from_one_record():
    plotted = pd.read_csv(STUDY / "figures" / "all_pairs.data.csv").groupby("series").y.agg(list)
    recorded = only_result(STUDY, "all_pairs_times")
    assert sorted(recorded) == sorted(plotted.index) and len(recorded) == 3
    for name, seconds in recorded.items():
        assert plotted[name] == pytest.approx(seconds, rel=1e-3)


def test_a_prompt_follows_a_bar(lab, bert_folder):
    plain, prompted = (systems.load_system(lab, f"{bert_folder}{end}") for end in ("", "|the cat "))
    assert prompted.encode(["runs"]) == pytest.approx(plain.encode(["the cat runs"]), abs=1e-5)
    assert systems.identified(f"{bert_folder}|the cat ")["weights"]


@pytest.mark.corpus
def test_a_readers_encoders_join_and_none_of_our_times_stands_beside_theirs(
    minilm, bert_folder, tmp_path
):
    entrants = [str(bert_folder), f"{bert_folder}|the cat: "]
    execution.run(["09"], {"entrant": entrants, "only": "leaderboard"}, tmp_path)
    theirs, board = [f"Yours: {entrant}" for entrant in entrants], leaderboard(tmp_path)
    assert check_speeds_are_one_records(tmp_path) == ["MiniLM, untuned", *theirs]
    assert board[f"{theirs[0]}: STS-B"] != board[f"{theirs[1]}: STS-B"]
    assert board["MiniLM, ours: STS-B"] == leaderboard(STUDY)["MiniLM, ours: STS-B"]
