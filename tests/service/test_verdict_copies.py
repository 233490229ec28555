"""Copies of a verdict on identical chains."""

from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.domains.cases import SourceType
from pipeline.review.verdict_copies import Exclusion, ExclusionReason, VerdictContent, find_exclusion
from pipeline.store.postgres.programs import find_program, run_program
from pipeline.store.review.choppings import SourceChopping
from tests.helpers import parse_chopping, read_atom_lines, write_lines
from tests.service.helpers import record_verdict
from tests.service.verdict_helpers import PENTAMER, get_verdict, list_changes, load_cath_release

VERDICTS = "SELECT chain_id, decision, chopping FROM verdicts ORDER BY 1"


def get_exclusion_reasons(response):
    assert response.json["left_alone"] == [item["chain_id"] for item in response.json["left_out"]]
    return {item["chain_id"]: item["reason"] for item in response.json["left_out"]}


def test_copy_maps_residues_by_position_and_replaces_no_other_verdict(curator, chopboard, demo_database, tmp_path):
    lines = [line for line in read_atom_lines("1tii", "D") if line.startswith("ATOM")]
    shifted = [f"{line[:22]}{int(line[22:26]) + 500:4}{line[26:]}" for line in lines]
    chopboard("ingest", write_lines(tmp_path / "shifted.pdb", shifted))
    record_verdict(curator, "1tii_E", "unpacked")
    response = record_verdict(curator, "1tii_D", "edited", domains=[[[1, 40]], [[41, 98]]], identical=True)
    assert response.json["copied_to"] == [*PENTAMER[2:], "shifted_D"]
    assert get_exclusion_reasons(response) == {"1tii_E": "has_verdict"}
    copy = get_verdict(curator, "shifted_D")
    assert copy["chopping"] == "501-540,541-598"
    assert copy["copied_from"] == "1tii_D"
    assert copy["origin_verdict_id"] == response.json["verdict"]["verdict_id"]
    assert not copy["basis_changed"]

    assert get_exclusion_reasons(record_verdict(curator, "1tii_D", "accepted", source="cath")) == {
        "shifted_D": "source_missing"
    }
    record_verdict(curator, "1tii_F", "ambiguous")
    assert record_verdict(curator, "1tii_D", "withdrawn", identical=True).json["left_alone"] == ["1tii_E", "1tii_F"]
    assert demo_database("SELECT chain_id FROM verdicts ORDER BY 1") == [("1tii_E",), ("1tii_F",)]


def test_copies_follow_their_origin_without_being_requested_again(curator, demo_database):
    record_verdict(curator, "1tii_D", "accepted", source="cath", identical=True)
    record_verdict(curator, "1tii_H", "withdrawn")
    assert record_verdict(curator, "1tii_D", "edited", chopping="1-40,41-98").json["copied_to"] == PENTAMER[1:4]
    assert demo_database(VERDICTS) == [(chain_id, "edited", "1-40,41-98") for chain_id in PENTAMER[:4]]
    assert record_verdict(curator, "1tii_D", "withdrawn").json["copied_to"] == PENTAMER[1:4]
    assert demo_database(VERDICTS) == []
    assert demo_database("SELECT DISTINCT review FROM cases") == [("none",)]


def test_structure_decision_is_not_copied_and_withdraws_earlier_copies(curator, demo_database):
    response = record_verdict(curator, "1tii_D", "fragment", identical=True)
    assert get_exclusion_reasons(response) == dict.fromkeys(PENTAMER[1:], "structure_not_shown")
    assert not any(item["is_copy_withdrawn"] for item in response.json["left_out"])
    assert record_verdict(curator, "1tii_D", "ambiguous", identical=True).json["copied_to"] == PENTAMER[1:]
    response = record_verdict(curator, "1tii_D", "unpacked")
    assert [item["is_copy_withdrawn"] for item in response.json["left_out"]] == [True] * 4
    assert demo_database(VERDICTS) == [("1tii_D", "unpacked", None)]


def test_chain_with_another_reference_chopping_gets_no_copy(curator, chopboard, tmp_path):
    load_cath_release(chopboard, tmp_path, {"4at1_B": "8-100,101-153", "4at1_D": "8-99,100-153"})
    response = record_verdict(curator, "4at1_B", "accepted", source="cath", identical=True)
    assert get_exclusion_reasons(response) == {"4at1_D": "chopping_differs"}
    assert response.json["left_out"][0]["message"] == "It has a different chopping from CATH."
    assert get_verdict(curator, "4at1_D") is None


