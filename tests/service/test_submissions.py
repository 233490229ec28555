import io
import multiprocessing
import zipfile

import pytest

from pipeline.jobs.analysis import analyse_chain
from pipeline.jobs.submission_supervisor import supervise_submission_worker
from pipeline.processes.worker_process import Failure
from service import guards
from tests.helpers import compress_lines, get_example_path, read_atom_lines
from tests.polling import wait_until
from tests.service.helpers import extract_text, get_submission, record_verdict, upload_file

JOBS = "procrastinate.procrastinate_jobs"


class InterceptedProcess:
    """Calls `on_analysis` before each chain's analysis. A result other than None replaces the analysis."""

    def __init__(self, process, on_analysis):
        self._process = process
        self._on_analysis = on_analysis

    def call(self, function, item):
        return (function is analyse_chain and self._on_analysis(item)) or self._process.call(function, item)


def upload_example(client, file_name, entry_id="1pdo"):
    return upload_file(client, file_name, get_example_path(entry_id).read_bytes())


def test_an_upload_is_analysed_under_a_unique_entry_id(curator, process_submissions, demo_database):
    expected_chains = demo_database("SELECT * FROM chains ORDER BY 1")
    submitted = [upload_file(curator, "19hc.pdb.gz", get_example_path("19hc").read_bytes()) for _ in range(2)]
    for index, response in enumerate(submitted):
        assert response.status_code == 202
        assert response.json["state"] == "waiting"
        assert response.json["ahead"] == index
    progress_url = f"/submissions/{submitted[0].json['submission_id']}"
    assert 'http-equiv="refresh"' in curator.get(progress_url).text
    process_submissions()
    first, second = (get_submission(curator, response) for response in submitted)
    assert first["state"] == "done"
    assert first["chain_ids"] == second["chain_ids"]
    assert len(first["chains"]) == 2
    assert 'http-equiv="refresh"' not in curator.get(progress_url).text
    uploaded_chain = curator.get(f"/api/v1/chains/{first['chain_ids'][0]}").json
    ingested_chain = curator.get("/api/v1/chains/19hc_A").json
    assert uploaded_chain["choppings"][0] == ingested_chain["choppings"][0]
    assert demo_database("SELECT * FROM chains WHERE chain_id NOT LIKE '19hc-%' ORDER BY 1") == expected_chains
    assert demo_database("SELECT DISTINCT contents FROM submission") == [(None,)]
    curator.patch(f"/api/v1/uploads/{first['submission_id']}", json={"is_shared": True})
    assert curator.get("/api/v1/status").json["chains"]["done"] == 39


def test_bad_uploads_report_their_cause_and_block_no_other(curator, process_submissions, monkeypatch):
    alpha_carbons = compress_lines([line for line in read_atom_lines("1pdo") if " CA " in line])
    files = {
        "empty.pdb": (b"", "empty.pdb: the file is empty"),
        "page.cif": (b"<html>Not found", "an HTML page"),
        "truncated.pdb.gz": (get_example_path("1pdo").read_bytes()[:3000], "corrupt gzip"),
    }
    submitted = [upload_file(curator, name, data) for name, (data, _) in files.items()]
    trace = upload_file(curator, "trace.pdb.gz", alpha_carbons)
    valid = upload_file(curator, "../../<b>my; model.PDB", "\n".join(read_atom_lines("1pdo")).encode())
    process_submissions()
    for response, (_, cause) in zip(submitted, files.values(), strict=True):
        assert get_submission(curator, response)["state"] == "failed"
        assert cause in get_submission(curator, response)["problems"][0]
    assert get_submission(curator, trace)["state"] == "done"
    assert "only Cα atoms" in get_submission(curator, trace)["problems"][0]
    assert get_submission(curator, valid)["chain_ids"][0].startswith("_b_my__model-")
    assert "&lt;b&gt;my; model.PDB" in curator.get("/upload").text
    assert "notes.txt: only .pdb" in upload_file(curator, "notes.txt", b"x").json["message"]
    monkeypatch.setattr(guards, "MAX_UPLOAD_BYTES", 1 << 20)
    assert upload_file(curator, "large.pdb", b" " * (2 << 20)).json["message"] == "The limit is 1 MiB."


