"""The registry of data sets, and their splits. Every split but train and dev is a test set."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from semattn import optional
from semattn.errors import SemattnError, check_choice
from semattn.files import digest
from semattn.models.config import Config
from semattn.text import corpora
from semattn.text.corpora import SPLITS, TRACKS, Pair, shuffled
from semattn.text.download import hashes
from semattn.text.resources import nltk_folder
from semattn.text.synonyms import reworded
from semattn.text.vectors import file_hash

type Splits = dict[str, list[Pair]]
LEAST_PAIRS = 30
_FILE_OPTIONS = "encoding", "sheet", "header"


@dataclass(frozen=True)
class Dataset:
    #: The corpus folders that it reads, whose hashes go into the keys of records.
    corpora: tuple[str, ...]
    load: Callable[[], Splits]
    #: A data set of "texts" has no scores, and pairs each text with itself.
    use: Literal["training", "test", "texts"] = "training"
    #: Makes more training pairs from those that a run is given.
    augment: Callable[[list[Pair]], list[Pair]] = lambda pairs: []


def data_hashes(config: Config) -> dict[str, str]:
    """The hash of every file that a run reads, so that an edited file never meets old records."""
    if config.data in names("training"):
        found = hashes(*DATASETS[config.data].corpora)
    elif Path(config.data).exists():
        found = _own_hashes(config)
    else:
        known = ", ".join(names("training"))
        raise SemattnError(f"Cannot read {config.data}: it is not a file, or one of {known}.")
    if config.data == "stsb" and getattr(config, "negations", None):
        found |= hashes("sts")
    if getattr(config, "negated_phrases", None):  # A record without this had no such texts.
        found["requests"] = "frames and webtext"
    if config.transfer:
        found |= data_hashes(source_of(config))
    found |= {str(path): digest(path) for path in config.weight_files()}
    vectors = getattr(config, "vectors", "random")
    return found | ({vectors: own} if (own := file_hash(vectors)) else {})


def source_of[C: Config](config: C) -> C:
    """The run that a config with `transfer` starts from."""
    unset: dict[str, Any] = dict.fromkeys(["transfer", *_FILE_OPTIONS])
    return replace(config, data=config.transfer or config.data, lowest=0, highest=5, **unset)


def sts() -> list[Pair]:
    """Every English STS pair from before 2017."""
    benchmark = [pair for split in SPLITS for pair in corpora.stsb(split, with_2017=False)]
    return benchmark + corpora.other_sts()


def pool() -> list[Pair]:
    """The STS pairs, and SICK stretched from 1-5 to 0-5."""
    sick = [p._replace(gold=(p.gold - 1) * 1.25) for split in SPLITS for p in corpora.sick(split)]
    return sts() + sick


def letters(text: str) -> str:
    """What is left of a sentence without its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.lower()))


def split_apart(pairs: list[Pair], share: float) -> Splits:
    """A split with no sentence on both sides. Pairs that are linked through their sentences
    stay together, and such groups go to dev at random until it has its share of each corpus."""
    from scipy.sparse import coo_array, csgraph

    distinct, ends = np.unique(
        [letters(text) for p in pairs for text in p[:2]], return_inverse=True
    )
    links = coo_array((np.ones(len(pairs)), (ends[::2], ends[1::2])), shape=(len(distinct),) * 2)
    count, component = csgraph.connected_components(links, directed=False)
    group, is_sick = component[ends[::2]], np.array([pair.source == "SICK" for pair in pairs])
    sizes = np.stack([np.bincount(group[rows], minlength=count) for rows in (is_sick, ~is_sick)], 1)
    random, room, held = np.random.RandomState(2017), (share * sizes.sum(axis=0)).round(), set()
    for each in random.permutation(count):
        if (sizes[each] <= room).all():
            room -= sizes[each]
            held.add(each)
    order = random.permutation(len(pairs))
    return {
        "train": [pairs[i] for i in order if group[i] not in held],
        "dev": [pairs[i] for i in order if group[i] in held],
    }


def split_off(pairs: list[Pair], **shares: float) -> Splits:
    """Shuffle, and cut into named shares. Every run gets the same split."""
    mixed = shuffled(pairs, seed=2017)
    ends = [round(len(pairs) * share) for share in np.cumsum([0, *shares.values()])]
    return {name: mixed[ends[n] : ends[n + 1]] for n, name in enumerate(shares)}


def _sick() -> Splits:
    return {split: corpora.sick(split) for split in SPLITS}


def _stsb(more: Sequence[Pair] = ()) -> Splits:
    """Nothing is chosen on a pair of the 2017 tracks."""
    found = {split: corpora.stsb(split, with_2017=split == "test") for split in SPLITS}
    return found | {"train": [*found["train"], *more]}


def _tracks(english: bool = True) -> Splits:
    return {track: corpora.sts2017(track, english) for track in TRACKS}


def reviews(split: str) -> list[str]:
    """Sentences from product reviews: Hu and Liu's (2004), or for a test Ding et al.'s (2008)."""
    folder = nltk_folder(f"corpora/product_reviews_{1 + (split == 'test')}")
    files = [path for path in sorted(folder.glob("*.txt")) if "readme" not in path.name.lower()]
    lines = [line for path in files for line in path.read_text("latin-1").splitlines()]
    return [line.partition("##")[2].strip() for line in lines if "##" in line]


def _texts(read: Callable[[str], list[str]]) -> Splits:
    """A corpus with no development file lends its training file for that."""
    train, test = ([Pair(text, text, np.nan) for text in read(s)] for s in ("train", "test"))
    return {"train": train, "dev": train, "test": test}


