"""Recording verdicts through the API."""

from concurrent.futures import ThreadPoolExecutor

from tests.helpers import get_example_path
from tests.service.helpers import extract_text, fetch_all_items, record_verdict
from tests.service.verdict_helpers import PENTAMER, list_review_queue_chains, load_cath_release


def test_verdict_keeps_its_curator_note_and_history(curator, add_curator, demo_database):
    assert "19hc_A" in list_review_queue_chains(curator)
    verdict = record_verdict(curator, "19hc_A", "accepted", source="kludo:2", note="Two lobes").json["verdict"]
    ((expected,),) = demo_database(
        "SELECT chopping FROM choppings WHERE (chain_id, source, rank) = ('19hc_A', 'kludo', 2)"
    )
    assert verdict["curator"] == "first"
    assert verdict["note"] == "Two lobes"
    assert verdict["chopping"] == expected
    assert "19hc_A" not in list_review_queue_chains(curator)
    assert list_review_queue_chains(curator, "verdict=accepted") == ["19hc_A"]

    second = add_curator("second")
    response = record_verdict(second, "19hc_A", "edited", chopping=" 1 – 50_200-292, 51-190")
    assert response.json["verdict"]["num_domains"] == 2
    assert demo_database("SELECT curator, chopping FROM verdicts") == [("second", "1-50_200-292,51-190")]
    assert record_verdict(second, "19hc_A", "withdrawn").status_code == 201
    assert record_verdict(second, "19hc_A", "withdrawn").status_code == 409
    assert record_verdict(second, "19hc_A", "confirmed").status_code == 409
    assert demo_database("TABLE verdicts") == []
    assert "19hc_A" in list_review_queue_chains(curator)
    history = fetch_all_items(curator, "/api/v1/chains/19hc_A/verdicts?limit=1")
    assert [item["decision"] for item in history] == ["withdrawn", "edited", "accepted"]
    assert [item["is_current"] for item in history] == [True, False, False]
    assert history == fetch_all_items(curator, "/api/v1/verdicts?limit=2")


def test_one_of_several_concurrent_verdicts_is_stored(add_curator, demo_database):
    curators = [add_curator(f"curator{number}") for number in range(5)]

    def submit_verdict(client, chain_id):
        return client.post(f"/api/v1/chains/{chain_id}/verdicts", json={"decision": "ambiguous", "identical": True})

    with ThreadPoolExecutor(5) as threads:
        responses = list(threads.map(submit_verdict, curators, PENTAMER))
    assert sorted(response.status_code for response in responses) == [201, 409, 409, 409, 409]
    ((curator_name, row_count),) = demo_database("SELECT curator, count(*) FROM verdict_history GROUP BY 1")
    assert row_count == 5
    assert all(curator_name in response.json["message"] for response in responses if response.status_code == 409)


def test_accepted_chopping_is_the_one_that_the_client_read(curator, chopboard, demo_database, tmp_path):
    url = "/api/v1/chains/3enl_A"
    basis = curator.get(url).json["basis"]
    load_cath_release(chopboard, tmp_path, {"3enl_A": "1-200,201-436"})

    def accept_cath(**fields):
        return curator.post(f"{url}/verdicts", json={"decision": "accepted", "source": "cath", **fields})

    assert accept_cath().status_code == 422
    assert accept_cath(basis=basis).status_code == 409
    assert accept_cath(basis="").status_code == 409
    assert "cath now gives 1-200,201-436" in accept_cath(chopping="1-126,127-436").json["message"]
    assert demo_database("TABLE verdict") == []
    assert accept_cath(chopping="1-200,201-436").json["verdict"]["chopping"] == "1-200,201-436"


def test_basis_covers_the_accepted_alternative_or_rerun(curator, chopboard, demo_database):
    chopboard("ingest", get_example_path("3enl"), "--kernel", "MD")
    url = "/api/v1/chains/3enl_A"
    for condition in ("is_default AND rank = 2", "NOT is_default AND rank = 1"):
        chain = curator.get(url).json
        key = "kludo:2" if condition.startswith("is_default") else chain["reruns"][0]["key"]
        demo_database(
            f"""UPDATE candidate SET chopping = '1-9', num_domains = 1, domains = '{{"{{[1,10)}}"}}' FROM method_setting
            WHERE method_setting.setting_id = candidate.setting_id AND method = 'kludo' AND {condition}"""
        )
        assert record_verdict(curator, "3enl_A", "accepted", source=key, basis=chain["basis"]).status_code == 409
        assert record_verdict(curator, "3enl_A", "accepted", source="cath", basis=chain["basis"]).status_code == 201
        assert record_verdict(curator, "3enl_A", "accepted", source=key).json["verdict"]["chopping"] == "1-9"


