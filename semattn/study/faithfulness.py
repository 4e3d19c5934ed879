"""Do the words with the most attention decide the score? Delete them, or keep only them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from semattn.models.config import Config
from semattn.study.bootstrap import interval, mean_draws, over_runs
from semattn.study.datasets import splits
from semattn.study.findings import Claim, Interval, Row, Table, estimate, holds_if_positive
from semattn.study.lab import Lab
from semattn.study.records import Json, step
from semattn.study.runs import trained
from semattn.text.corpora import sentences
from semattn.text.parsing import tokenize

if TYPE_CHECKING:
    from semattn.exploration.scorers import Probe

K = 3
ATTENTION, CHANCE = "Attention", "Chance"
#: The scorers that never look at the model.
BLIND = "IDF", "Last words", "Nearest the root"
TESTS = {"deleted": "Top three deleted ↑", "kept": "Only those kept ↓"}


def movements(probe: "Probe", scores: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """How far each pair's score moves without its top words, and with nothing else."""
    random = np.random.RandomState(1)  # Breaks ties, so that no scorer gains by position.
    tops = [set(np.lexsort((random.random(len(s)), -s))[:K].tolist()) for s in scores]
    rests = [{*range(len(s))} - top for s, top in zip(scores, tops, strict=True)]
    pairs = range(len(scores))
    return {
        "deleted": np.abs(probe.scores(pairs, rests) - probe.whole),
        "kept": np.abs(probe.scores(pairs, tops) - probe.whole),
    }


@step(version=1)
def erasure(lab: Lab, configs: Sequence[Config], split: str, size: int) -> Json:
    from semattn.exploration import scorers

    data = splits(configs[0])
    long = [pair for pair in data[split] if len(tokenize(pair.left)) >= 2 * K]
    pairs = [long[i] for i in np.random.RandomState(0).permutation(len(long))[:size]]
    runs = []
    for config in configs:
        probe = scorers.Probe(
            trained(lab, config), [p.left for p in pairs], [p.right for p in pairs]
        )
        ways = {
            ATTENTION: scorers.attention(probe),
            CHANCE: scorers.chance(probe, config.seed),
            "IDF": scorers.idf(probe, sentences(data["train"])),
            "Last words": scorers.last_words(probe),
            "Nearest the root": scorers.nearest_the_root(probe),
            "Gradient": scorers.gradient(probe),
            "Leave-one-out": scorers.leave_one_out(probe),
        }
        if probe.model.is_cosine:
            ways |= {"KeyBERT's method": scorers.own_vector(probe)}
            ways |= {"Share of the cosine": scorers.share(probe)}
        runs.append({name: movements(probe, scores) for name, scores in ways.items()})

    found: Json = {"pairs": len(pairs)}
    for test in TESTS:
        draws = {
            name: over_runs(np.stack([mean_draws(run[name][test]) for run in runs], axis=1), seed=1)
            for name in runs[0]
        }
        better = 1 if test == "deleted" else -1
        found[test] = {
            name: {"moved": interval(each), "lead": interval(better * (draws[ATTENTION] - each))}
            for name, each in draws.items()
        }
    return found


def intervals(found: Json, test: str, part: str = "moved") -> dict[str, Interval]:
    return {name: Interval.of(each[part]) for name, each in found[test].items()}


def table(models: dict[str, Json]) -> Table:
    rows: dict[str, Row] = {}
    for model, found in models.items():
        for test, label in TESTS.items():
            for name, moved in intervals(found, test).items():
                rows.setdefault(name, {})[f"{model}: {label.lower()}"] = estimate(moved)
    caption = (
        "How far the score moves, on a scale of 0 to 1, with 95% intervals over pairs and seeds."
    )
    return Table(caption, "Words chosen by", rows)


def claims(model: str, found: Json) -> list[Claim]:
    leads = {test: intervals(found, test, "lead") for test in TESTS}

    def against(statement: str, rivals: Sequence[str]) -> Claim:
        """It holds if attention leads every rival in both tests."""
        signs = {(test, rival): leads[test][rival].sign for test in TESTS for rival in rivals}
        weakest = min(
            (leads[test][rival] for test, rival in signs), key=lambda lead: (lead.sign, lead.value)
        )
        evidence = [
            f"Attention's lead over {rival if rival.isupper() else rival.lower()} is "
            f"{leads['deleted'][rival]:+.3f} on deleting and "
            f"{leads['kept'][rival]:+.3f} on keeping."
            for rival in rivals
        ]
        return Claim(statement, holds_if_positive(weakest), " ".join(evidence), estimate(weakest))

    return [
        against(f"The highlighted words matter more than random ones ({model}).", [CHANCE]),
        against(f"They beat rules that never look at the model ({model}).", BLIND),
        against(f"They are the words that matter most ({model}).", ["Gradient", "Leave-one-out"]),
    ]
