"""Helpers for calling the API and parsing pages with the test client."""

import html
import io
import re

from sqlalchemy.orm import Session

from pipeline.store.accounts import credentials, users
from pipeline.store.models import CredentialKind


def sign_in(app, database, name):
    """Return a client with a token of the user `name`, who is added if necessary."""
    with Session(database.engine) as session, session.begin():
        account = users.find_account(session, name) or users.add_account(session, name)
        token = credentials.issue_credential(session, account, CredentialKind.TOKEN, "command line")
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


def upload_file(client, name, data):
    return client.post("/api/v1/uploads", data={"file": (io.BytesIO(data), name)})


def get_submission(client, response):
    return client.get(f"/api/v1/submissions/{response.json['submission_id']}").json


def extract_text(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.text)).split())


def extract_chain_ids(page):
    return re.findall(r'<a href="/chains/([^"?]+)[^"]*">', page.text)


def extract_links(page, prefix):
    """Return the URL and the text of each link whose URL starts with `prefix`."""
    matches = re.findall(rf'<a [^>]*href="({re.escape(prefix)}[^"]*)"[^>]*>([^<]*)', page.text)
    return [(html.unescape(url), text.strip()) for url, text in matches]


def extract_csrf_token(page):
    return re.search(r'name="csrf.token" (?:value|content)="([^"]+)"', page.text)[1]


def fetch_all_items(client, url):
    """Return the items of all pages of the API list at `url`, which must have a query string."""
    pages = [client.get(url).json]
    while pages[-1]["next"]:
        pages.append(client.get(f"{url}&after={pages[-1]['next']}").json)
    return [item for page in pages for item in page["items"]]


def record_verdict(client, chain_id, decision, **fields):
    """Post a verdict with the chain's current `replaces` and `basis`."""
    chain = client.get(f"/api/v1/chains/{chain_id}").json
    body = {"decision": decision, "replaces": chain["replaces"], "basis": chain["basis"], **fields}
    return client.post(f"/api/v1/chains/{chain_id}/verdicts", json=body)
