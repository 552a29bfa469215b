"""How the explorer looks: on dense schemas, on a phone, to an accessibility checker, and in Firefox."""

from itertools import combinations_with_replacement, cycle, islice

import pytest

import hinsearch
from tests.graphs import write_schema
from tests.web.conftest import WIDOM, missing, names, overlaps, serving, settled, visit

PHONE = {"width": 390, "height": 780}
DESKTOP = {"width": 1280, "height": 800}
TYPES = ["CHEMICAL", "GENE", "DISEASE", "SPECIES", "PATHWAY", "TISSUE", "SYMPTOM", "DRUG"]


def fits_the_screen(page):
    return page.evaluate("[...document.querySelectorAll('html, dialog')].every(e => e.scrollWidth <= e.clientWidth)")


@pytest.mark.parametrize(("types", "relations"), [(4, 10), (8, 50)])
def test_no_label_of_a_dense_schema_covers_another(page, tmp_path, expect, types, relations):
    pairs = islice(cycle(combinations_with_replacement(TYPES[:types], 2)), relations)
    edges = {f"{a}-with{number}-{b} {a} {b}": "a-b b-c" for number, (a, b) in enumerate(pairs)}
    hinsearch.load(tmp_path / "dense.hin", write_schema(tmp_path, edges))
    with serving(tmp_path / "dense.hin") as site:
        for screen in (DESKTOP, PHONE):
            page.set_viewport_size(screen)
            visit(page, site)
            expect(page.locator(".arranged .type")).to_have_count(types)
            assert overlaps(page, ".schema :is(.type, .relation)") == []
            assert fits_the_screen(page)
            if relations == 10:
                assert all(name.split()[0] in page.locator(".schema").inner_text() for name in edges)
        page.get_by_text(f"List the {relations} relations").click()
        expect(page.locator(".relations p")).to_have_count(relations)

        visit(page, site, node="GENE:a")
        page.get_by_text("Change the question").click()
        page.get_by_role("button", name="Build a path").click()
        expect(page.locator(".arranged .type")).to_have_count(types)
        assert overlaps(page, ".schema :is(.type, .relation)") == []
        assert fits_the_screen(page)


def test_a_phone_shows_results_first_and_cuts_no_name(page, site, odd_site, graph, expect):
    page.set_viewport_size(PHONE)
    for address, node in ((odd_site, "author:2"), (site, WIDOM)):
        visit(page, address, node=node)
        settled(page)
        expect(page.locator(".hit").first).to_be_in_viewport(ratio=1)
    paper = max(graph.similar(WIDOM, "AP", k=50), key=lambda hit: len(hit.name))
    visit(page, site, node=WIDOM, like=f"paper:{paper.id}", to="paper", compare=1)
    expect(page.get_by_role("button", name="Remove the example")).to_be_in_viewport(ratio=1)
    settled(page)
    assert fits_the_screen(page)
    visit(page, site, node=WIDOM, why="Hector Garcia-Molina")
    expect(page.locator(".stop a").first).to_be_visible()
    assert page.locator(".stop").evaluate_all("all => all.every(e => e.scrollHeight <= e.clientHeight)")
    assert min(stop.bounding_box()["width"] for stop in page.locator(".stop").all()) > 300
    assert fits_the_screen(page)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault(page, site, odd_site, scheme):
    try:
        from axe_playwright_python.sync_playwright import Axe
    except ImportError:
        missing("axe-playwright-python")

    def check():
        settled(page)
        page.evaluate("Promise.all(document.getAnimations().map(animation => animation.finished))")
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()

    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    for query in ({}, {"node": WIDOM, "why": "Dan Suciu"}, {"node": WIDOM, "view": "map", "path": "APA"}):
        visit(page, site, **query)
        page.locator(".arranged, .connection, .groups").first.wait_for()
        check()
    visit(page, odd_site, node="author:2", like="Ada", unlike="author:5", compare=1)
    page.get_by_label("Search by name").fill("author")
    page.get_by_role("listbox").wait_for()
    check()
    page.get_by_role("button", name="Build a path").first.press("Enter")
    page.locator(".arranged").wait_for()
    check()


def test_the_main_flow_in_firefox(firefox, site, graph):
    from marionette_driver import Wait
    from marionette_driver.keys import Keys

    def find(selector):
        return firefox.find_element("css selector", selector)

    def shows(ranking):
        script = "return [...document.querySelectorAll('.hits:enabled .name a')].map(link => link.textContent)"
        return Wait(firefox, timeout=60).until(lambda _: firefox.execute_script(script) == names(ranking))

    firefox.navigate(site)
    assert find(".arranged .type").text.startswith("author")
    find("[role=combobox]").send_keys("jenifer wid", Keys.ENTER)
    ranking = graph.similar(WIDOM)
    assert shows(ranking)
    find("[title='More like this']").click()
    assert shows(graph.similar(WIDOM, like=ranking[0]))
    firefox.go_back()
    assert shows(ranking)
    find("[title=Why]").click()
    assert "papers" in find(".plain-reason").text
    find("dialog .close").click()
    find("[data-focus=Map]").click()
    assert find(".map .query").text == "★"
