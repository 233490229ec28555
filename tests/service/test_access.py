"""Read access for anonymous visitors and users, and the privacy of uploads."""

import re
from types import SimpleNamespace

import pytest

from pipeline.store.user_sql.views import VIEWS
from tests.helpers import compress_lines, get_example_path, read_atom_lines, write_lines
from tests.service.helpers import get_submission, record_verdict, upload_file

UPLOAD_NAME = "confidential"
NOTE = "An unpublished remark"
CURATOR = "first"
MEASUREMENT = "0.4321"
QUERY_STRINGS_BY_PATH = {
    "/chains": ["q=1pdo", f"q={UPLOAD_NAME[:6]}", "q=mannose", "q={sequence}", "q={sequence:.40}"],
    "/search": ["q=1pdo", f"q={UPLOAD_NAME[:6]}", "q=mannose", "q={sequence}", "q={sequence:.40}"],
    "/disagreements": ["method=kludo&reference=chopboard", "method=chopboard&reference=verdict"],
    "/queue": ["reference=chopboard&kind=all&verdict=all&group=false"],
    "/queue/export": ["reference=chopboard&kind=all&verdict=all&group=false"],
    "/solubility": ["measured=true", "measured=false"],
    "/solubility/summary": ["measured=true", "measured=false"],
    "/solubility/labels": ["source=lab"],
}


def list_get_urls(app, **arguments):
    """Yield every GET URL of the app, with `arguments` in its path, and with the queries that could list a chain."""
    values = {"chain_id": "1pdo_A", "entry_id": "1pdo", "code": "3.40.50.510", "status": "done"} | arguments
    for rule in app.url_map.iter_rules():
        if "GET" in rule.methods and rule.arguments <= values.keys() and not re.search("pictures$|graph$", rule.rule):
            path = re.sub(r"<(?:[^:>]+:)?(\w+)>", lambda match: values[match[1]], rule.rule)
            yield path
            for query in QUERY_STRINGS_BY_PATH.get(path.removeprefix("/api/v1"), ()):
                yield f"{path}?{query.format(**arguments)}"


def find_leaks(client, secrets, **arguments):
    pages = {url: client.get(url).text for url in list_get_urls(client.application, **arguments)}
    return [(url, secret) for url, text in pages.items() for secret in secrets if secret in text]


@pytest.fixture
def private_upload(curator, process_submissions, chopboard, tmp_path):
    """A private upload with the sequence of 1pdo_A. Both have a verdict with a note, and a measurement."""
    submitted = upload_file(curator, f"{UPLOAD_NAME}.pdb.gz", get_example_path("1pdo").read_bytes())
    process_submissions()
    submission = get_submission(curator, submitted)
    (chain_id,) = submission["chain_ids"]
    response = record_verdict(curator, chain_id, "edited", chopping="2-60,61-130", note=NOTE, identical=True)
    assert response.json["copied_to"] == []
    assert record_verdict(curator, "1pdo_A", "ambiguous", note=NOTE, identical=True).json["copied_to"] == []
    sequence = curator.get(f"/api/v1/chains/{chain_id}").json["sequence"]
    measurements_path = write_lines(tmp_path / "lab.csv", ["sequence,solubility", f"{sequence},{MEASUREMENT}"])
    assert chopboard("labels", "load", measurements_path, "--source", "lab", "--unit", "fraction").status == 0
    return SimpleNamespace(
        url=f"/api/v1/uploads/{submission['submission_id']}",
        submission_id=submission["submission_id"],
        chain_id=chain_id,
        entry_id=chain_id.removesuffix("_A"),
        sequence=sequence,
    )


def test_reading_needs_a_sign_in_by_default(app, anonymous):
    statuses = {url: anonymous.get(url).status_code for url in list_get_urls(app, sequence="ACD")}
    assert len(statuses) > 50
    assert {url for url, status in statuses.items() if status not in (302, 401)} == {"/healthz", "/sign-in"}
    assert anonymous.get("/chains/1pdo_A").location == "/sign-in?next=/chains/1pdo_A"


