"""How long scoring takes. A pair head runs once a pair, and an encoder once a text."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from semattn.models.config import Config
from semattn.study.findings import Cell, Claim, holds_if
from semattn.study.lab import Lab
from semattn.study.records import Json, step
from semattn.study.runs import trained
from semattn.study.sick import sample


def timed[T](work: Callable[[], T], device: str) -> tuple[T, float]:
    """A result and its seconds. A CPU works on one thread, and only that thread's time counts,
    so that other programs do not."""
    from semattn.training import devices

    chosen = devices.choose(device)
    clock = time.process_time if chosen.type == "cpu" else time.perf_counter
    with devices.training_mode(chosen):
        start = clock()
        return work(), clock() - start


@step(version=1, corpora=("sick",))
def all_pairs_time(lab: Lab, config: Config, sizes: Sequence[int]) -> Json:
    """Seconds from n of SICK's sentences, as typed, to all of their n × n scores."""
    from semattn.exploration.clusters import pair_matrix

    model = trained(lab, config)
    pair_matrix(model, sample(10, seed=0))  # The first call loads what it needs.
    calls = [partial(pair_matrix, model, sample(size, seed=size)) for size in sizes]
    return {"sizes": list(sizes), "seconds": [timed(call, lab.device)[1] for call in calls]}


def doublings(lab: Lab, config: Config, most: int) -> Json:
    sizes = sorted({max(2, most >> halvings) for halvings in range(5)})
    return lab.result(all_pairs_time, config=config, sizes=sizes)


def claim(pair_head: Json, cosine: Json) -> Claim:
    """It holds if the last doubling of n more than triples the pair head's time."""
    slow, quick = pair_head["seconds"], cosine["seconds"]
    return Claim(
        "Scoring with a pair head is quadratic, and a cosine head removes that cost.",
        holds_if(slow[-1] / slow[-2] > 3 > quick[-1] / quick[-2]),
        f"Doubling the sentences to {pair_head['sizes'][-1]:,} multiplies the pair head's time by "
        f"{slow[-1] / slow[-2]:.1f}, and the cosine's by {quick[-1] / quick[-2]:.1f}. "
        f"The cosine is then {slow[-1] / quick[-1]:.0f} times as fast.",
        Cell([slow[-1] / quick[-1]], digits=0),
    )
