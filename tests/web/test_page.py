"""The explorer in headless Chromium, against a real server."""

import codecs
import csv
import re

import hinsearch
from tests.web.conftest import MARKUP, WIDOM, names, overlaps, settled, shown, visit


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
    assert download.value.suggested_filename == "Jennifer-Widom-similar-authors-APVPA-pcrw.csv"
    assert download.value.path().read_bytes().startswith(codecs.BOM_UTF8)

    page.get_by_role("button", name="Compare two rankings").click()
    expect(shown(page)).to_have_count(20)
    settled(page)
    page.get_by_label("Related by").last.select_option("APA")
    coauthors = names(graph.similar(WIDOM, "APA"))
    expect(shown(page)).to_have_text(walked + coauthors)
    expect(page.get_by_text("in the other")).to_have_count(2 * len(set(walked) & set(coauthors)))


def test_the_heading_and_the_rows_say_who_each_node_is(page, site, graph, expect):
    visit(page, site, node=WIDOM, path="APA")
    main = [node.name for group in graph.show(WIDOM, k=3).neighbours for node in group.nodes]
    expect(page.locator(".profile a")).to_have_text(main)
    expect(page.locator(".hit .about")).to_have_text([node.about for node in graph.nodes(graph.similar(WIDOM, "APA"))])
    page.get_by_label("Search by name").fill("Editor's Notes")
    page.get_by_role("option", name="Show more matches").click()
    expect(page.locator("[role=option] .about")).to_have_text([m.about for m in graph.find("Editor's Notes", k=40)])


def test_several_nodes_ask_together_and_those_linked_can_be_left_out(page, site, graph, expect):
    visit(page, site, node=WIDOM)
    page.get_by_role("button", name="Add another author").click()
    page.keyboard.type("dan suciu")
    page.keyboard.press("Enter")
    both = [WIDOM, "Dan Suciu"]
    expect(shown(page)).to_have_text(names(graph.similar(both)))
    page.get_by_label("Leave out those already linked").check()
    expect(shown(page)).to_have_text(names(graph.similar(both, exclude_path="APA")))
    page.get_by_title("Why").first.click()
    expect(page.locator(".reason").first).to_contain_text("closest to")
    page.keyboard.press("Escape")
    page.get_by_role("button", name=f"Take out {WIDOM}").click()
    expect(shown(page)).to_have_text(names(graph.similar("Dan Suciu", exclude_path="APA")))


def test_a_pasted_text_is_a_query_and_stays_text(page, site, graph, expect):
    text = f"Continuous queries over data streams {MARKUP}"
    visit(page, site)
    page.get_by_role("button", name="Search by text").click()
    page.get_by_label("Paste a title").fill(text)
    page.get_by_label("Linked to").fill("jennifer widom")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name=f"Remove {WIDOM}")).to_be_visible()
    page.get_by_role("button", name="Search", exact=True).click()
    asked = {"type": "paper", "text": text, "linked_to": [WIDOM]}
    expect(shown(page)).to_have_text(names(graph.similar(**asked)))
    page.get_by_label("Results of type").select_option("author")
    expect(shown(page)).to_have_text(names(graph.similar(**asked, to="author")))
    page.get_by_label("Leave out those close to them").check()
    expect(shown(page)).to_have_text(names(graph.similar(**asked, to="author", exclude_path="PAPA")))
    expect(page.locator("blockquote")).to_have_text(text)
    page.get_by_title("Why").first.click()
    expect(page.locator(".plain-reason")).to_be_visible()
    expect(page.locator("img:not(.brand img)")).to_have_count(0)


def test_recommendations_come_with_their_reasons(page, odd_site, odd_store, expect):
    with hinsearch.open(odd_store) as graph:
        ranking = graph.recommend("author:5", link="APA", why=True)
    visit(page, odd_site, node="author:5")
    page.get_by_role("button", name="Recommend").click()
    expect(shown(page)).to_have_text(names(ranking))
    expect(page.locator(".because").first).to_contain_text(ranking[0].why.split(" via ")[1].split(" | ")[0])
    expect(page.locator(".because").first).not_to_contain_text("APA")
    page.get_by_title("Why").first.click()
    expect(page.locator(".plain-reason")).to_be_visible()