def test_public_read_opens_only_the_ingested_chains_and_their_results(public_client, curator, private_upload):
    curator.patch(private_upload.url, json={"is_shared": True})
    secrets = [private_upload.entry_id, NOTE, f'"{CURATOR}"', f">{CURATOR}<", f"{CURATOR},", MEASUREMENT, "<b>0.43</b>"]
    assert {secret for _, secret in find_leaks(curator, secrets, sequence=private_upload.sequence)} == set(secrets)
    assert find_leaks(public_client, secrets, sequence=private_upload.sequence) == []
    for url in ("/", "/disagreements", "/chains/1pdo_A", "/solubility", "/api/v1/chains/1pdo_A/structure"):
        assert public_client.get(url).status_code == 200
    assert public_client.get("/api/v1/chains/1pdo_A").json["solubility"]["predicted"] > 0
    assert public_client.get("/api/v1/status").json["chains"]["done"] == 37
    assert public_client.get(f"/api/v1/chains/{private_upload.chain_id}/structure").status_code == 404


def test_a_private_upload_is_hidden_from_other_users(app, client, curator, private_upload):
    assert find_leaks(client, [private_upload.entry_id], sequence=private_upload.sequence) == []
    ids = {name: getattr(private_upload, name) for name in ("chain_id", "entry_id", "submission_id", "sequence")}
    upload_urls = [
        url
        for url in list_get_urls(app, **ids)
        if (private_upload.entry_id in url or private_upload.submission_id in url) and "overlaps" not in url
    ]
    assert len(upload_urls) >= 9
    assert {curator.get(url).status_code for url in upload_urls} == {200}
    assert {client.get(url).status_code for url in upload_urls} == {404}
    chain_url = f"/api/v1/chains/{private_upload.chain_id}"
    assert client.get(chain_url).json == {
        **client.get("/api/v1/chains/x").json,
        "message": f"There is no chain {private_upload.chain_id}.",
    }
    assert client.post(f"{chain_url}/verdicts", json={"decision": "fragment"}).status_code == 404
    assert client.post(f"{chain_url}/reruns", json={}).status_code == 404
    assert client.patch(private_upload.url, json={"is_shared": True}).status_code == 404
    assert client.delete(private_upload.url).status_code == 404
    own_chain = curator.get(chain_url).json
    assert own_chain["verdict"]["note"] == NOTE
    assert own_chain["solubility"]["predicted"] > 0
    assert own_chain["consensus"]


def test_sql_shows_no_private_upload_even_through_an_error(client, private_upload):
    def run_query(sql):
        return client.post("/api/v1/sql", json={"sql": sql})

    set_visible_entry = f"set_config('chopboard.visible_entry', '{private_upload.entry_id}', true)"
    query = " UNION ALL ".join(f"SELECT '{view}' FROM {view} v WHERE v::text LIKE '%{UPLOAD_NAME}%'" for view in VIEWS)
    assert run_query(query).json["rows"] == []
    response = run_query(
        f"SELECT chain_id FROM {set_visible_entry}, chains WHERE entry_id = '{private_upload.entry_id}'"
    )
    assert not response.json.get("rows")
    for view, column in [("chains", "sequence"), ("chains", "title"), ("choppings", "chopping"), ("verdicts", "note")]:
        key = "entry_id" if column == "title" else "chain_id"
        probe = run_query(
            f"SELECT 1 FROM {view} WHERE {key} = '{getattr(private_upload, key)}' AND {column}::integer = 0"
        )
        assert probe.json["rows"] == []


