"""Builds `docs/paper.pdf` and `site/` from the committed notebooks, figures and claims.

`make paper` runs this. Quarto renders both, in a temporary project.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import article_numbers
import site_links
import site_pages
from article_numbers import HERE, ROOT
from site_pages import PDF, write

#: The files of this folder that Quarto reads.
RESOURCES = "*.bib", "*.css", "*.html", "*.typ"
ARTICLE = Path("docs/paper/paper.qmd")
EXTENSIONS = Path("docs/extensions")
#: An entry of the menu in site.yml that stands for a list of pages.
PLACEHOLDER = re.compile(r"^(?P<dash> *- )(?P<name>[A-Z]+_PAGES)\b.*\n", re.MULTILINE)
VARIABLE = r"{{< var ([\w-]+)\.([\w-]+) >}}"
#: The end of an image of the article, up to the brace before its attributes.
PLOT = re.compile(r"\]\(\.\./\.\./(figures/\w+)\){")


def in_order(pages: list[Path], index: Path) -> list[str]:
    """The places of some pages: the index, those that it lists, in its order, and the rest."""
    text = index.read_text(encoding="utf-8") if index.is_file() else ""

    def position(page: Path) -> tuple[bool, int]:
        found = text.rfind(f"]({page.relative_to(index.parent).as_posix()})")
        return page != index, len(text) if found < 0 else found

    return [site_pages.place(page).as_posix() for page in sorted(pages, key=position)]


def with_menu(settings: str) -> str:
    """A page that site.yml does not name goes under Extensions or Manual, by its folder."""
    unnamed = [
        page
        for page in site_pages.pages()
        if f"href: {site_pages.place(page).as_posix()}" not in settings
    ]
    extensions = [page for page in unnamed if page.is_relative_to(ROOT / EXTENSIONS)]
    others = [page for page in unnamed if page not in extensions]
    lists = {
        "EXTENSION_PAGES": in_order(extensions, ROOT / EXTENSIONS / "README.md"),
        "OTHER_PAGES": in_order(others, ROOT / "README.md"),
    }

    def entries(line: re.Match[str]) -> str:
        return "".join(f"{line['dash']}{json.dumps(place)}\n" for place in lists[line["name"]])

    return PLACEHOLDER.sub(entries, settings)


def stage_article(project: Path) -> None:
    claims, variables = article_numbers.claims(), article_numbers.variables()
    text = (ROOT / ARTICLE).read_text(encoding="utf-8")
    for group, name in re.findall(VARIABLE, text):
        if not variables.get(group, {}).get(name):
            sys.exit(f"The article cites {group}.{name}, which the notebooks did not write.")

    def with_alt(plot: re.Match[str]) -> str:
        """The article has its own captions. A notebook's caption says what is plotted."""
        caption = site_pages.stage_plot(ROOT / plot[1], project)
        return f"{plot[0]}{site_pages.alt_attribute(caption)} "

    header, body = PLOT.sub(with_alt, text).split("\n---\n", 1)
    formats = (HERE / "other_format.qmd").read_text(encoding="utf-8")
    write(project / ARTICLE, f"{header}\n---\n\n{formats}{body}")
    write(project / "_variables.yml", json.dumps(variables, ensure_ascii=False))
    write(project / ARTICLE.with_name("_ledger.md"), article_numbers.ledger_table(claims))


def build(project: Path) -> None:
    write(project / "_quarto.yml", with_menu((HERE / "site.yml").read_text(encoding="utf-8")))
    for pattern in RESOURCES:
        for path in HERE.glob(pattern):
            site_pages.copy(path, project)
    for page in site_pages.pages():
        site_pages.stage_page(page, project)
    stage_article(project)
    undated = os.environ | {"SOURCE_DATE_EPOCH": "0"}  # An unchanged article is an unchanged file.
    subprocess.run(["quarto", "render"], cwd=project, env=undated, check=True)
    (project / "_site" / ARTICLE.with_suffix(".pdf")).rename(project / "_site" / PDF)


def main() -> None:
    # It lies beside its outputs, so that each replaces the old one in a single rename.
    with TemporaryDirectory(prefix="site-", dir=ROOT) as folder:
        project = Path(folder)
        build(project)
        if faults := list(site_links.faults(project / "_site")):
            sys.exit("\n".join(faults))
        Path(shutil.copy(project / "_site" / PDF, project)).replace(ROOT / PDF)
        if (ROOT / "site").exists():
            (ROOT / "site").rename(project / "old")
        (project / "_site").rename(ROOT / "site")
    print("Wrote docs/paper.pdf and site/. To read the site: python3 -m http.server -d site")


if __name__ == "__main__":
    main()
