"""report.html, opened from its file in headless Chromium."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import semattn

AWKWARD = [
    "</script><script>document.title = 'run'</script><!--",
    "<img src=x onerror=\"document.title = 'run'\"> dog",
    "🐕🐕 Cost <5, isn't bad & {{data}} $5 to $10",
    "The café was cold",
]
TEXTS = [*AWKWARD, *(f"A man plays guitar number {n}" for n in range(130)), "", AWKWARD[3]]


@pytest.fixture(scope="module")
def found():
    return semattn.explore(TEXTS, clusters=2, model="tree", device="cpu")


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
    assert texts_of(page, "nav span:first-child")[1:] == found.topics["topic"].tolist()
    assert texts_of(page, "nav span:last-child") == ["135", *map(str, found.topics["size"])]
    assert len(page.find_elements(By.CSS_SELECTOR, "#map circle")) == 2
    assert "1 blank row" in page.find_element(By.ID, "about").text


def test_every_text_can_be_reached_and_stays_text(page):
    assert len(texts_of(page, "li")) == 100
    page.find_element(By.ID, "more").click()
    assert sorted(texts_of(page, "li > span:first-child")) == sorted({*TEXTS} - {""})
    assert page.title == "Topics" and not page.find_elements(By.CSS_SELECTOR, "li img, li script")
    assert not page.find_element(By.ID, "more").is_displayed()


@pytest.mark.parametrize("control", ["nav button:last-child", "#map g:last-child"])
def test_choosing_a_topic_shows_its_texts(page, found, control):
    page.find_element(By.CSS_SELECTOR, control).click()
    expected = found.texts.loc[found.texts["cluster"] == 2, "text"]
    assert set(texts_of(page, "li > span:first-child")) == set(expected)


def test_the_filter_ignores_case_and_accents_and_the_marks_are_the_summary(page, found):
    box = page.find_element(By.ID, "filter")
    box.send_keys("COLD cafe")
    assert texts_of(page, "li > span:first-child") == [AWKWARD[3]]
    assert texts_of(page, "li .quiet")[0].endswith("×2 · row 5")
    assert texts_of(page, "mark") == found.texts["summary"][3].split()
    box.send_keys(" (zzz")
    assert texts_of(page, "li") == [] and "No text" in page.find_element(By.ID, "status").text
