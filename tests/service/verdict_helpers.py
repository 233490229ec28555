"""Helpers for the tests of verdicts."""

import re

from pipeline.domains.chopping import parse_ted
from tests.helpers import write_lines
from tests.service.helpers import fetch_all_items

PENTAMER = [f"1tii_{name}" for name in "DEFGH"]


def get_sign_in_path(result):
    """Return the path of the link that a `users` command printed."""
    return re.search(r"/sign-in/\S+", result.out + result.err)[0]


def list_review_queue_chains(client, query=""):
    return [item["chain_id"] for item in fetch_all_items(client, f"/api/v1/queue?reference=cath&group=false&{query}")]


def list_changes(client):
    """Return the `changes` of item verdict in the list of changed verdicts, by chain."""
    return {
        item["chain_id"]: item["changes"] for item in fetch_all_items(client, "/api/v1/verdicts?changed=true&limit=2")
    }


def get_verdict(client, chain_id):
    return client.get(f"/api/v1/chains/{chain_id}").json["verdict"]


def load_cath_release(chopboard, directory, choppings, first_ordinal=1):
    """Replace CATH with a release that has only `choppings`, which maps chain ids to TED notation."""
    lines = []
    for chain_id, chopping in choppings.items():
        entry, chain = chain_id.split("_")
        for ordinal, domain in enumerate(parse_ted(chopping), first_ordinal):
            ranges = ",".join(f"{first}-{last}:{chain}" for first, last in domain)
            lines.append(f"{entry}{chain}{ordinal:02} v4_3_0 1.10.8.10 {ranges}")
    result = chopboard("references", "load", write_lines(directory / "cath-b", lines), "--replace")
    assert result.status == 0, result.err
