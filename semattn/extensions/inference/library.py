"""Models that we did not train. sentence-transformers scores them, and we attach explanations."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from sentence_transformers.util import batch_to_device
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from semattn.errors import SemattnError
from semattn.extensions.encoders import own_pooling, pretrained
from semattn.extensions.encoders.subwords import WordPieces
from semattn.extensions.encoders.word_states import Tokens, WordStates, at_depths
from semattn.extensions.explaining import gradients
from semattn.extensions.explaining.gradients import Trace
from semattn.extensions.explaining.perturbation import LibraryPairs
from semattn.extensions.explaining.scorer import LEFT, RIGHT, SIDES
from semattn.extensions.inference.borrowing import borrowed
from semattn.extensions.inference.explained import Encoder, Explained
from semattn.files import user_path
from semattn.inference import storage
from semattn.inference.given import checked_pairs
from semattn.models.config import Transformer
from semattn.progress import progress
from semattn.text.summaries import Attended

#: The names under which the library looks for each side's prompt, in its order.
PROMPT_NAMES = ("query",), ("document", "passage", "corpus")
#: The texts of one call of the library. A progress bar counts these calls.
CALL = 256


class LibraryModel(Explained):
    """`library` is the `SentenceTransformer` or the `CrossEncoder`, which is left as it was."""

    #: Its score is the library's own, divided by nothing.
    ceiling = 1.0

    def __init__(self, library: Any, config: Transformer) -> None:
        self.library, self.config, self.explainer = library, config, {}

    def similarity(self, lefts: str | Iterable[str], rights: str | Iterable[str]) -> np.ndarray:
        """The library's own score of each query and document."""
        lefts, rights = checked_pairs(lefts, rights)
        self.readable(lefts + rights)
        return self.pair_scores(lefts, rights) if lefts else np.empty(0, dtype=np.float32)

    def perturbed(self, lefts: list[str], rights: list[str], **options: Any) -> LibraryPairs:
        return LibraryPairs(self, lefts, rights, **options)

    @cached_property
    def subwords(self) -> WordPieces | None:
        """A copy of its vocabulary, which only tells what the model cannot read."""
        tokenizer = self.library.tokenizer
        if not hasattr(tokenizer, "backend_tokenizer"):
            return None
        copy = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        return WordPieces(copy, tokenizer.unk_token_id or 0)

    @cached_property
    def _has_rules(self) -> bool:
        first = self.library[0]
        is_plain = type(first) is modules.Transformer and self.library.backend == "torch"
        return is_plain and self._has_offsets and gradients.covers(first.auto_model)

    @cached_property
    def _has_offsets(self) -> bool:
        """Whether its tokenizer says which characters each token came from."""
        is_fast = getattr(self.library.tokenizer, "is_fast", False)
        return is_fast and "message" not in self.library.modalities

    def _default_prompt(self) -> str:
        return self.library.prompts.get(self.library.default_prompt_name) or ""


def _tokens(encoding: Any, prompt: str, first_side: int) -> Tokens:
    """`encoding` is the tokenizer's, of one text or a pair. The prompt is before the first text."""
    spans = np.array(encoding.offsets, int).reshape(-1, 2)
    texts = np.array([-1 if n is None else n for n in encoding.sequence_ids], int)
    is_first = texts == 0
    texts[is_first & (spans[:, 1] <= len(prompt.rstrip())) & bool(prompt)] = -1
    spans[is_first] -= len(prompt)
    return Tokens(np.where(texts < 0, -1, texts + first_side), spans)


def _read_span(tokens: Tokens, side: int) -> tuple[int, int]:
    spans = tokens.spans[tokens.sides == side]
    return (int(spans.min()), int(spans.max())) if len(spans) else (0, 0)


def _read_start(text: str, ids_of: Any) -> tuple[int, int]:
    """With no offsets: the shortest start of a text that gives the model the same input."""
    whole = ids_of(text)
    return 0, bisect_left(range(len(text)), True, key=lambda end: ids_of(text[:end]) == whole)


