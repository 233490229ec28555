"""Addresses that curators might ask for, with values drawn at random so that few are asked twice."""

import random
from collections.abc import Callable
from urllib.parse import quote, urlencode

import psycopg

_REQUESTS_PER_KIND = 100
_PAIRS = [
    ("kludo", "scop_or_cath"),
    ("kludo", "cath"),
    ("chopboard", "scop_or_cath"),
    ("chopboard", "cath"),
    ("cath", "scop"),
]
_KINDS = ["overcut", "undercut", "boundary", "other"]


def build_request_paths(url: str) -> dict[str, list[str]]:
    generator = random.Random(0)
    pick, between = generator.choice, generator.randint
    with psycopg.connect(url) as connection:

        def sample(columns: str, table: str, condition: str = "true") -> list[tuple]:
            order = f"hashtext(({columns})::text)"
            return connection.execute(
                f"SELECT {columns} FROM {table} WHERE {condition} ORDER BY {order} LIMIT 500"
            ).fetchall()

        chains = sample("chain_id, sequence", "chain")
        cursors = sample("method, reference, place, sequence_key, chain_id", "review_case", "kind <> 'correct'")
        # Drawn by chain, so that the large superfamilies come up most.
        codes = [row[0][0] for row in sample("superfamilies, chain_id", "review_case", "superfamilies <> '{}'")]
        domains = [row[0][0] for row in sample("names", "reference_placement", "chain_id NOT LIKE 'copy%'")]
        accessions = [row[0] for row in sample("accession", "uniprot_segments JOIN chain USING (chain_id)")]
        names = [row[0] for row in sample("name", "classifications")]

    filters: dict[str, Callable[[], dict[str, object]]] = {
        "kind": lambda: {"kind": pick(_KINDS)},
        "shift": lambda: {"min_shift": (low := between(1, 200)), "max_shift": low + between(5, 100)},
        "domains": lambda: {"min_domains": (low := between(1, 12)), "max_domains": low + between(0, 1)},
        "length": lambda: {"min_length": (low := between(20, 1500)), "max_length": low + between(10, 300)},
        "superfamily": lambda: {"superfamily": pick(codes)},
        "verdict": lambda: {"verdict": pick(["none", "changed", "decided", "edited", "ambiguous", "all"])},
        "references differ": lambda: {"references_differ": pick(["true", "false"])},
        "alternative matches": lambda: {"alternative_matches": pick(["true", "false"])},
        "ungrouped": lambda: {"group": "false"},
        "identical chains": lambda: {"identical_to": pick(chains)[0], "group": "false", "kind": "all"},
    }

    def pair() -> dict[str, object]:
        return dict(zip(("method", "reference"), pick(_PAIRS), strict=True))

    def queue(*parts: dict[str, object]) -> str:
        return "/disagreements?" + urlencode({name: value for part in (pair(), *parts) for name, value in part.items()})

    def deep() -> str:
        method, reference, *cursor = pick(cursors)
        return urlencode({"method": method, "reference": reference, "after": ":".join(map(str, cursor))})

    def search(text: str) -> str:
        return "/chains?" + urlencode({"q": text})

    path_factories: dict[str, Callable[[], str]] = {
        "overview": lambda: "/?" + urlencode(pair()),
        "queue": queue,
        **{f"queue by {name}": lambda draw=draw: queue(draw()) for name, draw in filters.items()},
        "queue by three filters": lambda: queue(*(draw() for draw in generator.sample(list(filters.values()), 3))),
        "queue of agreements": lambda: queue({"kind": pick(["correct", "all"]), "verdict": "all", "group": "false"}),
        "queue of agreements, filtered": lambda: queue(
            pick(list(filters.values()))(), {"kind": pick(["correct", "all"])}
        ),
        "deep page": lambda: "/disagreements?" + deep(),
        "next case": lambda: "/disagreements/next?" + deep(),
        "chain": lambda: "/chains/" + quote(pick(chains)[0]),
        "superfamilies": lambda: "/superfamilies?" + urlencode(pair()),
        "superfamily": lambda: "/superfamilies/" + pick(codes),
        "verdicts": lambda: f"/verdicts?after={between(1, 50_000)}",
        "search by id": lambda: search(pick([pick(chains)[0], pick(domains), pick(accessions), pick(codes)])),
        "search by name": lambda: search(pick([pick(names), pick(pick(names).split()), "crystal structure"])),
        "search by sequence": lambda: search(pick(chains)[1][between(0, 1) * 10 :]),
        "solubility": lambda: "/solubility?measured=" + pick(["true", "false"]),
        "API solubility": lambda: (
            f"/api/v1/solubility?measured={pick(['true', 'false'])}&after={quote(pick(chains)[0])}"
        ),
        "API queue": lambda: "/api/v1/queue?" + deep(),
        "API counts": lambda: "/api/v1/queue/counts?" + urlencode(pair()),
        "API disagreements": lambda: f"/api/v1/disagreements?after={generator.random()}:",
        "API chain": lambda: "/api/v1/chains/" + quote(pick(chains)[0]),
    }
    return {request_kind: [draw() for _ in range(_REQUESTS_PER_KIND)] for request_kind, draw in path_factories.items()}
