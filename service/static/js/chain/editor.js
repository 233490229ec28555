// The chopping editor: typing TED notation, moving a boundary, splitting a segment, and reassigning a segment.
// Boundary `b` lies before residue `b`. A draft's domain index is also its colour index, so colours are stable.

import { updateDraft } from "../drafts.js";
import { callApi, createElement, getElement } from "../page.js";
import {
  UNASSIGNED,
  buildMembership,
  chain,
  draftKey,
  findSegments,
  getResidueColour,
  highlightTrack,
  residueCount,
  setHoveredResidue,
  state,
  tracks,
  updateTrackState,
} from "./state.js";
import { getPointerFraction } from "./tracks.js";

const STEPS_BY_KEY = { ArrowLeft: -1, ArrowRight: 1 };
const CHARACTER_WIDTH_FRACTION = 0.009; // of the track's width
const svg = getElement("draft").querySelector("svg");
const textField = getElement("draft-text");
const draft = { key: "draft", name: "Your edit", side: 0, membership: [], colours: [] };
let isTyped = false; // true while `textField` is newer than `draft.membership`
let isModified = false; // an edit is stored, and resumed, only once it differs from its initial track
let latestPreviewId = 0;
let trackStateBeforeEditing;

const formatPercentage = (residues) => `${(100 * residues) / residueCount}%`;
const formatRange = ({ start, stop }) => `${chain.labels[start]}–${chain.labels[stop - 1]}`;
const getSegmentLength = ({ start, stop }) => stop - start;
const getPointerBoundary = (event) => Math.round(getPointerFraction(event) * residueCount);

function createSvgElement(tag, attributes, content = "") {
  const element = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(content);
  return element;
}

/** Return the draft as the API's field `chopping` or `domains`. */
export function getDraftChopping() {
  if (isTyped) return { chopping: textField.value };
  const assignedSegments = findSegments(draft.membership).filter(({ domain }) => domain !== UNASSIGNED);
  const domains = Map.groupBy(assignedSegments, ({ domain }) => domain).values();
  return { domains: [...domains].map((segments) => segments.map(({ start, stop }) => [start + 1, stop])) };
}

function findUnusedDomainIndex() {
  let domain = 0;
  while (draft.membership.includes(domain)) domain++;
  return domain;
}

/** Assign `membership` to the draft. Where possible, a domain keeps the index at the middle of its longest segment. */
function replaceMembership(membership) {
  const newIndices = new Map([[UNASSIGNED, UNASSIGNED]]);
  const isUnused = (index) => ![...newIndices.values()].includes(index);
  const longestFirst = findSegments(membership).sort((left, right) => getSegmentLength(right) - getSegmentLength(left));
  for (const { start, stop, domain } of longestFirst) {
    const previousIndex = draft.membership[(start + stop) >> 1];
    if (!newIndices.has(domain)) newIndices.set(domain, [previousIndex, ...membership.keys()].find(isUnused));
  }
  draft.membership = membership.map((domain) => newIndices.get(domain));
}

/**
 * Move `boundary` of `membership` to `target`, clamped to the adjacent boundaries, and return its new index.
 * Moving a chain's end inwards leaves the terminal residues unassigned.
 */
function moveBoundary(boundary, target, membership = draft.membership) {
  const boundaries = [...findSegments(membership).map(({ start }) => start), residueCount];
  const minimum = boundaries.findLast((other) => other < boundary) ?? 0;
  const maximum = boundaries.find((other) => other > boundary) ?? residueCount;
  const newBoundary = Math.max(minimum, Math.min(maximum, target));
  const extendedDomain = membership[newBoundary > boundary ? boundary - 1 : boundary] ?? UNASSIGNED;
  draft.membership = [...membership].fill(extendedDomain, Math.min(boundary, newBoundary), Math.max(boundary, newBoundary));
  setHoveredResidue(Math.min(newBoundary, residueCount - 1));
  return newBoundary;
}

