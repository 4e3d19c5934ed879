"""Everything that decides a training run. The papers' own variants are named presets.

A config is the key of a run's record. Fields that are None stay out of that key, so a field
that is added later must default to None, or every committed record would be orphaned.
"""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, get_type_hints

from semattn import custom
from semattn.errors import SemattnError
from semattn.validation import checked, options

DEVICES = ("auto", "cpu", "cuda", "mps")
Loss = Literal["nll", "mse", "kld", "pcc", "kld_printed", "kld_slip", "cosent"]
#: "halve" halves the rate every 5 epochs, and "hundredth" divides it by 100 every 15.
Schedule = Literal["constant", "halve", "hundredth", "linear"]


def is_device(name: object) -> bool:
    return name in DEVICES or bool(re.fullmatch(r"cuda:\d+", str(name)))


def check_device(name: object) -> None:
    if not is_device(name):
        raise SemattnError(f"device must be {', '.join(DEVICES)} or cuda:N, not {name!r}.")


@dataclass(frozen=True, kw_only=True)
class Config:
    """What the training loop needs to know of any model."""

    #: Raised when a change to the code changes a model's numbers, which retires its records.
    version: ClassVar[int] = 1
    #: The fields that may be given a user's own function or class.
    #: Each has the settings that only our version of that part obeys.
    open_fields: ClassVar[dict[str, tuple[str, ...]]] = {"loss": ()}

    seed: int = 0
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    optimizer: Literal["adagrad", "adam", "adamw"] = "adagrad"
    #: Adagrad's initial sums of squares. From 0, every weight's first step is the full rate.
    accumulator: float | None = None
    schedule: Schedule = "constant"
    #: A name, or a function of your own like those in `semattn.training.losses`.
    loss: Loss = "kld"
    #: The weight of the penalty on hops that look at the same words.
    penalty: float = 0.0
    #: The corpus to train on, or the path of a file of pairs, and the ends of its scale.
    data: str = "sick"
    lowest: int = 1
    highest: int = 5
    #: How to read a file of pairs, where it leaves a doubt. `header` is a row's number or "none".
    encoding: str | None = None
    sheet: str | None = None
    header: str | None = None
    #: Use only this many pairs of each split, for a quick trial.
    limit: int | None = None
    #: Keep up to this many pairs together that share texts, which are then encoded once.
    linked: int | None = None
    #: A corpus, scored from 0 to 5, to train on first. The output layer is then reinitialised.
    transfer: str | None = None

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for name, value in vars(self).items():
            choices = options(hint := hints[name])
            if callable(value):
                if name not in self.open_fields:
                    raise SemattnError(f"{name} of {type(self).__name__} cannot be {value!r}.")
                object.__setattr__(self, name, custom.register(value))
            elif choices and value not in choices:
                if not (name in self.open_fields and custom.is_name(value)):
                    listed = ", ".join(map(str, choices))
                    listed += ", or a definition of your own" * (name in self.open_fields)
                    raise SemattnError(f"{name} must be one of {listed}, not {value!r}.")
            elif not choices:
                object.__setattr__(self, name, checked(name, value, hint))
            if hint is float and name.endswith("dropout") and not 0 <= value < 1:
                raise SemattnError(f"{name} must be from 0 to below 1, not {value!r}.")
        if not self.learning_rate:
            raise SemattnError("learning_rate must be above 0.")
        if not 0 < self.highest - self.lowest <= 100:
            raise SemattnError("highest must be above lowest, by 100 at most.")
        self._check_own_parts()

    def _check_own_parts(self) -> None:
        """A setting that would be ignored is refused. A class obeys those that its code names."""
        defaults = {each.name: each.default for each in fields(self)}
        for part, name in self.own_parts.items():
            source = custom.sources([name]).get(name)
            for setting in self.open_fields[part] if source else ():
                value = getattr(self, setting)
                if value != defaults[setting] and not re.search(rf"\.{setting}\b", str(source)):
                    raise SemattnError(
                        f"{setting} = {value} would have no effect, because your {part} does not "
                        f"read config.{setting}. Leave that setting out, or use it in your class."
                    )
        own = self.own_parts
        if "head" in own and self.transfer:
            raise SemattnError("transfer replaces the output layer, so it needs our head.")
        no_attention = vars(self).get("pooling") in ("mean", "uniform")
        if "attention" in own and (no_attention or vars(self).get("encoder") == "none"):
            raise SemattnError("This model has no attention, so it cannot take yours.")
        if "hop_penalty" in own and not self.penalty:
            raise SemattnError("Your hop_penalty has no effect while its weight, penalty, is 0.")
        if "squash" in own and self.is_cosine:
            raise SemattnError("A cosine head splits its score by word, which needs our squash.")

    @property
    def own_parts(self) -> dict[str, str]:
        """The fields that hold a user's own code, each with that code's name."""
        return {n: vars(self)[n] for n in self.open_fields if custom.is_name(vars(self)[n])}

    @property
    def is_cosine(self) -> bool:
        return isinstance(self, Transformer) or getattr(self, "head", "") == "cosine"

    def with_seeds(self, count: int) -> list[Self]:
        """The runs of this config, from its own seed on."""
        return [replace(self, seed=self.seed + n) for n in range(checked("seeds", count, int))]

    def weight_files(self) -> list[Path]:
        """The user's own files of pretrained weights, which a record's key must cover."""
        return []


