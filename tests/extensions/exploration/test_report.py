"""report.html, opened from its file in headless Chromium and Firefox."""

import shutil
import unicodedata

import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import semattn

AWKWARD = [
    "</script><script>document.title = 'run'</script><!--",
    "<img src=x onerror=\"document.title = 'run'\"> dog",
    "🐕🐕 Cost <5, isn't bad & {{data}} $5 to $10",
    "The café was cold",
]
WORDY = ["The app didn't start", "A happy apple", "배송이 늦었어요", "Start the app", "a \u202edog"]
WORDY += ["I can't log in", "Slow, but I can use C++", "The shop's slow", "error messages"]
#: The last of WORDY again.
REPEATS = ["Error messages", "ERROR  MESSAGES."]
LONG_NAME = "Complaints about everything else that our customers happened to mention " * 3
GROUPS = ["<b>odd", "Unternehmenskommunikation Nordwestmecklenburg"]
LAPTOP, NARROW, PHONE = (1366, 650), (780, 500), (390, 667)
TEXTS = [
    *AWKWARD,
    *(f"A man plays guitar number {n}" for n in range(130)),
    "",
    AWKWARD[3],
    *WORDY,
    *REPEATS,
    "n/a",
]


@pytest.fixture(scope="module")
def found():
    table = pd.DataFrame({"text": TEXTS, "side": GROUPS * 74})
    found = semattn.explore(table, "text", 2, "tree", "cpu", by="side")
    found.move(range(4, 134), to=1).move([*range(4), *range(135, 147)], to=2)
    return found.move([0], to="Third").merge([2, 3]).rename({2: LONG_NAME})


def chromium():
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
    for flag in [*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(f"--{flag}")
    options.enable_bidi = True
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and (driver := shutil.which("geckodriver"))):
        pytest.skip("Firefox and geckodriver are not installed.")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


@pytest.fixture(scope="module", params=[chromium, pytest.param(firefox, marks=pytest.mark.slow)])
def browser(request):
    with request.param() as opened:
        opened.errors = []
        opened.script.add_javascript_error_handler(lambda error: opened.errors.append(error.text))
        yield opened


@pytest.fixture(scope="module")
def address(found, tmp_path_factory):
    """The report alone in its folder."""
    found.save(out := tmp_path_factory.mktemp("out"))
    return shutil.move(out / "report.html", tmp_path_factory.mktemp("alone") / "a.html").as_uri()


@pytest.fixture
def size():
    return LAPTOP


@pytest.fixture
def page(browser, address, size):
    viewport = {"width": size[0], "height": size[1]}
    browser.browsing_context.set_viewport(context=browser.current_window_handle, viewport=viewport)
    browser.errors.clear()
    browser.get("about:blank")
    browser.get(address)
    yield browser
    assert browser.errors == []


def texts_of(page, selector):
    code = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return page.execute_script(code, selector)


def test_topics_are_listed_by_size_and_mapped(page, found):
    assert texts_of(page, "nav span:first-child")[1:] == [*found.topics["topic"], "Empty answers"]
    assert texts_of(page, "nav span:last-child") == ["146", "130 · 89%", "16 · 11%", "1"]
    assert len(page.find_elements(By.CSS_SELECTOR, "#map circle")) == 2
    assert "1 empty answer · 1 blank row" in page.find_element(By.ID, "about").text


def test_every_text_can_be_reached_and_stays_text(page):
    assert len(texts_of(page, "li")) == 100
    page.find_element(By.ID, "more").click()
    expected = {text.replace("\u202e", "\ufffd") for text in TEXTS} - {"", "n/a"}
    assert sorted(set(listed(page)) - {*REPEATS, WORDY[-1]}) == sorted(
        expected - {*REPEATS, WORDY[-1]}
    )
    assert page.title == "Topics" and not page.find_elements(
        By.CSS_SELECTOR, "li img, li script, b"
    )
    assert not page.find_element(By.ID, "more").is_displayed()


def listed(page):
    return texts_of(page, "li > span:first-child")


def typed(page, text):
    code = "box = document.getElementById('filter'); box.value = arguments[0]; box.oninput()"
    page.execute_script(code, text)


def click(page, selector):
    """With the pointer, since geckodriver's own click does not reach a group of SVG shapes."""
    element = page.find_element(By.CSS_SELECTOR, selector)
    webdriver.ActionChains(page, duration=0).click(element).perform()


def choose(page, number):
    click(page, f"#map g:nth-of-type({number})")


def heading(page):
    return page.find_element(By.ID, "heading").text


