"""All that an exploration holds, as plain values. It needs no model to be shown or saved."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from semattn.text.vectors import unit

type Span = tuple[int, int]
#: A row of a CSV file by the names of its columns, and a file's rows by their ids.
type Cells = dict[str, str]
type Rows = dict[int, Cells]


@dataclass
class Topic:
    #: Its cluster. Edits leave the numbers of the other topics as they are.
    number: int
    label: str
    #: How many rows it holds, with repeats.
    size: int = 0
    keywords: list[str] = field(default_factory=list)
    #: Its texts, as indices of `Contents.texts`, the most typical first, and three to quote.
    members: list[int] = field(default_factory=list)
    quotes: list[int] = field(default_factory=list)
    #: Its circle on the map: x, y and radius.
    circle: list[float] = field(default_factory=list)
    #: The columns that its user has added to topics.csv.
    added: dict[str, str] = field(default_factory=dict)
    #: In a later wave, its centre in the first, against which the new texts' fit is measured.
    centre: list[float] = field(default_factory=list)
    #: How well it was learned from its user's coding, by cross-validation.
    f1: float | None = None


@dataclass
class Version:
    """The two CSV files, as one save wrote them."""

    name: str
    #: For each file: the cells that differ in the next version, and None for a row that came then.
    cells: dict[str, dict[int, Cells | None]] = field(default_factory=dict)
    #: For each file: the cells that its user changed, as they were last taken up.
    taken: dict[str, Rows] = field(default_factory=dict)
    #: For each file: the columns that its user deleted while this version was the latest.
    deleted: dict[str, list[str]] = field(default_factory=dict)
    #: The format of the folder that it was first saved in.
    format: int = 3


@dataclass
class Contents:
    #: The name or folder of the model that made the topics, and a hash of its weights.
    model: str
    weights: str
    #: The distinct texts, sorted, and where the words of each one's summary lie in it.
    texts: list[str]
    marks: list[list[tuple[int, int]]]
    #: For each row of the input: its index in `texts` or -1 for a blank, and its cluster or 0.
    rows: list[int]
    clusters: list[int]
    #: The largest first.
    topics: list[Topic]
    #: The file that it came from, without its folder, and the column of texts.
    title: str
    column: str
    #: For each row: the topics that it mentions besides its cluster, the clearest first.
    others: list[list[int]]
    #: For each text: whether it is an empty answer.
    empty: list[bool]
    #: The texts that its user coded, with their topics. It is empty if the user gave names alone,
    #: and None if the topics were found by clustering.
    examples: dict[str, list[int]] | None = None
    #: The column that holds its user's codes, if there is one.
    coded: str = ""
    #: The columns that the report breaks the topics down by, and the order of any one's groups.
    by: list[str] = field(default_factory=list)
    orders: dict[str, list[str]] = field(default_factory=dict)
    #: The columns that its user has added to texts.csv.
    notes: list[str] = field(default_factory=list)
    #: For each topic that is gone: the one that it was merged into, or 0 if it was emptied.
    merged: dict[int, int] = field(default_factory=dict)
    #: Whether it holds any of its user's work.
    is_edited: bool = False
    #: Every version that was saved, the oldest first.
    versions: list[Version] = field(default_factory=list)

    def codes(self) -> list[list[int]]:
        """For each row, every topic that it mentions. The first is its cluster."""
        pairs = zip(self.clusters, self.others, strict=True)
        return [[cluster, *others] if cluster else [] for cluster, others in pairs]

    def set_codes(self, codes: Sequence[Sequence[int]]) -> None:
        distinct = [[*dict.fromkeys(filter(None, own))] for own in codes]
        self.clusters = [own[0] if own else 0 for own in distinct]
        self.others = [own[1:] for own in distinct]

    def mentions(self) -> dict[int, list[int]]:
        """For each topic, the rows that mention it."""
        found: dict[int, list[int]] = {topic.number: [] for topic in self.topics}
        for row, own in enumerate(self.codes()):
            for number in own:
                found[number].append(row)
        return found

    def held(self) -> dict[int, Counter[int]]:
        """For each topic, how many of its rows hold each text. A topic that is no row's cluster
        is described by the rows that mention it."""
        return {
            number: Counter(
                self.rows[row] for row in [r for r in rows if self.clusters[r] == number] or rows
            )
            for number, rows in self.mentions().items()
        }

    def copies(self, cluster: int | None = None) -> np.ndarray:
        """How many rows hold each text: of all the rows, or of those in one cluster."""
        rows = np.array(self.rows)
        counted = rows >= 0 if cluster is None else np.equal(self.clusters, cluster) & (rows >= 0)
        return np.bincount(rows[counted], minlength=len(self.texts))

    def answered(self) -> np.ndarray:
        """Which rows count in a total: those in a topic, and all but blanks and empty answers."""
        return np.greater(self.clusters, 0) | ~np.array([*self.empty, True])[self.rows]

    def first_rows(self) -> np.ndarray:
        indices, first = np.unique(self.rows, return_index=True)
        return first[indices >= 0]


@dataclass
class Index:
    """A vector for each text, and one for each word that the texts use."""

    vectors: np.ndarray
    words: list[str]
    word_vectors: np.ndarray
    #: What is taken from every unit vector before two are compared.
    centre: np.ndarray


def centres(contents: Contents, index: Index) -> np.ndarray:
    """[topics, size]: the direction of each topic's mean vector, in which every row counts."""
    held = contents.held()
    sums = [
        topic.centre
        or np.array([held[topic.number][i] for i in topic.members])
        @ index.vectors[topic.members].astype(float)
        for topic in contents.topics
    ]
    return unit(np.array(sums, np.float32).reshape(len(sums), len(index.centre)))


def pieces(text: str, marks: Iterable[Span]) -> list[tuple[str, int]]:
    """The whole text, as typed, in segments that are plain (0) and marked (1) by turns. A mark
    on the "n't" of "didn't" takes in the whole word."""
    cuts = [0]
    for start, end in marks:
        if text[start:end].lower() in ("n't", "n’t", "nt"):
            while start > cuts[-1] and text[start - 1].isalpha():
                start -= 1
        cuts += [start, end]
    cuts.append(len(text))
    return [(text[cuts[i] : cuts[i + 1]], i % 2) for i in range(len(cuts) - 1)]
