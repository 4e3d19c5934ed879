"""The overview and the README say what the notebooks say, and their links lead somewhere."""

import json
import re
import shutil
from urllib.parse import unquote

import pandas as pd
import pytest

from semattn.errors import SemattnError
from semattn.estimates import Estimate
from semattn.files import STUDY, write_text
from semattn.notebook.publisher import Publisher
from semattn.study import ledger
from semattn.study.results import committed_seconds

PAGES = [
    STUDY / "README.md",
    *STUDY.glob("d*/*.md"),
    *STUDY.glob("docs/extensions/*.md"),
    STUDY / "CHANGELOG.md",
    *STUDY.glob("notebooks/*.ipynb"),
]


def test_the_ledger_holds_the_papers_claims_and_none_of_ours():
    written, rows = pd.read_csv(STUDY / "figures/ledger.csv"), ledger.read(STUDY)
    assert ",".join(written) == "paper,where,claim,published,ours,low,high,verdict,sensitivity,id"
    assert set(written.paper) == {"La", "Zhuang and Chang"} and written["where"].notna().all()
    claims = rows[(rows["where"] != "") & (rows.kind == "claim")]
    assert sorted(zip(written.id, written.verdict, strict=True)) == sorted(
        zip(claims.id, claims.verdict, strict=True)
    )
    assert len(written) < len(rows)


def test_every_claim_has_an_id_of_its_own_and_the_overview_finds_those_it_cites():
    ids = ledger.read(STUDY).id
    cited = re.findall(r'ours\(\\"([\w-]+)', (STUDY / "notebooks/00_overview.ipynb").read_text())
    assert ids.is_unique and all(ids) and cited and {*cited} <= {*ids}


def test_every_verdict_against_a_paper_names_the_settings_that_were_searched():
    rows = ledger.read(STUDY).query("paper != ''")
    against = rows[rows.verdict.isin(["fails", *ledger.OFF_TARGET])]
    is_named = against.sensitivity.str.contains("searched: ")
    assert is_named.any() and against.id[~is_named].tolist() == []


@pytest.mark.parametrize("version", [1, 2])
def test_stored_claims_open_whole(tmp_path, version):
    folder = shutil.copytree(STUDY / f"tests/fixtures/claims-{version}", tmp_path / ledger.FOLDER)
    rows = ledger.read(tmp_path)
    for path in folder.iterdir():
        stored = pd.DataFrame(json.loads(path.read_text())["claims"]).rename(
            columns={"claim": "text"}
        )
        found = rows[rows.notebook == path.stem].reset_index()
        pd.testing.assert_frame_equal(found[stored.columns], stored, check_dtype=False)
        assert all(found.id) and len(ledger.table(found)) == len(stored)


def test_newer_claims_are_refused(tmp_path):
    write_text(tmp_path / ledger.FOLDER / "mine.json", '{"format": 99}')
    with pytest.raises(SemattnError, match="newer semattn"):
        ledger.read(tmp_path)


def test_the_readme_has_the_current_figures():
    readme, rows = (STUDY / "README.md").read_text(), ledger.read(STUDY)
    assert ledger.with_headline(readme, rows) == readme
    assert ledger.with_headline(readme, rows.assign(ours=rows.ours + 0.001)) != readme


def test_a_rerun_replaces_its_own_notebooks_claims_alone(tmp_path):
    show = Publisher(tmp_path, "02_tree_attention", "Run with seeds = 2.")
    show.claims(la=[ledger.Claim("A", Estimate.exact(1), "Table 1")])
    before, after = ledger.read(STUDY), ledger.read(tmp_path)
    assert len(after) == 1 + (before.notebook != show.notebook).sum()
    assert "A (ours) Run with seeds = 2." in ledger.as_csv(after)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    broken = []
    for target, anchor in re.findall(
        r"\]\((?!https?:)([\w./-]*)(?:#([^\s)]+))?\)", page.read_text()
    ):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and unquote(anchor) not in anchors(path)):
            broken.append(f"{target}#{anchor}")
    assert not broken


def anchors(path):
    """As Jupyter makes them for a notebook, and as GitHub does for any other page."""
    if path.suffix == ".ipynb":
        cells = [c for c in json.loads(path.read_text())["cells"] if c["cell_type"] == "markdown"]
        lines = [line for cell in cells for line in cell["source"] if line.startswith("#")]
        return {line.strip("# \n").replace(" ", "-") for line in lines}
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_manual_gives_the_records_cost_of_retraining():
    page = (STUDY / "docs/changing.md").read_text()
    for log in STUDY.glob("data/runs/*.json"):
        runs, evaluations = committed_seconds(log.stem)
        hours = " | ".join(f"{sum(seconds) / 3600:.1f}" for seconds in (runs, evaluations))
        assert f"| {log.stem[:2]} | {len(runs)} | {hours} |" in page
