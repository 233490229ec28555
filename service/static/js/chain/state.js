// The state that the chain page's modules share. A residue is a 0-based index; a membership has each residue's domain.

import { buildDraftKey } from "../drafts.js";
import { getElement } from "../page.js";

export const UNASSIGNED = -1;
export const GREY = "#c9ced6";
export const chain = JSON.parse(getElement("chain-data").textContent);
export const residueCount = chain.labels.length;
export const draftKey = buildDraftKey(getElement("verdict").dataset.user, chain.chainId);

/** Convert the API's `domains`, which are lists of 1-based inclusive ranges, to a membership. */
export function buildMembership(domains) {
  const membership = Array(residueCount).fill(UNASSIGNED);
  domains.forEach((domain, index) => domain.forEach(([first, last]) => membership.fill(index, first - 1, last)));
  return membership;
}

/** Return the maximal ranges [start, stop) of `membership` that have one value, which may be `UNASSIGNED`. */
export function findSegments(membership) {
  const segments = [];
  membership.forEach((domain, residue) => {
    if (segments.at(-1)?.domain === domain) segments.at(-1).stop++;
    else segments.push({ start: residue, stop: residue + 1, domain });
  });
  return segments;
}

export function getResidueColour(track, residue) {
  return chain.palette[track?.colours[track.membership[residue]]] ?? GREY;
}

const partialKeys = [...document.querySelectorAll('[data-track][data-state="partial"]')].map((row) => row.dataset.track);
export const tracks = new Map(
  chain.tracks.map((track) => [
    track.key,
    { ...track, membership: buildMembership(track.domains), isPartial: partialKeys.includes(track.key) },
  ]),
);

/**
 * The `highlighted` track colours the pictures, and the `selected` track is the one to accept. `shown` has the track of
 * each 3D view, and `residue` is the hovered residue.
 */
export const state = { highlighted: null, selected: null, shown: [null, tracks.get(chain.opponent)], residue: null };
const stateEvents = new EventTarget();

/** `eventName` is "tracks" or "residue". */
export function subscribe(eventName, listener) {
  stateEvents.addEventListener(eventName, listener);
}

/** Assign `fields` to `state`, and dispatch the event "tracks". */
export function updateTrackState(fields) {
  Object.assign(state, fields);
  stateEvents.dispatchEvent(new Event("tracks"));
}

/** Unless a 3D view already shows `track`, show it in view `track.side`: 0 for a method, and 1 for a reference. */
export function highlightTrack(track) {
  const shown = state.shown.includes(track) ? state.shown : state.shown.with(track.side, track);
  updateTrackState({ highlighted: track, shown });
}

export function selectTrack(track) {
  if (track.key !== "draft") state.selected = track;
  highlightTrack(track);
}

export function setHoveredResidue(residue) {
  if (residue === state.residue) return;
  state.residue = residue;
  stateEvents.dispatchEvent(new Event("residue"));
}

/** Return the residue at `fraction` of the chain's length, or null if `fraction` is outside [0, 1). */
export function getResidueAtFraction(fraction) {
  return fraction >= 0 && fraction < 1 ? Math.floor(fraction * residueCount) : null;
}

/** Return a function that schedules `callback`, which then runs at most once in each animation frame. */
export function throttleToFrame(callback) {
  let frameId;
  return () => {
    cancelAnimationFrame(frameId);
    frameId = requestAnimationFrame(callback);
  };
}
