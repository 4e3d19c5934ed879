"""A user's own file of scored pairs."""

import math
import re
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from semattn.errors import SemattnError
from semattn.extensions.inputs.columns import listed, mean_words, plain_name
from semattn.extensions.inputs.tables import Table, read_table

type Scored = list[tuple[str, str, float]]

# The names that each column may have, once case, spaces and underscores are gone.
_LEFT = r"left|premise|(sentence|sent|text|question|s)[1a]"
_RIGHT = r"right|hypothesis|(sentence|sent|text|question|s)[2b]"
_SCORE = r"(relatedness|similarity|gold)?score|gold|similarity|relatedness"
_LABEL = r"(gold)?labels?"
_NEGATIVE = r"(hard)?neg(ative)?s?\d*"
#: The most different values that a column of classes is taken to have.
_MOST_CLASSES = 10


def read_pairs(path: Path, lowest: int, highest: int, **how: Any) -> Scored:
    """Two texts and a score to a row. `how` may give the encoding, the sheet and the header."""
    try:
        return read_table(path, lambda table: _pairs(table, path, lowest, highest), "", **how)
    except SemattnError as error:
        # For training, these options are a notebook's parameters, and not flags.
        message = re.sub(r"(?<= )--(encoding|sheet|header)\b", r"-p \1", str(error))
        raise SemattnError(message) from None


def _pairs(table: Table, path: Path, lowest: int, highest: int) -> tuple[Scored, str]:
    """The pairs, and what was taken, in words."""
    names = _named_columns(table) or _columns_by_content(table, path, lowest, highest)
    lefts, rights, scores = (table.columns[name] for name in names)
    _check_scores(names[2], scores, path)
    pairs = []
    for line, left, right, score in zip(table.lines, lefts, rights, scores, strict=True):
        if not left.strip() or not right.strip():
            raise SemattnError(f"Line {line} of {path} lacks one of its two texts.")
        if not score.strip():
            raise SemattnError(f"Line {line} of {path} has no score. Score it, or delete it.")
        gold = _number(score)
        if not lowest <= gold <= highest:
            raise SemattnError(
                f"Line {line} of {path} has the score {score!r}, which is not a number from "
                f"{lowest} to {highest}. Mend it, or set lowest and highest to your scale's ends."
            )
        pairs.append((left.strip(), right.strip(), gold))

    taken = f"{len(pairs):,} pairs in {listed(names)}"
    golds = {gold for _, _, gold in pairs}
    if lowest == 0 and highest > 1 and len(golds) > 1 and max(golds) <= 1:
        taken += f". No score is above 1, so 1 is taken as the top of the scale, {highest}"
        pairs = [(left, right, gold * highest) for left, right, gold in pairs]
    return pairs, taken


