"""A user's own file of scored pairs."""

import math
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from semattn.errors import SemattnError
from semattn.inputs.columns import listed, mean_words, plain_name
from semattn.inputs.tables import Table, read_table

#: The names that each column may have, once case, spaces and underscores are gone.
_NAMES = [r"left|(sentence|sent|text|s)[1a]", r"right|(sentence|sent|text|s)[2b]"]
_NAMES += [r"(relatedness|similarity|gold)?score|gold|similarity|relatedness|label"]
type Scored = list[tuple[str, str, float]]


def read_pairs(path: Path, lowest: int, highest: int, **how: Any) -> Scored:
    """Two texts and a score to a row. `how` may give the encoding, the sheet and the header."""
    return read_table(path, lambda table: _pairs(table, path, lowest, highest), "", **how)


def _pairs(table: Table, path: Path, lowest: int, highest: int) -> tuple[Scored, str]:
    names, pairs = _columns(table, path, lowest, highest), []
    for i, line in enumerate(table.lines):
        left, right, score = (table.columns[name][i] for name in names)
        if not left.strip() or not right.strip():
            raise SemattnError(f"Line {line} of {path} lacks one of its two texts.")
        if not lowest <= (gold := _number(score)) <= highest:
            raise SemattnError(
                f"Line {line} of {path} has the score {score!r}, which is not a number from "
                f"{lowest} to {highest}. Mend it, or set lowest and highest to your scale's ends."
            )
        pairs.append((left.strip(), right.strip(), gold))
    found = f"{len(pairs):,} pairs in {listed(names)}"
    if lowest == 0 < max(gold for *_, gold in pairs) <= 1 < highest:
        found += f". No score is above 1, so 1 is taken as the top of the scale, {highest}"
        pairs = [(left, right, gold * highest) for left, right, gold in pairs]
    return pairs, found


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(plain_name(text).replace(",", ".").replace("−", "-"))
    return math.nan


def _columns(table: Table, path: Path, lowest: int, highest: int) -> list[str]:
    """The names of the left text, the right text and the score, which is never an id."""
    plain = {name: re.sub(r"[\W_]", "", name.lower()) for name in table.columns}
    named = [[name for name in plain if re.fullmatch(pattern, plain[name])] for pattern in _NAMES]
    if all(len(names) == 1 for names in named):
        return [names[0] for names in named]
    texts, scores = [], {}
    for name, cells in table.columns.items():
        numbers = [number for cell in cells if not math.isnan(number := _number(cell))]
        counts_up = numbers[2:] and all(a + 1 == b for a, b in pairwise(numbers))
        if 2 * len(numbers) < len(cells) <= 2 * sum(map(bool, cells)):
            texts.append(name)
        elif numbers and not counts_up and not plain[name].endswith(("id", "index", "idx")):
            scores[name] = fmean(lowest <= number <= highest for number in numbers)
    texts = [name for name in texts if len(texts) == 2 or mean_words(table.columns[name]) > 1.5]
    fitting = [name for name, share in scores.items() if len(scores) == 1 or share > 0.9]
    if len(texts) != 2 or len(fitting) != 1:
        doubt = f"Cannot tell which columns of {path} hold the two texts and the score"
        raise SemattnError(f"{doubt}. Give it a header that names left, right and score.")
    return texts + fitting
