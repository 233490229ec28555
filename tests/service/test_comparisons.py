"""The views and lists of comparisons, which all read one table."""

from urllib.parse import parse_qsl

import pytest

from pipeline.examples import STRUCTURES
from pipeline.review.cases import backfill_cases
from pipeline.store.review.comparisons import list_disagreements
from tests.helpers import write_lines
from tests.service.helpers import fetch_all_items, record_verdict

MEASURES = "chain_id, reference, kind, overlap, ari, boundary_shift, iou, qualifiers"


@pytest.mark.parametrize(
    "query", ["", "reference=cath", "method=chopboard&reference=scop", "reference=scop&kind=overcut"]
)
def test_disagreement_list_is_the_view_ordered_by_overlap(curator, demo_database, query):
    record_verdict(curator, "19hc_A", "ambiguous")
    filters = {"method": "kludo", "reference": "scop_or_cath", **dict(parse_qsl(query))}
    condition = " AND ".join(f"{name} = '{value}'" for name, value in filters.items())
    expected = demo_database(f"SELECT chain_id FROM disagreements WHERE {condition} ORDER BY overlap, chain_id")
    assert len(expected) > 2
    items = fetch_all_items(curator, f"/api/v1/disagreements?limit=2&{query}")
    assert [(item["chain_id"],) for item in items] == expected


@pytest.mark.parametrize("pair", ["method=cath&reference=scop", "method=kludo&reference=chopboard"])
def test_disagreement_list_has_the_chains_of_the_review_queue(client, pair):
    cases = fetch_all_items(client, f"/api/v1/queue?{pair}&group=false")
    expected = sorted((case["overlap"], case["chain_id"]) for case in cases)
    assert len(expected) > 2
    items = fetch_all_items(client, f"/api/v1/disagreements?{pair}&limit=2")
    assert [(item["overlap"], item["chain_id"]) for item in items] == expected


def test_disagreement_list_omits_uploads_by_default(demo_database):
    def list_chain_ids(**options):
        with demo_database.engine.connect() as connection:
            page = list_disagreements(connection, "kludo", "chopboard", None, None, 100, **options)
        return [row.chain_id for row in page.rows]

    upload_id, *other_ids = list_chain_ids()
    demo_database("UPDATE review_case SET is_upload = true WHERE chain_id = %s", upload_id)
    assert list_chain_ids() == other_ids
    assert list_chain_ids(includes_uploads=True) == [upload_id, *other_ids]


def test_non_default_setting_has_cases_only_while_it_is_the_default(client, demo_database, sync, tmp_path):
    def set_default_kernel(kernel):
        demo_database("UPDATE method_setting SET is_default = false WHERE method = 'kludo'")
        demo_database("UPDATE method_setting SET is_default = true WHERE parameters->>'kernel' = %s", kernel)
        backfill_cases(demo_database.engine)

    def read_cases():
        return sorted(demo_database("TABLE cases")), sorted(demo_database("TABLE agreement"))

    ((default_kernel,),) = demo_database("SELECT parameters->>'kernel' FROM method_setting WHERE method = 'kludo'")
    default_cases = read_cases()
    (tmp_path / "in").mkdir()
    next(STRUCTURES.glob("3enl*")).copy_into(tmp_path / "in")
    assert sync('folders = "in"\n[[methods]]\nname = "kludo"\nkernel = "MD"').status == 0
    rerun_rows = sorted(demo_database(f"SELECT {MEASURES} FROM all_comparisons WHERE NOT is_default"))
    assert {row[1] for row in rerun_rows} == {"cath", "scop", "scop_or_cath"}
    assert read_cases() == default_cases
    chain_methods = {case["method"] for case in client.get("/api/v1/chains/3enl_A").json["cases"]}
    assert chain_methods == {"kludo", "chopboard", "cath", "scop"}
    contents = demo_database.contents()

    set_default_kernel("MD")
    assert sorted(demo_database(f"SELECT {MEASURES} FROM comparisons WHERE method = 'kludo'")) == rerun_rows
    kludo_cases = "FROM cases WHERE method = 'kludo' AND reference <> 'chopboard'"
    assert sorted(demo_database(f"SELECT {MEASURES} {kludo_cases}")) == rerun_rows
    assert len(demo_database("TABLE all_comparisons")) == len(contents["all_comparisons"])
    tallied_count = demo_database("SELECT sum(chains) FROM agreement")
    assert tallied_count == demo_database("SELECT count(*) FROM cases WHERE qualifiers = '{}'")

    set_default_kernel(default_kernel)
    assert demo_database.contents() == contents


def test_comparisons_are_the_cases_of_methods_against_loaded_releases(curator, demo_database, chopboard, tmp_path):
    record_verdict(curator, "3enl_A", "accepted", source="cath")
    merizo_file = write_lines(tmp_path / "answers", ["3enlA\t436\t436\t0\t1\t0.9\t1.0\t1-436"])
    assert chopboard("references", "load", merizo_file).status == 0
    expected = demo_database(
        f"""SELECT method, {MEASURES} FROM cases WHERE method IN ('kludo', 'chopboard', 'merizo')
        AND reference IN ('cath', 'scop', 'scop_or_cath', 'merizo')"""
    )
    assert {row[0] for row in expected} == {"kludo", "chopboard", "merizo"}
    assert sorted(demo_database(f"SELECT method, {MEASURES} FROM comparisons")) == sorted(expected)
