"""`semattn explore` beside BERTopic, as whole processes, on Banking77.

Both start from one CSV file and all-MiniLM-L6-v2. We also write summaries, a search index and a
report, and BERTopic only its labels. Untimed runs come first, so that neither is timed for
a download or for compiling what it can keep.

Time is taken on the 10,003 training texts. Our settings were chosen on those, so the clusters are
scored on the test file: with each side's defaults, and with 77 clusters. `--quality` stops there.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import peer_folder

from semattn.models.config import MINILM
from semattn.study import banking77

PEER = """
import sys
import pandas as pd
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans

source, out, encoder, *count = sys.argv[1:]
table = pd.read_csv(source)
clusterer = KMeans(int(count[-1])) if count else None
model = BERTopic(embedding_model=SentenceTransformer(encoder), hdbscan_model=clusterer)
table["cluster"] = model.fit_transform(table["text"].tolist())[0]
table.to_csv(f"{out}/texts.csv")
"""
PACKAGES = "bertopic==0.17.4", "sentence-transformers==6.3.0", "umap-learn==0.6.1"
PACKAGES += "hdbscan==0.8.44", "plotly==7.3.0"


def contest(texts, folder, *options):
    """Each side's seconds, and its cluster for each text."""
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
        found[name] = time.perf_counter() - start, pd.read_csv(out / "texts.csv")["cluster"]
    return found


def report(title, found, truth):
    for name, (_, clusters) in found.items():
        match, placed = banking77.match(clusters, truth), clusters >= 0
        alone = banking77.match(clusters[placed], list(pd.Series(truth)[placed]))
        print(
            f"{name}, {title}: {alone['clusters']} clusters, NMI {match['nmi']:.3f}, "
            f"accuracy {match['accuracy']:.3f}, {1 - placed.mean():.0%} unassigned "
            f"(NMI {alone['nmi']:.3f} without those)"
        )


def main():
    texts, truth = banking77.sample("test", None)
    with tempfile.TemporaryDirectory() as folder:
        report("defaults", contest(texts, Path(folder)), truth)
        report("77 clusters", contest(texts, Path(folder), "--clusters", "77"), truth)
        if "--quality" not in sys.argv:
            found = contest(banking77.sample("train", None)[0], Path(folder))
            print(", ".join(f"{name} {seconds:.0f} s" for name, (seconds, _) in found.items()))
            print(f"ratio {found['BERTopic'][0] / found['semattn'][0]:.2f}")


if __name__ == "__main__":
    main()
