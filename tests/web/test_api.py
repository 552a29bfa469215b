"""The HTTP API of a real server, against the command line."""

import csv
import json
import os
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hinsearch import Graph
from tests.graphs import ROOT
from tests.web.conftest import FORMULA, MARKUP, serving

httpx = pytest.importorskip("httpx")
answers = pytest.importorskip("hinsearch.web.answers")

WIDOM, ULLMAN, MOLINA = "Jennifer Widom", "Jeffrey D. Ullman", "Hector Garcia-Molina"


def get(site, route, headers=None, **parameters):
    return httpx.get(f"{site}/{route}", params=parameters, headers=headers, timeout=120, trust_env=False)


@pytest.mark.parametrize(
    ("route", "parameters", "arguments", "shape"),
    [
        ("info", {}, [], "Info"),
        ("find", {"text": "widm", "k": 3}, ["widm", "-k", 3], "Matches"),
        ("show", {"node": WIDOM, "k": 2}, [WIDOM, "-k", 2], "Profile"),
        ("paths", {"from_type": "author", "to_type": "venue"}, ["author", "venue"], "Paths"),
        ("similar", {"node": WIDOM}, [WIDOM], "Ranking"),
        (
            "similar",
            {"node": WIDOM, "path": ["APA", "APVPA"], "weight": [1, 3], "measure": "hetesim", "exclude": ULLMAN},
            [WIDOM, "--path=APA", "--path=APVPA", "--weight=1", "--weight=3", "--measure=hetesim", "--exclude", ULLMAN],
            "Ranking",
        ),
        (
            "similar",
            {"node": WIDOM, "like": ULLMAN, "unlike": MOLINA, "where": "name~an", "why": True},
            [WIDOM, "--like", ULLMAN, "--unlike", MOLINA, "--where", "name~an", "--why"],
            "Ranking",
        ),
        ("similar", {"node": WIDOM, "measure": "ppr", "to": "V"}, [WIDOM, "--measure=ppr", "--to=V"], "Ranking"),
        ("explain", {"a": WIDOM, "b": MOLINA, "k": 2}, [WIDOM, MOLINA, "-k", 2], "Explanation"),
    ],
)
def test_answers_are_the_command_lines_and_fit_their_description(
    site, sample, cli, route, parameters, arguments, shape
):
    answer = get(site, f"api/{route}", **parameters).json()
    assert answer == json.loads(cli(route, sample, *arguments, "--json").stdout)
    assert answers.answer_of(getattr(Graph, route)).model_validate(answer).model_dump() == answer
    described = get(site, "api/openapi.json").json()["paths"][f"/api/{route}"]["get"]
    assert described["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].endswith(f"/{shape}")
    assert set(parameters) <= {parameter["name"] for parameter in described.get("parameters", [])}


def test_lookup_is_the_command_lines(odd_site, odd_store, cli):
    answer = get(odd_site, "api/lookup", node="author:0").json()
    assert answer == json.loads(cli("lookup", odd_store, "author:0", "--json").stdout)
    assert answers.answer_of(Graph.lookup).model_validate(answer).results[0].name == f"@{MARKUP}"


def test_csv_holds_the_results_and_no_formula(odd_site):
    response = get(odd_site, "api/similar", node="Ada", path="APA", k=50, format="csv")
    names = [row["name"] for row in csv.DictReader(response.text.splitlines())]
    assert response.headers["content-disposition"] == 'attachment; filename="similar.csv"'
    assert {MARKUP, f"'{FORMULA}"} <= set(names)


@pytest.mark.parametrize(
    ("route", "parameters", "status", "cause"),
    [
        ("similar", {}, 400, "There is no query"),
        ("similar", {"node": "Jenifer Widom"}, 400, WIDOM),
        ("similar", {"node": WIDOM, "paht": "APA"}, 422, "Unknown parameter 'paht'"),
        ("similar", {"node": WIDOM, "path": "AXA"}, 400, "No type has the letter 'X'"),
        ("similar", {"node": WIDOM, "path": "APA", "weight": [1, 2]}, 400, "one weight for each path"),
        ("similar", {"node": WIDOM, "path": "APA", "weight": "nan"}, 400, "weights"),
        ("similar", {"node": WIDOM, "measure": "cosine"}, 400, "Unknown measure"),
        ("similar", {"node": WIDOM, "measure": "isorank"}, 422, "is an aligner"),
        ("similar", {"node": WIDOM, "k": 0}, 422, "k:"),
        ("similar", {"node": WIDOM, "k": 1001}, 422, "1000"),
        ("similar", {"node": "x" * 1001}, 422, "1000 characters"),
        ("similar", {"node": WIDOM, "path": "AP" * 5 + "A"}, 422, "up to 8 steps"),
        ("similar", {"node": WIDOM, "path": ["APA"] * 13}, 422, "at most 12"),
        ("similar", {"node": WIDOM, "like": [ULLMAN] * 21}, 422, "at most 20"),
        ("similar", {"node": WIDOM, "tolerance": 1e-9}, 422, "0.001"),
        ("similar", {"node": WIDOM, "where": ",".join(f"id!={n}" for n in range(7))}, 422, "6 conditions"),
        ("similar", {"node": WIDOM, "path": [f"AP[id!={n}]A" for n in range(7)]}, 422, "6 conditions"),
        ("similar", {"node": WIDOM, "why": True, "k": 21}, 422, "up to 20 results"),
        ("similar", {"node": WIDOM, "like": ULLMAN, "predictor": "model.json"}, 422, "'ranks' or 'paper'"),
        ("explain", {"a": WIDOM, "b": ULLMAN, "max_steps": 9}, 422, "max_steps"),
        ("explain", {"a": WIDOM, "b": ULLMAN, "measure": "simrank"}, 422, "Give a path"),
        ("paths", {"from_type": "A", "to_type": "A", "max_steps": 16}, 422, "max_steps"),
        ("find", {"text": " "}, 400, "Give some text"),
        ("lookup", {"node": WIDOM}, 400, "no alignment"),
        ("join", {}, 404, "api.html"),
    ],
)
def test_a_bad_request_gets_its_cause(site, route, parameters, status, cause):
    response = get(site, f"api/{route}", **parameters)
    assert (response.status_code, cause in response.json()["error"]) == (status, True), response.text


def test_a_request_past_the_budget_is_refused_before_its_conditions_reach_the_cache(sample):
    cache = Path(os.environ["HINSEARCH_CACHE"])
    with serving(sample, "--memory", "1MB") as site:
        assert get(site, "api/similar", node=WIDOM, path="APA").status_code == 200
        first = get(site, "api/similar", node=WIDOM, path="AP[name~a]TPA")
        entries = set(cache.rglob("*.hincache"))
        second = get(site, "api/similar", node=WIDOM, path="AP[name~b]TPA")
    assert [response.status_code for response in (first, second)] == [422, 422]
    assert "may take 1.0 MB" in second.json()["error"]
    assert set(cache.rglob("*.hincache")) == entries


def test_it_is_read_only(site):
    assert httpx.post(f"{site}/api/similar", trust_env=False).status_code == 405


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("lab.example:80", 200), ("other.example", 400), ("localhost.other.example", 400)],
)
def test_only_its_own_host_names_are_answered(odd_site, host, status):
    assert [get(odd_site, route, {"Host": host}).status_code for route in ("", "api/info")] == [status, status]


