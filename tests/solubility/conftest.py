import pytest

from service.app import create_app


@pytest.fixture
def client(demo_database, chopboard):
    """A signed-in user, since anonymous visitors see no measurements."""
    chopboard("users", "add", "reader")
    client = create_app(demo_database.engine).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {chopboard('users', 'token', 'reader').out.strip()}"
    return client
