"""Signing in, sessions, tokens and allowed host names."""

import io
import re
import uuid
from urllib.parse import urlsplit

import pytest

from service.app import create_app
from service.server import build_host_check
from tests.service.helpers import extract_csrf_token

PASSWORD = "a long enough phrase"
NEW_PASSWORD = PASSWORD * 2


@pytest.fixture
def client(anonymous):
    return anonymous


@pytest.fixture
def password_user(app, chopboard, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD + "\r\n"))
    assert chopboard("users", "add", "Curator", "--password-stdin").status == 0


def submit_password(client, name="curator", password=PASSWORD, url="/sign-in"):
    csrf_token = extract_csrf_token(client.get(url))
    return client.post(url, data={"name": name, "password": password, "csrf_token": csrf_token})


def post_form(client, url, **fields):
    return client.post(url, data={"csrf_token": extract_csrf_token(client.get("/account")), **fields})


def post_verdict(client, headers=None):
    return client.post("/api/v1/chains/19hc_A/verdicts", json={"decision": "fragment"}, headers=headers)


def is_signed_in(client, headers=None):
    return client.get("/api/v1/account", headers=headers).status_code == 200


def test_writes_and_sql_require_authentication(app, client):
    path_values = {"chain_id": "19hc_A", "query_id": 1, "token_id": 1, "submission_id": uuid.uuid4()}
    write_routes = [
        (rule.build({name: path_values[name] for name in rule.arguments})[1], method)
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"GET", "HEAD", "OPTIONS"}
        if rule.rule != "/sign-in"
    ]
    assert len(write_routes) >= 15
    for path, method in write_routes:
        for headers in ({}, {"Authorization": "Bearer chop_unknown"}):
            response = client.open(path, method=method, headers=headers)
            if path.startswith("/api/"):
                assert response.status_code == 401, path
            else:
                assert response.location == "/sign-in", path
    for path in ("/sql", "/upload", "/account"):
        assert client.get(path).location == f"/sign-in?next={path}"
    assert client.get("/api/v1/sql/queries").headers["WWW-Authenticate"].lower().startswith("bearer")


def test_session_requires_a_csrf_token_and_sign_out_revokes_it(app, client, password_user):
    assert client.post("/sign-in", data={"name": "curator", "password": PASSWORD}).status_code == 400
    cookie_attributes = submit_password(client).headers["Set-Cookie"].split("; ")
    assert "HttpOnly" in cookie_attributes
    assert "SameSite=Lax" in cookie_attributes
    assert post_verdict(client).status_code == 400
    assert post_verdict(client, {"Authorization": "Bearer x"}).status_code == 401
    assert post_verdict(client, {"X-CSRFToken": extract_csrf_token(client.get("/"))}).status_code == 201

    cookie_name = app.config["SESSION_COOKIE_NAME"]
    client_with_copied_cookie = app.test_client()
    client_with_copied_cookie.set_cookie(cookie_name, client.get_cookie(cookie_name).value)
    assert is_signed_in(client_with_copied_cookie)
    post_form(client, "/sign-out")
    assert not is_signed_in(client)
    assert not is_signed_in(client_with_copied_cookie)


def test_sign_in_redirects_only_to_local_paths(app, password_user):
    assert submit_password(app.test_client(), url="/sign-in?next=/sql?q=1").location == "/sql?q=1"
    for next_url in ("//a.example", "/\\a.example", "/%09/a", "http://a"):
        assert submit_password(app.test_client(), url=f"/sign-in?next={next_url}").location == "/disagreements", (
            next_url
        )


def test_failed_sign_ins_are_rate_limited(client, password_user):
    assert [submit_password(client, " CURATOR", "wrong").status_code for _ in range(11)] == [403] * 10 + [429]
    assert submit_password(client).status_code == 429
    assert submit_password(client, "demo", "").status_code == 403
    assert submit_password(client, "nobody", "").status_code == 403


