"""Everything about one chain, for its page and its API resource."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from flask_login import current_user

from pipeline.domains.chopping import Chopping
from pipeline.domains.kludo.feature_names import FEATURES
from pipeline.errors import NotFoundError
from pipeline.review.basis import compute_basis_token
from pipeline.store.chains.visibility import list_identical_chains
from pipeline.store.models import ChainRow, Decision
from pipeline.store.models.views import VerdictHistoryView
from pipeline.store.references.class_names import load_class_names
from pipeline.store.results.consensus import DomainConsensus, load_consensus, load_refusals
from pipeline.store.results.solubility import load_graph_features, load_solubility
from pipeline.store.results.solubility_records import ChainSolubility, GraphFeatures
from pipeline.store.review.chain_details import load_annotated_chain
from pipeline.store.review.choppings import SourceChopping, load_choppings
from pipeline.store.review.comparisons import ChainCase, Comparison, list_chain_cases, list_chain_comparisons
from pipeline.store.review.qualifiers import load_chain_qualifiers
from pipeline.store.review.verdicts import list_verdicts
from service.connection import get_connection, get_session
from service.presenters.links import build_entry_links


@dataclass(frozen=True)
class ChainDetail:
    chain: ChainRow  # with the relationships that `load_annotated_chain` loads
    identical_count: int
    successors: list[str] | None  # None unless the entry is obsolete
    links: dict[str, str]
    qualifiers: Sequence[str]  # of the chain, and so of all its choppings
    choppings: list[SourceChopping]  # with the alternatives and the reruns
    refusals: dict[str, str]
    consensus: Sequence[DomainConsensus]
    cases: Sequence[ChainCase]
    history: Sequence[VerdictHistoryView]  # the latest first
    solubility: ChainSolubility
    graph_features: GraphFeatures | None

    @property
    def default_choppings(self) -> list[SourceChopping]:
        return [chopping for chopping in self.choppings if not chopping.setting_id]

    @property
    def reruns(self) -> list[SourceChopping]:
        return [chopping for chopping in self.choppings if chopping.setting_id]

    @property
    def kludo_features(self) -> dict[str, float | None]:
        features = self.chain.annotation and self.chain.annotation.kludo_features
        return {name: getattr(features, name) for name in FEATURES} if features else {}

    @property
    def verdict(self) -> VerdictHistoryView | None:
        """The verdict in force."""
        return self.history[0] if self.history and self.history[0].decision != Decision.WITHDRAWN else None

    @property
    def replaces(self) -> int | None:
        return self.history[0].verdict_id if self.history else None

    @property
    def basis(self) -> str:
        return compute_basis_token(self.chain.checksum, self.choppings)

    # Only the API reads these two, so they are loaded on first use.
    @cached_property
    def identical_ids(self) -> list[str]:
        return list_identical_chains(get_connection(), self.chain.chain_id, current_user.is_authenticated)

    @cached_property
    def comparisons(self) -> Sequence[Comparison]:
        return list_chain_comparisons(get_connection(), self.chain.chain_id)


def load_chain_detail(chain_id: str) -> ChainDetail:
    """An anonymous visitor gets no measurement, and no verdict record, which has a note and a curator's name."""
    connection = get_connection()
    is_signed_in = current_user.is_authenticated
    annotated = load_annotated_chain(get_session(), chain_id, includes_uploads=is_signed_in)
    return ChainDetail(
        chain=annotated.chain,
        identical_count=annotated.identical_count,
        successors=annotated.successors,
        links=build_entry_links(annotated.chain.entry, annotated.accessions),
        qualifiers=load_chain_qualifiers(connection, [chain_id]).get(chain_id, []),
        choppings=load_chain_choppings(chain_id),
        refusals=load_refusals(connection, chain_id),
        consensus=load_consensus(connection, chain_id),
        cases=list_chain_cases(connection, chain_id),
        history=list_verdicts(get_session(), chain_id) if is_signed_in else [],
        solubility=load_solubility(connection, chain_id, is_signed_in),
        graph_features=load_graph_features(connection, chain_id),
    )


def load_chain_choppings(chain_id: str) -> list[SourceChopping]:
    return load_choppings(get_connection(), [chain_id], alternatives=True, reruns=True)[chain_id]


def require_chopping(choppings: Sequence[SourceChopping], key: str) -> tuple[SourceChopping, Chopping]:
    """Return the member of `choppings` with this `key`, and its domains. Raises NotFoundError if it has none."""
    for source in choppings:
        if source.key == key and source.chopping is not None:
            return source, source.chopping
    raise NotFoundError(f"This chain has no chopping from {key}.")


def load_classification_names(choppings: Sequence[SourceChopping]) -> tuple[Mapping[str, dict[str, str]], list[str]]:
    """Return the names of the codes in `choppings` by source and code, and their distinct superfamily names."""
    superfamilies = [(chopping.source, code) for chopping in choppings for code in chopping.superfamilies if code]
    codes = [code for chopping in choppings for code in chopping.classifications]
    names = load_class_names(get_connection(), [*codes, *(code for _, code in superfamilies)])
    return names, list(dict.fromkeys(name for source, code in superfamilies if (name := names[source].get(code))))
