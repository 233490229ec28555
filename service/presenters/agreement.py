"""Agreement counts for the overview and for a superfamily."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product

from flask_login import current_user

from pipeline.errors import NotFoundError
from pipeline.store.models.cases import ALL_CHAINS
from pipeline.store.references.class_names import load_superfamily_names
from pipeline.store.review.tallies import Tally, load_tallies
from service.choices import list_methods, list_references
from service.connection import get_connection

MAX_DOMAIN_BUCKET = 5  # this count and all above share a row
MIN_CHAINS_FOR_SHARE = 20  # with fewer, one chain would move a percentage by more than five points


@dataclass
class PairTally:
    """The counts of one pair of sources. All but `excluded` are of the cases that have no qualifier."""

    method: str
    reference: str
    kinds: Counter[str] = field(default_factory=Counter)
    by_domains: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    patterns: Counter[tuple[str, int, int]] = field(default_factory=Counter)  # kind, and the two domain counts
    excluded: Counter[str] = field(default_factory=Counter)  # by each case's first qualifier


def _sum_tallies(tallies: Iterable[Tally]) -> dict[tuple[str, str], PairTally]:
    pairs: dict[tuple[str, str], PairTally] = {}
    for row in tallies:
        if (key := (row.method, row.reference)) not in pairs:
            pairs[key] = PairTally(*key)
        if row.qualifiers:
            pairs[key].excluded[row.qualifiers[0]] += row.chains
        else:
            pairs[key].kinds[row.kind] += row.chains
            pairs[key].by_domains[min(row.reference_domains, MAX_DOMAIN_BUCKET)][row.kind] += row.chains
            pairs[key].patterns[row.kind, row.method_domains, row.reference_domains] += row.chains
    return pairs


@dataclass(frozen=True)
class AgreementCounts:
    tallies: list[Tally]  # of the cases without qualifiers
    excluded: list[Tally]
    superfamily: str = ALL_CHAINS
    name: str | None = None  # of the superfamily


@dataclass(frozen=True)
class AgreementMatrix:
    pairs: dict[tuple[str, str], PairTally]  # by method and reference
    methods: list[str]
    references: list[str]
    selected: PairTally | None


def load_agreement_counts(superfamily: str = ALL_CHAINS) -> AgreementCounts:
    rows = load_tallies(get_connection(), current_user.is_authenticated, superfamily)
    return AgreementCounts([row for row in rows if not row.qualifiers], [row for row in rows if row.qualifiers])


def load_superfamily_counts(code: str) -> AgreementCounts:
    """Raises NotFoundError if the superfamily `code` has no case."""
    counts = load_agreement_counts(code)
    if not (counts.tallies or counts.excluded):
        raise NotFoundError(f"No chain that has been compared is in a superfamily {code}.")
    return replace(counts, superfamily=code, name=load_superfamily_names(get_connection(), [code]).get(code))


def build_agreement_matrix(counts: AgreementCounts, method: str, reference: str) -> AgreementMatrix:
    """The selected pair is (`method`, `reference`) if that has cases, and otherwise the first pair that does."""
    pairs = _sum_tallies([*counts.tallies, *counts.excluded])
    methods = [source for source in list_methods() if any(pair.method == source for pair in pairs.values())]
    references = [source for source in list_references() if any(pair.reference == source for pair in pairs.values())]
    selected = next((pairs[key] for key in [(method, reference), *product(methods, references)] if key in pairs), None)
    return AgreementMatrix(pairs, methods, references, selected)