def build_choppings(**texts):
    return [
        SourceChopping(
            source, "1", text, parse_chopping(text), SourceType.REFERENCE if source == "cath" else SourceType.METHOD
        )
        for source, text in texts.items()
    ]


ORIGIN_CHOPPINGS = build_choppings(kludo="1-50,51-100", cath="1-100")


@pytest.mark.parametrize(
    ("accepted_source", "origin_choppings", "target_choppings", "differing_source"),
    [
        (None, ORIGIN_CHOPPINGS, build_choppings(kludo="1-51,52-100", cath="1-100"), None),
        (None, ORIGIN_CHOPPINGS, build_choppings(kludo="1-50,51-100"), None),
        ("kludo", ORIGIN_CHOPPINGS, build_choppings(kludo="1-51,52-100", cath="1-100"), "kludo"),
        ("cath", ORIGIN_CHOPPINGS, build_choppings(kludo="1-100", cath="1-100"), "kludo"),
        ("kludo", ORIGIN_CHOPPINGS, build_choppings(kludo="1-50,51-100", cath="1-99"), "cath"),
        (None, ORIGIN_CHOPPINGS[:1], ORIGIN_CHOPPINGS, "cath"),
        ("cath", ORIGIN_CHOPPINGS, [ORIGIN_CHOPPINGS[0], replace(ORIGIN_CHOPPINGS[1], state="partial")], "cath"),
    ],
)
def test_evidence_must_be_the_same(accepted_source, origin_choppings, target_choppings, differing_source):
    content = VerdictContent("accepted" if accepted_source else "ambiguous", accepted_source, None, "")
    expected = differing_source and Exclusion(ExclusionReason.CHOPPING_DIFFERS, differing_source)
    assert find_exclusion(content, origin_choppings, target_choppings) == expected


def test_confirmation_clears_the_copies_whose_evidence_is_the_same(curator, chopboard, demo_database, tmp_path):
    record_verdict(curator, "1tii_D", "accepted", source="cath", note="One fold", identical=True)
    choppings = dict.fromkeys(PENTAMER, "2-98") | {"1tii_G": "1-98", "1tii_H": "1-50,51-98"}
    load_cath_release(chopboard, tmp_path, choppings)
    assert list_changes(curator).keys() == set(PENTAMER) - {"1tii_G"}
    response = record_verdict(curator, "1tii_D", "confirmed")
    assert response.json["copied_to"] == ["1tii_E", "1tii_F"]
    assert list_changes(curator) == {"1tii_H": ["cath"]}
    assert demo_database("SELECT chopping, note FROM verdicts") == [("1-98", "One fold")] * 5
    assert record_verdict(curator, "1tii_D", "withdrawn").json["copied_to"] == PENTAMER[1:]
    assert list_changes(curator) == {}


def test_migration_links_copies_and_flags_the_unsupported_ones(use_database, chopboard):
    database = use_database()
    backup = Path(__file__).parents[1] / "store/release-0.3.0.dump"
    run_program(find_program("pg_restore"), [f"--dbname={database.url}", "-O", str(backup)])
    # The backup has a verdict on 1tii_D with four copies. Add what else that release could store: a copy whose own CATH
    # differs, a copy whose origin was withdrawn, and an accepted partial reference.
    database(
        """UPDATE verdict SET chopping = '2-98' WHERE chain_id = '1tii_F';
        UPDATE verdict SET decided_at = origin.decided_at, copied_from = '19hc_A'
        FROM (SELECT min(decided_at) AS decided_at FROM verdict WHERE chain_id = '19hc_A') AS origin
        WHERE chain_id = '1tii_G';
        UPDATE reference_placement SET state = 'partial', reason = 'a domain is not listed'
        WHERE source = 'cath' AND chain_id IN ('3fhk_A', '3enl_A')"""
    )
    history = "SELECT verdict_id, decision, chopping, note, curator, is_current FROM verdict_history ORDER BY 1"
    history_before = database(history)
    assert chopboard("db", "upgrade").status == 0
    assert database(history) == history_before
    links = database("SELECT chain_id, origin_verdict_id FROM verdicts WHERE copied_from IS NOT NULL")
    assert dict(links) == {"1tii_E": 5, "1tii_F": 5, "1tii_G": 7, "1tii_H": 5}
    changes = database("SELECT chain_id, changes FROM verdicts WHERE basis_changed AND chain_id NOT LIKE '3mer%%'")
    assert dict(changes) == {"1tii_F": ["origin"], "1tii_G": ["origin"], "3fhk_A": ["cath"]}
    assert database("SELECT DISTINCT review FROM cases WHERE chain_id = '1tii_G'") == [("changed",)]
