"""The review queue and the tallies, through the API and the pages."""

import html
import random
import re
from urllib.parse import urlencode, urlsplit

import pytest

from tests.helpers import write_lines
from tests.service.helpers import extract_chain_ids, extract_links, extract_text, fetch_all_items, record_verdict

FILTERS = [
    ({"kind": "overcut"}, "kind = 'overcut'"),
    ({"min_shift": 1}, "boundary_shift >= 1"),
    ({"max_shift": 3}, "boundary_shift <= 3"),
    ({"min_domains": 2}, "reference_domains >= 2"),
    ({"max_domains": 1}, "reference_domains <= 1"),
    ({"method_domains": 2}, "method_domains = 2"),
    ({"min_length": 200}, "length >= 200"),
    ({"max_length": 310}, "length <= 310"),
    ({"superfamily": "3.40.50.720"}, "'3.40.50.720' = ANY (superfamilies)"),
    ({"references_differ": "true"}, "references_differ"),
    ({"alternative_matches": "false"}, "NOT alternative_matches"),
    ({"verdict": "fragment"}, "review = 'fragment'"),
    ({"verdict": "decided"}, "review <> 'none'"),
    ({"verdict": "open"}, "review = 'none'"),
]


def test_filtered_pages_and_counts_match_sql(curator, demo_database):
    for chain_id in ("19hc_A", "4at1_D", "1tii_E"):
        record_verdict(curator, chain_id, "fragment")
    # Give identical chains different review ranks.
    demo_database("UPDATE review_case SET place = place + abs(hashtext(chain_id)) % 3 * 900")
    generator = random.Random(0)
    filter_pairs = [generator.sample(FILTERS, 2) for _ in range(14)]
    nonempty_count = 0
    for filters in [*([single_filter] for single_filter in FILTERS), *filter_pairs, []]:
        filter_parameters = {name: value for parameters, _ in filters for name, value in parameters.items()}
        if len(filter_parameters) < len(filters):
            continue
        query = {"reference": "cath", "kind": "all", "verdict": "all"} | filter_parameters
        rows = demo_database(
            f"""SELECT chain_id, sequence_key FROM review_case WHERE (method, reference) = ('kludo', 'cath')
            AND {" AND ".join(["true", *(condition for _, condition in filters)])} ORDER BY place, sequence_key, 1"""
        )
        first_id_by_sequence = {sequence_key: chain_id for chain_id, sequence_key in reversed(rows)}
        all_ids = [chain_id for chain_id, _ in rows]
        grouped_ids = [chain_id for chain_id in all_ids if chain_id in first_id_by_sequence.values()]
        for group, expected in (("false", all_ids), ("true", grouped_ids)):
            items = fetch_all_items(curator, f"/api/v1/queue?{urlencode(query)}&limit=4&group={group}")
            assert [item["chain_id"] for item in items] == expected, query
        assert sum(curator.get("/api/v1/queue/counts", query_string=query).json["kinds"].values()) == len(rows)
        nonempty_count += bool(rows)
    assert nonempty_count > len(FILTERS)


def test_pages_and_next_case_links_follow_the_api_order(client):
    expected = [item["chain_id"] for item in fetch_all_items(client, "/api/v1/queue?reference=cath&limit=500")]
    assert len(expected) > 4
    listed_ids = []
    url = "/disagreements?limit=2&reference=cath&min_length=&superfamily=+"
    while url:
        page = client.get(url)
        listed_ids += extract_chain_ids(page)
        url = html.unescape("".join(re.findall(r'rel="next" href="([^"]+)"', page.text)))
    assert listed_ids == expected

    visited_ids = []
    page = client.get("/disagreements/next?reference=cath", follow_redirects=True)
    while page.request.path.startswith("/chains/"):
        visited_ids.append(page.request.path.removeprefix("/chains/"))
        page = client.get(extract_links(page, "/disagreements/next")[0][0], follow_redirects=True)
    assert visited_ids == expected
    assert "That was the last case" in page.text


def test_cases_are_ordered_by_descending_evidence(client, demo_database):
    items = fetch_all_items(client, "/api/v1/queue?reference=cath&group=false")
    evidence = [item["evidence"] for item in items]
    assert evidence == sorted(evidence, reverse=True)
    outvoted_ids = demo_database(
        """SELECT chain_id FROM disagreements AS cath JOIN comparisons AS scop USING (chain_id, method)
        WHERE (method, cath.reference, scop.reference, scop.kind) = ('kludo', 'cath', 'scop', 'correct')"""
    )
    assert (items[0]["chain_id"],) in outvoted_ids
    assert evidence[-1] < 0


@pytest.mark.parametrize("url", ["/", "/?method=cath&reference=scop", "/superfamilies/3.40.50.720", "/superfamilies"])
def test_each_count_links_to_a_list_of_that_length(curator, url):
    record_verdict(curator, "19hc_A", "accepted", source="cath")
    count_links = [
        (link, text) for link, text in extract_links(curator.get(url), "/disagreements?") if re.match(r"\d+( |$)", text)
    ]
    assert len(count_links) > 5
    for link, text in count_links:
        assert len(curator.get(f"/api/v1/queue?{urlsplit(link).query}").json["items"]) == int(text.split()[0]), link


def test_tallies_match_cases_after_releases_and_verdicts(curator, demo_database, chopboard, tmp_path):
    record_verdict(curator, "19hc_A", "edited", chopping="1-100,101-292", identical=True)
    release = ["19hcA01 v4_3_0 1.10.8.10 1-150:A", "19hcA02 v4_3_0 1.10.8.20 151-292:A"]
    assert chopboard("references", "load", write_lines(tmp_path / "cath-b", release), "--replace").status == 0
    record_verdict(curator, "19hc_B", "withdrawn")
    case_query = """SELECT method, reference, code, kind, method_domains, reference_domains, count(*)
        FROM cases, unnest(superfamilies || ''::text) AS code GROUP BY 1, 2, 3, 4, 5, 6"""
    tally_query = """SELECT method, reference, superfamily, kind, method_domains, reference_domains, sum(chains)
        FROM case_tally WHERE chains <> 0 GROUP BY 1, 2, 3, 4, 5, 6"""
    assert sorted(demo_database(tally_query)) == sorted(demo_database(case_query))
    overview = curator.get("/api/v1/overview").json
    assert sum(tally["chains"] for tally in overview["tallies"] + overview["excluded"]) == len(
        demo_database("TABLE cases")
    )


def test_superfamilies_are_ranked_by_how_systematically_they_disagree(client):
    ranked = fetch_all_items(client, "/api/v1/superfamilies?reference=cath&limit=2")
    assert ranked == client.get("/api/v1/superfamilies?reference=cath&limit=500").json["items"]
    assert ranked[0]["kinds"].keys() != {"correct"}
    assert sum(ranked[0]["kinds"].values()) > 1
    assert "where the reference has" in extract_text(
        client.get(f"/superfamilies/{ranked[0]['superfamily']}?reference=cath")
    )
    assert client.get("/superfamilies/9.9.9.9").status_code == 404
