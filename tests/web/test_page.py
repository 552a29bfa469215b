"""The explorer in headless Chromium, against a real server."""

import csv
import re
from urllib.parse import urlencode

import pytest

import hinsearch
from tests.web.conftest import MARKUP

WIDOM = "Jennifer Widom"


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def graph(sample):
    with hinsearch.open(sample) as graph:
        yield graph


def visit(page, site, **query):
    page.goto(f"{site}/?{urlencode(query, doseq=True)}")


def shown(page):
    return page.locator(".hit .name a")


def names(ranking):
    return [hit.name for hit in ranking]


def test_search_by_keyboard_then_follow_a_result_and_go_back(page, site, graph, expect):
    visit(page, site)
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("jenifer wid")
    expect(page.get_by_role("option").first).to_contain_text(WIDOM)
    page.keyboard.press("Enter")
    ranking = graph.similar(WIDOM)
    expect(shown(page)).to_have_text(names(ranking))
    expect(page.locator(".hit .score")).to_have_text([f"{hit.score:.3f}" for hit in ranking])
    shown(page).first.press("Enter")
    expect(shown(page)).to_have_text(names(graph.similar(ranking[0])))
    page.go_back()
    expect(shown(page)).to_have_text(names(ranking))


def test_examples_move_the_ranking_and_the_weights_and_live_in_the_address(page, site, graph, expect):
    visit(page, site, node=WIDOM)
    liked = graph.similar(WIDOM)[2]
    page.get_by_role("button", name=f"More like this: {liked.name}").press("Enter")
    guided = graph.similar(WIDOM, like=[liked])
    expect(shown(page)).to_have_text(names(guided))
    expect(page.locator(".weights code")).to_have_text(list(guided.paths))
    expect(page.locator(".weights b").first).to_have_text(f"{guided.used[0].weight:.0%}")
    expect(page.get_by_title("More like this").nth(2)).to_be_focused()
    page.get_by_role("button", name=f"Less like this: {guided[0].name}").click()
    expect(page.locator(".examples .chip")).to_have_count(2)
    page.reload()
    expect(shown(page)).to_have_text(names(graph.similar(WIDOM, like=[liked], unlike=[guided[0]])))
    page.get_by_role("button", name=f"Remove the example {guided[0].name}").click()
    expect(shown(page)).to_have_text(names(guided))


def test_build_a_path_choose_a_measure_compare_and_download(page, site, graph, expect):
    visit(page, site, node=WIDOM)
    expect(shown(page)).to_have_count(10)
    page.get_by_role("button", name="Build a path").click()
    for kind in ("paper", "venue"):
        page.locator(f".schema [data-type={kind}]").click()
    page.get_by_role("button", name="Return the same way").click()
    page.get_by_role("button", name="Use this path").click()
    expect(page.get_by_label("Related by")).to_have_value("APVPA")
    page.get_by_label("Measure").select_option("pcrw")
    walked = names(graph.similar(WIDOM, "APVPA", measure="pcrw"))
    expect(shown(page)).to_have_text(walked)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert [row["name"] for row in csv.DictReader(download.value.path().read_text("utf-8").splitlines())] == walked

    page.get_by_role("button", name="Compare two rankings").click()
    expect(shown(page)).to_have_count(20)
    page.get_by_label("Related by").last.select_option("APA")
    coauthors = names(graph.similar(WIDOM, "APA"))
    expect(shown(page)).to_have_text(walked + coauthors)
    expect(page.get_by_text("in the other")).to_have_count(2 * len(set(walked) & set(coauthors)))


def test_why_draws_the_connecting_nodes(page, site, graph, expect):
    visit(page, site, node=WIDOM, path="APA")
    hit = graph.similar(WIDOM, "APA")[0]
    why = page.get_by_role("button", name=f"Why: {hit.name}")
    why.click()
    instances = graph.explain(WIDOM, hit, path="APA").paths[0].instances
    expect(page.locator(".stop a")).to_have_text([WIDOM, *(each.nodes[1].name for each in instances), hit.name])
    expect(page.locator(".connection polyline")).to_have_count(len(instances))
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("why="))
    expect(why).to_be_focused()
    page.go_back()
    expect(page.get_by_role("dialog")).to_contain_text(hit.name)


def test_lookup_shows_matches_with_their_evidence(page, odd_site, odd_store, expect):
    with hinsearch.open(odd_store) as graph:
        best = graph.lookup("author:2")[0]
    visit(page, odd_site, node="author:2")
    first = page.locator(".match").first
    for text in (best.name, f"{best.confidence:.0%} confidence", best.evidence.kinds[0]):
        expect(first).to_contain_text(text)
    visit(page, odd_site, node="Ada")
    expect(first).to_contain_text("Known match")


def test_a_name_that_holds_markup_stays_text(page, odd_site, expect):
    def shows_it(selector):
        expect(page.locator(selector).filter(has_text=MARKUP).first).to_be_visible()
        expect(page.locator("img:not(.brand img)")).to_have_count(0)

    visit(page, odd_site, node="Ada", path="APA", k=40)
    shows_it(".hit")
    page.get_by_role("button", name=f"Why: {MARKUP}").click()
    shows_it(".stop")
    page.keyboard.press("Escape")
    page.get_by_role("button", name=f"More like this: {MARKUP}").click()
    shows_it(".examples")
    page.get_by_label("Search by name").fill("mallory")
    shows_it("[role=option]")
    page.get_by_role("option").filter(has_text=MARKUP, has_not_text="@").click()
    shows_it("h1")
    shows_it(".match")
    visit(page, odd_site, node="<i>nobody</i>")
    expect(page.get_by_role("alert")).to_contain_text("<i>nobody</i>")


def test_empty_failed_and_loading_states(page, odd_site, expect):
    visit(page, odd_site, node="Hermit", path="APA")
    expect(page.locator(".hits")).to_contain_text("Nothing similar here")
    visit(page, odd_site, node="Ada", path="AP", measure="pathsim")
    expect(page.get_by_role("alert")).to_contain_text("hetesim")
    page.get_by_role("button", name="Use the automatic choices").click()
    expect(shown(page)).to_have_count(10)
    page.get_by_label("Only where").fill("born<1951")
    page.keyboard.press("Enter")
    expect(shown(page)).to_have_text([MARKUP])

    held = []
    page.route("**/api/similar*", lambda route: held.append(route))
    with page.expect_request("**/api/similar*"):
        page.reload()
    expect(page.locator(".hits")).to_contain_text("Ranking…")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.unroute("**/api/similar*")
    page.get_by_role("button", name="Try again").click()
    expect(shown(page)).to_have_text([MARKUP])


def test_nothing_overflows_a_narrow_screen(page, site, expect):
    page.set_viewport_size({"width": 340, "height": 700})
    for query, ready in (({}, ".schema"), ({"node": WIDOM, "compare": 1, "why": "Jeffrey D. Ullman"}, ".connection")):
        visit(page, site, **query)
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate(
            "[...document.querySelectorAll('html, dialog')].every(e => e.scrollWidth <= e.clientWidth)"
        )


def test_the_reference_lists_every_route(page, site, expect):
    page.goto(f"{site}/api.html")
    routes = page.request.get(f"{site}/api/openapi.json").json()["paths"]
    expect(page.locator("h2")).to_have_text([f"GET {route}" for route in routes])
