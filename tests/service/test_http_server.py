"""The limits that only the real HTTP server applies."""

import http.client
import json
import socket
import threading
import time
from contextlib import ExitStack, closing

import pytest
import requests
from flask import Flask, request
from waitress import buffers, wasyncore

from pipeline.errors import ChopboardError
from service import http_channel
from service.proxy import get_trusted_networks, trust_proxies
from service.server import create_http_server
from tests.helpers import read_example_text
from tests.polling import wait_until

MEBIBYTE = 1 << 20
READER_SESSIONS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND usename ~ '_reader_'"


@pytest.fixture
def port(app):
    listener = socket.create_server(("127.0.0.1", 0))
    socket_map = {}
    server = create_http_server(app, sockets=[listener], map=socket_map, threads=8, asyncore_loop_timeout=0.05)
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    yield listener.getsockname()[1]
    server.trigger.pull_trigger(lambda: wasyncore.close_all(socket_map))
    thread.join(30)
    server.task_dispatcher.shutdown()


@pytest.fixture
def authorization(curator):
    return {"Authorization": curator.environ_base["HTTP_AUTHORIZATION"]}


@pytest.fixture
def start_post(port):
    """Returns a function that sends a request's headers and `body`, and leaves the connection open."""
    with ExitStack() as cleanup:

        def send_request(path, headers, body=b""):
            client = cleanup.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)))
            client.request("POST", path, body, headers)
            return client

        yield send_request


def test_oversized_bodies_are_refused_without_being_stored(port, start_post, authorization, monkeypatch):
    monkeypatch.delattr(buffers, "TempfileBasedBuffer")  # so that spooling to disk fails the request
    for path, credentials, size, expected_status in [
        ("/api/v1/uploads", {}, 150 * MEBIBYTE, 413),
        ("/api/v1/uploads", authorization, 100 * MEBIBYTE + 1, 413),
        ("/api/v1/uploads", {}, 2 * MEBIBYTE, 401),
        ("/api/v1/uploads", {"Authorization": "Bearer chop_unknown"}, 2 * MEBIBYTE, 401),
        ("/api/v1/sql", authorization, MEBIBYTE + 1, 413),
    ]:
        response = start_post(path, {"Content-Length": size, **credentials}).getresponse()
        assert json.load(response)["code"] == expected_status

    # These clients read the response only after sending the whole body.
    assert start_post("/api/v1/sql", authorization, bytes(20 * MEBIBYTE)).getresponse().status == 413
    assert start_post("/api/v1/sql", authorization, [bytes(MEBIBYTE)] * 20).getresponse().status == 413
    assert start_post("/api/v1/uploads", {}, [bytes(MEBIBYTE)] * 20).getresponse().status == 401
    client = start_post("/api/v1/sql", {"Content-Length": 2 * MEBIBYTE, "Expect": "100-continue"})
    assert client.sock.recv(12) == b"HTTP/1.1 413"


def test_large_uploads_are_accepted_up_to_a_limit_for_each_user(port, start_post, authorization):
    content = "REMARK 999".ljust(79, ".").join(["", *["\n"] * 20_000]) + read_example_text("1pdo")
    upload = requests.Request("POST", "http://localhost", files={"file": ("model.pdb", content)}).prepare()
    headers = {"Content-Type": upload.headers["Content-Type"], **authorization}
    assert len(upload.body) > MEBIBYTE
    assert start_post("/api/v1/uploads", headers, [upload.body]).getresponse().status == 202  # chunked

    headers |= {"Content-Length": len(upload.body), "Expect": "100-continue"}
    clients = [start_post("/api/v1/uploads", headers) for _ in range(http_channel.MAX_UPLOADS_PER_USER)]
    for client in clients:
        assert client.sock.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    assert start_post("/api/v1/uploads", headers).getresponse().status == 429
    clients[0].send(upload.body)
    assert clients[0].getresponse().status == 202


def test_a_disconnect_cancels_a_query_and_a_stall_ends_a_download(
    start_post, authorization, demo_database, monkeypatch
):
    def start_query(path, query):
        client = start_post(path, {"Content-Type": "application/json", **authorization}, json.dumps({"sql": query}))
        wait_until(lambda: demo_database(READER_SESSIONS))
        return client

    monkeypatch.setenv("CHOPBOARD_SQL_SECONDS", "600")
    client = start_query("/api/v1/sql", "SELECT pg_sleep(120)")
    time.sleep(0.3)  # until the statement has started
    client.close()
    wait_until(lambda: not demo_database(READER_SESSIONS))

    monkeypatch.setattr(http_channel, "STALL_TIMEOUT_SECONDS", 0.5)
    client = start_query("/api/v1/sql/csv", "SELECT repeat('x', 5000), generate_series(1, 1000000)")
    wait_until(lambda: not demo_database(READER_SESSIONS))
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        client.getresponse().read()

    # A query that is slower than the stall timeout is not a stall.
    assert start_query("/api/v1/sql", "SELECT pg_sleep(1)").getresponse().status == 200


def test_idle_connections_are_evicted_at_the_connection_limit(port, monkeypatch):
    monkeypatch.setattr(http_channel, "MAX_CONNECTIONS", 3)
    with ExitStack() as cleanup:
        idle_sockets = [cleanup.enter_context(socket.create_connection(("127.0.0.1", port), 60)) for _ in range(3)]
        assert requests.get(f"http://127.0.0.1:{port}/healthz", timeout=60).status_code == 200
        assert idle_sockets[0].recv(1) == b""


@pytest.mark.parametrize(
    ("setting", "public_url", "peer", "is_trusted"),
    [
        ("", "https://example.org", "127.0.0.1", True),
        ("", "https://example.org", "::1", True),
        ("", "https://example.org", "192.0.2.7", False),
        ("", None, "127.0.0.1", False),
        ("192.0.2.0/24, 2001:db8::1", None, "192.0.2.7", True),
        ("192.0.2.7", "https://example.org", "127.0.0.1", False),
    ],
)
def test_only_a_trusted_proxy_supplies_the_client_address(setting, public_url, peer, is_trusted, monkeypatch):
    monkeypatch.setenv("CHOPBOARD_TRUSTED_PROXY", setting)
    app = Flask(__name__)
    app.get("/")(lambda: request.remote_addr)
    app.wsgi_app = trust_proxies(app.wsgi_app, get_trusted_networks(None, public_url, "127.0.0.2"))
    headers = {"X-Forwarded-For": "203.0.113.9, 198.51.100.1"}
    response = app.test_client().get("/", headers=headers, environ_base={"REMOTE_ADDR": peer})
    assert response.text == ("198.51.100.1" if is_trusted else peer)


def test_a_trusted_proxy_must_be_an_address():
    with pytest.raises(ChopboardError, match=r"CHOPBOARD_TRUSTED_PROXY.*proxy\.example\.org"):
        get_trusted_networks("proxy.example.org", None, "127.0.0.1")
