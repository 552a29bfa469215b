"""The explorer under impatient hands and slow answers: nothing is lost, and no choice is a dead end."""

import re

from tests.web.conftest import WIDOM, held, names, settled, shown, visit

SUCIU = "Dan Suciu"


def options(menu):
    return menu.locator("option").evaluate_all("all => all.map(option => option.value)")


def test_a_double_click_marks_one_example_and_nothing_is_live_meanwhile(page, site, expect):
    visit(page, site, node=WIDOM)
    settled(page)
    page.get_by_title("More like this").first.dblclick(delay=200)
    expect(page.locator(".examples .chip")).to_have_count(1)
    settled(page)
    assert page.url.count("like=") == 1
    with held(page, "similar"):
        page.get_by_title("Less like this").first.click()
        expect(page.get_by_label("Related by")).to_be_disabled()
        expect(page.get_by_title("More like this").first).to_be_disabled()
    expect(page.get_by_label("Related by")).to_be_enabled()


def test_a_fixed_path_leaves_the_examples_out_and_another_type_keeps_them(page, site, graph, expect):
    visit(page, site, node=WIDOM, unlike=SUCIU)
    page.get_by_label("Related by").select_option("APA")
    expect(shown(page)).to_have_text(names(graph.similar(WIDOM, "APA", exclude=SUCIU)))
    page.get_by_label("Results of type").select_option("venue")
    expect(shown(page)).to_have_text(names(graph.similar(WIDOM, to="venue")))
    expect(page.locator(".examples")).to_contain_text(re.compile(f"{SUCIU}.*set aside"))
    page.get_by_label("Results of type").select_option("author")
    expect(shown(page)).to_have_text(names(graph.similar(WIDOM, unlike=SUCIU)))


def test_every_path_and_measure_on_offer_works(page, site):
    for to in ("author", "venue"):
        offered = page.request.get(
            f"{site}/api/choices", params={"from_type": "author", "node": WIDOM, "to": to}
        ).json()
        pairs = [{"path": path["path"], "measure": name} for path in offered["paths"] for name in path["measures"]]
        for choice in [*pairs, *({"measure": name} for name in offered["measures"])]:
            answer = page.request.get(f"{site}/api/similar", params={"node": WIDOM, "to": to, **choice}, timeout=90_000)
            assert answer.ok, (choice, answer.text())
    visit(page, site, node=WIDOM, to="venue")
    settled(page)
    assert options(page.get_by_label("Related by")) == ["", *(path["path"] for path in offered["paths"])]
    assert options(page.get_by_label("Measure")) == ["", *offered["measures"]]
    assert "pathsim" not in offered["measures"]


def test_no_path_is_offered_that_leads_nowhere(build):
    relations = {"writes author paper": "a-p b-p", "reviews author paper": "b-q", "appears paper venue": "p-v q-v"}
    graph = build(relations)
    assert {path.steps[0].relation for path in graph.choices("author", node="a")} == {"*", "writes"}
    assert "VPV" not in [path.path for path in graph.choices("venue")]
    assert "PVP" in [path.path for path in graph.choices("paper")]


def test_a_measure_that_stops_working_gives_way_and_small_scores_differ(page, site, graph, expect):
    visit(page, site, node=WIDOM, measure="ppr")
    expect(shown(page)).to_have_count(10)
    assert len(set(page.locator(".hit .score").all_inner_texts())) > 5
    liked = graph.similar(WIDOM, measure="ppr")[0]
    page.get_by_title("More like this").first.click()
    expect(shown(page)).to_have_text(names(graph.similar(WIDOM, like=liked)))
    settled(page)
    assert not {"ppr", "simrank"} & set(options(page.get_by_label("Measure")))


def test_no_more_examples_are_offered_than_can_be_used(page, site, graph, expect):
    visit(page, site, node=WIDOM, unlike=[f"author:{hit.id}" for hit in graph.similar(WIDOM, k=20)])
    expect(page.get_by_title("More like this").first).to_be_enabled()
    expect(page.get_by_title("Less like this").first).to_be_disabled()
    expect(page.locator(".examples")).to_contain_text("Remove one to mark another")


