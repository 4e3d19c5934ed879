"""An encoder's agreement with people, its sensitivity to negation, and its faithfulness."""

from collections.abc import Sequence

import numpy as np

from semattn.extensions.study.datasets import negation_tests
from semattn.inference import attribution, auditing
from semattn.models.config import Config, Transformer
from semattn.study.datasets import splits
from semattn.study.lab import Lab
from semattn.study.recorded_runs import similarities
from semattn.study.records import Json, step
from semattn.text import corpora
from semattn.training.loop import agreement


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
    pairs = auditing.sampled(lab.model(model), corpora.banking77("test")[0], size)
    table = auditing.compared(pairs, methods)[["faithfulness", "low", "high"]]
    return {name: {"faithfulness": row.tolist()} for name, row in table.iterrows()}


def audit_by_method(lab: Lab, model: Config | str, size: int) -> Json:
    """`semattn.audit` on Banking77's test file, of a run or of an untuned encoder by its name."""
    config = Transformer.untuned(model) if isinstance(model, str) else model
    versions = {name: m.version for name, m in attribution.methods_for(config, "audit").items()}
    found = lab.each(method_audit, versions, model=model, size=size)
    return {name: each["faithfulness"] for name, each in found.items()}