def test_sign_in_link_is_single_use_and_expires(app, chopboard, demo_database):
    link_path = urlsplit(chopboard("users", "link", "demo").out.strip()).path
    first_client = app.test_client()
    second_client = app.test_client()
    second_client.head(link_path)
    assert first_client.get(link_path).status_code == 303
    assert second_client.get(link_path).status_code == 403
    assert is_signed_in(first_client)
    assert not is_signed_in(second_client)

    link = chopboard("users", "link", "demo", "--public-url", "HTTPS://Domains.example/").out.strip()
    assert link.startswith("https://domains.example/sign-in/")
    assert not is_signed_in(second_client, {"Authorization": f"Bearer {link.rpartition('/')[2]}"})
    demo_database("UPDATE credential SET expires_at = now()")
    assert second_client.get(urlsplit(link).path).status_code == 403
    assert not is_signed_in(first_client)


def test_password_change_requires_the_old_password_and_ends_other_sessions(app, client, password_user):
    other_client = app.test_client()
    submit_password(client)
    submit_password(other_client)
    assert post_form(client, "/account/password", password="wrong", new_password=NEW_PASSWORD).status_code == 403
    assert post_form(client, "/account/password", password=PASSWORD, new_password="short").status_code == 422
    assert post_form(client, "/account/password", password=PASSWORD, new_password=NEW_PASSWORD).status_code == 303
    assert is_signed_in(client)
    assert not is_signed_in(other_client)
    assert submit_password(other_client).status_code == 403
    assert submit_password(other_client, password=NEW_PASSWORD).status_code == 303


def test_token_is_shown_once_stored_as_a_digest_and_revocable(app, client, password_user, demo_database):
    submit_password(client)
    token = re.search(r"chop_[\w-]+", post_form(client, "/account/tokens", label="script").text)[0]
    token_client = app.test_client()
    headers = {"Authorization": f"Bearer {token}"}
    (token_record,) = token_client.get("/api/v1/account", headers=headers).json["tokens"]
    assert token not in client.get("/account").text
    assert token not in str(demo_database("TABLE credential"))
    assert PASSWORD not in str(demo_database("TABLE account"))
    assert token_client.post("/account/tokens", headers=headers).status_code == 403
    post_form(client, f"/account/tokens/{token_record['token_id']}/revoke")
    assert not is_signed_in(token_client, headers)


def test_removed_user_loses_access_and_keeps_verdicts(curator, chopboard, demo_database):
    post_verdict(curator)
    assert "already" in chopboard("users", "add", "FIRST").err
    assert chopboard("users", "remove", "first").status == 0
    assert not is_signed_in(curator)
    assert demo_database("SELECT curator FROM verdicts") == [("first",)]
    assert [row["is_active"] for row in chopboard("users", "list").rows] == ["True", "False"]
    assert "has been removed" in chopboard("users", "token", "first").err
    assert "/sign-in/" in chopboard("users", "reset", "first").out
    assert not is_signed_in(curator)
    assert chopboard("users", "add", "<b>").status == 1
    assert chopboard("users", "link", "nobody").status == 1


def test_cookies_are_secure_behind_https(demo_database):
    client = create_app(demo_database.engine, is_https=True).test_client()
    assert "Secure" in client.get("/sign-in").headers["Set-Cookie"]


def test_only_local_host_names_are_allowed_by_default(curator):
    for host in ("other.example", "localhost.example:80", "a b"):
        assert curator.get("/disagreements", headers={"Host": host}).status_code == 400, host
    for host in ("[::1]:8000", "LOCALHOST:1"):
        assert curator.get("/disagreements", headers={"Host": host}).status_code == 200, host


@pytest.mark.parametrize(
    ("host", "is_loopback", "public_url", "expected_extra_names"),
    [
        ("0.0.0.0", False, "https://domains.example:8443", ["machine.example", "192.0.2.1", "[2001:db8::1]"]),
        ("127.0.0.1", True, "https://domains.example", []),
    ],
)
def test_allowed_host_names_depend_on_the_listening_address(
    monkeypatch, host, is_loopback, public_url, expected_extra_names
):
    monkeypatch.setattr("socket.getfqdn", lambda: "Machine.example")
    names = ["localhost", "domains.example", "machine.example", "192.0.2.1", "[2001:db8::1]", "other.example"]
    is_allowed_host = build_host_check(host, is_loopback, public_url)
    assert list(filter(is_allowed_host, names)) == ["localhost", "domains.example", *expected_extra_names]
