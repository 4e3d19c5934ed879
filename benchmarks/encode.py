"""Encoding speed of MiniLM, beside ONNX Runtime on the hub's own graphs, in float32 and in int8.

The peer sorts its texts by length, and gets whichever batch size is fastest for it.
"""

import numpy as np
from common import encoding_operations, peak_memory, race, share
from tokenizers import Tokenizer

import semattn
from semattn.cores import threads
from semattn.extensions.study.datasets import banking77
from semattn.text.vectors import unit

TEXTS, PEER = 1000, "Xenova/all-MiniLM-L6-v2"


def peer_encoder(file):
    # These load after semattn, which switches their telemetry off.
    import onnxruntime
    from huggingface_hub import hf_hub_download

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    session = onnxruntime.InferenceSession(hf_hub_download(PEER, f"onnx/{file}.onnx"), options)
    tokenizer = Tokenizer.from_file(hf_hub_download(PEER, "tokenizer.json"))
    tokenizer.no_padding()

    def encode(texts, size=32):
        pieces = [each.ids for each in tokenizer.encode_batch_fast(texts)]
        order, vectors = np.argsort([-len(ids) for ids in pieces]), np.zeros((len(texts), 384))
        for rows in (order[start : start + size] for start in range(0, len(texts), size)):
            ids = np.array(
                [pieces[i] + [0] * (len(pieces[rows[0]]) - len(pieces[i])) for i in rows]
            )
            inputs = {"input_ids": ids, "attention_mask": 1 * (ids > 0), "token_type_ids": 0 * ids}
            vectors[rows] = (session.run(None, inputs)[0] * (ids > 0)[..., None]).sum(axis=1)
        return unit(vectors)

    return encode


def contest(texts, file, int8):
    model, peer = semattn.load("minilm", "cpu", int8=int8), peer_encoder(file)
    alike = (unit(model.encode(texts[:50])) * peer(texts[:50])).sum(axis=1)
    assert np.mean(alike) > 0.8, "The two sides should differ only by our LoRA."
    size = min((8, 16, 32, 64), key=lambda n: race(lambda: None, lambda: peer(texts, n), 1)[1])
    ours, theirs = race(lambda: model.encode(texts), lambda: peer(texts, size), rounds=7)
    print(
        f"{'int8' if int8 else 'float32'}: ours {TEXTS / ours:.0f} texts a second, ONNX Runtime "
        f"{TEXTS / theirs:.0f} in batches of {size}, which gives {theirs / ours:.2f}"
    )
    print(f"  {share(encoding_operations(model, texts), ours, threads(), int8)}")
    return theirs / ours


if __name__ == "__main__":
    texts = banking77.sample("train", TEXTS)[0]
    ratios = contest(texts, "model", False), contest(texts, "model_quantized", True)
    print(f"{TEXTS:,} Banking77 texts, {threads()} threads, peak {peak_memory()}")
    print(f"ratio {min(ratios):.2f}")
