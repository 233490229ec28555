import subprocess

from pipeline.examples import STRUCTURES
from tests.helpers import CHOPBOARD, write_lines
from tests.jobs.fault_injection import inject_faults
from tests.snapshots import read_result_snapshot

SOURCES = f"""
folders = "{STRUCTURES}"
references = "cath.txt"
[[methods]]
kernel = ["LED", "MD", "MED", "RL"]
clustering = ["SP", "KK"]
"""


def test_kills_crashes_and_concurrent_runs_give_the_rows_of_a_clean_run(database, chopboard, tmp_path, monkeypatch):
    sources = write_lines(tmp_path / "sources.toml", [SOURCES])
    write_lines(tmp_path / "cath.txt", ["3enlA01 v4 3.30.390.10 1-126:A", "3enlA02 v4 3.20.20.120 127-436:A"])
    commands = [["sync", sources], ["sync", sources], ["ingest", STRUCTURES, "--quiet"]]
    processes = [subprocess.Popen([CHOPBOARD, *command, "--jobs", "1"], stderr=subprocess.PIPE) for command in commands]
    for process in processes:
        assert process.communicate()[1] == b""
        assert process.returncode == 0
    assert database("SELECT count(*) FROM all_choppings WHERE rank = 1") == [((8 + 1) * 37,)]

    monkeypatch.delenv("CHOPBOARD_DATABASE_URL")
    chopboard("db", "upgrade")
    url = chopboard("db", "url").out.strip()
    event_counts = inject_faults(sources, url, kills=10, crashes=2, pause=1.0, seed=1)
    assert event_counts["with work left"] > 0
    assert read_result_snapshot(url) == database.contents()
