"""An encoder's agreement with people, its sensitivity to negation, and its faithfulness."""

from collections.abc import Sequence

import numpy as np

from semattn.attribution import audit, methods
from semattn.errors import check_choice
from semattn.models.config import Config, Transformer
from semattn.study import datasets
from semattn.study.datasets import negation_tests, splits
from semattn.study.lab import Lab
from semattn.study.recorded_runs import similarities
from semattn.study.records import Json, rounded, step
from semattn.text import corpora
from semattn.text.words import split as words_of
from semattn.training.metrics import agreement


def pairs_of(source: str, config: Config, split: str) -> list[tuple[str, str]]:
    """A model's own held-out "pairs". Or else texts beside themselves: the left "sentences" of
    those pairs, or those of a data set of texts."""
    if source in ("pairs", "sentences"):
        return [(p.left, p.right if source == "pairs" else p.left) for p in splits(config)[split]]
    check_choice("split", split, found := datasets.load(source, "texts"))
    return [(pair.left, pair.right) for pair in found[split]]


@step(version=1, corpora=("banking77",))
def true_weights(lab: Lab, config: Config, source: str, split: str, size: int) -> Json:
    """As in `semattn.audit`: how far each pair's score moves without each method's top fifth."""
    pairs = [pair for pair in pairs_of(source, config, split) if 5 <= len(words_of(pair[0])) <= 30]
    lefts, rights = zip(*corpora.shuffled(pairs)[:size], strict=True)
    altered = methods.PerturbedPairs(lab.model(config), [*lefts], [*rights], rejoined=True)
    found = {
        "weights": altered.erase(methods.attention(altered)),
        "lengths": altered.erase(methods.weighted_norms(altered)),
        "leave-one-out": altered.erase(methods.leave_one_out(altered)),
        "chance": np.mean([altered.erase(methods.chance(altered, n)) for n in range(3)], 0),
    }
    return {name: rounded(each, 4) for name, each in found.items()}


def faithfulness(lab: Lab, config: Config, source: str, split: str, size: int = 200) -> Json:
    """Comprehensiveness, rescaled so that chance is 0 and leave-one-out is 1. It is measured for
    the attention weights, and as "lengths" for those times the states' norms."""
    size = min(size, config.limit or size)
    found = lab.result(true_weights, config=config, source=source, split=split, size=size)
    means = {name: np.mean(each) - np.mean(found["chance"]) for name, each in found.items()}
    return {
        name: means[name] / (means["leave-one-out"] or np.nan) for name in ("weights", "lengths")
    }


@step(version=1, corpora=("sick",))
def scoring(lab: Lab, config: Config, split: str) -> Json:
    """By `similarity`, as a user would meet it. SICK's development file has too few triples, so
    its training file stands in, which no transformer here is trained on."""
    model, pairs = lab.model(config), splits(config)[split]
    as_trained = model.ceiling * similarities(model, pairs)
    scores = config.lowest + (config.highest - config.lowest) * as_trained
    triples = {cue: negation_tests.written(split, cue) for cue in negation_tests.CUES}
    sick_split = "test" if split == "test" else "train"
    triples["SICK"] = negation_tests.from_sick(sick_split)[: config.limit]
    return {
        **agreement(scores, np.array([pair.gold for pair in pairs])),
        "itself": model.ceiling * model.similarity(pairs[0].left, pairs[0].left)[0],
        "negation": {n: negation_tests.preferred(model, t).mean() for n, t in triples.items()},
    }


@step(version=2, corpora=("banking77",))
def method_audit(lab: Lab, methods: Sequence[str], model: Config | str, size: int) -> Json:
    pairs = audit.sampled(lab.model(model), corpora.banking77("test")[0], size)
    table = audit.compared(pairs, methods)[["faithfulness", "low", "high"]]
    return {name: {"faithfulness": row.tolist()} for name, row in table.iterrows()}


def audit_by_method(lab: Lab, model: Config | str, size: int) -> Json:
    """`semattn.audit` on Banking77's test file, of a run or of an untuned encoder by its name."""
    config = Transformer.untuned(model) if isinstance(model, str) else model
    versions = {name: m.version for name, m in methods.methods_for(config, "audit").items()}
    found = lab.each(method_audit, versions, model=model, size=size)
    return {name: each["faithfulness"] for name, each in found.items()}