def test_an_upload_counts_only_while_it_is_shared(client, curator, process_submissions, chopboard, tmp_path):
    def get_counts():
        overview = client.get("/api/v1/overview").json
        return {
            "cases": sum(tally["chains"] for tally in overview["tallies"] + overview["excluded"]),
            "review_queue": sum(client.get("/api/v1/queue/counts?reference=chopboard&kind=all").json["kinds"].values()),
            "chains": client.get("/api/v1/status").json["chains"]["done"],
            "identical": len(client.get("/api/v1/chains/1pdo_A").json["identical"]),
        }

    chopboard("ingest", write_lines(tmp_path / "copy.pdb", read_atom_lines("1pdo")))
    initial_counts = get_counts()
    submitted = upload_file(curator, "model.pdb.gz", compress_lines(read_atom_lines("1pdo")))
    url = f"/api/v1/uploads/{submitted.json['submission_id']}"
    assert curator.patch(url, json={"is_shared": True}).status_code == 409
    process_submissions()
    assert get_counts() == initial_counts
    assert curator.patch(url, json={"is_shared": True}).json["is_shared"]
    assert get_counts() == {name: count + (2 if name == "cases" else 1) for name, count in initial_counts.items()}
    assert not curator.patch(url, json={"is_shared": False}).json["is_shared"]
    assert get_counts() == initial_counts

    (chain_id,) = curator.patch(url, json={"is_shared": True}).json["chain_ids"]
    assert record_verdict(client, chain_id, "ambiguous", identical=True).json["copied_to"] == ["copy_A"]
    assert "another user" in curator.patch(url, json={"is_shared": False}).json["message"]
    assert curator.delete(url).status_code == 204
    assert get_counts() == initial_counts
    assert client.get("/api/v1/chains/copy_A").json["verdict"] is None
    assert record_verdict(client, "copy_A", "fragment").status_code == 201


def test_two_users_who_upload_one_file_get_separate_entries(client, curator, process_submissions):
    submitted = {
        user: upload_file(user, "model.pdb.gz", get_example_path("1pdo").read_bytes()) for user in (client, curator)
    }
    process_submissions()
    first, second = (get_submission(user, response) for user, response in submitted.items())
    assert first["chain_ids"] != second["chain_ids"]
    assert client.delete(f"/api/v1/uploads/{first['submission_id']}").status_code == 204
    assert curator.get(f"/api/v1/chains/{second['chain_ids'][0]}").status_code == 200


def test_deleting_an_upload_removes_all_its_rows(curator, private_upload, demo_database, process_submissions):
    pending_response = upload_file(curator, f"{UPLOAD_NAME}-2.pdb.gz", get_example_path("2gu3").read_bytes())
    assert curator.delete(f"/api/v1/uploads/{pending_response.json['submission_id']}").status_code == 204
    assert curator.delete(private_upload.url).status_code == 204
    process_submissions()
    tables = demo_database("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    query = " UNION ALL ".join(
        f"SELECT '{name}' FROM {name} t WHERE t::text LIKE '%{UPLOAD_NAME}%'" for (name,) in tables
    )
    assert demo_database(query) == []
    assert demo_database("SELECT chain_id FROM verdicts") == [("1pdo_A",)]


def test_the_operator_deletes_any_entry(curator, private_upload, chopboard, demo_database, tmp_path):
    model = write_lines(tmp_path / "model.pdb", read_atom_lines("2gu3"))
    assert chopboard("ingest", model).status == 0
    result = chopboard("delete", "1PDO", "model", "9zzz")
    assert result.status == 1
    assert "--with-verdicts" in result.errors[0]
    assert "no such entry" in result.errors[1]
    assert chopboard("delete", "--with-verdicts", "1PDO", private_upload.entry_id).status == 0
    assert curator.get("/api/v1/status").json["chains"]["done"] == len(demo_database("TABLE chain")) == 36
    tally_count = demo_database("SELECT sum(chains) FROM case_tally WHERE superfamily = ''")
    assert tally_count == demo_database("SELECT count(*) FROM cases")
    assert "1 new" in chopboard("ingest", model).err
