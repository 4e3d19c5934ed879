"""A default explanation of XQuAD's passages, beside scoring the pair, and beside Captum.

Every side runs the same model of sentence-transformers in PyTorch, in float32, on the same threads.
Captum deletes each word of a passage, and gets all the deletions at once. It is slow, so it has
fewer passages. Memory is the peak of a process of its own.
"""

import subprocess
import sys

import numpy as np
import torch
from captum.attr import FeatureAblation
from common import peak_memory, race

import semattn
from semattn.extensions.study.datasets.explanation_corpora import matching_pairs
from semattn.text.words import replaced, split

MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": {},
    "intfloat/e5-small-v2": {"query_prompt": "query: ", "document_prompt": "passage: "},
    "cross-encoder/ms-marco-MiniLM-L6-v2": {},
}
PASSAGES, FOR_CAPTUM = 10, 2


def library_scores(library, prompts, query, passages):
    if hasattr(library, "predict"):
        return torch.from_numpy(library.predict([(query, passage) for passage in passages]))
    asked = library.encode_query(query, prompt=prompts.get("query_prompt"))
    found = library.encode_document(passages, prompt=prompts.get("document_prompt"))
    return library.similarity(asked, found)[0]


def ablation(library, prompts, query, passage):
    words = split(passage)

    def scores(masks):
        texts = [replaced(passage, [words[i] for i in np.flatnonzero(m == 0)]) for m in masks]
        return library_scores(library, prompts, query, texts)

    whole = torch.ones(1, len(words))
    return FeatureAblation(scores).attribute(whole, perturbations_per_eval=len(words))[0].numpy()


def times(name, prompts, pairs):
    model = semattn.load(name, "cpu", **prompts)
    ours, plain = race(
        lambda: [model.explain(*pair) for pair in pairs],
        lambda: [library_scores(model.library, prompts, query, [text]) for query, text in pairs],
        rounds=3,
    )
    print(f"{name}: {1000 * ours / len(pairs):.0f} ms, {ours / plain:.1f} times as long as scoring")
    few = pairs[:FOR_CAPTUM]
    ours, peer = race(
        lambda: [model.explain(*pair) for pair in few],
        lambda: [ablation(model.library, prompts, *pair) for pair in few],
        rounds=3,
    )
    print(f"  and {peer / ours:.0f} times as fast as Captum")
    return peer / ours


if __name__ == "__main__":
    every = [pair[:2] for half in ("test", "dev") for pair in matching_pairs("passages", half)]
    if sys.argv[1:]:
        count = int(sys.argv[1])
        semattn.load(next(iter(MODELS)), "cpu").explain(*zip(*every[:count], strict=True))
        print(f"Peak memory for {count} passages in one call: {peak_memory()}")
        sys.exit()
    for count in 10, 100:
        subprocess.run([sys.executable, __file__, str(count)], check=True)
    print(f"One pair at a time, on {torch.get_num_threads()} threads")
    ratios = [times(name, prompts, every[:PASSAGES]) for name, prompts in MODELS.items()]
    print(f"ratio {min(ratios):.1f}")
