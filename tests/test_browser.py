"""The built book in a browser, with no network. `make browser` builds it first."""

import io
import itertools
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from vocabscale.metrics.openness import openness

ROOT = Path(__file__).parents[1]
BOOK = ROOT / "_build/html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [TOC["root"]] + [entry["file"] for part in TOC["parts"] for entry in part["chapters"]]
PHONE, LAPTOP = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
CHECKS = Path(__file__).with_name("page_faults.js")


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None
    )
    assert program and BOOK.is_dir(), "This needs Chromium on the PATH, and the built book."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page on a dark device, which must throw no error and ask the network for nothing."""
    context = browser.new_context(offline=True, color_scheme="dark", has_touch=True)
    context.add_init_script(path=CHECKS)
    page, requests, errors = context.new_page(), [], []
    page.set_viewport_size(LAPTOP)
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    yield page
    context.close()
    assert requests and [url for url in requests if not url.startswith(("file:", "data:"))] == []
    assert errors == []


def visit(page, name):
    page.goto((BOOK / f"{name}.html").as_uri())
    page.wait_for_selector("body.laid-out")


def figures(box):
    percentages = box.locator("dd:not(.half)").all_inner_texts()
    return [float(text.strip("%–") or "nan") for text in percentages]


@pytest.mark.parametrize("name", PAGES)
def test_each_page_reads_on_a_dark_laptop_and_a_light_phone(page, name):
    visit(page, name)
    title = page.locator("article h1").first.text_content().removesuffix("#")
    assert page.locator(".bd-sidebar-primary li.current > a").text_content().strip() == title
    for theme, size in [("dark", LAPTOP), ("light", PHONE)]:
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size(size)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        assert page.evaluate("pageFaults()") == [], theme


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<p style="color: #111">Zero-shot</p>', "faint"),
        ('<div style="overflow: hidden"><div style="width: 200em">code</div></div>', "cut"),
        ('<div style="width: 200em">table</div>', "too wide"),
        ('<p style="width: 2em"><span class="verdict">not found</span></p>', "verdict"),
        ('<svg width="50" viewBox="0 0 500 50"><text y="20">axis</text></svg>', "tiny"),
        ("<input>", "unnamed"),
        ("<p>{glue:text}`x`</p>", "markup"),
    ],
)
def test_the_page_checks_notice_a_fault(page, html, fault):
    visit(page, "book/credits")
    page.locator("article").evaluate("(e, html) => e.insertAdjacentHTML('beforeend', html)", html)
    assert any(found.startswith(fault) for found in page.evaluate("pageFaults()"))


@pytest.mark.parametrize("name", ["metrics", "law", "svft", "gtma"])
def test_the_formulas_and_the_score_table_fit_a_phone_without_scrolling(page, name):
    page.set_viewport_size(PHONE)
    visit(page, f"book/{name}")
    assert page.locator("div.math mjx-container").count() > 0
    assert page.locator(":is(div.math, .score-table table) + .scroll-hint").count() == 0


def test_a_notebooks_set_up_is_at_the_end_of_its_page(page):
    visit(page, "notebooks/explore")
    set_up = ":is(.tag_parameters, .tag_fits)"
    assert page.locator(f"#the-code {set_up}").count() == page.locator(set_up).count() > 0
    expect(page.locator(".tag_parameters pre")).to_be_hidden()


def test_the_code_shows_the_call_that_drew_a_pages_figure(page):
    visit(page, "notebooks/svft")
    expect(page.locator("#the-code")).to_contain_text("plots.differences(")
    assert (
        page.locator(".tag_figure img").count() == 1 and not page.locator(".tag_figure pre").count()
    )


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_plot_follows_the_chosen_theme_and_not_the_devices(page, theme):
    visit(page, "notebooks/svft")
    page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
    plot = page.locator(".tag_figure img")
    assert plot.get_attribute("src").endswith(".svg")
    grey = np.asarray(Image.open(io.BytesIO(plot.screenshot())).convert("L"))
    ground, ink = np.median(grey), grey.min() if theme == "light" else grey.max()
    assert (ground > 200) == (theme == "light") and abs(ground - int(ink)) > 150


def test_a_phone_shows_both_constants_without_scrolling(page):
    page.set_viewport_size(PHONE)
    visit(page, "notebooks/scaling_law")
    for head in ("Half size", "Exponent"):
        cell = page.locator(f"td[data-head='{head}']").first.bounding_box()
        assert cell["x"] + cell["width"] <= PHONE["width"]
    assert page.locator(".picture + .scroll-hint").count() == 0


def test_the_text_stands_clear_of_the_sidebar(page):
    visit(page, "book/law")
    sidebar = page.locator(".bd-sidebar-primary").bounding_box()
    assert page.locator("article h1").bounding_box()["x"] > sidebar["x"] + sidebar["width"] + 20


def test_a_search_on_a_server_has_an_excerpt_under_each_hit_and_no_error(browser):
    handler = partial(SimpleHTTPRequestHandler, directory=BOOK)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(f"http://127.0.0.1:{server.server_port}/search.html?q=orthogonality")
        expect(page.locator(".search-summary")).to_contain_text("found")
        hits = page.locator("ul.search li").count()
        expect(page.locator("ul.search li p.context")).to_have_count(hits)
        page.close()
        server.shutdown()
    assert hits > 5 and errors == []


def test_back_within_the_page_brings_the_figure_back_too(page):
    visit(page, "book/index")
    box = page.locator(".explore")
    box.get_by_role("radio", name="Gated").tap()
    shown = box.inner_text()
    page.locator(".bd-sidebar-secondary").get_by_role("link", name="Where to start").click()
    box.get_by_role("radio", name="Zero-shot").tap()
    page.go_back()
    expect(box.get_by_role("radio", name="Gated")).to_be_checked()
    assert box.inner_text() == shown and "method=2" in page.url


def test_the_phone_menu_opens(page):
    page.set_viewport_size(PHONE)
    visit(page, "book/index")
    link = page.locator(".bd-sidebar-primary").get_by_role("link", name="How SVFT works")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").first.tap()
    link.tap()
    expect(page.locator("article h1")).to_contain_text("How SVFT works")


@pytest.mark.parametrize(
    "term", ["Acc-E", "zero-shot", "capture", "margin", "open name", "SVFT", "FSNL", "prototype"]
)
def test_a_search_finds_the_definition_first_and_highlights_whole_words(page, term):
    page.goto(f"{(BOOK / 'search.html').as_uri()}?q={term}")
    page.locator("ul.search a").first.click()
    page.wait_for_selector("body.laid-out dt")
    expect(page.locator("dt:target")).to_have_text(term + "#", ignore_case=True)
    expect(page.locator("article .highlighted").first).to_be_visible()
    marked = {text.lower() for text in page.locator(".highlighted").all_text_contents()}
    assert marked == set(term.lower().split())


@pytest.mark.parametrize(
    ("query", "found"),
    [("SVFT", "How SVFT works"), ("GTMA", "How GTMA works"), ("Table 2", "GTMA’s Table 2")],
)
def test_a_search_puts_the_chapter_first_after_the_definition(page, query, found):
    page.goto(f"{(BOOK / 'search.html').as_uri()}?q={query}")
    page.wait_for_selector("ul.search li:nth-child(2)")
    assert any(found in text for text in page.locator("ul.search a").all_inner_texts()[:2])


def test_an_excerpt_has_only_prose(page):
    page.goto((BOOK / "search.html").as_uri())
    text = page.evaluate(
        "html => Search.htmlToText(html)", (BOOK / "book/svft.html").read_text("utf-8")
    )
    assert "Two lessons" in text and not any(
        noise in text for noise in ("\\lambda", ".pdf", "Contents")
    )


def test_the_drawer_of_sections_closes_when_one_is_tapped(page):
    page.set_viewport_size(PHONE)
    visit(page, "book/svft")
    page.locator(".secondary-toggle:visible").first.tap()
    link = page.locator(".bd-sidebar-secondary").get_by_role("link", name="The constants")
    link.tap()
    expect(link).not_to_be_in_viewport()
    expect(page.locator("#the-constants h2")).to_be_in_viewport()


def test_a_highlighted_word_leaves_the_formulas_whole(page):
    page.goto(f"{(BOOK / 'book/metrics.html').as_uri()}?highlight=Acc-E")
    page.wait_for_selector("body.laid-out article .highlighted")
    assert page.locator("article .math:not(:has(mjx-container))").count() == 0


def test_the_score_table_agrees_with_the_package_in_every_state(page):
    visit(page, "book/metrics")
    box, groups = page.locator(".score-table"), ["pets", "wild", "vehicles"]
    scores = torch.tensor([float(x) for x in box.locator("td").all_text_contents()]).view(6, 6)
    for target, *switches in itertools.product(groups, [True, False], [True, False]):
        box.get_by_label("Target group").select_option(target)
        on = [target]
        for group, wanted in zip([g for g in groups if g != target], switches, strict=True):
            box.get_by_role("checkbox", name=group).set_checked(wanted)
            on += [group] * wanted
        kept = [2 * groups.index(group) + i for group in on for i in (0, 1)]
        part, label = scores[kept][:, kept], torch.arange(len(kept))
        exact = openness(part, label, label // 2)
        expected = [exact[metric] for metric in ("acc_c", "acc_s", "acc_e", "capture")]
        assert figures(box) == pytest.approx(expected, abs=0.06, nan_ok=True)
        assert box.locator("td.wrong").count() == (part.argmax(1) != label).sum()
        assert box.locator("td.right, td.wrong").count() == len(kept)


def test_the_score_table_agrees_with_its_switches_after_going_back(page):
    visit(page, "book/metrics")
    wild = page.get_by_role("checkbox", name="wild")
    wild.press("Space")
    expect(page.locator(".score-table td.wrong")).to_have_count(0)
    visit(page, "book/credits")
    page.go_back()
    expect(page.locator(".score-table td.wrong")).to_have_count(2 if wild.is_checked() else 0)


def test_the_explorable_agrees_with_the_package(page):
    visit(page, "notebooks/explore")
    box, rows = page.locator(".explore"), page.locator("#from-the-package tbody tr").all()
    assert len(rows) == box.get_by_role("radio").count() == 3
    for row in rows:
        closed, universe, capture = map(float, row.locator("td").all_inner_texts())
        box.get_by_role("radio", name=row.locator("th").inner_text()).tap()
        box.get_by_role("slider", name="Names").press("Home")
        assert figures(box)[0] == closed
        box.get_by_role("slider", name="Names").press("End")
        assert figures(box) == pytest.approx([universe, capture], abs=0.51)  # one rounded score


def test_added_names_take_the_targets_images(page):
    visit(page, "book/index")
    box = page.locator(".explore")
    box.get_by_role("combobox", name="Targets").select_option(index=7)
    names, curve, sizes = box.get_by_role("slider", name="Names"), [], []
    names.press("Home")
    for _ in range(int(names.get_attribute("max")) + 1):
        curve.append(figures(box)[0])
        sizes.append(int(names.get_attribute("aria-valuetext").replace(",", "")))
        names.press("ArrowRight")
    assert curve == sorted(curve, reverse=True) and curve[-1] < curve[0] - 5
    halved = next(step for step, accuracy in enumerate(curve) if accuracy <= curve[0] / 2)
    half_size = int(box.locator("dd.half").inner_text().replace(",", ""))
    assert 0.95 * sizes[halved - 1] < half_size + 5 < 1.05 * sizes[halved]
    rows = [row.locator("td").all_inner_texts() for row in box.locator("tbody tr").all()]
    assert ", ".join(row[0] for row in rows) == box.locator("option:checked").inner_text()
    right, tested = torch.tensor([[*map(int, row[1].split(" of "))] for row in rows]).sum(0)
    assert float(100 * right / tested) == pytest.approx(curve[-1], abs=0.06)


def test_the_margin_trades_stability_for_capture(page):
    page.set_viewport_size(PHONE)
    visit(page, "book/index")
    box = page.locator(".explore")
    margin, (accuracy, capture) = box.get_by_role("slider", name="Margin"), figures(box)
    margin.tap(position={"x": 5, "y": 10})
    assert figures(box)[0] > accuracy and figures(box)[1] > capture
    margin.press("End")
    assert figures(box) == [0, 0]
    box.get_by_role("button", name="No margin").press("Enter")
    assert figures(box) == [accuracy, capture]


def test_the_explorable_keeps_its_choices_in_the_address(page):
    visit(page, "book/index")
    box = page.locator(".explore")
    box.get_by_role("combobox", name="Targets").select_option(index=7)
    box.get_by_role("radio", name="Gated").tap()
    box.get_by_role("slider", name="Names").press("End")
    box.get_by_role("button", name="No margin").tap()
    shown, address = box.inner_text(), page.url
    page.get_by_role("link", name="The glossary").click()
    for come_back in (page.go_back, page.reload, lambda: page.goto(address + "&shared")):
        come_back()
        page.wait_for_selector("body.laid-out")
        assert box.inner_text() == shown
    page.goto(address.partition("?")[0] + "?target=99&method=x&step=-1&margin=")
    expect(box.get_by_role("radio", name="Zero-shot")).to_be_checked()
    expect(box.locator("tbody tr")).to_have_count(5)


def test_the_front_pages_plots_fit_a_phone(page):
    page.set_viewport_size(PHONE)
    visit(page, "book/index")
    assert page.locator("article .picture").count() == 2
    assert page.locator("article .scroll-hint").count() == 0
