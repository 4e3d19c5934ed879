"""Search for negated queries, beside the plain cosine of each of its two models.

The texts are 6,000 of NLTK's pros and cons: the cons alone, and both boxes mixed. The queries in
search_queries.tsv are model-written. A text is relevant if it is a con and matches the query's
pattern, or for the query's affirmative form, a pro. The measure is mean average precision.
Settings were chosen on the development queries, which `--dev` scores, and on other texts.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import semattn
from semattn.extensions.exploration.contents import Contents
from semattn.extensions.exploration.search import Searcher, _without_negations, build_index
from semattn.extensions.study.datasets import pros_and_cons
from semattn.inference.storage import fingerprint
from semattn.text.vectors import unit


def main():
    split, size, wave = ("dev", 3000, 5) if "--dev" in sys.argv else ("test", 6000, 0)
    queries = pd.read_csv(Path(__file__).with_name("search_queries.tsv"), sep="\t")
    table = pros_and_cons.answers(size, wave).query("answer != ''").drop_duplicates("answer")
    minilm, faithful = semattn.load("minilm"), semattn.load("faithful")
    index, others = build_index(minilm, [*table.answer], []), unit(faithful.encode(table.answer))
    vectors, is_con, found = index.vectors, (table.box == "Cons").to_numpy(), []
    kinds = {
        "negated, cons alone": ("negated", "cons", is_con, is_con),
        "negated, mixed": ("negated", "cons", is_con, is_con | True),
        "affirmative, mixed": ("affirmative", "pros", ~is_con, is_con | True),
    }
    for kind, (form, pattern, box, used) in kinds.items():
        texts, index.vectors = [*table.answer[used]], vectors[used]
        rows = [*range(len(texts))]
        contents = Contents(
            "minilm", fingerprint("minilm"), texts, [], rows, [], [], "", "", [], []
        )
        searcher = Searcher(contents, index, "auto")
        for query, wanted in queries[queries.split == split][[form, pattern]].to_numpy():
            wanted = wanted.replace("(", "(?:").replace("(?:?", "(?")
            relevant = (table.answer.str.contains(wanted, case=False).to_numpy() & box)[used]
            plain = searcher.vectors @ unit(minilm.encode(query))[0]
            affirmed = searcher.vectors @ unit(minilm.encode(_without_negations(query)))[0]
            scores = {
                "semattn search": searcher.scores(query),
                "minilm": plain,
                "minilm, less half its own gap": plain - (affirmed - plain).clip(0) / 2,
                "faithful": others[used] @ faithful.encode(query)[0],
            }
            for name, own in scores.items() if relevant.any() else ():
                wrong = np.mean(~box[used][np.argsort(-own)[:10]])
                found.append(
                    (kind, name, len(texts), average_precision_score(relevant, own), wrong)
                )
    found = pd.DataFrame(found, columns=["kind", "system", "texts", "MAP", "other box in top 10"])
    groups = found.groupby(["kind", "system"], sort=False)
    print(groups.mean().round(3).assign(queries=groups.size()).to_string())


if __name__ == "__main__":
    main()
