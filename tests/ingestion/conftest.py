import pytest

from tests.ingestion.structures import Store
from tests.ingestion.workers import patch_workers_in_process


@pytest.fixture
def store(database, tmp_path):
    return Store(database, tmp_path)


@pytest.fixture
def in_process_workers(monkeypatch):
    patch_workers_in_process(monkeypatch)