@pytest.mark.parametrize("control", ["nav button:nth-child(3)", "#map g:last-child"])
def test_choosing_a_topic_shows_its_texts_with_their_summaries_marked(page, found, control):
    click(page, control)
    assert len(listed(page)) == 13 and {*AWKWARD} < {*listed(page)}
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
        ("can", [WORDY[6]], ["can"]),
        ("can’t", [WORDY[5]], ["can't"]),
        ("shop", [WORDY[7]], ["shop"]),
        ("slow,", [WORDY[6], WORDY[7]], ["slow", "Slow"]),
        ('(c++) , "slow but"', [WORDY[6]], ["Slow, but", "C++"]),
        ("(zzz", [], []),
        ("log-in", [WORDY[5]], ["log in"]),
    ],
)
def test_the_filter_finds_whole_words_and_marks_them(page, query, texts, marks):
    page.find_element(By.ID, "filter").send_keys(query)
    assert sorted(listed(page)) == sorted(texts)
    assert sorted(texts_of(page, "mark")) == sorted(marks)


def test_a_topic_stays_open_under_a_filter_and_the_map_follows_it(page, found):
    choose(page, 1)
    typed(page, "app")
    assert heading(page).startswith("1. ") and not listed(page)
    assert texts_of(page, "#map g text:last-child") == ["0", "2"]
    assert texts_of(page, "#map title")[1] == f"{found.topics['topic'][1]}: 2 of 16 texts"


def test_back_and_a_link_restore_the_view(page):
    choose(page, 2)
    typed(page, "app")
    link, view = page.current_url, (heading(page), listed(page))
    page.back()
    WebDriverWait(page, 5).until(lambda _: heading(page) == "All topics")
    page.get("about:blank")
    page.get(link)
    assert (heading(page), listed(page)) == view and len(view[1]) == 2


def test_a_link_to_a_merged_topic_opens_the_one_that_took_it_in(page, address):
    page.get("about:blank")
    page.get(f"{address}#topic=3")
    assert heading(page).startswith("2. Complaints")


def test_a_long_name_is_shortened_on_the_map(page):
    *lines, _ = texts_of(page, "#map g:last-child text")
    assert (shown := " ".join(lines)).endswith("…") and LONG_NAME.startswith(shown[:-1])
    assert shown.startswith("Complaints about")


def test_an_answer_is_listed_once_in_whatever_letter_case(page):
    typed(page, "error messages")
    assert len(listed(page)) == 1 and "given 3 times" in texts_of(page, "li .quiet")[0]


def test_print_has_every_text_and_names_the_filter_at_the_top(page):
    choose(page, 1)
    typed(page, "guitar")
    page.find_element(By.CSS_SELECTOR, "#groups summary").click()
    page.print_page()
    assert len(listed(page)) == 130
    page.execute_script(  # The styles for print, on the screen.
        """for (const {media} of document.styleSheets[0].cssRules) if (media)
             media.mediaText = media.mediaText === "print" ? "all" : "not all";"""
    )
    assert "match “guitar”" in page.find_element(By.TAG_NAME, "header").text
    sections = page.find_elements(By.TAG_NAME, "summary")
    assert [each.is_displayed() for each in sections] == [True, False], "one is folded"


def in_sight(page, selector):
    """Whether the element's first line is in the window, with nothing over it."""
    code = """const element = document.querySelector(arguments[0]);
              const {x, y} = element.getBoundingClientRect();
              return element.contains(document.elementFromPoint(x + 5, y + 10))"""
    return page.execute_script(code, selector)


@pytest.mark.parametrize("size", [LAPTOP, NARROW, PHONE])
def test_texts_are_in_sight_after_a_filter_or_a_choice(page):
    page.find_element(By.ID, "filter").send_keys("guitar")
    assert all(in_sight(page, each) for each in ("#filter", "#heading", "li"))
    page.execute_script(
        """for (const each of document.querySelectorAll("details")) each.open = true;
           document.querySelector("li:last-child").scrollIntoView();
           document.querySelectorAll("nav button")[1].click()"""
    )
    assert all(in_sight(page, each) for each in ("#heading", "li", "li:nth-child(2)"))
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("size", [NARROW])
def test_a_header_that_wraps_covers_no_topic(page):
    page.execute_script(
        """document.getElementById("title").textContent = "Topics in a long name ".repeat(4);
           document.querySelector("li:last-child").scrollIntoView()"""
    )
    assert in_sight(page, "nav button")


def test_the_keyboards_focus_goes_to_the_new_texts(page):
    button = page.find_element(By.CSS_SELECTOR, "nav button:nth-child(2)")
    button.send_keys(Keys.ENTER)
    assert heading(page).startswith("1. ")
    assert page.switch_to.active_element == page.find_element(By.ID, "heading")
    page.find_element(By.ID, "more").send_keys(Keys.ENTER)
    assert page.switch_to.active_element == page.find_element(By.CSS_SELECTOR, "li:nth-child(101)")


def test_the_breakdown_shows_shares_with_their_intervals_and_folds(page):
    choose(page, 2)
    assert texts_of(page, "#breakdowns th") == GROUPS
    assert texts_of(page, "#breakdowns td:last-child")[0] == "11% (6–20%), 8 of 73"
    assert in_sight(page, "#breakdowns p")
    page.find_element(By.CSS_SELECTOR, "#groups summary").click()
    assert not in_sight(page, "#breakdowns p")


