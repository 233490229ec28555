import pytest

from pipeline.jobs.submission_worker import SubmissionWorker, create_computing_process
from service.app import create_app
from tests.service.helpers import sign_in


@pytest.fixture
def app(demo_database):
    return create_app(demo_database.engine)


@pytest.fixture
def anonymous(app):
    return app.test_client()


@pytest.fixture
def public_client(demo_database):
    """An anonymous visitor of a service that runs with --public-read."""
    return create_app(demo_database.engine, is_public_read=True).test_client()


@pytest.fixture
def client(app, demo_database):
    """A signed-in user who only reads."""
    return sign_in(app, demo_database, "demo")


@pytest.fixture
def add_curator(app, demo_database):
    """Return a function that adds a user, and returns a client with their token."""
    return lambda name: sign_in(app, demo_database, name)


@pytest.fixture
def curator(add_curator):
    return add_curator("first")


@pytest.fixture(scope="session")
def computing_process():
    yield (process := create_computing_process())
    process.close()


@pytest.fixture
def process_submissions(demo_database, computing_process):
    """Return a function that runs the submissions' jobs, as `serve` does, until none is left."""

    def consume_jobs(process=computing_process):
        SubmissionWorker(demo_database.engine, process).consume_jobs(until_empty=True)

    return consume_jobs