class Retriever(LibraryModel, Encoder):
    """A `SentenceTransformer`. The left text is the query, and the right one the document."""

    def __init__(self, library: Any, config: Transformer, prompts: Sequence[str | None]) -> None:
        """Each of the two `prompts` is None where the model's own is to be used."""
        super().__init__(library, config)
        self.given_prompts = list(prompts)

    def _prompt(self, side: int | None) -> str:
        """As the library chooses it, for queries, for documents, or else for `encode`."""
        known, given = self.library.prompts, None if side is None else self.given_prompts[side]
        given = vars(self.config)["prompt"] if given is None else given
        if given is not None:
            return known.get(given, given) or ""
        names = [] if side is None else [name for name in PROMPT_NAMES[side] if name in known]
        return known[names[0]] or "" if names else self._default_prompt()

    def encode(self, texts: str | Iterable[str]) -> np.ndarray:
        return self._encoded(texts, None)

    def encode_query(self, texts: str | Iterable[str]) -> np.ndarray:
        return self._encoded(texts, LEFT)

    def encode_document(self, texts: str | Iterable[str]) -> np.ndarray:
        return self._encoded(texts, RIGHT)

    def _encoded(self, texts: str | Iterable[str], side: int | None) -> np.ndarray:
        texts = self.readable(texts)
        return self.vectors(texts or ["."], side)[: len(texts)]

    def vectors(self, texts: Sequence[str], side: int | None = LEFT) -> np.ndarray:
        name = {None: "encode", LEFT: "encode_query", RIGHT: "encode_document"}[side]
        order = np.argsort([len(text) for text in texts], kind="stable")  # For little padding.
        options = {"prompt": self._prompt(side), "show_progress_bar": False}
        with borrowed(self.library):
            found = [
                getattr(self.library, name)([texts[i] for i in some], **options)
                for some in progress(list(batched(order, CALL)), "Encoding")
            ]
        return np.concatenate(found, dtype=np.float32)[np.argsort(order)]

    def vector_scores(self, lefts: np.ndarray, rights: np.ndarray) -> np.ndarray:
        scores: np.ndarray = self.library.similarity_pairwise(lefts, rights).numpy()
        return scores

    @property
    def is_cosine(self) -> bool:
        return bool(self.library.similarity_fn_name == "cosine")

    def _prepared(self, texts: list[str], side: int) -> Any:
        task = ("query", "document")[side]
        features = self.library.preprocess(texts, prompt=self._prompt(side), task=task)
        return batch_to_device(features, self.library.device)

    def tokenized(self, text: str, side: int) -> tuple[Any, Tokens]:
        features, prompt = self._prepared([text], side), self._prompt(side)
        if self._is_static:
            encoding = self.library.tokenizer.encode(prompt + text, add_special_tokens=False)
            return features, _tokens(encoding, prompt, side)
        return features, _tokens(features.encodings[0], prompt, side)

    def read_spans(self, left: str, right: str) -> list[tuple[int, int]]:
        return [self._read_span(text, side) for side, text in enumerate((left, right))]

    def _read_span(self, text: str, side: int) -> tuple[int, int]:
        if self.has_states:
            return _read_span(self.tokenized(text, side)[1], side)
        return _read_start(text, lambda t: self._prepared([t], side)["input_ids"].tolist())

    @property
    def _is_static(self) -> bool:
        return isinstance(self.library[0], modules.StaticEmbedding)

    @cached_property
    def has_states(self) -> bool:
        if [type(module) for module in self.library][:2] == [modules.Transformer, modules.Pooling]:
            is_encoder = not getattr(self.library[0].auto_model.config, "is_encoder_decoder", False)
            return self._has_offsets and is_encoder and self.library.backend == "torch"
        return self._is_static

    @property
    def _after_pooling(self) -> own_pooling.AfterPooling:
        layers = list(self.library)[1 if self._is_static else 2 :]
        return own_pooling.AfterPooling(layers, self.library.truncate_dim)

    @property
    def is_additive(self) -> bool:
        if not self.has_states or not self._after_pooling.is_linear:
            return False
        return self._is_static or own_pooling.is_mean(self.library[1])

    @cached_property
    def can_trace(self) -> bool:
        if not self.has_states or not self._has_rules:
            return False
        is_product = self.library.similarity_fn_name in ("cosine", "dot")
        return is_product and {*np.atleast_1d(self.library[1].pooling_mode)} <= {"mean", "cls"}

    def traces(self, left: str, right: str) -> Iterator[Trace]:
        trace, prepared = Trace(), [self.tokenized(*each) for each in ((left, 0), (right, 1))]
        vectors = []
        with borrowed(self.library), trace:
            for features, tokens in prepared:
                trace.begin(tokens)
                vector = self.forward(features)[0]
                vectors.append(functional.normalize(vector, dim=0) if self.is_cosine else vector)
        trace.vectors, trace.score = vectors, vectors[0] @ vectors[1]
        yield trace

    def forward(self, features: Any) -> Tensor:
        vectors: Tensor = self.library(features)["sentence_embedding"]
        return vectors[:, : self.library.truncate_dim]

    def weights(self, text: str) -> list[tuple[str, float]]:
        """Each word with its weight, in reading order. The weights sum to 1."""
        (seen,) = self.attend([text])
        return [(w.text, float(a)) for w, a in zip(seen.words, seen.weights, strict=True)]

    def attend(self, texts: Iterable[str], by_length: bool = True) -> list[Attended]:
        """It has no attention pooling, so a word's weight is the norm of its part of the pool."""
        texts, found = self.readable(texts), []
        for text, (owners, terms, _) in zip(texts, self._token_terms(texts, LEFT, ()), strict=True):
            words = self.tokenize(text)
            sums = np.bincount(owners, terms.float().norm(dim=1).numpy(force=True), len(words))
            found.append(Attended(text, words, (sums / sums.sum()).astype(np.float32)[None]))
        return found

    @torch.no_grad()
    def word_states(
        self, texts: Iterable[str], side: int = LEFT, depths: Sequence[float] = (1,)
    ) -> list[WordStates]:
        texts, found = self.readable(texts), []
        for text, (owners, terms, layers) in zip(
            texts, self._token_terms(texts, side, depths), strict=True
        ):
            with borrowed(self.library):
                shares = self._after_pooling.split(terms[:, None])
            shares, *layers = (each.float().numpy(force=True) for each in (shares, *layers))
            found.append(WordStates.of_tokens(text, self.tokenize(text), owners, shares, layers))
        return found

    def _token_terms(
        self, texts: Sequence[str], side: int, depths: Sequence[float]
    ) -> Iterator[tuple[Any, Any, list[Any]]]:
        """For each text: its tokens' words, their parts of the pooled vector, and their states at
        `depths`. The parts of the prompt and the special tokens are divided among the others."""
        if not self.has_states:
            raise SemattnError(
                "This encoder does not show which word each of its states belongs to, so it has "
                "no word weights. It can still be scored, and explained by deletion."
            )
        for some in progress(list(batched(texts, 16)), "Encoding"):
            for text, (tokens, terms, layers) in zip(some, self._pooled(some, side), strict=True):
                is_own, owners = tokens.sides == side, tokens.owners(side, self.tokenize(text))
                if not is_own.any():  # It has only invisible characters.
                    is_own, owners = np.arange(len(terms)) == 0, np.zeros(1, int)
                own = terms[is_own] + terms[~is_own].sum(dim=0) / is_own.sum()
                yield owners, own, [states[is_own] for states in at_depths(layers, depths)]

    @torch.no_grad()
    def _pooled(self, texts: Sequence[str], side: int) -> list[tuple[Tokens, Tensor, list[Tensor]]]:
        first = self.library[0]
        if self._is_static:
            each = [self.tokenized(text, side) for text in texts]
            rows = [(tokens, first.embedding.weight[own["input_ids"]]) for own, tokens in each]
            return [(tokens, H / len(H), [H]) for tokens, H in rows]
        features = self._prepared(list(texts), side)
        given = {name: features[name] for name in first.tokenizer.model_input_names}
        with borrowed(self.library):
            output = first.auto_model(**given, output_hidden_states=True)
        terms = own_pooling.pooled_terms(self.library[1], dict(features), output[0])
        return [
            (_tokens(own, self._prompt(side), side), terms[i], [H[i] for H in output.hidden_states])
            for i, own in enumerate(features.encodings)
        ]

    def save(self, folder: str | Path) -> None:
        """The folder names the encoder, and holds its prompts and its explainer."""
        if not vars(self.config)["encoder"]:
            raise SemattnError(
                "This model came as an object, so a saved model could not find it again. "
                "Save the object with its own save method, and load that folder."
            )
        storage.save(self.config, None, user_path(folder), self.explainer, self.given_prompts)

    def export(self, folder: str | Path) -> None:
        from semattn.extensions.inference.export import export_untuned

        sides = {names[0]: self._prompt(side) for side, names in enumerate(PROMPT_NAMES)}
        export_untuned(self.library, sides, self._prompt(None), user_path(folder))


