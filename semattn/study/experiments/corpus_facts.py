"""SICK's distinct sentences, which several notebooks draw from."""

from semattn.text import corpora


def all_sentences() -> list[str]:
    return corpora.sentences(pair for split in corpora.SPLITS for pair in corpora.sick(split))


def sample(size: int, seed: int) -> list[str]:
    return corpora.shuffled(all_sentences(), seed)[:size]
