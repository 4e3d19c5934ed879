"""report.html, opened from its file in headless Chromium."""

import shutil
import unicodedata

import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import semattn

AWKWARD = [
    "</script><script>document.title = 'run'</script><!--",
    "<img src=x onerror=\"document.title = 'run'\"> dog",
    "🐕🐕 Cost <5, isn't bad & {{data}} $5 to $10",
    "The café was cold",
]
WORDY = ["The app didn't start", "A happy apple", "배송이 늦었어요", "Start the app", "a \u202edog"]
TEXTS = [
    *AWKWARD,
    *(f"A man plays guitar number {n}" for n in range(130)),
    "",
    AWKWARD[3],
    *WORDY,
    "n/a",
]


@pytest.fixture(scope="module")
def found():
    table = pd.DataFrame({"text": TEXTS, "side": ["<b>odd", "even"] * 71})
    found = semattn.explore(table, "text", 2, "tree", "cpu", by="side")
    return found.move(range(4, 134), to=1).move([*range(4), *range(135, 141)], to=2)


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program, driver = (
        next(filter(None, map(shutil.which, names)), None),
        shutil.which("chromedriver"),
    )
    if not (program and driver):
        pytest.skip("Chromium and chromedriver are not installed.")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless no-sandbox disable-gpu disable-dev-shm-usage disable-quic no-first-run"
    flags += " disable-background-networking disable-component-update disable-sync"
    for flag in [*flags.split(), "window-size=1280,900", "host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def page(browser, found, tmp_path):
    found.save(tmp_path / "out")
    alone = shutil.move(tmp_path / "out/report.html", tmp_path / "report.html")
    browser.get(alone.as_uri())
    yield browser
    assert browser.get_log("browser") == []


def texts_of(page, selector):
    code = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return page.execute_script(code, selector)


def test_topics_are_listed_by_size_and_mapped(page, found):
    assert texts_of(page, "nav span:first-child")[1:] == [*found.topics["topic"], "Empty answers"]
    assert texts_of(page, "nav span:last-child") == ["140", "130", "10", "1"]
    assert len(page.find_elements(By.CSS_SELECTOR, "#map circle")) == 2
    assert "1 empty answer · 1 blank row" in page.find_element(By.ID, "about").text


def test_every_text_can_be_reached_and_stays_text(page):
    assert len(texts_of(page, "li")) == 100
    page.find_element(By.ID, "more").click()
    expected = {text.replace("\u202e", "\ufffd") for text in TEXTS} - {"", "n/a"}
    assert sorted(listed(page)) == sorted(expected)
    assert page.title == "Topics" and not page.find_elements(
        By.CSS_SELECTOR, "li img, li script, b"
    )
    assert not page.find_element(By.ID, "more").is_displayed()


def listed(page):
    return texts_of(page, "li > span:first-child")


def typed(page, text):
    code = "box = document.getElementById('filter'); box.value = arguments[0]; box.oninput()"
    page.execute_script(code, text)


def choose(page, number):
    page.find_element(By.CSS_SELECTOR, f"#map g:nth-of-type({number})").click()


def heading(page):
    return page.find_element(By.ID, "heading").text


@pytest.mark.parametrize("control", ["nav button:nth-child(3)", "#map g:last-child"])
def test_choosing_a_topic_shows_its_texts_with_their_summaries_marked(page, found, control):
    page.find_element(By.CSS_SELECTOR, control).click()
    assert len(listed(page)) == 9 and {*AWKWARD} < {*listed(page)}
    assert {*found.texts["summary"][3].split(), "didn't"} < {*texts_of(page, "mark")}
    assert "given 2 times · row 5" in texts_of(page, "li .quiet")


@pytest.mark.parametrize(
    ("query", "texts", "marks"),
    [
        ("COLD cafe", [AWKWARD[3]], ["café", "cold"]),
        ("app", [WORDY[0], WORDY[3]], ["app", "app"]),
        ("app* happy", [WORDY[1]], ["happy", "apple"]),
        ('"start the"', [WORDY[3]], ["Start the"]),
        (unicodedata.normalize("NFD", "배송"), [WORDY[2]], ["배송"]),
        ("$5 <5", [AWKWARD[2]], ["<5", "$5"]),
        ("(zzz", [], []),
    ],
)
def test_the_filter_finds_whole_words_and_marks_them(page, query, texts, marks):
    page.find_element(By.ID, "filter").send_keys(query)
    assert sorted(listed(page)) == sorted(texts) and texts_of(page, "mark") == marks


def test_a_topic_stays_open_under_a_filter_and_the_map_follows_it(page, found):
    choose(page, 1)
    typed(page, "app")
    assert heading(page).startswith("1. ") and not listed(page)
    assert texts_of(page, "#map g text:last-child") == ["0", "2"]
    assert texts_of(page, "#map title")[1] == f"{found.topics['topic'][1]}: 2 of 10 texts"


def test_back_and_a_link_restore_the_view(page):
    choose(page, 2)
    typed(page, "app")
    link, view = page.current_url, (heading(page), listed(page))
    page.back()
    WebDriverWait(page, 5).until(lambda _: heading(page) == "All topics")
    page.get("about:blank")
    page.get(link)
    assert (heading(page), listed(page)) == view and len(view[1]) == 2


def test_print_has_every_text_and_names_the_filter(page):
    choose(page, 1)
    typed(page, "guitar")
    page.print_page()
    assert len(listed(page)) == 130
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        assert "Filtered by “guitar”" in page.find_element(By.ID, "status").text
    finally:
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


@pytest.mark.parametrize("width", [400, 780])
def test_a_topics_heading_is_in_sight_in_a_narrow_window(page, width):
    size = {"width": width, "height": 500, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        page.execute_script("scrollTo(0, 3000); document.querySelectorAll('nav button')[1].click()")
        code = """const {x, y} = document.getElementById('heading').getBoundingClientRect();
                  return document.elementFromPoint(x + 5, y + 5)?.id"""
        assert page.execute_script(code) == "heading"
    finally:
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_breakdown_shows_shares_with_their_intervals(page):
    choose(page, 2)
    assert texts_of(page, "#breakdowns th") == ["<b>odd", "even"]
    assert texts_of(page, "#breakdowns td:last-child")[0] == "7% (3–16%), 5 of 70"