function createBoundaryHandle(boundary) {
  const handle = createSvgElement("rect", {
    class: "handle",
    x: formatPercentage(boundary),
    width: 8,
    height: "90%",
    rx: 3,
    tabindex: 0,
    role: "slider",
    "aria-valuemin": 0,
    "aria-valuemax": residueCount,
    "aria-valuenow": boundary,
    "aria-label": boundary < residueCount ? `Boundary before ${chain.labels[boundary]}` : "Boundary at the end",
  });
  handle.addEventListener("keydown", (event) => {
    if (!STEPS_BY_KEY[event.key]) return;
    event.preventDefault();
    commitChange(moveBoundary(boundary, boundary + STEPS_BY_KEY[event.key] * (event.shiftKey ? 10 : 1)));
  });
  handle.addEventListener("pointerdown", (event) => startDrag(event, boundary));
  return handle;
}

function startDrag(event, boundary) {
  const initialMembership = draft.membership;
  let newBoundary = boundary;
  svg.setPointerCapture(event.pointerId);
  svg.onpointermove = (moveEvent) => {
    newBoundary = moveBoundary(boundary, getPointerBoundary(moveEvent), initialMembership);
    renderDraft();
  };
  svg.onlostpointercapture = () => {
    svg.onpointermove = svg.onlostpointercapture = null;
    commitChange(newBoundary);
  };
}

function createDomainSelect(segment, segmentIndex, domains) {
  const options = [
    ...domains.map((domain, index) => [domain, `Domain ${index + 1}`]),
    [findUnusedDomainIndex(), "New domain"],
    [UNASSIGNED, "No domain"],
  ].map(([domain, text]) => new Option(text, domain, false, domain === segment.domain));
  const select = createElement("select", {}, ...options);
  select.addEventListener("change", () => {
    draft.membership.fill(Number(select.value), segment.start, segment.stop);
    commitChange();
    [...getElement("segments").querySelectorAll("select")].slice(0, segmentIndex + 1).at(-1).focus();
  });
  return createElement("label", {}, formatRange(segment), select);
}

function createSegmentBlock(segment) {
  const { start, stop } = segment;
  const text = formatRange(segment);
  const geometry = { x: formatPercentage(start), width: formatPercentage(stop - start), y: "8%", height: "74%" };
  const rectangle = createSvgElement("rect", { ...geometry, fill: getResidueColour(draft, start) });
  const block = createSvgElement("g", { class: "domain" }, rectangle);
  if (stop - start > CHARACTER_WIDTH_FRACTION * residueCount * text.length) {
    block.append(createSvgElement("text", { x: formatPercentage((start + stop) / 2), y: "47%" }, text));
  }
  return block;
}

function renderDraft() {
  draft.colours = Array.from({ length: Math.max(0, ...draft.membership) + 1 }, (_, domain) => domain % chain.palette.length);
  const segments = findSegments(draft.membership);
  svg.replaceChildren(
    createSvgElement("line", { class: "backbone", x2: "100%", y1: "45%", y2: "45%" }),
    ...segments.filter(({ domain }) => domain !== UNASSIGNED).map(createSegmentBlock),
    ...[...segments.map(({ start }) => start), residueCount].map(createBoundaryHandle),
  );
  const domains = [...new Set(draft.membership)].filter((domain) => domain !== UNASSIGNED);
  getElement("segments").replaceChildren(...segments.map((segment, index) => createDomainSelect(segment, index, domains)));
  highlightTrack(draft);
}