class Reranker(LibraryModel):
    """A `CrossEncoder`, which reads a query and a document together."""

    def pair_scores(self, lefts: Sequence[str], rights: Sequence[str]) -> np.ndarray:
        calls = progress(list(batched(zip(lefts, rights, strict=True), CALL)), "Scoring")
        with borrowed(self.library):
            scores = [self.library.predict(list(some), show_progress_bar=False) for some in calls]
        return np.concatenate(scores)

    def _prepared(self, left: str, right: str) -> Any:
        features = self.library.preprocess([(left, right)], prompt=self._default_prompt())
        return batch_to_device(features, self.library.device)

    def tokenized(self, left: str, right: str) -> tuple[Any, Tokens]:
        features = self._prepared(left, right)
        return features, _tokens(features.encodings[0], self._default_prompt(), LEFT)

    def read_spans(self, left: str, right: str) -> list[tuple[int, int]]:
        if self._has_offsets:
            tokens = self.tokenized(left, right)[1]
            return [_read_span(tokens, side) for side in SIDES]
        return [
            _read_start(left, lambda text: self._prepared(text, right)["input_ids"].tolist()),
            _read_start(right, lambda text: self._prepared(left, text)["input_ids"].tolist()),
        ]

    @cached_property
    def can_trace(self) -> bool:
        return len(self.library) == 1 and self._has_rules

    def traces(self, left: str, right: str) -> Iterator[Trace]:
        trace, (features, tokens) = Trace(), self.tokenized(left, right)
        with borrowed(self.library), trace:
            trace.begin(tokens)
            trace.score = self.forward(features)[0]
        trace.activation = self.library.activation_fn or trace.activation
        yield trace

    def forward(self, features: Any) -> Tensor:
        """The logits."""
        logits: Tensor = self.library(features)["scores"].flatten()
        return logits


