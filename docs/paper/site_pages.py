"""Copies the checkout's pages into the site's Quarto project, with whatever they link to.

The project has the checkout's layout, so that relative links keep working.
"""

import json
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import site_notebooks
from article_numbers import ROOT

PAGES = "*.md", "docs/**/*.md", "data/README.md", "notebooks/*.ipynb"
#: The site serves linked files of these kinds as they are, and shows any other as a page of code.
SERVED = ".png", ".pdf", ".csv"
#: It is built into the project, and so is not copied there.
PDF = Path("docs/paper.pdf")
#: Its code only prints its prose and tables, so the site leaves the code out.
OVERVIEW = "00_overview.ipynb"

#: Jupyter's anchors keep a heading's brackets, so an anchor may have pairs of them.
LINK = re.compile(r"(?<=\]\()(?P<path>[\w./-]*)(?P<anchor>#(?:[^\s()]|\([^\s()]*\))+)?(?=\))")
TITLE = re.compile(r"\s*# (.+)")
IMAGE = re.compile(r"!\[(?P<alt>[^\]]*)\]\((?P<path>[\w./-]+)\)")


def pages() -> list[Path]:
    return sorted(path for pattern in PAGES for path in ROOT.glob(pattern))


def place(page: Path) -> Path:
    """A page's path in the project. Quarto skips a file that is named README."""
    name = page.relative_to(ROOT)
    return name.with_name("index.md") if name.name == "README.md" else name


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def copy(path: Path, project: Path) -> None:
    target = project / path.relative_to(ROOT)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)


def stage_plot(plot: Path, project: Path) -> str:
    """Put a plot of figures/ into the project as PDF and SVG, and return its caption."""
    copy(plot.with_suffix(".pdf"), project)
    name = project / plot.relative_to(ROOT)
    subprocess.run(
        ["pdftocairo", "-svg", name.with_suffix(".pdf"), name.with_suffix(".svg")], check=True
    )
    return plot.with_suffix(".caption.txt").read_text(encoding="utf-8").strip()


def alt_attribute(text: str) -> str:
    return f"fig-alt={json.dumps(' '.join(text.split()), ensure_ascii=False)}"


def stage_image(image: re.Match[str], page: Path, project: Path) -> str:
    """A PNG of figures/ has its caption drawn in, so the site shows the plot and the text apart."""
    target = (page.parent / image["path"]).resolve()
    if not target.with_suffix(".caption.txt").is_file():
        return f"{image[0]}{{{alt_attribute(image['alt'])}}}"
    caption = stage_plot(target, project)
    svg = Path(image["path"]).with_suffix(".svg").as_posix()
    return site_notebooks.raw(site_notebooks.figure(svg, image["alt"], caption))


def stage_target(link: str, page: Path, project: Path) -> str:
    """Put a link's target into the project, and return the link as the site needs it."""
    target = (page.parent / link).resolve()
    if link and (target / "README.md").is_file():  # GitHub shows it for a link to its folder.
        return f"{link.rstrip('/')}/index.md"
    if not target.is_file():  # The check of the links will report it.
        return link
    if target.suffix in (".md", ".qmd", ".ipynb"):
        return link.replace("README.md", "index.md")
    if target.suffix in SERVED:
        if target != ROOT / PDF:
            copy(target, project)
        return link
    name = target.relative_to(ROOT)
    language = "python" if target.suffix == ".py" else "default"
    code = f"`````{language}\n{target.read_text(encoding='utf-8')}`````\n"
    write(project / f"{name}.md", f"---\ntitle: '`{name}`'\nsearch: false\n---\n\n{code}")
    return f"{link}.md"


def stage_link(link: re.Match[str], page: Path, project: Path) -> str:
    """Jupyter's anchors keep a heading's capitals and punctuation, and the site's do not."""
    anchor = re.sub(r"[^#\w-]", "", unquote(link["anchor"] or "").lower())
    return stage_target(link["path"], page, project) + anchor


def stage_markdown(text: str, page: Path, project: Path) -> str:
    text = IMAGE.sub(partial(stage_image, page=page, project=project), text)
    return LINK.sub(partial(stage_link, page=page, project=project), text)


def with_tab_title(text: str) -> str:
    """Quarto would name a Markdown page's tab after its file, and not after its first heading."""
    title = TITLE.match(text)
    return (
        f"---\npagetitle: {json.dumps(title[1].replace('`', ''))}\n---\n\n{text}" if title else text
    )


def stage_page(page: Path, project: Path) -> None:
    text = page.read_text(encoding="utf-8")
    staged = partial(stage_markdown, page=page, project=project)
    if page.suffix == ".ipynb":
        notebook = site_notebooks.for_quarto(json.loads(text), staged, page.name != OVERVIEW)
        write(project / place(page), json.dumps(notebook))
    else:
        write(project / place(page), with_tab_title(staged(text)))
