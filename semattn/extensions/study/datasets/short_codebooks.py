"""Small surveys made from labelled texts, each with a codebook that covers only some of them.

The development and test surveys have different texts, and no intent, theme or product in common
among their codes.
"""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pandas as pd

from semattn.errors import check_choice
from semattn.extensions.study.datasets import banking77, product_reviews

SOURCES = "Review aspects", "Banking themes", "Banking intents"
#: Broad groups of Banking77's intents, which are model-written: each has a description, and a
#: pattern for the names of its intents. Every other one is for tests.
THEMES = {
    "Delivery": ("late or missing post", "arrival|delivery"),
    "Identity checks": ("proving who you are", "identity"),
    "Currency exchange": ("rates and foreign money", "exchange|currency"),
    "Top-ups": ("adding money to the account", "top.?up|topping"),
    "Refunds": ("getting money back", "refund"),
    "PIN": ("forgotten or blocked codes", "pin_|_pin|passcode|get_physical"),
    "Cash machines": ("withdrawals and ATMs", "atm|withdrawal|cash_received|swallowed"),
    "Transfers": ("sending or receiving money", "transfer|beneficiary|receiving"),
    "Fees": ("extra costs and charges", "_charge$|fee|extra_charge"),
    "Theft and loss": ("stolen, lost or misused", "stolen|compromised"),
    "Virtual cards": ("disposable cards for online use", "virtual|disposable"),
    "Card payments": ("paying in shops and online", "card_payment|contactless|acceptance"),
}
#: Aspects of the reviews that mean the whole product, which no codebook would list.
GENERAL = "camera diaper dvd feature features phone play player product router use works"


def _labelled(source: str, split: str) -> tuple[pd.DataFrame, list[str]]:
    """Each `answer` with its `codes`, and the codes that a codebook may have."""
    if source == "Review aspects":
        table = product_reviews.coded_answers(split)
        # "Battery life" is "battery".
        table["codes"] = [{code.split()[0] for code in own} for own in table["codes"]]
        return table, sorted(set().union(*table["codes"]) - {*GENERAL.split()})
    texts, intents = banking77.sample("train" if split == "dev" else "test", 3080)
    if source == "Banking themes":
        codes = [
            {name for name, (_, pattern) in THEMES.items() if re.search(pattern, intent, re.I)}
            for intent in intents
        ]
        names = [*THEMES]
    else:
        codes = [{intent.replace("_", " ").strip("?").lower()} for intent in intents]
        names = sorted(set().union(*codes))
    return pd.DataFrame({"answer": texts, "codes": codes}), names[int(split == "test") :: 2]


def surveys(
    source: str, split: str, count: int, size: int = 100
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Codebooks of three to five codes, each with a table of answers and their true codes.
    By turns, a fifth or a half of the answers have none. Half of the themes' codebooks have
    descriptions, and the others have names alone."""
    check_choice("source of surveys", source, SOURCES)
    check_choice("split of the surveys", split, ("dev", "test"))
    table, names = _labelled(source, split)
    random = np.random.default_rng(0)
    for n in range(count):
        chosen = random.choice(names, random.integers(3, 6), replace=False).tolist()
        is_described = source == "Banking themes" and n % 4 < 2
        codebook = {name: THEMES[name][0] if is_described else "" for name in chosen}
        coded = table.assign(codes=[own & codebook.keys() for own in table["codes"]])
        coded = coded.sample(frac=1, random_state=random)
        belongs, others = coded["codes"].map(bool), size // (2 if n % 2 else 5)
        yield codebook, pd.concat([coded[belongs][: size - others], coded[~belongs][:others]])


def match(found: Iterable[Collection[str]], truth: Iterable[Collection[str]]) -> dict[str, float]:
    """Of the answers that have a true code, the share that are given one of them, and the share
    that are given a wrong code, perhaps as well. Of the others, the share that are given none."""
    pairs = [({*ours}, {*theirs}) for ours, theirs in zip(found, truth, strict=True)]
    return {
        "right": float(np.mean([bool(ours & theirs) for ours, theirs in pairs if theirs])),
        "wrong": float(np.mean([bool(ours - theirs) for ours, theirs in pairs if theirs])),
        "none": float(np.mean([not ours for ours, theirs in pairs if not theirs])),
    }
