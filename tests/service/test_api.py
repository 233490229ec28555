"""The API's conformance to its OpenAPI document, its errors, and a chain's resources."""

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.service.helpers import record_verdict

EXISTING_PATH_VALUES = {"chain_id": "19hc_A", "code": "3.40.50.720", "entry_id": "4at1"}
ERROR_FIELDS = {"code", "status", "message"}
STATUS_CODES_BY_INVALID_URL = {
    "/chains/9zzz_A": 404,
    "/chains/1pdo_a": 404,
    "/chains/a%00b": 400,
    "/disagreements?after=0:%00": 400,
    "/disagreements?kind=wrong": 422,
    "/disagreements?after=nan:x": 422,
    "/disagreements?limit=9999": 422,
    "/disagreements?reference=';--": 422,
    "/nowhere": 404,
}


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_schemathesis_finds_no_server_error(app, curator, mode):
    record_verdict(curator, "19hc_A", "accepted", source="cath")
    headers = {"Authorization": curator.environ_base["HTTP_AUTHORIZATION"]}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", app, headers=headers)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 30
    # The token operations come last, since they may revoke this test's token.
    for operation in sorted(operations, key=lambda operation: "tokens" in operation.path):
        has_input = len(operation.query) or len(operation.body)
        if not has_input and mode.is_negative:
            continue

        @settings(max_examples=8, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode))
        def validate_case(case):
            for name in EXISTING_PATH_VALUES.keys() & case.path_parameters.keys():
                case.path_parameters[name] = EXISTING_PATH_VALUES[name]
            case.call_and_validate(headers=headers, checks=[not_a_server_error, response_schema_conformance])

        validate_case()


def test_invalid_url_gets_an_error_page_or_a_json_error(client):
    for url, expected_status in STATUS_CODES_BY_INVALID_URL.items():
        page = client.get(url)
        assert page.status_code == expected_status, url
        assert "Back to the" in page.text, url
        response = client.get(f"/api/v1{url}")
        assert response.status_code == expected_status, url
        assert response.json.keys() == ERROR_FIELDS, url


def test_malformed_requests_get_json_errors_with_the_same_fields(curator):
    for response, expected_status in [
        (curator.get("/api/v1/queue?knid=overcut"), 422),
        (curator.get(f"/api/v1/queue?after={10**400}:1:a"), 422),
        (curator.put("/api/v1/queue"), 405),
        (curator.post("/api/v1/sql", data="{", content_type="application/json"), 400),
        (curator.post("/api/v1/sql", data="[" * 100_000, content_type="application/json"), 400),
        (curator.post("/api/v1/sql", json=[]), 422),
        (curator.post("/api/v1/sql", json={"sql": " " * (2 << 20)}), 413),
    ]:
        assert response.status_code == expected_status, response.text
        assert response.json.keys() == ERROR_FIELDS
    assert curator.get("/api/v1/queue?knid=overcut").json["message"] == "knid: Unknown field."
    assert curator.get(f"/api/v1/queue?after={2**62}:{-(2**62)}:a").json == {"items": [], "next": None}


def test_undefined_features_are_null(client):
    chain = client.get("/api/v1/chains/1bd2_C").json
    assert chain["length"] == 9
    assert [item["chopping"] for item in chain["choppings"]] == ["", "1-9"]
    assert chain["kludo_features"]["eigenvalue_11"] is None


def test_chain_has_overlaps_a_backbone_and_pictures(client):
    overlaps = client.get("/api/v1/chains/19hc_A/overlaps?method=scop&reference=scop").json
    assert overlaps == {"shared": [[292, 0]], "partners": [0]}
    coordinates_by_atom = client.get("/api/v1/chains/19hc_A/backbone").json["atoms"]
    assert list(map(len, coordinates_by_atom.values())) == [292] * 4
    for chain_id, residue_count, heat_map_size in (("19hc_A", 292, 200), ("1bd2_C", 9, 9)):
        pictures = client.get(f"/api/v1/chains/{chain_id}/pictures").json
        assert len(pictures["components"]) == residue_count
        assert len(pictures["heat_map"]) == heat_map_size
