"""The rerun form and API follow from the method registry."""

from dataclasses import dataclass

import pytest

from pipeline.domains.method_spec import MethodSpec, ParameterSpec, ScoreType
from pipeline.domains.methods import METHODS
from service.schemas.reruns import build_parameters_schema
from tests.service.helpers import extract_text

RERUNS_URL = "/api/v1/chains/1pdo_A/reruns"


@dataclass(frozen=True)
class WindowParameters:
    window_size: int = 50


@pytest.fixture
def window_method(monkeypatch):
    parameter = ParameterSpec("window_size", "--window-size", int, "Residues in a window.", 10, 100)
    spec = MethodSpec("window", "Window", __name__, WindowParameters, (parameter,), ScoreType.CONFIDENCE, True)
    monkeypatch.setitem(METHODS, spec.name, spec)


def test_registered_method_gets_a_rerun_form_and_is_accepted(curator, window_method):
    page = curator.get("/chains/1pdo_A")
    assert "Rerun Window with other parameters" in extract_text(page)
    assert 'name="method" value="window"' in page.text
    assert 'name="window_size" step="1" min="10" max="100" placeholder="50"' in page.text
    assert {"method", "window_size", "kernel"} <= build_parameters_schema().fields.keys()

    parameters = {"method": "window", "window_size": 20}
    assert curator.post(RERUNS_URL, json=parameters).json["parameters"] == parameters
    progress_page = curator.post("/chains/1pdo_A/rerun", data=parameters, follow_redirects=True)
    assert "with method window, window size 20" in extract_text(progress_page)
    assert curator.post(RERUNS_URL, json={"method": "kludo", "seed": 1}).json["parameters"] == {"seed": 1}


def test_rerun_accepts_only_the_parameters_of_its_method(curator, window_method):
    for body, field in [
        ({"method": "window", "window_size": 5}, "window_size"),
        ({"method": "window", "kernel": "MD"}, "kernel"),
        ({"window_size": 20}, "window_size"),
        ({"method": "chopboard"}, "method"),
        ({"method": ["window"]}, "method"),
        ({"min_domains": 3, "max_domains": 2}, "min_domains"),
    ]:
        response = curator.post(RERUNS_URL, json=body)
        assert response.status_code == 422
        assert response.json["message"].startswith(f"{field}:")
