"""The layout of choppings as aligned tracks. Positions are percentages of the chain's length."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from pipeline.domains.agreement import compare_choppings, match_domains
from pipeline.domains.chopping import Boundary, Chopping, Segment
from pipeline.exports.records import PALETTE
from pipeline.store.review.choppings import SourceChopping

_SECONDARY_STRUCTURE_PATTERNS = {"helix": "[HGI]+", "strand": "E+"}
_MAX_DARK_LUMINANCE = 100  # of 255; a darker colour gets a white caption
_MAX_COLOUR_SOURCES = 8  # the tracks that an alternative may inherit colours from

type _ColouredChoppings = list[tuple[Chopping, list[int]]]


@dataclass(frozen=True)
class Block:
    left: float
    width: float
    style: str = ""
    caption: str = ""
    tooltip: str = ""
    colour: str = ""


@dataclass(frozen=True)
class Track:
    origin: SourceChopping
    colours: list[int]  # each domain's, in PALETTE
    blocks: list[Block]
    disputed: list[Block]  # where an answer differs from the first track
    boundaries: Sequence[Block] = ()  # where they have confidences


def build_tracks(
    choppings: Sequence[SourceChopping], length: int, labels: Sequence[str] = (), first: str | None = None
) -> list[Track]:
    """Return a track for each of `choppings` on a chain of `length` residues, starting with the key `first`.

    A domain inherits the colour of its match in the earliest track that has one. For an alternative, the tracks are
    tried in order of similarity. Captions and boundaries are included only with the residues' `labels`.
    """
    coloured: _ColouredChoppings = []
    tracks = []
    for origin in sorted(choppings, key=lambda source: source.key != first):
        if (chopping := origin.chopping) is None:
            tracks.append(Track(origin, [], [], []))
            continue
        colours = _choose_colours(chopping, coloured if origin.is_answer else _sort_by_similarity(chopping, coloured))
        blocks = [
            _build_domain_block(origin, index, segment, PALETTE[colours[index]], length, labels)
            for index, domain in enumerate(chopping.domains)
            for segment in domain
        ]
        disputed = []
        if origin.is_answer and origin.is_complete and coloured and len(chopping):
            spans = match_domains(coloured[0][0], chopping).disputed
            disputed = [_build_block(span, length, tooltip=f"Disputed {_format_range(span, labels)}") for span in spans]
        coloured.append((chopping, colours))
        boundaries = (
            [_build_boundary_block(boundary, length, labels) for boundary in origin.boundaries or ()] if labels else []
        )
        tracks.append(Track(origin, colours, blocks, disputed, boundaries))
    return tracks


def build_secondary_structure_blocks(states: str) -> list[Block]:
    return [
        _build_block(match.span(), len(states), style=element)
        for element, pattern in _SECONDARY_STRUCTURE_PATTERNS.items()
        for match in re.finditer(pattern, states)
    ]


def build_ruler(labels: Sequence[str], tick_count: int = 11) -> list[Block]:
    """Return `tick_count` evenly spaced ticks from the first residue to the last, captioned with their `labels`."""
    positions = sorted({round(step * (len(labels) - 1) / (tick_count - 1)) for step in range(tick_count)})
    return [Block(round(100 * (index + 0.5) / len(labels), 3), 0, caption=labels[index]) for index in positions]


def _sort_by_similarity(chopping: Chopping, earlier_tracks: _ColouredChoppings) -> _ColouredChoppings:
    return sorted(
        earlier_tracks[:_MAX_COLOUR_SOURCES],
        key=lambda pair: -compare_choppings(chopping, pair[0]).iou if pair[0] else 0,
    )


def _choose_colours(chopping: Chopping, earlier_tracks: _ColouredChoppings) -> list[int]:
    colours: dict[int, int] = {}
    for other, other_colours in earlier_tracks:
        if len(colours) == len(chopping):
            break
        matching = match_domains(chopping, other)
        for index, partner in matching.partners.items():
            if matching.table[partner][index] and other_colours[partner] not in colours.values():
                colours.setdefault(index, other_colours[partner])
    # Unmatched domains get colours that are unused on the page, or else unused in this track.
    page_colours = {colour for _, used in earlier_tracks for colour in used}
    unused_colours = cycle(
        sorted(range(len(PALETTE)), key=lambda colour: (colour in colours.values(), colour in page_colours))
    )
    return [colours[index] if index in colours else next(unused_colours) for index in range(len(chopping))]


def _build_domain_block(
    origin: SourceChopping, index: int, segment: Segment, colour: str, length: int, labels: Sequence[str]
) -> Block:
    name = origin.names[index] if origin.names else f"Domain {index + 1}"
    if origin.names and origin.classifications[index]:
        name += f" ({origin.classifications[index]})"
    caption = _format_range(segment, labels)
    red, green, blue = bytes.fromhex(colour[1:])
    style = "dark" if 0.3 * red + 0.59 * green + 0.11 * blue < _MAX_DARK_LUMINANCE else ""
    return _build_block(segment, length, style, caption, f"{name}: {caption}" if caption else name, colour)


def _build_boundary_block(boundary: Boundary, length: int, labels: Sequence[str]) -> Block:
    position, confidence = boundary
    tooltip = f"The boundary before {labels[position]} has a confidence of {confidence:.2f}"
    return _build_block((position, position), length, "sure" if confidence >= 0.5 else "unsure", tooltip=tooltip)


def _build_block(
    segment: Segment, length: int, style: str = "", caption: str = "", tooltip: str = "", colour: str = ""
) -> Block:
    start, stop = segment
    return Block(
        round(100 * start / length, 3), round(100 * (stop - start) / length, 3), style, caption, tooltip, colour
    )


def _format_range(segment: Segment, labels: Sequence[str]) -> str:
    return f"{labels[segment[0]]}–{labels[segment[1] - 1]}" if labels else ""
