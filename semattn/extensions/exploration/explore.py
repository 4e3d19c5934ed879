"""`semattn.explore`: from a file of texts to an exploration."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from semattn.errors import SemattnError
from semattn.extensions.encoders import clustering
from semattn.extensions.exploration import codebook, grouping, sources
from semattn.extensions.exploration.discovery import building
from semattn.extensions.exploration.exploration import Exploration
from semattn.extensions.exploration.grouping import Columns
from semattn.extensions.inputs import columns
from semattn.inference.storage import locate
from semattn.models.config import check_device


def explore(
    source: sources.Source,
    column: Hashable = None,
    clusters: int | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    *,
    by: Columns = None,
    topics: sources.Source | None = None,
    coded: Hashable = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | str | None = None,
) -> Exploration:
    """Sort texts into topics, and summarise each. The same texts always give the same topics.

    `source` is the path of a file, or a list, Series or DataFrame. If `column` or `clusters` is
    left out, it is chosen, and the choice is reported. The `model` is "minilm" for English texts,
    and "multilingual" for others. `by` is as for `Exploration.save`.
    `topics` is a codebook of names with descriptions, and `coded` a column with the codes of some
    rows, from which the rest are coded. The last three say how to read a file: `header` is a
    row's number from 1, or "none".
    """
    clustering.check_count(clusters, clustering.MOST)
    check_device(device)
    if model is not None:
        locate(model)
    is_own = topics is not None or coded is not None
    if is_own and clusters is not None:
        raise SemattnError("Your own topics or codes settle the number of clusters. Leave it out.")
    book = {} if topics is None else codebook.read(topics)
    table, column = sources.read(
        source, column, "", coded, encoding=encoding, sheet=sheet, header=header
    )
    groups = grouping.checked(table, by, sources.orders(source))
    title = sources.title(source)
    if is_own:
        given = None
        if coded is not None:
            coded = columns.named([*table], coded)
            given = codebook.coded_rows(table[coded], book)
        contents, index = building.code(table, column, title, book, given, model, device)
        contents.coded = "" if coded is None else sources.as_text(coded)
    else:
        contents, index = building.draft(table, column, title, clusters, model, device)
    return Exploration(table, replace(contents, **groups), index, device)
