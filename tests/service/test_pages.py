"""The server-rendered pages, without a browser."""

import json
import re
import subprocess
import sys

import pytest
from sqlalchemy import event

from pipeline.store.postgres.database import create_database_engine
from service.app import create_app
from tests.helpers import get_example_path, read_atom_lines, write_lines
from tests.service.helpers import extract_chain_ids, extract_text, fetch_all_items, sign_in
from tests.service.verdict_helpers import load_cath_release


def test_every_chain_has_a_page(curator, demo_database):
    chain_ids = [item["chain_id"] for item in fetch_all_items(curator, "/api/v1/chains?limit=10")]
    pages = {chain_id: curator.get(f"/chains/{chain_id}").text for chain_id in chain_ids}
    for chain_id, text in demo_database("SELECT chain_id, chopping FROM choppings"):
        assert f"<code>{text}</code>" in pages[chain_id]
    assert "d1tii.1 spans several chains" in pages["1tii_A"]
    assert extract_chain_ids(curator.get("/status/done")) == chain_ids


@pytest.mark.parametrize("url", ["/disagreements", "/api/v1/queue", "/api/v1/disagreements", "/superfamilies"])
def test_query_count_is_independent_of_the_row_count(client, demo_database, url):
    def count_statements(limit):
        statements.clear()
        assert client.get(f"{url}?reference=cath&limit={limit}").status_code == 200
        return len(statements)

    statements = []
    event.listen(demo_database.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    count_statements(1)  # the first request also identifies the visitor
    statement_count = count_statements(1)
    assert count_statements(50) == statement_count
    assert statement_count <= 9


@pytest.mark.parametrize(("url", "max_count"), [("/", 15), ("/chains/2xhe_A", 18), ("/healthz", 2)])
def test_pages_stay_within_their_query_budgets(client, demo_database, url, max_count):
    statements = []
    event.listen(demo_database.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    assert client.get(url).status_code == 200
    assert len(statements) <= max_count


def test_file_name_and_title_are_escaped(curator, chopboard, tmp_path):
    path = write_lines(
        tmp_path / '"><img src=x>#?.pdb', ["TITLE     </script><script>alert(1)</script>", *read_atom_lines("1pdo")]
    )
    chopboard("ingest", path)
    page = curator.get("/chains", query_string={"q": path.stem}, follow_redirects=True)
    assert "&lt;script&gt;alert(1)" in page.text
    assert "<script>" not in page.text
    assert "<img src=x" not in page.text
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_server_paths_are_hidden_from_anonymous_visitors(public_client, curator, chopboard, tmp_path):
    chopboard("ingest", write_lines(tmp_path / "model.pdb", read_atom_lines("1pdo")), tmp_path / "missing.pdb")
    for url in ("/", "/api/v1/status", "/chains/model_A"):
        assert str(tmp_path) not in public_client.get(url).text
        assert str(tmp_path) in curator.get(url).text


def test_empty_database_shows_the_next_command_to_run(database, chopboard):
    client = sign_in(create_app(database.engine), database, "first")
    for url in ("/", "/disagreements"):
        assert "chopboard ingest" in client.get(url).text
    for url in ("/superfamilies", "/verdicts", "/chains?q=a"):
        assert client.get(url).status_code == 200, url
    chopboard("ingest", get_example_path("1pdo"), "--no-wait")
    assert "and no worker. Start one" in extract_text(client.get("/"))
    assert "waiting to be cut" in client.get("/chains/1pdo_A").text
    for url in ("/", "/disagreements"):
        assert "chopboard references load" in client.get(url).text


def test_health_check_fails_without_the_database(client, tmp_path):
    assert client.get("/healthz").json == {"status": "ok"}
    disconnected_client = create_app(create_database_engine(f"host={tmp_path}"), is_public_read=True).test_client()
    assert disconnected_client.get("/healthz").status_code == 503
    assert disconnected_client.get("/disagreements").status_code == 503


def test_matching_domains_share_a_colour_and_disputed_residues_are_marked(client, chopboard, tmp_path):
    merizo_path = write_lines(tmp_path / "merizo", ["3enlA\t436\t436\t0\t2\t0.9\t1.0\t1-327,328-436"])
    assert chopboard("references", "load", merizo_path).status == 0
    load_cath_release(chopboard, tmp_path, {"3enl_A": "1-109,110-273,274-436"})
    page = client.get("/chains/3enl_A?method=merizo&reference=cath").text
    chain_data = json.loads(re.search(r'id="chain-data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    colours = {track["key"]: track["colours"] for track in chain_data["tracks"]}
    assert colours["merizo"] == [0, 1]
    assert colours["cath"] == [2, 0, 1]
    cath_svg = page.partition('data-track="cath"')[2].partition("</svg>")[0]
    assert re.findall(r'fill="(#\w+)"', cath_svg) == [chain_data["palette"][index] for index in colours["cath"]]
    disputed_blocks = re.findall(r'class="disputed" x="([\d.]+)%" width="([\d.]+)%"', cath_svg)
    residue_ranges = [[round(float(percentage) * 4.36) for percentage in block] for block in disputed_blocks]
    assert residue_ranges == [[0, 109], [273, 54]]  # start index and length


def test_web_process_imports_neither_numba_nor_sklearn():
    imports = "import manage, service.server, pipeline.jobs.submission_supervisor, sys"
    script = f"{imports}; print(sorted({{'numba', 'sklearn'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_other_tools_obsolete_entries_and_names_are_shown(client, chopboard, tmp_path):
    assert client.get("/disagreements?method=merizo").status_code == 422
    for lines in (
        ["3enlA\t436\t436\t0\t1\t0.9\t1.0\t1-436", "1pdoA\t129\t0\t129\t0\t0.0\t1.0"],
        ["OBSLTE    31-JUL-94 1PDO     2PDO 3PDO"],
        ["3.40.50.510 1pdoA00 :<b>Mannose</b> transporter"],
    ):
        assert chopboard("references", "load", write_lines(tmp_path / "file", lines)).status == 0
    assert sorted(extract_chain_ids(client.get("/disagreements?method=merizo&reference=cath"))) == ["1pdo_A", "3enl_A"]
    assert sorted(extract_chain_ids(client.get("/disagreements?method=merizo&reference=kludo"))) == ["1pdo_A", "3enl_A"]
    assert extract_chain_ids(client.get("/disagreements?reference=merizo")) == ["3enl_A"]
    page = " ".join(client.get("/chains/1pdo_A").text.split())
    for text in ("No domain found", "made 1pdo obsolete", 'href="/chains?q=3pdo"', "&lt;b&gt;Mannose"):
        assert text in page
    chain = client.get("/api/v1/chains/1pdo_A").json
    assert chain["successors"] == ["2pdo", "3pdo"]
    assert [item["num_domains"] for item in chain["choppings"] if item["source"] == "merizo"] == [0]
