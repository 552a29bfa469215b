"""The server drops work that nobody waits for, and keeps to its memory."""

import socket
import threading
import time
from functools import wraps

import pytest

import hinsearch

uvicorn = pytest.importorskip("uvicorn")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_request_whose_client_left_while_it_waited_never_runs(sample):
    from hinsearch.web.app import create_app
    from hinsearch.web.routes import SEARCHES_AT_ONCE

    started = []
    proceed = threading.Event()

    def request(k):
        client = socket.create_connection(listener.getsockname())
        client.sendall(
            f"GET /api/similar?node=Jennifer+Widom&path=APA&k={k} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        )
        return client

    with hinsearch.open(sample, one_shot=True) as graph, socket.create_server(("127.0.0.1", 0)) as listener:
        similar = graph.similar

        @wraps(similar)
        def held_up(**options):
            started.append(options["k"])
            proceed.wait(60)
            return similar(**options)

        graph.similar = held_up
        server = uvicorn.Server(uvicorn.Config(create_app(graph), log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            staying = [request(1) for _ in range(SEARCHES_AT_ONCE)]
            wait_until(lambda: len(started) == SEARCHES_AT_ONCE)
            leaving = [request(2) for _ in range(8)]
            wait_until(lambda: len(server.server_state.tasks) == SEARCHES_AT_ONCE + 8)
            for client in leaving:
                client.close()
            wait_until(lambda: len(server.server_state.connections) == SEARCHES_AT_ONCE)
            staying.append(request(3))
            proceed.set()
            for client in staying:
                with client:
                    assert client.recv(12) == b"HTTP/1.1 200"
        finally:
            proceed.set()
            server.should_exit = True
            thread.join()
    assert started == [1] * SEARCHES_AT_ONCE + [3]


def test_queries_with_ever_new_conditions_hold_no_more_than_the_budget(build, tmp_path, monkeypatch):
    import psutil

    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path / "cache"))
    papers = [("id", "year"), *((paper, paper) for paper in range(3000))]
    edges = [(author, paper) for author in range(60) for paper in range(3000)]
    graph = build({"writes author paper": edges}, {"paper": papers}, memory="24MB", one_shot=True)
    for year in range(16):
        assert graph.similar("author:0", f"AP[year>{year}]A")
    held = sum(each.size for each in psutil.Process().memory_maps() if each.path.startswith(str(tmp_path)))
    assert 0 < held < 24 * 2**20 < hinsearch.cache(tmp_path / "graph.hin")[0].bytes / 2