def test_a_text_counts_under_each_of_its_topics_and_those_that_differ_lead(page, tmp_path):
    table = pd.DataFrame({"text": TEXTS[4:44], "side": ["x"] * 20 + ["y"] * 20})
    found = semattn.explore(table, "text", 1, "tree", "cpu", by="side").rename({1: "All"})
    found.move(range(12), to=["All", "Some"]).save(tmp_path)
    page.get((tmp_path / "report.html").as_uri())
    assert texts_of(page, "nav span:last-child") == ["40", "40 · 100%", "12 · 30%"]
    assert len(listed(page)) == 40 and texts_of(page, "caption") == ["Some"]
    assert texts_of(page, "#breakdowns td:last-child")[0] == "60% (39–78%), 12 of 20 *"
    click(page, "nav button:nth-child(3)")
    assert sorted(listed(page)) == sorted(TEXTS[4:16])
    assert texts_of(page, "li .quiet")[0].startswith("also All · row")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_the_breakdown_has_whole_words_and_bars(page):
    code = """document.getElementById("groups").open = true;
              const name = document.querySelectorAll("th")[1].firstChild, range = new Range();
              range.setStart(name, 0);
              range.setEnd(name, name.data.indexOf(" "));
              return [range.getClientRects().length, document.querySelector(".bar").offsetWidth]"""
    lines, bar = page.execute_script(code)
    assert lines == 1 and bar > 80


def opened(page, folder, texts, **options):
    found = semattn.explore(texts, "text", 1, "tree", "cpu", **options)
    found.move([0], to="Rare").save(folder)
    page.get((folder / "report.html").as_uri())


@pytest.mark.parametrize(("query", "count"), [("log-in", 4), ("login", 3), ("log–in", 4)])
def test_the_filter_finds_a_word_however_it_is_hyphenated(page, tmp_path, query, count):
    texts = ["Log-in fails", "no log\u2011in", "slow login", "cannot log in", "catalog-index"]
    opened(page, tmp_path, texts)
    typed(page, query)
    assert sorted(listed(page)) == sorted(texts[:count])


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("data-table", [0, 1]),
        ("data.table", [0, 1]),
        ("1-based", [2, 3]),
        ("<-", [4]),
        ("3.5", [6]),
    ],
)
def test_the_filter_ignores_a_joining_mark_and_keeps_a_symbol(page, tmp_path, query, rows):
    texts = ["data.table", "a data table", "1-based", "1 based", "use <-", "a < b", "v 3.5", "35"]
    opened(page, tmp_path, texts)
    typed(page, query)
    assert sorted(listed(page)) == sorted(texts[i] for i in rows)


@pytest.mark.parametrize("size", [PHONE])
def test_a_phone_says_that_the_list_of_topics_goes_on(page, tmp_path):
    found = semattn.explore(TEXTS[4:24], "text", 1, "tree", "cpu")
    for row in range(8):
        found.move([row], to=f"Topic {'abcdefgh'[row]}")
    found.save(tmp_path)
    page.get((tmp_path / "report.html").as_uri())
    assert in_sight(page, "#cue") and texts_of(page, "#cue") == [
        "Scroll the list for all 9 topics."
    ]


def test_a_small_share_is_not_shown_as_none_nor_a_large_one_as_all(page, tmp_path):
    opened(page, tmp_path, ["A cat"] + ["A dog"] * 299)
    assert texts_of(page, "nav span:last-child") == ["300", "299 · >99%", "1 · <1%"]


def test_a_breakdown_that_could_identify_someone_is_left_out_in_words(page, tmp_path):
    opened(page, tmp_path, pd.DataFrame({"text": WORDY, "team": [*"aaaaaaaab"]}), by="team")
    assert "could identify" in texts_of(page, "#breakdowns p")[-1] and not texts_of(page, "table")


@pytest.mark.parametrize("size", [LAPTOP, NARROW, PHONE])
def test_back_returns_to_the_same_text(page):
    page.execute_script(
        """document.getElementById("more").click();
           document.querySelector("li:nth-child(110)").scrollIntoView();
           document.querySelectorAll("nav button")[2].click()"""
    )
    page.back()
    WebDriverWait(page, 5).until(lambda _: heading(page) == "All topics")
    assert in_sight(page, "li:nth-child(111)")


def test_the_first_tab_offers_to_skip_to_the_texts(page):
    choose(page, 2)
    link = page.current_url
    page.refresh()
    webdriver.ActionChains(page).send_keys(Keys.TAB).perform()
    assert in_sight(page, "#skip")
    webdriver.ActionChains(page).send_keys(Keys.ENTER).perform()
    assert page.switch_to.active_element.get_attribute("id") == "heading"
    assert page.current_url == link


def test_the_report_says_when_its_topics_are_a_draft(browser, page, tmp_path):
    assert "a draft" in texts_of(page, "#draft")[0]
    coded = semattn.explore(["late parcel", "high price"], topics=["Price"], model="tree")
    coded.save(tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    assert texts_of(browser, "#title") and not browser.find_element("id", "draft").is_displayed()
