"""Bing Liu's pros and cons: what buyers wrote in two boxes of a form, much like a survey's."""

import html
import re

import pandas as pd

from semattn.text.corpora import shuffled
from semattn.text.resources import nltk_folder


def answers(size: int, wave: int = 0) -> pd.DataFrame:
    """A random sample, with the `box` that each `answer` was in. No two waves share a row."""
    folder = nltk_folder("corpora/pros_cons")
    rows = [
        (box, html.unescape(answer).strip())
        for box in ("Pros", "Cons")
        for answer in re.findall(
            f"<{box}>(.*)</{box}>", (folder / f"Integrated{box}.txt").read_text("utf-8", "replace")
        )
    ]
    return pd.DataFrame(shuffled(rows)[wave * size :][:size], columns=["box", "answer"])
