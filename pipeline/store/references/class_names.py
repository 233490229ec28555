"""The names of classification codes. Hierarchies share codes: CATH's architecture 2.10 is not ECOD's group 2.10."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, Select, and_, or_, select

from pipeline.references.superfamilies import SUPERFAMILY_PATTERNS
from pipeline.store.models import ClassNameRow, ReleaseRow
from pipeline.store.models.bulk import match_any


def select_superfamily_names() -> Select[str, str]:
    """Select `superfamily` and `name`, once for each current superfamily and for no other level."""
    is_superfamily = or_(
        *(
            and_(ReleaseRow.hierarchy == hierarchy, ClassNameRow.classification.regexp_match(f"^{pattern}$"))
            for hierarchy, pattern in SUPERFAMILY_PATTERNS.items()
        )
    )
    other_release = ReleaseRow.__table__.alias()
    preferred_release = (
        select(other_release.c.release_id)
        .where(
            other_release.c.is_current,
            other_release.c.content == ReleaseRow.content,
            other_release.c.hierarchy == ReleaseRow.hierarchy,
        )
        .order_by(other_release.c.source != other_release.c.hierarchy, other_release.c.source)
        .limit(1)
    )
    query = select(ClassNameRow.classification.label("superfamily"), ClassNameRow.name).join(ReleaseRow)
    return query.where(ReleaseRow.release_id == preferred_release.scalar_subquery(), is_superfamily)


def load_superfamily_names(connection: Connection, codes: Iterable[str]) -> dict[str, str]:
    """Return the names of those superfamilies in `codes` that have one."""
    query = select_superfamily_names().where(match_any(ClassNameRow.classification, set(codes)))
    return dict(connection.execute(query).all())


def load_class_names(connection: Connection, codes: Iterable[str]) -> Mapping[str, dict[str, str]]:
    """Return the names of `codes`, of any level, by the source of domains that they apply to.

    A source takes the names that were loaded under its own name, and otherwise those of its hierarchy's provider.
    """
    domain_release = ReleaseRow.__table__.alias()
    is_same_source = ReleaseRow.source == domain_release.c.source
    query = (
        select(domain_release.c.source, ClassNameRow.classification, ClassNameRow.name)
        .join_from(ClassNameRow, ReleaseRow)
        .join(domain_release, domain_release.c.is_current & (domain_release.c.hierarchy == ReleaseRow.hierarchy))
        .where(ReleaseRow.is_current, is_same_source | (ReleaseRow.source == ReleaseRow.hierarchy))
        .where(match_any(ClassNameRow.classification, set(codes)))
        .order_by(is_same_source)
    )
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for source, code, name in connection.execute(query):
        names[source][code] = name
    return names
