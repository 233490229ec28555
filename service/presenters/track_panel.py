"""The tracks of the chain page, their comparison with the first one, and the data for its scripts."""

from dataclasses import dataclass

from flask import url_for

from pipeline.domains.agreement import JOINT_REFERENCE, JOINT_SOURCES, Agreement, compare_choppings, do_choppings_agree
from pipeline.domains.cases import SourceType
from pipeline.domains.chopping import Chopping
from pipeline.exports.records import PALETTE
from service.presenters.chains import ChainDetail
from service.presenters.formatting import format_chopping_key
from service.presenters.overlaps import Overlaps, compute_overlaps
from service.presenters.tracks import Track, build_tracks
from service.schemas.positions import convert_to_positions

_MAX_EXPANDED_RERUNS = 3
_MAX_EXPANDED_RANK = 2


@dataclass(frozen=True)
class TrackPanel:
    tracks: list[Track]
    placed_tracks: list[Track]  # those whose chopping fits the chain
    agreements: dict[str, Agreement]  # of the first track with each other complete answer, by key
    overlaps: list[tuple[Track, Overlaps]]  # likewise
    matches: dict[str, list[str]]  # for every other track, the keys of the answers that it agrees with
    expanded_keys: set[str]  # the tracks that are visible at first, so that the 3D views stay on the screen


def build_track_panel(detail: ChainDetail, first_key: str) -> TrackPanel:
    labels = detail.chain.structure.residue_labels
    tracks = build_tracks(detail.choppings, len(labels), labels, first=first_key)
    placed_tracks = [track for track in tracks if track.origin.chopping is not None]
    choppings = {track.origin.key: track.origin.chopping or Chopping(()) for track in placed_tracks}
    first_chopping = next(iter(choppings.values()), Chopping(()))
    answers = {
        track.origin.key: track
        for track in placed_tracks[1:]
        if track.origin.is_answer and track.origin.is_complete and track.origin.chopping
    }
    matches = {
        key: [answer_key for answer_key in answers if do_choppings_agree(chopping, choppings[answer_key])]
        for key, chopping in list(choppings.items())[1:]
        if key not in answers
    }
    rerun_keys = [rerun.key for rerun in detail.reruns if rerun.rank == 1][:_MAX_EXPANDED_RERUNS]
    default_keys = [
        source.key
        for source in detail.default_choppings
        if source.rank <= _MAX_EXPANDED_RANK or matches.get(source.key)
    ]
    return TrackPanel(
        tracks,
        placed_tracks,
        agreements={key: compare_choppings(first_chopping, choppings[key]) for key in answers},
        overlaps=[(track, compute_overlaps(first_chopping, choppings[key])) for key, track in answers.items()],
        matches=matches,
        expanded_keys={*rerun_keys, *default_keys},
    )


def build_script_data(
    detail: ChainDetail, panel: TrackPanel, reference: str, next_url: str | None
) -> dict[str, object]:
    """Return the JSON object that the chain page's scripts read."""
    other_tracks = panel.placed_tracks[1:]
    # The second 3D view shows the loaded sources and the verdict; if there are none, it shows the other tracks.
    second_view_tracks = [
        track for track in other_tracks if track.origin.is_loaded or track.origin.source_type == SourceType.VERDICT
    ] or other_tracks
    tracks = [
        {
            "key": track.origin.key,
            "name": format_chopping_key(track.origin.key),
            "domains": convert_to_positions(track.origin.chopping),
            "colours": track.colours,
            "side": int(track in second_view_tracks),
        }
        for track in panel.placed_tracks
    ]
    return {
        "chainId": detail.chain.chain_id,
        "api": url_for("chains.get_chain", chain_id=detail.chain.chain_id),
        "labels": detail.chain.structure.residue_labels,
        "sequence": detail.chain.sequence,
        "palette": PALETTE,
        "tracks": tracks,
        "opponent": _select_second_view_key(panel, reference),
        "replaces": detail.replaces,
        "basis": detail.basis,
        "hasVerdict": bool(detail.verdict),
        "next": next_url,
    }


def _select_second_view_key(panel: TrackPanel, reference: str) -> str | None:
    """Return the initial track of the second 3D view: `reference`, or the closer part of a joint reference."""
    sources = JOINT_SOURCES if reference == JOINT_REFERENCE else [reference]
    if keys := [source for source in sources if source in panel.agreements]:
        return max(keys, key=lambda key: panel.agreements[key].closeness)
    return panel.placed_tracks[1].origin.key if len(panel.placed_tracks) > 1 else None
