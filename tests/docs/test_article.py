"""The article and the README take their numbers from the records."""

import re
import shutil
import unicodedata

import article_numbers
import build_site
from build_site import VARIABLE
from pypdf import PdfReader

from semattn.files import STUDY

SOURCE = (STUDY / build_site.ARTICLE).read_text()


def letters(text):
    """Without the spaces, hyphens and ligatures that typesetting changes."""
    return re.sub(r"[^\w.−]", "", unicodedata.normalize("NFKC", text))


def missing_from_pdf(root):
    """Each number that the committed PDF lacks. A number must follow the word before it."""
    pdf = letters(
        "".join(page.extract_text() for page in PdfReader(STUDY / "docs/paper.pdf").pages)
    )
    values = article_numbers.variables(root)
    cited = re.findall(rf"(\w*) {VARIABLE}", SOURCE)
    expected = [word + values[group][name] for word, group, name in cited]
    table = article_numbers.ledger_table(article_numbers.claims(root))
    expected += ["".join(row.split("|")[2:]) for row in table.splitlines()[2:]]
    return [text for text in expected if letters(text) not in pdf]


def test_the_article_has_no_typed_result():
    prose = re.sub(r"{#.*?}|95%", "", SOURCE.split("\nformat:")[0] + SOURCE.split("\n---\n")[1])
    assert not re.findall(r"\d*\.\d+|\d+%", re.sub(VARIABLE, "", prose))
    assert len(re.findall(VARIABLE, prose)) == prose.count("{{< var")


def test_the_committed_pdf_has_the_current_numbers(tmp_path):
    assert not missing_from_pdf(STUDY), "Run make paper."
    shutil.copytree(STUDY / "data/claims", tmp_path / "data/claims")
    shutil.copytree(STUDY / "figures", tmp_path / "figures")
    path = tmp_path / "data/claims/02_tree_attention.json"
    path.write_text(re.sub(r'"ours": 0\.8\d+', '"ours": 0.9123', path.read_text(), count=1))
    assert "of0.912" in missing_from_pdf(tmp_path)


def test_every_cited_work_has_a_doi_or_an_address():
    entries = (STUDY / "docs/paper/references.bib").read_text().split("\n@")
    located = {re.search(r"{(\w+),", e)[1] for e in entries if re.search(r"\n  (doi|url) =", e)}
    assert {*re.findall(r"@([a-z]+\d{4}\w*)", SOURCE)} == located


def test_the_readmes_prose_has_the_current_numbers():
    readme = re.sub(r"<!-- make.*<!-- end -->", "", (STUDY / "README.md").read_text(), flags=re.S)
    claims = {claim["id"]: claim for claim in article_numbers.claims()}
    cells = article_numbers.table_cells()
    hidden = article_numbers.whole_table(STUDY, "zhuang_hidden", digits=2)

    def size(name):
        return f"{abs(claims[name]['ours']):.2f}"

    expected = [hidden["20-units-pcc"], hidden["20-units-kld"]]
    expected += [size("la-score"), size("la-score-from-text")]
    expected += [article_numbers.whole_table(STUDY, "la_text_penalty", digits=2)["0-test"]]
    expected += [cells["features-only"], size("zhuang-score-pcc")]
    assert re.findall(r"\b0\.\d+", readme) == expected
    for page in readme, (STUDY / "notebooks/00_overview.ipynb").read_text():
        assert f"{cells['root']}% of SICK's test sentences, against {cells['any-word']}%" in page
    limits = (STUDY / "docs/extensions/reference.md").read_text()
    assert f"is {cells['default-sick']}, against {cells['minilm-sick']} for" in limits
    limits = (STUDY / "docs/extensions/explain.md").read_text()
    assert f"at {size('knockout-r-e5')} to {size('knockout-r-reranker')}." in limits


def test_a_number_is_rounded_and_keeps_its_sign():
    claim = {"published": None, "ours": -0.0203, "low": -0.0327, "high": -0.0004, "digits": 4}
    shown = article_numbers.figures(claim)
    assert (shown["ours"], shown["size"], shown["published"]) == ("−0.020", "0.020", "")
    assert shown["interval"] == "[−0.0327,\xa0−0.0004]"
    assert article_numbers.figures(claim | {"high": -0.008})["interval"] == "[−0.033,\xa0−0.008]"
