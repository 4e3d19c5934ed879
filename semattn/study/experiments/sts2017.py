"""Scores and unknown words on the seven tracks of SemEval-2017."""

from collections.abc import Sequence

import numpy as np

from semattn.bootstrap import interval, pearson_draws
from semattn.models.config import Config, Zhuang
from semattn.study.datasets import splits
from semattn.study.lab import Lab
from semattn.study.recorded_runs import predictions, similarities
from semattn.study.records import Json, plain, step
from semattn.study.translations import Translations, english_tracks
from semattn.text.corpora import TRACKS, Pair, sentences
from semattn.text.parsing import tokenize, vocabulary

LABELS = {"Primary": "Primary"} | {track: f"{track} ({names})" for track, names in TRACKS.items()}


def unknown_words(pairs: Sequence[Pair], known: set[str]) -> np.ndarray:
    """How many tokens of each pair occur in no training sentence."""
    return np.array(
        [sum(w.text.lower() not in known for t in p[:2] for w in tokenize(t)) for p in pairs]
    )


def scored(tracks: dict[str, list[Pair]], scores: dict[str, np.ndarray], known: set[str]) -> Json:
    """Table 5's row for each track, from `scores` [runs, pairs]. Primary is their plain mean."""
    draws = {
        track: pearson_draws(scores[track], [pair.gold for pair in pairs], seed)
        for seed, (track, pairs) in enumerate(tracks.items())
    }
    unknown = {track: unknown_words(pairs, known) for track, pairs in tracks.items()}
    draws["Primary"] = np.mean(list(draws.values()), axis=0)
    unknown["Primary"] = np.concatenate(list(unknown.values()))
    return {
        track: {
            "pearson": draws[track][0],
            "interval": interval(draws[track].mean(axis=1)),
            "unknown": {"mean": n.mean(), "median": np.median(n), "max": n.max()},
        }
        for track, n in ((track, unknown[track]) for track in LABELS)
    }


def training_words(config: Zhuang) -> set[str]:
    return set(vocabulary(sentences(splits(config)["train"])))


@step(version=1)
def track_scores(lab: Lab, configs: Sequence[Zhuang]) -> Json:
    data = splits(configs[0])
    scores = {track: predictions(lab, configs, track) for track in TRACKS}
    return scored({track: data[track] for track in TRACKS}, scores, training_words(configs[0]))


def score_tracks(lab: Lab, configs: Sequence[Zhuang], translations: Translations = None) -> Json:
    """Table 5's numbers. Other translations need the models themselves, and are not remembered."""
    if translations is None:
        return lab.result(track_scores, configs=configs)
    tracks = {
        name: pairs[: configs[0].limit] for name, pairs in english_tracks(translations).items()
    }
    models = [lab.model(config) for config in configs]
    scores = {name: np.array([similarities(m, tracks[name]) for m in models]) for name in tracks}
    return plain(scored(tracks, scores, training_words(configs[0])))


def model_on_tracks(
    lab: Lab, model: Config | str, translations: Translations = None, limit: int | None = None
) -> dict[str, list[float]]:
    """Any one model's Pearson on each track, with its interval, from its `similarity`."""
    tracks = {name: pairs[:limit] for name, pairs in english_tracks(translations).items()}
    opened = lab.model(model)
    scores = {name: similarities(opened, pairs)[None] for name, pairs in tracks.items()}
    return {LABELS[name]: row["interval"] for name, row in scored(tracks, scores, set()).items()}
