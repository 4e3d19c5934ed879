"""Running a tuned BERT on a CPU through ONNX Runtime. It starts at once, for it needs no torch."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import batched
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from semattn.cores import threads
from semattn.errors import SemattnError
from semattn.extensions.encoders import bert_graph, hub
from semattn.extensions.encoders.subwords import WordPieces, windows
from semattn.extensions.encoders.word_states import WordStates, at_depths
from semattn.extensions.explaining.scorer import LEFT
from semattn.extensions.inference.tuned import TunedEncoder
from semattn.inference.storage import Saved, build
from semattn.progress import progress
from semattn.text.summaries import Attended
from semattn.text.vectors import unit

#: The tokens in a batch. More are no faster.
BATCH = 768


class OnnxEncoder(TunedEncoder):
    #: It runs only the shipped models' bases, which are BERTs under a pooling of ours.
    is_additive = can_trace = True

    def __init__(self, saved: Saved, int8: bool = False) -> None:
        self.saved, self.config, self.explainer = saved, saved.config, {}
        self.learned, self.pooling = saved.weights, vars(saved.config)["pooling"]
        folder = hub.folder(name := vars(saved.config)["encoder"])
        try:
            tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
            about = json.loads((folder / "config.json").read_bytes())
            base = load_file(folder / "model.safetensors")
        except Exception as error:  # The tokenizers library raises no narrower kind.
            hub.check_files(name)
            raise SemattnError(f"{folder} is not the folder of a transformer: {error}") from None
        unknown = tokenizer.token_to_id("[UNK]") or tokenizer.token_to_id("<unk>") or 0
        self.subwords = WordPieces(tokenizer, unknown, name_emoji=True)
        base = {n: w for n, w in base.items() if "pooler" not in n and w.dtype == np.float32}
        hub.check_unchanged(name, base, saved.vocabulary.vectors)
        try:
            weights = bert_graph.merged(base, self.learned)
            head = self.learned["head.slope"], self.learned["head.intercept"]
            self.line = np.poly1d(self.learned["calibration"])(np.poly1d(head))
            if ("attention.W1.weight" in self.learned) != (self.pooling == "attention"):
                raise KeyError("attention")
        except (KeyError, ValueError):
            raise saved.misfit() from None
        self.session = bert_graph.session(weights, about, int8)
        tables = "word", "position", "token_type"
        self.embeddings = [weights[f"embeddings.{each}_embeddings.weight"] for each in tables]

    @cached_property
    def parts(self) -> Any:  # type: ignore[override]
        """The same model in torch, for gradients, and for saving."""
        return build(self.saved, "cpu")

    def _weighed(self, ids: np.ndarray, depths: Sequence[float] = ()) -> tuple[np.ndarray, ...]:
        """The states [windows, tokens, size], the attention before it is scaled to sum to 1, and
        the states at `depths`. The special tokens' states are divided among the others, as in
        `Pretrained`."""
        (before, after), (count, width) = self.subwords.specials, ids.shape
        ids = np.hstack([np.tile(before, (count, 1)), ids, np.tile(after, (count, 1))])
        word, position, kind = self.embeddings
        embedded = word[ids] + (position[: ids.shape[1]] + kind[0])
        layers = [output.name for output in self.session.get_outputs()]
        H, *inner = self.session.run(at_depths(layers, [1, *depths]), {"embedded": embedded})
        inner = [states[:, len(before) : len(before) + width] for states in inner]
        first, H, last = np.split(H, [len(before), len(before) + width], axis=1)
        own = np.linalg.norm(H, axis=-1) if self.pooling == "length" else np.ones_like(H[..., 0])
        special = first.sum(axis=1) + last.sum(axis=1)
        H = H + (own / own.sum(axis=1, keepdims=True))[..., None] * special[:, None]
        if self.pooling != "attention":
            return H, np.ones(H.shape[:2], np.float32), *inner
        W1, W2 = (self.learned[f"attention.{name}.weight"] for name in ("W1", "W2"))
        return H, np.exp(np.tanh(H @ W1.T) @ W2[0]), *inner

    def _batches(
        self, texts: Sequence[str], depths: Sequence[float] = ()
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Windows of one length go together, and each thread takes a batch of its own. Yields
        each window's text and its place in that, with `_weighed` of them."""
        alike = defaultdict(list)
        for row, ids in enumerate(self.subwords.ids(texts)):
            for place, window in enumerate(windows(np.array(ids), self.subwords.window)):
                alike[len(window)].append(((row, place), window))
        batches = [
            some for n in sorted(alike)[::-1] for some in batched(alike[n], BATCH // (n + 2))
        ]
        with ThreadPoolExecutor(count := threads()) as pool:
            for group in batched(progress(batches, "Encoding"), 16 * count):
                stacked = [np.array([window for _, window in some]) for some in group]
                found = pool.map(partial(self._weighed, depths=depths), stacked)
                for some, arrays in zip(group, found, strict=True):
                    yield np.array([where for where, _ in some]), *arrays

    def vectors(self, texts: Sequence[str], side: int = LEFT) -> np.ndarray:
        size = self.embeddings[0].shape[1]
        sums, totals = np.zeros((len(texts), size), np.float32), np.zeros(len(texts), np.float32)
        for where, H, A in self._batches(texts):
            np.add.at(sums, where[:, 0], (A[:, None] @ H)[:, 0])
            np.add.at(totals, where[:, 0], A.sum(axis=1))
        return unit(sums) if self.pooling == "length" else sums / totals[:, None]

    def head_scores(
        self, vectors: np.ndarray, left: np.ndarray, right: np.ndarray, features: np.ndarray | None
    ) -> np.ndarray:
        cosines = np.einsum("ij,ij->i", unit(vectors[left]), unit(vectors[right]))
        scores: np.ndarray = self.line(cosines).astype(np.float32)
        return scores

    def _attended(self, texts: Sequence[str], by_length: bool) -> list[Attended]:
        parts: list[dict[int, np.ndarray]] = [{} for _ in texts]
        for where, H, A in self._batches(texts):
            A = A * np.linalg.norm(H, axis=-1) if by_length or self.pooling == "length" else A
            for (row, place), weights in zip(where, A, strict=True):
                parts[row][place] = weights
        found, aligned = [], self.subwords.aligned(texts)
        for text, own, (words, owners) in zip(texts, parts, aligned, strict=True):
            sums = np.bincount(owners, np.concatenate([own[n] for n in sorted(own)]), len(words))
            found.append(Attended(text, words, (sums / sums.sum()).astype(np.float32)[None]))
        return found

    def word_states(
        self, texts: Iterable[str], side: int = LEFT, depths: Sequence[float] = (1,)
    ) -> list[WordStates]:
        """A text is finished as soon as all its windows are, while the threads encode others."""
        texts = self.readable(texts)
        parts: list[dict[int, list[np.ndarray]]] = [{} for _ in texts]
        found, aligned = {}, list(self.subwords.aligned(texts))
        for where, H, A, *inner in self._batches(texts, depths):
            for (row, place), *arrays in zip(where, A[..., None] * H, *inner, strict=True):
                own, (words, owners) = parts[row], aligned[row]
                own[place] = arrays
                if sum(len(each[0]) for each in own.values()) == len(owners):
                    ordered = [own.pop(n) for n in sorted(own)]
                    terms, *layers = map(np.concatenate, zip(*ordered, strict=True))
                    found[row] = WordStates.of_tokens(texts[row], words, owners, terms, layers)
        return [found[row] for row in range(len(texts))]