/** Have the server parse or format the draft's notation, and list the tracks that the draft agrees with. */
async function updatePreview() {
  const previewId = ++latestPreviewId;
  const preview = await callApi(`${chain.api}/preview`, getDraftChopping()).catch((error) => error);
  if (previewId !== latestPreviewId || getElement("draft").hidden) return;
  textField.ariaInvalid = preview instanceof Error;
  getElement("draft-problem").textContent = preview.message ?? (preview.domains.length ? "" : "An edit needs at least one domain.");
  if (preview instanceof Error) return;
  if (isTyped) {
    replaceMembership(buildMembership(preview.domains));
    renderDraft();
  } else textField.value = preview.chopping;
  storeEdit();
  const trackNames = preview.comparisons.filter(({ kind }) => kind === "correct").map(({ reference }) => tracks.get(reference)?.name);
  const remark = trackNames.length ? createElement("span", { className: "match" }, `= ${trackNames.join(", ")}`) : "like no other";
  getElement("draft-remark").replaceChildren(remark);
}

/** The membership is valid only for `labels`. If the chain's residues change, the edit is restored from its text. */
function storeEdit() {
  const isOpen = !getElement("editor").hidden;
  const edit = { text: textField.value, isTyped, membership: draft.membership, labels: chain.labels.join(), isOpen };
  if (isModified) updateDraft(draftKey, { edit });
}

function refreshEditor(focusedBoundary) {
  renderDraft();
  svg.querySelector(`[aria-valuenow="${focusedBoundary}"]`)?.focus();
  updatePreview();
}

/** Store and render a change of `draft.membership`. */
function commitChange(focusedBoundary) {
  isTyped = false;
  isModified = true;
  storeEdit();
  refreshEditor(focusedBoundary);
}

function showEditor(isOpen) {
  getElement("draft").hidden = getElement("editor").hidden = !isOpen;
  getElement("choices").hidden = isOpen;
  getElement("edit-label").textContent = isModified ? "Resume your edit" : "Edit the boundaries";
  storeEdit();
}

function copyMembership(track) {
  if (!track) return Array(residueCount).fill(0);
  // With more domains than palette entries, colour indices are not unique.
  if (track.domains.length > chain.palette.length) return [...track.membership];
  return track.membership.map((domain) => track.colours[domain] ?? UNASSIGNED);
}

function openEditor() {
  trackStateBeforeEditing = { highlighted: state.highlighted, shown: state.shown };
  if (!isModified) {
    draft.membership = copyMembership(state.highlighted);
    isTyped = false;
  }
  tracks.set(draft.key, draft);
  showEditor(true);
  refreshEditor(findSegments(draft.membership)[1]?.start ?? 0);
}

function closeEditor() {
  showEditor(false);
  tracks.delete(draft.key);
  updateTrackState(trackStateBeforeEditing);
  getElement("edit").focus();
}

function discardEdit() {
  isModified = false;
  updateDraft(draftKey, { edit: undefined });
  closeEditor();
}

/** Resume an `edit` that `storeEdit` wrote on an earlier visit. */
export function restoreEdit(edit) {
  const hasSameResidues = edit.labels === chain.labels.join();
  draft.membership = hasSameResidues ? edit.membership : Array(residueCount).fill(UNASSIGNED);
  textField.value = edit.text;
  isTyped = edit.isTyped || !hasSameResidues;
  isModified = true;
  if (edit.isOpen) openEditor();
  else showEditor(false);
}

function splitSegment(event) {
  const boundary = getPointerBoundary(event);
  const segment = findSegments(draft.membership).find(({ start, stop }) => start < boundary && boundary < stop);
  if (!segment) return;
  draft.membership.fill(findUnusedDomainIndex(), boundary, segment.stop);
  commitChange(boundary);
}

// An anonymous visitor's page has no editor.
if (textField) {
  getElement("edit").addEventListener("click", openEditor);
  getElement("close-editor").addEventListener("click", closeEditor);
  getElement("discard").addEventListener("click", discardEdit);
  svg.addEventListener("dblclick", splitSegment);
  textField.addEventListener("input", () => {
    isTyped = true;
    isModified = true;
    storeEdit();
    updatePreview();
  });
  textField.addEventListener("keydown", ({ key }) => key === "Enter" && document.querySelector('[data-decision="edited"]').click());
}