def test_partial_or_misfit_reference_cannot_be_accepted(curator, chopboard, demo_database, tmp_path):
    load_cath_release(chopboard, tmp_path, {"3enl_A": "1-126", "1pdo_A": "500-700"})
    partial = record_verdict(curator, "3enl_A", "accepted", source="cath")
    assert partial.status_code == 422
    assert "cath is partial" in partial.json["message"]
    assert "Edit its chopping" in partial.json["message"]
    assert "not in the coordinates" in record_verdict(curator, "1pdo_A", "accepted", source="cath").json["message"]
    assert demo_database("TABLE verdict") == []


def test_stale_result_is_marked_in_the_tracks_and_the_review_queue(curator, demo_database):
    urls = ("/chains/19hc_A", "/disagreements?reference=cath")
    assert not any("badge stale" in curator.get(url).text for url in urls)
    demo_database("UPDATE method_setting SET version = 'next' WHERE method = 'kludo'")
    for url in urls:
        page = curator.get(url).text
        assert "An earlier version of KluDo" in page
        assert "An earlier version of Chopboard" not in page


def test_track_label_describes_its_own_row(curator):
    page = curator.get("/chains/19hc_A?method=chopboard")
    assert "SCOP: fewer domains than Chopboard" in page.text
    assert "KluDo: more domains than Chopboard" in page.text
    assert "fewer domains" in extract_text(page)


INVALID_PROPOSALS = [
    ({"decision": "accepted"}, "source"),
    ({"decision": "accepted", "source": "cath"}, "basis: The decision accepted requires"),
    ({"decision": "accepted", "source": "cath", "domains": [[[1, 5]]]}, "chopping"),
    ({"decision": "accepted", "source": "ecod", "chopping": "1-292"}, "has choppings from chopboard, kludo"),
    ({"decision": "confirmed"}, "basis: The decision confirmed requires"),
    ({"decision": "confirmed", "chopping": "1-292"}, "chopping"),
    ({"decision": "fragment", "source": "cath"}, "source"),
    ({"decision": "edited"}, "chopping"),
    *(({"decision": "edited", "chopping": empty}, "at least one domain") for empty in ("", " ", ",")),
    *(({"decision": "edited", "domains": empty}, "at least one domain") for empty in ([], [[]])),
    ({"decision": "edited", "chopping": "1-100,90-200"}, "overlap"),
    ({"decision": "edited", "chopping": "1-100,200-150"}, "200-150 has no residue"),
    ({"decision": "edited", "chopping": "1-100_900-910"}, "runs from 1 to 292"),
    ({"decision": "edited", "chopping": "1-10 20-30"}, "not a range"),
    ({"decision": "edited", "chopping": "1-1 00"}, "not a range"),
    ({"decision": "edited", "domains": [[[0, 5]]]}, "not a range of positions"),
    ({"decision": "edited", "domains": [[[1, 5]], [[5, 9]]]}, "overlaps"),
    ({"decision": "edited", "domains": [[[1]]]}, "domains.0.0"),
    ({"decision": "fragment", "note": "a\0b"}, "note: Not valid text"),
    ({"decision": "fragment", "note": "\ud800"}, "note: Not valid text"),
    ({"decision": "fragment", "nite": ""}, "nite: Unknown field"),
]


def test_invalid_proposal_is_refused_with_its_cause(curator, demo_database):
    for proposal, cause in INVALID_PROPOSALS:
        response = curator.post("/api/v1/chains/19hc_A/verdicts", json=proposal)
        assert response.status_code == 422, proposal
        assert cause in response.json["message"]
    assert demo_database("TABLE verdict") == []


def test_notes_stay_text(curator):
    note = '=HYPERLINK("x")\r<script>alert(1)</script>'
    record_verdict(curator, "19hc_A", "ambiguous", note=note)
    for url in ("/chains/19hc_A", "/verdicts"):
        page = curator.get(url).text
        assert "&lt;script&gt;alert" in page
        assert "<script>alert" not in page
    escaped_note = "\"'" + note.replace('"', '""') + '"'
    assert escaped_note in curator.get("/api/v1/verdicts/export").text
    with curator.post("/api/v1/sql/csv", json={"sql": "SELECT note FROM verdicts"}) as download:
        assert download.text == f"note\n{escaped_note}\n"
