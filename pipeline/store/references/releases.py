"""Finding stored releases, and setting which one is current."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, exists, func, select, update
from sqlalchemy.orm import Session

from pipeline.errors import ChopboardError, NotFoundError
from pipeline.references.records import Content
from pipeline.store.models import PlacementRow, ReleaseRow

_RELEASE_ORDER = (ReleaseRow.source, ReleaseRow.content, ReleaseRow.release_id)


class ReleaseSummary(NamedTuple):
    """The columns of `chopboard references list`."""

    release_id: int
    source: str
    content: str
    name: str
    is_current: bool
    size: int
    loaded_at: datetime


def list_releases(connection: Connection) -> list[ReleaseSummary]:
    query = select(*ReleaseRow.__table__.c[ReleaseSummary._fields]).order_by(*_RELEASE_ORDER)
    return list(map(ReleaseSummary._make, connection.execute(query)))


def has_release(engine: Engine, source: str) -> bool:
    with Session(engine) as session:
        return find_current_release(session, source, Content.DOMAINS) is not None


def load_source_releases(session: Session, source: str) -> Sequence[ReleaseRow]:
    """Return the releases of `source`, by content and then in the order of loading."""
    return session.scalars(select(ReleaseRow).filter_by(source=source).order_by(*_RELEASE_ORDER)).all()


def find_current_release(session: Session, source: str, content: str) -> ReleaseRow | None:
    return session.scalar(select(ReleaseRow).filter_by(source=source, content=content, is_current=True))


def find_release_by_checksum(session: Session, source: str, checksum: str) -> ReleaseRow | None:
    return session.scalar(select(ReleaseRow).filter_by(source=source, checksum=checksum))


def resolve_release(session: Session, id_or_name: str) -> ReleaseRow:
    """Return the release that has `id_or_name` as its id, or else the only one that has it as its name."""
    releases = session.scalars(select(ReleaseRow)).all()
    matches = [release for release in releases if str(release.release_id) == id_or_name]
    matches = matches or [release for release in releases if release.name == id_or_name]
    hint = "`chopboard references list` shows their ids"
    if not matches:
        raise NotFoundError(f"there is no release {id_or_name}; {hint}")
    if len(matches) > 1:
        raise ChopboardError(f"several releases are named {id_or_name}; {hint}")
    return matches[0]


def resolve_release_pair(session: Session, old: str, new: str | None) -> tuple[ReleaseRow, ReleaseRow]:
    """Return the releases with the ids or names `old` and `new`. If `new` is None, the current release is used.

    Without `new`, `old` may name a source, and then stands for the release of its domains before the current one.
    """
    if new:
        return resolve_release(session, old), resolve_release(session, new)
    history = load_source_releases(session, old)
    history = [release for release in history if release.content == Content.DOMAINS] or history
    previous = history[0] if history else resolve_release(session, old)
    if not (current := find_current_release(session, previous.source, previous.content)):
        raise ChopboardError(f"{previous.source} has no current release, so name two")
    if history:
        if not (candidates := [release for release in history if not release.is_current]):
            raise ChopboardError(f"{old} has only one release")
        previous = max(candidates, key=lambda release: (release.release_id < current.release_id, release.release_id))
    return previous, current


def has_release_from_same_file(session: Session, release: ReleaseRow) -> bool:
    """Return whether another release of its source has its location, or no location and its file name."""
    is_same_file = func.coalesce(ReleaseRow.location == release.location, ReleaseRow.file_name == release.file_name)
    is_other_release = (ReleaseRow.source == release.source) & (ReleaseRow.release_id != release.release_id)
    return bool(session.scalar(select(exists().where(is_other_release, is_same_file))))


def set_current_release(session: Session, old: ReleaseRow | None, new: ReleaseRow | None) -> None:
    """Make `new` current instead of `old`. A unique index allows one current release, so `old` is flushed first."""
    for release, is_current in ((old, False), (new, True)):
        if release:
            release.is_current = is_current
            session.flush()


def transfer_placements(session: Session, old: ReleaseRow, new: ReleaseRow) -> None:
    statement = update(PlacementRow).filter_by(release_id=old.release_id).values(release_id=new.release_id)
    session.connection().execute(statement)


def count_placed_chains(session: Session, release: ReleaseRow) -> int:
    return session.execute(select(func.count()).where(PlacementRow.release_id == release.release_id)).scalar_one()


def delete_release(session: Session, release: ReleaseRow) -> None:
    """Delete `release`. Foreign keys cascade to its records, which are not loaded."""
    session.execute(delete(ReleaseRow).filter_by(release_id=release.release_id))
