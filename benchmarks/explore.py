"""`semattn explore` beside BERTopic, as whole processes, on Banking77.

Both start from one CSV file and all-MiniLM-L6-v2. We also write summaries, a search index and a
report, and BERTopic only its labels. Untimed runs come first, so that neither is timed for
a download or for compiling what it can keep.

Time is taken on the 10,003 training texts. Our settings were chosen on those, so quality is scored
on the test file, and on Reuters headlines, which nothing was tuned on: with each side's defaults,
and with the true number of clusters. `--quality` and `--speed` run one half.

A label is judged by how many of its topic's texts it picks out: a third encoder, e5, gives each
text the label that is closest to it. BERTopic's labels leave out English stop words, as its manual
advises.
"""

import html
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import encoding_operations, peer_folder, share

import semattn
from semattn.cores import threads
from semattn.extensions.study.datasets import banking77
from semattn.models.config import MINILM
from semattn.text.resources import nltk_folder

PEER = """
import sys
import pandas as pd
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer

source, out, encoder, *count = sys.argv[1:]
table = pd.read_csv(source)
clusterer = KMeans(int(count[-1])) if count else None
parts = {"hdbscan_model": clusterer, "vectorizer_model": CountVectorizer(stop_words="english")}
model = BERTopic(embedding_model=SentenceTransformer(encoder), **parts)
table["cluster"] = model.fit_transform(table["text"].tolist())[0]
table["topic"] = [", ".join(model.topic_labels_[n].split("_")[1:]) for n in table["cluster"]]
table.to_csv(f"{out}/texts.csv")
"""
PACKAGES = "bertopic==0.17.4", "sentence-transformers==6.3.0", "umap-learn==0.6.1"
PACKAGES += "hdbscan==0.8.44", "plotly==7.3.0"


def contest(texts, folder, *options):
    """Each side's seconds, and its table of the texts."""
    source, found = folder / "input.csv", {}
    pd.DataFrame({"text": texts}).to_csv(source, index=False)
    peer_env = os.environ | {"PYTHONPATH": peer_folder("bertopic", *PACKAGES)}
    for name in ("semattn", "BERTopic"):
        out = Path(tempfile.mkdtemp(dir=folder))
        ours = ["-m", "semattn", "explore", source, "--out", out, *options], os.environ
        arguments, env = (
            ours if name == "semattn" else (["-c", PEER, source, out, MINILM, *options], peer_env)
        )
        print(f"{name}, {len(texts):,} texts", file=sys.stderr)
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], env=env, check=True, stdout=subprocess.DEVNULL)
        found[name] = time.perf_counter() - start, pd.read_csv(out / "texts.csv")
    return found


def headlines():
    """Reuters-21578's articles of one category, for the 20 largest: up to 100 of each."""
    folder = nltk_folder("corpora/reuters")
    files = [line.split() for line in (folder / "cats.txt").read_text().splitlines()]
    rows = [
        ((folder / f[0]).read_text("latin-1").split("\n")[0], f[1]) for f in files if len(f) == 2
    ]
    table = pd.DataFrame(rows, columns=["text", "group"]).drop_duplicates("text")
    table = (
        table[table.group.isin(table.group.value_counts().index[:20])].groupby("group").head(100)
    )
    return [html.unescape(text).capitalize() for text in table.text], table.group.tolist()


def report(title, found, truth, picker):
    for name, (_, table) in found.items():
        clusters = table["cluster"].fillna(-1)
        match, placed = banking77.match(clusters, truth), clusters >= 0
        alone = banking77.match(clusters[placed], list(pd.Series(truth)[placed]))
        labels = table["topic"][placed].unique()
        picked = labels[picker(labels)[placed]] == table["topic"][placed]
        print(
            f"{name}, {title}: {alone['clusters']} clusters, NMI {match['nmi']:.3f}, "
            f"accuracy {match['accuracy']:.3f}, {1 - placed.mean():.0%} unassigned "
            f"(NMI {alone['nmi']:.3f} without those). Labels of "
            f"{np.mean([len(label.split()) for label in labels]):.1f} words "
            f"pick out {picked.mean():.1%}"
        )


def quality(corpus, texts, truth, folder):
    judge = semattn.load("intfloat/e5-small-v2", prompt="query: ")
    vectors, count = judge.encode(texts), str(len({*truth}))

    def picker(labels):
        return (vectors @ judge.encode(labels).T).argmax(axis=1)

    report(f"{corpus}, defaults", contest(texts, folder), truth, picker)
    report(
        f"{corpus}, {count} clusters", contest(texts, folder, "--clusters", count), truth, picker
    )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        if "--speed" in sys.argv:
            contest(banking77.sample("test", 300)[0], Path(scratch))
        else:
            quality("Banking77", *banking77.sample("test", None), Path(scratch))
            quality("Reuters", *headlines(), Path(scratch))
        if "--quality" not in sys.argv:
            texts, truth = banking77.sample("train", None)
            found = contest(texts, Path(scratch))
            match = banking77.match(found["semattn"][1]["cluster"].fillna(-1), truth)
            print(f"semattn's NMI: {match['nmi']:.3f}")
            count = encoding_operations(semattn.load("minilm", "cpu"), texts)
            print(f"semattn's encoding: {share(count, found['semattn'][0], threads(), int8=True)}")
            print(", ".join(f"{name} {seconds:.0f} s" for name, (seconds, _) in found.items()))
            print(f"ratio {found['BERTopic'][0] / found['semattn'][0]:.2f}")


if __name__ == "__main__":
    main()
