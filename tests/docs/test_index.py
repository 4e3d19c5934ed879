"""docs/figures.md leads from each table and figure of the papers to ours."""

import json
import re
import shlex
from urllib.parse import unquote

import pytest

from semattn.files import STUDY
from semattn.notebook import cells, execution

DOCS = STUDY / "docs"
#: As the papers' captions number them.
PRINTED = {
    "La (2018)": {"Figure": 4, "Table": 0},
    "Zhuang and Chang (2017)": {"Figure": 2, "Table": 5},
}
_, *_PARTS = re.split(r"^## (.*)", (DOCS / "figures.md").read_text(), flags=re.M)
#: Each paper's rows, without the table's header.
ROWS = {
    paper: [line.strip("| ").split(" | ") for line in re.findall(r"^\| .*", text, re.M)[1:]]
    for paper, text in zip(_PARTS[::2], _PARTS[1::2], strict=True)
}


def target(link):
    return re.fullmatch(r"\[.+\]\((\S+)\)", link)[1]


def sections_that_write(name, notebook):
    """The anchors that Jupyter gives to the headings right above the cells of an output."""
    found, heading = [], ""
    for cell in json.loads(notebook.read_text())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            *_, heading = heading, *re.findall(r"^#+ (.*)", source, re.M)
        elif name in cells.outputs(source):
            found.append(heading.replace(" ", "-"))
    return found


@pytest.mark.parametrize("paper", PRINTED)
def test_no_table_or_figure_of_a_paper_is_missing(paper):
    printed = {f"{kind} {n + 1}" for kind, count in PRINTED[paper].items() for n in range(count)}
    assert {item for item, *_ in ROWS[paper] if not item.startswith("Section")} == printed


@pytest.mark.parametrize(
    "row", [row for rows in ROWS.values() for row in rows], ids=lambda row: row[-1].split()[-1][:-1]
)
def test_a_row_names_its_section_its_file_and_the_command_for_it_alone(row):
    _, section, file, command = row
    page, anchor = target(section).split("#")
    notebook, output = (DOCS / page).resolve(), DOCS / target(file)
    assert output.is_file() and output.resolve().parent == STUDY / "figures"
    assert unquote(anchor) in sections_that_write(output.stem, notebook)

    number, only = notebook.name[:2], {"only": output.stem}
    assert shlex.split(command.strip("`")) == ["semattn", "run", number, "-p", "only", output.stem]
    assert execution.plan([number], only) == {notebook: only}
    assert "only" in cells.assigned(cells.read(notebook, "parameters")[0])
