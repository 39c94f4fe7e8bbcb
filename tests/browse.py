"""The built site, as a reader sees it offline in Chromium. ``make browse`` runs these tests.

The browser is the one that ``HFD_BROWSER`` names, or else Chromium or Chrome on the path.
"""

import os
import re
import shutil
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from hfd_core.book.scorecard import all_claims
from hfd_core.book.sources import chapters

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
PAGES = ["book/intro", *re.findall(r"file: (\S+)", (ROOT / "_toc.yml").read_text(encoding="utf-8"))]
DESKTOP, PHONE = {"width": 1366, "height": 900}, {"width": 375, "height": 740}
RAW_MARKUP = re.compile(r"\*\*\w|\$\$|\\[a-z]+\{|\]\(|```|\{[a-z]+\}`|<[a-z]+ .*>|\bnan\b|\|---")
LOG_NOISE = re.compile(
    r"\w+Warning|Traceback|it/s|WARNING|object at 0x|<Figure|cuda|/site-packages"
)
PROSE = """() => {
    const article = document.querySelector("article").cloneNode(true);
    for (const e of article.querySelectorAll("pre, code, script, style, .math, .sig")) e.remove();
    return article.textContent;
}"""


@pytest.fixture(scope="module")
def browser():
    assert SITE.is_dir(), "build the site first, with `make read` or `make book`"
    names = [os.environ.get("HFD_BROWSER", ""), "google-chrome", "chromium", "chromium-browser"]
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, "install Chromium, or name a browser in HFD_BROWSER"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Open a page. Any console error or outside request then fails the test."""
    context, trouble = browser.new_context(viewport=DESKTOP, offline=True), []

    def opened(name, theme="light", query=""):
        page = context.new_page()
        page.emulate_media(color_scheme=theme)
        page.on("console", lambda m: m.type == "error" and trouble.append(m.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda r: r.url.startswith(("http", "ws")) and trouble.append(r.url))
        page.goto((SITE / f"{name}.html").as_uri() + query)
        page.evaluate("() => window.MathJax?.startup?.promise")
        return page

    yield opened
    context.close()
    assert not trouble


@cache
def parsed(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


@cache
def anchors(path):
    return {tag["id"] for tag in parsed(path).select("[id]")}


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("name", PAGES)
def test_a_page_reads_well(visit, name, theme):
    page = visit(name, theme)
    assert page.evaluate("document.documentElement.dataset.theme") == theme
    assert not RAW_MARKUP.findall(page.evaluate(PROSE))
    assert not LOG_NOISE.findall(" ".join(page.locator(".cell_output").all_inner_texts()))
    assert page.locator(".math:not(:has(mjx-container)), mjx-merror").count() == 0
    for alt, width in page.evaluate(
        "[...document.querySelectorAll('article img')].map(i => [i.alt, i.naturalWidth])"
    ):
        assert width > 0
        assert " " in alt, "a figure needs alternative text"
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    here, broken = SITE / f"{name}.html", []
    for link in parsed(here).select("a[href]"):
        parts = urlsplit(link["href"])
        if not parts.scheme:
            target = (here.parent / url2pathname(parts.path)).resolve() if parts.path else here
            lost = (
                parts.fragment
                and target.is_file()
                and unquote(parts.fragment) not in anchors(target)
            )
            if lost or not target.is_file():
                broken.append(link["href"])
    assert not broken


@pytest.mark.parametrize("source", chapters(ROOT).values(), ids=lambda path: path.stem)
def test_a_chapter_downloads_as_a_notebook(source):
    here = SITE / source.relative_to(ROOT).with_suffix(".html")
    link = parsed(here).select_one("a.btn-download-source-button")["href"]
    assert any(cell.get("outputs") for cell in nbformat.read(here.parent / link, 4).cells)


def test_search_finds_a_chapter(visit):
    page = visit("search", query="?q=backlash")
    page.locator("#search-results a[href*='negative_selection']").first.wait_for()


def test_a_tile_leads_to_its_claim_and_the_table_downloads(visit):
    page, claims = visit("book/intro"), all_claims(ROOT)
    tiles = page.locator(".hfd-overview a[title]")
    assert tiles.count() == len(claims)
    words = tiles.last.get_attribute("title")
    tiles.last.click()
    assert words.startswith(page.locator("tr:target").inner_text().partition(" #")[0])
    link = page.locator("article a[href$='.csv']").get_attribute("href")
    table = pd.read_csv(SITE / "book" / "beyond" / link)
    assert table.anchor.tolist() == claims.anchor.tolist()
    assert table.commit.str.fullmatch("[0-9a-f]{40}").all()


def test_solutions_are_folded_away(visit):
    page = visit("book/exercises/fair_evaluation")
    solution = page.locator(".tag_solution pre").first
    assert not solution.is_visible()
    assert not page.locator("details.solution p").first.is_visible()
    page.get_by_text("Show the solution").first.click()
    assert solution.is_visible()


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_explorer_responds(visit, size):
    assert (SITE / "book" / "beyond" / "explorer.html").stat().st_size < 3e6
    page, pictures = visit("book/beyond/explorer"), []
    page.set_viewport_size(size)

    def look():
        lines = page.locator(".hfd-explorer polyline")
        pictures.append(str(lines.evaluate_all("all => all.map(e => e.getAttribute('points'))")))
        assert "NaN" not in pictures[-1]

    system, fault, severity, noise = (
        page.locator(f".hfd-explorer [name={name}]")
        for name in ("system", "fault", "severity", "noise")
    )
    for index in range(3):
        system.select_option(index=index)
        look()
        fault.select_option(index=1)
        look()
        if severity.is_enabled():
            severity.fill(str(index))
            look()
    noise.fill("4")
    look()
    assert len(set(pictures)) == len(pictures) == 9