_POOL = "sick", "stsb", "sts", "sts2017"
DATASETS = {
    "sick": Dataset(("sick",), _sick),
    "sick+synonyms": Dataset(("sick",), _sick, augment=lambda pairs: reworded(pairs, copies=2)),
    "stsb": Dataset(("stsb",), _stsb),
    "stsb+": Dataset(("stsb", "sts"), lambda: _stsb(corpora.other_sts())),
    "sts": Dataset(("stsb", "sts"), lambda: split_off(sts(), train=0.9, dev=0.1)),
    "pool": Dataset(_POOL, lambda: split_off(pool(), train=0.8, dev=0.2) | _tracks()),
    "pool-disjoint": Dataset(_POOL, lambda: split_apart(pool(), share=0.2) | _tracks()),
    # The 2017 tracks, in English and in their own languages.
    "translated": Dataset(("sts2017",), _tracks, "test"),
    "original": Dataset(("sts2017",), lambda: _tracks(english=False), "test"),
    "banking77": Dataset(
        ("banking77",), lambda: _texts(lambda split: corpora.banking77(split)[0]), "texts"
    ),
    "reviews": Dataset((), lambda: _texts(reviews), "texts"),
}


def names(*uses: str) -> list[str]:
    return [name for name, dataset in DATASETS.items() if dataset.use in uses]


@cache  # Every run of a sweep asks for the same splits.
def load(name: str, *uses: str) -> Splits:
    """A data set's splits. It must be meant for one of these uses."""
    check_choice("data set", name, names(*uses))
    return DATASETS[name].load()


def _identity(pair: Pair) -> frozenset[str]:
    """The same for every copy of a pair, whatever its order, letter case and punctuation."""
    return frozenset(letters(text) or text for text in (pair.left, pair.right))


def _split_copies_together(pairs: list[Pair]) -> Splits:
    """Split 80:10:10 as `split_off` does, but with all copies of a pair in one split. A copy in
    the training set would give away the score of a test pair."""
    plain = split_off(pairs, train=0.8, dev=0.1, test=0.1)
    mixed = [pair for split in plain.values() for pair in split]
    copies = Counter(map(_identity, mixed))
    room = {"test": len(plain["test"]), "dev": len(plain["dev"]), "train": len(pairs)}
    split_of = {}
    for identity, count in reversed(copies.items()):
        name = next(name for name in room if count <= room[name])
        split_of[identity] = name
        room[name] -= count
    return {name: [pair for pair in mixed if split_of[_identity(pair)] == name] for name in plain}


@lru_cache(maxsize=2)  # A run asks many times, and its user is told once what was read.
def _own_pairs(
    path: Path, _digest: str, lowest: int, highest: int, **how: str | None
) -> tuple[Splits, bool]:
    """The splits of a user's file, and whether it repeats a pair."""
    reader = optional.extension("inputs.pair_files", "Training on a file of your own")
    pairs = [Pair(*row) for row in reader.read_pairs(path, lowest, highest, **how)]
    if len({pair.gold for pair in pairs}) == 1:
        raise SemattnError(
            f"Every pair in {path} has the score {pairs[0].gold:g}, so there is nothing to learn: "
            "a correlation needs scores that differ. Add pairs that are more or less similar."
        )
    if all(pair.left == pair.right for pair in pairs):
        raise SemattnError(
            f"Every pair in {path} is a text with itself, so there is nothing to learn. "
            "Check that its columns left and right hold different texts."
        )
    distinct = len(set(map(_identity, pairs)))
    if distinct < LEAST_PAIRS:
        raise SemattnError(f"{path} has {distinct} different pairs. Training needs {LEAST_PAIRS}.")
    return _split_copies_together(pairs), distinct < len(pairs)


def _file_options(config: Config) -> dict[str, str]:
    return {name: value for name in _FILE_OPTIONS if (value := getattr(config, name))}


def _own_hashes(config: Config) -> dict[str, str]:
    """A run needs its key first, so this refuses a file that is of no use before any work."""
    path = Path(config.data)
    found = {config.data: digest(path)}
    how = _file_options(config)
    whole, has_copies = _own_pairs(path, found[config.data], config.lowest, config.highest, **how)
    _limited_and_checked(whole, config)
    if has_copies:  # A record without this mark was scored on splits that shared pairs.
        found["split"] = "copies together"
    return found


def _limited_and_checked(whole: Splits, config: Config) -> Splits:
    """The pairs within the config's `limit`, if each split's scores differ."""
    found = {name: pairs[: config.limit] for name, pairs in whole.items()}
    for name, title in {"train": "training", "dev": "development", "test": "test"}.items():
        if len({pair.gold for pair in found[name]}) > 1:
            continue
        limit_is_cause = len({pair.gold for pair in whole[name]}) > 1
        remedy = "Raise limit." if limit_is_cause else "Add more pairs that have other scores."
        raise SemattnError(
            f"The {len(found[name])} {title} pairs from {config.data} all have the same score, "
            f"and a correlation needs scores that differ. {remedy}"
        )
    return found


def splits(config: Config) -> Splits:
    """Those of the data set that a config names, or of the user's file at that path."""
    how = _file_options(config)
    if config.data not in names("training"):
        path = Path(config.data)
        whole, _ = _own_pairs(path, digest(path), config.lowest, config.highest, **how)
        return _limited_and_checked(whole, config)
    for name in how:
        raise SemattnError(f"{name} applies only to a file of your own, not to {config.data}.")
    found = {name: pairs[: config.limit] for name, pairs in load(config.data, "training").items()}
    return found | {"train": found["train"] + DATASETS[config.data].augment(found["train"])}
