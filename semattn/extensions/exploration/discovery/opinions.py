"""Clusters that say the same thing in other words, as those of plain praise do, become one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csgraph

from semattn.extensions.encoders.joint import Encoder
from semattn.extensions.exploration.contents import Index
from semattn.extensions.exploration.discovery.terms import NEGATORS, Term
from semattn.text.vectors import unit

PRAISE = "good great excellent amazing awesome love best perfect nice thanks wonderful recommend"
BLAME = "bad terrible awful horrible worst hate useless poor disappointing rubbish sucks"
#: Words that add force and no subject.
FILLER = "really absolutely totally ever overall everything highly much always keep far job work"
#: A word is of one of those kinds if its cosine with a word of the list reaches this.
NEAR = 0.62
#: A word in this share of all texts, such as "app" in an app's reviews, is what all are about.
SUBJECT = 0.1
#: Two clusters whose centres have this cosine are one.
TWINS = 0.93


def bare_opinions(terms: Sequence[Sequence[Term]], index: Index, encode: Encoder) -> np.ndarray:
    """1 for each text that praises and gives no reason, -1 for one that so blames, and else 0."""
    lists = [words.split() for words in (PRAISE, BLAME, FILLER)]
    cosines = index.word_vectors.astype(np.float32) @ encode([w for each in lists for w in each]).T
    signs = np.repeat([1, -1, 0], [len(each) for each in lists])[cosines.argmax(axis=1)]
    sign = {index.words[i]: int(signs[i]) for i in np.flatnonzero(cosines.max(axis=1) >= NEAR)}
    counts = Counter(stem for own in terms for stem in {term.stem for term in own})
    subjects = {stem for stem, count in counts.most_common(8) if count >= SUBJECT * len(terms)}
    found = np.zeros(len(terms), dtype=int)
    for i, own in enumerate(terms):
        rest = [t for t in own if t.stem and t.shown not in sign and t.stem not in subjects]
        felt = {sign.get(term.shown, 0) for term in own} - {0}
        if len(felt) == 1 and not rest and not any(term.shown in NEGATORS for term in own):
            found[i] = felt.pop()
    return found


def united(clusters: np.ndarray, vectors: np.ndarray, opinions: np.ndarray) -> np.ndarray:
    """The clusters, numbered afresh. Those that are much of one bare opinion are joined."""
    groups = [clusters == number for number in range(clusters.max() + 1)]
    centres = unit(np.array([vectors[group].mean(axis=0, dtype=np.float32) for group in groups]))
    mood = np.array([opinions[group].mean() for group in groups])
    one_opinion = (mood[:, None] * mood > 0) & (np.minimum.outer(abs(mood), abs(mood)) >= 0.4)
    same = (centres @ centres.T >= TWINS) | one_opinion
    numbers: np.ndarray = csgraph.connected_components(same, directed=False)[1][clusters]
    return numbers
