"""The built book in a browser, with no network. `make browser` builds it first."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

BOOK = Path(__file__).parents[1] / "_build/html"
PAGES = sorted(
    str(page.relative_to(BOOK))
    for folder in ("book", "notebooks")
    for page in BOOK.glob(f"{folder}/*.html")
)
PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None
    )
    assert program and PAGES, "This needs Chromium on the PATH, and the built book."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    context, requests = browser.new_context(offline=True), []
    context.on("request", lambda request: requests.append(request.url))
    yield context.new_page()
    context.close()
    assert requests and [url for url in requests if not url.startswith(("file:", "data:"))] == []


@pytest.mark.parametrize("name", PAGES)
def test_each_page_reads_on_a_phone(page, name):
    page.set_viewport_size(PHONE)
    page.goto((BOOK / name).as_uri())
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=30_000)
    assert page.locator("mjx-merror").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for image in page.locator("article img").all():
        assert image.evaluate("image => image.naturalWidth") > 0
        assert " " in image.evaluate("e => e.closest('[aria-label]')?.ariaLabel ?? e.alt")


def test_math_is_typeset(page):
    page.goto((BOOK / "book/law.html").as_uri())
    expect(page.locator("mjx-container mjx-mfrac").first).to_be_visible(timeout=30_000)
    assert "\\binom" not in page.locator("article").inner_text()


def test_the_methods_part_as_the_slider_moves(page):
    page.goto((BOOK / "book/index.html").as_uri())
    slider = page.locator(".vocabulary-slider")

    def read():
        widths = [bar.bounding_box()["width"] for bar in slider.locator("div[data-values]").all()]
        return [*map(float, slider.locator("output").all_inner_texts())], widths

    (size, _, names, svft), before = read()
    slider.locator("input").press("End")
    (last_size, _, last_names, last_svft), after = read()
    assert (size, last_size) == (5, 100) and last_svft - last_names > svft - names + 5
    assert after[0] < before[0]


def test_the_phone_menu_opens(page):
    page.set_viewport_size(PHONE)
    page.goto((BOOK / "book/index.html").as_uri())
    link = page.locator(".bd-sidebar-primary").get_by_role("link", name="The stitched backbone")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").first.click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("The stitched backbone")
