"""Real servers on loopback, each a process of its own, and a real browser."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import combinations
from urllib.parse import urlencode

import pytest

import hinsearch
from tests.graphs import write_schema

MARKUP = "<img src=x onerror=\"document.title='taken'\"><b>Mallory</b>"
WIDOM = "Jennifer Widom"
FORMULA = "=1+1"


def missing(what):
    """.ci/run installs everything, so there a gap is a failure."""
    (pytest.fail if os.environ.get("HINSEARCH_REQUIRE_BROWSER") else pytest.skip)(f"{what} is not installed")


@contextmanager
def serving(store, *options):
    """The address of `hinsearch serve`. It must end quietly on Ctrl+C."""
    pytest.importorskip("fastapi")
    command = [sys.executable, "-m", "hinsearch", "serve", str(store), "--port", "0", *options]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an ignored Ctrl+C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield address
            server.send_signal(signal.SIGINT)
            errors = server.communicate(timeout=60)[1]
        finally:
            server.kill()
    assert (server.returncode, "Traceback" in errors) == (0, False), errors


@pytest.fixture(scope="package")
def site(sample):
    with serving(sample) as address:
        yield address


@pytest.fixture(scope="package")
def odd_store(tmp_path_factory):
    """Awkward names, an attribute, an isolated node, and an alignment of the authors with their mirror images."""
    folder = tmp_path_factory.mktemp("odd")
    names = [MARKUP, "Ada", FORMULA, *(f"Author {number}" for number in range(3, 40)), "Hermit"]
    writes = [(f"{author}", f"{(author * step + step) % 53}") for author in range(40) for step in (1, 2, 7)]
    writes += [("0", "joint"), ("1", "joint"), ("2", "joint")]
    relations = {
        "writes author paper": writes,
        "posts user note": writes,
        "same_as author user": [(f"{author}", f"{author}") for author in range(1, 40, 2)],
    }
    nodes = {
        "author": [("id", "name", "born"), *((place, name, 1950 + place) for place, name in enumerate(names))],
        "user": [("id", "name"), *((place, f"@{name}") for place, name in enumerate(names[:-1]))],
    }
    hinsearch.load(folder / "odd.hin", write_schema(folder, relations, nodes))
    with hinsearch.open(folder / "odd.hin") as graph:
        graph.align("same_as")
    return folder / "odd.hin"


@pytest.fixture(scope="package")
def odd_site(odd_store):
    with serving(odd_store, "--allow-host", "Lab.example") as address:
        yield address


@pytest.fixture(scope="package")
def browser():
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        missing("Playwright")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium")
    # The first search of a fresh install compiles its kernels.
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-sync"])


@pytest.fixture
def page(browser):
    """A page that must raise no error, break no policy and call no other host."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda call: call.url.startswith("http://127.0.0.1:") or faults.append(call.url))
        yield page
    assert not faults


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def firefox(tmp_path):
    """The system's own Firefox, which Playwright cannot drive."""
    try:
        from marionette_driver.marionette import Marionette
    except ImportError:
        missing("marionette-driver")
    program = shutil.which("firefox") or shutil.which("firefox-esr") or missing("Firefox")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    offline = {"network.dns.disabled": True, "network.captive-portal-service.enabled": False}
    log = str(tmp_path / "firefox.log")
    driver = Marionette(app="fxdesktop", bin=program, port=port, headless=True, prefs=offline, gecko_log=log)
    try:
        driver.start_session()
        driver.timeout.implicit = 60
        yield driver
    finally:
        driver.cleanup()


@pytest.fixture(scope="package")
def graph(sample):
    with hinsearch.open(sample) as graph:
        yield graph


def visit(page, site, **query):
    page.goto(f"{site}/?{urlencode(query, doseq=True)}")


def settled(page):
    """Wait until nothing is loading, and every control can be used."""
    page.locator("main *").first.wait_for(state="attached")
    page.locator(".placeholder, [aria-busy=true], fieldset:disabled").first.wait_for(state="detached", timeout=60_000)


@contextmanager
def held(page, route):
    """Keep the answers of one route back until the block ends."""
    waiting = []
    page.route(f"**/api/{route}?*", lambda call: call.continue_() if waiting is None else waiting.append(call))
    yield
    calls, waiting = waiting, None
    for call in calls:
        call.continue_()


def shown(page):
    return page.locator(".hit .name a")


def names(ranking):
    return [hit.name for hit in ranking]


def overlaps(page, selector):
    """The texts of the visible elements that cover each other."""
    boxes = page.locator(selector).evaluate_all(
        "all => all.filter(e => e.checkVisibility()).map(e => [e.textContent, e.getBoundingClientRect().toJSON()])"
    )
    assert len(boxes) > 1
    return [
        (first, second)
        for (first, a), (second, b) in combinations(boxes, 2)
        if min(a["right"] - b["left"], b["right"] - a["left"], a["bottom"] - b["top"], b["bottom"] - a["top"]) > 0.5
    ]
