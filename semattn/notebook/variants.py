"""What notebooks 02 and 05 show of a reader's own models."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython.display import display

from semattn.errors import SemattnError
from semattn.estimates import Estimate
from semattn.inference import audit
from semattn.show import highlights, weights
from semattn.show.outputs import say
from semattn.study import published
from semattn.study.datasets import splits
from semattn.study.lab import Grid, Lab

#: The end of the name of a model whose class was edited in place.
EDITED = ", modified"
AUDITED_PAIRS = 200


def beside(ours: Grid, yours: Grid) -> dict[Any, Any]:
    """One grid of both. A reader's model may not take a name of ours."""
    for name in yours:
        if name in ours:
            raise SemattnError(f"{name!r} names a published model. Give your variant another name.")
    return {**ours, **yours}


def show_all(show: Any, lab: Lab, ours: Grid, yours: Grid, seeds: int, name: str) -> None:
    if not yours:
        display(say("You have added no variant and edited no class, so nothing is trained."))
        return
    table = _scores(lab, ours, yours, seeds)
    caption = (
        f"Pearson correlation of your variants, with 95% intervals over pairs and {seeds} seeds. "
        "Choose among them by the development score."
    )
    display(show(table, name, caption))
    models = {label: lab.model(lab.best(config, seeds)) for label, config in yours.items()}
    saved = []
    for label, folder in _folders(yours, name).items():
        models[label].save(show.out / folder)
        saved.append(f"`{folder}`")
    # The model of the features alone has no words to weigh.
    if attending := {n: m for n, m in models.items() if getattr(m.config, "encoder", 0) != "none"}:
        _show_attention(show, attending, name)
    display(say(f"Each variant's best run is saved in the output folder, as {', '.join(saved)}."))


def _scores(lab: Lab, ours: Grid, yours: Grid, seeds: int) -> pd.DataFrame:
    """Each variant is compared with the model that it is named after, or else with our first."""
    first = next(iter(ours))
    rivals = {n: next((o for o in ours if f"{n}" == f"{o}{EDITED}"), first) for n in yours}
    grid = beside({name: ours[name] for name in ours if name in rivals.values()}, yours)
    shared = set.intersection(
        *({*g.split} for _, g in lab.train(grid).groupby("name", observed=True))
    )
    table = {}
    for split, title in {"dev": "Development", "test": "Test", "Primary": "SemEval-2017"}.items():
        if split in shared:
            scores = table[title, "Pearson"] = lab.scores(grid, seeds, split)
            table[title, "Difference"] = pd.Series(
                {name: scores[name] - scores[rival] for name, rival in rivals.items()}
            )
    return pd.DataFrame(table, index=list(grid))


def _folders(yours: Grid, name: str) -> dict[Any, str]:
    """The first model that was edited in place gets the output's own name."""
    edited = next((label for label in yours if str(label).endswith(EDITED)), None)
    found: dict[Any, str] = {}
    for label in yours:
        words = re.sub(r"[^\w.]+", "_", str(label).lower()).strip("_.")
        folder = name if label == edited else f"{name.partition('_')[0]}_{words}"
        while folder in found.values():
            folder += "_"
        found[label] = folder
    return found


def _show_attention(show: Any, models: Mapping[Any, Any], name: str) -> None:
    pair = published.LA_PAIRS[-1][:2]
    seen = {str(label): model.attend(pair) for label, model in models.items()}
    caption = (
        "A pair from La's Figure 2, under each variant's best run. The word with the most "
        "attention is red, and the next two are orange."
    )
    display(show(highlights.versions(seen), f"{name}_attention", caption))
    label, first = next(iter(seen.items()))
    if len(first[0].hops) > 1:
        caption = f"Each hop's weights in {label}. Darker cells have more weight."
        display(show(weights.hop_map(first), f"{name}_hops", caption))
    table = {}
    for label, model in models.items():
        found = audit(model, [pair[:2] for pair in splits(model.config)["dev"]], AUDITED_PAIRS)
        table[label] = found[["faithfulness", "low", "high"]].apply(Estimate.of, axis=1)
    caption = (
        "Faithfulness of the attention weights and of other attribution methods, on development "
        "pairs, with 95% intervals. Random words score 0, and leave-one-out scores 1."
    )
    display(show(pd.DataFrame(table), f"{name}_faithfulness", caption, digits=2))