def around(
    library: object, config: Transformer, prompts: Sequence[str | None] = (None, None)
) -> LibraryModel:
    """The model for an object of the library. It scores one pair first, to see that it can."""
    model: LibraryModel
    if isinstance(library, SentenceTransformer):
        model = Retriever(library, config, prompts)
    elif not isinstance(library, CrossEncoder):
        raise SemattnError(
            "A model is a name, a folder, a SentenceTransformer or a CrossEncoder, "
            f"and not {type(library).__name__}."
        )
    elif any(prompt is not None for prompt in (config.prompt, *prompts)):
        raise SemattnError("A reranker uses its own default prompt, and takes no other.")
    elif library.num_labels != 1:
        raise SemattnError(
            f"This model gives {library.num_labels} class scores for a pair, and not one score."
        )
    else:
        model = Reranker(library, config)
    with pretrained.opening(config.encoder or "The object", "model that scores texts"):
        model.pair_scores(["a"], ["b"])
    return model


def check_prompt(prompt: object, known: dict[str, str]) -> None:
    """A word that names none of the model's prompts would be glued to the text's first word."""
    if prompt is None or prompt == "":
        return
    if not isinstance(prompt, str):
        raise SemattnError(f"A prompt is a text, or the name of one, and not {prompt!r}.")
    if not known.get(prompt) and prompt[-1].isalnum() and prompt[-1].isascii():
        names = ", ".join(name for name in known if known[name]) or "none"
        raise SemattnError(
            f"This model has no prompt named {prompt!r}. It has {names}. To give a prompt's "
            f'text, end it as the model expects, as in "{prompt}: ".'
        )