def test_a_rerun_is_added_to_the_chain_and_keeps_its_default_choppings(curator, process_submissions, chopboard):
    before = curator.get("/api/v1/chains/3enl_A").json
    submitted = curator.post("/api/v1/chains/3enl_A/reruns", json={"kernel": "MD", "min_domains": 3, "max_domains": 3})
    impossible = curator.post("/api/v1/chains/3enl_A/reruns", json={"min_domains": 90})
    process_submissions()
    assert get_submission(curator, submitted)["state"] == "done"
    assert "no chopping into 90 domains" in get_submission(curator, impossible)["problems"][0]
    after = curator.get("/api/v1/chains/3enl_A").json
    (rerun,) = after["reruns"]
    assert (
        rerun["chopping"]
        == chopboard("assign", get_example_path("3enl"), "--kernel", "MD", "--numdomains", 3).rows[0]["chopping"]
    )
    assert after["choppings"] == before["choppings"]
    assert after["status"] == "done"
    assert "kernel MD" in extract_text(curator.get("/chains/3enl_A"))
    accepted = record_verdict(curator, "3enl_A", "accepted", source=rerun["key"])
    assert accepted.json["verdict"]["num_domains"] == 3


@pytest.mark.parametrize(
    "parameters", [{"kernel": "X"}, {"restarts": 0}, {"min_domains": 3, "max_domains": 2}, {"classifier": "x"}]
)
def test_invalid_parameters_are_rejected(curator, parameters):
    assert curator.post("/api/v1/chains/3enl_A/reruns", json=parameters).status_code == 422


def test_a_crash_fails_no_stored_chain_and_no_sync(
    curator, demo_database, process_submissions, computing_process, sync
):
    rerun = curator.post("/api/v1/chains/3enl_A/reruns", json={"kernel": "RL"})
    upload = upload_example(curator, "model.pdb.gz")
    process_submissions(InterceptedProcess(computing_process, lambda _: Failure("it crashed")))
    assert get_submission(curator, rerun)["state"] == "failed"
    assert get_submission(curator, upload)["state"] == "failed"
    (chain_id,) = get_submission(curator, upload)["chain_ids"]
    assert demo_database("SELECT chain_id FROM chains WHERE status = 'failed'") == [(chain_id,)]
    assert sync(f'folders = "{get_example_path("1pdo").parent}"').status == 0


def test_an_interrupted_submission_is_retried_up_to_the_limit(curator, add_curator, demo_database, process_submissions):
    once = upload_example(curator, "once.pdb.gz")
    often = upload_example(other_curator := add_curator("second"), "often.pdb.gz")
    # Both jobs were running in a worker that has died, one for the first time and one for the third.
    demo_database(f"UPDATE {JOBS} SET attempts = 2 WHERE args->>'submission_id' = %s", often.json["submission_id"])
    demo_database("SET search_path = procrastinate; UPDATE procrastinate_jobs SET status = 'doing'")
    process_submissions()
    assert get_submission(curator, once)["state"] == "done"
    assert get_submission(other_curator, often)["state"] == "failed"
    assert get_submission(other_curator, often)["problems"] == ["often.pdb.gz: it was interrupted 3 times"]
    assert demo_database(f"TABLE {JOBS}") == []


def test_a_step_that_raises_is_retried_and_repeated_steps_change_nothing(
    curator, demo_database, process_submissions, computing_process, caplog
):
    upload = upload_example(curator, "model.pdb.gz")
    errors = [RuntimeError("unexpected")]

    def repeat_jobs_and_raise_once(_):
        if errors:
            demo_database(
                """SET search_path = procrastinate;
                INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, args)
                SELECT queue_name, 'start_submission', 4, lock, args - 'chain_id' - 'run_id'
                FROM procrastinate_jobs WHERE status = 'doing'
                UNION ALL SELECT queue_name, task_name, priority, lock, args FROM procrastinate_jobs"""
            )
            raise errors.pop()

    process_submissions(InterceptedProcess(computing_process, repeat_jobs_and_raise_once))
    assert get_submission(curator, upload)["state"] == "done"
    assert "unexpected" in caplog.text
    assert demo_database("SELECT failure_count FROM run WHERE command = 'upload'") == [(0,)]


def test_an_upload_that_is_deleted_during_its_analysis_leaves_nothing(
    curator, demo_database, process_submissions, computing_process
):
    url = f"/api/v1/uploads/{upload_example(curator, 'model.pdb.gz', '19hc').json['submission_id']}"
    status_codes = []
    process_submissions(
        InterceptedProcess(computing_process, lambda _: status_codes.append(curator.delete(url).status_code))
    )
    assert status_codes == [204]
    assert demo_database("SELECT chain_id FROM chain WHERE chain_id ~ '^model-'") == []
    assert demo_database(f"TABLE {JOBS}") == []