@dataclass(frozen=True, kw_only=True)
class Tai(Config):
    """The plain child-sum Tree-LSTM of Tai et al. (2015)."""

    epochs: int = 10
    batch_size: int = 25
    learning_rate: float = 0.05
    weight_decay: float = 1e-4
    #: Unstated, and chosen on the dev pairs. From 0, the first steps saturate the gates.
    accumulator: float | None = 1e-5
    #: "glove", or the path of a GloVe or word2vec file.
    vectors: str = "glove"
    memory: int = 150  # The size of the hidden state.
    hidden: int = 50


@dataclass(frozen=True, kw_only=True)
class La(Config):
    """La (2018). The defaults are the author's code at a constant learning rate, which is ours."""

    open_fields: ClassVar = {
        "loss": (),
        "hop_penalty": (),
        "encoder": (),
        "attention": ("attention_units", "attention_dropout"),
        "squash": ("hop_matrices", "hop_init", "squash_relu", "squash_bias"),
        "head": (
            "hidden",
            "second_hidden",
            "nonlinearity",
            "difference",
            "dropout",
            "output_dropout",
        ),
    }

    epochs: int = 32
    batch_size: int = 50
    learning_rate: float = 0.0045
    weight_decay: float = 0.0007
    vectors: str = "glove"
    memory: int = 350  # d_m, the size of the hidden state
    attention_units: int = 40  # d_a
    hops: int = 7  # r
    sentence_size: int = 1000  # d_o1
    hidden: int = 280  # d_o2
    second_hidden: int = 280  # d_o3
    nonlinearity: Literal["leaky_relu", "relu", "tanh"] = "leaky_relu"
    dropout: float = 0.07
    attention_dropout: float = 0.175
    output_dropout: bool = True
    difference: Literal["absolute", "signed"] = "absolute"
    hop_matrices: Literal["shared", "separate"] = "shared"
    hop_init: Literal["wide", "default"] = "wide"
    squash_relu: bool = False
    squash_bias: Literal["scalar", "vector"] = "scalar"
    #: The order of the rows of H. Pooling sums over rows, so no score depends on it. This is
    #: the one default that follows the text, because it makes row i that of word i.
    rows: Literal["sentence", "postorder"] = "sentence"
    #: "uniform" keeps the hops, and gives every word the same weight. "mean" has one hop.
    #: "length" normalises the states, and moves their norms into the attention.
    pooling: Literal["attention", "mean", "uniform", "length"] = "attention"
    #: These four take a class of your own, as `semattn.models.own_parts` describes.
    encoder: Literal[None] = None
    attention: Literal[None] = None
    squash: Literal[None] = None
    head: Literal["pair", "cosine"] = "pair"
    #: A function of your own, in place of `semattn.models.attention.penalty`.
    hop_penalty: Literal[None] = None
    #: Give the right side weights of its own, initialised at random or copied from the left's.
    towers: Literal["independent", "copied"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.towers and (self.penalty or self.head == "cosine" or self.pooling == "length"):
            raise SemattnError("towers can have no penalty, cosine head or pooling by length.")

    @classmethod
    def as_released(cls, **changes: Any) -> Self:
        """The author's code, with its learning-rate schedule."""
        return replace(cls(schedule="hundredth"), **changes)

    @classmethod
    def as_written(cls, **changes: Any) -> Self:
        """The paper's text. It states neither the loss's scale against the weight decay nor the
        initialisation of W_f. Notebook 02's search on validation chose the code's for both."""
        text: dict[str, Any] = {"difference": "signed", "penalty": 1.0, "epochs": 20}
        text |= {"hop_matrices": "separate"}
        text |= {"squash_relu": True, "squash_bias": "vector"}
        text |= {"attention_dropout": 0.0, "output_dropout": False}
        return cls(**text | changes)


@dataclass(frozen=True, kw_only=True)
class Zhuang(Config):
    """Zhuang and Chang (2017). The defaults add our dropout and feature scaling to their model."""

    open_fields: ClassVar = {
        "loss": (),
        "encoder": (),
        "attention": ("attention_units",),
        "head": ("hidden",),
        "features": (),
    }

    epochs: int = 15
    batch_size: int = 125
    learning_rate: float = 1e-4
    optimizer: Literal["adagrad", "adam", "adamw"] = "adam"
    schedule: Schedule = "halve"
    loss: Loss = "pcc"
    data: str = "pool"
    lowest: int = 0
    #: "word2vec", "random", "glove", or the path of a GloVe or word2vec file.
    vectors: str = "word2vec"
    dimensions: int = 300  # D
    memory: int = 200  # H, the size of the hidden state in each direction
    #: These three take a class of your own, as `semattn.models.own_parts` describes.
    encoder: Literal["gru", "lstm", "none"] = "gru"
    attention: Literal[None] = None
    head: Literal[None] = None
    #: "takelab", "none", or a function of two texts that gives numbers.
    features: str = "takelab"
    # The paper leaves the rest unstated. They were chosen on the validation pairs.
    attention_units: int = 100
    hidden: int = 1000
    dropout: float = 0.8  # On the sentence vectors. The features are never dropped.
    word_dropout: float = 0.2
    #: The mean norm of the initial embeddings.
    embedding_length: float = 1.0
    scaling: Literal["standard", "raw"] = "standard"
    #: The feature scale: the standard deviation of each standardised feature, if not 1. Adam's
    #: steps are of one size for every weight, so larger features are learned from sooner.
    feature_gain: float | None = 4.0
    #: "mean" takes the attention away, and "length" is as for La.
    pooling: Literal["mean", "length"] | None = None

    @classmethod
    def as_written(cls, **changes: Any) -> Self:
        """The paper's model, with no dropout and raw features. Notebook 05's search for its two
        unstated sizes chose the defaults."""
        text = cls(dropout=0.0, word_dropout=0.0, scaling="raw", feature_gain=None)
        return replace(text, **changes)


MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True, kw_only=True)
class Transformer(Config):
    """A pretrained encoder with LoRA, attention pooling and a cosine head."""

    epochs: int = 4
    batch_size: int = 32
    learning_rate: float = 2e-3
    optimizer: Literal["adagrad", "adam", "adamw"] = "adamw"
    schedule: Schedule = "linear"
    loss: Loss = "mse"
    linked: int | None = 8
    #: A name on the model hub, or the path of a folder.
    encoder: str = MINILM
    rank: int = 16
    #: Give LoRA only to the layers above this many. Training then skips the lower ones.
    frozen_layers: int | None = None
    #: Weight interpolation: keep only this share of what LoRA adds (Wortsman et al. 2022).
    shrink: float | None = None
    dropout: float = 0.0
    #: "length" weights the normalised states by their norms. "own" is the encoder's own pooling.
    pooling: Literal["attention", "mean", "length", "own"] = "attention"
    attention_units: int = 64
    #: A fine-tuning stage for sensitivity to negation, on this many pairs that are made by rule.
    negations: int | None = None
    #: A later stage, on this many texts, that distils leave-one-out attributions into the weights.
    taught: int | None = None
    #: Calibrate the scores so that a cosine of 1 gives the highest.
    anchored: bool | None = None
    #: A last stage, with this many short phrases. It sets negations of unrelated things apart, and
    #: gives requests for help the untuned encoder's vectors.
    negated_phrases: int | None = None
    #: With its own pooling: the name of one of the encoder's prompts, or a text to put first.
    prompt: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prompt is not None and self.pooling != "own":
            raise SemattnError('A prompt needs the pooling "own".')
        if self.taught and self.pooling != "length":
            raise SemattnError('taught needs the pooling "length".')
        if self.negated_phrases and not self.negations:
            raise SemattnError("negated_phrases needs negations, the stage that it corrects.")

    @classmethod
    def untuned(cls, encoder: str, prompt: str | None = None) -> Self:
        """A sentence encoder as its makers left it. Its score is the cosine."""
        return cls(encoder=encoder, prompt=prompt, pooling="own", rank=0, lowest=0, highest=1)

    @property
    def is_untuned(self) -> bool:
        return self.pooling == "own" and not self.rank

    def weight_files(self) -> list[Path]:
        return list(Path(self.encoder).glob("*.safetensors"))


@dataclass(frozen=True)
class Vocabulary:
    """What a model takes from its training data, beside its weights."""

    words: list[str] = field(default_factory=list)
    #: How many pair features its head takes.
    features: int = 0
    #: The hash of what a saved model reads again: a file of frozen vectors, or a transformer.
    vectors: str = ""


def kinds_by_name() -> dict[str, Any]:
    """As `training.building.KINDS` names them, but with no import of torch."""
    return {kind.__name__: kind for kind in Config.__subclasses__()}