def test_a_guessed_link_looks_guessed(page, odd_site, expect):
    visit(page, odd_site, node="author:2", path="author -matches-> user-note", to="note")
    page.get_by_title("Why").first.click()
    expect(page.locator(".plain-reason")).to_contain_text(re.compile(r"guessed link of [\d.<]+% confidence"))
    expect(page.locator("polyline.guessed").first).not_to_have_css("stroke-dasharray", "none")


def test_the_map_groups_the_query_and_its_results(page, site, graph, expect):
    visit(page, site, node=WIDOM, path="APA")
    page.get_by_role("button", name="Map").click()
    points = graph.map([WIDOM, *graph.similar(WIDOM, "APA", k=30)], "APA")
    expect(page.locator(".groups a")).to_have_text(names(sorted(points, key=lambda point: point.group)))
    expect(page.locator(".map .dot")).to_have_count(len(points))
    expect(page.locator(".map .label").first).to_have_css("left", re.compile(r"^(?!0px)"))
    assert overlaps(page, ".map .label") == []


def test_why_gives_the_plain_reason_and_draws_what_carries_the_score(page, site, graph, expect):
    visit(page, site, node=WIDOM, path=["APA", "APVPA"])
    hit = "Hector Garcia-Molina"
    why = page.get_by_role("button", name=f"Why: {hit}")
    why.click()
    papers, venues = graph.explain(WIDOM, hit, path=["APA", "APVPA"], k=5).paths
    venue = venues.through[0][0]
    counts = [round(graph.explain(name, venue, path="APV", measure="count").paths[0].score) for name in (WIDOM, hit)]
    expect(page.locator(".plain-reason")).to_have_text(
        f"{papers.count} papers in common; both have papers with the venue {venue.name} ({counts[0]} and {counts[1]})."
    )
    drawn = page.locator(".reason").filter(has_text="APVPA").locator(".stop a")
    expect(drawn).to_have_text([WIDOM, *(node.name for node, _ in venues.through), hit])
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("why="))
    expect(why).to_be_focused()
    page.go_back()
    expect(page.get_by_role("dialog")).to_contain_text(hit)


def test_lookup_shows_matches_with_their_evidence(page, odd_site, odd_store, expect):
    with hinsearch.open(odd_store) as graph:
        best = graph.lookup("author:2")[0]
    visit(page, odd_site, node="author:2")
    first = page.locator(".match").first
    for text in (best.name, re.compile(r"Guessed, [\d.]+% confidence"), best.evidence.kinds[0]):
        expect(first).to_contain_text(text)
    shown_confidence = float(re.search(r"([\d.]+)%", first.inner_text())[1])
    assert abs(shown_confidence - 100 * best.confidence) <= 0.5 and shown_confidence < 100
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
    page.locator("[role=option] .name").filter(has_text=MARKUP, has_not_text="@").click()
    shows_it("h1")
    shows_it(".match")
    visit(page, odd_site, node="<i>nobody</i>")
    expect(page.get_by_role("alert")).to_contain_text("<i>nobody</i>")


def test_empty_failed_and_loading_states(page, odd_site, expect):
    visit(page, odd_site, node="Hermit", path="APA")
    expect(page.locator(".hits")).to_contain_text("Nothing similar here")
    visit(page, odd_site, node="Ada", path="AP", measure="pathsim")
    expect(page.get_by_role("alert")).to_contain_text("hetesim")
    page.get_by_role("button", name="Use the automatic measure").click()
    expect(page.get_by_label("Related by")).to_have_value("AP")
    page.get_by_label("Results of type").select_option("author")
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


def test_the_reference_lists_every_route(page, site, expect):
    page.goto(f"{site}/api.html")
    routes = page.request.get(f"{site}/api/openapi.json").json()["paths"]
    expect(page.locator("h2")).to_have_text([f"GET {route}" for route in routes])
    examples = [link.get_attribute("href") for link in page.get_by_role("link", name="Try it").all()]
    assert len(examples) >= 9
    assert {page.request.get(address).status for address in examples} == {200}
