"""The SQL console's API."""

import pytest

from pipeline.errors import LimitError
from service.limits import QUERIES


def post_query(client, sql):
    return client.post("/api/v1/sql", json={"sql": sql})


def test_every_example_query_returns_rows(curator):
    for example in curator.get("/api/v1/sql/schema").json["examples"]:
        assert post_query(curator, example["sql"]).json["rows"], example["name"]


def test_json_result_is_truncated_and_csv_is_complete(curator):
    assert not post_query(curator, "SELECT generate_series(1, 1000)").json["is_cut"]
    result = post_query(curator, "SELECT generate_series(1, 1000000000000) AS n, NULL AS nothing").json
    assert result["columns"] == ["n", "nothing"]
    assert result["rows"][-1] == ["1000", None]
    assert result["is_cut"] is True
    for _ in range(QUERIES.max_total + 1):  # so a leaked slot would cause status 429
        with curator.post(
            "/api/v1/sql/csv", json={"sql": "SELECT generate_series(1, 3000) AS n, 'a,b' AS t"}
        ) as download:
            assert download.is_streamed
            assert download.text.splitlines()[::3000] == ["n,t", '3000,"a,b"']


def test_csv_stream_is_aborted_past_the_row_limit(curator, monkeypatch):
    monkeypatch.setenv("CHOPBOARD_SQL_ROWS", "2000")
    with (
        curator.post("/api/v1/sql/csv", json={"sql": "SELECT generate_series(1, 3000)"}) as download,
        pytest.raises(LimitError),
    ):
        download.get_data()


@pytest.mark.parametrize("url", ["/api/v1/sql", "/api/v1/sql/csv"])
def test_postgresql_error_message_is_returned(curator, url):
    response = curator.post(url, json={"sql": "TABLE account"})
    assert response.status_code == 422
    assert response.json["message"] == "permission denied for table account"


def test_console_is_disabled_if_the_reader_role_has_excess_privileges(curator, demo_database, monkeypatch):
    monkeypatch.setenv("CHOPBOARD_READER_URL", demo_database.url)
    assert post_query(curator, "SELECT 1").status_code == 503
    assert "SQL is off, because the role chopboard has too many rights" in curator.get("/sql").text


def test_saved_queries_are_private_to_their_owner(curator, add_curator):
    for sql in ("SELECT 1", "SELECT 2"):
        saved_query = curator.post("/api/v1/sql/queries", json={"name": "mine", "sql": sql}).json
    url = f"/api/v1/sql/queries/{saved_query['query_id']}"
    other_user = add_curator("other")
    assert other_user.get("/api/v1/sql/queries").json["items"] == []
    assert other_user.delete(url).status_code == 404
    assert [item["sql"] for item in curator.get("/api/v1/sql/queries").json["items"]] == ["SELECT 2"]
    assert curator.delete(url).status_code == 204
    assert curator.delete(url).status_code == 404


def test_oversized_results_are_refused_before_they_are_received(curator, chopboard):
    queries = [
        "SELECT repeat(repeat('x', 1000000), 40)",
        "SELECT repeat('x', 100000) FROM generate_series(1, 400)",
        "SELECT repeat(repeat('x', 1000000), 40)::integer",  # the error message quotes the value
    ]
    for url in ("/api/v1/sql", "/api/v1/sql/csv"):
        for query in queries:
            response = curator.post(url, json={"sql": query})
            assert response.status_code == 422
            assert "the limit is 16 MiB" in response.json["message"]
    assert len(post_query(curator, "SELECT repeat('x', 100000)::integer").json["message"]) == 2000
    assert len(chopboard("sql", "SELECT repeat(repeat('x', 1000000), 20) AS v").out) == 20_000_003
    with curator.post(
        "/api/v1/sql/csv", json={"sql": "SELECT repeat('x', 9999) v FROM generate_series(1, 2500)"}
    ) as download:
        assert len(download.data) == 25_000_002
