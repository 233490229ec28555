"""The benchmarks of Holland et al. (2006): `1qlab  2  (107-125; 137-239)(1-106)`."""

import re
from typing import NamedTuple

from pipeline.domains.chopping import LabelRange, parse_label_range
from pipeline.errors import InputError
from pipeline.structure.identifiers import BLANK_CHAIN_NAME

_RECORD = re.compile(r'[\s"]*([1-9][a-z0-9]{3})(\w?)[\s,;"]+(\d{1,3})[\s,;"]+(.*)', re.IGNORECASE)


class BenchmarkChain(NamedTuple):
    entry: str
    chain: str  # the files lower-case it, so its true case is unknown
    domains: list[list[LabelRange]]


def parse_benchmark_line(line: str) -> BenchmarkChain | None:
    """Parse one chain's record, or return None if `line` is not a record.

    >>> parse_benchmark_line("1qla_\\t 2\\t (107-125; 137-239)(1-106)")
    BenchmarkChain(entry='1qla', chain='A', domains=[[('107', '125'), ('137', '239')], [('1', '106')]])
    """
    if not (match := _RECORD.match(line)):
        return None
    entry_id, chain_name, domain_count, domain_text = match.groups()
    domains = [
        [parse_label_range(segment) for segment in re.split("[;,]", domain) if segment.strip()]
        for domain in re.findall(r"\(([^()]*\d[^()]*)\)", domain_text)
    ]
    if len(domains) != int(domain_count):
        raise InputError(f"{entry_id}{chain_name} should have {domain_count} domains, but lists {len(domains)}")
    return BenchmarkChain(entry_id.lower(), chain_name.strip("_") or BLANK_CHAIN_NAME, domains)
