import pytest

from pipeline.domains.chopboard import method as chopboard_method
from tests import expected_answers
from tests.expected_answers import (
    REGENERATE_COMMAND,
    SUBJECTS,
    TABLE_PATH,
    compute_results,
    describe_unversioned_change,
    read_expected_results,
    regenerate_table,
)


@pytest.mark.parametrize("name", SUBJECTS)
def test_results_change_only_with_their_version(name):
    table_version, _ = read_expected_results(name)
    if table_version != (version := SUBJECTS[name].get_version()):
        pytest.fail(
            f"{name} has version {version}, but {TABLE_PATH.name} has {table_version}. Run `{REGENERATE_COMMAND}`."
        )
    if message := describe_unversioned_change(name):
        pytest.fail(message, pytrace=False)


def test_changed_score_is_reported_and_regenerated_only_with_a_new_version(monkeypatch, tmp_path):
    key = "2gu3_A", "score_1"
    changed_results = {name: dict(compute_results(name)) for name in SUBJECTS}
    changed_results["chopboard"][key] += 0.002
    monkeypatch.setattr(expected_answers, "compute_results", changed_results.get)
    monkeypatch.setattr(expected_answers, "TABLE_PATH", TABLE_PATH.copy_into(tmp_path))

    summary, difference = describe_unversioned_change("chopboard").splitlines()
    assert REGENERATE_COMMAND in summary
    assert difference.startswith("  2gu3_A score_1: expected 0.")
    with pytest.raises(SystemExit, match="The results of chopboard changed"):
        regenerate_table()

    monkeypatch.setattr(chopboard_method, "_ALGORITHM_VERSION", "next")
    regenerate_table()
    version, results = read_expected_results("chopboard")
    assert version.startswith("next+")
    assert results[key] == pytest.approx(changed_results["chopboard"][key])
