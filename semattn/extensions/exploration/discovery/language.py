"""Whether an English model can read a file's answers."""

import re
from collections.abc import Sequence

import chardet

from semattn.extensions.inference.explained import Explained

#: The shipped transformers that read English alone.
ENGLISH_MODELS = "english", "minilm", "faithful"
#: A text is doubtful if more than this share of its words are not in the model's vocabulary.
UNKNOWN_WORDS = 1 / 3
#: It takes this share of doubtful texts to need another model.
DOUBTFUL_TEXTS = 0.2


def is_foreign(model: Explained, texts: Sequence[str]) -> bool:
    """Whether many of the texts are in another language than English.

    Jargon and names are outside the vocabulary too, so the doubtful texts' letters decide.
    """
    if model.subwords is None:
        return False
    token_id = model.subwords.tokenizer.token_to_id
    sample, doubtful = texts[:: 1 + len(texts) // 500], []
    for text in sample:
        words = re.findall(r"[^\W\d_]+", re.sub(r"\S*(@|://)\S*", "", text[:500].lower()))
        if sum(token_id(word) is None for word in words) > UNKNOWN_WORDS * len(words):
            doubtful.append(text[:500])
    if not doubtful or len(doubtful) < DOUBTFUL_TEXTS * len(sample):
        return False
    return chardet.detect("\n".join(doubtful).encode())["language"] not in ("en", None)
