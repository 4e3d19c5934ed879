"""The extensions' commands. `semattn.cli` declares their arguments. Each imports only what it
needs, so that it starts quickly."""

import argparse
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from semattn.characters import has_colour
from semattn.errors import SemattnError
from semattn.files import user_path, write_text


def explain(args: argparse.Namespace) -> None:
    from semattn.extensions.explaining.shading import html_page
    from semattn.inference import load

    model = load(
        args.model,
        args.device,
        query_prompt=args.query_prompt,
        document_prompt=args.document_prompt,
    )
    if args.other is None:
        found = model.explain(args.query, args.passage, args.method, args.by)
    else:
        found = model.contrast(args.query, args.passage, args.other, args.method, args.by)
    if args.html:
        write_text(user_path(args.html), html_page(found.as_html()))
    print(json.dumps(found.to_dict()) if args.json else found.as_text(has_colour()))


def explore(args: argparse.Namespace) -> None:
    from semattn.extensions.exploration import explore as exploring
    from semattn.extensions.exploration.folder import check_free

    for source in args.file, args.topics:
        check_free(args.out, source)
    options = args.column, args.clusters, args.model, args.device
    own = {"by": _by(args), "topics": args.topics, "coded": args.coded} | _reading(args)
    found = exploring.explore(args.file, *options, **own)
    found.save(args.out)
    _list(found, args.out)


def revise(args: argparse.Namespace) -> None:
    from semattn.extensions.exploration.exploration import Exploration

    _list(Exploration.revise(args.folder, _by(args), args.encoding), args.folder)


def assign(args: argparse.Namespace) -> None:
    from semattn.extensions.exploration.exploration import Exploration
    from semattn.extensions.exploration.folder import TABLES, check_free, edited

    folder = user_path(args.folder)
    if folder.resolve() == user_path(args.out).resolve():
        raise SemattnError(
            f"{args.out} holds the topics, and would be replaced. Name a new folder."
        )
    if {*edited(folder)} & {*TABLES} and (folder / "exploration.json").exists():
        raise SemattnError(f"{folder} has edits. First take them up with semattn revise {folder}.")
    check_free(args.out, args.file)
    first = Exploration.load(folder, args.device)
    found = first.wave(args.file, args.column, _by(args), args.model, **_reading(args))
    found.save(args.out)
    _list(found, args.out)


def search(args: argparse.Namespace) -> None:
    from semattn.extensions.exploration import folder, listings, search

    search.check_query(args.query, args.top)
    contents, index, _ = folder.load(user_path(args.folder))
    hits = search.Searcher(contents, index, args.device).search(args.query, args.top)
    print(listings.hits_text(hits, has_colour()))


def _by(args: argparse.Namespace) -> Any:
    """Each --by, with the --order that follows it."""
    found: dict[str, list[str]] = {}
    for before, each in pairwise([None, *(args.by or ())]):
        if isinstance(each, str):
            found[each] = []
        elif isinstance(before, str):
            found[before] = each
        else:
            raise SemattnError("--order must follow the --by whose groups it orders.")
    return found or None


def _reading(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("encoding", "sheet", "header")}


def _list(found: Any, folder: Path) -> None:
    from semattn.extensions.exploration.listings import topics_text

    print(topics_text(found.contents))
    print(f"\nOpen {folder / 'report.html'} in a browser, or texts.csv in a spreadsheet.")
