"""Encoding speed of the default model, beside sentence-transformers on the same base encoder."""

import sys

import numpy as np
import torch
from common import peak_memory, peer_folder, race

import semattn
from semattn.study import banking77
from semattn.text.vectors import unit

TEXTS = 1000


def main():
    sys.path.append(peer_folder("sentence-transformers", "sentence-transformers==6.3.0"))
    from sentence_transformers import SentenceTransformer

    texts = banking77.sample("train", TEXTS)[0]
    model = semattn.load(device="cpu")
    peer = SentenceTransformer(model.config.encoder, device="cpu")
    alike = (unit(model.encode(texts[:50])) * unit(peer.encode(texts[:50]))).sum(axis=1)
    assert np.mean(alike) > 0.8, "The two sides should differ only by our update."

    ours, theirs = race(lambda: model.encode(texts), lambda: peer.encode(texts), rounds=3)
    print(f"{TEXTS:,} Banking77 texts, {torch.get_num_threads()} threads, peak {peak_memory()}")
    print(f"ours {TEXTS / ours:.0f} texts a second, sentence-transformers {TEXTS / theirs:.0f}")
    print(f"ratio {theirs / ours:.2f}")


if __name__ == "__main__":
    main()
