"""Builds `docs/paper.pdf` and `site/` from the committed notebooks, figures and claims.

`make paper` runs this. The pages are copied into a temporary Quarto project with the checkout's
layout, so that their relative links keep working.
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
from article_numbers import HERE, ROOT

PAGES = "README.md", "docs/*.md", "data/README.md", "notebooks/*.ipynb"
RESOURCES = "docs/*.png", "docs/paper/*.bib", "docs/paper/*.css", "docs/paper/*.typ"
ARTICLE = Path("docs/paper/paper.qmd")
VARIABLE = r"{{< var ([\w-]+)\.([\w-]+) >}}"
RELATIVE_LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
#: The site serves linked files of these kinds as they are, and shows any other as a page of code.
SERVED = ".png", ".pdf", ".csv"
#: Its code only prints its prose and tables, so the site leaves the code out.
OVERVIEW = ROOT / "notebooks" / "00_overview.ipynb"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def copy(path: Path, project: Path) -> None:
    place = project / path.relative_to(ROOT)
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, place)


def stage_link(link: str, page: Path, project: Path) -> str:
    """Put a link's target into the project, and return the link as the site needs it."""
    target = (page.parent / link).resolve()
    name = target.relative_to(ROOT)
    if target == ROOT / "README.md":
        return link.replace("README.md", "index.md")
    if target.suffix in (".md", ".qmd", ".ipynb"):
        return link
    if target.suffix in SERVED:
        if target != ROOT / "docs" / "paper.pdf":  # That one is built into the project.
            copy(target, project)
        return link
    language = "python" if target.suffix == ".py" else "default"
    code = f"`````{language}\n{target.read_text(encoding='utf-8')}`````\n"
    write(project / f"{name}.md", f"---\ntitle: '`{name}`'\nsearch: false\n---\n\n{code}")
    return f"{link}.md"


def for_quarto(text: str, show_code: bool) -> str:
    """A notebook whose HTML outputs are raw blocks, or Quarto would load jQuery from the web."""
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        cell["metadata"]["echo"] = show_code
        for output in cell.get("outputs", ()):
            if html := output.get("data", {}).pop("text/html", None):
                output["data"]["text/markdown"] = ["```{=html}\n", *html, "\n```\n"]
    return json.dumps(notebook)


def stage_page(page: Path, project: Path) -> None:
    text = page.read_text(encoding="utf-8")
    text = for_quarto(text, show_code=page != OVERVIEW) if page.suffix == ".ipynb" else text
    text = RELATIVE_LINK.sub(lambda link: stage_link(link[0], page, project), text)
    write(project / ("index.md" if page == ROOT / "README.md" else page.relative_to(ROOT)), text)


def stage_article(project: Path) -> None:
    claims, variables = article_numbers.claims(), article_numbers.variables()
    text = (ROOT / ARTICLE).read_text(encoding="utf-8")
    for group, name in re.findall(VARIABLE, text):
        if not variables.get(group, {}).get(name):
            sys.exit(f"The article cites {group}.{name}, which the notebooks did not write.")
    write(project / ARTICLE, text)
    write(project / "_variables.yml", json.dumps(variables, ensure_ascii=False))
    write(project / ARTICLE.with_name("_headline.md"), article_numbers.headline_table(claims))
    write(project / ARTICLE.with_name("_ledger.md"), article_numbers.ledger_table(claims))
    for name in re.findall(r"\]\(\.\./\.\./(figures/\w+)\)", text):
        copy(ROOT / f"{name}.pdf", project)
        subprocess.run(
            ["pdftocairo", "-svg", f"{name}.pdf", f"{name}.svg"], cwd=project, check=True
        )


def build(project: Path) -> None:
    shutil.copy(HERE / "site.yml", project / "_quarto.yml")
    for pattern in RESOURCES:
        for path in ROOT.glob(pattern):
            copy(path, project)
    for pattern in PAGES:
        for path in ROOT.glob(pattern):
            stage_page(path, project)
    stage_article(project)
    undated = os.environ | {"SOURCE_DATE_EPOCH": "0"}  # An unchanged article is an unchanged file.
    subprocess.run(["quarto", "render"], cwd=project, env=undated, check=True)
    shutil.copy(project / "_site" / ARTICLE.with_suffix(".pdf"), project / "_site" / "docs")


def main() -> None:
    # It lies beside its outputs, so that each replaces the old one in a single rename.
    with TemporaryDirectory(prefix="site-", dir=ROOT) as folder:
        project = Path(folder)
        build(project)
        if faults := list(site_links.faults(project / "_site")):
            sys.exit("\n".join(faults))
        Path(shutil.copy(project / "_site/docs/paper.pdf", project)).replace(
            ROOT / "docs/paper.pdf"
        )
        if (ROOT / "site").exists():
            (ROOT / "site").rename(project / "old")
        (project / "_site").rename(ROOT / "site")
    print("Wrote docs/paper.pdf and site/. To read the site: python3 -m http.server -d site")


if __name__ == "__main__":
    main()
