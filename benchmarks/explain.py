"""Explaining every word of XQuAD's passages in one pass, beside Captum's ablation of each word.

Both sides run "minilm" on ONNX Runtime in float32, with the same threads. Captum is handed all of
a passage's ablations as one batch. The peer is slow, so it gets a sample of the passages.
"""

import numpy as np
import torch
from captum.attr import FeatureAblation
from common import race

import semattn
from semattn.inference.on_onnx import threads
from semattn.study.datasets.explanation_corpora import xquad
from semattn.text.vectors import unit
from semattn.text.words import replaced, split

SAMPLE = 6


def ablation(model, question, passage):
    words, query = split(passage), unit(model.encode(question))[0]

    def cosines(masks):
        texts = [replaced(passage, [words[i] for i in np.flatnonzero(m == 0)]) for m in masks]
        return torch.from_numpy(unit(model.encode(texts)) @ query)

    method, whole = FeatureAblation(cosines), torch.ones(1, len(words))
    return method.attribute(whole, perturbations_per_eval=len(words))[0].numpy()


if __name__ == "__main__":
    model = semattn.load("minilm", "cpu")
    asked = {question.passage: question.text for question in xquad("test")}
    passages, questions = list(asked), list(asked.values())
    ours, plain = race(
        lambda: model.explain(questions, passages, "learned"),
        lambda: model.encode(questions + passages),
        rounds=7,
    )
    print(f"{len(passages)} passages, each with a question, on {threads()} threads")
    print(f"Explained {len(passages) / ours:.1f} a second, and encoded {len(passages) / plain:.1f}")
    print(f"  so an explanation takes {ours / plain:.2f} times as long as encoding")

    passages, questions = (each[:: len(each) // SAMPLE] for each in (passages, questions))
    exact = model.explain(questions[0], passages[0], "deletion").right.effects
    assert np.allclose(ablation(model, questions[0], passages[0]), exact, atol=1e-5)
    ours, peer = race(
        lambda: model.explain(questions, passages, "learned"),
        lambda: [ablation(model, *pair) for pair in zip(questions, passages, strict=True)],
        rounds=2,
    )
    words = np.mean([len(split(passage)) for passage in passages])
    print(f"On {len(passages)} of them, with {words:.0f} words on average:")
    print(f"  ours {len(passages) / ours:.1f} passages a second, Captum {len(passages) / peer:.2f}")
    print(f"ratio {peer / ours:.1f}")