def _number(text: str) -> float:
    """NaN if it is not one. A decimal comma and a true minus sign are understood."""
    try:
        return float(plain_name(text).replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def _numbers(cells: list[str]) -> list[float]:
    return [number for number in map(_number, cells) if not math.isnan(number)]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _called(table: Table, pattern: str) -> list[str]:
    return [name for name in table.columns if re.fullmatch(pattern, _bare(name))]


def _named_columns(table: Table) -> list[str] | None:
    """The left text, the right text and the score, if the header names one of each."""
    scores = _called(table, _SCORE) or _called(table, _LABEL)
    found = [_called(table, _LEFT), _called(table, _RIGHT), scores]
    if any(len(names) != 1 for names in found):
        return None
    return [names[0] for names in found]


def _columns_by_content(table: Table, path: Path, lowest: int, highest: int) -> list[str]:
    """The left text, the right text and the score, which is never an id."""
    with_words, in_scale = [], {}
    for name, cells in table.columns.items():
        numbers = _numbers(cells)
        is_mostly_filled = 2 * sum(map(bool, cells)) >= len(cells)
        if 2 * len(numbers) < len(cells) and is_mostly_filled:
            with_words += [name] * (not _is_codes(cells))
        elif numbers and not _is_id(name, numbers):
            in_scale[name] = fmean(lowest <= number <= highest for number in numbers)
    texts = [name for name in with_words if mean_words(table.columns[name]) > 1.5]
    if len(with_words) == 2 and not any(_is_classes(table.columns[name]) for name in with_words):
        texts = with_words  # Pairs of single words are pairs too.
    scores = [name for name, share in in_scale.items() if len(in_scale) == 1 or share > 0.9]
    if len(texts) == 2 and len(scores) == 1:
        return texts + scores
    raise SemattnError(_other_kind_of_file(table, path, texts, has_numbers=bool(in_scale)))


def _is_id(name: str, numbers: list[float]) -> bool:
    counts_up = len(numbers) > 2 and all(a + 1 == b for a, b in pairwise(numbers))
    return counts_up or bool(re.search(r"(id|index|idx)[12ab]?$", _bare(name)))


def _is_codes(cells: list[str]) -> bool:
    """Whether it holds identifiers such as ENG-0041, which are no texts."""
    return all(re.fullmatch(r"\S*\d\S*", c.strip()) for c in cells if c)


def _is_classes(cells: list[str]) -> bool:
    """Whether it holds a few short names, such as entailment and neutral, over and over."""
    names = {plain_name(cell) for cell in cells if cell.strip()}
    is_short = all(len(name.split()) <= 2 for name in names)
    return is_short and 0 < len(names) <= min(_MOST_CLASSES, len(cells) / 2)


def _other_kind_of_file(table: Table, path: Path, texts: list[str], has_numbers: bool) -> str:
    """What a table with no clear pairs and scores seems to hold, and what to give instead."""
    classes = [name for name, cells in table.columns.items() if _is_classes(cells)]
    texts = [name for name in texts if name not in classes]
    if _called(table, _NEGATIVE) or (len(texts) == 3 and not has_numbers):
        return (
            f"{path} holds triplets, and training needs scored pairs. Give the columns left, right "
            "and score, with two rows for each triplet: the anchor with its positive, scored 1, "
            "and with its negative, scored 0."
        )
    if len(texts) == 2 and not has_numbers:
        if classes:
            return _classes_message(classes[-1], table.columns[classes[-1]], path)
        return _unscored_message(path)
    if len(texts) == 1:
        return (
            f"{path} has one text on each row, in {texts[0]!r}, and training needs scored pairs. "
            "Give the columns left, right and score. If a cell holds both texts, split it in two. "
            "To learn categories of single texts, use semattn explore with --coded."
        )
    return (
        f"Cannot tell which columns of {path} hold the two texts and the score: "
        f"{listed(table.columns)}. Give it a header that names left, right and score."
    )


def _check_scores(name: str, cells: list[str], path: Path) -> None:
    """Refuse a column that is blank, or that holds classes."""
    if not any(cell.strip() for cell in cells):
        raise SemattnError(_unscored_message(path))
    numbers = set(_numbers(cells))
    if not numbers and _is_classes(cells):
        raise SemattnError(_classes_message(name, cells, path))
    # Inference data sets number their three classes, mostly with 0 for the most similar pairs.
    # They mark a pair that has no class with -1.
    if re.fullmatch(_LABEL, _bare(name)) and numbers - {-1} == {0, 1, 2}:
        raise SemattnError(
            f"The column {name!r} of {path} holds 0, 1 and 2, which often number the classes "
            "entailment, neutral and contradiction. Training needs scores that rise with "
            "similarity. If these do, name the column score. If not, replace them with scores."
        )


def _classes_message(name: str, cells: list[str], path: Path) -> str:
    classes = sorted({cell.strip() for cell in cells if cell.strip()})
    return (
        f"{path} holds pairs with class labels, and training needs scores. The column {name!r} "
        f"has {listed(classes)}. Replace each label with a number that rises with similarity, "
        "such as 1 for pairs that match and 0 for the others."
    )


def _unscored_message(path: Path) -> str:
    return (
        f"{path} holds pairs with no scores. Add a column score, with a number that rises with "
        "similarity. If all these pairs match, score them 1, and add pairs that do not, scored 0."
    )
