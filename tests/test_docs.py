"""The manual stays true to the product."""

import re
import shlex
import socket
import tomllib
from itertools import chain
from pathlib import Path

import click
from packaging.requirements import Requirement

from docs.generate import render_sql_page
from manage import chopboard as command_line
from pipeline.commands.method_options import parse_parameter_sets
from pipeline.references.releases import FORMATS
from pipeline.solubility.feature_names import GRAPH_COLUMNS
from pipeline.sources.config import _SourcesSchema, read_sources
from pipeline.sources.providers import DownloadSettings
from pipeline.store.user_sql.views import VIEWS
from service.api.exports import FORMATS as EXPORT_FORMATS
from service.api.review_queue import QueueQuery
from service.app import create_app
from tests.helpers import compress_lines, read_atom_lines, write_lines
from tests.ingestion.test_remote import publish_model

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
SQL_PAGE = PAGES[ROOT / "docs/sql.md"]


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_and_option_is_documented():
    manual = PAGES[ROOT / "docs/commands.md"] + PAGES[ROOT / "docs/kludo.md"]
    for name, command in commands(command_line):
        assert f"`{name}" in manual
        assert [flag for each in command.params for flag in each.opts if flag[0] == "-" and flag not in manual] == []


def test_the_sql_page_is_what_make_docs_writes(database):
    with database.engine.connect() as connection:
        assert render_sql_page(connection) == SQL_PAGE
    assert sorted(database("SELECT viewname::text FROM pg_views WHERE schemaname = 'public'")) == sorted(zip(VIEWS))


def test_sql_examples_find_rows(demo_database, chopboard):
    queries = re.findall(r"```sql\n(.*?)```", SQL_PAGE, re.DOTALL)
    assert len(queries) > 5
    for query in queries:
        result = chopboard("sql", query)
        assert (result.status, bool(result.rows)) == (0, True), query


def shown_calls(text):
    """The arguments of each `chopboard` line in a page's shell blocks."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    return [shlex.split(call, comments=True) for call in re.findall(r"(?m)^(?:\w+=\S+ )?chopboard (.*)", blocks)]


def test_the_readmes_commands_work(chopboard, provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("waitress.serve", lambda app, **_: served.append(app.test_client()))
    monkeypatch.setattr(
        "socket.create_server", lambda _, real=socket.create_server, **how: real(("127.0.0.1", 0), **how)
    )
    write_lines(tmp_path / "structures/3enl.pdb", read_atom_lines("3enl"))
    write_lines(tmp_path / "sources.toml", ['folders = "structures"'])
    (tmp_path / "cath-b-newest-all.gz").write_bytes(compress_lines(["3enlA00 v4_2_0 3.20.20.120 1-436:A"]))
    write_lines(tmp_path / "dir.cla.scope.2.08-stable.txt", ["d3enla_\t3enl\tA:\tc.1.11.1\t2\tcl=0"])
    provider.files["/1jx4.cif.gz"] = compress_lines(read_atom_lines("1pdo"))
    publish_model(provider, 6, "2gu3")
    served, printed = [], {}
    for arguments in shown_calls(PAGES[ROOT / "README.md"]):
        result = printed[arguments[0]] = chopboard(*arguments)
        assert result.status == 0, (arguments, result.err)
        if arguments[0] == "serve":
            sign_in_path = re.search(r"/sign-in/\S+", result.err)[0]
            queue_page = served[0].get(sign_in_path, follow_redirects=True)
    assert {row["chain_id"] for row in printed["sql"].rows} == {"3enl_A"}
    assert printed["assign"].rows[0]["num_domains"] == "2"
    assert "3enl_A" in queue_page.text


def test_the_other_pages_calls_are_valid(tmp_path, monkeypatch):
    """Their inputs are too large to run here, so they are parsed. Each command has tests of its own."""
    monkeypatch.chdir(tmp_path)
    calls = [each for text in PAGES.values() for each in shown_calls(text)]
    deployed = re.findall(r"bin/chopboard (.*)", "".join(path.read_text() for path in (ROOT / "deploy").iterdir()))
    assert (len(calls) > 15, len(deployed)) == (True, 5)
    for arguments in calls + list(map(shlex.split, (each.replace("$(date +", "") for each in deployed))):
        for word in arguments:
            if word.endswith("/"):
                Path(word).mkdir(exist_ok=True)
            elif re.fullmatch(r"\w[\w/]*\.(npz|onnx)", word):
                write_lines(tmp_path / word, [])
        command = command_line
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        command.make_context(command.name, arguments)
    assert re.search(r".* sync .*", (ROOT / "deploy/crontab").read_text())[0] in PAGES[ROOT / "docs/operations.md"]


def test_the_lock_file_meets_the_declared_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    locked = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.lock").read_text()))
    for each in map(Requirement, chain(project["dependencies"], *project["optional-dependencies"].values())):
        assert each.name == "chopboard" or locked[each.name] in each.specifier, each


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", text):
            linked = (page.parent / target).resolve()
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", PAGES[linked].lower())
                assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], page.name


def test_the_sources_files_are_valid(tmp_path):
    manual = PAGES[ROOT / "docs/ingestion.md"]
    shipped = (ROOT / "deploy/sources.toml").read_text()
    for text in [*re.findall(r"```toml\n(.*?)```", manual, re.DOTALL), re.sub(r"(?m)^# (\[\[|\w+ = )", r"\1", shipped)]:
        (tmp_path / "sources.toml").write_text(text)
        (table,) = read_sources(tmp_path / "sources.toml").methods
        assert len(parse_parameter_sets(table)) == 8


def test_every_key_setting_and_format_is_documented():
    for name in [*_SourcesSchema().fields, *DownloadSettings.__dataclass_fields__]:
        assert f"`{name}`" in PAGES[ROOT / "docs/ingestion.md"] + PAGES[ROOT / "docs/downloads.md"]
    for name in FORMATS:
        assert f"`{name}`" in PAGES[ROOT / "docs/references.md"]


def test_every_address_and_filter_of_the_service_is_documented(database):
    manual = PAGES[ROOT / "docs/web.md"]
    for path in (
        create_app(database.engine, is_public_read=True).test_client().get("/api/v1/openapi.json").json["paths"]
    ):
        last_word = re.findall(r"/(\w+)", path)[-1]
        assert re.search(rf"[`/]{last_word}[`/]", manual), path
    for name in [*QueueQuery().fields, *EXPORT_FORMATS]:
        assert f"`{name}`" in PAGES[ROOT / "docs/curating.md"] + PAGES[ROOT / "docs/exports.md"]


def test_every_graph_feature_is_documented():
    for name in GRAPH_COLUMNS:
        assert f"`{name}`" in PAGES[ROOT / "docs/solubility.md"]