def test_typing_a_filter_is_not_disturbed_and_a_bad_one_goes_alone(page, site, graph, expect):
    visit(page, site, node=WIDOM, to="paper", path="APAP")
    settled(page)
    box = page.get_by_label("Only where")
    with held(page, "similar"):
        box.press_sequentially("year > 200")
        page.keyboard.press("Enter")
        page.keyboard.type("0")
    settled(page)
    page.keyboard.type(", year < 2003")
    expect(box).to_have_value("year > 2000, year < 2003")
    assert page.url.endswith("where=year+%3E+200")
    page.keyboard.press("Enter")
    expect(shown(page)).to_have_text(names(graph.similar(WIDOM, "APAP", where="year > 2000, year < 2003")))
    box.fill("year = 200O")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("number")
    page.get_by_role("button", name="Remove the filter").click()
    expect(shown(page)).to_have_text(names(graph.similar(WIDOM, "APAP")))
    expect(box).to_have_value("")


def test_each_side_of_a_comparison_has_its_own_filter_and_type(page, site, graph, expect):
    visit(page, site, node=WIDOM, to="paper", path="APAP", where="year<1998")
    settled(page)
    page.get_by_role("button", name="Compare two rankings").click()
    expect(shown(page)).to_have_count(20)
    page.get_by_label("Only where").last.fill("year>=1998")
    page.keyboard.press("Enter")
    early = names(graph.similar(WIDOM, "APAP", where="year<1998"))
    expect(shown(page)).to_have_text(early + names(graph.similar(WIDOM, to="paper", where="year>=1998")))
    page.get_by_label("Results of type").last.select_option("venue")
    expect(shown(page)).to_have_text(early + names(graph.similar(WIDOM, to="venue")))


def test_the_builder_asks_which_relation_amends_a_path_and_closes_on_back(page, odd_site, expect):
    visit(page, odd_site, node="Ada")
    settled(page)
    paths = options(page.get_by_label("Related by"))
    assert paths[1] == "APA"
    assert not any(re.search(r"(matches|same_as)-> user <-(matches|same_as)", path) for path in paths)
    page.get_by_label("Related by").select_option("APA")
    page.get_by_role("button", name="Change this path").click()
    page.get_by_role("button", name="Go back to stop 3").click()
    page.locator(".schema [data-type=user]").click()
    expect(page.locator(".next button")).to_have_text([re.compile("same as"), re.compile(r"matches \(guessed\)")])
    page.locator(".next button").first.click()
    page.get_by_role("button", name="Use this path").click()
    expect(page.locator(".weights code")).to_have_text(["author-paper-author -same_as-> user"])
    page.get_by_role("button", name="Change this path").click()
    page.get_by_label("The path, which").fill("AXA")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("No type has the letter")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_enter_opens_the_highlighted_suggestion_and_escape_is_no_dead_end(page, site, graph, expect):
    visit(page, site)
    box = page.get_by_label("Search by name")
    box.fill("widom")
    expect(page.get_by_role("option").first).to_contain_text(WIDOM)
    box.press("Escape")
    expect(page.get_by_role("option")).to_have_count(0)
    box.press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_contain_text(WIDOM)
    box.fill("jeffrey")
    expect(page.get_by_role("option").nth(1)).to_contain_text("Jeffrey")
    with held(page, "find"):
        box.press_sequentially(" u")
        expect(page.get_by_role("option", selected=True)).to_have_count(0)
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            box.press(key)
        expect(page.locator("h1")).to_have_text(graph.find("jeffrey")[1].name)


def test_back_returns_to_the_same_place_and_focus_stays_in_view(page, site, expect):
    visit(page, site, node=WIDOM, k=40)
    settled(page)
    row = shown(page).nth(30)
    row.scroll_into_view_if_needed()
    row.hover()
    before = row.bounding_box()
    row.click()
    expect(shown(page)).to_have_count(10)
    page.go_back()
    expect(row).to_be_in_viewport()
    assert row.bounding_box() == before
    row.focus()
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate("document.activeElement.getBoundingClientRect().top") >= 62


def test_a_failed_why_can_be_tried_again(page, site, expect):
    page.route("**/api/explain?*", lambda call: call.abort(), times=1)
    visit(page, site, node=WIDOM, why=SUCIU)
    page.get_by_role("dialog").get_by_role("button", name="Try again").click()
    expect(page.locator(".plain-reason")).to_be_visible()
