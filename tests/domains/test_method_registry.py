"""A third method needs one module and one registration."""

import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from pipeline.commands.method_options import parse_parameter_sets
from pipeline.domains.method_spec import ParameterSpec
from pipeline.domains.methods import METHODS, register_method
from pipeline.errors import InputError
from pipeline.jobs.submission_worker import SubmissionWorker
from pipeline.processes.worker_process import call_catching_errors
from service.app import create_app
from tests.domains.toy_method import TOY_SPEC, ToyParameters
from tests.helpers import CommandResult, get_example_path, write_lines
from tests.service.helpers import extract_csrf_token, extract_text, sign_in

# Like a registration in pipeline/domains/methods.py, this one runs in each worker process, which imports the script.
LAUNCHER_LINES = [
    "from pipeline.domains.methods import register_method",
    "from tests.domains.toy_method import TOY_SPEC",
    "register_method(TOY_SPEC)",
    "if __name__ == '__main__':",
    "    import manage",
    "    manage.main()",
]


@pytest.fixture
def run_with_toy(tmp_path, monkeypatch, pytestconfig):
    """Return a function that runs a command in a new process, in which the toy method is registered."""
    launcher_path = write_lines(tmp_path / "launcher.py", LAUNCHER_LINES)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))

    def run_command(*arguments):
        process = subprocess.run([sys.executable, launcher_path, *arguments], capture_output=True, text=True)
        return CommandResult(process.returncode, process.stdout, process.stderr)

    return run_command


@pytest.fixture
def registered_toy():
    register_method(TOY_SPEC)
    yield
    del METHODS[TOY_SPEC.name]


@pytest.mark.parametrize(
    ("options", "expected_chopping"),
    [
        (["--method", "toy"], "2-66,67-130"),
        (["--pieces", "4", "--mindomainsize", "40"], "2-44,45-87,88-130"),  # its own option selects it
    ],
)
def test_assign_runs_the_method(run_with_toy, options, expected_chopping):
    (row,) = run_with_toy("assign", get_example_path("1pdo"), *options).rows
    assert row["chopping"] == expected_chopping


def test_assign_rejects_options_of_two_methods(run_with_toy):
    result = run_with_toy("assign", get_example_path("1pdo"), "--pieces", "3", "--seed", "1")
    assert result.status == 2
    assert "only --method kludo takes --seed; only --method toy takes --pieces" in result.err


def test_ingest_and_sync_store_the_results_of_worker_processes(run_with_toy, database, tmp_path):
    result = run_with_toy("ingest", get_example_path("1pdo"), "--pieces", "3", "--jobs", "1")
    assert result.status == 0, result.err
    assert database("SELECT source, chopping, version FROM choppings WHERE source = 'toy'") == [
        ("toy", "2-66,67-130", "1")
    ]

    (structure_directory := tmp_path / "structures").mkdir()
    get_example_path("1a8o").copy_into(structure_directory)
    lines = ['folders = "structures"', "[[methods]]", 'name = "toy"', "pieces = [1, 4]", "mindomainsize = 10"]
    result = run_with_toy("sync", write_lines(tmp_path / "sources.toml", lines), "--jobs", "1")
    assert result.status == 0, result.err
    query = """SELECT parameters, num_domains FROM all_choppings
        WHERE method = 'toy' AND chain_id = %s AND NOT is_default ORDER BY num_domains"""
    assert ({"piece_count": 3, "min_domain_size": 27}, 3) in database(query, "1pdo_A")
    assert database(query, "1a8o_A") == [
        ({"piece_count": 1, "min_domain_size": 10}, 1),
        ({"piece_count": 4, "min_domain_size": 10}, 4),
    ]


def test_methods_table_takes_the_options_of_its_method(registered_toy):
    assert parse_parameter_sets({"name": "Toy", "pieces": 3}) == [("toy", ToyParameters(3))]
    with pytest.raises(InputError, match="kernel: not one of pieces, mindomainsize"):
        parse_parameter_sets({"name": "toy", "kernel": "MD"})
    with pytest.raises(InputError, match="pieces: 10 is not in the range"):
        parse_parameter_sets({"name": "toy", "pieces": 10})
    with pytest.raises(InputError, match="name: only kludo or toy takes"):
        parse_parameter_sets({"name": "chopboard"})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "kludo"}, "already registered"),
        ({"parameter_specs": (ParameterSpec("size", "--size", int, ""),)}, "ToyParameters lacks the fields"),
        ({"parameter_specs": (ParameterSpec("piece_count", "--seed", int, ""),)}, "conflicts with seed"),
        ({"parameter_specs": (ParameterSpec("min_domain_size", "--size", int, ""),)}, "conflicts with min_domain_size"),
    ],
)
def test_inconsistent_declaration_is_rejected(changes, message):
    with pytest.raises(ValueError, match=message):
        register_method(replace(TOY_SPEC, **changes))
    assert TOY_SPEC.name not in METHODS


def test_rerun_form_has_the_parameters_and_stores_the_result(registered_toy, demo_database):
    client = sign_in(create_app(demo_database.engine), demo_database, "curator")
    page = client.get("/chains/1pdo_A")
    assert "Rerun Toy with other parameters" in extract_text(page)
    assert 'name="piece_count" step="1" min="1" max="9" placeholder="2"' in page.text

    reruns_url = "/api/v1/chains/1pdo_A/reruns"
    assert client.post(reruns_url, json={"method": "toy", "piece_count": 10}).status_code == 422
    assert client.post(reruns_url, json={"method": "toy", "kernel": "MD"}).status_code == 422
    (form_url,) = set(re.findall(r'<form class="parameters" method="post" action="([^"]+)"', page.text))
    form = {"csrf_token": extract_csrf_token(page), "method": "toy", "piece_count": "3", "min_domain_size": ""}
    assert client.post(form_url, data=form).status_code == 303

    in_process = SimpleNamespace(call=call_catching_errors)  # a child process would lack this test's registration
    SubmissionWorker(demo_database.engine, in_process).consume_jobs(until_empty=True)
    (rerun,) = client.get("/api/v1/chains/1pdo_A").json["reruns"]
    assert rerun["chopping"] == "2-44,45-87,88-130"
    assert client.get("/chains/1pdo_A").status_code == 200
