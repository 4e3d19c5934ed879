"""The splits that a config's `data` names. Every split but train and dev is a test set."""

from pathlib import Path

import numpy as np

from semattn.errors import SemattnError
from semattn.files import digest
from semattn.models.config import Config, Transformer
from semattn.text import corpora
from semattn.text.corpora import SPLITS, TRACKS, Pair
from semattn.text.download import hashes
from semattn.text.pair_files import read_pairs
from semattn.text.vectors import fingerprint

#: The corpus folders behind each name. Any other name is the path of a user's file of pairs.
FOLDERS = {
    "sick": ("sick",),
    "stsb": ("stsb",),
    "stsb+": ("stsb", "sts"),
    "pool": ("sick", "stsb", "sts", "sts2017"),
}
LEAST_PAIRS = 30


def data_hashes(config: Config) -> dict[str, str]:
    """The hash of every file that a run reads, so that an edited file never meets old records."""
    known = config.data in FOLDERS
    found = hashes(*FOLDERS[config.data]) if known else {config.data: digest(Path(config.data))}
    if isinstance(config, Transformer) and Path(config.encoder).is_dir():
        found |= {str(path): digest(path) for path in Path(config.encoder).glob("*.safetensors")}
    vectors = getattr(config, "vectors", "random")
    return found | ({vectors: own} if (own := fingerprint(vectors)) else {})


def pool() -> list[Pair]:
    """Every English STS pair from before 2017, and SICK stretched from 1-5 to 0-5."""
    benchmark = [pair for split in SPLITS for pair in corpora.stsb(split, with_2017=False)]
    sick = [p._replace(gold=(p.gold - 1) * 1.25) for split in SPLITS for p in corpora.sick(split)]
    return benchmark + corpora.other_sts() + sick


def split_off(pairs: list[Pair], **shares: float) -> dict[str, list[Pair]]:
    """Shuffle, and cut into named shares. Every run gets the same split."""
    shuffled = [pairs[i] for i in np.random.RandomState(2017).permutation(len(pairs))]
    ends = [round(len(pairs) * share) for share in np.cumsum([0, *shares.values()])]
    return {name: shuffled[ends[n] : ends[n + 1]] for n, name in enumerate(shares)}


def splits(config: Config) -> dict[str, list[Pair]]:
    return {name: pairs[: config.limit] for name, pairs in _whole(config).items()}


def _whole(config: Config) -> dict[str, list[Pair]]:
    if config.data == "sick":
        return {split: corpora.sick(split) for split in SPLITS}
    if config.data in ("stsb", "stsb+"):  # Nothing is chosen on a pair of the 2017 tracks.
        found = {split: corpora.stsb(split, with_2017=split == "test") for split in SPLITS}
        found["train"] += corpora.other_sts() if config.data == "stsb+" else []
        return found
    if config.data == "pool":
        tracks = {track: corpora.sts2017(track, english=True) for track in TRACKS}
        return split_off(pool(), train=0.8, dev=0.2) | tracks
    pairs = read_pairs(Path(config.data), config.lowest, config.highest)
    if len(pairs) < LEAST_PAIRS:
        raise SemattnError(f"{config.data} has {len(pairs)} pairs. Training needs {LEAST_PAIRS}.")
    return split_off(pairs, train=0.8, dev=0.1, test=0.1)