@pytest.mark.parametrize("relation", ["cross-site", "same-site"])
def test_another_site_may_link_to_the_page_but_not_call_the_api(site, relation):
    headers = {"Sec-Fetch-Site": relation}
    page = get(site, "", headers)
    assert (page.status_code, get(site, "api/info", headers).status_code) == (200, 403)
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_sixteen_clients_on_a_cold_server_get_the_answers_of_one(sample, site, tmp_path, monkeypatch):
    requests = [
        *(("similar", {"node": node, "path": path}) for node in (WIDOM, ULLMAN) for path in ("APA", "APVPA", "APTPA")),
        ("similar", {"node": MOLINA, "like": WIDOM}),
        ("similar", {"node": MOLINA, "to": "venue", "measure": "pcrw"}),
        ("explain", {"a": WIDOM, "b": MOLINA}),
        ("find", {"text": "garcia mol"}),
    ]

    def ask_all(address, first):
        places = [(first + step) % len(requests) for step in range(len(requests))]
        with httpx.Client(base_url=f"{address}/api", timeout=120, trust_env=False) as client:
            return {n: client.get(requests[n][0], params=requests[n][1]).raise_for_status().json() for n in places}

    alone = ask_all(site, 0)
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path))
    with serving(sample) as cold, ThreadPoolExecutor(16) as clients:
        assert list(clients.map(ask_all, [cold] * 16, range(16))) == [alone] * 16


def test_a_busy_port_or_a_missing_store_is_one_message(sample, cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", sample, "--port", taken.getsockname()[1], code=1).stderr
    assert "absent.hin" in cli("serve", tmp_path / "absent.hin", code=1).stderr


def test_a_missing_extra_gives_its_install_command(sample, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "[serve]" in cli("serve", sample, code=1).stderr


def test_the_manuals_requests_are_answered(site):
    routes = re.findall(r"curl 'http://127.0.0.1:8000/(.*)'", (ROOT / "docs/serving.md").read_text("utf-8"))
    assert [httpx.get(f"{site}/{route}", timeout=120).status_code for route in routes] == [200, 200]
