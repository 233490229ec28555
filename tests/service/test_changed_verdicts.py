"""Flagging a verdict whose evidence has changed, and confirming it."""

from tests.helpers import overwrite_columns, read_atom_lines, write_lines
from tests.service.helpers import extract_chain_ids, extract_text, record_verdict
from tests.service.verdict_helpers import list_changes, list_review_queue_chains, load_cath_release

CONTENT_FIELDS = ("decision", "source", "num_domains", "chopping", "note")


def test_every_changed_verdict_is_in_one_list(curator, chopboard, demo_database, tmp_path):
    for chain_id in ("3fhk_A", "2xhe_B", "1pdo_A", "19hc_A"):
        record_verdict(curator, chain_id, "accepted", source="cath")
    record_verdict(curator, "1tii_C", "fragment")
    record_verdict(curator, "1lcd_A", "ambiguous")
    record_verdict(curator, "1lcd_A", "withdrawn")
    assert list_changes(curator) == {}
    earlier_release = next(item for item in chopboard("references", "list").rows if item["source"] == "cath")
    # 3fhk_A now agrees with KluDo, 2xhe_B loses its only reference, 1tii_C gets its first, and 1pdo_A is unchanged.
    choppings = {"3fhk_A": "-2-144", "1tii_C": "195-230", "1pdo_A": "2-130", "19hc_A": "1-292"}
    load_cath_release(chopboard, tmp_path, choppings)

    expected_ids = ["1tii_C", "19hc_A", "2xhe_B", "3fhk_A"]
    assert list_changes(curator) == {chain_id: ["cath"] for chain_id in expected_ids}
    assert curator.get("/api/v1/verdicts?limit=1").json["changed_count"] == 4
    assert extract_chain_ids(curator.get("/verdicts?changed=true")) == expected_ids
    assert "changed=true" in curator.get("/verdicts?changed=true&limit=1").text.partition('rel="next"')[2]
    assert "19hc_A" in list_review_queue_chains(curator)
    assert "CATH was -2-24,25-144 , and is -2-144 now" in extract_text(curator.get("/chains/3fhk_A"))
    assert "CATH was 40-261 , and has no chopping now" in extract_text(curator.get("/chains/2xhe_B"))
    assert "CATH is new for this chain" in extract_text(curator.get("/chains/1tii_C"))
    assert "4 changed" in extract_text(curator.get("/"))
    assert "The basis of 4 verdicts has changed" in extract_text(curator.get("/disagreements"))

    assert chopboard("references", "use", earlier_release["release_id"]).status == 0
    assert list_changes(curator) == {}
    assert demo_database("SELECT chain_id FROM cases WHERE review = 'changed'") == []


def test_reference_that_becomes_partial_or_complete_raises_the_flag(curator, chopboard, tmp_path):
    record_verdict(curator, "3enl_A", "accepted", source="cath")
    load_cath_release(chopboard, tmp_path, {"3enl_A": "1-126,127-436"}, first_ordinal=2)
    assert list_changes(curator) == {"3enl_A": ["cath"]}
    assert "is partial now" in extract_text(curator.get("/chains/3enl_A"))
    record_verdict(curator, "3enl_A", "confirmed")
    assert list_changes(curator) == {}
    load_cath_release(chopboard, tmp_path, {"3enl_A": "1-126,127-436"})
    assert list_changes(curator) == {"3enl_A": ["cath"]}


def test_confirmation_repeats_every_decision(curator, add_curator, chopboard, tmp_path):
    proposals = {
        "3enl_A": {"decision": "accepted", "source": "cath"},
        "1emd_A": {"decision": "edited", "chopping": "1-100,101-312"},
        "1pdo_A": {"decision": "fragment"},
        "1lcd_A": {"decision": "unpacked"},
        "1h4a_X": {"decision": "ambiguous"},
    }
    originals = {
        chain_id: record_verdict(curator, chain_id, note="Why", **fields).json["verdict"]
        for chain_id, fields in proposals.items()
    }
    outdated_basis = curator.get("/api/v1/chains/1pdo_A").json["basis"]
    load_cath_release(chopboard, tmp_path, {"3enl_A": "1-436"})
    assert list_changes(curator).keys() == proposals.keys()
    assert record_verdict(curator, "1pdo_A", "confirmed", basis=outdated_basis).status_code == 409

    second = add_curator("second")
    for chain_id, original in originals.items():
        assert 'data-decision="confirmed"' in second.get(f"/chains/{chain_id}").text
        for fields in ({"decision": "confirmed"}, {"decision": "accepted", "source": "verdict"}):
            verdict = record_verdict(second, chain_id, **fields).json["verdict"]
            assert [verdict[name] for name in CONTENT_FIELDS] == [original[name] for name in CONTENT_FIELDS]
            assert verdict["curator"] == "second"
            assert verdict["is_confirmation"]
            assert not verdict["basis_changed"]
    assert list_changes(curator) == {}
    assert record_verdict(second, "1pdo_A", "confirmed", note="Still so").json["verdict"]["note"] == "Why\n\nStill so"


def test_new_atoms_raise_the_flag_but_a_rerun_or_a_new_tool_does_not(curator, chopboard, demo_database, tmp_path):
    lines = read_atom_lines("1pdo")
    chopboard("ingest", path := write_lines(tmp_path / "model.pdb", lines))
    record_verdict(curator, "model_A", "edited", chopping="2-60,61-130")
    record_verdict(curator, "1pdo_A", "ambiguous")
    chopboard("ingest", path, "--kernel", "MD")
    results_path = write_lines(tmp_path / "results_path.txt", [f"1pdoA\t{'0' * 32}\t129\t1\t2-130\t0.9"])
    assert chopboard("references", "load", results_path, "--source", "chainsaw").status == 0
    assert "chainsaw" in [item["key"] for item in curator.get("/api/v1/chains/1pdo_A").json["choppings"]]
    assert list_changes(curator) == {}

    # A revision of the model: its atoms move by 0.1 Å, and it lacks the first two residues.
    revised = [
        overwrite_columns(line, 30, f"{float(line[30:38]) + 0.1:8.3f}") for line in lines if int(line[22:26]) >= 4
    ]
    assert chopboard("ingest", write_lines(path, revised), "--replace").status == 0
    assert list_changes(curator)["model_A"][0] == "structure"
    assert "The atoms have changed" in curator.get("/chains/model_A").text
    assert record_verdict(curator, "model_A", "confirmed").json["verdict"]["chopping"] == "4-60,61-130"

    demo_database("UPDATE verdict SET chopping = '500-600', input_checksum = 'other' WHERE chain_id = 'model_A'")
    assert "cannot be confirmed" in record_verdict(curator, "model_A", "confirmed").json["message"]
    assert 'data-decision="confirmed"' not in curator.get("/chains/model_A").text