def test_a_rerun_may_name_its_method(curator, demo_database, process_submissions):
    reruns = [curator.post("/api/v1/chains/1pdo_A/reruns", json={"kernel": kernel}) for kernel in ("MD", "RL")]
    for rerun, method in zip(reruns, ("kludo", "unknown"), strict=True):
        update = "UPDATE submission SET parameters = parameters || jsonb_build_object('method', %s::text)"
        demo_database(f"{update} WHERE submission_id = %s", method, rerun.json["submission_id"])
    process_submissions()
    assert get_submission(curator, reruns[0])["state"] == "done"
    assert "no method 'unknown'" in get_submission(curator, reruns[1])["problems"][0]


def test_only_serve_runs_or_counts_submissions(curator, demo_database, chopboard, monkeypatch):
    monkeypatch.setattr("pipeline.jobs.submission_supervisor._RESTART_DELAY_SECONDS", 0)
    upload = upload_example(curator, "model.pdb.gz")
    assert chopboard("worker", "--until-empty").err.endswith("chains: 0 computed\n")
    assert curator.get("/api/v1/status").json["queued"] == 0
    assert get_submission(curator, upload)["state"] == "waiting"

    other_processes = set(multiprocessing.active_children())
    with supervise_submission_worker(demo_database.engine):
        wait_until(lambda: set(multiprocessing.active_children()) - other_processes)
        (first_worker,) = set(multiprocessing.active_children()) - other_processes
        first_worker.kill()
        wait_until(lambda: get_submission(curator, upload)["state"] == "done", timeout_seconds=180)
        assert curator.get("/api/v1/status").json["workers"] == 0
    assert set(multiprocessing.active_children()) <= other_processes
    assert demo_database("TABLE procrastinate.procrastinate_workers") == []


def test_an_archive_gives_an_entry_for_each_usable_member(curator, process_submissions):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("job/first.pdb.gz", get_example_path("1pdo").read_bytes())
        members.writestr("job/broken.pdb", "")
        members.writestr("job/second.pdb.gz", get_example_path("2gu3").read_bytes())
    submitted = upload_file(curator, "job.zip", archive.getvalue())
    process_submissions()
    submission = get_submission(curator, submitted)
    assert submission["state"] == "done"
    assert [chain_id.split("-")[0] for chain_id in submission["chain_ids"]] == ["first", "second"]
    assert submission["problems"] == ["job.zip/job/broken.pdb: the file is empty"]


def test_users_take_turns(curator, add_curator, demo_database, process_submissions):
    for file_name in ("first.pdb.gz", "second.pdb.gz", "third.pdb.gz"):
        upload_example(curator, file_name, "1tii" if file_name == "first.pdb.gz" else "2gu3")
    upload_example(add_curator("second"), "short.pdb.gz")
    process_submissions()
    file_names = [name for (name,) in demo_database("SELECT file_name FROM submission ORDER BY finished_at")]
    assert file_names == ["short.pdb.gz", "first.pdb.gz", "second.pdb.gz", "third.pdb.gz"]


def test_a_service_of_another_release_changes_no_required_version(curator, demo_database, process_submissions):
    demo_database("UPDATE method_setting SET version = 'other'; UPDATE assignment SET method_version = 'other'")
    demo_database("UPDATE chain SET status = 'failed', reason = 'it crashed' WHERE chain_id = '1pdo_A'")
    uploaded = upload_file(curator, "model.pdb.gz", get_example_path("2gu3").read_bytes())
    rerun = curator.post("/api/v1/chains/2gu3_A/reruns", json={"kernel": "MD"})
    process_submissions()
    assert get_submission(curator, rerun)["state"] == "done"
    assert demo_database("SELECT DISTINCT version FROM method_setting") == [("other",)]
    assert demo_database("SELECT status FROM chains WHERE chain_id = '1pdo_A'") == [("failed",)]
    assert not any(chopping["is_stale"] for chopping in curator.get("/api/v1/chains/2gu3_A").json["choppings"])
    (chain_id,) = get_submission(curator, uploaded)["chain_ids"]
    assert all(chopping["is_stale"] for chopping in curator.get(f"/api/v1/chains/{chain_id}").json["choppings"])


def test_a_failed_rerun_keeps_the_failure_of_its_chain(curator, demo_database, process_submissions):
    demo_database("UPDATE chain SET status = 'failed', reason = 'it timed out' WHERE chain_id = '1pdo_A'")
    rerun = curator.post("/api/v1/chains/1pdo_A/reruns", json={"kernel": "MD"})
    process_submissions(InterceptedProcess(None, lambda _: Failure("the rerun crashed")))
    assert get_submission(curator, rerun)["problems"] == ["1pdo_A: the rerun crashed"]
    assert demo_database("SELECT subject, reason FROM failures") == [("1pdo_A", "it timed out")]
