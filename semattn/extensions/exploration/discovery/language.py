"""Whether an English model can read a file's answers."""

import re
from collections.abc import Sequence

import chardet

from semattn.extensions.exploration.discovery.terms import has_foreign_stop_words
from semattn.extensions.inference.explained import Explained

#: The shipped transformers that read English alone.
ENGLISH_MODELS = "english", "minilm", "faithful"
#: A text is doubtful if more than this share of its words are not in the model's vocabulary.
UNKNOWN_WORDS = 1 / 3
#: Another model is needed if this share of the texts, and at least `FEWEST`, are clearly foreign.
FOREIGN_TEXTS, FEWEST = 0.05, 2
NEARLY_ALL = 0.8


def is_foreign(model: Explained, texts: Sequence[str]) -> bool:
    """Whether many of the texts are in another language than English.

    Jargon, dishes and names are outside the vocabulary too. So a doubtful text is clearly foreign
    only by its script or its stop words. Very short answers have no stop words, so if nearly
    all texts are doubtful, their letters decide.
    """
    if model.subwords is None:
        return False
    token_id = model.subwords.tokenizer.token_to_id
    sample, doubtful, foreign = [text[:500] for text in texts[:: 1 + len(texts) // 500]], [], 0
    for text in sample:
        words = re.findall(r"[^\W\d_]+", re.sub(r"\S*(@|://)\S*", "", text.lower()))
        if sum(token_id(word) is None for word in words) > UNKNOWN_WORDS * len(words):
            doubtful.append(text)
            foreign += model.subwords.cannot_read(text) or has_foreign_stop_words(words)
    if foreign >= max(FEWEST, FOREIGN_TEXTS * len(sample)):
        return True
    if not doubtful or len(doubtful) < NEARLY_ALL * len(sample):
        return False
    return chardet.detect("\n".join(doubtful).encode())["language"] not in ("en", None)
